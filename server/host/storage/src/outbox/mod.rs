//! Fights' results and players' departures, which are kept and delivered alike. Each is a file in `results/`, whose
//! extension tells whether it has been delivered.

mod claim;
mod fallback;
mod flush;
mod index;
mod metrics;
mod name;
mod store;

pub(crate) use self::claim::Claim;
pub(crate) use self::fallback::Fallback;
pub use self::flush::{flush_outbox, run_flusher};
pub use self::metrics::OutboxMetrics;
pub use self::name::ReportName;
pub use self::store::{Outbox, OutboxConfig};
