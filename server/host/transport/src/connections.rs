//! Admits connections within the server's limits, reads their first message, and closes them.

use std::future::poll_fn;
use std::net::IpAddr;
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use ledger_host_common::{Lifecycle, Phase};
use ledger_wire::{ClientMessage, Close, CloseCode};
use prometheus_client::registry::Registry;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tokio::time::{self, Instant};

use crate::addresses::AddressCounts;
use crate::byte_stream::ByteStream;
use crate::endpoint::Endpoint;
use crate::link::{CLOSE_TIMEOUT, ConnectionPermit, Disconnect, Link};
use crate::metrics::TransportMetrics;
use crate::transport::{Traffic, Transport};

/// Takes over each connection once its first message has arrived.
pub trait Handler: Send + Sync {
    /// It must not block. To refuse the client, pass the link to [`Connections::disconnect`].
    fn accept(&self, first: ClientMessage, link: Link);
}

/// The transport's share of the host's `Limits`, where each field is described.
#[derive(Clone, Debug)]
pub struct ConnectionLimits {
    pub connections: u32,
    pub connections_per_address: Option<u32>,
    pub unproven_handshakes: u16,
    pub message_bytes: usize,
    pub hello_timeout: Duration,
}

/// All of a server's connections, whatever their transport.
pub struct Connections {
    pub(crate) limits: ConnectionLimits,
    pub(crate) lifecycle: Lifecycle,
    pub(crate) metrics: Arc<TransportMetrics>,
    pub(crate) endpoint: OnceLock<Weak<Endpoint>>,
    permits: Arc<Semaphore>,
    addresses: AddressCounts,
    runtime: Handle,
}

impl Connections {
    /// The connections' tasks will run on the current runtime.
    pub fn new(limits: ConnectionLimits, lifecycle: Lifecycle, registry: &mut Registry) -> Self {
        let metrics = Arc::new(TransportMetrics::new(registry));
        metrics.max_connections.set(limits.connections.into());
        let permits = Arc::new(Semaphore::new(limits.connections as usize));
        let (endpoint, addresses) = Default::default();
        Self { limits, lifecycle, metrics, endpoint, permits, addresses, runtime: Handle::current() }
    }

    /// Takes in the packets that have come. A room calls this before it steps, so that it has the latest commands.
    pub fn receive(&self) {
        self.endpoint.get().and_then(Weak::upgrade).inspect(|endpoint| endpoint.receive());
    }

    /// Serves one client, in the background, on a reliable and unbuffered byte stream.
    pub fn serve_stream(
        self: Arc<Self>,
        stream: impl AsyncRead + AsyncWrite + Send + 'static,
        handler: Arc<dyn Handler>,
    ) {
        self.runtime.clone().spawn(async move {
            let mut stream = Box::pin(stream);
            match self.admit(None) {
                Ok(permit) => {
                    self.read_hello(Box::new(ByteStream(stream)), permit, self.hello_deadline(), &*handler).await
                }
                Err(close) => {
                    let mut refusal = Vec::new();
                    close.encode(&mut refusal);
                    time::timeout(CLOSE_TIMEOUT, stream.write_all(&refusal)).await.ok();
                }
            }
        });
    }

    /// Counts the end of a connection, and closes it in the background.
    pub fn disconnect(&self, link: Link, cause: Disconnect) {
        self.metrics.count_disconnect(cause.reason());
        if let Disconnect::Closed(close) = cause {
            tracing::debug!(reason = close.code.name(), text = ?close.text, "closing a connection");
            self.runtime.spawn(link.close_gracefully(close));
        }
    }

    /// Waits a bounded time for every connection to close. The server must be stopping.
    pub async fn all_closed(&self) {
        time::timeout(2 * CLOSE_TIMEOUT, self.permits.acquire_many(self.limits.connections)).await.ok();
    }

    pub fn is_full(&self) -> bool {
        self.permits.available_permits() == 0
    }

    /// Adds these links' round trips, and their traffic since the last sample, to the metrics.
    pub fn sample<'a>(&self, links: impl Iterator<Item = &'a mut Link>) {
        let mut total = Traffic::default();
        for (traffic, round_trip) in links.filter_map(Link::sample) {
            total += traffic;
            self.metrics.round_trip_seconds.observe(round_trip.as_secs_f64());
        }
        self.metrics.count_traffic(total);
    }

    /// Brings the gauges up to date for a scrape.
    pub fn update_gauges(&self) {
        self.metrics.connections.set(i64::from(self.limits.connections) - self.permits.available_permits() as i64);
    }

    /// Returns the time by which a connection that begins now must have sent its hello.
    pub(crate) fn hello_deadline(&self) -> Instant {
        Instant::now() + self.limits.hello_timeout
    }

    /// Counts a new connection against the limits. Its address, if it has one, must have been validated.
    pub(crate) fn admit(&self, address: Option<IpAddr>) -> Result<ConnectionPermit, Close> {
        self.try_admit(address).inspect_err(|close| self.metrics.count_disconnect(close.code.name()))
    }

    fn try_admit(&self, address: Option<IpAddr>) -> Result<ConnectionPermit, Close> {
        if self.lifecycle.is_stopping() {
            return Err(CloseCode::ShuttingDown.into());
        }
        let crowded = || Close::new(CloseCode::ServerFull, "this address has as many connections as it may");
        let take = |address| self.addresses.take(address, self.limits.connections_per_address).ok_or_else(crowded);
        let address = address.map(take).transpose()?;
        let _total = self.permits.clone().try_acquire_owned().map_err(|_| CloseCode::ServerFull)?;
        Ok(ConnectionPermit { _total, address })
    }

    /// Runs one stage of the handshake, and gives up if the hello is overdue or the server stops.
    pub(crate) async fn before_hello<F: Future>(&self, deadline: Instant, stage: F) -> Result<F::Output, Close> {
        tokio::select! {
            done = time::timeout_at(deadline, stage) => done.map_err(|_| CloseCode::HelloTimeout.into()),
            () = self.lifecycle.reached(Phase::Stopping) => Err(CloseCode::ShuttingDown.into()),
        }
    }

    /// Waits for the client's first message, and passes the connection to the handler.
    pub(crate) async fn read_hello(
        &self,
        transport: Box<dyn Transport>,
        permit: ConnectionPermit,
        deadline: Instant,
        handler: &dyn Handler,
    ) {
        let mut link = Link::new(transport, permit, self.limits.message_bytes);
        match self.before_hello(deadline, poll_fn(|cx| link.poll_message(cx))).await {
            Ok(Ok(first)) => handler.accept(first, link),
            Ok(Err(cause)) => self.disconnect(link, cause),
            Err(close) => self.disconnect(link, close.into()),
        }
    }
}
