//! A whole server: its threads, its listeners and its rooms.

use std::fs;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use ledger_lang::Catalog;
use ledger_sim::limits::STACK_BYTES;
use ledger_wire::{Close, CloseCode};
use quinn::Endpoint;
use tokio::runtime::{Builder, Runtime};

use crate::gate::{self, Gate};
use crate::secrets::Secrets;
use crate::storage::{Keeper, Lock};
use crate::tls::Certificates;
use crate::{Config, Error, Identity, Service, http, quic};

/// How long the last packets are given to leave.
const LINGER: Duration = Duration::from_millis(500);

/// A running server. Dropping it stops it without a word to its clients; [`Host::shutdown`] tells them why.
pub struct Host {
    service: Service,
    endpoint: Endpoint,
    address: SocketAddr,
    http_address: Option<SocketAddr>,
    certificates: Arc<Certificates>,
    // Dropped in this order: rooms stop writing, their files are synced, and the folder is let go.
    threads: Threads,
    _keeper: Option<Keeper>,
    _lock: Lock,
}

impl Host {
    /// Returns once it listens. It runs on threads of its own, one a core, so the caller needs no runtime.
    pub fn start(catalog: Arc<Catalog>, config: Config) -> Result<Self, Error> {
        let verifier = gate::verifier(&config)?;
        let threads = Threads::start()?;
        let handle = threads.runtime().handle().clone();
        let _entered = handle.enter();

        let udp = |cause| Error::Listen { protocol: "UDP", address: config.listen, cause };
        let socket = quic::bind(config.listen).map_err(udp)?;
        let address = socket.local_addr().map_err(udp)?;
        let (listener, http_address) = config.http.map(http::bind).transpose()?.unzip();
        prepare_data_folder(&config.data)?;
        let _lock = Lock::take(&config.data)?;
        let certificates = Arc::new(Certificates::load(&naming(config.identity, address), &config.data)?);
        let secrets = Secrets::open(&config.data)?;
        let endpoint = quic::endpoint(socket, certificates.clone(), &secrets).map_err(udp)?;

        let service = Service::behind(Gate { verifier, secrets }, catalog, config.limits);
        let _keeper = service.keep_rooms_in(&config.data, config.storage)?;
        tokio::spawn(quic::accept(endpoint.clone(), service.clone()));
        if let Some(listener) = listener {
            tokio::spawn(http::serve(listener, service.clone()));
        }
        Ok(Self { service, endpoint, address, http_address, certificates, threads, _keeper, _lock })
    }

    /// Where players connect.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn http_address(&self) -> Option<SocketAddr> {
        self.http_address
    }

    /// The file that clients must trust. None with an operator's own certificate.
    pub fn ca_path(&self) -> Option<&Path> {
        self.certificates.authority_path()
    }

    pub fn service(&self) -> &Service {
        &self.service
    }

    /// Closes every client with a reason, and stops.
    pub async fn shutdown(self) {
        let (service, endpoint) = (self.service.clone(), self.endpoint.clone());
        let stopping = self.threads.runtime().spawn(async move {
            service.shutdown().await;
            service.rooms_closed().await;
            let close = Close::from(CloseCode::ShuttingDown);
            endpoint.close(close.code.code().into(), close.text.as_bytes());
            tokio::time::timeout(LINGER, endpoint.wait_idle()).await.ok();
        });
        stopping.await.ok();
    }
}

/// A runtime that may be dropped from async code.
struct Threads(Option<Runtime>);

impl Threads {
    fn start() -> Result<Self, Error> {
        let mut builder = Builder::new_multi_thread();
        builder.thread_name("ledger").thread_stack_size(STACK_BYTES).enable_all();
        Ok(Self(Some(builder.build().map_err(Error::Threads)?)))
    }

    fn runtime(&self) -> &Runtime {
        self.0.as_ref().expect("only a drop takes the runtime")
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            // Waiting is not allowed on a thread that runs async code, as the caller's may.
            std::thread::scope(|scope| _ = scope.spawn(|| drop(runtime)));
        }
    }
}

fn prepare_data_folder(path: &Path) -> Result<(), Error> {
    let probe = fs::create_dir_all(path).and_then(|()| tempfile::tempfile_in(path));
    probe.map(drop).map_err(|cause| Error::DataFolder { path: path.to_owned(), cause })
}

/// Clients will dial the address that is listened on, so the local authority certifies it unasked.
fn naming(mut identity: Identity, address: SocketAddr) -> Identity {
    if let Identity::Local { names } = &mut identity
        && !address.ip().is_unspecified()
    {
        names.push(address.ip().to_string());
    }
    identity
}
