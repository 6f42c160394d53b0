//! Decides when a room steps. Each step has a fixed slot on the wall clock, so lateness never adds up to drift.

use std::time::Duration;

use ledger_wire::STEPS_PER_SECOND;
use tokio::time::Instant;

/// After a stall a room runs at most this many steps at once, and gives up the rest.
pub(crate) const MAX_CATCH_UP_STEPS: u64 = 15;
const NANOS_PER_SECOND: u128 = 1_000_000_000;

pub(crate) struct StepClock {
    source: Instant,
    /// The first slot that has been neither run nor given up.
    next: u64,
}

/// What to do about the slots that have passed. The fields are in the order of time.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct DueSteps {
    /// The steps that the room slept through on purpose, in which nothing but time passes.
    pub idle: u64,
    /// The steps to run now. More than one means that the room is late.
    pub run: u64,
    pub skipped: u64,
}

impl StepClock {
    /// Makes the clock of the `serial`th room of a server that began at `epoch`.
    pub(crate) fn staggered(epoch: Instant, serial: u64, now: Instant) -> Self {
        // Reversed bits go 0, 1/2, 1/4, 3/4 and so on: each room falls in the widest gap that the others left.
        let phase = span(1) * u32::from((serial as u8).reverse_bits()) / 256;
        let mut clock = Self { source: epoch + phase, next: 0 };
        clock.next = clock.passed(now);
        clock
    }

    /// Returns when to wake for the step that follows this many idle ones.
    pub(crate) fn deadline(&self, idle_steps: u64) -> Instant {
        self.source + span(self.next + idle_steps)
    }

    /// Returns the number of slots that have been accounted for.
    pub(crate) fn slot(&self) -> u64 {
        self.next
    }

    /// Returns how many slots have passed that have not been accounted for.
    pub(crate) fn behind(&self, now: Instant) -> u64 {
        self.passed(now).saturating_sub(self.next)
    }

    /// Accounts for every slot up to `now`, of which the first `idle_steps` were known to be idle.
    pub(crate) fn advance(&mut self, now: Instant, idle_steps: u64) -> DueSteps {
        let passed = self.behind(now);
        self.next += passed;
        let idle = passed.min(idle_steps);
        let run = (passed - idle).min(MAX_CATCH_UP_STEPS);
        DueSteps { idle, run, skipped: passed - idle - run }
    }

    /// Takes back the last steps that [`Self::advance`] said to run, which are then due again.
    pub(crate) fn put_back(&mut self, steps: u64) {
        self.next -= steps;
    }

    /// Returns how many slots are at or before `now`.
    fn passed(&self, now: Instant) -> u64 {
        let elapsed = now.checked_duration_since(self.source);
        elapsed.map_or(0, |elapsed| (elapsed.as_nanos() * STEPS_PER_SECOND as u128 / NANOS_PER_SECOND) as u64 + 1)
    }
}

/// The duration is rounded up, so that a step's deadline is never before its slot.
fn span(steps: u64) -> Duration {
    Duration::from_nanos_u128((u128::from(steps) * NANOS_PER_SECOND).div_ceil(STEPS_PER_SECOND as u128))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn clock() -> (Instant, StepClock) {
        let epoch = Instant::now();
        (epoch, StepClock::staggered(epoch, 0, epoch))
    }

    #[test]
    fn an_hour_of_late_wakes_does_not_drift() {
        let (epoch, mut clock) = clock();
        for step in 0..60 * 3_600 {
            let woken = clock.deadline(0) + Duration::from_millis(step % 16);
            assert_eq!(clock.advance(woken, 0), DueSteps { run: 1, ..DueSteps::default() });
        }
        assert_eq!(clock.deadline(59), epoch + Duration::from_secs(3_601));
    }

    #[test]
    fn nothing_is_due_before_its_deadline() {
        let (_, mut clock) = clock();
        assert_eq!(clock.advance(clock.deadline(0) - Duration::from_nanos(1), 0), DueSteps::default());
    }

    #[test]
    fn catching_up_is_bounded_and_keeps_the_phase() {
        let (epoch, mut clock) = clock();
        assert_eq!(clock.advance(epoch + Duration::from_secs(2), 0), DueSteps { idle: 0, run: 15, skipped: 105 });
        assert_eq!(clock.deadline(59), epoch + Duration::from_secs(3));
    }

    #[test]
    fn sleep_is_not_lateness() {
        let (_, mut clock) = clock();
        assert_eq!(clock.advance(clock.deadline(600), 600), DueSteps { idle: 600, run: 1, skipped: 0 });
        assert_eq!(clock.advance(clock.deadline(9), 600), DueSteps { idle: 10, run: 0, skipped: 0 });
    }

    #[test]
    fn rooms_spread_evenly_across_the_step() {
        let epoch = Instant::now();
        let now = epoch + Duration::from_secs(5);
        let mut waits: Vec<_> = (0..8).map(|room| StepClock::staggered(epoch, room, now).deadline(0) - now).collect();
        waits.sort();
        assert!(waits.windows(2).all(|pair| (pair[1] - pair[0]).as_micros() == 2_083), "{waits:?}");
    }
}
