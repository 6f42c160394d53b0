//! Counts every content fault but logs only a few, since a rule can fault on every tick.

use std::time::Duration;

use ledger_room::Room;
use prometheus_client::metrics::counter::Counter;
use tokio::time::Instant;

const LOG_INTERVAL: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct FaultLog {
    logged_at: Option<Instant>,
    unlogged: u64,
}

impl FaultLog {
    pub(super) fn report(&mut self, room: &Room, counter: &Counter) {
        let faults = room.faults();
        let Some(first) = faults.first() else { return };
        counter.inc_by(faults.len() as u64);
        self.unlogged += faults.len() as u64;
        if self.logged_at.is_none_or(|at| at.elapsed() >= LOG_INTERVAL) {
            let at = room.sim().catalog().sources.locate(first.span);
            tracing::warn!(%at, others = self.unlogged - 1, "content fault: {}", first.kind);
            *self = Self { logged_at: Some(Instant::now()), unlogged: 0 };
        }
    }
}
