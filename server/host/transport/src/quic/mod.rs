//! The players' port: a QUIC endpoint whose connections each carry one stream, raw or in a WebTransport session.

mod accept;
mod congestion;
mod settings;
mod transport;
mod webtransport;

use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::Duration;

use ledger_host_common::{Error, ServerKey};
use quinn_proto::{EndpointConfig, Incoming, ServerConfig};
use tokio::sync::mpsc::UnboundedReceiver;

use self::accept::{Acceptor, close_all};
use crate::connections::{Connections, Handler};
use crate::endpoint::Endpoint;
use crate::origins::Origins;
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
        let bound = settings::bind(address).and_then(|udp| Ok(Self { address: udp.local_addr()?, udp }));
        bound.map_err(|cause| Error::Listen { protocol: "UDP", address, cause })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Returns quinn's own endpoint with the server's settings, which the benchmarks use as a baseline.
    pub fn into_quinn(self, certificates: Arc<Certificates>, key: &ServerKey) -> Result<quinn::Endpoint, Error> {
        self.open(certificates, key, |udp, config, server| {
            quinn::Endpoint::new(config, Some(server), udp, Arc::new(quinn::TokioRuntime))
        })
    }

    fn open<T>(
        self,
        certificates: Arc<Certificates>,
        key: &ServerKey,
        open: impl FnOnce(UdpSocket, EndpointConfig, ServerConfig) -> io::Result<T>,
    ) -> Result<T, Error> {
        let opened = settings::server(certificates).and_then(|server| open(self.udp, settings::endpoint(key), server));
        opened.map_err(|cause| Error::Listen { protocol: "UDP", address: self.address, cause })
    }
}

/// A QUIC endpoint.
pub struct QuicServer {
    endpoint: Arc<Endpoint>,
    handshakes: Option<UnboundedReceiver<Incoming>>,
}

impl QuicServer {
    /// Opens the endpoint on the current runtime. New connections wait until [`Self::accept`] is called.
    pub fn open(socket: QuicSocket, certificates: Arc<Certificates>, key: &ServerKey) -> Result<Self, Error> {
        let (endpoint, handshakes) = socket.open(certificates, key, Endpoint::open)?;
        Ok(Self { endpoint, handshakes: Some(handshakes) })
    }

    /// Accepts connections from now on, on the current runtime.
    pub fn accept(&mut self, connections: Arc<Connections>, origins: Arc<Origins>, handler: Arc<dyn Handler>) {
        let Some(handshakes) = self.handshakes.take() else { return };
        connections.endpoint.get_or_init(|| Arc::downgrade(&self.endpoint));
        tokio::spawn(Arc::new(Acceptor { connections, origins, handler }).run(self.endpoint.clone(), handshakes));
    }

    /// When awaited, it closes every connection that is left, and waits a bounded time for the last packets to leave.
    pub fn close(&self) -> impl Future<Output = ()> + use<> {
        let endpoint = self.endpoint.clone();
        async move {
            close_all(&endpoint);
            tokio::time::timeout(LINGER, endpoint.emptied()).await.ok();
        }
    }
}
