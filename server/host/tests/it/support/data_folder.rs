//! A server that can be killed and started again on the same folder.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use ledger_client::Client;
use ledger_host::{Config, Host};
use ledger_lang::Catalog;
use ledger_wire::*;
use tempfile::TempDir;

use crate::support::*;

pub struct DataFolder {
    pub config: Config,
    pub catalog: Arc<Catalog>,
    _data: TempDir,
}

impl DataFolder {
    /// Its rooms wait longer than any test lasts.
    pub fn new() -> Self {
        let data = tempfile::tempdir().unwrap();
        let mut config = Config::new(data.path());
        config.overload_control = false;
        config.limits.grace = Duration::from_secs(3_600);
        config.limits.hello_timeout = config.limits.grace;
        Self { config, catalog: duel(), _data: data }
    }

    /// Dropping the host stands in for a kill.
    pub fn start(&self) -> Host {
        Host::start(self.catalog.clone(), self.config.clone()).unwrap()
    }

    pub fn path(&self, within: &str) -> PathBuf {
        self.config.data.join(within)
    }

    pub fn files(&self, within: &str) -> Vec<PathBuf> {
        let mut paths: Vec<_> = fs::read_dir(self.path(within)).unwrap().map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        paths
    }
}

pub async fn enter(host: &Host, hello: Hello) -> Client {
    let (ours, theirs) = tokio::io::duplex(1 << 20);
    host.service().serve(theirs);
    let mut client = Client::over(ours, hello);
    with_timeout(client.ready()).await.unwrap();
    client
}

pub async fn come_back(host: &Host, earlier: &Client, player: &str) -> Client {
    let welcome = earlier.replica().welcome().unwrap();
    let mut hello = Hello::join(&*welcome.room, player);
    hello.resume = welcome.resume();
    enter(host, hello).await
}

/// Returns Ada and Bo, who is her enemy and has been poked once.
pub async fn join_two(host: &Host, room: &str) -> (Client, Client) {
    let (mut ada, bo) = (enter(host, Hello::join(room, "Ada")).await, enter(host, Hello::join(room, "Bo")).await);
    assert_eq!(act(&mut ada, "Poke", me(&bo)).await, Verdict::Done);
    (ada, bo)
}

pub async fn health_in(host: &Host, room: &str, of: &Client) -> Micros {
    health(&enter(host, Hello::watch(room)).await, me(of))
}

pub async fn eventually(holds: impl Fn() -> bool) {
    with_timeout(async {
        while !holds() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    })
    .await;
}
