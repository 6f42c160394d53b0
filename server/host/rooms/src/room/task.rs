//! A room's task: it sleeps until a step is due, runs it, and closes the room when it is over.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use ledger_host_common::Phase;
use ledger_host_storage::{Claim, Journal};
use ledger_room::Room;
use ledger_sim::Sim;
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
use super::result::FightResult;
use super::source::RoomSource;
use crate::session::{PendingClient, SendSchedule, Sessions};

const MAX_SLEEP_STEPS: u64 = 60 * STEPS_PER_SECOND;

/// What a room asks of the registry that lists it.
pub(crate) trait RoomOwner: Send + Sync {
    /// Queues a client at the room that its hello names, which is opened if need be, or else disconnects it.
    fn route(&self, client: PendingClient);

    /// Frees a room's name if `agrees` returns true. No client can be routed to the room meanwhile.
    fn release_if(&self, name: &str, agrees: &dyn Fn() -> bool) -> bool;

    /// Gives a room's name to a new room in one move. If that fails, the old room keeps the name.
    fn replace(&self, name: &str, encounter: Option<&str>) -> Result<(), Close>;
}

pub(crate) struct RoomSpec {
    pub name: String,
    pub source: RoomSource,
    pub journal: Option<Journal>,
    pub clock: StepClock,
    /// How long the room stays open for its first player.
    pub wait: Duration,
    /// The server does not stop until this is dropped.
    pub running: watch::Receiver<()>,
    /// A drain waits until this is dropped.
    pub drain_hold: watch::Receiver<()>,
}

/// Returns a room's handle, and the task that runs the room.
pub(crate) fn open(
    spec: RoomSpec,
    context: Arc<RoomContext>,
    owner: Arc<dyn RoomOwner>,
) -> (Arc<RoomHandle>, impl Future<Output = ()> + Send) {
    let RoomSpec { name, source, journal, clock, wait, running, drain_hold } = spec;
    let (handle, inbox) = RoomHandle::new(&name, &source);
    // The span is at the error level, so that every line that is logged names its room.
    let span = tracing::error_span!(parent: None, "room", room = name);
    let task = RoomTask {
        sessions: Sessions::new(context.sessions.clone(), handle.wakeup.clone()),
        faults: FaultLog::default(),
        drain: DrainHold::new(drain_hold),
        reserved_until: (!wait.is_zero()).then(|| Instant::now() + wait),
        handle: handle.clone(),
        should_close: false,
        restart: None,
        results_at_panic: Vec::new(),
        _running: running,
        context,
        owner,
        name,
        clock,
        inbox,
        journal,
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
    journal: Option<Journal>,
    reserved_until: Option<Instant>,
    drain: DrainHold,
    should_close: bool,
    restart: Option<RestartReply>,
    /// The results to give if the room cannot be brought back from its last panic.
    results_at_panic: Vec<FightResult>,
    _running: watch::Receiver<()>,
}

impl RoomTask {
    async fn run(mut self, mut source: RoomSource) {
        let code = loop {
            if let Ok(code) = self.run_until_closed(source).await {
                break code;
            }
            tracing::error!("the room panicked, which is a fault in Ledger; the other rooms go on");
            self.context.metrics.room_panics.inc();
            let results_at_panic = std::mem::take(&mut self.results_at_panic);
            match self.recover().await {
                Some(sim) => source = RoomSource::Recovered(Box::new(sim)),
                None => {
                    self.context.persistence.claim_results(results_at_panic).into_iter().for_each(Claim::confirm);
                    break CloseCode::Internal;
                }
            }
            self.sessions.disconnect_all(CloseCode::Internal);
        };
        if !matches!(code, CloseCode::Left | CloseCode::Restarted) {
            self.owner.release_if(&self.name, &|| true);
        }
        self.sessions.disconnect_all(code);
        while let Ok(client) = self.inbox.arrivals.try_recv() {
            if code == CloseCode::Restarted && client.hello.resume.is_none() {
                self.owner.route(*client);
            } else {
                self.context.sessions.connections.disconnect(client.link, code.into());
            }
        }
        tracing::info!(reason = code.name(), "closed");
    }

    async fn recover(&mut self) -> Option<Sim> {
        let (mut journal, span) = (self.journal.take()?, tracing::Span::current());
        let catalog = self.context.catalog.get();
        let recover = move || (span.in_scope(|| journal.recover_from_panic(&catalog)), journal);
        let (sim, journal) = tokio::task::spawn_blocking(recover).await.ok()?;
        self.journal = Some(journal);
        sim
    }

    fn set_up(&mut self, source: RoomSource) -> Room {
        let sim = match source {
            RoomSource::New(catalog, setup) => {
                tracing::info!("opened");
                Sim::new(catalog, setup).expect("the encounter can be set up")
            }
            RoomSource::Recovered(sim) => {
                let earlier_content = !Arc::ptr_eq(sim.catalog(), &self.context.catalog.get());
                tracing::info!(step = sim.steps(), earlier_content, "recovered");
                *sim
            }
        };
        let mut room = Room::new(&self.name, sim);
        room.set_grace((self.context.grace.as_secs_f64() * STEPS_PER_SECOND as f64) as u64);
        room.pause_for_recovery();
        if let Some(journal) = &mut self.journal {
            journal.start(&room);
        }
        room
    }

    /// Journals the step that has just run, and publishes the results of the fights that it ended.
    fn journal_step(&mut self, room: &Room) {
        self.journal.iter_mut().for_each(|journal| journal.prepare(room));
        let results = FightResult::of_step(room, |attempt| self.journal.as_ref()?.replay_name(attempt));
        let claims = self.context.persistence.claim_results(results);
        self.journal.iter_mut().for_each(|journal| journal.write(room));
        claims.into_iter().for_each(Claim::confirm);
    }

    fn save(&mut self, room: &mut Room) {
        // This publishes the last inputs for the journal. No client is sent them.
        room.run_steps(0);
        self.journal_step(room);
        if self.context.persistence.rooms_are_saved {
            self.journal.iter_mut().for_each(|journal| journal.finish(room));
        } else {
            self.finalize(room).into_iter().for_each(Claim::confirm);
        }
    }

    /// Claims the results of a room that is not to come back, and removes its journal.
    fn finalize(&mut self, room: &Room) -> Vec<Claim> {
        let claims = self.context.persistence.claim_results(FightResult::of_closing(room));
        self.journal.iter_mut().for_each(Journal::remove);
        claims
    }

    /// Removes the journal before it gives up the name, which a new room's journal may then take.
    fn close_if_none_pending(&mut self, room: &Room) -> bool {
        if !self.inbox.arrivals.is_empty() {
            return false;
        }
        let claims = self.finalize(room);
        let closes = self.owner.release_if(&self.name, &|| self.inbox.arrivals.is_empty());
        claims.into_iter().filter(|_| closes).for_each(Claim::confirm);
        closes
    }

    /// Hands the name to a new room before any client is told, so that whoever comes back finds that one.
    fn restart_room(&mut self, room: &Room, reply: RestartReply) -> CloseCode {
        self.finalize(room).into_iter().for_each(Claim::confirm);
        let replaced = self.owner.replace(&self.name, self.handle.info().encounter.as_deref());
        let code = if replaced.is_ok() { CloseCode::Restarted } else { CloseCode::RoomClosed };
        reply.send(replaced).ok();
        code
    }

    fn catching_panics<T>(
        &mut self,
        room: &mut Room,
        run: impl FnOnce(&mut Self, &mut Room) -> T,
    ) -> std::thread::Result<T> {
        catch_unwind(AssertUnwindSafe(|| run(self, room))).inspect_err(|_| {
            self.results_at_panic =
                catch_unwind(AssertUnwindSafe(|| FightResult::of_closing(room))).unwrap_or_default();
        })
    }

    /// Runs the room until it closes, the server stops, or it panics.
    async fn run_until_closed(&mut self, source: RoomSource) -> std::thread::Result<CloseCode> {
        let mut room = catch_unwind(AssertUnwindSafe(|| self.set_up(source)))?;
        // The room does not catch up on the time that it took to set up.
        self.clock.advance(Instant::now(), 0);
        let mut idle_steps = 0;
        loop {
            idle_steps = self.sleep(idle_steps).await;
            if self.context.lifecycle.is_stopping() {
                self.catching_panics(&mut room, Self::save)?;
                return Ok(CloseCode::ShuttingDown);
            }
            idle_steps = self.catching_panics(&mut room, |task, room| task.run_due_steps(room, idle_steps))?;
            if self.should_close {
                self.finalize(&room).into_iter().for_each(Claim::confirm);
                return Ok(CloseCode::RoomClosed);
            }
            if let Some(reply) = self.restart.take() {
                return Ok(self.restart_room(&room, reply));
            }
            if room.is_deserted() && self.reserved_until.is_none() && self.close_if_none_pending(&room) {
                return Ok(CloseCode::Left);
            }
        }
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
        let deadline = self.clock.deadline(idle_steps);
        self.handle.status().due = deadline;
        if deadline <= Instant::now() {
            // A room that is always late must still let its thread send its packets, and run other rooms.
            tokio::task::yield_now().await;
        }
        sleep_until(deadline).await;
        idle_steps
    }

    /// Reads the clients' input, runs the steps that are due and sends the frames. Returns how many idle steps follow.
    fn run_due_steps(&mut self, room: &mut Room, idle_steps: u64) -> u64 {
        // This consumes any pending wakeup, since its cause is handled now.
        pin!(self.handle.wakeup.notified()).enable();
        let began = Instant::now();
        let lateness = began.saturating_duration_since(self.clock.deadline(idle_steps));
        let due = self.clock.advance(began, idle_steps);
        self.context.load.count_steps(due.run, lateness);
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
                self.sessions.admit(room, *client);
            }
        }
        room.run_steps(due.run);
        self.journal_step(room);
        self.faults.report(room, &self.context.metrics.content_faults);
        let schedule = SendSchedule { now: self.clock.slot(), send_interval: self.context.load.send_interval() };
        let max_sleep = self.sessions.write(room, schedule);
        self.update_status_and_run_commands(room, began);
        self.context.metrics.observe_step(lateness, began.elapsed());
        let must_poll = self.reserved_until.is_some() || self.journal.as_ref().is_some_and(Journal::is_failing);
        let longest = max_sleep.min(if must_poll { STEPS_PER_SECOND } else { MAX_SLEEP_STEPS });
        room.idle_steps().unwrap_or(u64::MAX).min(longest)
    }

    fn update_status_and_run_commands(&mut self, room: &mut Room, now: Instant) {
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
