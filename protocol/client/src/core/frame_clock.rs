//! Estimates when the last frame was due. Extrapolating from then, and not from its arrival, hides network jitter.

use std::time::{Duration, Instant};

use ledger_wire::STEPS_PER_SECOND;

/// A frame later than this resets the clock, because the server has stalled or the route has changed.
const MAX_LATENESS: Duration = Duration::from_millis(200);
/// While frames are late the clock runs slow by one part in this many, so that it follows drift from the server's.
const DRIFT_DIVISOR: u32 = 50;
/// Frames come every second, so past this the server is gone, and the room stands still.
const MAX_AHEAD: Duration = Duration::from_millis(1_500);

#[derive(Default)]
pub(crate) struct FrameClock {
    last: Option<(u64, Instant)>,
    /// How far past the frame time had already been shown. Time waits there until the clock catches up.
    shown: Duration,
}

impl FrameClock {
    pub(crate) fn observe(&mut self, step: u64, arrived: Instant) {
        let expected = self.last.and_then(|(last_step, last_due)| {
            let gap = Duration::from_secs(step.checked_sub(last_step)?) / STEPS_PER_SECOND as u32;
            Some((gap, last_due.checked_add(gap.checked_add(gap / DRIFT_DIVISOR)?)?))
        });
        let expected = expected.filter(|&(_, due)| arrived - due <= MAX_LATENESS);
        self.shown = expected.map_or(Duration::ZERO, |(gap, _)| self.elapsed(arrived).saturating_sub(gap));
        self.last = Some((step, expected.map_or(arrived, |(_, due)| due.min(arrived))));
    }

    pub(crate) fn elapsed(&self, now: Instant) -> Duration {
        self.last.map_or(Duration::ZERO, |(_, due)| (now - due).clamp(self.shown, MAX_AHEAD))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns how many milliseconds late the frame of step 6 was, if that of step 0 arrived at 0.
    fn lateness(arrived_ms: u64) -> u128 {
        let (start, mut clock) = (Instant::now(), FrameClock::default());
        let arrived = start + Duration::from_millis(arrived_ms);
        clock.observe(0, start);
        clock.observe(6, arrived);
        clock.elapsed(arrived).as_millis()
    }

    #[test]
    fn a_late_frame_does_not_turn_time_back() {
        assert_eq!(lateness(160), 60);
    }

    #[test]
    fn an_early_frame_or_a_stall_resets_the_clock() {
        assert_eq!((lateness(80), lateness(900)), (0, 0));
    }
}
