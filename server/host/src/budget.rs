//! How fast one client may send. It keeps tokio's clock, so that tests can run it on virtual time.

use std::time::Duration;

use ledger_wire::{Close, CloseCode};
use tokio::time::Instant;

/// So much of the rate may come at once.
const BURST: Duration = Duration::from_secs(1);
/// So much more is refused before it counts as a flood. It allows for all that waited out a stall of the network.
const FLOOD: Duration = Duration::from_secs(10);

pub(crate) struct Budget {
    per_second: u32,
    allowed: Bucket,
    refused: Bucket,
}

impl Budget {
    pub fn new(per_second: u32) -> Self {
        let bucket = |depth| Bucket { depth, empty_at: Instant::now() };
        Self { per_second, allowed: bucket(BURST), refused: bucket(FLOOD) }
    }

    /// Counts a message, and tells whether it is within the rate.
    pub fn spend(&mut self) -> Result<bool, Close> {
        let (now, cost) = (Instant::now(), Duration::from_secs(1) / self.per_second.max(1));
        let is_allowed = self.allowed.add(now, cost);
        if is_allowed || self.refused.add(now, cost) {
            return Ok(is_allowed);
        }
        Err(Close::new(CloseCode::TooFast, format!("far more than {} commands a second", self.per_second)))
    }
}

/// It holds time, and leaks as that passes.
struct Bucket {
    depth: Duration,
    empty_at: Instant,
}

impl Bucket {
    fn add(&mut self, now: Instant, cost: Duration) -> bool {
        let empty_at = self.empty_at.max(now) + cost;
        let fits = empty_at <= now + self.depth;
        if fits {
            self.empty_at = empty_at;
        }
        fits
    }
}
