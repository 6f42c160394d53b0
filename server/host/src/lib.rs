//! Serves rooms over QUIC. `docs/server.md` is the manual.
//!
//! A [`Host`] is threads, listeners and a certificate around a [`Service`], which serves rooms on any byte stream.
//! A connection has a task of its own only until its hello, and again for its last words. In between, its room's
//! task reads and writes it.

mod addresses;
mod budget;
mod clock;
mod config;
mod congestion;
mod directory;
mod error;
mod gate;
mod host;
mod http;
mod link;
mod metrics;
mod quic;
mod room;
mod secrets;
mod service;
mod storage;
mod tls;

pub use config::{Config, Limits};
pub use error::Error;
pub use host::Host;
pub use service::Service;
pub use storage::{Storage, Writer};
pub use tls::Identity;
