//! Serves rooms over QUIC and WebTransport. `docs/operators/server.md` is the manual.
//!
//! A [`Host`] is threads, listeners and a certificate around a [`Service`], which serves rooms on any byte stream.
//! A connection has a task of its own only until its hello, and again for its last words. In between, its room's
//! task reads and writes it.

mod addresses;
mod agones;
mod budget;
mod clock;
mod config;
mod congestion;
mod content;
mod directory;
mod error;
mod gate;
mod health;
mod host;
mod http;
mod lifecycle;
mod link;
mod load;
mod metrics;
mod port;
mod quic;
mod reload;
mod results;
mod room;
mod secrets;
mod service;
mod storage;
mod threads;
mod tls;
mod web;
mod web_client;
mod webtransport;

pub use agones::Agones;
pub use config::{Config, Limits};
pub use error::Error;
pub use host::{Host, bare_endpoint};
pub use port::Port;
pub use results::Results;
pub use service::Service;
pub use storage::{Storage, Writer};
pub use tls::Identity;
pub use web::{ReplayPage, Web};
