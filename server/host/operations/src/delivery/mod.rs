//! Delivers fights' results to a game's backend. `docs/operators/results.md` is the manual.

mod backend;
mod config;
mod schedule;
mod sender;
mod signing;
mod throttle;

use std::sync::Arc;
use std::time::Duration;

use ledger_host_common::{Lifecycle, Phase};
use ledger_host_storage::{Outbox, flush_outbox};
use tokio::runtime::Handle;

pub use self::backend::Backend;
pub use self::config::Results;

/// The delivery of a server's results.
#[derive(Clone)]
pub struct Delivery {
    lifecycle: Lifecycle,
    outbox: Arc<Outbox>,
    /// How long a stopping server goes on delivering. It is zero if there is no backend.
    wait: Duration,
    has_next_start: bool,
}

impl Delivery {
    /// Starts sending on this runtime. `has_next_start` tells whether a later process will find what this one leaves.
    pub fn start(
        outbox: Arc<Outbox>,
        backend: Option<Backend>,
        config: &Results,
        has_next_start: bool,
        lifecycle: Lifecycle,
        runtime: &Handle,
    ) -> Self {
        let usual_wait = if has_next_start { Results::DEFAULT_WAIT } else { Results::DEFAULT_AGONES_WAIT };
        let wait = backend.as_ref().map_or(Duration::ZERO, |_| config.wait.unwrap_or(usual_wait));
        match backend {
            Some(backend) => _ = runtime.spawn(sender::run(lifecycle.clone(), outbox.clone(), backend)),
            None if outbox.pending().is_empty() => {}
            None => tracing::warn!("results from an earlier start are undelivered, and there is no --results-url"),
        }
        Self { lifecycle, outbox, wait, has_next_start }
    }

    /// Waits a bounded time for delivery, and leaves the rest on the disk. Call it once every room has closed.
    pub async fn finish(self) {
        let first_part = self.wait.min(Results::DEFAULT_WAIT);
        self.deliver_for(first_part).await;
        // These are logged before the long wait, since a supervisor may kill the process during it.
        for name in self.outbox.pending().iter().filter(|name| !self.has_next_start || !self.outbox.is_stored(name)) {
            let body = self.outbox.read(name).await.unwrap_or_default();
            let (fight, result) = (name.id(), String::from_utf8_lossy(&body));
            tracing::error!(fight, %result, "this result is undelivered, and may be lost when the server ends");
        }
        self.deliver_for(self.wait - first_part).await;
        let count = self.outbox.pending().len();
        if count > 0 {
            let fate = if self.has_next_start { "the next start sends them" } else { "they end with this pod" };
            tracing::error!(count, "results are undelivered: {fate}");
        }
    }

    async fn deliver_for(&self, time: Duration) {
        tokio::select! {
            _ = tokio::time::timeout(time, self.outbox.all_delivered()) => {}
            () = self.lifecycle.reached(Phase::Hurrying) => {}
        }
        flush_outbox(&self.outbox).await;
    }
}
