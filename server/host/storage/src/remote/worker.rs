//! Starts and stops the store's tasks, on a thread of their own.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use object_store::ObjectStore;
use serde_bytes::ByteBuf;
use tokio::runtime::Handle;
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::bucket::{Bucket, StoreError, Stored, encode, failed};
use super::claims::{Bundle, RoomClaim};
use super::housekeeping::{Housekeeper, read_clock};
use super::lease::Lease;
use super::segments::Part;
use super::shared::{Shared, State, StoreMetrics};
use super::{logs, recordings, shipper};
use crate::outbox::{Claim, Outbox};
use crate::store::JournalStore;

/// This file in the data folder names the server's log.
pub(crate) const LOG_MARKER: &str = "store-log";
/// This file is there until the store has first had the data folder's rooms.
const JOINING_MARKER: &str = "store-joining";
const TICKET_KEY: &str = "ticket-key";
const TICKET_KEY_COPY: &str = "ticket-key.copy";
/// How long a stopping server waits for the store at each of two stages.
const STOP_WAIT: Duration = Duration::from_secs(5);

/// Which server was the last to have a room.
#[derive(PartialEq)]
pub(crate) enum LastOwner {
    /// The data folder's last server, which may have been lost before its log had a journal of the room.
    ThisFolder {
        is_unlogged: bool,
    },
    Other,
}

pub(crate) struct Remote {
    housekeeper: Housekeeper,
    runtime: Handle,
    shipper: JoinHandle<()>,
    joining: PathBuf,
    /// The log of the data folder's last server.
    previous_log: Option<String>,
    /// Whether the store has had the data folder's rooms, and so has their true history.
    pub follows_store: bool,
    /// All servers on a store sign tickets with the key of the first.
    pub ticket_key: Vec<u8>,
}

/// Runs a task on the store's runtime, and blocks until it ends. The caller may be inside another runtime.
fn block_on<T: Send + 'static>(runtime: &Handle, task: impl Future<Output = Stored<T>> + Send + 'static) -> Stored<T> {
    let (sender, outcome) = mpsc::channel();
    runtime.spawn(async move { sender.send(task.await).ok() });
    outcome.recv().unwrap_or_else(|_| failed("the store's thread has stopped"))
}

/// Checks the store, and returns its ticket key.
async fn check(shared: &Shared, own_key: ByteBuf) -> Stored<ByteBuf> {
    let probe = format!("probes/{}", shipper::new_log_id());
    let outcomes =
        [shared.bucket.create(&probe, "first".into()).await?, shared.bucket.create(&probe, "second".into()).await?];
    shared.bucket.delete(vec![probe]).await?;
    if outcomes != [true, false] {
        return failed("it does not heed conditional writes, without which two servers could run the same room");
    }
    read_clock(shared).await?;
    agree_on_ticket_key(&shared.bucket, own_key).await
}

/// The first server's key counts. It is stored twice, and a damaged object is written again from the other.
async fn agree_on_ticket_key(bucket: &Bucket, own: ByteBuf) -> Stored<ByteBuf> {
    let copy = bucket.read::<ByteBuf>(TICKET_KEY_COPY).await?;
    bucket.create(TICKET_KEY, encode(copy.as_ref().unwrap_or(&own))).await?;
    let (key, lacking) = match (bucket.read(TICKET_KEY).await?, copy) {
        (Some(key), Some(_)) => return Ok(key),
        (Some(key), None) => (key, TICKET_KEY_COPY),
        (None, Some(key)) => (key, TICKET_KEY),
        (None, None) => {
            return failed("its ticket-key is damaged, and has no copy: delete it, and restart every server");
        }
    };
    bucket.put(lacking, encode(&key)).await.map(|()| key)
}

impl Remote {
    /// It blocks until the store has been checked, and has this server's log.
    pub(crate) fn start(
        store: Arc<dyn ObjectStore>,
        data: &Path,
        own_ticket_key: &[u8],
        (outbox, journals): (Arc<Outbox>, Arc<JournalStore>),
        metrics: StoreMetrics,
        runtime: Handle,
    ) -> Stored<Self> {
        let shared = Arc::new(Shared {
            bucket: Bucket { store, writes: metrics.writes.clone(), errors: metrics.errors.clone() },
            timing: journals.config.store_timing,
            metrics,
            state: Mutex::new(State::new(String::new())),
            changed: Default::default(),
            hurry: Default::default(),
            last_read: Default::default(),
        });
        let marker = data.join(LOG_MARKER);
        let marked = marker.exists().then(|| std::fs::read_to_string(&marker)).transpose()?;
        let previous_log = marked.map(|log| log.trim().to_owned());
        let previous = previous_log.clone();
        let joining = data.join(JOINING_MARKER);
        if previous.is_none() {
            std::fs::File::create(&joining)?;
        }
        let follows_store = !joining.exists();
        let (starting, own_key, own_marker) = (shared.clone(), ByteBuf::from(own_ticket_key), marker.clone());
        let ticket_key = block_on(&runtime, async move {
            let key = check(&starting, own_key).await?;
            if let Some(previous) = previous {
                logs::seal(&starting.bucket, &previous, |_| false).await?;
            }
            shipper::begin_log(&starting, &shipper::new_log_id(), &own_marker).await.map(|()| key)
        })?;
        let (source, on) = (shared.clone(), runtime.clone());
        journals.chunk_source.get_or_init(|| {
            Box::new(move |name| {
                let (shared, name) = (source.clone(), name.to_owned());
                block_on(&on, async move { recordings::read_chunk(&shared.bucket, &name).await })
                    .map_err(io::Error::other)
            })
        });
        let housekeeper = Housekeeper { shared: shared.clone(), outbox, journals };
        runtime.spawn(recordings::store_chunks(shared.clone()));
        runtime.spawn(shipper::watch(shared.clone()));
        runtime.spawn(housekeeper.clone().tend_rooms());
        // A long upload of a replay must not hold up the results.
        runtime.spawn(housekeeper.clone().settle_debts(|part| matches!(part, Part::Report(_))));
        runtime.spawn(housekeeper.clone().settle_debts(|part| matches!(part, Part::Recording(_))));
        let shipper = runtime.spawn(shipper::run(shared, marker));
        Ok(Self {
            housekeeper,
            runtime,
            shipper,
            joining,
            previous_log,
            follows_store,
            ticket_key: ticket_key.into_vec(),
        })
    }

    /// Call it once the data folder's rooms have been loaded.
    pub(crate) fn start_sweeping<F>(&self, abandon: impl Fn(String) -> F + Send + Sync + 'static)
    where
        F: Future<Output = Stored<()>> + Send + 'static,
    {
        let (housekeeper, joining) = (self.housekeeper.clone(), self.joining.clone());
        self.runtime.spawn(async move {
            housekeeper.shared.flush().await;
            tokio::fs::remove_file(joining).await.ok();
            housekeeper.sweep(abandon).await;
        });
    }

    pub(crate) fn is_answering(&self) -> bool {
        self.housekeeper.shared.is_answering()
    }

    /// Claims a name, and returns what the store has under it.
    pub(crate) fn take(&self, room: &str) -> impl Future<Output = Stored<(Arc<Lease>, Bundle)>> + use<> {
        self.take_if(room, |_| true)
    }

    fn take_if<F>(&self, room: &str, is_wanted: F) -> impl Future<Output = Stored<(Arc<Lease>, Bundle)>> + use<F>
    where
        F: Fn(&RoomClaim) -> bool + Send + Sync + 'static,
    {
        let (shared, room) = (self.housekeeper.shared.clone(), room.to_owned());
        let taking = self.runtime.spawn(async move {
            let taken = Lease::take(&shared, &room, is_wanted).await;
            taken.inspect_err(|error| {
                if !matches!(error, StoreError::Elsewhere) {
                    shared.report("claim a room", error)
                }
            })
        });
        async { taking.await.unwrap_or_else(|_| failed("the store's thread has stopped")) }
    }

    /// Claims a name if `is_wanted` accepts what the store has under it, and who had it last.
    pub(crate) fn take_blocking(
        &self,
        room: &str,
        is_wanted: impl Fn(&Bundle, LastOwner) -> bool + Send + Sync + 'static,
    ) -> Stored<Arc<Lease>> {
        let previous = self.previous_log.clone();
        let taking = self.take_if(room, move |claim| {
            let last_owner = match previous.as_ref() == Some(&claim.origin.log) {
                true => LastOwner::ThisFolder { is_unlogged: claim.is_unlogged },
                false => LastOwner::Other,
            };
            is_wanted(&claim.bundle, last_owner)
        });
        block_on(&self.runtime, taking).map(|(lease, _)| lease)
    }

    pub(crate) fn count_taken_up(&self) {
        self.housekeeper.shared.metrics.taken_up.inc();
    }

    /// Stores, and then publishes, a report of a room that the store has never had.
    pub(crate) fn owe(&self, claim: Claim) {
        let key = (String::new(), Part::Report(claim.stem().into()));
        self.housekeeper.shared.state().owe(key, claim.body().into(), Some(claim));
    }

    /// Waits a bounded time until every room has been let go, and every report is final.
    pub(crate) async fn settle(&self) {
        let shared = &self.housekeeper.shared;
        timeout(STOP_WAIT, shared.until(|state| state.slots.is_empty() && state.unstored.is_empty())).await.ok();
    }

    /// Seals the log, so that another server takes on at once whatever this one still owes.
    pub(crate) async fn stop(&self) {
        let Housekeeper { shared, journals, .. } = &self.housekeeper;
        let are_replays_stored =
            |state: &mut State| !state.owed.iter().any(|(_, part)| matches!(part, Part::Recording(_)));
        if !journals.is_hurrying.load(std::sync::atomic::Ordering::Relaxed) {
            timeout(STOP_WAIT, shared.until(are_replays_stored)).await.ok();
        }
        let sealing = async {
            // What has just been delivered must not be sent again.
            let Housekeeper { outbox, .. } = &self.housekeeper;
            let is_settled =
                |(_, part): &(String, Part)| !matches!(part, Part::Report(stem) if !outbox.is_undelivered(stem));
            shared.until(|state| state.owed.iter().all(is_settled)).await;
            shared.flush().await;
            self.shipper.abort();
            let log = shared.state().log_id.clone();
            logs::seal(&shared.bucket, &log, |_| false).await
        };
        if !matches!(timeout(STOP_WAIT, sealing).await, Ok(Ok(Some(_)))) {
            tracing::error!("the store has not answered, so it may lack this server's last steps and results");
        }
    }
}
