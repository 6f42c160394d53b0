//! Serves rooms over QUIC and WebTransport. `docs/operators/server.md` is the manual.
//!
//! [`Host::start`] runs a whole server from a [`Config`]. A [`Service`] is the rooms alone, on any byte stream.
//!
//! This crate only builds the host's parts and connects them. Each part is a crate that owns its state and its
//! metrics, and depends only on those below it:
//!
//! ```text
//! operations   health, metrics, the admin API, the page, reloads, result delivery, Agones
//! rooms        the registry, a room's task, sessions, authentication, overload control
//! transport    QUIC, WebTransport and TLS           storage   journals, replays, results
//! common       the error type, the shutdown phase, the server's key
//! ```

#![warn(missing_docs, unreachable_pub)]

mod bare;
mod config;
mod host;
mod service;

pub use config::{Config, Limits};
pub use host::Host;
pub use ledger_host_common::Error;
pub use ledger_host_operations::agones::Agones;
pub use ledger_host_operations::delivery::Results;
pub use ledger_host_operations::web::Web;
pub use ledger_host_storage::Storage;
pub use ledger_host_transport::tls::Identity;
pub use service::Service;
// The `ledger` command, the benchmarks and the tests need these. They are not part of the API.
#[doc(hidden)]
pub use {bare::bare_endpoint, ledger_host_operations::web::ReplayPage, ledger_host_storage::Writer};
