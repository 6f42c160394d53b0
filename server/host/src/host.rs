//! A whole server: it builds each part in turn, and stops them in the right order.

use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use ledger_host_common::{Error, Lifecycle, PLAIN_STACK_BYTES, Phase, ServerKey, ThreadPool};
use ledger_host_operations::agones::AgonesTask;
use ledger_host_operations::delivery::{Backend, Delivery};
use ledger_host_operations::reload::{CatalogReloader, ReloadMetrics, Reloader, watch_catalog, watch_certificates};
use ledger_host_operations::web::{Api, Site};
use ledger_host_operations::{AdminSecret, MetricsExporter, http, open_store};
use ledger_host_rooms::{Authenticator, CurrentCatalog, Persistence, Tickets, control_overload};
use ledger_host_storage::{
    FolderLock, Outbox, OutboxMetrics, Recovery, RoomStore, SharedStore, StorageMetrics, StorageWorkers, StoreMetrics,
    UsedTokens, run_flusher, start_sweeping,
};
use ledger_host_transport::origins::Origins;
use ledger_host_transport::tls::Certificates;
use ledger_host_transport::{QuicServer, QuicSocket};
use ledger_lang::Catalog;
use ledger_sim::limits::STACK_BYTES;

use crate::config::Config;
use crate::service::{Service, ServiceParts};

/// There may be a thread for each room that waits for the disk, and none goes deep.
const DISK_STACK_BYTES: usize = 512 << 10;

/// A running server. Dropping it stops it without telling its clients; [`Host::shutdown`] tells them why.
pub struct Host {
    service: Service,
    quic: QuicServer,
    address: SocketAddr,
    http_address: Option<SocketAddr>,
    certificates: Arc<Certificates>,
    reloader: Arc<Reloader>,
    delivery: Delivery,
    agones: Option<AgonesTask>,
    // These are dropped in order: requests to rooms stop, the store hears no more, rooms stop writing, their files are
    // synced, and the data folder is unlocked.
    site: Option<Site>,
    control: ThreadPool,
    _store_thread: Option<ThreadPool>,
    _room_threads: ThreadPool,
    _disk_threads: ThreadPool,
    store: Arc<RoomStore>,
    storage: Option<StorageWorkers>,
    _lock: FolderLock,
}

impl Host {
    /// Starts a server, and returns once every room is back. It runs on threads of its own, so the caller needs no runtime.
    pub fn start(catalog: Arc<Catalog>, config: Config) -> Result<Self, Error> {
        // Credentials are read first, so that a mistake in them binds no port and creates no file.
        let credentials = config.credentials();
        let authenticator = Arc::new(Authenticator::new(credentials.read_verifier()?));
        let admin_secret = Arc::new(AdminSecret::new(credentials.read_admin_secret()?));
        let backend = Backend::load(&config.results, &catalog)?;

        let objects = config.storage.store.as_deref().map(open_store).transpose()?;

        // Operations have a thread of their own, so that they never delay a step and still answer if rooms are stuck.
        let threads = config.threads.or_else(|| std::thread::available_parallelism().ok());
        let _room_threads = ThreadPool::start("ledger", threads.map_or(1, NonZeroUsize::get), STACK_BYTES)?;
        let control = ThreadPool::start("ledger-control", 1, PLAIN_STACK_BYTES)?;
        let _disk_threads = ThreadPool::start("ledger-disk", 1, DISK_STACK_BYTES)?;
        let runtime = _room_threads.handle().clone();
        let _entered = runtime.enter();

        // The listeners are bound now, so that a taken port stops the start before any room is loaded.
        let socket = QuicSocket::bind(config.listen)?;
        let address = socket.address();
        let (listener, http_address) = config.http.map(|it| http::bind(it, control.handle())).transpose()?.unzip();
        let mut site = Site::of_server(&config.web, config.watch, address)?;
        let page = site.as_ref().map(|site| site.address);
        let origins = Arc::new(Origins::new(&config.web.origins, config.identity.names(), page)?);
        let _lock = FolderLock::acquire(&config.data)?;
        let certificates = Arc::new(Certificates::load(&config.identity.clone().including(address), &config.data)?);
        let key = ServerKey::open(&config.data)?;
        let mut quic = QuicServer::open(socket, certificates.clone(), &key)?;
        config.web.check_dial()?;

        // The watchers start before recovery, so that a file saved meanwhile is not missed.
        let (mut registry, lifecycle) = (MetricsExporter::registry(), Lifecycle::default());
        let (catalog, metrics) = (Arc::new(CurrentCatalog::new(catalog)), ReloadMetrics::new(&mut registry));
        let catalog_reloader =
            config.content.clone().map(|path| CatalogReloader::new(path, catalog.clone(), metrics.clone()));
        let reloader = Arc::new(Reloader {
            certificates: certificates.clone(),
            credentials,
            authenticator: authenticator.clone(),
            admin_secret,
            catalog: catalog_reloader.map(Arc::new),
            metrics,
        });
        start_watchers(&reloader, config.watch, &control)?;

        // Results are sent from now on. Those that a crash left in doubt are settled as their rooms are loaded.
        let outbox = Outbox::open(&config.data, config.outbox(), OutboxMetrics::new(&mut registry))?;
        control.handle().spawn(run_flusher(outbox.clone()));
        let has_next_start = config.has_next_start();
        let delivery = Delivery::start(
            outbox.clone(),
            backend,
            &config.results,
            has_next_start || objects.is_some(),
            lifecycle.clone(),
            control.handle(),
        );
        let metrics = StorageMetrics::new(&mut registry);
        let tokens = UsedTokens::open(&config.data, config.storage.writer.clone())?;
        let storage = config
            .storage
            .journals
            .then(|| StorageWorkers::start(&config.data, config.storage, outbox.clone(), metrics))
            .transpose()?;
        let _store_thread =
            objects.as_ref().map(|_| ThreadPool::start("ledger-store", 1, PLAIN_STACK_BYTES)).transpose()?;
        let (metrics, ticket_key) = (StoreMetrics::new(&mut registry), Tickets::secret_of(&key));
        let shared = objects.zip(_store_thread.as_ref()).map(|(objects, thread)| SharedStore {
            objects,
            ticket_key,
            metrics,
            runtime: thread.handle().clone(),
        });
        let store = RoomStore::new(outbox.clone(), storage.as_ref(), tokens, _disk_threads.handle().clone())
            .sharing(shared, &config.data)?;

        let persistence =
            Persistence { store: Some(store.clone()), rooms_are_saved: storage.is_some() && has_next_start };
        let tickets = Tickets::with_secret(store.shared_ticket_key().unwrap_or(&ticket_key));
        let is_for_designer =
            config.watch && config.token_keys.is_empty() && page.is_some_and(|it| it.ip().to_canonical().is_loopback());
        let parts = ServiceParts {
            catalog,
            authenticator,
            lifecycle,
            persistence,
            tickets,
            is_tracing: is_for_designer,
            registry,
        };
        let service = Service::assemble(parts, &config.limits);
        if config.overload_control {
            control.handle().spawn(control_overload(service.rooms.clone()));
        }

        // Players are admitted while rooms load. All else waits, since it speaks for the server as a whole.
        let rooms = &*service.rooms;
        let recovery = Recovery::plan(store.clone(), &_lock, rooms)?;
        quic.accept(service.connections.clone(), origins.clone(), service.handler.clone());
        rooms.restore(|| recovery.run(rooms.catalog().get(), rooms))?;
        ledger_host_common::release_free_memory();
        start_sweeping(&store, runtime.clone());

        if let Some(site) = &mut site {
            let api = Api {
                rooms: service.rooms.clone(),
                certificates: certificates.clone(),
                origins,
                dial: config.web.dial,
                is_for_designer,
                needs_token: !config.token_keys.is_empty(),
                players: address,
            };
            open_page(site, api);
        }
        if let Some(listener) = listener {
            let exporter = service.exporter.clone();
            control.handle().spawn(http::serve(listener, service.health(), exporter, outbox, reloader.clone()));
        }
        let agones = config
            .agones
            .map(|it| AgonesTask::start(it, service.health(), certificates.clone(), control.handle()))
            .transpose()?;
        Ok(Self {
            service,
            quic,
            address,
            http_address,
            certificates,
            reloader,
            delivery,
            agones,
            site,
            control,
            _room_threads,
            _disk_threads,
            _store_thread,
            store,
            storage,
            _lock,
        })
    }

    /// Returns the address at which players connect.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Returns the address of the health checks, the metrics and the admin API.
    pub fn http_address(&self) -> Option<SocketAddr> {
        self.http_address
    }

    /// Returns the address of the page.
    pub fn web_address(&self) -> Option<SocketAddr> {
        self.site.as_ref().map(|site| site.address)
    }

    /// Returns the file that clients must trust, unless the certificate is the operator's own.
    pub fn ca_path(&self) -> Option<&Path> {
        self.certificates.authority_path()
    }

    /// Returns the server's rooms.
    pub fn service(&self) -> &Service {
        &self.service
    }

    /// Reads the catalog, the certificate, the token keys and the admin secret again. One that cannot be used stays as
    /// it was, and the log says why. Returns whether all were reloaded.
    pub async fn reload(&self) -> bool {
        let reloader = self.reloader.clone();
        let reloading = self.control.handle().spawn_blocking(move || reloader.reload());
        reloading.await.is_ok_and(|problems| problems.is_empty())
    }

    /// Saves every room, closes every client with a reason, gives results a bounded time to be delivered, and stops.
    pub async fn shutdown(mut self) {
        let (rooms, delivery, store) = (self.service.rooms.clone(), self.delivery.clone(), self.store.clone());
        let delivering = self.control.handle().spawn(async move {
            rooms.all_closed().await;
            store.settle().await;
            delivery.finish().await;
            store.stop().await;
        });
        let (service, closing, agones) = (self.service.clone(), self.quic.close(), self.agones.take());
        let stopping = self.control.handle().spawn(async move {
            service.shutdown().await;
            service.rooms.all_closed().await;
            closing.await;
            delivering.await.ok();
            if let Some(agones) = agones {
                agones.finish().await;
            }
        });
        stopping.await.ok();
        if let Some(storage) = self.storage.as_ref().filter(|_| self.service.rooms.phase() == Phase::Hurrying) {
            storage.hurry();
        }
    }
}

fn start_watchers(reloader: &Reloader, watches_catalog: bool, control: &ThreadPool) -> Result<(), Error> {
    control.handle().spawn(watch_certificates(reloader.certificates.clone(), reloader.metrics.clone()));
    control.handle().spawn(reloader.watch_credentials());
    if watches_catalog {
        let catalog = reloader.catalog.clone().ok_or(Error::Needs { flag: "--watch", needs: "--content FILE" })?;
        control.handle().spawn(watch_catalog(catalog));
    }
    Ok(())
}

fn open_page(site: &mut Site, api: Api) {
    let certificates = api.certificates.clone();
    site.open(api.routes());
    tracing::info!("the page is at {}", site.link());
    if certificates.pins(SystemTime::now()).is_empty() {
        tracing::warn!("browsers cannot pin this certificate, so they connect only if they trust its authority");
    }
}
