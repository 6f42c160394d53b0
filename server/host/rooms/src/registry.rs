//! The open rooms, by name.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, Weak, mpsc};
use std::time::Duration;

use ledger_host_common::{Lifecycle, Phase};
use ledger_host_common::{lock, metrics::register};
use ledger_host_storage::{
    Claimed, Lease, RecoveredRoom, RecoveryTarget, RoomStorage, RoomStore, StoreError, claim_room,
};
use ledger_host_transport::Connections;
use ledger_wire::{Close, CloseCode};
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use tokio::runtime::Handle;
use tokio::sync::watch;
use tokio::time::{self, Instant};

use crate::catalog::CurrentCatalog;
use crate::held_rooms::HeldRooms;
use crate::limits::RoomLimits;
use crate::load::Load;
use crate::room::{
    self, MAX_ARRIVALS, Persistence, RoomContext, RoomHandle, RoomMetrics, RoomOwner, RoomSource, RoomSpec, StepClock,
};
use crate::session::{PendingClient, SessionContext, SessionMetrics, Tickets};
use crate::waiting::AwaitedRooms;

/// How long a reserved or recovered room stays open without a player.
pub const DEFAULT_WAIT: Duration = Duration::from_secs(300);
/// How long a restarted room waits for a player to come back.
const RESTART_WAIT: Duration = Duration::from_secs(60);

/// The rooms opened and closed since the server started. A recovered room counts as opened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RoomCounts {
    pub opened: u64,
    pub closed: u64,
}

impl RoomCounts {
    pub fn open(self) -> u64 {
        self.opened - self.closed
    }
}

/// The parts below the rooms, which the wiring builds first.
pub struct RoomServices {
    pub catalog: Arc<CurrentCatalog>,
    pub connections: Arc<Connections>,
    pub lifecycle: Lifecycle,
    pub persistence: Persistence,
    pub tickets: Tickets,
    /// Whether rooms trace their hits, for a designer to ask about.
    pub is_tracing: bool,
}

/// Opens rooms, finds them by name, and tells them when the server drains or stops.
pub struct RoomRegistry {
    this: Weak<Self>,
    limits: RoomLimits,
    context: Arc<RoomContext>,
    runtime: Handle,
    /// The instant from which every room's steps are timed.
    epoch: Instant,
    index: Mutex<Index>,
    awaited: AwaitedRooms,
    /// Each room's task holds a receiver until it ends.
    running: watch::Sender<()>,
    /// Each room holds a receiver for as long as a drain should wait for it.
    drain_holds: watch::Sender<()>,
    drain_began: OnceLock<Instant>,
    rooms_gauge: Gauge,
    draining_gauge: Gauge,
}

struct Index {
    rooms: BTreeMap<String, Arc<RoomHandle>>,
    /// The rooms that are still being loaded, each with the clients who wait for it.
    loading: BTreeMap<String, Vec<PendingClient>>,
    held: HeldRooms,
    /// Each recovered room holds a clone until it has run its first step.
    start_hold: Option<mpsc::Sender<()>>,
    counts: RoomCounts,
}

impl Index {
    fn new(max_rooms: usize) -> Self {
        let (rooms, loading, start_hold, counts) = Default::default();
        Self { rooms, loading, held: HeldRooms::new(max_rooms), start_hold, counts }
    }

    fn is_taken(&self, name: &str) -> bool {
        self.rooms.contains_key(name) || self.loading.contains_key(name)
    }
}

impl RoomRegistry {
    /// The rooms will run on the current runtime.
    pub fn new(limits: RoomLimits, services: RoomServices, registry: &mut Registry) -> Arc<Self> {
        let RoomServices { catalog, connections, lifecycle, persistence, tickets, is_tracing } = services;
        let RoomLimits { commands_per_second, backlog_bytes, grace, .. } = limits;
        let metrics = SessionMetrics::new(registry);
        let sessions = Arc::new(SessionContext { connections, tickets, metrics, commands_per_second, backlog_bytes });
        let (load, metrics) = (Load::new(limits.send_rate, registry), RoomMetrics::new(registry));
        let max_rooms: Gauge = register(registry, "max_rooms", "The most rooms that there may be");
        max_rooms.set(limits.rooms.try_into().unwrap_or(i64::MAX));
        Arc::new_cyclic(|this| Self {
            this: this.clone(),
            index: Mutex::new(Index::new(limits.rooms)),
            limits,
            context: Arc::new(RoomContext {
                catalog,
                lifecycle,
                load,
                metrics,
                persistence,
                sessions,
                grace,
                is_tracing,
            }),
            runtime: Handle::current(),
            epoch: Instant::now(),
            awaited: AwaitedRooms::default(),
            running: watch::Sender::default(),
            drain_holds: watch::Sender::default(),
            drain_began: OnceLock::new(),
            rooms_gauge: register(registry, "rooms", "Rooms that are open"),
            draining_gauge: register(registry, "draining", "1 once the server opens no more rooms"),
        })
    }

    /// Runs a recovery that has this registry as its target, and then blocks until each recovered room has run a step.
    pub fn restore<T>(&self, recover: impl FnOnce() -> T) -> T {
        let (hold, released) = mpsc::channel();
        self.index().start_hold = Some(hold);
        let outcome = recover();
        self.index().start_hold = None;
        released.recv().ok();
        outcome
    }

    /// Opens a room that waits this long for its first player. Returns `None` if the name is taken.
    pub fn reserve(
        &self,
        name: &str,
        encounter: Option<&str>,
        wait: Duration,
    ) -> Result<Option<Arc<RoomHandle>>, Close> {
        if self.index().is_taken(name) {
            return Ok(None);
        }
        // The caller is told if the encounter cannot be set up, so that is done first, and not under the lock.
        let source = self.new_source(encounter)?.set_up_now()?;
        let lease = match self.shared_store() {
            Some(_) if !self.hold(name) => return Ok(None),
            Some(store) => {
                let (claimed, (sender, receiver)) = (self.claim(store.clone(), name.into()), mpsc::channel());
                self.runtime.spawn(async move { sender.send(claimed.await).ok() });
                match receiver.recv().unwrap_or(Err(CloseCode::ShuttingDown.into())) {
                    Ok(Some(lease)) => Some(lease),
                    Err(close) if close.code != CloseCode::Moved => return Err(close),
                    _ => return Ok(None),
                }
            }
            None => None,
        };
        let mut index = self.index();
        if index.is_taken(name) {
            return Ok(None);
        }
        self.open(&mut index, name, || Ok(source), wait, lease).map(Some)
    }

    fn shared_store(&self) -> Option<&Arc<RoomStore>> {
        self.context.persistence.store.as_ref().filter(|store| store.is_shared())
    }

    /// Returns whether there is a shared store that is not keeping up, so that no room can be opened.
    pub fn is_store_lagging(&self) -> bool {
        self.shared_store().is_some_and(|store| store.is_lagging())
    }

    /// Claims a held name in the shared store, takes up any room that is there, and routes those who wait for it. It
    /// gives the lease of a name that is free.
    fn claim(
        &self,
        store: Arc<RoomStore>,
        name: String,
    ) -> impl Future<Output = Result<Option<Arc<Lease>>, Close>> + use<> {
        let (this, running) = (self.shared(), self.running.subscribe());
        async move {
            let claimed = claim_room(&store, &name, this.context.catalog.get(), &this.runtime).await;
            let mut index = this.index();
            let waiting = index.loading.remove(&name).unwrap_or_default();
            let outcome = match claimed {
                Ok(Claimed::Free(lease)) => Ok(Some(lease)),
                Ok(Claimed::Room(room)) => {
                    this.spawn(
                        &mut index,
                        name,
                        RoomSource::Recovered(Box::new(room.sim)),
                        Some(room.storage),
                        DEFAULT_WAIT,
                    );
                    Ok(None)
                }
                Err(StoreError::Elsewhere) => Err(CloseCode::Moved.into()),
                Err(_) => Err(Close::new(
                    CloseCode::ServerFull,
                    "the server cannot reach its store, and opens no room for now",
                )),
            };
            for client in waiting {
                match &outcome {
                    Ok(lease) => this.route_in(&mut index, client, lease.clone()),
                    Err(close) => this.context.sessions.connections.disconnect(client.link, close.clone().into()),
                }
            }
            drop(running);
            outcome
        }
    }

    fn route_in(&self, index: &mut Index, client: PendingClient, lease: Option<Arc<Lease>>) {
        let (hello, connections) = (&client.hello, &self.context.sessions.connections);
        let crowded = || Close::new(CloseCode::RoomFull, "too many are joining the room at once").into();
        match index.loading.get_mut(&hello.room) {
            Some(waiting) if waiting.len() < MAX_ARRIVALS => return waiting.push(client),
            Some(_) => return connections.disconnect(client.link, crowded()),
            None => {}
        }
        let room = match (index.rooms.get(&hello.room), self.shared_store().filter(|_| lease.is_none())) {
            (Some(room), _) => Ok(room.clone()),
            (None, Some(store)) => match self.check_space(index, &hello.room) {
                Ok(()) => {
                    self.runtime.spawn(self.claim(store.clone(), hello.room.clone()));
                    index.loading.insert(hello.room.clone(), vec![client]);
                    return;
                }
                Err(close) => Err(close),
            },
            (None, None) => match self.context.check_unspent(&client, None) {
                Ok(()) if hello.watch => return self.wait_for_room(client),
                unspent => unspent.and_then(|()| self.open_for(index, &client, lease)),
            },
        };
        match room {
            Ok(room) => {
                if let Some(refused) = room.enqueue(client) {
                    connections.disconnect(refused.link, crowded());
                }
            }
            Err(close) => connections.disconnect(client.link, close.into()),
        }
    }

    pub fn get(&self, name: &str) -> Option<Arc<RoomHandle>> {
        self.index().rooms.get(name).cloned()
    }

    /// Lists the rooms in the order of their names.
    pub fn all(&self) -> Vec<Arc<RoomHandle>> {
        self.index().rooms.values().cloned().collect()
    }

    pub fn counts(&self) -> RoomCounts {
        self.index().counts
    }

    pub fn max_rooms(&self) -> usize {
        self.limits.rooms
    }

    /// Counts the players and spectators in all rooms.
    pub fn clients(&self) -> i64 {
        self.context.sessions.metrics.clients.get()
    }

    pub fn catalog(&self) -> &CurrentCatalog {
        &self.context.catalog
    }

    pub fn phase(&self) -> Phase {
        self.context.lifecycle.phase()
    }

    /// Returns whether new rooms are refused because of the load.
    pub fn is_overloaded(&self) -> bool {
        self.context.load.is_overloaded()
    }

    /// Returns the runtime on which the rooms run.
    pub fn runtime(&self) -> &Handle {
        &self.runtime
    }

    pub(crate) fn load(&self) -> &Load {
        &self.context.load
    }

    /// Brings the gauges up to date for a scrape.
    pub fn update_gauges(&self) {
        self.draining_gauge.set((self.phase() != Phase::Serving).into());
        self.context.load.update_gauges();
    }

    /// Opens no more rooms, and lets the running fights end.
    pub fn drain(&self) {
        self.drain_began.get_or_init(Instant::now);
        if self.advance(Phase::Draining) {
            tracing::info!("draining");
        }
    }

    /// Waits until a drain has begun, and then until its fights are over or its grace period ends.
    pub async fn drained(&self) {
        self.context.lifecycle.reached(Phase::Draining).await;
        let began = *self.drain_began.get_or_init(Instant::now);
        let grace_is_over = async {
            match self.limits.drain_grace.and_then(|grace| began.checked_add(grace)) {
                Some(deadline) => time::sleep_until(deadline).await,
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            () = self.drain_holds.closed() => {}
            () = grace_is_over => {}
        }
    }

    /// Moves the server to a later phase, and wakes every room to act on it. Returns whether the phase changed.
    pub fn advance(&self, phase: Phase) -> bool {
        let has_changed = self.context.lifecycle.advance(phase);
        self.index().rooms.values().for_each(|room| room.wake());
        has_changed
    }

    /// Waits until the server is stopping and every room has finished its journal.
    pub async fn all_closed(&self) {
        self.context.lifecycle.reached(Phase::Stopping).await;
        // Taking the lock waits for any room that was being opened when the phase changed.
        drop(self.index());
        self.running.closed().await;
    }

    fn new_source(&self, encounter: Option<&str>) -> Result<RoomSource, Close> {
        RoomSource::new(self.context.catalog.get(), encounter, self.limits.sim)
    }

    /// Makes way for one more room if it can, or says why there may be none.
    fn check_space(&self, index: &mut Index, name: &str) -> Result<(), Close> {
        if self.phase() != Phase::Serving {
            return Err(CloseCode::ShuttingDown.into());
        }
        if index.rooms.contains_key(name) {
            return Ok(());
        }
        if self.is_overloaded() {
            return Err(Close::new(CloseCode::ServerFull, "the server is overloaded, and opens no more rooms for now"));
        }
        if index.rooms.len() + index.loading.len() >= self.limits.rooms {
            let full = || Close::new(CloseCode::ServerFull, "the server has as many rooms as it may");
            let room = index.held.take_excess().ok_or_else(full)?;
            tracing::warn!(room, "the server is full, so this room of an address that holds too many is closed");
            index.rooms.get(&room).inspect(|room| room.evict());
        }
        Ok(())
    }

    fn open(
        &self,
        index: &mut Index,
        name: &str,
        source: impl FnOnce() -> Result<RoomSource, Close>,
        wait: Duration,
        lease: Option<Arc<Lease>>,
    ) -> Result<Arc<RoomHandle>, Close> {
        if self.phase() != Phase::Serving {
            return Err(CloseCode::ShuttingDown.into());
        }
        let source = source()?;
        self.check_space(index, name)?;
        let storage = self.context.persistence.store.as_ref().map(|store| RoomStorage::new(store, name, lease));
        Ok(self.spawn(index, name.to_owned(), source, storage, wait))
    }

    fn spawn(
        &self,
        index: &mut Index,
        name: String,
        source: RoomSource,
        storage: Option<RoomStorage>,
        wait: Duration,
    ) -> Arc<RoomHandle> {
        let clock = StepClock::staggered(self.epoch, index.counts.opened, Instant::now());
        index.counts.opened += 1;
        self.rooms_gauge.inc();
        let (running, drain_hold) = (self.running.subscribe(), self.drain_holds.subscribe());
        let start_hold = index.start_hold.clone().filter(|_| matches!(source, RoomSource::Recovered(_)));
        let spec = RoomSpec { name: name.clone(), source, storage, clock, wait, running, drain_hold, start_hold };
        let (handle, task) = room::open(spec, self.context.clone(), self.shared());
        self.runtime.spawn(task);
        self.awaited.announce(&name);
        index.rooms.insert(name, handle.clone());
        handle
    }

    /// Opens the room that a player names.
    fn open_for(
        &self,
        index: &mut Index,
        client: &PendingClient,
        lease: Option<Arc<Lease>>,
    ) -> Result<Arc<RoomHandle>, Close> {
        if client.hello.resume.is_some() && !self.context.lifecycle.is_stopping() {
            return Err(CloseCode::CannotResume.into());
        }
        if client.link.network().is_some_and(|address| index.held.is_over_share(address)) {
            return Err(Close::new(CloseCode::ServerFull, "too many rooms are holding seats for this address"));
        }
        self.open(
            index,
            &client.hello.room,
            || self.new_source(client.hello.encounter.as_deref()),
            Duration::ZERO,
            lease,
        )
    }

    /// Routes a spectator again once its room has opened. The index must be locked, so that no opening is missed.
    fn wait_for_room(&self, mut client: PendingClient) {
        let (waiter, this) = (self.awaited.subscribe(&client.hello.room), self.shared());
        self.runtime.spawn(async move {
            match waiter.wait(&mut client.link, &this.context.lifecycle).await {
                Ok(()) => this.route(client),
                Err(cause) => this.context.sessions.connections.disconnect(client.link, cause),
            }
        });
    }

    fn shared(&self) -> Arc<Self> {
        self.this.upgrade().expect("a registry exists only inside its Arc")
    }

    fn count_closed(&self, index: &mut Index) {
        index.counts.closed += 1;
        self.rooms_gauge.dec();
    }

    fn index(&self) -> MutexGuard<'_, Index> {
        lock(&self.index)
    }
}

impl RoomOwner for RoomRegistry {
    fn route(&self, client: PendingClient) {
        // The lock is held throughout, so that a room cannot close between being found and being entered.
        self.route_in(&mut self.index(), client, None);
    }

    fn release(&self, name: &str) {
        let mut index = self.index();
        index.rooms.remove(name);
        self.count_closed(&mut index);
    }

    fn set_held(&self, name: &str, before: Option<IpAddr>, now: Option<IpAddr>) {
        let held = &mut self.index().held;
        before.inspect(|&address| held.remove(address, name));
        now.inspect(|&address| held.add(address, name));
    }

    fn replace(&self, name: &str, seed: u64, encounter: Option<&str>, lease: Option<Arc<Lease>>) -> Result<(), Close> {
        let mut index = self.index();
        // A reload may have taken the encounter out of the catalog.
        let encounter = encounter.filter(|_| ledger_room::mode(&self.context.catalog.get(), encounter).is_ok());
        let source = || {
            let source = self.new_source(encounter)?;
            self.context.persistence.store.as_ref().inspect(|store| store.tokens.transfer(seed, source.setup().seed));
            Ok(source)
        };
        self.open(&mut index, name, source, RESTART_WAIT, lease)?;
        self.count_closed(&mut index);
        Ok(())
    }
}

impl RecoveryTarget for RoomRegistry {
    fn hold(&self, name: &str) -> bool {
        let mut index = self.index();
        !index.is_taken(name) && index.loading.insert(name.to_owned(), Vec::new()).is_none()
    }

    fn finish(&self, name: &str, room: Option<RecoveredRoom>) {
        let mut index = self.index();
        let waiting = index.loading.remove(name);
        if let Some(RecoveredRoom { sim, storage }) = room {
            self.spawn(&mut index, name.to_owned(), RoomSource::Recovered(Box::new(sim)), Some(storage), DEFAULT_WAIT);
        }
        drop(index);
        // Refusing a client starts a task, and this thread belongs to no runtime.
        let _entered = self.runtime.enter();
        waiting.into_iter().flatten().for_each(|client| self.route(client));
    }
}
