//! Applies loss, delay and jitter to the packets that go one way. It has no socket and reads no clock.

use std::collections::BTreeMap;
use std::time::Duration;

use rand_pcg::Pcg32;
use rand_pcg::rand_core::Rng;
use tokio::time::Instant;

/// Beyond this many packets in flight, more are dropped, as a router would drop them.
pub(crate) const MAX_IN_FLIGHT: usize = 1_024;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct LinkConditions {
    /// The share of packets that are lost, from 0 to 1.
    pub loss: f64,
    pub delay: Duration,
    /// This must not exceed the delay.
    pub jitter: Duration,
}

/// Random numbers that depend only on the run's seed and on who draws them.
pub(crate) struct SeededRng(Pcg32);

impl SeededRng {
    pub fn new(seed: u64, stream: u64) -> Self {
        // Streams that start from one state are alike, so each gets a state of its own.
        Self(Pcg32::new(seed ^ stream.wrapping_mul(0x9e37_79b9_7f4a_7c15), stream))
    }

    pub fn fork(&mut self) -> Self {
        Self::new(self.0.next_u64(), self.0.next_u64())
    }

    /// Returns a number that is at least 0 and less than 1.
    pub fn fraction(&mut self) -> f64 {
        f64::from(self.0.next_u32()) / (1u64 << 32) as f64
    }

    pub fn between(&mut self, least: Duration, most: Duration) -> Duration {
        least + (most - least).mul_f64(self.fraction())
    }

    pub fn bytes(&mut self, length: usize) -> Vec<u8> {
        let mut bytes = vec![0; length];
        self.0.fill_bytes(&mut bytes);
        bytes
    }
}

pub(crate) struct LinkConditioner<P> {
    conditions: LinkConditions,
    rng: SeededRng,
    /// The key is the time that a packet is due, and then its order of arrival.
    in_flight: BTreeMap<(Instant, u64), P>,
    entered: u64,
}

impl<P> LinkConditioner<P> {
    pub fn new(conditions: LinkConditions, rng: SeededRng) -> Self {
        Self { conditions, rng, in_flight: BTreeMap::new(), entered: 0 }
    }

    /// Returns false if the packet is dropped.
    pub fn push(&mut self, packet: P, now: Instant) -> bool {
        let LinkConditions { loss, delay, jitter } = self.conditions;
        let (is_lost, delay) = (self.rng.fraction() < loss, self.rng.between(delay - jitter, delay + jitter));
        let is_carried = !is_lost && self.in_flight.len() < MAX_IN_FLIGHT;
        if is_carried {
            self.entered += 1;
            self.in_flight.insert((now + delay, self.entered), packet);
        }
        is_carried
    }

    pub fn next_due(&self) -> Option<Instant> {
        self.in_flight.first_key_value().map(|(&(due, _), _)| due)
    }

    pub fn take_due(&mut self, now: Instant) -> Option<P> {
        Some(self.in_flight.first_entry().filter(|first| first.key().0 <= now)?.remove())
    }
}
