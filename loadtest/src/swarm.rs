//! The state that all the bots of a run share.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ledger_client::Client;
use ledger_wire::TagId;
use tokio::sync::Semaphore;

use crate::counters::Counters;
use crate::dialer::Dialer;
use crate::tactics::Tactics;

/// The most handshakes that may be under way at once.
const MAX_CONNECTING: usize = 16;

pub(crate) struct Swarm {
    pub connecting: Semaphore,
    pub began: tokio::time::Instant,
    pub tactics: Tactics<TagId>,
    pub stands_in: bool,
    /// Every bot has joined, or has failed to.
    pub playing: AtomicBool,
    pub stopping: AtomicBool,
    counters: Mutex<Counters>,
}

impl Swarm {
    pub fn new(clients: u64, tactics: Tactics<TagId>, stands_in: bool) -> Arc<Self> {
        Arc::new(Self {
            connecting: Semaphore::new(MAX_CONNECTING),
            began: tokio::time::Instant::now(),
            tactics,
            stands_in,
            playing: false.into(),
            stopping: false.into(),
            counters: Mutex::new(Counters { clients, ..Counters::default() }),
        })
    }

    pub fn counters(&self) -> MutexGuard<'_, Counters> {
        self.counters.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub async fn connect(&self, dialer: &mut Dialer) -> Option<Client> {
        let _turn = self.connecting.acquire().await.ok().filter(|_| !self.stopping.load(Relaxed))?;
        dialer.join().await.inspect_err(|error| self.counters().count_unconnected(error)).ok()
    }
}
