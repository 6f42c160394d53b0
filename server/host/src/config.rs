//! What an operator chooses, and each part's share of it.

use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use ledger_host_operations::CredentialFiles;
use ledger_host_operations::agones::Agones;
use ledger_host_operations::delivery::Results;
use ledger_host_operations::web::Web;
use ledger_host_rooms::RoomLimits;
use ledger_host_storage::{OutboxConfig, Storage};
use ledger_host_transport::ConnectionLimits;
use ledger_host_transport::tls::Identity;

/// The settings of a [`crate::Host`]. Start from [`Config::new`], and change the fields that you need.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Config {
    /// The UDP address at which players connect.
    pub listen: SocketAddr,
    /// The TCP address of the health checks, the metrics and the admin API.
    pub http: Option<SocketAddr>,
    /// The page, and which browsers may connect.
    pub web: Web,
    /// A file that holds the admin API's secrets, one on each line. Without one there is no admin API.
    pub admin_secret: Option<PathBuf>,
    /// The file that the catalog came from, which a reload compiles again.
    pub content: Option<String>,
    /// Whether to reload the catalog whenever one of its files is saved.
    pub watch: bool,
    /// How many threads run rooms. The default is the number of cores that the process may use.
    pub threads: Option<NonZeroUsize>,
    /// Whether an overloaded server lowers [`Limits::send_rate`] by itself, and then refuses new rooms.
    pub overload_control: bool,
    /// Where fights' results go, and how many are kept.
    pub results: Results,
    /// The Agones sidecar, if the server runs in a fleet.
    pub agones: Option<Agones>,
    /// The data folder, which is created if it is missing.
    pub data: PathBuf,
    /// How much of the journals and replays is kept.
    pub storage: Storage,
    /// Where the server's certificate comes from.
    pub identity: Identity,
    /// Files of public keys in PEM. If there are any, a client needs a token that one of them verifies.
    pub token_keys: Vec<PathBuf>,
    /// The `aud` that a token must name, which no other server should have. It is empty by default, which means
    /// [`ledger_token::DEFAULT_AUDIENCE`] on loopback. Beyond loopback, a server with token keys must be given one.
    pub audience: String,
    /// Whether to admit anyone, even beyond loopback.
    pub open: bool,
    /// The limits on connections and rooms.
    pub limits: Limits,
}

impl Config {
    /// Listens on a free loopback port, with no HTTP and with a certificate from the local authority.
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
            audience: String::new(),
            open: false,
            limits: Limits::default(),
        }
    }

    /// Returns whether a later process will use the same data folder. Under Agones, it ends with the pod.
    pub(crate) fn has_next_start(&self) -> bool {
        self.agones.is_none()
    }

    pub(crate) fn credentials(&self) -> CredentialFiles {
        CredentialFiles {
            token_keys: self.token_keys.clone(),
            audience: self.audience.clone(),
            open: self.open,
            listen: self.listen,
            admin_secret: self.admin_secret.clone(),
            http: self.http,
            results_secret: self.results.secret.clone(),
        }
    }

    pub(crate) fn outbox(&self) -> OutboxConfig {
        let Results { bytes, age, ref url, .. } = self.results;
        OutboxConfig { bytes, age, has_backend: url.is_some(), writer: self.storage.writer.clone() }
    }
}

/// The limits on connections and rooms.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// The most connections, including those that are still in their handshake or are closing.
    pub connections: u32,
    /// The most connections from one IPv4 address or IPv6 /64. The default is
    /// [`Self::DEFAULT_CONNECTIONS_PER_ADDRESS`], with no limit for loopback.
    pub connections_per_address: Option<u32>,
    /// The most handshakes with addresses that may be forged. They do not count as connections. Any more must first
    /// answer a QUIC Retry.
    pub unproven_handshakes: u16,
    /// The longest message from a client. The default is the protocol's limit for a hello, and the protocol's
    /// limits cannot be raised.
    pub message_bytes: usize,
    /// The most commands a second from one client, which may send a second's worth at once.
    pub commands_per_second: u32,
    /// Packets a second to a client, beside urgent ones: 60, 30 or 20. Any other value is rounded up to one of those.
    pub send_rate: u32,
    /// The most rooms that may be open at once.
    pub rooms: usize,
    /// The time allowed from a connection's first packet to the end of its hello.
    pub hello_timeout: Duration,
    /// The most bytes that may wait to be sent to one client, beside one snapshot.
    pub backlog_bytes: usize,
    /// How long a seat is held for a player whose connection was lost.
    pub grace: Duration,
    /// How long a drain waits for running fights. The default is [`Self::DEFAULT_DRAIN_GRACE`] if the next start will
    /// resume them. Otherwise the drain waits until they end.
    pub drain_grace: Option<Duration>,
    /// The limits within each room.
    pub room: ledger_sim::Limits,
}

impl Limits {
    /// This is enough for several raids behind one router.
    pub const DEFAULT_CONNECTIONS_PER_ADDRESS: u32 = ledger_host_transport::DEFAULT_CONNECTIONS_PER_ADDRESS;
    /// This leaves time to save the rooms within the 30 s that Kubernetes allows by default.
    pub const DEFAULT_DRAIN_GRACE: Duration = Duration::from_secs(20);

    pub(crate) fn for_connections(&self) -> ConnectionLimits {
        let Self { connections, connections_per_address, unproven_handshakes, message_bytes, hello_timeout, .. } =
            *self;
        ConnectionLimits { connections, connections_per_address, unproven_handshakes, message_bytes, hello_timeout }
    }

    pub(crate) fn for_rooms(&self, rooms_are_saved: bool) -> RoomLimits {
        let Self { rooms, commands_per_second, send_rate, backlog_bytes, grace, room, .. } = *self;
        let drain_grace = self.drain_grace.or(rooms_are_saved.then_some(Self::DEFAULT_DRAIN_GRACE));
        RoomLimits { rooms, commands_per_second, send_rate, backlog_bytes, grace, drain_grace, sim: room }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            connections: 4_096,
            connections_per_address: None,
            unproven_handshakes: 64,
            message_bytes: ledger_wire::limits::MAX_HELLO_BYTES,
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
