//! Life in an Agones fleet.

use tokio::runtime::Handle;
use tokio::task::JoinHandle;

use crate::{Error, Service};

/// How to reach the sidecar.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Agones {}

/// The task ends once the server has ended, and the sidecar has been told.
pub(crate) fn start(_: Agones, service: Service, runtime: &Handle) -> Result<JoinHandle<()>, Error> {
    Ok(runtime.spawn(async move { _ = service.0.lifecycle.ended.subscribe().wait_for(|&ended| ended).await }))
}
