//! What outlasts the process: journals, replays and results. `docs/operators/recovery.md` is the manual.
//!
//! A room writes through its [`Journal`], and puts each result in the [`Outbox`] with a [`Claim`]. The layout of the
//! data folder is private to this crate, which knows nothing of connections or of a room's task.

#![warn(unreachable_pub)]

mod config;
mod fight_id;
mod folder;
mod journal;
mod journal_file;
mod metrics;
mod outbox;
mod recovery;
mod replays;
mod retention;
mod store;
mod syncer;
mod workers;

pub use config::Storage;
pub use fight_id::fight_id;
pub use folder::{FolderLock, Writer};
pub use journal::Journal;
pub use metrics::StorageMetrics;
pub use outbox::{Claim, Outbox, OutboxConfig, OutboxMetrics, ResultName, flush_outbox, run_flusher, settle_claims};
pub use recovery::{RecoveredRoom, recover_all};
pub use store::JournalStore;
pub use workers::StorageWorkers;
