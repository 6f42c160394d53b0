//! Ledger's messages, their codec, and the [`Replica`] that a server's messages build. There is no I/O here.
//!
//! A client writes [`ClientMessage::encode`]d bytes to one reliable stream. It pushes what it reads into a
//! [`Splitter`], and gives each whole message to [`Replica::apply`]. `docs/clients/protocol.md` has the bytes.

#![warn(missing_docs, unreachable_pub)]

mod close;
mod codec;
mod codes;
mod event;
#[doc(hidden)]
pub mod extras;
#[doc(hidden)]
pub mod fact;
mod fact_header;
#[doc(hidden)]
pub mod frame;
mod framing;
mod ids;
pub mod limits;
mod message;
mod number;
mod numbered;
mod prediction;
mod replica;
mod state;
mod summary;
mod timeline;
mod verdict;

pub use close::Close;
pub use codec::WireError;
pub use codes::*;
pub use event::*;
pub use framing::{Splitter, put_datagram};
pub use ids::*;
pub use message::*;
#[doc(hidden)]
pub use prediction::{Predictor, Time};
pub use replica::{Entity, Figures, Obstacles, Replica, Update, View};
pub use state::*;
pub use summary::*;
pub use verdict::{Refused, Verdict};

/// What a native client offers in its TLS handshake. It stays the same across versions.
pub const ALPN: &[u8] = b"ledger";

/// The version that a [`Hello`] names.
pub const PROTOCOL_VERSION: u32 = 1;
