//! The players' port: a QUIC endpoint whose connections each carry one stream, raw or in a WebTransport session.

mod accept;
mod congestion;
mod datagrams;
mod endpoint;
mod metered;
mod raw;
mod webtransport;

use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::Duration;

use ledger_host_common::{Error, ServerKey};
use ledger_wire::{Close, CloseCode};
use quinn::{Endpoint, Runtime};

use self::accept::Acceptor;
use crate::connections::{Connections, Handler};
use crate::origins::Origins;
use crate::port::Port;
use crate::tls::Certificates;

/// How long the last packets are given to leave.
const LINGER: Duration = Duration::from_millis(500);

/// The players' UDP socket. It is bound before the server starts, since the certificate names its address.
pub struct QuicSocket {
    udp: UdpSocket,
    address: SocketAddr,
}

impl QuicSocket {
    pub fn bind(address: SocketAddr) -> Result<Self, Error> {
        let bound = endpoint::bind(address).and_then(|udp| Ok(Self { address: udp.local_addr()?, udp }));
        bound.map_err(|cause| Error::Listen { protocol: "UDP", address, cause })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Returns quinn's own endpoint with the server's settings, which the benchmarks use as a baseline.
    pub fn into_endpoint(
        self,
        certificates: Arc<Certificates>,
        key: &ServerKey,
        runtime: Arc<dyn Runtime>,
    ) -> Result<Endpoint, Error> {
        let opened = endpoint::open(self.udp, certificates, key, runtime);
        opened.map_err(|cause| Error::Listen { protocol: "UDP", address: self.address, cause })
    }
}

/// A QUIC endpoint. Clones share it.
#[derive(Clone)]
pub struct QuicServer(Endpoint);

impl QuicServer {
    /// Opens the endpoint on the current runtime. New connections wait until [`Self::accept`] runs.
    pub fn open(
        socket: QuicSocket,
        certificates: Arc<Certificates>,
        key: &ServerKey,
        port: Port,
    ) -> Result<Self, Error> {
        socket.into_endpoint(certificates, key, Arc::new(port)).map(Self)
    }

    /// Accepts connections until the endpoint is closed.
    pub async fn accept(self, connections: Arc<Connections>, origins: Arc<Origins>, handler: Arc<dyn Handler>) {
        Arc::new(Acceptor { connections, origins, handler }).run(self.0).await;
    }

    /// Closes every connection that is left, and waits a bounded time for the last packets to leave.
    pub async fn close(&self) {
        let close = Close::from(CloseCode::ShuttingDown);
        self.0.close(close.code.code().into(), close.text.as_bytes());
        tokio::time::timeout(LINGER, self.0.wait_idle()).await.ok();
    }
}
