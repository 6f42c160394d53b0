//! The page's listener.

use std::net::{Ipv4Addr, SocketAddr};

use ledger_host_common::{Error, ThreadPool};
use ledger_sim::limits::STACK_BYTES;
use tokio::net::TcpListener;

use super::config::Web;
use super::page;
use crate::http::{self, listener};

const MAX_CONNECTIONS: usize = 1_024;

/// A listener and its own thread, so that no number of visitors can delay a step or a health probe.
pub struct Site {
    pub address: SocketAddr,
    listener: Option<TcpListener>,
    threads: ThreadPool,
}

impl Site {
    /// Binds the page's listener, or returns `None` if the server has no page. `players` is the players' address.
    pub fn of_server(config: &Web, is_watching: bool, players: SocketAddr) -> Result<Option<Self>, Error> {
        match config.listen {
            Some(address) => Self::bind(address).map(Some),
            None if is_watching && players.ip().to_canonical().is_loopback() => {
                Self::bind(players).or_else(|_| Self::bind((players.ip(), 0).into())).map(Some)
            }
            None if config.dial.is_some() => Err(Error::Needs { flag: "--web-dial", needs: "--web ADDR" }),
            None => Ok(None),
        }
    }

    pub(super) fn bind(address: SocketAddr) -> Result<Self, Error> {
        let threads = ThreadPool::start("ledger-web", 1, STACK_BYTES)?;
        let (listener, address) = http::bind(address, threads.handle())?;
        Ok(Self { address, listener: Some(listener), threads })
    }

    /// Serves the page beside these routes, until it is dropped.
    pub fn open(&mut self, api: axum::Router) {
        if let Some(listener) = self.listener.take() {
            self.threads.handle().spawn(listener::serve(listener, page::with_page(api), MAX_CONNECTIONS));
        }
    }

    /// Returns the URL for a browser on this machine.
    pub fn link(&self) -> String {
        let ip = if self.address.ip().is_unspecified() { Ipv4Addr::LOCALHOST.into() } else { self.address.ip() };
        format!("http://{}/", SocketAddr::new(ip, self.address.port()))
    }
}
