//! What the bots count during one measurement of a ramp.

use std::time::Duration;

use hdrhistogram::Histogram;
use tokio::time::Instant;

use crate::latency::{histogram, micros};

/// The counts of the stage that a ramp is measuring.
pub struct Window {
    pub opened: Instant,
    /// The commands that were sent before the window opened and still have no verdict.
    pub unanswered: u64,
    pub latency_us: Histogram<u64>,
    pub staleness_us: Histogram<u64>,
    /// How late the bots woke for their decisions.
    pub lag_us: Histogram<u64>,
    pub frames: u64,
    pub bytes: u64,
}

impl Window {
    pub fn open(unanswered: u64) -> Self {
        Self {
            opened: Instant::now(),
            unanswered,
            latency_us: histogram(),
            staleness_us: histogram(),
            lag_us: histogram(),
            frames: 0,
            bytes: 0,
        }
    }

    pub fn count_verdict(&mut self, sent: Instant, latency: Duration) {
        self.latency_us.saturating_record(micros(latency));
        self.forget_command(sent);
    }

    pub fn forget_command(&mut self, sent: Instant) {
        self.unanswered = self.unanswered.saturating_sub(u64::from(sent <= self.opened));
    }

    /// `frames` and `bytes` are what the bot has received since its last decision.
    pub fn count_decision(&mut self, lag: Duration, frames: u64, bytes: u64) {
        self.lag_us.saturating_record(micros(lag));
        self.frames += frames;
        self.bytes += bytes;
    }
}
