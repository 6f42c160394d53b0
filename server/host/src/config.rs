//! What an operator chooses.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use crate::{Identity, Storage};

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Config {
    /// UDP, for players.
    pub listen: SocketAddr,
    /// TCP, for health and metrics.
    pub http: Option<SocketAddr>,
    /// Made if it is not there.
    pub data: PathBuf,
    pub storage: Storage,
    pub identity: Identity,
    pub limits: Limits,
}

impl Config {
    /// A free port on loopback, no HTTP, and the local authority.
    pub fn new(data: impl Into<PathBuf>) -> Self {
        Self {
            listen: (Ipv4Addr::LOCALHOST, 0).into(),
            http: None,
            data: data.into(),
            storage: Storage::default(),
            identity: Identity::Local { names: Vec::new() },
            limits: Limits::default(),
        }
    }
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// Those in their handshake or their farewell included.
    pub connections: u16,
    pub rooms: usize,
    /// From a connection's first packet to the end of its hello.
    pub hello_timeout: Duration,
    /// What may wait for a client's stream to take it, beside one snapshot.
    pub backlog_bytes: usize,
    /// How long a seat is held for a player whose connection was lost.
    pub grace: Duration,
    pub room: ledger_sim::Limits,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            connections: 4_096,
            rooms: 1_024,
            hello_timeout: Duration::from_secs(10),
            backlog_bytes: 256 << 10,
            grace: Duration::from_secs(30),
            room: ledger_sim::Limits::default(),
        }
    }
}
