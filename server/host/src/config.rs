//! What an operator chooses.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use crate::{Identity, Storage};

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Config {
    /// UDP, for players.
    pub listen: SocketAddr,
    /// TCP, for health and metrics.
    pub http: Option<SocketAddr>,
    /// Made if it is not there.
    pub data: PathBuf,
    pub storage: Storage,
    pub identity: Identity,
    /// Public keys in PEM. With any, a join needs a token that one of them verifies.
    pub token_keys: Vec<PathBuf>,
    /// The `aud` that a token must name.
    pub audience: String,
    /// Admits anyone, even beyond loopback.
    pub open: bool,
    pub limits: Limits,
}

impl Config {
    /// A free port on loopback, no HTTP, and the local authority.
    pub fn new(data: impl Into<PathBuf>) -> Self {
        Self {
            listen: (Ipv4Addr::LOCALHOST, 0).into(),
            http: None,
            data: data.into(),
            storage: Storage::default(),
            identity: Identity::Local { names: Vec::new() },
            token_keys: Vec::new(),
            audience: ledger_token::DEFAULT_AUDIENCE.into(),
            open: false,
            limits: Limits::default(),
        }
    }
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// Those in their handshake or their farewell included.
    pub connections: u32,
    /// From one IPv4 address or IPv6 /64. If absent, [`Self::DEFAULT_CONNECTIONS_PER_ADDRESS`], and any number from
    /// loopback.
    pub connections_per_address: Option<u32>,
    /// Handshakes with addresses that may be forged, which count as nobody's connections. Past it, QUIC Retry.
    pub unproven_handshakes: u16,
    /// The longest message from a client. It cannot be raised above the protocol's own limit, which is the default.
    pub message_bytes: usize,
    /// From one client, which may send a second's worth at once.
    pub commands_per_second: u32,
    pub rooms: usize,
    /// From a connection's first packet to the end of its hello.
    pub hello_timeout: Duration,
    /// What may wait for a client's stream to take it, beside one snapshot.
    pub backlog_bytes: usize,
    /// How long a seat is held for a player whose connection was lost.
    pub grace: Duration,
    pub room: ledger_sim::Limits,
}

impl Limits {
    /// Enough for several raids behind one router.
    pub const DEFAULT_CONNECTIONS_PER_ADDRESS: u32 = 256;
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            connections: 4_096,
            connections_per_address: None,
            unproven_handshakes: 64,
            message_bytes: ledger_wire::limits::MAX_CLIENT_MESSAGE_BYTES,
            commands_per_second: 120,
            rooms: 1_024,
            hello_timeout: Duration::from_secs(10),
            backlog_bytes: 256 << 10,
            grace: Duration::from_secs(30),
            room: ledger_sim::Limits::default(),
        }
    }
}
