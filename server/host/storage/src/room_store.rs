//! The parts of the data folder that all rooms share.

use std::sync::Arc;

use tokio::runtime::Handle;

use crate::outbox::Outbox;
use crate::store::JournalStore;
use crate::used_tokens::UsedTokens;
use crate::workers::StorageWorkers;

/// What all rooms write to.
pub struct RoomStore {
    pub(crate) outbox: Arc<Outbox>,
    pub(crate) journals: Option<Arc<JournalStore>>,
    pub tokens: Arc<UsedTokens>,
    pub(crate) disk: Handle,
    /// Rooms on their last try work one at a time, so that a crash counts only against its cause.
    pub(crate) last_try: Arc<tokio::sync::Mutex<()>>,
}

impl RoomStore {
    /// Files are written by the blocking pool of `disk`, which adds a thread whenever all are busy. Each room has at
    /// most one write there at a time, which bounds the queue.
    pub fn new(outbox: Arc<Outbox>, journals: Option<&StorageWorkers>, tokens: UsedTokens, disk: Handle) -> Arc<Self> {
        let journals = journals.map(|it| it.store.clone());
        Arc::new(Self { outbox, journals, tokens: Arc::new(tokens), disk, last_try: Arc::default() })
    }
}
