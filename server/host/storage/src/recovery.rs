//! Brings rooms back from their journals, and gives up the fights of those that cannot be.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::{fs, thread};

use ledger_host_common::Error;
use ledger_journal::Catalogs;
use ledger_lang::Catalog;
use ledger_sim::Sim;
use ledger_sim::limits::STACK_BYTES;

use crate::crash_marker::CrashMarker;
use crate::folder::{FolderLock, ROOMS, list, unescape};
use crate::journal_file::JournalPaths;
use crate::outbox::{Claim, Fallback};
use crate::room_files::RoomFiles;
use crate::room_storage::RoomStorage;
use crate::room_store::RoomStore;
use crate::store::JournalStore;

/// Even on one core, a few rooms that are slow to load leave a thread for the others.
const MIN_THREADS: usize = 4;

/// A room that was read back from its journal.
pub struct RecoveredRoom {
    pub sim: Sim,
    pub storage: RoomStorage,
}

/// What takes the rooms as they come back.
pub trait RecoveryTarget: Sync {
    /// Keeps a name for a room that is loading. Returns false if it is taken.
    fn hold(&self, name: &str) -> bool;

    /// Ends the hold on a name, with its room unless that could not be loaded.
    fn finish(&self, name: &str, room: Option<RecoveredRoom>);
}

/// The rooms that are to be loaded.
pub struct Recovery {
    store: Arc<RoomStore>,
    jobs: Vec<Job>,
}

struct Job {
    /// It is `None` if an operator has given the file a name that no room would have.
    name: Option<String>,
    paths: JournalPaths,
    marker: CrashMarker,
    claims: Vec<Claim>,
}

impl Recovery {
    /// Finds the journals, holds their rooms' names, and settles the results of every room that has no journal. No room
    /// may open before this returns.
    pub fn plan(store: Arc<RoomStore>, lock: &FolderLock, target: &dyn RecoveryTarget) -> Result<Self, Error> {
        let (stems, mut claims) = (journal_stems(&lock.folder.join(ROOMS))?, Claim::read_all(&store.outbox)?);
        let mut jobs = Vec::new();
        for (journals, stem) in store.journals.iter().flat_map(|it| stems.iter().map(move |stem| (it, stem))) {
            let paths = JournalPaths::with_stem(&journals.folder, stem);
            // Turns are marked only after a crash, so the first crash counts against every room.
            let marker = CrashMarker::read(paths.loading.clone(), lock.follows_crash.into());
            let claims = claims.extract_if(.., |claim| claim.escaped_room() == stem).collect();
            jobs.push(Job { name: unescape(stem).filter(|name| target.hold(name)), paths, marker, claims });
        }
        // Rooms on their last try wait for each other, which must not keep the threads from the others.
        jobs.sort_by_key(|job| job.marker.is_last_try());
        confirm(&store, claims);
        for (stem, fallback) in Fallback::read_all(&store.outbox)? {
            if !stems.contains(&stem) {
                fallback.settle(|_| false);
            }
        }
        Ok(Self { store, jobs })
    }

    /// Loads the rooms, and hands each over as soon as it is back. Rooms that began with the same catalog share it.
    pub fn run(self, current: Arc<Catalog>, target: &dyn RecoveryTarget) -> Result<(), Error> {
        let Self { store, jobs } = self;
        let Some(journals) = &store.journals else { return Ok(()) };
        let threads = thread::available_parallelism().map_or(1, usize::from).max(MIN_THREADS).min(jobs.len());
        let (jobs, catalogs) = (Mutex::new(jobs.into_iter()), Catalogs::with(current));
        let next_job = || jobs.lock().unwrap_or_else(PoisonError::into_inner).next();
        let work = || std::iter::from_fn(next_job).for_each(|job| job.run(&store, journals, &catalogs, target));
        thread::scope(|scope| {
            let builder = || thread::Builder::new().name("ledger-load".into()).stack_size(STACK_BYTES);
            (0..threads).try_for_each(|_| builder().spawn_scoped(scope, work).map(drop)).map_err(Error::Threads)
        })
    }
}

impl Job {
    fn run(self, store: &Arc<RoomStore>, journals: &JournalStore, catalogs: &Catalogs, target: &dyn RecoveryTarget) {
        let Self { name, paths, marker, claims } = self;
        let turn = marker.is_last_try().then(|| store.last_try.blocking_lock());
        let loaded = journals.load(&paths, &marker, catalogs);
        drop(turn);
        let adopt = |room: ledger_journal::Recovered, claims, marker: CrashMarker| {
            let (name, _span) = (room.name.clone(), tracing::error_span!("room", room = room.name).entered());
            let mut files = RoomFiles::new(&name, store);
            let sim = files.resume(room, claims);
            let storage = RoomStorage::around(store, files, Some(marker).filter(CrashMarker::has_crashed));
            target.finish(&name, Some(RecoveredRoom { sim, storage }));
        };
        let misplaced = match loaded {
            Some(room) if Some(&room.name) == name.as_ref() => return adopt(room, claims, marker),
            other => other,
        };
        confirm(store, claims);
        // An operator may have put the file back under another name.
        if let Some(room) = misplaced {
            let (own, is_held) = (JournalPaths::of(&journals.folder, &room.name), target.hold(&room.name));
            if is_held && !own.journal.exists() && fs::rename(&paths.journal, &own.journal).is_ok() {
                let marker = CrashMarker::read(own.loading, marker.has_crashed().into());
                adopt(room, Vec::new(), marker);
            } else {
                journals.set_room_aside(&paths, "another journal has its room's name");
                is_held.then(|| target.finish(&room.name, None));
            }
        }
        if let Some(name) = name {
            Fallback::of(&store.outbox, &name).settle(|_| false);
            target.finish(&name, None);
        }
    }
}

/// Publishes the claims of a room that is not coming back.
fn confirm(store: &RoomStore, claims: Vec<Claim>) {
    let will_have_replay = |name: &str| store.journals.as_ref().is_some_and(|it| it.will_have_replay(name));
    claims.into_iter().for_each(|claim| claim.confirm(will_have_replay));
}

fn journal_stems(folder: &Path) -> Result<BTreeSet<String>, Error> {
    let mut stems = BTreeSet::new();
    for extension in ["journal", "next"].into_iter().filter(|_| folder.exists()) {
        let paths = list(folder, extension).map_err(|cause| Error::Read { path: folder.to_owned(), cause })?;
        stems.extend(paths.iter().filter_map(|path| Some(path.file_stem()?.to_str()?.to_owned())));
    }
    Ok(stems)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use ledger_journal::Recorder;
    use ledger_lang::{Memory, compile};
    use ledger_sim::{Mode, Setup};
    use prometheus_client::registry::Registry;

    use super::*;
    use crate::{Outbox, OutboxConfig, OutboxMetrics, Storage, StorageMetrics, StorageWorkers, UsedTokens, Writer};

    impl RecoveryTarget for Mutex<Vec<Arc<Catalog>>> {
        fn hold(&self, _: &str) -> bool {
            true
        }

        fn finish(&self, _: &str, room: Option<RecoveredRoom>) {
            self.lock().unwrap().push(room.unwrap().sim.catalog().clone());
        }
    }

    #[test]
    fn rooms_that_began_on_the_same_earlier_catalog_share_it() {
        let catalog = |text| Arc::new(compile("a.ledger", &Memory::new([("a.ledger", text)])).value.unwrap());
        let (data, registry) = (tempfile::tempdir().unwrap(), &mut Registry::default());
        let (lock, writer) = (FolderLock::acquire(data.path()).unwrap(), Writer::default());
        let config = OutboxConfig { bytes: 1 << 20, age: Duration::MAX, has_backend: false, writer };
        let outbox = Outbox::open(data.path(), config, OutboxMetrics::new(registry)).unwrap();
        let metrics = StorageMetrics::new(registry);
        let workers = StorageWorkers::start(data.path(), Storage::default(), outbox.clone(), metrics).unwrap();
        for room in ["a", "b", "c"] {
            let (sim, mut journal) = (Sim::new(catalog("stat Old\n"), Setup::new(Mode::Arena, 1)).unwrap(), Vec::new());
            Recorder::begin(room, &sim, &mut journal);
            fs::write(data.path().join(format!("rooms/{room}.journal")), journal).unwrap();
        }

        let (runtime, found) = (tokio::runtime::Builder::new_current_thread().build().unwrap(), Mutex::default());
        let tokens = UsedTokens::open(data.path(), Writer::default()).unwrap();
        let store = RoomStore::new(outbox, Some(&workers), tokens, runtime.handle().clone());
        Recovery::plan(store, &lock, &found).unwrap().run(catalog("stat New\n"), &found).unwrap();
        let found = found.into_inner().unwrap();
        assert!(found.len() == 3 && found.iter().all(|catalog| Arc::ptr_eq(catalog, &found[0])));
    }
}
