//! Brings rooms back from their journals, and gives up the fights of those that cannot be.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::{fs, thread};

use ledger_host_common::Error;
use ledger_journal::{Catalogs, first_step};
use ledger_lang::Catalog;
use ledger_sim::Sim;
use ledger_sim::limits::STACK_BYTES;

use crate::crash_marker::CrashMarker;
use crate::folder::{FolderLock, ROOMS, list, remove, remove_all, unescape};
use crate::journal_file::JournalPaths;
use crate::outbox::{Claim, Fallback};
use crate::remote::{Bundle, LastOwner, Lease, Remote, StoreError};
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
    lease: Option<Arc<Lease>>,
}

impl Recovery {
    /// Finds the journals, holds their rooms' names, and settles the results of every room that has no journal. No room
    /// may open before this returns.
    pub fn plan(store: Arc<RoomStore>, lock: &FolderLock, target: &dyn RecoveryTarget) -> Result<Self, Error> {
        let (mut stems, mut claims) = (journal_stems(&lock.folder.join(ROOMS))?, Claim::read_all(&store.outbox)?);
        let mut jobs = Vec::new();
        let found = stems.clone();
        for (journals, stem) in store.journals.iter().flat_map(|it| found.iter().map(move |stem| (it, stem))) {
            let paths = JournalPaths::with_stem(&journals.folder, stem);
            let lease = store.remote.as_ref().map(|remote| lease_for(remote, journals, stem, &paths)).transpose()?;
            if let Some(None) = lease {
                stems.remove(stem);
                continue;
            }
            let lease = lease.flatten();
            lease.iter().for_each(|lease| store.tokens.import(&lease.tokens()));
            // Turns are marked only after a crash, so the first crash counts against every room.
            let marker = CrashMarker::read(paths.loading.clone(), lock.follows_crash.into());
            let claims = claims.extract_if(.., |claim| claim.escaped_room() == stem).collect();
            jobs.push(Job { name: unescape(stem).filter(|name| target.hold(name)), paths, marker, claims, lease });
        }
        // Rooms on their last try wait for each other, which must not keep the threads from the others.
        jobs.sort_by_key(|job| job.marker.is_last_try());
        let claimed = ids(&claims);
        store.publish(claims);
        for (stem, fallback) in Fallback::read_all(&store.outbox)? {
            if !stems.contains(&stem) {
                store.publish(fallback.settle(|_| false, &claimed));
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
        let next_job = || ledger_host_common::lock(&jobs).next();
        let work = || std::iter::from_fn(next_job).for_each(|job| job.run(&store, journals, &catalogs, target));
        thread::scope(|scope| {
            let builder = || thread::Builder::new().name("ledger-load".into()).stack_size(STACK_BYTES);
            (0..threads).try_for_each(|_| builder().spawn_scoped(scope, work).map(drop)).map_err(Error::Threads)
        })
    }
}

impl Job {
    fn run(self, store: &Arc<RoomStore>, journals: &JournalStore, catalogs: &Catalogs, target: &dyn RecoveryTarget) {
        let Self { name, paths, marker, claims, lease } = self;
        let turn = marker.is_last_try().then(|| store.last_try.blocking_lock());
        let loaded = journals.load(&paths, &marker, catalogs);
        drop(turn);
        let adopt = |room: ledger_journal::Recovered, claims, marker: CrashMarker| {
            let (name, _span) = (room.name.clone(), tracing::error_span!("room", room = room.name).entered());
            let mut files = RoomFiles::new(&name, store, lease.clone());
            let sim = files.resume(room, claims);
            let storage = RoomStorage::around(store, files, Some(marker).filter(CrashMarker::has_crashed));
            target.finish(&name, Some(RecoveredRoom { sim, storage }));
        };
        let misplaced = match loaded {
            Some(room) if Some(&room.name) == name.as_ref() => return adopt(room, claims, marker),
            other => other,
        };
        let claimed = ids(&claims);
        store.publish(claims);
        // An operator may have put the file back under another name.
        if misplaced.is_some() && store.is_shared() {
            journals.set_room_aside(&paths, "its file must have its room's name");
        } else if let Some(room) = misplaced {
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
            store.publish(Fallback::of(&store.outbox, &name).settle(|_| false, &claimed));
            target.finish(&name, None);
        }
    }
}

fn ids(claims: &[Claim]) -> BTreeSet<String> {
    claims.iter().map(|claim| claim.header.id.clone()).collect()
}

/// Claims a room whose journal goes on from the stored one, or that the store has never had. Any other journal is removed
/// if the store has the room's true history, and is otherwise set aside.
fn lease_for(
    remote: &Remote,
    journals: &JournalStore,
    stem: &str,
    paths: &JournalPaths,
) -> Result<Option<Arc<Lease>>, Error> {
    let (own, follows_store) =
        (fs::read(&paths.next).or_else(|_| fs::read(&paths.journal)).unwrap_or_default(), remote.follows_store);
    let is_known = Arc::new(AtomicBool::new(false));
    let note = is_known.clone();
    let goes_on = move |stored: &Bundle, last_owner: LastOwner| {
        note.store(!stored.journal.is_empty(), Ordering::Relaxed);
        if stored.journal.is_empty() {
            let is_new = !follows_store || last_owner == LastOwner::ThisFolder { is_unlogged: true };
            return is_new && stored.has_ended();
        }
        // The journal may have been rotated since the store last heard of it.
        let begins_later =
            || first_step(&own).zip(first_step(&stored.journal)).is_some_and(|(own, stored)| own > stored);
        own.starts_with(&stored.journal) || last_owner != LastOwner::Other && begins_later()
    };
    match unescape(stem).map_or(Err(StoreError::Elsewhere), |name| remote.take_blocking(&name, goes_on)) {
        Ok(lease) => return Ok(Some(lease)),
        Err(StoreError::Elsewhere) if follows_store && is_known.load(Ordering::Relaxed) => {
            tracing::warn!(room = stem, "the store has another history of this room, so its journal is removed");
            _ = (remove(&paths.next), remove(&paths.journal), remove_all(&paths.recording));
        }
        Err(StoreError::Elsewhere) => {
            _ = journals.set_room_aside(paths, "the store does not have this room, or another server has its name")
        }
        Err(error) => return Err(Error::Store(error.to_string())),
    }
    Ok(None)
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
        let store = Arc::new(RoomStore::new(outbox, Some(&workers), tokens, runtime.handle().clone()));
        Recovery::plan(store, &lock, &found).unwrap().run(catalog("stat New\n"), &found).unwrap();
        let found = found.into_inner().unwrap();
        assert!(found.len() == 3 && found.iter().all(|catalog| Arc::ptr_eq(catalog, &found[0])));
    }
}
