//! The threads that sync journals and write replays.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Sender};
use std::thread::{Builder, JoinHandle};

use ledger_host_common::Error;
use ledger_sim::limits::STACK_BYTES;

use crate::config::Storage;
use crate::folder::{Folder, list};
use crate::metrics::StorageMetrics;
use crate::outbox::Outbox;
use crate::replays::ReplayMaker;
use crate::retention::ReplayIndex;
use crate::store::{JournalStore, ReplayJob};
use crate::syncer;

/// The threads that sync journals and write replays. Dropping it waits for what they have been given.
pub struct StorageWorkers {
    pub(crate) store: Arc<JournalStore>,
    stop_syncing: Option<Sender<()>>,
    threads: Vec<JoinHandle<()>>,
}

impl StorageWorkers {
    /// The folder's lock must be held until this is dropped.
    pub fn start(data: &Path, config: Storage, outbox: Arc<Outbox>, metrics: StorageMetrics) -> Result<Self, Error> {
        let folder = Folder::open(data, config.writer.clone())?;
        let ((replays, jobs), (stop_syncing, stop)) = (mpsc::channel(), mpsc::channel());
        let store = Arc::new(JournalStore::new(config, folder, metrics, replays));
        let unreadable = |cause| Error::Read { path: store.folder.replays.clone(), cause };
        let index = ReplayIndex::read(&store.folder.replays).map_err(unreadable)?;
        list(&store.folder.replays, "pending").map_err(unreadable)?.into_iter().for_each(|it| store.queue_replay(it));
        let mut workers = Self { store, stop_syncing: Some(stop_syncing), threads: Vec::new() };
        workers.spawn(Builder::new().name("ledger-sync".into()), move |store| syncer::run(store, &stop))?;
        let runs_rules = Builder::new().name("ledger-replays".into()).stack_size(STACK_BYTES);
        workers.spawn(runs_rules, move |store| ReplayMaker { store, outbox: &outbox, index }.run(&jobs))?;
        Ok(workers)
    }

    /// Leaves the replays that have yet to be begun to the next start.
    pub fn hurry(&self) {
        self.store.is_hurrying.store(true, Ordering::Relaxed);
    }

    fn spawn(&mut self, builder: Builder, work: impl FnOnce(&JournalStore) + Send + 'static) -> Result<(), Error> {
        let store = self.store.clone();
        self.threads.push(builder.spawn(move || work(&store)).map_err(Error::Threads)?);
        Ok(())
    }
}

impl Drop for StorageWorkers {
    fn drop(&mut self) {
        self.stop_syncing = None;
        self.store.replays.send(ReplayJob::Stop).ok();
        for thread in self.threads.drain(..) {
            thread.join().ok();
        }
    }
}
