//! What outlasts the process: journals, replays, results and used tokens. `docs/operators/recovery.md` is the manual.
//!
//! A room writes through its [`RoomStorage`], which makes every file call on another thread, and its results appear in
//! the [`Outbox`]. The layout of the data folder is private to this crate, which knows nothing of connections or of a
//! room's task.

#![warn(unreachable_pub)]

mod character;
mod config;
mod crash_marker;
mod fight_id;
mod folder;
mod journal;
mod journal_file;
mod meter;
mod metrics;
mod outbox;
mod progress;
mod recording;
mod recovery;
mod remote;
mod replays;
mod report;
mod result;
mod retention;
mod room_files;
mod room_storage;
mod room_store;
mod store;
mod syncer;
mod take_up;
mod used_tokens;
mod workers;

pub use character::resolve_character;
pub use config::Storage;
pub use fight_id::{catalog_hash, fight_id};
pub use folder::{FolderLock, Writer};
pub use meter::MeterTotals;
pub use metrics::StorageMetrics;
pub use outbox::{Outbox, OutboxConfig, OutboxMetrics, ReportName, flush_outbox, run_flusher};
pub use recovery::{RecoveredRoom, Recovery, RecoveryTarget};
pub use remote::{Lease, StoreError, StoreMetrics};
pub use report::{Report, ReportKind};
pub use room_storage::RoomStorage;
pub use room_store::{RoomStore, SharedStore};
pub use take_up::{Claimed, claim_room, start_sweeping};
pub use used_tokens::{TokenId, UsedTokens};
pub use workers::StorageWorkers;
