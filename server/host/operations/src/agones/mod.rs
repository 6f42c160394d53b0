//! Runs the server as part of an Agones fleet. `docs/operators/fleets.md` is the manual.

mod allocations;
mod reconciler;
mod sidecar;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use ledger_host_common::{Error, Phase};
use ledger_host_transport::tls::Certificates;
use tokio::runtime::Handle;
use tokio::sync::Notify;
use tokio::task::JoinHandle;
use tokio::time;

use self::reconciler::Reconciler;
use self::sidecar::{RETRY_AFTER, Sidecar};
use crate::health::Health;

/// This is half of the shortest health period that a fleet can ask for.
const HEALTH_INTERVAL: Duration = Duration::from_millis(500);
/// A sidecar that is gone must not keep the process from ending.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(5);

/// The settings for running in an Agones fleet.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[warn(missing_docs)]
pub struct Agones {
    /// The sidecar's HTTP port, on loopback.
    pub port: u16,
    /// How long an allocation waits for its room to be opened, before it is given back.
    pub allocation_timeout: Duration,
}

impl Agones {
    /// Talks to the sidecar on this port, and waits 60 s for each allocation.
    pub fn new(port: u16) -> Self {
        Self { port, allocation_timeout: Duration::from_secs(60) }
    }
}

/// The task that keeps Agones up to date.
pub struct AgonesTask {
    ended: Arc<Notify>,
    task: JoinHandle<()>,
}

impl AgonesTask {
    pub fn start(
        agones: Agones,
        health: Health,
        certificates: Arc<Certificates>,
        runtime: &Handle,
    ) -> Result<Self, Error> {
        let sidecar = Sidecar::new(agones.port).map_err(|error| Error::Agones(error.to_string()))?;
        let ended = Arc::new(Notify::new());
        Ok(Self {
            task: runtime.spawn(run(sidecar, health, certificates, agones.allocation_timeout, ended.clone())),
            ended,
        })
    }

    /// Tells Agones that the server has ended. Call it last, since Agones may then kill the process.
    pub async fn finish(self) {
        self.ended.notify_one();
        self.task.await.ok();
    }
}

async fn run(
    sidecar: Sidecar,
    health: Health,
    certificates: Arc<Certificates>,
    allocation_timeout: Duration,
    ended: Arc<Notify>,
) {
    let changed = Notify::new();
    tokio::select! {
        () = ended.notified() => {}
        never = report_health(&sidecar, &health) => match never {},
        never = watch(&sidecar, &changed) => match never {},
        never = Reconciler::new(&sidecar, &health, &certificates, allocation_timeout).run(&changed) => match never {},
    }
    if time::timeout(SHUTDOWN_TIMEOUT, report_shutdown(&sidecar, &health)).await != Ok(true) {
        tracing::warn!("could not tell Agones that the server has ended");
    }
}

async fn report_health(sidecar: &Sidecar, health: &Health) -> Infallible {
    let mut was_healthy = true;
    loop {
        let liveness = health.liveness().await;
        match &liveness {
            // The reconciler logs a sidecar that does not answer.
            Ok(()) => _ = sidecar.post("health").await,
            Err(problem) if was_healthy => tracing::error!(%problem, "no longer telling Agones that all is well"),
            Err(_) => {}
        }
        was_healthy = liveness.is_ok();
        time::sleep(HEALTH_INTERVAL).await;
    }
}

/// A new stream begins with an event, so nothing is missed while one is broken.
async fn watch(sidecar: &Sidecar, changed: &Notify) -> Infallible {
    loop {
        if let Err(error) = sidecar.watch(|| changed.notify_one()).await {
            tracing::debug!(%error, "the watch on the GameServer broke");
        }
        changed.notify_one();
        time::sleep(RETRY_AFTER).await;
    }
}

async fn report_shutdown(sidecar: &Sidecar, health: &Health) -> bool {
    while sidecar.post("shutdown").await.is_err() {
        if health.rooms.phase() == Phase::Hurrying {
            return false;
        }
        time::sleep(RETRY_AFTER).await;
    }
    true
}
