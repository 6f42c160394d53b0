//! Finds a server and connects to it.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use ledger_wire::Hello;
use quinn::{ClientConfig, Connection, TransportConfig};
use tokio::sync::Mutex;
use tokio::task::JoinSet;

use crate::core::RECONNECT_FOR;
use crate::dialer::{Attempt, Dialer};
use crate::location::Locator;
use crate::transport::{Quic, Transport, bind_endpoint};
use crate::{Client, Error, Location, Trust};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const IDLE_TIMEOUT: Duration = Duration::from_secs(15);
/// A client that can go elsewhere gives up on a silent server sooner, since its room may be there within seconds.
const MOVING_IDLE_TIMEOUT: Duration = Duration::from_secs(4);
/// A restarted server answers any packet with a reset, so this is how soon a quiet client learns of it.
const KEEP_ALIVE: Duration = Duration::from_secs(1);
/// How much may wait for a game that is not taking updates. Beyond this, the server sees that it lags.
const RECEIVE_WINDOW_BYTES: u32 = 256 << 10;
/// This holds a few frames' repeats, and older ones are dropped.
const DATAGRAM_BYTES: usize = 32 << 10;
/// How many of a name's addresses are tried.
const MAX_ADDRESSES: usize = 4;

/// A server and how to reach it. One connector makes any number of clients, each with a socket of its own.
#[derive(Clone, Debug)]
pub struct Connector {
    host: String,
    port: u16,
    server_name: Option<String>,
    timeout: Duration,
    reconnect_for: Duration,
    config: ClientConfig,
    locator: Option<Locator>,
}

fn split_address(server: &str) -> Result<(String, u16), String> {
    server
        .rsplit_once(':')
        .and_then(|(host, port)| Some((host.trim_matches(['[', ']']).to_owned(), port.parse().ok()?)))
        .filter(|(host, _)| !host.is_empty())
        .ok_or_else(|| format!("{server:?} is not an address of the form host:port"))
}

impl Connector {
    /// Takes the server as `host:port`. Its certificate must name that host.
    pub fn new(server: impl ToString, trust: &Trust) -> Result<Self, Error> {
        let (host, port) = split_address(&server.to_string()).map_err(Error::Setup)?;
        let (config, timeout) = (ClientConfig::new(Arc::new(trust.crypto())), CONNECT_TIMEOUT);
        Ok(Self { host, port, server_name: None, timeout, reconnect_for: RECONNECT_FOR, config, locator: None })
    }

    /// Sets the name that the certificate must bear, if that differs from the host.
    pub fn server_name(self, name: impl Into<String>) -> Self {
        Self { server_name: Some(name.into()), ..self }
    }

    /// Lets its clients follow their rooms to other servers. Before each attempt to reconnect, `ask` is given the
    /// client's first hello. If it gives nothing within ten seconds, the last server is tried.
    pub fn locate<F>(self, ask: impl Fn(&Hello) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Option<Location>> + Send + 'static,
    {
        Self { locator: Some(Locator::new(ask)), ..self }
    }

    /// Sets how long to wait for the server to answer. The default is ten seconds.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Sets how long its clients keep trying after a loss. The default is a minute, and zero turns reconnection off.
    pub fn reconnect_for(self, reconnect_for: Duration) -> Self {
        Self { reconnect_for, ..self }
    }

    /// Connects, and waits until the replica holds the room.
    pub async fn connect(&self, hello: Hello) -> Result<Client, Error> {
        let mut client = self.start(hello);
        client.ready().await?;
        Ok(client)
    }

    /// Returns at once, and connects in the background: on the caller's tokio runtime, or else on a thread that
    /// all such clients share.
    pub fn start(&self, mut hello: Hello) -> Client {
        hello.can_move |= self.locator.is_some();
        let shared = Arc::new((Mutex::new(self.clone()), hello.clone()));
        let prepare = move |is_again: bool| {
            let shared = shared.clone();
            async move {
                let (mut last, mut token) = (shared.0.lock().await, None);
                if let Some(locator) = last.locator.as_ref().filter(|_| is_again)
                    && let Some(location) = locator.ask(&shared.1).await
                {
                    (last.host, last.port) = split_address(&location.server).map_err(Error::Unreachable)?;
                    location.trust.inspect(|trust| last.config = ClientConfig::new(Arc::new(trust.crypto())));
                    token = location.token;
                }
                Ok(Attempt::new(last.clone().open_with_timeout(), token))
            }
        };
        let mut client = Client::connecting(Dialer::new(prepare), hello);
        client.reconnect_for(self.reconnect_for);
        client
    }

    fn transport(&self) -> TransportConfig {
        let idle_timeout = if self.locator.is_some() { MOVING_IDLE_TIMEOUT } else { IDLE_TIMEOUT };
        let mut transport = TransportConfig::default();
        transport
            .max_concurrent_bidi_streams(0u8.into())
            .max_concurrent_uni_streams(0u8.into())
            .datagram_receive_buffer_size(Some(DATAGRAM_BYTES))
            .datagram_send_buffer_size(DATAGRAM_BYTES)
            .stream_receive_window(RECEIVE_WINDOW_BYTES.into())
            .receive_window(u32::MAX.into())
            .max_idle_timeout(idle_timeout.try_into().ok())
            .keep_alive_interval(Some(KEEP_ALIVE));
        transport
    }

    async fn open_with_timeout(self) -> Result<Transport, Error> {
        let silence = || Error::Unreachable(format!("no answer from {}:{}", self.host, self.port));
        tokio::time::timeout(self.timeout, self.open()).await.unwrap_or_else(|_| Err(silence()))
    }

    async fn open(&self) -> Result<Transport, Error> {
        Ok(Transport::Quic(Box::new(Quic::open(self.handshake_only().await?).await?)))
    }

    /// Tries the host's addresses together, since `localhost` is two and a server may listen on either.
    /// It is public for the benchmarks alone.
    #[doc(hidden)]
    pub async fn handshake_only(&self) -> Result<Connection, Error> {
        let unreachable = |problem: String| Error::Unreachable(format!("{}: {problem}", self.host));
        let found = tokio::net::lookup_host((self.host.as_str(), self.port)).await;
        let addresses = found.map_err(|e| unreachable(e.to_string()))?.take(MAX_ADDRESSES);
        let mut attempts: JoinSet<_> = addresses.map(|address| self.clone().handshake(address)).collect();
        let mut failure = unreachable("it has no address".into());
        while let Some(Ok(attempt)) = attempts.join_next().await {
            match attempt {
                Ok(connection) => return Ok(connection),
                Err(error @ Error::Unreachable(_)) => failure = error,
                Err(answer) => return Err(answer),
            }
        }
        Err(failure)
    }

    async fn handshake(mut self, address: SocketAddr) -> Result<Connection, Error> {
        let local: IpAddr = match address.ip() {
            IpAddr::V4(ip) if ip.is_loopback() => Ipv4Addr::LOCALHOST.into(),
            IpAddr::V6(ip) if ip.is_loopback() => Ipv6Addr::LOCALHOST.into(),
            IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        let endpoint = bind_endpoint((local, 0).into()).await.map_err(|e| Error::Unreachable(e.to_string()))?;
        self.config.transport_config(Arc::new(self.transport()));
        let connecting = endpoint.connect_with(self.config, address, self.server_name.as_ref().unwrap_or(&self.host));
        connecting.map_err(|e| Error::Setup(e.to_string()))?.await.map_err(|error| match Error::from_quic(error) {
            Error::Lost(problem) => Error::Unreachable(problem),
            error => error,
        })
    }
}
