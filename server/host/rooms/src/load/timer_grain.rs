//! Measures how late the system's timers fire even when nothing is busy. On Windows that can be 15.6 ms.

use std::collections::VecDeque;
use std::time::Duration;

/// The sleep that is timed.
pub(crate) const PROBE: Duration = Duration::from_millis(1);
/// Tokio rounds a sleep up to the next millisecond, which the limit on lateness allows for already.
const FINE: Duration = Duration::from_millis(3);
const COARSEST: Duration = Duration::from_millis(16);
/// Load delays some probes, but only a coarse timer delays them all.
const PROBES_KEPT: usize = 20;

#[derive(Default)]
pub(crate) struct TimerGrain(VecDeque<Duration>);

impl TimerGrain {
    /// Takes how long a probe slept, and returns the lateness that the timers alone explain.
    pub(crate) fn update(&mut self, slept: Duration) -> Duration {
        self.0.truncate(PROBES_KEPT - 1);
        self.0.push_front(slept);
        self.0.iter().min().filter(|&&least| least > FINE).map_or(Duration::ZERO, |&least| least.min(COARSEST))
    }
}
