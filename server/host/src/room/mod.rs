//! A room's task: it sleeps until a step is due, runs it, and closes the room when that is over.

mod faults;
mod member;
mod table;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::sync::Arc;

use ledger_room::Room;
use ledger_sim::{Setup, Sim};
use ledger_wire::{CloseCode, Hello, STEPS_PER_SECOND};
use tokio::sync::{Notify, mpsc, watch};
use tokio::time::{Instant, sleep_until};
use tracing::Instrument;

use self::table::Table;
use crate::Service;
use crate::clock::StepClock;
use crate::link::Link;
use crate::storage::Journal;

/// How many may wait at a room's door for its next step.
const MAX_ARRIVALS: usize = 1_024;
const MAX_SLEEP_STEPS: u64 = 60 * STEPS_PER_SECOND;

/// A client that has said hello, on its way to a room.
pub(crate) struct Guest {
    pub hello: Hello,
    pub link: Link,
}

pub(crate) enum Origin {
    New(Setup),
    /// With the catalog that it began with.
    Recovered(Box<Sim>),
}

/// How the rest of the server reaches a room.
pub(crate) struct Door {
    arrivals: mpsc::Sender<Box<Guest>>,
    bell: Arc<Notify>,
}

impl Door {
    /// Gives the guest back if too many are waiting.
    pub fn enter(&self, guest: Guest) -> Option<Box<Guest>> {
        let refused = self.arrivals.try_send(Box::new(guest)).err();
        self.ring();
        refused.map(mpsc::error::TrySendError::into_inner)
    }

    /// Makes a sleeping room run its next step.
    pub fn ring(&self) {
        self.bell.notify_one();
    }
}

pub(crate) fn open(
    service: Service,
    name: String,
    origin: Origin,
    journal: Option<Journal>,
    clock: StepClock,
    running: watch::Receiver<()>,
) -> Door {
    let (sender, arrivals) = mpsc::channel(MAX_ARRIVALS);
    let bell = Arc::new(Notify::new());
    // At the error level, so that every line that is logged names its room.
    let span = tracing::error_span!(parent: None, "room", name = ?name);
    let table = Table::new(service.clone(), bell.clone());
    let task = RoomTask { service, name, clock, bell: bell.clone(), arrivals, table, journal, _running: running };
    tokio::spawn(task.run(origin).instrument(span));
    Door { arrivals: sender, bell }
}

struct RoomTask {
    service: Service,
    name: String,
    clock: StepClock,
    bell: Arc<Notify>,
    arrivals: mpsc::Receiver<Box<Guest>>,
    /// Apart from the room, so that after a panic there its clients can still be told.
    table: Table,
    journal: Option<Journal>,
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
            match self.recover().await {
                Some(sim) => origin = Origin::Recovered(Box::new(sim)),
                None => break CloseCode::Internal,
            }
            self.table.dismiss_all(CloseCode::Internal);
        };
        if code != CloseCode::Left {
            self.service.close_room_if(&self.name, || true);
        }
        self.table.dismiss_all(code);
        while let Ok(guest) = self.arrivals.try_recv() {
            self.service.dismiss(guest.link, code.into());
        }
        tracing::info!(reason = code.name(), "closed");
    }

    async fn recover(&mut self) -> Option<Sim> {
        let (mut journal, span) = (self.journal.take()?, tracing::Span::current());
        let recovering = tokio::task::spawn_blocking(move || (span.in_scope(|| journal.recover_from_panic()), journal));
        let (sim, journal) = recovering.await.ok()?;
        self.journal = Some(journal);
        sim
    }

    fn set_up(&mut self, origin: Origin) -> Room {
        let catalog = self.service.0.catalog.clone();
        let sim = match origin {
            Origin::New(setup) => {
                tracing::info!("opened");
                Sim::new(catalog, setup)
            }
            Origin::Recovered(sim) => {
                // Rooms share the server's catalog unless theirs is another.
                let shared = Sim::restore(catalog, &sim.save());
                tracing::info!(step = sim.steps(), earlier_content = shared.is_err(), "recovered");
                shared.unwrap_or(*sim)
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

    fn save(&mut self, room: &mut Room) {
        if let Some(journal) = &mut self.journal {
            // Publishes the last inputs, though nobody will be sent them.
            room.run_steps(0);
            journal.finish(room);
        }
    }

    /// Removes the journal before it gives up the name, which a new room's journal may then take.
    fn close_if_nobody_is_coming(&mut self) -> bool {
        if let Some(journal) = self.journal.as_mut().filter(|_| self.arrivals.is_empty()) {
            journal.remove();
        }
        self.service.close_room_if(&self.name, || self.arrivals.is_empty())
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
                catch_unwind(AssertUnwindSafe(|| self.save(&mut room)))?;
                return Ok(CloseCode::ShuttingDown);
            }
            idle_steps = catch_unwind(AssertUnwindSafe(|| self.turn(&mut room, idle_steps)))?;
            if room.is_deserted() && self.close_if_nobody_is_coming() {
                return Ok(CloseCode::Left);
            }
        }
    }

    /// Sleeps through idle steps, or until the first step after the bell. Tells how many it slept through.
    async fn sleep(&mut self, mut idle_steps: u64) -> u64 {
        if idle_steps > 0 {
            tokio::select! {
                biased;
                () = sleep_until(self.clock.deadline(idle_steps)) => return idle_steps,
                () = self.bell.notified() => idle_steps = idle_steps.min(self.clock.behind(Instant::now())),
            }
        }
        let deadline = self.clock.deadline(idle_steps);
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
        pin!(self.bell.notified()).enable();
        let due = self.clock.advance(Instant::now(), idle_steps);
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
        for _ in 0..self.arrivals.len() {
            if let Ok(guest) = self.arrivals.try_recv() {
                self.table.seat(room, *guest);
            }
        }
        room.run_steps(due.run);
        if let Some(journal) = &mut self.journal {
            journal.record(room);
        }
        self.table.write(room);
        let is_failing = self.journal.as_ref().is_some_and(Journal::is_failing);
        room.idle_steps().unwrap_or(u64::MAX).min(if is_failing { STEPS_PER_SECOND } else { MAX_SLEEP_STEPS })
    }
}
