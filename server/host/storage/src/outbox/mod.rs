//! Fights' results. Each is a file in `results/`, whose extension tells whether it has been delivered.

mod claim;
mod flush;
mod index;
mod metrics;
mod name;
mod store;

pub use self::claim::{Claim, settle_claims};
pub use self::flush::{flush_outbox, run_flusher};
pub use self::metrics::OutboxMetrics;
pub use self::name::ResultName;
pub use self::store::{Outbox, OutboxConfig};
