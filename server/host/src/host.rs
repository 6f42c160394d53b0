//! A whole server: its threads, its listeners and its rooms.

use std::fs;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use ledger_lang::Catalog;
use ledger_wire::{Close, CloseCode};
use quinn::Endpoint;
use tokio::task::JoinHandle;

use crate::gate::{self, Gate};
use crate::lifecycle::Phase;
use crate::reload::Reloader;
use crate::results::{Backend, Dispatch};
use crate::secrets::Secrets;
use crate::storage::{Keeper, Lock};
use crate::threads::Threads;
use crate::tls::{self, Certificates};
use crate::web::{Api, Origins, Site};
use crate::{Config, Error, Identity, Port, Service, agones, content, http, load, quic};

/// How long the last packets are given to leave.
const LINGER: Duration = Duration::from_millis(500);

/// A running server. Dropping it stops it without a word to its clients; [`Host::shutdown`] tells them why.
pub struct Host {
    service: Service,
    endpoint: Endpoint,
    address: SocketAddr,
    http_address: Option<SocketAddr>,
    certificates: Arc<Certificates>,
    reloader: Arc<Reloader>,
    results: Dispatch,
    /// It ends once it has told Agones that the server is over.
    agones: Option<JoinHandle<()>>,
    // Dropped in this order: nothing asks rooms anything, they stop writing, their files are synced, and the folder
    // is let go.
    site: Option<Site>,
    control: Threads,
    _workers: Threads,
    keeper: Option<Keeper>,
    _lock: Lock,
}

impl Host {
    /// Returns once it listens. It runs on threads of its own, so the caller needs no runtime.
    pub fn start(catalog: Arc<Catalog>, config: Config) -> Result<Self, Error> {
        let verifier = gate::verifier(&config)?;
        let admin_secret = http::AdminSecret::load(&config)?;
        let backend = Backend::load(&config.results)?;
        let (_workers, control) = (Threads::for_rooms(config.threads)?, Threads::for_control()?);
        let handle = _workers.handle().clone();
        let _entered = handle.enter();

        let udp = |cause| Error::Listen { protocol: "UDP", address: config.listen, cause };
        let socket = quic::bind(config.listen).map_err(udp)?;
        let address = socket.local_addr().map_err(udp)?;
        let (listener, http_address) = config.http.map(|it| http::bind(it, control.handle())).transpose()?.unzip();
        let mut site = Site::of_server(&config, address)?;
        let origins = Arc::new(Origins::new(&config, site.as_ref().map(|site| site.address))?);
        prepare_data_folder(&config.data)?;
        let _lock = Lock::take(&config.data)?;
        let certificates = Arc::new(Certificates::load(&naming(config.identity.clone(), address), &config.data)?);
        let secrets = Secrets::open(&config.data)?;
        let port = Port::default();
        let endpoint = quic::endpoint(socket, certificates.clone(), &secrets, Arc::new(port.clone())).map_err(udp)?;

        // A pod's folder and address end with it.
        let has_lasting_rooms = config.storage.journals && config.agones.is_none();
        let service =
            Service::behind(Gate::new(verifier, secrets), port, catalog, config.limits.clone(), has_lasting_rooms);
        let reloader = Arc::new(Reloader::new(service.clone(), certificates.clone(), admin_secret, config.clone()));
        let api = site.as_ref().map(|site| {
            let (service, certificates, origins) = (service.clone(), certificates.clone(), origins.clone());
            Api { service, certificates, origins, config: config.clone(), players: address, page: site.address }
                .routes()
        });
        let api = api.transpose()?;
        control.handle().spawn(tls::watch(certificates.clone(), service.clone()));
        let results = Dispatch::start(&service, &config, backend, control.handle())?;
        if config.overload_control {
            control.handle().spawn(load::govern(service.clone()));
        }
        if config.watch {
            control.handle().spawn(content::watch(service.clone(), config.content)?);
        }
        let keeper = service.keep_rooms_in(&config.data, config.storage)?;
        tokio::spawn(quic::accept(endpoint.clone(), service.clone(), origins));
        if let Some((site, api)) = site.as_mut().zip(api) {
            site.open(api);
            tracing::info!("the page is at {}", site.link());
            if certificates.pins(std::time::SystemTime::now()).is_empty() {
                tracing::warn!(
                    "browsers cannot pin this certificate, so they connect only if they trust its authority"
                );
            }
        }
        if let Some(listener) = listener {
            control.handle().spawn(http::serve(listener, service.clone(), reloader.clone()));
        }
        let agones =
            config.agones.map(|sidecar| agones::start(sidecar, service.clone(), control.handle())).transpose()?;
        Ok(Self {
            service,
            endpoint,
            address,
            http_address,
            certificates,
            reloader,
            results,
            agones,
            site,
            control,
            _workers,
            keeper,
            _lock,
        })
    }

    /// Where players connect.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn http_address(&self) -> Option<SocketAddr> {
        self.http_address
    }

    /// Where the page is served.
    pub fn web_address(&self) -> Option<SocketAddr> {
        self.site.as_ref().map(|site| site.address)
    }

    /// The file that clients must trust. None with an operator's own certificate.
    pub fn ca_path(&self) -> Option<&Path> {
        self.certificates.authority_path()
    }

    pub fn service(&self) -> &Service {
        &self.service
    }

    /// Reads the catalog, the certificate, the token keys and the admin secret again. One that cannot be used stays as
    /// it was, and the log says why. Tells whether all could be.
    pub async fn reload(&self) -> bool {
        let reloader = self.reloader.clone();
        let reloading = self.control.handle().spawn_blocking(move || reloader.reload());
        reloading.await.is_ok_and(|problems| problems.is_empty())
    }

    /// Saves every room, closes every client with a reason, gives results a bounded time to be delivered, and stops.
    pub async fn shutdown(mut self) {
        let (service, endpoint, agones) = (self.service.clone(), self.endpoint.clone(), self.agones.take());
        let results = self.control.handle().spawn(self.results.clone().finish());
        let stopping = self.control.handle().spawn(async move {
            service.shutdown().await;
            service.rooms_closed().await;
            let close = Close::from(CloseCode::ShuttingDown);
            endpoint.close(close.code.code().into(), close.text.as_bytes());
            tokio::time::timeout(LINGER, endpoint.wait_idle()).await.ok();
            results.await.ok();
            service.0.lifecycle.ended.send_replace(true);
            if let Some(agones) = agones {
                agones.await.ok();
            }
        });
        stopping.await.ok();
        if let Some(keeper) = self.keeper.as_ref().filter(|_| self.service.phase() == Phase::Hurrying) {
            keeper.hurry();
        }
    }
}

/// A server's port on loopback, with nothing behind it. It is public for the benchmarks' baseline alone.
#[doc(hidden)]
pub fn bare_endpoint(data: &Path, runtime: Arc<dyn quinn::Runtime>) -> Result<Endpoint, Error> {
    let Config { listen, identity, .. } = Config::new(data);
    let udp = |cause| Error::Listen { protocol: "UDP", address: listen, cause };
    let certificates = Arc::new(Certificates::load(&naming(identity, listen), data)?);
    quic::endpoint(quic::bind(listen).map_err(udp)?, certificates, &Secrets::open(data)?, runtime).map_err(udp)
}

fn prepare_data_folder(path: &Path) -> Result<(), Error> {
    let probe = fs::create_dir_all(path).and_then(|()| tempfile::tempfile_in(path));
    probe.map(drop).map_err(|cause| Error::DataFolder { path: path.to_owned(), cause })
}

/// Clients will dial the address that is listened on, so an authority certifies it unasked.
fn naming(mut identity: Identity, address: SocketAddr) -> Identity {
    if let Identity::Local { names } | Identity::Authority { names, .. } = &mut identity
        && !address.ip().is_unspecified()
    {
        names.push(address.ip().to_string());
    }
    identity
}
