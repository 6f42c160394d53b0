//! The settings of the players' UDP socket and of its QUIC endpoint.

use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::Duration;

use ledger_host_common::ServerKey;
use ledger_wire::ALPN;
use quinn::crypto::rustls::QuicServerConfig;
use quinn_proto::{EndpointConfig, HashedConnectionIdGenerator, ServerConfig, TransportConfig};
use ring::hmac::{HMAC_SHA256, Key};
use socket2::{Domain, Socket, Type};

use super::congestion::{FlooredCubic, MAX_SEND_WINDOW_BYTES};
use super::webtransport;
use crate::tls::Certificates;

const IDLE_TIMEOUT: Duration = Duration::from_secs(15);
/// A silent connection is probed this often, so that a quiet room also finds out soon that a cut is over.
const KEEP_ALIVE: Duration = Duration::from_millis(500);
/// HTTP/3 needs these streams. They are offered before the protocol is known, and all streams share one window.
const BIDI_STREAMS: u8 = 2;
const UNI_STREAMS: u8 = 3;
/// The most that a client may have sent and its room not have read.
const RECEIVE_WINDOW_BYTES: u32 = 64 << 10;
/// This holds a few commands. It is small because each datagram that waits holds on to its whole packet.
const DATAGRAM_RECEIVE_BYTES: usize = 512;
/// This holds one step's repeats. Older ones are dropped, since they are of no use late.
const DATAGRAM_SEND_BYTES: usize = 8 << 10;
/// The buffers are large because a room's clients all answer a step at once. The kernel may grant less.
const SOCKET_BUFFER_BYTES: usize = 4 << 20;
/// These limit the connections that wait to be accepted, and the bytes buffered for each and for all of them.
const MAX_INCOMING: usize = 4_096;
const INCOMING_BYTES: u64 = 16 << 10;
const ALL_INCOMING_BYTES: u64 = 16 << 20;
/// After a restart, every old connection needs a reset at once. Each is smaller than the packet that it answers.
/// Packets that are read together have one timestamp, so any interval at all would answer only the first of them.
const RESET_INTERVAL: Duration = Duration::ZERO;

pub(super) fn bind(address: SocketAddr) -> io::Result<UdpSocket> {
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

pub(super) fn server(certificates: Arc<Certificates>) -> io::Result<ServerConfig> {
    let mut transport = TransportConfig::default();
    transport
        .max_concurrent_bidi_streams(BIDI_STREAMS.into())
        .max_concurrent_uni_streams(UNI_STREAMS.into())
        .datagram_receive_buffer_size(Some(DATAGRAM_RECEIVE_BYTES))
        .datagram_send_buffer_size(DATAGRAM_SEND_BYTES)
        .stream_receive_window(RECEIVE_WINDOW_BYTES.into())
        .receive_window(RECEIVE_WINDOW_BYTES.into())
        .send_window(MAX_SEND_WINDOW_BYTES)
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
    Ok(config)
}

/// The keys are the same after a restart, so the server recognises its old connections' packets, and their clients
/// accept its stateless resets.
pub(super) fn endpoint(key: &ServerKey) -> EndpointConfig {
    let mut config = EndpointConfig::new(Arc::new(Key::new(HMAC_SHA256, &key.derive("stateless resets"))));
    let id_key = key.derive("connection ids");
    let id_key = u64::from_le_bytes(std::array::from_fn(|at| id_key[at]));
    config.cid_generator(move || Box::new(HashedConnectionIdGenerator::from_key(id_key)));
    config.min_reset_interval(RESET_INTERVAL);
    config
}
