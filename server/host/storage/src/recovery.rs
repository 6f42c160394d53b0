//! Brings rooms back from their journals, and sets aside those that cannot be.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::{fs, io, thread};

use ledger_host_common::Error;
use ledger_lang::Catalog;
use ledger_sim::Sim;
use ledger_sim::limits::STACK_BYTES;

use crate::folder::list;
use crate::journal::Journal;
use crate::journal_file::JournalPaths;
use crate::store::JournalStore;

/// A room that was read back from its journal.
pub struct RecoveredRoom {
    pub name: String,
    pub sim: Sim,
    pub journal: Journal,
}

/// Loads every room in the folder, on all cores. Rooms that began with the `known` catalog share it.
pub fn recover_all(store: &Arc<JournalStore>, known: &Arc<Catalog>) -> Result<Vec<RecoveredRoom>, Error> {
    let mut names = BTreeSet::new();
    for extension in ["journal", "next"] {
        let paths = list(&store.folder.rooms, extension);
        let paths = paths.map_err(|cause| Error::Read { path: store.folder.rooms.clone(), cause })?;
        names.extend(paths.into_iter().map(|path| path.with_extension("journal")));
    }
    // Rooms that were loading when a process died are loaded one by one, so that another crash counts only against its
    // cause.
    let (suspects, others): (Vec<_>, _) =
        names.into_iter().map(JournalPaths::beside).partition(|it| it.loading.exists());
    let mut loaded = load_in_parallel(store, &suspects, 1, known)?;
    loaded.extend(load_in_parallel(store, &others, thread::available_parallelism().map_or(1, usize::from), known)?);
    Ok(loaded.into_iter().filter_map(|(paths, room)| adopt(store, &paths, room)).collect())
}

fn load_in_parallel(
    store: &JournalStore,
    all: &[JournalPaths],
    threads: usize,
    known: &Arc<Catalog>,
) -> Result<Vec<(JournalPaths, ledger_journal::Recovered)>, Error> {
    let load = |batch: &[JournalPaths]| -> Vec<_> {
        batch.iter().filter_map(|paths| Some((paths.clone(), store.load(paths, known)?))).collect()
    };
    thread::scope(|scope| {
        let spawn = |batch| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || load(batch));
        let running: io::Result<Vec<_>> = all.chunks(all.len().div_ceil(threads).max(1)).map(spawn).collect();
        let running = running.map_err(Error::Threads)?.into_iter();
        Ok(running.flat_map(|thread| thread.join().expect("loading catches a room's panics")).collect())
    })
}

fn adopt(store: &Arc<JournalStore>, found: &JournalPaths, room: ledger_journal::Recovered) -> Option<RecoveredRoom> {
    let _span = tracing::error_span!("room", room = room.name).entered();
    let mut journal = Journal::new(store.clone(), &room.name);
    // An operator may have put the file back under another name.
    let own = &journal.file.paths.journal;
    if *own != found.journal && (own.exists() || fs::rename(&found.journal, own).is_err()) {
        store.set_room_aside(found, "another journal has its room's name");
        return None;
    }
    journal.resume(&room);
    store.metrics.recovered_rooms.inc();
    Some(RecoveredRoom { name: room.name, sim: room.sim, journal })
}
