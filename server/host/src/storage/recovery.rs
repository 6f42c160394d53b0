//! Brings rooms back from their journals, and sets aside those that cannot be.

use std::collections::BTreeSet;
use std::error::Error as StdError;
use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;
use std::{fs, io, thread};

use ledger_lang::Catalog;
use ledger_sim::Sim;
use ledger_sim::limits::STACK_BYTES;

use super::file::Paths;
use super::folder::{list, private, remove, sync_folder};
use super::{Journal, Store};
use crate::Error;

/// A process that ended so many times while it loaded one room is taken to have been ended by it.
const MAX_TRIES: u64 = 3;

pub(crate) struct Recovered {
    pub name: String,
    pub sim: Sim,
    pub journal: Journal,
}

impl Store {
    /// Every room that the folder holds, loaded on all cores. Those that began with the known catalog share it.
    pub fn recover_all(self: &Arc<Self>, known: &Arc<Catalog>) -> Result<Vec<Recovered>, Error> {
        let mut names = BTreeSet::new();
        for extension in ["journal", "next"] {
            let paths = list(&self.folder.rooms, extension);
            let paths = paths.map_err(|cause| Error::Read { path: self.folder.rooms.clone(), cause })?;
            names.extend(paths.into_iter().map(|path| path.with_extension("journal")));
        }
        // Those that were loading when a process ended go one by one, so that only the guilty is blamed again.
        let (suspects, others): (Vec<_>, _) = names.into_iter().map(Paths::beside).partition(|it| it.loading.exists());
        let mut loaded = self.load_together(&suspects, 1, known)?;
        loaded.extend(self.load_together(&others, thread::available_parallelism().map_or(1, usize::from), known)?);
        Ok(loaded.into_iter().filter_map(|(paths, room)| self.adopt(&paths, room)).collect())
    }

    fn load_together(
        &self,
        all: &[Paths],
        threads: usize,
        known: &Arc<Catalog>,
    ) -> Result<Vec<(Paths, ledger_journal::Recovered)>, Error> {
        let load = |share: &[Paths]| -> Vec<_> {
            share.iter().filter_map(|paths| Some((paths.clone(), self.load(paths, known)?))).collect()
        };
        thread::scope(|scope| {
            let spawn = |share| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || load(share));
            let running: io::Result<Vec<_>> = all.chunks(all.len().div_ceil(threads).max(1)).map(spawn).collect();
            let running = running.map_err(Error::Threads)?.into_iter();
            Ok(running.flat_map(|thread| thread.join().expect("loading catches a room's panics")).collect())
        })
    }

    fn adopt(self: &Arc<Self>, found: &Paths, room: ledger_journal::Recovered) -> Option<Recovered> {
        let _span = tracing::error_span!("room", room = room.name).entered();
        let mut journal = Journal::new(self.clone(), &room.name);
        // An operator may have put the file back under another name.
        let own = &journal.file.paths.journal;
        if *own != found.journal && (own.exists() || fs::rename(&found.journal, own).is_err()) {
            self.set_room_aside(found, "another journal has its room's name");
            return None;
        }
        journal.resume(&room.sim, room.good_bytes as u64);
        self.metrics.recovered_rooms.inc();
        Some(Recovered { name: room.name, sim: room.sim, journal })
    }

    /// Reads the newest of a room's files that can be used, and leaves it as the room's only journal.
    pub(super) fn load(&self, paths: &Paths, known: &Arc<Catalog>) -> Option<ledger_journal::Recovered> {
        let tries = paths.loading.metadata().map_or(0, |about| about.len());
        if tries >= MAX_TRIES {
            self.set_room_aside(paths, "the server has ended each time that it loaded this room");
            return None;
        }
        // A length needs no space on the disk.
        private().create(true).open(&paths.loading).and_then(|file| file.set_len(tries + 1)).ok();
        let mut files = [&paths.next, &paths.journal].into_iter().filter(|path| path.exists());
        let room =
            files.find_map(|path| read(path, paths, known).inspect_err(|why| _ = self.set_aside(path, why)).ok());
        remove(&paths.loading).ok();
        if room.is_none() {
            remove(&paths.panicked).ok();
        }
        room
    }

    /// Tells whether the room's name is now free of files.
    pub(super) fn set_room_aside(&self, paths: &Paths, why: &str) -> bool {
        let mut files = [&paths.journal, &paths.next].into_iter().filter(|path| path.exists());
        files.all(|path| self.set_aside(path, why)) && remove(&paths.panicked).and(remove(&paths.loading)).is_ok()
    }

    fn set_aside(&self, path: &Path, why: impl Display) -> bool {
        let moved = self.folder.set_aside(path);
        match &moved {
            Ok(to) => {
                self.metrics.set_aside.inc();
                tracing::error!(path = %path.display(), to = %to.display(), "a journal is set aside: {why}");
            }
            Err(error) => {
                tracing::error!(path = %path.display(), %error, "a journal can be neither used nor moved: {why}")
            }
        }
        moved.is_ok()
    }
}

fn read(path: &Path, paths: &Paths, known: &Arc<Catalog>) -> Result<ledger_journal::Recovered, Box<dyn StdError>> {
    let bytes = fs::read(path)?;
    let room = ledger_journal::recover_sharing(&bytes, known)?;
    if room.good_bytes < bytes.len() {
        tracing::warn!(path = %path.display(), bytes = bytes.len() - room.good_bytes, "cutting off a journal's torn tail");
    }
    if path == paths.next {
        private().open(path)?.sync_data()?;
        fs::rename(path, &paths.journal)?;
        path.parent().map(sync_folder);
    }
    Ok(room)
}
