//! The threads that sync journals and write replays.

use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use ledger_host_common::Error;
use ledger_sim::limits::STACK_BYTES;

use crate::config::Storage;
use crate::folder::Folder;
use crate::metrics::StorageMetrics;
use crate::retention::ReplayIndex;
use crate::store::{JournalStore, ReplayJob};
use crate::{replays, syncer};

/// How long a server that is stopping goes on making replays. The next start makes the rest.
const LAST_REPLAYS_TIME: Duration = Duration::from_secs(10);

/// The threads that sync journals and write replays. Dropping it waits for what they have been given.
pub struct StorageWorkers {
    pub store: Arc<JournalStore>,
    stop_syncing: Option<Sender<()>>,
    threads: Vec<JoinHandle<()>>,
}

impl StorageWorkers {
    /// The folder's lock must be held until this is dropped.
    pub fn start(data: &Path, config: Storage, metrics: StorageMetrics) -> Result<Self, Error> {
        let folder = Folder::open(data, config.writer.clone())?;
        let (replays, jobs) = mpsc::sync_channel(replays::MAX_WAITING);
        let (stop_syncing, stop) = mpsc::channel();
        let store = Arc::new(JournalStore::new(config, folder, metrics, replays));
        let unreadable = |cause| Error::Read { path: store.folder.replays.clone(), cause };
        let index = ReplayIndex::read(&store.folder.replays).map_err(unreadable)?;
        let unmade = replays::unmade(&store).map_err(unreadable)?;
        let mut workers = Self { store, stop_syncing: Some(stop_syncing), threads: Vec::new() };
        workers.spawn("ledger-sync", move |store| syncer::run(store, &stop))?;
        workers.spawn("ledger-replays", move |store| replays::run(store, index, unmade, &jobs))?;
        Ok(workers)
    }

    /// Leaves the replays that have yet to be begun to the next start.
    pub fn hurry(&self) {
        self.store.stop_by.get_or_init(Instant::now);
    }

    fn spawn(&mut self, name: &str, work: impl FnOnce(&JournalStore) + Send + 'static) -> Result<(), Error> {
        let (store, builder) = (self.store.clone(), thread::Builder::new().name(name.into()).stack_size(STACK_BYTES));
        self.threads.push(builder.spawn(move || work(&store)).map_err(Error::Threads)?);
        Ok(())
    }
}

impl Drop for StorageWorkers {
    fn drop(&mut self) {
        self.stop_syncing = None;
        self.store.stop_by.get_or_init(|| Instant::now() + LAST_REPLAYS_TIME);
        self.store.replays.send(ReplayJob::Stop).ok();
        for thread in self.threads.drain(..) {
            thread.join().ok();
        }
    }
}
