//! Life in an Agones fleet. `docs/operators/fleets.md` is the manual.

mod bookings;
mod sidecar;
mod steward;

use std::convert::Infallible;
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::sync::Notify;
use tokio::task::JoinHandle;
use tokio::time;

use self::sidecar::Sidecar;
use self::steward::Steward;
use crate::lifecycle::Phase;
use crate::{Error, Service};

/// Half of the shortest period that a fleet can ask for.
const HEALTH_EVERY: Duration = Duration::from_millis(500);
const RETRY_AFTER: Duration = Duration::from_millis(250);
/// A sidecar that is gone must not keep the process from ending.
const LAST_WORD_TIMEOUT: Duration = Duration::from_secs(5);

/// How to take part in a fleet.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Agones {
    /// The sidecar's HTTP port, on loopback.
    pub port: u16,
    /// How long an allocation waits for its room to be opened, before it is given back.
    pub allocation_timeout: Duration,
}

impl Agones {
    pub fn new(port: u16) -> Self {
        Self { port, allocation_timeout: Duration::from_secs(60) }
    }
}

/// The task ends once the server has ended, and the sidecar has been told.
pub(crate) fn start(agones: Agones, service: Service, runtime: &Handle) -> Result<JoinHandle<()>, Error> {
    let sidecar = Sidecar::new(agones.port).map_err(|error| Error::Agones(error.to_string()))?;
    Ok(runtime.spawn(async move {
        let (changed, mut ended) = (Notify::new(), service.0.lifecycle.ended.subscribe());
        tokio::select! {
            _ = ended.wait_for(|&ended| ended) => {}
            never = tell_health(&sidecar, &service) => match never {},
            never = watch(&sidecar, &changed) => match never {},
            never = Steward::new(&sidecar, &service, agones.allocation_timeout).run(&changed) => match never {},
        }
        if time::timeout(LAST_WORD_TIMEOUT, tell_shutdown(&sidecar, &service)).await != Ok(true) {
            tracing::warn!("could not tell Agones that the server has ended");
        }
    }))
}

async fn tell_health(sidecar: &Sidecar, service: &Service) -> Infallible {
    let mut was_healthy = true;
    loop {
        let health = service.health().await;
        match &health {
            // The steward logs a sidecar that does not answer.
            Ok(()) => _ = sidecar.tell("health").await,
            Err(problem) if was_healthy => tracing::error!(%problem, "no longer telling Agones that all is well"),
            Err(_) => {}
        }
        was_healthy = health.is_ok();
        time::sleep(HEALTH_EVERY).await;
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

async fn tell_shutdown(sidecar: &Sidecar, service: &Service) -> bool {
    while sidecar.tell("shutdown").await.is_err() {
        if service.phase() == Phase::Hurrying {
            return false;
        }
        time::sleep(RETRY_AFTER).await;
    }
    true
}
