//! The players' port: a QUIC endpoint whose connections each carry one stream.

use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::Duration;

use ledger_wire::ALPN;
use quinn::crypto::rustls::QuicServerConfig;
use quinn::{Endpoint, EndpointConfig, Incoming, ServerConfig, TokioRuntime, TransportConfig};
use quinn_proto::HashedConnectionIdGenerator;
use socket2::{Domain, Socket, Type};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::Service;
use crate::congestion::FlooredCubic;
use crate::link::{Carrier, Link, Metered};
use crate::secrets::Secrets;
use crate::service::Admission;
use crate::tls::Certificates;

const IDLE_TIMEOUT: Duration = Duration::from_secs(15);
const KEEP_ALIVE: Duration = Duration::from_secs(4);
/// What a client may have sent that its room has not read.
const RECEIVE_WINDOW_BYTES: u32 = 64 << 10;
/// What a client may have been sent and not have acknowledged.
const SEND_WINDOW_BYTES: u64 = 256 << 10;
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

pub(crate) fn endpoint(socket: UdpSocket, certificates: Arc<Certificates>, secrets: &Secrets) -> io::Result<Endpoint> {
    let mut transport = TransportConfig::default();
    transport
        .max_concurrent_bidi_streams(1u8.into())
        .max_concurrent_uni_streams(0u8.into())
        .datagram_receive_buffer_size(None)
        .stream_receive_window(RECEIVE_WINDOW_BYTES.into())
        .receive_window(RECEIVE_WINDOW_BYTES.into())
        .send_window(SEND_WINDOW_BYTES)
        .congestion_controller_factory(Arc::new(FlooredCubic))
        .max_idle_timeout(IDLE_TIMEOUT.try_into().ok())
        .keep_alive_interval(Some(KEEP_ALIVE));
    let tls = QuicServerConfig::try_from(certificates.server_config(vec![ALPN.to_vec()])).map_err(io::Error::other)?;
    let mut config = ServerConfig::with_crypto(Arc::new(tls));
    config.transport_config(Arc::new(transport));
    config
        .max_incoming(MAX_INCOMING)
        .incoming_buffer_size(INCOMING_BYTES)
        .incoming_buffer_size_total(ALL_INCOMING_BYTES);
    Endpoint::new(lasting(secrets), Some(config), socket, Arc::new(TokioRuntime))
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

pub(crate) async fn accept(endpoint: Endpoint, service: Service) {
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
            Ok(place) => drop(tokio::spawn(connect(incoming, place, service.clone()))),
            Err(_) => incoming.refuse(),
        }
    }
}

async fn connect(incoming: Incoming, place: Place, service: Service) {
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
        Place::Admitted(admission) => admission,
        Place::Unproven(permit) => {
            drop(permit);
            match service.admit(Some(peer.ip()), deadline) {
                Ok(admission) => admission,
                Err(close) => return Carrier::Quic(metered).close(&close),
            }
        }
    };
    match service.before_hello(admission.hello_deadline, metered.connection.accept_bi()).await {
        Ok(Ok((send, receive))) => {
            service.greet(Link::new(tokio::io::join(receive, send), Carrier::Quic(metered), admission)).await;
        }
        Ok(Err(error)) => {
            tracing::debug!(%peer, error = error.to_string(), "a connection ended before its stream began")
        }
        Err(close) => {
            service.count_disconnect(close.code.name());
            Carrier::Quic(metered).close(&close);
        }
    }
}
