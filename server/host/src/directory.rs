//! The open rooms, by name.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, MutexGuard, PoisonError};
use std::time::Duration;

use ledger_sim::Setup;
use ledger_wire::{Close, CloseCode};
use tokio::sync::watch;
use tokio::time::Instant;

use crate::clock::StepClock;
use crate::lifecycle::Phase;
use crate::room::{self, Door, Guest, Opening, Origin};
use crate::service::random;
use crate::storage::{Journal, Keeper, Recovered, Store};
use crate::{Error, Service, Storage};

/// How long a room that has no player stays open, if it was opened for some or has been recovered.
pub(crate) const DEFAULT_WAIT: Duration = Duration::from_secs(300);

/// How long a restarted room waits for a player to come back.
const RESTART_WAIT: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(crate) struct Directory {
    doors: BTreeMap<String, Arc<Door>>,
    counts: RoomCounts,
    store: Option<Arc<Store>>,
    /// Each room's task holds a receiver until it ends.
    running: watch::Sender<()>,
}

/// Since the server started. Recovered rooms count as opened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct RoomCounts {
    pub opened: u64,
    pub closed: u64,
}

impl RoomCounts {
    pub fn open(self) -> u64 {
        self.opened - self.closed
    }
}

impl Service {
    /// Brings back the rooms that the folder holds, and journals every room from now on.
    pub(crate) fn keep_rooms_in(&self, data: &Path, storage: Storage) -> Result<Option<Keeper>, Error> {
        let settle = |rooms: &[Recovered]| self.0.outbox.get().map_or(Ok(()), |outbox| outbox.settle_claims(rooms));
        if !storage.journals {
            return settle(&[]).map(|()| None);
        }
        let keeper = Keeper::start(data, storage, self.0.metrics.storage.clone())?;
        let recovered = keeper.store.recover_all(&self.catalog())?;
        settle(&recovered)?;
        let mut directory = self.directory();
        directory.store = Some(keeper.store.clone());
        for Recovered { name, sim, journal } in recovered {
            self.add_room(&mut directory, name, Origin::Recovered(Box::new(sim)), Some(journal), DEFAULT_WAIT);
        }
        Ok(Some(keeper))
    }

    /// Under the directory's lock, so that a room cannot close between being found and being entered.
    pub(crate) fn usher(&self, guest: Guest) {
        let mut directory = self.directory();
        let door = match directory.doors.get(&guest.hello.room) {
            Some(door) => Ok(door.clone()),
            None if guest.hello.resume.is_some() && !self.is_stopping() => Err(CloseCode::CannotResume.into()),
            None => self.open_room(&mut directory, &guest.hello.room, guest.hello.encounter.as_deref(), Duration::ZERO),
        };
        match door {
            Ok(door) => {
                if let Some(guest) = door.enter(guest) {
                    let close = Close::new(CloseCode::RoomFull, "too many are joining the room at once");
                    self.dismiss(guest.link, close.into());
                }
            }
            Err(close) => self.dismiss(guest.link, close.into()),
        }
    }

    /// Opens a room that waits so long for its first player. None if the name is taken.
    pub(crate) fn reserve_room(
        &self,
        name: &str,
        encounter: Option<&str>,
        wait: Duration,
    ) -> Result<Option<Arc<Door>>, Close> {
        let mut directory = self.directory();
        if directory.doors.contains_key(name) {
            return Ok(None);
        }
        self.open_room(&mut directory, name, encounter, wait).map(Some)
    }

    /// Gives a room's name to a new one, with no moment between them. If that fails, the old one still has it.
    pub(crate) fn replace_room(&self, name: &str, encounter: Option<&str>) -> Result<(), Close> {
        let mut directory = self.directory();
        match self.open_room(&mut directory, name, encounter, RESTART_WAIT) {
            Err(close) if close.code == CloseCode::NoSuchEncounter => {
                self.open_room(&mut directory, name, None, RESTART_WAIT)
            }
            opened => opened,
        }?;
        directory.counts.closed += 1;
        self.0.metrics.rooms.dec();
        Ok(())
    }

    fn open_room(
        &self,
        directory: &mut Directory,
        name: &str,
        encounter: Option<&str>,
        wait: Duration,
    ) -> Result<Arc<Door>, Close> {
        if self.phase() != Phase::Serving {
            return Err(CloseCode::ShuttingDown.into());
        }
        let is_one_more = !directory.doors.contains_key(name);
        if is_one_more && directory.doors.len() >= self.0.limits.rooms {
            return Err(Close::new(CloseCode::ServerFull, "the server has as many rooms as it may"));
        }
        if is_one_more && self.0.load.is_overloaded() {
            return Err(Close::new(CloseCode::ServerFull, "the server is overloaded, and opens no more rooms for now"));
        }
        let catalog = self.catalog();
        let mode = ledger_room::mode(&catalog, encounter)?;
        let setup = Setup { limits: self.0.limits.room, ..Setup::new(mode, u64::from_le_bytes(random()?)) };
        let journal = directory.store.clone().map(|store| Journal::new(store, name));
        Ok(self.add_room(directory, name.to_owned(), Origin::New(catalog, setup), journal, wait))
    }

    fn add_room(
        &self,
        directory: &mut Directory,
        name: String,
        origin: Origin,
        journal: Option<Journal>,
        wait: Duration,
    ) -> Arc<Door> {
        let clock = StepClock::staggered(self.0.epoch, directory.counts.opened, Instant::now());
        directory.counts.opened += 1;
        self.0.metrics.rooms.inc();
        let running = directory.running.subscribe();
        let door = room::open(self.clone(), Opening { name: name.clone(), origin, journal, clock, wait, running });
        directory.doors.insert(name, door.clone());
        door
    }

    /// Frees a room's name if it agrees, at a moment when nobody can be entering it.
    pub(crate) fn close_room_if(&self, name: &str, agrees: impl FnOnce() -> bool) -> bool {
        let mut directory = self.directory();
        let closes = agrees();
        if closes {
            directory.doors.remove(name);
            directory.counts.closed += 1;
            self.0.metrics.rooms.dec();
        }
        closes
    }

    /// Waits, in a server that is stopping, until every room has ended its journal.
    pub(crate) async fn rooms_closed(&self) {
        let running = self.directory().running.clone();
        running.closed().await;
    }

    pub(crate) fn door(&self, name: &str) -> Option<Arc<Door>> {
        self.directory().doors.get(name).cloned()
    }

    /// In the order of their names.
    pub(crate) fn doors(&self) -> Vec<Arc<Door>> {
        self.directory().doors.values().cloned().collect()
    }

    pub(crate) fn room_counts(&self) -> RoomCounts {
        self.directory().counts
    }

    pub(crate) fn ring_all_rooms(&self) {
        self.directory().doors.values().for_each(|door| door.ring());
    }

    /// Whether a room that is open when this server stops will be there when it starts again.
    pub(crate) fn rooms_outlast_it(&self) -> bool {
        self.0.has_lasting_rooms
    }

    fn directory(&self) -> MutexGuard<'_, Directory> {
        self.0.directory.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
