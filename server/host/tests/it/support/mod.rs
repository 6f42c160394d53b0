//! A server to test against, and ways to wait for things that do not depend on how long they take.

pub mod backend;
pub mod browser;
pub mod data_folder;
pub mod disk;
pub mod hook;
pub mod operator;
pub mod store;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use ledger_client::{Client, Connector, Error, Trust};
use ledger_host::{Config, Host, Service};
use ledger_lang::{Catalog, Memory, compile};
use ledger_wire::*;
use tempfile::TempDir;

pub const TIMEOUT: Duration = Duration::from_secs(120);

pub fn catalog(entry: &str, files: &[(&str, &str)]) -> Arc<Catalog> {
    let checked = compile(entry, &Memory::new(files.iter().copied()));
    Arc::new(checked.value.unwrap_or_else(|| panic!("{}", checked.diagnostics.render(false))))
}

pub fn duel() -> Arc<Catalog> {
    catalog("duel.ledger", &[("duel.ledger", include_str!("duel.ledger"))])
}

pub struct Server {
    pub host: Host,
    pub connector: Connector,
    pub data: TempDir,
}

impl Server {
    pub fn start() -> Self {
        Self::with(duel(), |_| {})
    }

    pub fn with(catalog: Arc<Catalog>, adjust: impl FnOnce(&mut Config)) -> Self {
        let data = tempfile::tempdir().unwrap();
        let mut config = Config::new(data.path());
        (config.limits.hello_timeout, config.overload_control) = (TIMEOUT, false);
        adjust(&mut config);
        let host = Host::start(catalog, config).unwrap();
        Self { connector: connector(&host, host.ca_path().unwrap()), host, data }
    }

    pub async fn enter(&self, hello: Hello) -> Result<Client, Error> {
        with_timeout(self.connector.connect(hello)).await
    }

    pub async fn join(&self, room: &str, player: &str) -> Client {
        self.enter(Hello::join(room, player)).await.unwrap()
    }

    pub async fn refusal(&self, hello: Hello) -> Option<CloseCode> {
        self.enter(hello).await.unwrap_err().close_code()
    }

    pub async fn until_metric(&self, name: &str, value: u64) {
        until_metric(self.host.service(), name, value).await;
    }
}

/// Its clients end with their connection, so that a test sees why.
pub fn connector(host: &Host, ca: &Path) -> Connector {
    Connector::new(host.address(), &Trust::from_pem_file(ca).unwrap())
        .unwrap()
        .timeout(TIMEOUT)
        .reconnect_for(Duration::ZERO)
}

/// Joins over a pipe that holds so many bytes.
pub async fn join_in_memory(service: &Service, room: &str, player: &str, capacity: usize) -> Client {
    let (ours, theirs) = tokio::io::duplex(capacity);
    service.serve(theirs);
    let mut client = Client::over(ours, Hello::join(room, player));
    with_timeout(client.ready()).await.unwrap();
    client
}

pub async fn with_timeout<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(TIMEOUT, future).await.expect("it never happened")
}

/// A metric that has yet to be counted is 0.
pub fn metric(service: &Service, name: &str) -> u64 {
    let (text, start) = (service.metrics(), format!("ledger_{name} "));
    text.lines().find_map(|line| line.strip_prefix(&start)).map_or(0, |value| value.parse().unwrap())
}

pub async fn until_metric(service: &Service, name: &str, value: u64) {
    with_timeout(async {
        while metric(service, name) != value {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    })
    .await;
}

/// Takes frames until the condition holds, and gives the events that they brought.
pub async fn until(client: &mut Client, holds: impl Fn(&Client) -> bool) -> Vec<(Tick, Event)> {
    let mut events = Vec::new();
    let taking = async {
        loop {
            while let Some(update) = client.try_next().unwrap() {
                events.extend(event(update));
            }
            if holds(client) {
                break;
            }
            events.extend(client.next_frame().await.unwrap().into_iter().filter_map(event));
        }
    };
    with_timeout(taking).await;
    events
}

fn event(update: Update) -> Option<(Tick, Event)> {
    if let Update::Event { tick, event } = update { Some((tick, event)) } else { None }
}

/// Waits for one more hash, and checks that none has failed.
pub async fn assert_in_sync(client: &mut Client) {
    let checks = client.stats().hash_checks;
    until(client, |client| client.stats().hash_checks > checks).await;
    assert_eq!(client.stats().desyncs, 0);
}

pub async fn end_of(client: &mut Client) -> Error {
    with_timeout(async {
        loop {
            if let Err(error) = client.next().await {
                break error;
            }
        }
    })
    .await
}

pub fn me(client: &Client) -> EntityId {
    client.view().me().unwrap().id()
}

pub fn ability(client: &Client, name: &str) -> AbilityId {
    client.replica().summary().find_ability(name).unwrap()
}

pub async fn act(client: &mut Client, name: &str, aim: impl Into<Aim>) -> Verdict {
    let intent = Intent::act(ability(client, name), aim);
    with_timeout(client.ask(intent)).await.unwrap()
}

pub fn health(client: &Client, entity: EntityId) -> Micros {
    client.view().entity(entity).unwrap().damage_pool().unwrap().value / MILLION
}
