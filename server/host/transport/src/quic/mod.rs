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

#[cfg(test)]
mod tests {
    use ledger_client::{Connector, Trust};
    use quinn::ConnectionError::ApplicationClosed;

    use super::*;
    use crate::endpoint::Connection;
    use crate::tls::Identity;

    #[tokio::test]
    async fn a_client_is_told_why_it_was_closed_even_if_the_server_stalls_just_then() {
        let (data, socket) = (tempfile::tempdir().unwrap(), QuicSocket::bind(([127, 0, 0, 1], 0).into()).unwrap());
        let certificates = Arc::new(Certificates::load(&Identity::Local { names: Vec::new() }, data.path()).unwrap());
        let trust = Trust::from_pem_file(data.path().join("cert.pem")).unwrap();
        let connector = Connector::new(socket.address(), &trust).unwrap();
        let mut server = QuicServer::open(socket, certificates, &ServerKey::open(data.path()).unwrap()).unwrap();
        let accept = async {
            let incoming = server.handshakes.as_mut().unwrap().recv().await.unwrap();
            let connection = Connection::begin(&server.endpoint, incoming).unwrap();
            connection.connected().await.map(|()| connection)
        };
        let (connection, client) = tokio::join!(accept, connector.handshake_only());
        let (connection, client) = (connection.unwrap(), client.unwrap());
        // A packet from the client would be answered with the reason anyway, so the handshake's last ones must be over.
        tokio::time::sleep(Duration::from_millis(200)).await;
        connection.close(7, "why");
        std::thread::sleep(Duration::from_millis(250));
        let closed = client.closed().await;
        assert!(matches!(&closed, ApplicationClosed(close) if close.reason == "why"), "{closed}");
    }
}
