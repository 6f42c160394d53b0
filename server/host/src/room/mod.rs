//! A room's task: it sleeps until a step is due, runs it, and closes the room when that is over.

mod card;
mod door;
mod faults;
mod member;
mod orders;
mod pacer;
mod settling;
mod table;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use ledger_lang::Catalog;
use ledger_room::Room;
use ledger_sim::{Setup, Sim};
use ledger_wire::{CloseCode, Hello, STEPS_PER_SECOND};
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};
use tracing::Instrument;

pub(crate) use self::card::{Card, fight_id};
pub(crate) use self::door::Door;
use self::door::Hall;
use self::orders::Restarted;
pub(crate) use self::orders::{MeterFigures, Order, Whom};
use self::pacer::Beat;
use self::settling::Settling;
use self::table::Table;
use crate::Service;
use crate::clock::StepClock;
use crate::lifecycle::Phase;
use crate::link::Link;
use crate::results::Report;
use crate::storage::{Claim, Journal};

const MAX_SLEEP_STEPS: u64 = 60 * STEPS_PER_SECOND;

/// A client that has said hello, on its way to a room.
pub(crate) struct Guest {
    pub hello: Hello,
    pub link: Link,
}

pub(crate) enum Origin {
    New(Arc<Catalog>, Setup),
    /// With the catalog that it began with.
    Recovered(Box<Sim>),
}

pub(crate) struct Opening {
    pub name: String,
    pub origin: Origin,
    pub journal: Option<Journal>,
    pub clock: StepClock,
    /// How long it stays open for its first player.
    pub wait: Duration,
    pub running: watch::Receiver<()>,
}

pub(crate) fn open(service: Service, Opening { name, origin, journal, clock, wait, running }: Opening) -> Arc<Door> {
    let (door, hall) = Door::new(&name, &origin);
    // At the error level, so that every line that is logged names its room.
    let span = tracing::error_span!(parent: None, "room", room = name);
    let (runtime, port) = (service.0.runtime.clone(), service.0.port.clone());
    let task = RoomTask {
        table: Table::new(service.clone(), door.bell.clone()),
        settling: Settling::new(service.0.lifecycle.unsettled.subscribe()),
        reserved_until: (!wait.is_zero()).then(|| Instant::now() + wait),
        door: door.clone(),
        is_told_to_close: false,
        restart: None,
        last_reports: Vec::new(),
        _running: running,
        service,
        name,
        clock,
        hall,
        journal,
    };
    runtime.spawn(port.serve(task.run(origin).instrument(span)));
    door
}

struct RoomTask {
    service: Service,
    name: String,
    clock: StepClock,
    door: Arc<Door>,
    hall: Hall,
    /// Apart from the room, so that after a panic there its clients can still be told.
    table: Table,
    journal: Option<Journal>,
    reserved_until: Option<Instant>,
    settling: Settling,
    is_told_to_close: bool,
    restart: Option<Restarted>,
    /// The results to give if the room cannot be brought back from its last panic.
    last_reports: Vec<Report>,
    _running: watch::Receiver<()>,
}

impl RoomTask {
    async fn run(mut self, mut origin: Origin) {
        let code = loop {
            if let Ok(code) = self.keep_time(origin).await {
                break code;
            }
            tracing::error!("the room panicked, which is a fault in Ledger; the other rooms go on");
            self.service.counters().room_panics.inc();
            let last_reports = std::mem::take(&mut self.last_reports);
            match self.recover().await {
                Some(sim) => origin = Origin::Recovered(Box::new(sim)),
                None => {
                    self.service.claim_results(last_reports).into_iter().for_each(Claim::confirm);
                    break CloseCode::Internal;
                }
            }
            self.table.dismiss_all(CloseCode::Internal);
        };
        if !matches!(code, CloseCode::Left | CloseCode::Restarted) {
            self.service.close_room_if(&self.name, || true);
        }
        self.table.dismiss_all(code);
        while let Ok(guest) = self.hall.arrivals.try_recv() {
            if code == CloseCode::Restarted && guest.hello.resume.is_none() {
                self.service.usher(*guest);
            } else {
                self.service.dismiss(guest.link, code.into());
            }
        }
        tracing::info!(reason = code.name(), "closed");
    }

    async fn recover(&mut self) -> Option<Sim> {
        let (mut journal, span) = (self.journal.take()?, tracing::Span::current());
        let catalog = self.service.catalog();
        let recover = move || (span.in_scope(|| journal.recover_from_panic(&catalog)), journal);
        let (sim, journal) = tokio::task::spawn_blocking(recover).await.ok()?;
        self.journal = Some(journal);
        sim
    }

    fn set_up(&mut self, origin: Origin) -> Room {
        let sim = match origin {
            Origin::New(catalog, setup) => {
                tracing::info!("opened");
                Sim::new(catalog, setup)
            }
            Origin::Recovered(sim) => {
                let earlier_content = !Arc::ptr_eq(sim.catalog(), &self.service.catalog());
                tracing::info!(step = sim.steps(), earlier_content, "recovered");
                *sim
            }
        };
        let mut room = Room::new(&self.name, sim);
        room.set_grace((self.service.limits().grace.as_secs_f64() * STEPS_PER_SECOND as f64) as u64);
        room.hold_still();
        if let Some(journal) = &mut self.journal {
            journal.start(&room);
        }
        room
    }

    /// Writes down the step that has just been run, and gives the results of the fights that it ended.
    fn record(&mut self, room: &Room) {
        self.journal.iter_mut().for_each(|journal| journal.prepare(room));
        let reports = Report::of_step(room, |attempt| self.journal.as_ref()?.replay_name(attempt));
        let claims = self.service.claim_results(reports);
        self.journal.iter_mut().for_each(|journal| journal.write(room));
        claims.into_iter().for_each(Claim::confirm);
    }

    fn save(&mut self, room: &mut Room) {
        // Publishes the last inputs, though nobody will be sent them.
        room.run_steps(0);
        self.record(room);
        if self.service.rooms_outlast_it() {
            self.journal.iter_mut().for_each(|journal| journal.finish(room));
        } else {
            self.wind_up(room).into_iter().for_each(Claim::confirm);
        }
    }

    /// Claims the results of a room that is not to come back, and removes its journal.
    fn wind_up(&mut self, room: &Room) -> Vec<Claim> {
        let claims = self.service.claim_results(Report::of_closing(room));
        self.journal.iter_mut().for_each(Journal::remove);
        claims
    }

    /// Removes the journal before it gives up the name, which a new room's journal may then take.
    fn close_if_nobody_is_coming(&mut self, room: &Room) -> bool {
        if !self.hall.arrivals.is_empty() {
            return false;
        }
        let claims = self.wind_up(room);
        let closes = self.service.close_room_if(&self.name, || self.hall.arrivals.is_empty());
        claims.into_iter().filter(|_| closes).for_each(Claim::confirm);
        closes
    }

    /// Hands the name to a new room before any client is told, so that whoever comes back finds that one.
    fn make_way(&mut self, room: &Room, reply: Restarted) -> CloseCode {
        self.wind_up(room).into_iter().for_each(Claim::confirm);
        let replaced = self.service.replace_room(&self.name, self.door.card().encounter.as_deref());
        let code = if replaced.is_ok() { CloseCode::Restarted } else { CloseCode::RoomClosed };
        reply.send(replaced).ok();
        code
    }

    fn guarded<T>(&mut self, room: &mut Room, run: impl FnOnce(&mut Self, &mut Room) -> T) -> std::thread::Result<T> {
        catch_unwind(AssertUnwindSafe(|| run(self, room))).inspect_err(|_| {
            self.last_reports = catch_unwind(AssertUnwindSafe(|| Report::of_closing(room))).unwrap_or_default();
        })
    }

    /// Runs the room until it is left and has given up its name, the server stops, or it panics.
    async fn keep_time(&mut self, origin: Origin) -> std::thread::Result<CloseCode> {
        let mut room = catch_unwind(AssertUnwindSafe(|| self.set_up(origin)))?;
        // The time that it took to get here is not owed.
        self.clock.advance(Instant::now(), 0);
        let mut idle_steps = 0;
        loop {
            idle_steps = self.sleep(idle_steps).await;
            if self.service.is_stopping() {
                self.guarded(&mut room, Self::save)?;
                return Ok(CloseCode::ShuttingDown);
            }
            idle_steps = self.guarded(&mut room, |task, room| task.turn(room, idle_steps))?;
            if self.is_told_to_close {
                self.wind_up(&room).into_iter().for_each(Claim::confirm);
                return Ok(CloseCode::RoomClosed);
            }
            if let Some(reply) = self.restart.take() {
                return Ok(self.make_way(&room, reply));
            }
            if room.is_deserted() && self.reserved_until.is_none() && self.close_if_nobody_is_coming(&room) {
                return Ok(CloseCode::Left);
            }
        }
    }

    /// Sleeps through idle steps, or until the first step after the bell. Tells how many it slept through.
    async fn sleep(&mut self, mut idle_steps: u64) -> u64 {
        self.door.notice().due = self.clock.deadline(idle_steps);
        if idle_steps > 0 {
            tokio::select! {
                biased;
                () = sleep_until(self.clock.deadline(idle_steps)) => return idle_steps,
                () = self.door.bell.notified() => idle_steps = idle_steps.min(self.clock.behind(Instant::now())),
            }
        }
        let deadline = self.clock.deadline(idle_steps);
        self.door.notice().due = deadline;
        if deadline <= Instant::now() {
            // A room that is always late must still let its thread send its packets, and run other rooms.
            tokio::task::yield_now().await;
        }
        sleep_until(deadline).await;
        idle_steps
    }

    /// Takes what has come, runs what is due and sends what came of it. Tells how many idle steps follow.
    fn turn(&mut self, room: &mut Room, idle_steps: u64) -> u64 {
        // Whatever has rung so far is seen to now.
        pin!(self.door.bell.notified()).enable();
        let began = Instant::now();
        let lateness = began.saturating_duration_since(self.clock.deadline(idle_steps));
        let due = self.clock.advance(began, idle_steps);
        self.service.0.load.note_lateness(lateness, due.run);
        let counters = self.service.counters();
        counters.steps.inc_by(due.run);
        if due.run > 1 {
            counters.overruns.inc();
            counters.skipped_steps.inc_by(due.skipped);
        }

        if due.idle > 0 {
            room.catch_up(due.idle);
        }
        self.table.read(room);
        for _ in 0..self.hall.arrivals.len() {
            if let Ok(guest) = self.hall.arrivals.try_recv() {
                self.table.seat(room, *guest);
            }
        }
        room.run_steps(due.run);
        self.record(room);
        let patience = self.table.write(room, Beat { now: self.clock.place(), stride: self.service.0.load.stride() });
        self.see_to_the_door(room, began);
        self.service.counters().observe_step(lateness, began.elapsed());
        let is_watchful = self.reserved_until.is_some() || self.journal.as_ref().is_some_and(Journal::is_failing);
        let longest = patience.min(if is_watchful { STEPS_PER_SECOND } else { MAX_SLEEP_STEPS });
        room.idle_steps().unwrap_or(u64::MAX).min(longest)
    }

    /// Tells the server how the room stands, and does what the server asks.
    fn see_to_the_door(&mut self, room: &mut Room, now: Instant) {
        self.door.notice().card.update(room);
        self.reserved_until.take_if(|until| *until <= now || room.players() > 0);
        if self.service.phase() == Phase::Draining {
            let will_be_saved = self.service.rooms_outlast_it();
            self.reserved_until.take_if(|_| !will_be_saved);
            self.is_told_to_close |= self.settling.follow(room, will_be_saved);
        }
        for _ in 0..self.hall.orders.len() {
            match self.hall.orders.try_recv() {
                Ok(Order::Inspect(reply)) => _ = reply.send(orders::inspect(self.door.card(), room, &self.table)),
                Ok(Order::Kick(whom, reply)) => _ = reply.send(orders::kick(&whom, room, &mut self.table)),
                Ok(Order::Restart(reply)) if self.service.phase() != Phase::Serving => {
                    reply.send(Err(CloseCode::ShuttingDown.into())).ok();
                }
                Ok(Order::Restart(reply)) => return self.restart = Some(reply),
                Ok(Order::Close) => self.is_told_to_close = true,
                Err(_) => break,
            }
        }
    }
}
