//! A room's task: it sleeps until a step is due, runs it, and closes the room when it is over.

use std::net::IpAddr;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use ledger_host_common::Phase;
use ledger_host_storage::{Lease, Report, RoomStorage};
use ledger_room::Room;
use ledger_wire::{Close, CloseCode, STEPS_PER_SECOND};
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};
use tracing::Instrument;

use super::clock::StepClock;
use super::commands::{self, RestartReply, RoomCommand};
use super::context::RoomContext;
use super::drain::DrainHold;
use super::faults::FaultLog;
use super::handle::{RoomHandle, RoomInbox};
use super::heavy::Heaviness;
use super::source::RoomSource;
use crate::session::{PendingClient, SendSchedule, Sessions};

const MAX_SLEEP_STEPS: u64 = 60 * STEPS_PER_SECOND;
/// A turn is the steps that a room runs without giving up its thread. None begins once the turn has lasted this long.
const MAX_TURN: Duration = Duration::from_millis(8);
/// After a longer turn, a room leaves its thread to the others for that time divided by this, however late it is.
const TURN_PER_REST: u32 = 4;

/// What a room asks of the registry that lists it.
pub(crate) trait RoomOwner: Send + Sync {
    /// Queues a client at the room that its hello names, which is opened if need be, or else disconnects it.
    fn route(&self, client: PendingClient);

    /// Frees a room's name. No client is routed to the room afterwards.
    fn release(&self, name: &str);

    /// Gives a room's name and tokens to a new room in one move. If that fails, the old room keeps them.
    fn replace(&self, name: &str, seed: u64, encounter: Option<&str>, lease: Option<Arc<Lease>>) -> Result<(), Close>;

    /// Notes a change in which address a room only holds seats for.
    fn set_held(&self, name: &str, before: Option<IpAddr>, now: Option<IpAddr>);
}

pub(crate) struct RoomSpec {
    pub name: String,
    pub source: RoomSource,
    pub storage: Option<RoomStorage>,
    pub clock: StepClock,
    /// How long the room stays open for its first player.
    pub wait: Duration,
    /// The server does not stop until this is dropped.
    pub running: watch::Receiver<()>,
    /// A drain waits until this is dropped.
    pub drain_hold: watch::Receiver<()>,
    /// A start waits until this is dropped, which is after the room's first step.
    pub start_hold: Option<mpsc::Sender<()>>,
}

/// Returns a room's handle, and the task that runs the room.
pub(crate) fn open(
    spec: RoomSpec,
    context: Arc<RoomContext>,
    owner: Arc<dyn RoomOwner>,
) -> (Arc<RoomHandle>, impl Future<Output = ()> + Send) {
    let RoomSpec { name, source, storage, clock, wait, running, drain_hold, start_hold } = spec;
    let (handle, inbox) = RoomHandle::new(&name, &source);
    // The span is at the error level, so that every line that is logged names its room.
    let span = tracing::error_span!(parent: None, "room", room = name);
    let task = RoomTask {
        lease: storage.as_ref().and_then(RoomStorage::lease),
        sessions: Sessions::new(context.sessions.clone(), handle.wakeup.clone()),
        faults: FaultLog::default(),
        drain: DrainHold::new(drain_hold),
        reserved_until: (!wait.is_zero()).then(|| Instant::now() + wait),
        handle: handle.clone(),
        rest_until: Instant::now(),
        heaviness: Heaviness::default(),
        held_for: None,
        should_close: false,
        restart: None,
        reports_at_panic: Vec::new(),
        _running: running,
        context,
        owner,
        name,
        clock,
        inbox,
        storage,
        start_hold,
    };
    (handle, task.run(source).instrument(span))
}

struct RoomTask {
    context: Arc<RoomContext>,
    owner: Arc<dyn RoomOwner>,
    name: String,
    clock: StepClock,
    handle: Arc<RoomHandle>,
    inbox: RoomInbox,
    /// The sessions are kept outside the `Room`, so that its clients can still be told after it panics.
    sessions: Sessions,
    faults: FaultLog,
    storage: Option<RoomStorage>,
    lease: Option<Arc<Lease>>,
    start_hold: Option<mpsc::Sender<()>>,
    rest_until: Instant,
    reserved_until: Option<Instant>,
    drain: DrainHold,
    heaviness: Heaviness,
    held_for: Option<IpAddr>,
    should_close: bool,
    restart: Option<RestartReply>,
    /// The reports to give if the room cannot be brought back from its last panic.
    reports_at_panic: Vec<Report>,
    _running: watch::Receiver<()>,
}

/// The part of a turn that comes before its write.
#[derive(Clone, Copy)]
struct Turn {
    began: Instant,
    lateness: Duration,
    steps: u64,
    took: Duration,
}

impl RoomTask {
    async fn run(mut self, mut source: RoomSource) {
        let catalog = source.catalog().clone();
        let close = loop {
            if let Ok(close) = self.run_until_closed(source).await {
                break close;
            }
            tracing::error!("the room panicked, which is a fault in Ledger; the other rooms go on");
            self.context.metrics.room_panics.inc();
            self.handle.status().set_in_rules(false);
            let reports = std::mem::take(&mut self.reports_at_panic);
            let Some(storage) = &mut self.storage else { break CloseCode::Internal.into() };
            let Some(sim) = storage.recover_from_panic(catalog.clone()).await else {
                storage.end(reports).await;
                break CloseCode::Internal.into();
            };
            source = RoomSource::Recovered(Box::new(sim));
            self.sessions.disconnect_all(CloseCode::Internal);
        };
        self.set_held_for(None);
        if close.code != CloseCode::Restarted {
            self.owner.release(&self.name);
        }
        self.sessions.disconnect_all(close.code);
        while let Ok(client) = self.inbox.arrivals.try_recv() {
            let is_for_next_room = match close.code {
                // It came while the deserted room's files were being removed.
                CloseCode::Left | CloseCode::Moved => true,
                CloseCode::Restarted => client.hello.resume.is_none(),
                _ => false,
            };
            if is_for_next_room {
                self.owner.route(*client);
            } else {
                self.context.sessions.connections.disconnect(client.link, close.clone().into());
            }
        }
        tracing::info!(reason = close.code.name(), "closed");
    }

    /// Runs the room until it closes, the server stops, or it panics.
    async fn run_until_closed(&mut self, source: RoomSource) -> thread::Result<Close> {
        self.begin_turn().await;
        let mut room = match catch_unwind(AssertUnwindSafe(|| self.set_up(source)))? {
            Ok(room) => room,
            Err(refusal) => return Ok(refusal),
        };
        self.write(&mut room).await?;
        // The room does not catch up on the time that it took to set up.
        self.clock.advance(Instant::now(), 0);
        let mut idle_steps = 0;
        loop {
            idle_steps = self.sleep(idle_steps).await;
            if self.context.lifecycle.is_stopping() {
                return self.stop(&mut room).await.map(Close::from);
            }
            if self.should_move(&room) && self.hand_over(&mut room).await? {
                return Ok(CloseCode::Moved.into());
            }
            self.begin_turn().await;
            let turn = self.catching_panics(&mut room, |task, room| task.run_turn(room, idle_steps))?;
            self.write(&mut room).await?;
            match self.is_kept().await {
                Some(true) => {}
                Some(false) => return Ok(self.discard().await.into()),
                None => return self.stop(&mut room).await.map(Close::from),
            }
            idle_steps = self.catching_panics(&mut room, |task, room| task.send_frames(room, turn))?;

            let is_deserted = room.is_deserted() && self.reserved_until.is_none() && self.inbox.arrivals.is_empty();
            if self.should_close || self.restart.is_some() || is_deserted {
                // The files are removed before the name is given up, since a new room's files will take their place.
                self.end(&mut room).await?;
                let code = match self.restart.take() {
                    _ if self.should_close => CloseCode::RoomClosed,
                    Some(reply) => self.restart_room(&room, reply),
                    None => CloseCode::Left,
                };
                return Ok(code.into());
            }
            self.start_hold = None;
        }
    }

    fn set_up(&mut self, source: RoomSource) -> Result<Room, Close> {
        let is_recovered = matches!(source, RoomSource::Recovered(_));
        let sim = source.into_sim()?;
        if is_recovered {
            let earlier_content = !Arc::ptr_eq(sim.catalog(), &self.context.catalog.get());
            tracing::info!(step = sim.steps(), earlier_content, "recovered");
        } else {
            tracing::info!("opened");
        }
        let mut room = Room::new(&self.name, sim);
        room.set_grace((self.context.grace.as_secs_f64() * STEPS_PER_SECOND as f64) as u64);
        room.pause_for_recovery();
        if self.context.is_tracing {
            room.start_tracing();
        }
        self.storage.iter_mut().for_each(|storage| storage.encode_step(&room));
        Ok(room)
    }

    async fn begin_turn(&mut self) {
        if let Some(storage) = &mut self.storage {
            storage.begin_turn().await;
        }
    }

    /// Waits until the encoded step has been written. Meanwhile the thread runs other rooms.
    async fn write(&mut self, room: &mut Room) -> thread::Result<()> {
        let Some(storage) = &mut self.storage else { return Ok(()) };
        storage.write().await.inspect_err(|_| self.note_reports_at_panic(room))
    }

    /// Saves the room for another server or the next start, or ends it if there will be neither.
    async fn stop(&mut self, room: &mut Room) -> thread::Result<CloseCode> {
        if self.lease.is_some() {
            return Ok(if self.hand_over(room).await? { CloseCode::Moved } else { CloseCode::ShuttingDown });
        }
        let is_saved = self.context.persistence.rooms_are_saved;
        self.write_last_inputs(room, is_saved).await?;
        if !is_saved {
            self.end(room).await?;
        }
        Ok(CloseCode::ShuttingDown)
    }

    async fn write_last_inputs(&mut self, room: &mut Room, with_snapshot: bool) -> thread::Result<()> {
        self.catching_panics(room, |task, room| {
            // This publishes the last inputs for the journal. No client is sent them.
            room.run_steps(0);
            task.storage.iter_mut().for_each(|storage| storage.encode_step(room));
            task.storage.iter_mut().filter(|_| with_snapshot).for_each(|storage| storage.encode_snapshot(room));
        })?;
        self.write(room).await
    }

    /// A room that is only waiting for its first player stays, since that player has been sent here.
    fn should_move(&self, room: &Room) -> bool {
        self.context.lifecycle.phase() == Phase::Draining
            && self.lease.as_ref().is_some_and(|lease| lease.can_hand_over())
            && self.sessions.can_all_move()
            && self.inbox.arrivals.is_empty()
            && room.players() > 0
    }

    /// Returns false if the store has not taken the room, which may then go on here.
    async fn hand_over(&mut self, room: &mut Room) -> thread::Result<bool> {
        self.write_last_inputs(room, true).await?;
        let Some(storage) = &mut self.storage else { return Ok(false) };
        if storage.hand_over().await {
            tracing::info!(step = room.sim().steps(), "handed over");
            self.discard().await;
            return Ok(true);
        }
        // The clients have missed the frame that was just made.
        self.sessions.links().for_each(|(client, _)| room.suspend(client));
        self.sessions.links().for_each(|(client, _)| room.unsuspend(client));
        Ok(false)
    }

    /// Whether no other server has the room, or `None` if this one stops before the store says.
    async fn is_kept(&mut self) -> Option<bool> {
        let Some(lease) = &self.lease else { return Some(true) };
        tokio::select! {
            biased;
            is_kept = lease.is_kept() => Some(is_kept),
            () = self.context.lifecycle.reached(Phase::Stopping) => None,
        }
    }

    async fn discard(&mut self) -> CloseCode {
        if let Some(storage) = &mut self.storage {
            storage.discard().await;
        }
        CloseCode::Moved
    }

    /// Gives the reports of a room that is not to come back, and removes its files.
    async fn end(&mut self, room: &mut Room) -> thread::Result<()> {
        let reports = self.catching_panics(room, |task, room| Report::of_closing(&task.name, room.sim()))?;
        if let Some(storage) = &mut self.storage {
            storage.end(reports).await;
        }
        Ok(())
    }

    /// Hands the name to a new room before any client is told, so that whoever comes back finds that one.
    fn restart_room(&mut self, room: &Room, reply: RestartReply) -> CloseCode {
        self.set_held_for(None);
        let replaced = self.owner.replace(
            &self.name,
            room.sim().setup().seed,
            self.handle.info().encounter.as_deref(),
            self.lease.clone(),
        );
        let code = if replaced.is_ok() { CloseCode::Restarted } else { CloseCode::RoomClosed };
        reply.send(replaced).ok();
        code
    }

    fn catching_panics<T>(
        &mut self,
        room: &mut Room,
        run: impl FnOnce(&mut Self, &mut Room) -> T,
    ) -> thread::Result<T> {
        catch_unwind(AssertUnwindSafe(|| run(self, room))).inspect_err(|_| self.note_reports_at_panic(room))
    }

    fn note_reports_at_panic(&mut self, room: &Room) {
        let reports = catch_unwind(AssertUnwindSafe(|| Report::of_closing(&self.name, room.sim())));
        self.reports_at_panic = reports.unwrap_or_default();
    }

    /// Sleeps through the idle steps, or until the first step after a wakeup. Returns how many steps it slept through.
    async fn sleep(&mut self, mut idle_steps: u64) -> u64 {
        self.handle.status().due = self.clock.deadline(idle_steps);
        if idle_steps > 0 {
            tokio::select! {
                biased;
                () = sleep_until(self.clock.deadline(idle_steps)) => return idle_steps,
                () = self.handle.wakeup.notified() => idle_steps = idle_steps.min(self.clock.behind(Instant::now())),
            }
        }
        let deadline = self.clock.deadline(idle_steps).max(self.rest_until);
        self.handle.status().due = deadline;
        if deadline <= Instant::now() {
            // A room that is always late must still let its thread send its packets, and run other rooms.
            tokio::task::yield_now().await;
        }
        sleep_until(deadline).await;
        idle_steps
    }

    fn run_turn(&mut self, room: &mut Room, idle_steps: u64) -> Turn {
        self.context.sessions.connections.receive();
        if !self.heaviness.update(room.sim()) {
            return self.run_due_steps(room, idle_steps);
        }
        let turn = tokio::task::block_in_place(|| self.run_due_steps(room, idle_steps));
        self.context.load.add_heavy_time(turn.took);
        turn
    }

    /// Reads the clients' input, runs the steps that are due for as long as a turn may last, and encodes them.
    fn run_due_steps(&mut self, room: &mut Room, idle_steps: u64) -> Turn {
        // This consumes any pending wakeup, since its cause is handled now.
        pin!(self.handle.wakeup.notified()).enable();
        self.handle.status().set_in_rules(true);
        let began = Instant::now();
        let lateness = began.saturating_duration_since(self.clock.deadline(idle_steps));
        let due = self.clock.advance(began, idle_steps);
        if due.run > 1 {
            self.context.metrics.overruns.inc();
            self.context.metrics.skipped_steps.inc_by(due.skipped);
        }

        if due.idle > 0 {
            room.catch_up(due.idle);
        }
        self.sessions.read(room);
        for _ in 0..self.inbox.arrivals.len() {
            if let Ok(client) = self.inbox.arrivals.try_recv() {
                self.admit(room, *client);
            }
        }
        let mut steps = 0;
        while steps < due.run && (steps == 0 || began.elapsed() < MAX_TURN) {
            room.catch_up(1);
            steps += 1;
        }
        room.run_steps(0);
        self.clock.put_back(due.run - steps);
        self.storage.iter_mut().for_each(|storage| storage.encode_step(room));
        self.handle.status().set_in_rules(false);

        let took = began.elapsed();
        if took > MAX_TURN {
            self.rest_until = began + took + took / TURN_PER_REST;
        }
        Turn { began, lateness, steps, took }
    }

    fn admit(&mut self, room: &mut Room, client: PendingClient) {
        if let Err(close) = self.context.check_unspent(&client, Some(room.sim().setup().seed)) {
            return self.context.sessions.connections.disconnect(client.link, close.into());
        }
        let token = client.token.as_ref().map(|token| (token.id, token.expires));
        if self.sessions.admit(room, client)
            && let Some(((id, expires), storage)) = token.zip(self.storage.as_mut())
        {
            storage.encode_token(id, expires, room);
        }
    }

    fn set_held_for(&mut self, address: Option<IpAddr>) {
        if address != self.held_for {
            self.owner.set_held(&self.name, std::mem::replace(&mut self.held_for, address), address);
        }
    }

    /// Sends the frames of a turn that has been written. Returns how many idle steps follow.
    fn send_frames(&mut self, room: &mut Room, Turn { began, lateness, steps, took }: Turn) -> u64 {
        self.context.load.count_steps(steps, lateness, began.elapsed().saturating_sub(took));
        self.faults.report(room, &self.context.metrics.content_faults);
        let schedule = SendSchedule { now: self.clock.slot(), send_interval: self.context.load.send_interval() };
        let max_sleep = self.sessions.write(room, schedule);
        self.update_status_and_run_commands(room, began);
        self.context.metrics.observe_step(lateness, began.elapsed());
        let must_poll = self.reserved_until.is_some()
            || self.lease.is_some()
            || self.storage.as_ref().is_some_and(RoomStorage::is_failing);
        let longest = max_sleep.min(if must_poll { STEPS_PER_SECOND } else { MAX_SLEEP_STEPS });
        room.idle_steps().unwrap_or(u64::MAX).min(longest)
    }

    fn update_status_and_run_commands(&mut self, room: &mut Room, now: Instant) {
        self.set_held_for(self.sessions.held_for(room));
        self.handle.status().info.update(room);
        self.reserved_until.take_if(|until| *until <= now || room.players() > 0);
        if self.context.lifecycle.phase() == Phase::Draining {
            let will_be_saved = self.context.persistence.rooms_are_saved;
            self.reserved_until.take_if(|_| !will_be_saved);
            self.should_close |= self.drain.update(room, will_be_saved);
        }
        for _ in 0..self.inbox.commands.len() {
            match self.inbox.commands.try_recv() {
                Ok(RoomCommand::Inspect(reply)) => {
                    _ = reply.send(commands::inspect(self.handle.info(), room, &self.sessions))
                }
                Ok(RoomCommand::Kick(target, reply)) => {
                    _ = reply.send(commands::kick(&target, room, &mut self.sessions))
                }
                Ok(RoomCommand::Explain(question, reply)) => _ = reply.send(commands::explain(&question, room)),
                Ok(RoomCommand::Restart(reply)) if self.context.lifecycle.phase() != Phase::Serving => {
                    reply.send(Err(CloseCode::ShuttingDown.into())).ok();
                }
                Ok(RoomCommand::Restart(reply)) => return self.restart = Some(reply),
                Ok(RoomCommand::Close) => self.should_close = true,
                Err(_) => break,
            }
        }
    }
}
