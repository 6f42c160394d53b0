//! The open rooms, by name.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, MutexGuard, PoisonError};

use ledger_sim::Setup;
use ledger_wire::{Close, CloseCode, Hello};
use tokio::sync::watch;
use tokio::time::Instant;

use crate::clock::StepClock;
use crate::room::{self, Door, Guest, Origin};
use crate::service::random;
use crate::storage::{Journal, Keeper, Recovered, Store};
use crate::{Error, Service, Storage};

#[derive(Default)]
pub(crate) struct Directory {
    doors: HashMap<String, Door>,
    rooms_made: u64,
    store: Option<Arc<Store>>,
    /// Each room's task holds a receiver until it ends.
    running: watch::Sender<()>,
}

impl Service {
    /// Brings back the rooms that the folder holds, and journals every room from now on.
    pub(crate) fn keep_rooms_in(&self, data: &Path, storage: Storage) -> Result<Option<Keeper>, Error> {
        if !storage.journals {
            return Ok(None);
        }
        let keeper = Keeper::start(data, storage, self.0.metrics.storage.clone())?;
        let recovered = keeper.store.recover_all()?;
        let mut directory = self.directory();
        directory.store = Some(keeper.store.clone());
        for Recovered { name, sim, journal } in recovered {
            self.add_room(&mut directory, name, Origin::Recovered(Box::new(sim)), Some(journal));
        }
        Ok(Some(keeper))
    }

    /// Under the directory's lock, so that a room cannot close between being found and being entered.
    pub(crate) fn usher(&self, guest: Guest) {
        let mut directory = self.directory();
        let refused = match directory.doors.get(&guest.hello.room) {
            Some(door) => door.enter(guest),
            None => match self.open_room(&guest.hello, &mut directory) {
                Ok(door) => door.enter(guest),
                Err(close) => return self.dismiss(guest.link, close.into()),
            },
        };
        if let Some(guest) = refused {
            self.dismiss(guest.link, Close::new(CloseCode::RoomFull, "too many are joining the room at once").into());
        }
    }

    fn open_room<'a>(&self, hello: &Hello, directory: &'a mut Directory) -> Result<&'a Door, Close> {
        if self.is_stopping() {
            return Err(CloseCode::ShuttingDown.into());
        }
        if hello.resume.is_some() {
            return Err(CloseCode::CannotResume.into());
        }
        if directory.doors.len() >= self.0.limits.rooms {
            return Err(Close::new(CloseCode::ServerFull, "the server has as many rooms as it may"));
        }
        let mode = ledger_room::mode(&self.0.catalog, hello.encounter.as_deref())?;
        let setup = Setup { limits: self.0.limits.room, ..Setup::new(mode, u64::from_le_bytes(random()?)) };
        let journal = directory.store.clone().map(|store| Journal::new(store, &hello.room));
        Ok(self.add_room(directory, hello.room.clone(), Origin::New(setup), journal))
    }

    fn add_room<'a>(
        &self,
        directory: &'a mut Directory,
        name: String,
        origin: Origin,
        journal: Option<Journal>,
    ) -> &'a Door {
        let clock = StepClock::staggered(self.0.epoch, directory.rooms_made, Instant::now());
        directory.rooms_made += 1;
        self.0.metrics.rooms.inc();
        let door = room::open(self.clone(), name.clone(), origin, journal, clock, directory.running.subscribe());
        directory.doors.entry(name).or_insert(door)
    }

    /// Frees a room's name if it agrees, at a moment when nobody can be entering it.
    pub(crate) fn close_room_if(&self, name: &str, agrees: impl FnOnce() -> bool) -> bool {
        let mut directory = self.directory();
        let closes = agrees();
        if closes {
            directory.doors.remove(name);
            self.0.metrics.rooms.dec();
        }
        closes
    }

    /// Waits, in a server that is stopping, until every room has ended its journal.
    pub(crate) async fn rooms_closed(&self) {
        let running = self.directory().running.clone();
        running.closed().await;
    }

    pub(crate) fn ring_all_rooms(&self) {
        self.directory().doors.values().for_each(Door::ring);
    }

    fn directory(&self) -> MutexGuard<'_, Directory> {
        self.0.directory.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
