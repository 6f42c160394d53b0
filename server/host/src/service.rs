//! The way in: a connection is admitted, says hello, and is handed to its room.

use std::future::poll_fn;
use std::net::IpAddr;
use std::sync::{Arc, Mutex, OnceLock};

use ledger_lang::Catalog;
use ledger_wire::{Close, CloseCode};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::runtime::Handle;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{self, Instant};

use crate::Limits;
use crate::addresses::{Addresses, Share};
use crate::content::Content;
use crate::directory::Directory;
use crate::gate::Gate;
use crate::lifecycle::{Lifecycle, Phase};
use crate::link::{Carrier, Ending, FAREWELL_TIMEOUT, Link};
use crate::load::Load;
use crate::metrics::Metrics;
use crate::port::Port;
use crate::room::Guest;
use crate::secrets::Secrets;
use crate::storage::Outbox;

/// Rooms, made on demand and freed when left, with no socket. Clones share them.
#[derive(Clone)]
pub struct Service(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub content: Content,
    pub limits: Limits,
    pub metrics: Metrics,
    pub runtime: Handle,
    pub epoch: Instant,
    pub gate: Gate,
    pub port: Port,
    pub connections: Arc<Semaphore>,
    addresses: Addresses,
    pub directory: Mutex<Directory>,
    pub lifecycle: Lifecycle,
    pub load: Load,
    pub has_lasting_rooms: bool,
    /// Empty without a data folder, and fights then leave no results.
    pub outbox: OnceLock<Arc<Outbox>>,
}

/// One of the connections that the limit allows, until it is dropped.
pub(crate) struct Admission {
    pub hello_deadline: Instant,
    pub message_bytes: usize,
    _place: OwnedSemaphorePermit,
    _share: Option<Share>,
}

impl Service {
    /// It admits anyone. Rooms will run on the current tokio runtime, and by its clock. To run any content, its threads need
    /// [`ledger_sim::limits::STACK_BYTES`] of stack, as a [`crate::Host`]'s have.
    ///
    /// # Panics
    /// Outside a runtime.
    pub fn new(catalog: Arc<Catalog>, limits: Limits) -> Self {
        Self::behind(Gate::new(None, Secrets::ephemeral()), Port::default(), catalog, limits, false)
    }

    pub(crate) fn behind(
        gate: Gate,
        port: Port,
        catalog: Arc<Catalog>,
        limits: Limits,
        has_lasting_rooms: bool,
    ) -> Self {
        Self(Arc::new(Shared {
            content: Content::new(catalog),
            metrics: Metrics::new(),
            runtime: Handle::current(),
            epoch: Instant::now(),
            gate,
            port,
            connections: Arc::new(Semaphore::new(limits.connections as usize)),
            addresses: Addresses::default(),
            directory: Mutex::default(),
            lifecycle: Lifecycle::default(),
            load: Load::new(limits.send_rate),
            has_lasting_rooms,
            outbox: OnceLock::new(),
            limits,
        }))
    }

    /// Serves one client, in the background, on a reliable and unbuffered byte stream.
    pub fn serve(&self, stream: impl AsyncRead + AsyncWrite + Send + 'static) {
        let service = self.clone();
        self.0.runtime.spawn(async move {
            match service.admit(None, service.hello_deadline()) {
                Ok(admission) => service.greet(Link::new(stream, Carrier::Plain, admission)).await,
                Err(close) => {
                    let mut refusal = Vec::new();
                    close.encode(&mut refusal);
                    time::timeout(FAREWELL_TIMEOUT, Box::pin(stream).write_all(&refusal)).await.ok();
                }
            }
        });
    }

    /// Every metric, in the OpenMetrics text format.
    pub fn metrics(&self) -> String {
        self.0.metrics.render(self)
    }

    /// For a connection that begins now.
    pub(crate) fn hello_deadline(&self) -> Instant {
        Instant::now() + self.0.limits.hello_timeout
    }

    /// Takes a place for a connection, whose address (if it has one) is proven.
    pub(crate) fn admit(&self, address: Option<IpAddr>, hello_deadline: Instant) -> Result<Admission, Close> {
        let Shared { limits, addresses, connections, .. } = &*self.0;
        let refusal = |close: Close| {
            self.count_disconnect(close.code.name());
            close
        };
        if self.is_stopping() {
            return Err(refusal(CloseCode::ShuttingDown.into()));
        }
        let crowded = || refusal(Close::new(CloseCode::ServerFull, "this address has as many connections as it may"));
        let share = address.map(|address| addresses.take(address, limits.connections_per_address).ok_or_else(crowded));
        let share = share.transpose()?;
        let place = connections.clone().try_acquire_owned().map_err(|_| refusal(CloseCode::ServerFull.into()))?;
        Ok(Admission { hello_deadline, message_bytes: limits.message_bytes, _place: place, _share: share })
    }

    /// Runs a part of the way in, for as long as the hello is not overdue and the server is not stopping.
    pub(crate) async fn before_hello<F: Future>(&self, deadline: Instant, part: F) -> Result<F::Output, Close> {
        tokio::select! {
            done = time::timeout_at(deadline, part) => done.map_err(|_| CloseCode::HelloTimeout.into()),
            () = self.reached(Phase::Stopping) => Err(CloseCode::ShuttingDown.into()),
        }
    }

    pub(crate) async fn greet(&self, mut link: Link) {
        let first = self.before_hello(link.admission.hello_deadline, poll_fn(|cx| link.poll_message(cx))).await;
        match first.unwrap_or_else(|close| Err(close.into())).and_then(|message| Ok(self.0.gate.check(message)?)) {
            Ok((hello, pass)) => {
                link.pass = pass;
                self.usher(Guest { hello, link });
            }
            Err(ending) => self.dismiss(link, ending),
        }
    }

    /// Ends a connection in the background.
    pub(crate) fn dismiss(&self, link: Link, ending: Ending) {
        let Ending::Closed(close) = ending else { return self.count_disconnect(ending.reason()) };
        tracing::debug!(reason = close.code.name(), text = ?close.text, "closing a connection");
        self.count_disconnect(close.code.name());
        self.0.runtime.spawn(link.farewell(close));
    }

    pub(crate) fn count_disconnect(&self, reason: &'static str) {
        self.0.metrics.disconnects.get_or_create(&[("reason", reason)]).inc();
    }

    pub(crate) fn counters(&self) -> &Metrics {
        &self.0.metrics
    }

    pub(crate) fn limits(&self) -> &Limits {
        &self.0.limits
    }
}

/// From the operating system.
pub(crate) fn random<const BYTES: usize>() -> Result<[u8; BYTES], Close> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).map_err(|error| {
        tracing::error!(%error, "the system gave no random bytes");
        Close::from(CloseCode::Internal)
    })?;
    Ok(bytes)
}
