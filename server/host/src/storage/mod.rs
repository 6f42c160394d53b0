//! What outlasts the process: rooms' journals, replays and results. `docs/operators/recovery.md` is the manual.

mod file;
mod folder;
mod journal;
mod metrics;
mod outbox;
mod recovery;
mod replays;
mod retention;
mod syncer;

use std::path::Path;
use std::sync::mpsc::{self, Sender, SyncSender};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use ledger_sim::limits::STACK_BYTES;

use self::file::RoomFile;
use self::folder::Folder;
pub(crate) use self::folder::Lock;
pub use self::folder::Writer;
pub(crate) use self::journal::Journal;
pub(crate) use self::metrics::StorageMetrics;
pub(crate) use self::outbox::{Claim, Outbox, ResultName};
pub(crate) use self::recovery::Recovered;
use self::replays::Job;
use self::retention::Shelf;
use crate::Error;

/// How long a server that is stopping goes on making replays. The next start makes the rest.
const LAST_REPLAYS_TIME: Duration = Duration::from_secs(10);

/// What is kept in the data folder, and how much of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Storage {
    /// Without journals there is no recovery and there are no replays, and earlier files are left as they are.
    pub journals: bool,
    /// A journal that has grown by this much starts anew from a snapshot, once no fight is running.
    pub journal_bytes: u64,
    /// All replays together. 0 keeps none.
    pub replay_bytes: u64,
    pub replay_age: Duration,
    #[doc(hidden)]
    pub writer: Writer,
}

impl Default for Storage {
    fn default() -> Self {
        Self {
            journals: true,
            journal_bytes: 4 << 20,
            replay_bytes: 1 << 30,
            replay_age: Duration::from_hours(30 * 24),
            writer: Writer::default(),
        }
    }
}

/// What rooms and the two threads share.
pub(crate) struct Store {
    bounds: Storage,
    folder: Folder,
    metrics: StorageMetrics,
    files: Mutex<Vec<Arc<RoomFile>>>,
    replays: SyncSender<Job>,
    stop_by: OnceLock<Instant>,
}

/// The threads that sync journals and write replays. Dropping it waits for what they have been given.
pub(crate) struct Keeper {
    pub store: Arc<Store>,
    stop_syncing: Option<Sender<()>>,
    threads: Vec<JoinHandle<()>>,
}

impl Keeper {
    /// The folder's [`Lock`] must be held until this is dropped.
    pub fn start(data: &Path, bounds: Storage, metrics: StorageMetrics) -> Result<Self, Error> {
        let folder = Folder::open(data, bounds.writer.clone())?;
        let (replays, jobs) = mpsc::sync_channel(replays::MAX_WAITING);
        let (stop_syncing, stop) = mpsc::channel();
        let store =
            Arc::new(Store { bounds, folder, metrics, files: Mutex::default(), replays, stop_by: OnceLock::new() });
        let unreadable = |cause| Error::Read { path: store.folder.replays.clone(), cause };
        let shelf = Shelf::read(&store.folder.replays).map_err(unreadable)?;
        let unmade = replays::unmade(&store).map_err(unreadable)?;
        let mut keeper = Self { store, stop_syncing: Some(stop_syncing), threads: Vec::new() };
        keeper.spawn("ledger-sync", move |store| syncer::run(store, &stop))?;
        keeper.spawn("ledger-replays", move |store| replays::run(store, shelf, unmade, &jobs))?;
        Ok(keeper)
    }

    /// Leaves the replays that have yet to be begun to the next start.
    pub fn hurry(&self) {
        self.store.stop_by.get_or_init(Instant::now);
    }

    fn spawn(&mut self, name: &str, work: impl FnOnce(&Store) + Send + 'static) -> Result<(), Error> {
        let (store, builder) = (self.store.clone(), thread::Builder::new().name(name.into()).stack_size(STACK_BYTES));
        self.threads.push(builder.spawn(move || work(&store)).map_err(Error::Threads)?);
        Ok(())
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        self.stop_syncing = None;
        self.store.stop_by.get_or_init(|| Instant::now() + LAST_REPLAYS_TIME);
        self.store.replays.send(Job::Stop).ok();
        for thread in self.threads.drain(..) {
            thread.join().ok();
        }
    }
}
