//! The players' port: a QUIC endpoint whose connections each carry one stream, bare or in a WebTransport session.

use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::Duration;

use ledger_wire::ALPN;
use quinn::crypto::rustls::{HandshakeData, QuicServerConfig};
use quinn::{Connection, Endpoint, EndpointConfig, Incoming, Runtime, ServerConfig, TransportConfig};
use quinn_proto::HashedConnectionIdGenerator;
use socket2::{Domain, Socket, Type};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::Service;
use crate::congestion::FlooredCubic;
use crate::link::{Carrier, Link, Metered};
use crate::secrets::Secrets;
use crate::service::Admission;
use crate::tls::Certificates;
use crate::web::Origins;
use crate::webtransport::{self, Failure, Session};

const IDLE_TIMEOUT: Duration = Duration::from_secs(15);
const KEEP_ALIVE: Duration = Duration::from_secs(4);
/// What a client may have sent that its room has not read.
const RECEIVE_WINDOW_BYTES: u32 = 64 << 10;
/// What a client may have been sent and not have acknowledged.
const SEND_WINDOW_BYTES: u64 = 256 << 10;
/// What HTTP/3 needs. These are offered before the protocol is known, and all streams share the one window.
const TWO_WAY_STREAMS: u8 = 2;
const ONE_WAY_STREAMS: u8 = 3;
/// WebTransport requires that datagrams be offered. None is read, and each that is kept holds on to its whole packet.
const DATAGRAM_BYTES: usize = 64;
/// A room's clients all answer a step at once. The kernel may grant less.
const SOCKET_BUFFER_BYTES: usize = 4 << 20;
/// First packets that wait to be accepted, and what may follow each of them and all of them meanwhile.
const MAX_INCOMING: usize = 4_096;
const INCOMING_BYTES: u64 = 16 << 10;
const ALL_INCOMING_BYTES: u64 = 16 << 20;
/// After a restart, every old connection needs a reset at once. Each is smaller than the packet that it answers.
/// Packets that are read together bear one time, so any interval at all would answer only the first of them.
const RESET_INTERVAL: Duration = Duration::ZERO;

pub(crate) fn bind(address: SocketAddr) -> io::Result<UdpSocket> {
    let socket = Socket::new(Domain::for_address(address), Type::DGRAM, None)?;
    // Each of these only improves on a default, and some systems refuse them.
    if address.is_ipv6() {
        socket.set_only_v6(false).ok();
    }
    socket.set_recv_buffer_size(SOCKET_BUFFER_BYTES).ok();
    socket.set_send_buffer_size(SOCKET_BUFFER_BYTES).ok();
    socket.bind(&address.into())?;
    Ok(socket.into())
}

pub(crate) fn endpoint(
    socket: UdpSocket,
    certificates: Arc<Certificates>,
    secrets: &Secrets,
    runtime: Arc<dyn Runtime>,
) -> io::Result<Endpoint> {
    let mut transport = TransportConfig::default();
    transport
        .max_concurrent_bidi_streams(TWO_WAY_STREAMS.into())
        .max_concurrent_uni_streams(ONE_WAY_STREAMS.into())
        .datagram_receive_buffer_size(Some(DATAGRAM_BYTES))
        .stream_receive_window(RECEIVE_WINDOW_BYTES.into())
        .receive_window(RECEIVE_WINDOW_BYTES.into())
        .send_window(SEND_WINDOW_BYTES)
        .congestion_controller_factory(Arc::new(FlooredCubic))
        .max_idle_timeout(IDLE_TIMEOUT.try_into().ok())
        .keep_alive_interval(Some(KEEP_ALIVE));
    let protocols = vec![ALPN.to_vec(), webtransport::ALPN.to_vec()];
    let tls = QuicServerConfig::try_from(certificates.server_config(protocols)).map_err(io::Error::other)?;
    let mut config = ServerConfig::with_crypto(Arc::new(tls));
    config.transport_config(Arc::new(transport));
    config
        .max_incoming(MAX_INCOMING)
        .incoming_buffer_size(INCOMING_BYTES)
        .incoming_buffer_size_total(ALL_INCOMING_BYTES);
    Endpoint::new(lasting(secrets), Some(config), socket, runtime)
}

/// With the same keys after a restart, the server knows its old connections' packets, and they believe its resets.
fn lasting(secrets: &Secrets) -> EndpointConfig {
    let (mut config, key) = (EndpointConfig::new(Arc::new(secrets.reset_key())), secrets.connection_id_key());
    config.cid_generator(move || Box::new(HashedConnectionIdGenerator::from_key(key)));
    config.min_reset_interval(RESET_INTERVAL);
    config
}

/// What a handshake is counted as.
enum Place {
    Admitted(Admission),
    /// Its address may be forged until it ends, so it takes nothing that a real client needs.
    Unproven(OwnedSemaphorePermit),
}

pub(crate) async fn accept(endpoint: Endpoint, service: Service, origins: Arc<Origins>) {
    let unproven = Arc::new(Semaphore::new(service.limits().unproven_handshakes.into()));
    while let Some(incoming) = endpoint.accept().await {
        let place = if service.is_stopping() || incoming.remote_address_validated() {
            service.admit(Some(incoming.remote_address().ip()), service.hello_deadline()).map(Place::Admitted)
        } else if let Ok(permit) = unproven.clone().try_acquire_owned() {
            Ok(Place::Unproven(permit))
        } else {
            service.counters().retries.inc();
            incoming.retry().ok();
            continue;
        };
        match place {
            Ok(place) => drop(tokio::spawn(connect(incoming, place, service.clone(), origins.clone()))),
            Err(_) => incoming.refuse(),
        }
    }
}

async fn connect(incoming: Incoming, place: Place, service: Service, origins: Arc<Origins>) {
    let (peer, deadline) = (incoming.remote_address(), service.hello_deadline());
    let metered = match service.before_hello(deadline, incoming.into_future()).await {
        Ok(Ok(connection)) => Metered::new(connection, service.clone()),
        Ok(Err(error)) => return tracing::debug!(%peer, error = error.to_string(), "a handshake failed"),
        Err(close) => {
            service.count_disconnect(close.code.name());
            return tracing::debug!(%peer, %close, "a handshake was given up");
        }
    };
    let admission = match place {
        Place::Admitted(admission) => Ok(admission),
        Place::Unproven(permit) => {
            drop(permit);
            service.admit(Some(peer.ip()), deadline)
        }
    };
    let link = match (admission, is_webtransport(&metered.connection)) {
        (Ok(admission), false) => open_raw(metered, admission, &service).await,
        // Boxed, so that a raw client's task is no larger for it.
        (Ok(admission), true) => Box::pin(open_webtransport(metered, admission, &service, &origins)).await,
        (Err(close), false) => return Carrier::Quic(metered).close(&close).await,
        (Err(close), true) => return webtransport::abort(&metered.connection, &close.text),
    };
    match link {
        Ok(link) => service.greet(link).await,
        Err(error) => tracing::debug!(%peer, error, "a connection ended before its stream began"),
    }
}

fn is_webtransport(connection: &Connection) -> bool {
    let handshake = connection.handshake_data().and_then(|data| data.downcast::<HandshakeData>().ok());
    handshake.is_some_and(|handshake| handshake.protocol.as_deref() == Some(webtransport::ALPN))
}

async fn open_raw(metered: Metered, admission: Admission, service: &Service) -> Result<Link, String> {
    match service.before_hello(admission.hello_deadline, metered.connection.accept_bi()).await {
        Ok(Ok((send, receive))) => Ok(Link::new(tokio::io::join(receive, send), Carrier::Quic(metered), admission)),
        Ok(Err(error)) => Err(error.to_string()),
        Err(close) => {
            service.count_disconnect(close.code.name());
            Carrier::Quic(metered).close(&close).await;
            Err(close.text)
        }
    }
}

async fn open_webtransport(
    metered: Metered,
    admission: Admission,
    service: &Service,
    origins: &Origins,
) -> Result<Link, String> {
    let (connection, deadline) = (metered.connection.clone(), admission.hello_deadline);
    let (failure, session) = match service.before_hello(deadline, Session::accept(&connection, origins)).await {
        Ok(Ok(session)) => match service.before_hello(deadline, session.accept_stream(&connection)).await {
            Ok(Ok(stream)) => return Ok(Link::new(stream, Carrier::WebTransport(metered, session), admission)),
            Ok(Err(failure)) => (failure, Some(session)),
            Err(close) => (Failure::Closed(close), Some(session)),
        },
        Ok(Err(failure)) => (failure, None),
        Err(close) => (Failure::Closed(close), None),
    };
    let why = match failure {
        Failure::Other(why) => why,
        Failure::Origin => {
            service.count_disconnect(webtransport::WRONG_ORIGIN);
            "the page's origin is not allowed".into()
        }
        Failure::Closed(close) => {
            service.count_disconnect(close.code.name());
            if let Some(session) = session {
                session.close(&close).await;
            }
            close.text
        }
    };
    webtransport::abort(&connection, &why);
    Err(why)
}
