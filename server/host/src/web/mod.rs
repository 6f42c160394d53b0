//! The public listener: the page, and what it asks the server before it connects.

mod api;
mod listener;
mod origins;
mod page;
mod replay;

use std::net::{Ipv4Addr, SocketAddr};

use tokio::net::TcpListener;

pub(crate) use self::api::Api;
pub(crate) use self::origins::Origins;
pub use self::replay::ReplayPage;
use crate::threads::Threads;
use crate::{Config, Error, http};

/// What browsers are offered.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Web {
    /// TCP, for the page. If absent there is none, unless the server watches its catalog and listens on loopback.
    pub listen: Option<SocketAddr>,
    /// Pages elsewhere that may connect, such as `https://game.example`, or `*` for any.
    pub origins: Vec<String>,
    /// The `HOST:PORT` at which browsers reach the players' port, if not the page's host and the port's own number.
    pub dial: Option<String>,
}

/// A listener and its own thread, so that no number of visitors can delay a step or a health probe.
pub(crate) struct Site {
    pub address: SocketAddr,
    listener: Option<TcpListener>,
    threads: Threads,
}

impl Site {
    /// None for a server that has no page. `players` is where they connect.
    pub fn of_server(config: &Config, players: SocketAddr) -> Result<Option<Self>, Error> {
        match config.web.listen {
            Some(address) => Self::bind(address).map(Some),
            None if config.watch && players.ip().to_canonical().is_loopback() => {
                Self::bind(players).or_else(|_| Self::bind((players.ip(), 0).into())).map(Some)
            }
            None if config.web.dial.is_some() => Err(Error::Needs { flag: "--web-dial", needs: "--web ADDR" }),
            None => Ok(None),
        }
    }

    fn bind(address: SocketAddr) -> Result<Self, Error> {
        let threads = Threads::for_web()?;
        let (listener, address) = http::bind(address, threads.handle())?;
        Ok(Self { address, listener: Some(listener), threads })
    }

    /// Serves the page beside these routes, until it is dropped.
    pub fn open(&mut self, api: axum::Router) {
        if let Some(listener) = self.listener.take() {
            self.threads.handle().spawn(listener::serve(listener, page::beside(api)));
        }
    }

    /// For a browser on this machine.
    pub fn link(&self) -> String {
        let ip = if self.address.ip().is_unspecified() { Ipv4Addr::LOCALHOST.into() } else { self.address.ip() };
        format!("http://{}/", SocketAddr::new(ip, self.address.port()))
    }
}
