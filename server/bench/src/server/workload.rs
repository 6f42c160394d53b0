//! The size and the length of every run.

use std::ops::Range;
use std::time::Duration;

pub const RAIDS: usize = 8;
pub const SEATS: usize = 40;
pub const CLIENTS: usize = RAIDS * SEATS;

/// The measured part of a run, counted from the moment that all clients have joined.
pub const WINDOW: Range<Duration> = Duration::from_secs(1)..Duration::from_secs(5);
pub const LENGTH: Duration = Duration::from_millis(5_500);

pub fn window_seconds() -> f64 {
    (WINDOW.end - WINDOW.start).as_secs_f64()
}
