//! Takes a QUIC connection from its first packet to an open stream.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use ledger_host_common::{Lifecycle, Phase};
use ledger_wire::{Close, CloseCode};
use quinn::crypto::rustls::HandshakeData;
use quinn_proto::{Dir, Incoming};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::Instant;

use super::transport::{MeteredConnection, QuicTransport};
use super::webtransport::{self, HandshakeError, Session};
use crate::connections::{Connections, Handler};
use crate::endpoint::{Connection, Endpoint};
use crate::link::ConnectionPermit;
use crate::metrics::{NO_REQUEST, WRONG_ORIGIN};
use crate::origins::Origins;

/// How long a server in a hurry waits for its clients to acknowledge their last bytes.
const HURRIED_CLOSE: Duration = Duration::from_millis(250);

/// The limit that a handshake counts against.
enum HandshakePermit {
    Admitted(ConnectionPermit),
    /// The address may be forged until the handshake ends, so it must use up nothing that a real client needs.
    Unproven(OwnedSemaphorePermit),
}

pub(super) struct Acceptor {
    pub connections: Arc<Connections>,
    pub origins: Arc<Origins>,
    pub handler: Arc<dyn Handler>,
}

impl Acceptor {
    pub(super) async fn run(self: Arc<Self>, endpoint: Arc<Endpoint>, mut handshakes: UnboundedReceiver<Incoming>) {
        let connections = &self.connections;
        tokio::spawn(close_when_hurried(endpoint.clone(), connections.lifecycle.clone()));
        let unproven = Arc::new(Semaphore::new(connections.limits.unproven_handshakes.into()));
        while let Some(incoming) = handshakes.recv().await {
            let peer = incoming.remote_address();
            let permit = if connections.lifecycle.is_stopping() || incoming.remote_address_validated() {
                connections.admit(Some(peer.ip())).map(HandshakePermit::Admitted)
            } else if let Ok(permit) = unproven.clone().try_acquire_owned() {
                Ok(HandshakePermit::Unproven(permit))
            } else {
                connections.metrics.retries.inc();
                endpoint.retry(incoming);
                continue;
            };
            let Ok(permit) = permit else {
                endpoint.refuse(incoming);
                continue;
            };
            match Connection::begin(&endpoint, incoming) {
                Ok(connection) => drop(tokio::spawn(self.clone().connect(connection, peer, permit))),
                Err(error) => tracing::debug!(%peer, error = error.to_string(), "a handshake failed"),
            }
            // Its signature took as long as a room's step does.
            tokio::task::yield_now().await;
        }
    }

    async fn connect(self: Arc<Self>, connection: Connection, peer: SocketAddr, permit: HandshakePermit) {
        let (connections, deadline) = (&self.connections, self.connections.hello_deadline());
        let metered = match connections.before_hello(deadline, connection.connected()).await {
            Ok(Ok(())) => MeteredConnection::new(connection, connections.metrics.clone()),
            Ok(Err(error)) => return tracing::debug!(%peer, error = error.to_string(), "a handshake failed"),
            Err(close) => {
                connections.metrics.count_disconnect(close.code.name());
                return tracing::debug!(%peer, %close, "a handshake was given up");
            }
        };
        let permit = match permit {
            HandshakePermit::Admitted(permit) => Ok(permit),
            HandshakePermit::Unproven(permit) => {
                drop(permit);
                connections.admit(Some(peer.ip()))
            }
        };
        let (permit, transport) = match (permit, is_webtransport(&metered.connection)) {
            (Ok(permit), false) => (permit, self.open_raw(metered, deadline).await),
            // The future is boxed so that it does not enlarge the task of every raw client.
            (Ok(permit), true) => (permit, Box::pin(self.open_webtransport(metered, deadline)).await),
            (Err(close), false) => return metered.connection.close(close.code.code(), &close.text),
            (Err(close), true) => return webtransport::abort(&metered.connection, &close.text),
        };
        match transport {
            Ok(transport) => connections.read_hello(Box::new(transport), permit, deadline, &*self.handler).await,
            Err(error) => tracing::debug!(%peer, error, "a connection ended before its stream began"),
        }
    }

    async fn open_raw(&self, metered: MeteredConnection, deadline: Instant) -> Result<QuicTransport, String> {
        match self.connections.before_hello(deadline, metered.connection.accept(Dir::Bi)).await {
            Ok(Ok(stream)) => Ok(QuicTransport::new(stream, metered, None)),
            Ok(Err(error)) => Err(error.to_string()),
            Err(close) => {
                self.connections.metrics.count_disconnect(close.code.name());
                metered.connection.close(close.code.code(), &close.text);
                Err(close.text)
            }
        }
    }

    async fn open_webtransport(&self, metered: MeteredConnection, deadline: Instant) -> Result<QuicTransport, String> {
        let (connections, connection) = (&self.connections, metered.connection.clone());
        let (error, session) =
            match connections.before_hello(deadline, Session::accept(&connection, &self.origins)).await {
                Ok(Ok(session)) => match connections.before_hello(deadline, session.accept_stream(&connection)).await {
                    Ok(Ok(stream)) => return Ok(QuicTransport::new(stream, metered, Some(session))),
                    Ok(Err(error)) => (error, Some(session)),
                    Err(close) => (HandshakeError::Closed(close), Some(session)),
                },
                Ok(Err(error)) => (error, None),
                Err(close) if close.code == CloseCode::HelloTimeout => (HandshakeError::NoRequest, None),
                Err(close) => (HandshakeError::Closed(close), None),
            };
        let why = match error {
            HandshakeError::Other(why) => why,
            HandshakeError::Origin => {
                connections.metrics.count_disconnect(WRONG_ORIGIN);
                "the page's origin is not allowed".into()
            }
            HandshakeError::NoRequest => {
                connections.metrics.count_disconnect(NO_REQUEST);
                "no request came in time".into()
            }
            HandshakeError::Closed(close) => {
                connections.metrics.count_disconnect(close.code.name());
                if let Some(session) = session {
                    session.close(&close).await;
                }
                close.text
            }
        };
        webtransport::abort(&connection, &why);
        Err(why)
    }
}

/// Keeps a silent client from holding up an exit that a second signal asked for.
async fn close_when_hurried(endpoint: Arc<Endpoint>, lifecycle: Lifecycle) {
    lifecycle.reached(Phase::Hurrying).await;
    tokio::time::sleep(HURRIED_CLOSE).await;
    close_all(&endpoint);
}

pub(super) fn close_all(endpoint: &Endpoint) {
    let close = Close::from(CloseCode::ShuttingDown);
    endpoint.close_all(close.code.code(), &close.text);
}

fn is_webtransport(connection: &Connection) -> bool {
    let handshake = connection.with(|quic| quic.crypto_session().handshake_data()?.downcast::<HandshakeData>().ok());
    handshake.is_some_and(|handshake| handshake.protocol.as_deref() == Some(webtransport::ALPN))
}
