//! The baseline that the benchmarks compare the server with.

use std::path::Path;
use std::sync::Arc;

use ledger_host_common::{Error, ServerKey};
use ledger_host_transport::QuicSocket;
use ledger_host_transport::tls::Certificates;
use quinn::Endpoint;

use crate::config::Config;

/// Opens a QUIC endpoint on loopback with the server's settings, and no rooms behind it.
pub fn bare_endpoint(data: &Path) -> Result<Endpoint, Error> {
    let Config { listen, identity, .. } = Config::new(data);
    let certificates = Arc::new(Certificates::load(&identity.including(listen), data)?);
    QuicSocket::bind(listen)?.into_quinn(certificates, &ServerKey::open(data)?)
}
