//! The clients that are connected to a room: seating them, reading their commands and sending their frames.

mod client;
mod metrics;
mod pacer;
mod rate_limit;
mod sessions;
mod tickets;

pub(crate) use self::metrics::SessionMetrics;
pub(crate) use self::pacer::SendSchedule;
pub(crate) use self::sessions::{PendingClient, SessionContext, Sessions};
pub use self::tickets::Tickets;
