//! The metrics of rooms' steps.

use std::time::Duration;

use ledger_host_common::metrics::{histogram, register};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

/// Timers count in milliseconds, so a healthy server's steps fall in the first few.
const LATENESSES: [f64; 17] = [
    0.0005, 0.001, 0.0015, 0.002, 0.0025, 0.003, 0.004, 0.005, 0.006, 0.008, 0.012, 0.016, 0.032, 0.064, 0.128, 0.256,
    0.512,
];

pub(crate) struct RoomMetrics {
    pub overruns: Counter,
    pub skipped_steps: Counter,
    pub content_faults: Counter,
    pub room_panics: Counter,
    tick_seconds: Histogram,
    lateness_seconds: Histogram,
}

impl RoomMetrics {
    pub(crate) fn new(registry: &mut Registry) -> Self {
        Self {
            overruns: register(registry, "tick_overruns", "Times that a room fell a whole step behind the clock"),
            skipped_steps: register(registry, "skipped_steps", "Steps given up after a stall too long to catch up on"),
            content_faults: register(registry, "content_faults", "Faults that content's rules ran into"),
            room_panics: register(registry, "room_panics", "Times that a room met a fault in the server"),
            tick_seconds: histogram(
                registry,
                "tick_seconds",
                "How long a room took to read, run, journal and send a step",
                exponential_buckets(0.000_062_5, 2.0, 14),
            ),
            lateness_seconds: histogram(
                registry,
                "tick_lateness_seconds",
                "How long after its place on the clock a step began",
                LATENESSES,
            ),
        }
    }

    pub(crate) fn observe_step(&self, lateness: Duration, took: Duration) {
        self.lateness_seconds.observe(lateness.as_secs_f64());
        self.tick_seconds.observe(took.as_secs_f64());
    }
}
