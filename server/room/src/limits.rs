//! A room's bounds and intervals.

use ledger_sim::STEPS_PER_SECOND;

/// How many spectators one room may have.
pub const MAX_SPECTATORS: usize = 1_024;
/// How many commands a client may send between two steps. It allows for a backlog that arrives at once after a stall.
pub const MAX_COMMANDS_PER_STEP: u32 = 256;
/// How long a seat is held for a player who has dropped, unless the host says otherwise.
pub const DEFAULT_GRACE_STEPS: u64 = 30 * STEPS_PER_SECOND;
/// How long the first player who is back in a recovered room waits for the others.
pub const RECOVERY_WAIT_STEPS: u64 = 5 * STEPS_PER_SECOND;
/// A client's request for another snapshot waits until this long after its last.
pub const RESYNC_INTERVAL_STEPS: u64 = STEPS_PER_SECOND;
/// This long after the last hash, the next may be added to a frame that is going to everyone anyway.
pub const HASH_EARLIEST_STEPS: u64 = 54;
/// This long after the last hash, the next is sent even if it needs a frame of its own.
pub const HASH_LATEST_STEPS: u64 = STEPS_PER_SECOND;
/// Under `interest`, who is near whom is worked out this often.
pub const INTEREST_INTERVAL_STEPS: u64 = STEPS_PER_SECOND / 10;
