//! Runs quinn-proto on a UDP socket, with no task for a connection. It knows nothing of Ledger's protocol.

mod connection;
mod driver;
#[cfg(target_os = "linux")]
mod sendmmsg;
mod socket;
mod stream;
mod timers;

pub(crate) use self::driver::Endpoint;
pub use self::driver::SendBatch;
pub(crate) use self::stream::{Connection, Stream};
