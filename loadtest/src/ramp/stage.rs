//! One measurement of a number of raids.

use std::time::Duration;

use hdrhistogram::Histogram;
use serde::Serialize;
use tokio::time::Instant;

use super::gauge::{Gauge, GeneratorLoad, rounded};
use super::judge::{GeneratorLimit, Outcome};
use crate::report::Latency;
use crate::tally::{Tally, histogram, micros};

/// `docs/operators/loadtest.md` says what each field means.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Stage {
    pub raids: u32,
    pub clients: u64,
    pub duration_s: f64,
    pub fighting: f64,
    pub verdicts: u64,
    pub unanswered: u64,
    pub latency_ms: Latency,
    pub staleness_ms: Latency,
    pub frames_per_client_per_s: f64,
    pub bytes_per_client_per_s: f64,
    pub generator: GeneratorLoad,
    pub outcome: Outcome,
    pub generator_limit: Option<GeneratorLimit>,
}

/// The counts of the stage that a ramp is measuring.
pub struct Window {
    opened: Instant,
    /// The commands that were sent before the window opened and still have no verdict.
    unanswered: u64,
    latency_us: Histogram<u64>,
    pub staleness_us: Histogram<u64>,
    /// How late the bots woke for their decisions.
    lag_us: Histogram<u64>,
    frames: u64,
    bytes: u64,
}

impl Window {
    pub fn open(tally: &mut Tally) {
        tally.window = Some(Self {
            opened: Instant::now(),
            unanswered: tally.unanswered(),
            latency_us: histogram(),
            staleness_us: histogram(),
            lag_us: histogram(),
            frames: 0,
            bytes: 0,
        });
    }

    pub fn count_verdict(&mut self, sent: Instant, latency: Duration) {
        self.latency_us.saturating_record(micros(latency));
        self.forget_command(sent);
    }

    pub fn forget_command(&mut self, sent: Instant) {
        self.unanswered = self.unanswered.saturating_sub(u64::from(sent <= self.opened));
    }

    /// `frames` and `bytes` are what the bot has received since its last decision.
    pub fn count_thought(&mut self, lag: Duration, frames: u64, bytes: u64) {
        self.lag_us.saturating_record(micros(lag));
        self.frames += frames;
        self.bytes += bytes;
    }

    /// Turns a window's counts into a stage, which the policy has yet to judge.
    pub(super) fn close(self, raids: u32, players: u32, fighting: f64, gauge: &Gauge) -> Stage {
        let (clients, seconds) = (u64::from(raids) * u64::from(players), self.opened.elapsed().as_secs_f64());
        let rate = |total: u64| total as f64 / clients as f64 / seconds;
        Stage {
            raids,
            clients,
            duration_s: rounded(seconds),
            fighting: rounded(fighting),
            verdicts: self.latency_us.len(),
            unanswered: self.unanswered,
            latency_ms: Latency::of(&self.latency_us),
            staleness_ms: Latency::of(&self.staleness_us),
            frames_per_client_per_s: rounded(rate(self.frames)),
            bytes_per_client_per_s: rate(self.bytes).round(),
            generator: gauge.read(Latency::of(&self.lag_us)),
            ..Stage::default()
        }
    }
}
