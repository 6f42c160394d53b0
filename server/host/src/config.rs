//! What an operator chooses.

use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use crate::{Agones, Identity, Results, Storage, Web};

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Config {
    /// UDP, for players.
    pub listen: SocketAddr,
    /// TCP, for health, metrics and the admin API.
    pub http: Option<SocketAddr>,
    pub web: Web,
    /// A file that holds the admin API's secret. Without one there is no admin API.
    pub admin_secret: Option<PathBuf>,
    /// The file that the catalog came from, which a reload compiles again.
    pub content: Option<String>,
    /// Reloads the catalog whenever one of its files is saved.
    pub watch: bool,
    /// How many threads run rooms. If absent, as many as the process has cores to use.
    pub threads: Option<NonZeroUsize>,
    /// Under too much load, it lowers [`Limits::send_rate`] by itself, and then refuses new rooms.
    pub overload_control: bool,
    pub results: Results,
    /// Present when an Agones sidecar is.
    pub agones: Option<Agones>,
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
            web: Web::default(),
            admin_secret: None,
            content: None,
            watch: false,
            threads: None,
            overload_control: true,
            results: Results::default(),
            agones: None,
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
    /// Packets a second to a client, beside those that are urgent: 60, 30 or 20. Another is taken up to one of those.
    pub send_rate: u32,
    pub rooms: usize,
    /// From a connection's first packet to the end of its hello.
    pub hello_timeout: Duration,
    /// What may wait for a client's stream to take it, beside one snapshot.
    pub backlog_bytes: usize,
    /// How long a seat is held for a player whose connection was lost.
    pub grace: Duration,
    /// How long a drain waits for running fights. If absent, [`Self::DEFAULT_DRAIN_GRACE`] where the next start will
    /// take them up, and otherwise until they end.
    pub drain_grace: Option<Duration>,
    pub room: ledger_sim::Limits,
}

impl Limits {
    /// Enough for several raids behind one router.
    pub const DEFAULT_CONNECTIONS_PER_ADDRESS: u32 = 256;
    /// With the time to save, it fits in the 30 s that Kubernetes allows by default.
    pub const DEFAULT_DRAIN_GRACE: Duration = Duration::from_secs(20);
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            connections: 4_096,
            connections_per_address: None,
            unproven_handshakes: 64,
            message_bytes: ledger_wire::limits::MAX_CLIENT_MESSAGE_BYTES,
            commands_per_second: 120,
            send_rate: 60,
            rooms: 1_024,
            hello_timeout: Duration::from_secs(10),
            backlog_bytes: 256 << 10,
            grace: Duration::from_secs(30),
            drain_grace: None,
            room: ledger_sim::Limits::default(),
        }
    }
}
