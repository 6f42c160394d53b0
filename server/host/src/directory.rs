//! The open rooms, by name.

use std::collections::HashMap;
use std::sync::{MutexGuard, PoisonError};

use ledger_sim::Setup;
use ledger_wire::{Close, CloseCode, Hello};
use tokio::time::Instant;

use crate::Service;
use crate::clock::StepClock;
use crate::room::{self, Door, Guest};
use crate::service::random;

#[derive(Default)]
pub(crate) struct Directory {
    doors: HashMap<String, Door>,
    rooms_made: u64,
}

impl Service {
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
        let clock = StepClock::staggered(self.0.epoch, directory.rooms_made, Instant::now());
        directory.rooms_made += 1;
        self.0.metrics.rooms.inc();
        let door = room::open(self.clone(), hello.room.clone(), self.0.catalog.clone(), setup, clock);
        Ok(directory.doors.entry(hello.room.clone()).or_insert(door))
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

    pub(crate) fn ring_all_rooms(&self) {
        self.directory().doors.values().for_each(Door::ring);
    }

    fn directory(&self) -> MutexGuard<'_, Directory> {
        self.0.directory.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
