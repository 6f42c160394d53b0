//! The parts of the data folder that all rooms share, and the store that several servers may.

use std::path::Path;
use std::sync::Arc;

use ledger_host_common::Error;
use object_store::ObjectStore;
use tokio::runtime::Handle;

use crate::outbox::{Claim, Outbox};
use crate::remote::{LOG_MARKER, Remote, StoreMetrics};
use crate::store::JournalStore;
use crate::used_tokens::UsedTokens;
use crate::workers::StorageWorkers;

/// What all rooms write to.
pub struct RoomStore {
    pub(crate) outbox: Arc<Outbox>,
    pub(crate) journals: Option<Arc<JournalStore>>,
    pub(crate) remote: Option<Remote>,
    pub tokens: Arc<UsedTokens>,
    pub(crate) disk: Handle,
    /// Rooms on their last try work one at a time, so that a crash counts only against its cause.
    pub(crate) last_try: Arc<tokio::sync::Mutex<()>>,
}

/// What a server brings to a shared store.
pub struct SharedStore {
    pub objects: Arc<dyn ObjectStore>,
    /// It becomes the key of all servers, unless the store has one.
    pub ticket_key: [u8; 32],
    pub metrics: StoreMetrics,
    pub runtime: Handle,
}

impl RoomStore {
    /// Files are written by the blocking pool of `disk`, which adds a thread whenever all are busy. Each room has at
    /// most one write there at a time, which bounds the queue.
    pub fn new(outbox: Arc<Outbox>, journals: Option<&StorageWorkers>, tokens: UsedTokens, disk: Handle) -> Self {
        let journals = journals.map(|it| it.store.clone());
        Self { outbox, journals, remote: None, tokens: Arc::new(tokens), disk, last_try: Arc::default() }
    }

    /// Checks the shared store, if there is one, and begins to write to it. It blocks.
    pub fn sharing(self, store: Option<SharedStore>, data: &Path) -> Result<Arc<Self>, Error> {
        let remote = match (store, &self.journals) {
            (None, _) if data.join(LOG_MARKER).exists() => return Err(Error::FolderOfStore(data.join(LOG_MARKER))),
            (None, _) => None,
            (Some(_), None) => {
                return Err(Error::Needs { flag: "--store", needs: "journals, so leave out --no-journal" });
            }
            (Some(SharedStore { objects, ticket_key, metrics, runtime }), Some(journals)) => {
                let started = Remote::start(
                    objects,
                    data,
                    &ticket_key,
                    (self.outbox.clone(), journals.clone()),
                    metrics,
                    runtime,
                );
                Some(started.map_err(|error| Error::Store(error.to_string()))?)
            }
        };
        Ok(Arc::new(Self { remote, ..self }))
    }

    pub fn is_shared(&self) -> bool {
        self.remote.is_some()
    }

    /// Whether there is a shared store that is not keeping up.
    pub fn is_lagging(&self) -> bool {
        self.remote.as_ref().is_some_and(|remote| !remote.is_answering())
    }

    pub fn shared_ticket_key(&self) -> Option<&[u8]> {
        self.remote.as_ref().map(|remote| &*remote.ticket_key)
    }

    /// Waits a bounded time for the closed rooms' last reports to become final.
    pub async fn settle(&self) {
        if let Some(remote) = &self.remote {
            remote.settle().await;
        }
    }

    /// Leaves what is still owed to the other servers.
    pub async fn stop(&self) {
        if let Some(remote) = &self.remote {
            remote.stop().await;
        }
    }

    /// Publishes reports that no room's lease covers.
    pub(crate) fn publish(&self, claims: Vec<Claim>) {
        let will_have_replay = |name: &str| self.journals.as_ref().is_some_and(|it| it.will_have_replay(name));
        for claim in claims.into_iter().map(|claim| claim.with_replay_if(will_have_replay)) {
            match &self.remote {
                // The store's own history decides what became of a room that it had.
                Some(remote) if remote.follows_store => claim.withdraw(),
                Some(remote) => remote.owe(claim),
                None => claim.publish(),
            }
        }
    }
}
