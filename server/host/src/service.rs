//! Connects the transport to the rooms.

use std::sync::Arc;

use ledger_host_common::{Lifecycle, Phase, ServerKey};
use ledger_host_operations::reload::ReloadMetrics;
use ledger_host_operations::{Health, MetricsExporter};
use ledger_host_rooms::{Authenticator, CurrentCatalog, JoinHandler, Persistence, RoomRegistry, RoomServices, Tickets};
use ledger_host_storage::{OutboxMetrics, StorageMetrics, StoreMetrics};
use ledger_host_transport::{Connections, Handler};
use ledger_lang::Catalog;
use prometheus_client::registry::Registry;
use tokio::io::{AsyncRead, AsyncWrite};

use crate::config::Limits;

/// A server's rooms, with no socket. A room is opened on demand and freed when it is left. Clones share the rooms.
#[derive(Clone)]
pub struct Service {
    pub(crate) connections: Arc<Connections>,
    pub(crate) rooms: Arc<RoomRegistry>,
    pub(crate) handler: Arc<dyn Handler>,
    pub(crate) exporter: Arc<MetricsExporter>,
}

/// What differs between a service that stands alone and a host's.
pub(crate) struct ServiceParts {
    pub catalog: Arc<CurrentCatalog>,
    pub authenticator: Arc<Authenticator>,
    pub lifecycle: Lifecycle,
    pub persistence: Persistence,
    pub tickets: Tickets,
    pub is_tracing: bool,
    /// It must already hold the metrics of every other part.
    pub registry: Registry,
}

impl Service {
    /// Makes a service that admits anyone and stores nothing.
    ///
    /// Its rooms run on the current tokio runtime and follow its clock. To run any content, that runtime's threads
    /// need [`ledger_sim::limits::STACK_BYTES`] of stack, as a [`crate::Host`]'s have.
    ///
    /// # Panics
    /// It panics outside a tokio runtime.
    pub fn new(catalog: Arc<Catalog>, limits: Limits) -> Self {
        let mut registry = MetricsExporter::registry();
        // These stay at zero, so that a service has the same metrics as a host.
        StorageMetrics::new(&mut registry);
        OutboxMetrics::new(&mut registry);
        StoreMetrics::new(&mut registry);
        ReloadMetrics::new(&mut registry);
        let parts = ServiceParts {
            catalog: Arc::new(CurrentCatalog::new(catalog)),
            authenticator: Arc::new(Authenticator::new(None)),
            lifecycle: Lifecycle::default(),
            persistence: Persistence::default(),
            tickets: Tickets::new(&ServerKey::ephemeral()),
            is_tracing: false,
            registry,
        };
        Self::assemble(parts, &limits)
    }

    pub(crate) fn assemble(parts: ServiceParts, limits: &Limits) -> Self {
        let ServiceParts { catalog, authenticator, lifecycle, persistence, tickets, is_tracing, mut registry } = parts;
        let connections = Arc::new(Connections::new(limits.for_connections(), lifecycle.clone(), &mut registry));
        let room_limits = limits.for_rooms(persistence.rooms_are_saved);
        let services =
            RoomServices { catalog, connections: connections.clone(), lifecycle, persistence, tickets, is_tracing };
        let rooms = RoomRegistry::new(room_limits, services, &mut registry);
        Self {
            handler: Arc::new(JoinHandler { authenticator, connections: connections.clone(), rooms: rooms.clone() }),
            exporter: Arc::new(MetricsExporter::new(registry, rooms.clone(), connections.clone())),
            connections,
            rooms,
        }
    }

    /// Serves one client, in the background, on a reliable and unbuffered byte stream.
    pub fn serve(&self, stream: impl AsyncRead + AsyncWrite + Send + 'static) {
        self.connections.clone().serve_stream(stream, self.handler.clone());
    }

    /// Returns every metric in the OpenMetrics text format.
    pub fn metrics(&self) -> String {
        self.exporter.render()
    }

    /// Opens no more rooms, and lets the running fights end. [`Self::drained`] waits for them.
    pub fn drain(&self) {
        self.rooms.drain();
    }

    /// Waits until a drain has begun, and then until its fights are over or its grace period ends.
    pub async fn drained(&self) {
        self.rooms.drained().await;
    }

    /// Admits nobody more, closes every client with a reason, and waits a bounded time for them to go.
    pub async fn shutdown(&self) {
        self.rooms.advance(Phase::Stopping);
        self.connections.all_closed().await;
    }

    /// Stops without waiting for unmade replays or undelivered results, which are left to the next start.
    pub fn hurry(&self) {
        self.rooms.advance(Phase::Hurrying);
    }

    pub(crate) fn health(&self) -> Health {
        Health { rooms: self.rooms.clone(), connections: self.connections.clone() }
    }
}
