//! The host's connections, from their first packet until they close. It knows nothing of rooms.
//!
//! [`Connections`] admits a client, reads its first message and passes its [`Link`] to a [`Handler`]. A link carries
//! messages over any [`Transport`]: raw QUIC, WebTransport or a plain byte stream. A connection has a task of its own
//! only until that first message, and again while it closes. In between, whoever holds the link polls it.

#![warn(unreachable_pub)]

mod addresses;
mod byte_stream;
mod connections;
mod endpoint;
mod link;
mod metrics;
pub mod origins;
mod quic;
mod repeater;
pub mod tls;
mod transport;

pub use addresses::{AddressCounts, AddressPermit, DEFAULT_CONNECTIONS_PER_ADDRESS};
pub use connections::{ConnectionLimits, Connections, Handler};
pub use endpoint::SendBatch;
pub use link::{Disconnect, Link};
pub use quic::{QuicServer, QuicSocket};
pub use transport::{Completion, Datagrams, PathInfo, Traffic, Transport};
