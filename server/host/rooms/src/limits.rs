//! The limits that rooms enforce.

use std::time::Duration;

/// The rooms' share of the host's `Limits`, where each field is described.
#[derive(Clone, Debug)]
pub struct RoomLimits {
    pub rooms: usize,
    pub commands_per_second: u32,
    pub send_rate: u32,
    pub backlog_bytes: usize,
    pub grace: Duration,
    /// How long a drain waits for running fights. If it is absent, the drain waits until they end.
    pub drain_grace: Option<Duration>,
    pub sim: ledger_sim::Limits,
}
