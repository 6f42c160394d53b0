//! Limits how fast one client may send. It uses tokio's clock, so that tests can run it on virtual time.

use std::time::Duration;

use ledger_wire::{Close, CloseCode};
use tokio::time::Instant;

/// A client may send this much of its rate at once.
const BURST: Duration = Duration::from_secs(1);
/// This much more is refused before it counts as a flood. It allows for the commands that queue up in a network stall.
const FLOOD: Duration = Duration::from_secs(10);

pub(crate) struct RateLimiter {
    per_second: u32,
    allowed: LeakyBucket,
    refused: LeakyBucket,
}

impl RateLimiter {
    pub(super) fn new(per_second: u32) -> Self {
        let bucket = |depth| LeakyBucket { depth, empty_at: Instant::now() };
        Self { per_second, allowed: bucket(BURST), refused: bucket(FLOOD) }
    }

    /// Counts a message, and tells whether it is within the rate.
    pub(super) fn check(&mut self) -> Result<bool, Close> {
        let (now, cost) = (Instant::now(), Duration::from_secs(1) / self.per_second.max(1));
        let is_allowed = self.allowed.add(now, cost);
        if is_allowed || self.refused.add(now, cost) {
            return Ok(is_allowed);
        }
        Err(Close::new(CloseCode::TooFast, format!("far more than {} commands a second", self.per_second)))
    }
}

/// The bucket's level is a duration, which drains in real time.
struct LeakyBucket {
    depth: Duration,
    empty_at: Instant,
}

impl LeakyBucket {
    fn add(&mut self, now: Instant, cost: Duration) -> bool {
        let empty_at = self.empty_at.max(now) + cost;
        let fits = empty_at <= now + self.depth;
        if fits {
            self.empty_at = empty_at;
        }
        fits
    }
}
