//! Fights' results, for a game's backend. `docs/operators/results.md` is the manual.

mod backend;
mod courier;
mod metrics;
mod report;
mod routes;
mod schedule;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::Handle;

pub(crate) use self::backend::Backend;
pub(crate) use self::metrics::ResultsMetrics;
pub(crate) use self::report::Report;
pub(crate) use self::routes::routes;
use crate::lifecycle::Phase;
use crate::storage::{Claim, Outbox};
use crate::{Config, Error, Service};

/// Where fights' results go, and how many are kept.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Results {
    /// Each is POSTed here. It is a secret because it may hold credentials.
    pub url: Option<ledger_wire::Secret>,
    /// A file that holds the key with which each request is signed.
    pub secret: Option<PathBuf>,
    /// Authorities to trust beside the public ones, in PEM.
    pub ca: Option<PathBuf>,
    /// How long a server that is stopping goes on delivering. If absent, [`Self::DEFAULT_WAIT`], or
    /// [`Self::DEFAULT_AGONES_WAIT`] under Agones.
    pub wait: Option<Duration>,
    /// All results together, delivered or not.
    pub bytes: u64,
    pub age: Duration,
}

impl Results {
    /// With a short drain, it fits in the 10 s that Docker allows by default.
    pub const DEFAULT_WAIT: Duration = Duration::from_secs(3);
    /// A pod has no next start to send what is left.
    pub const DEFAULT_AGONES_WAIT: Duration = Duration::from_mins(10);
}

impl Default for Results {
    fn default() -> Self {
        Self { url: None, secret: None, ca: None, wait: None, bytes: 256 << 20, age: Duration::from_hours(30 * 24) }
    }
}

/// Sees a host's results out.
#[derive(Clone)]
pub(crate) struct Dispatch {
    service: Service,
    outbox: Arc<Outbox>,
    /// Zero if there is no backend to wait for.
    wait: Duration,
    has_next_start: bool,
}

impl Dispatch {
    /// Call it before any room opens, with the folder's lock held.
    pub fn start(service: &Service, config: &Config, backend: Option<Backend>, on: &Handle) -> Result<Self, Error> {
        let outbox = Outbox::open(config, service.counters().results.clone())?;
        service.0.outbox.get_or_init(|| outbox.clone());
        on.spawn(outbox.clone().keep());
        let has_next_start = config.agones.is_none();
        let usual_wait = if has_next_start { Results::DEFAULT_WAIT } else { Results::DEFAULT_AGONES_WAIT };
        let wait = backend.as_ref().map_or(Duration::ZERO, |_| config.results.wait.unwrap_or(usual_wait));
        match backend {
            Some(backend) => _ = on.spawn(courier::run(service.clone(), outbox.clone(), backend)),
            None if outbox.pending().is_empty() => {}
            None => tracing::warn!("results from an earlier start are undelivered, and there is no --results-url"),
        }
        Ok(Self { service: service.clone(), outbox, wait, has_next_start })
    }

    /// In a server that is stopping, waits a bounded time for delivery, and leaves the rest on the disk.
    pub async fn finish(self) {
        self.service.reached(Phase::Stopping).await;
        self.service.rooms_closed().await;
        let first_part = self.wait.min(Results::DEFAULT_WAIT);
        self.deliver_for(first_part).await;
        // Now, since a supervisor may not sit out a long wait.
        for name in self.outbox.pending().iter().filter(|name| !self.has_next_start || !self.outbox.is_stored(name)) {
            let body = self.outbox.read(name).await.unwrap_or_default();
            let (fight, result) = (name.fight(), String::from_utf8_lossy(&body));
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
            () = self.service.reached(Phase::Hurrying) => {}
        }
        self.outbox.tidy().await;
    }
}

impl Service {
    /// Call it before the journal says that these fights are over, and [`Claim::confirm`] each once it does.
    pub(crate) fn claim_results(&self, reports: Vec<Report>) -> Vec<Claim> {
        let Some(outbox) = self.0.outbox.get() else { return Vec::new() };
        reports.iter().map(|report| outbox.claim(&report.fight, &report.room, report.to_bytes())).collect()
    }
}
