//! How a server ends: it drains, and then it stops. `docs/operators/operations.md` is the manual.

use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{self, Instant};

use crate::Service;
use crate::link::FAREWELL_TIMEOUT;

/// It only rises.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Phase {
    #[default]
    Serving,
    /// No new rooms.
    Draining,
    /// No new connections, and rooms are saved.
    Stopping,
    /// Nothing that the next start can do is waited for.
    Hurrying,
}

#[derive(Default)]
pub(crate) struct Lifecycle {
    phase: watch::Sender<Phase>,
    drain_began: std::sync::OnceLock<Instant>,
    /// A room holds a receiver for as long as a drain should wait for it.
    pub unsettled: watch::Sender<()>,
    /// All that must be done before the process may be ended has been.
    pub ended: watch::Sender<bool>,
}

impl Service {
    /// Opens no more rooms, and lets the fights that are running end. [`Self::drained`] tells when they have.
    pub fn drain(&self) {
        self.0.lifecycle.drain_began.get_or_init(Instant::now);
        if self.come_to(Phase::Draining) {
            tracing::info!("draining");
        }
    }

    /// Waits until somebody has begun a drain, and its fights are over or their time is up.
    pub async fn drained(&self) {
        self.reached(Phase::Draining).await;
        let began = *self.0.lifecycle.drain_began.get_or_init(Instant::now);
        let time_is_up = async {
            match self.drain_grace().and_then(|grace| began.checked_add(grace)) {
                Some(deadline) => time::sleep_until(deadline).await,
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            () = self.0.lifecycle.unsettled.closed() => {}
            () = time_is_up => {}
        }
    }

    /// Admits nobody more, closes every client with a reason, and waits a bounded time for them to go.
    pub async fn shutdown(&self) {
        self.come_to(Phase::Stopping);
        let all_gone = self.0.connections.acquire_many(self.0.limits.connections);
        time::timeout(2 * FAREWELL_TIMEOUT, all_gone).await.ok();
    }

    /// Stops, and leaves to the next start the replays that are unmade and the results that are undelivered.
    pub fn hurry(&self) {
        self.come_to(Phase::Hurrying);
    }

    /// None where rooms do not outlast the server and no grace is set: their fights then have all the time that they need.
    fn drain_grace(&self) -> Option<Duration> {
        self.0.limits.drain_grace.or(self.rooms_outlast_it().then_some(crate::Limits::DEFAULT_DRAIN_GRACE))
    }

    /// Tells whether that was a step forward.
    fn come_to(&self, phase: Phase) -> bool {
        let rose = self.0.lifecycle.phase.send_if_modified(|now| std::mem::replace(now, phase.max(*now)) < phase);
        self.ring_all_rooms();
        rose
    }

    pub(crate) fn phase(&self) -> Phase {
        *self.0.lifecycle.phase.borrow()
    }

    pub(crate) async fn reached(&self, phase: Phase) {
        self.0.lifecycle.phase.subscribe().wait_for(|&now| now >= phase).await.ok();
    }

    pub(crate) fn is_stopping(&self) -> bool {
        self.phase() >= Phase::Stopping
    }
}
