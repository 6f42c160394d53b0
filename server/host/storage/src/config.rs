//! The settings for journals and replays.

use std::time::Duration;

use crate::folder::Writer;

/// What is kept in the data folder, and how much of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[warn(missing_docs)]
pub struct Storage {
    /// Whether to keep journals. Without them there is no recovery and there are no replays, and earlier files are left
    /// as they are.
    pub journals: bool,
    /// A journal that has grown by this much starts anew from a snapshot. In mid-fight it may grow twice as much.
    pub journal_bytes: u64,
    /// The most disk space for all replays together. With 0, none are kept.
    pub replay_bytes: u64,
    /// How long a replay is kept.
    pub replay_age: Duration,
    /// The URL of a store that several servers share, such as `s3://bucket/prefix` or `file:///mnt/ledger`. A bucket's
    /// credentials and settings come from the environment.
    pub store: Option<String>,
    #[doc(hidden)]
    pub store_timing: Timing,
    #[doc(hidden)]
    pub writer: Writer,
}

impl Default for Storage {
    fn default() -> Self {
        Self {
            journals: true,
            journal_bytes: 4 << 20,
            replay_bytes: 1 << 30,
            replay_age: Duration::from_hours(30 * 24),
            store: None,
            store_timing: Timing::default(),
            writer: Writer::default(),
        }
    }
}

/// Every server on one store must have the same lease. Only tests change these.
#[derive(Clone, Copy, Debug)]
pub struct Timing {
    /// A server that has written nothing for this long may lose its rooms.
    pub lease: Duration,
    /// How long a room that no server has waits for a player.
    pub abandon_after: Duration,
}

impl Default for Timing {
    fn default() -> Self {
        Self { lease: Duration::from_secs(6), abandon_after: Duration::from_mins(5) }
    }
}
