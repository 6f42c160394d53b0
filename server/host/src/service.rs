//! The way in: a connection is admitted, says hello, and is handed to its room.

use std::future::poll_fn;
use std::sync::{Arc, Mutex};

use ledger_lang::Catalog;
use ledger_wire::{ClientMessage, Close, CloseCode, Hello, is_valid_name};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::runtime::Handle;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};
use tokio::time::{self, Instant};

use crate::Limits;
use crate::directory::Directory;
use crate::link::{Carrier, Ending, FAREWELL_TIMEOUT, Link};
use crate::metrics::Metrics;
use crate::room::Guest;

/// Rooms, made on demand and freed when left, with no socket. Clones share them.
#[derive(Clone)]
pub struct Service(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub catalog: Arc<Catalog>,
    pub limits: Limits,
    pub metrics: Metrics,
    pub runtime: Handle,
    pub epoch: Instant,
    connections: Arc<Semaphore>,
    pub directory: Mutex<Directory>,
    stopping: watch::Sender<bool>,
}

/// One of the connections that the limit allows, until it is dropped.
pub(crate) struct Admission {
    pub hello_deadline: Instant,
    _place: OwnedSemaphorePermit,
}

impl Service {
    /// Rooms will run on the current tokio runtime, and by its clock. To run any content, its threads need
    /// [`ledger_sim::limits::STACK_BYTES`] of stack, as a [`crate::Host`]'s have.
    ///
    /// # Panics
    /// Outside a runtime.
    pub fn new(catalog: Arc<Catalog>, limits: Limits) -> Self {
        Self(Arc::new(Shared {
            catalog,
            metrics: Metrics::new(),
            runtime: Handle::current(),
            epoch: Instant::now(),
            connections: Arc::new(Semaphore::new(limits.connections.into())),
            directory: Mutex::default(),
            stopping: watch::Sender::new(false),
            limits,
        }))
    }

    /// Serves one client, in the background, on a reliable and unbuffered byte stream.
    pub fn serve(&self, stream: impl AsyncRead + AsyncWrite + Send + 'static) {
        let service = self.clone();
        self.0.runtime.spawn(async move {
            match service.admit() {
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
        self.0.metrics.render()
    }

    /// Admits nobody more, closes every client with a reason, and waits a bounded time for them to go.
    pub async fn shutdown(&self) {
        self.0.stopping.send_replace(true);
        self.ring_all_rooms();
        let all_gone = self.0.connections.acquire_many(self.0.limits.connections.into());
        time::timeout(2 * FAREWELL_TIMEOUT, all_gone).await.ok();
    }

    pub(crate) fn admit(&self) -> Result<Admission, Close> {
        let place = match self.0.connections.clone().try_acquire_owned() {
            _ if self.is_stopping() => Err(CloseCode::ShuttingDown),
            place => place.map_err(|_| CloseCode::ServerFull),
        };
        let place = place.inspect_err(|code| self.count_disconnect(code.name()))?;
        Ok(Admission { hello_deadline: Instant::now() + self.0.limits.hello_timeout, _place: place })
    }

    /// Runs a part of the way in, for as long as the hello is not overdue and the server is not stopping.
    pub(crate) async fn before_hello<F: Future>(&self, deadline: Instant, part: F) -> Result<F::Output, Close> {
        let mut stopping = self.0.stopping.subscribe();
        tokio::select! {
            done = time::timeout_at(deadline, part) => done.map_err(|_| CloseCode::HelloTimeout.into()),
            _ = stopping.wait_for(|&stopping| stopping) => Err(CloseCode::ShuttingDown.into()),
        }
    }

    pub(crate) async fn greet(&self, mut link: Link) {
        let first = self.before_hello(link.admission.hello_deadline, poll_fn(|cx| link.poll_message(cx))).await;
        match first.unwrap_or_else(|close| Err(close.into())).and_then(|message| Ok(check_hello(message)?)) {
            Ok(hello) => self.usher(Guest { hello, link }),
            Err(ending) => self.dismiss(link, ending),
        }
    }

    /// Ends a connection in the background.
    pub(crate) fn dismiss(&self, link: Link, ending: Ending) {
        let Ending::Closed(close) = ending else { return self.count_disconnect("Lost") };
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

    pub(crate) fn is_stopping(&self) -> bool {
        *self.0.stopping.borrow()
    }
}

fn check_hello(message: ClientMessage) -> Result<Hello, Close> {
    let ClientMessage::Hello(hello) = message else {
        return Err(Close::new(CloseCode::Unexpected, "the first message must be a hello"));
    };
    if !is_valid_name(&hello.room) || !(hello.watch || is_valid_name(&hello.player)) {
        return Err(Close::new(CloseCode::BadName, "a name is 1 to 64 bytes, with no control characters"));
    }
    Ok(*hello)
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
