//! How far a replica is behind the server's clock, sampled over time. `docs/operators/loadtest.md` defines it.

use std::time::Duration;

use ledger_wire::STEPS_PER_SECOND;

const SAMPLE_INTERVAL: f64 = 0.01;
const STEP: f64 = 1.0 / STEPS_PER_SECOND as f64;
/// A server sends a frame at least this often, in seconds.
const LONGEST_QUIET: f64 = 1.0;

/// Times are seconds on the bot's clock.
#[derive(Default)]
pub(crate) struct Staleness {
    /// The time at which step 0's frame would have arrived, with the least delay seen so far.
    origin: Option<f64>,
    /// Half of the least round trip so far.
    one_way: Option<f64>,
    newest_step: u64,
    next_sample: f64,
}

impl Staleness {
    pub fn is_fresh(&self) -> bool {
        self.one_way.is_none()
    }

    pub fn note_round_trip(&mut self, round_trip: Duration) {
        let half = round_trip.as_secs_f64() / 2.0;
        self.one_way = Some(self.one_way.map_or(half, |least| least.min(half)));
    }

    /// Records the samples since the last frame. They are taken late, because only the next frame shows how long the
    /// room had nothing to send.
    pub fn frame(&mut self, step: u64, now: f64, record: impl FnMut(Duration)) {
        let origin = now - step as f64 * STEP;
        match self.origin {
            Some(earlier) => self.origin = Some(earlier.min(origin)),
            None => (self.origin, self.next_sample) = (Some(origin), now),
        }
        self.sample(step.saturating_sub(1) as f64 * STEP, now, record);
        self.newest_step = step;
    }

    /// Records the samples since the last frame, when no other frame will follow.
    pub fn end(&mut self, now: f64, record: impl FnMut(Duration)) {
        self.sample(self.newest_step as f64 * STEP + LONGEST_QUIET, now, record);
        *self = Self::default();
    }

    /// Works like [`Self::end`] for a lost connection, in which all time without frames counts as stale.
    pub fn interrupt(&mut self, now: f64, record: impl FnMut(Duration)) {
        self.sample(self.newest_step as f64 * STEP, now, record);
        *self = Self::default();
    }

    /// Records samples up to `now`. The replica was current as of `true_until`, which is on the room's clock.
    fn sample(&mut self, true_until: f64, now: f64, mut record: impl FnMut(Duration)) {
        let Some(origin) = self.origin else { return };
        while self.next_sample < now {
            let overdue = (self.next_sample - origin - true_until).max(0.0);
            record(Duration::from_secs_f64(self.one_way.unwrap_or(0.0) + overdue));
            self.next_sample += SAMPLE_INTERVAL;
        }
    }
}
