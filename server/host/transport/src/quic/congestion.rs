//! Cubic, with a floor under its window and a ceiling on its silences.
//!
//! Cubic takes every loss for congestion, so on a radio link it shrinks to two packets a round trip. A room's stream is
//! thin and cannot slow down: it then queues for seconds, and the link is no better off.
//!
//! When the network is cut, the window fills, and quinn then sends only probes, at intervals that double without limit.
//! Nothing that it receives makes it send sooner. So a full window here lets one packet through at a steady
//! interval, and the first that is acknowledged starts the recovery.

use std::any::Any;
use std::sync::Arc;
use std::time::{Duration, Instant};

use quinn::congestion::{Controller, ControllerFactory, CubicConfig};
use quinn_proto::RttEstimator;

/// This is about what QUIC lets any new connection send before it knows the path.
const MIN_WINDOW_BYTES: u64 = 14_720;
/// A full window lets a probe through when nothing has been sent for this long.
pub(super) const PROBE_INTERVAL: Duration = Duration::from_millis(100);
/// The most that a client may have been sent and not have acknowledged.
pub(super) const MAX_SEND_WINDOW_BYTES: u64 = 256 << 10;

/// Returns how much quinn may hold for a client. What it holds must all be delivered, however stale, so it gets only
/// enough to keep the path busy. A silent path may be cut, and will then start again from the smallest window.
pub(super) fn send_window(congestion_window: u64, is_silent: bool) -> u64 {
    if is_silent { MIN_WINDOW_BYTES } else { congestion_window.saturating_mul(2).min(MAX_SEND_WINDOW_BYTES) }
}

pub(crate) struct FlooredCubic;

impl ControllerFactory for FlooredCubic {
    fn build(self: Arc<Self>, now: Instant, mtu: u16) -> Box<dyn Controller> {
        let cubic = Arc::new(CubicConfig::default()).build(now, mtu);
        Box::new(Floored { cubic, mtu, in_flight: 0, last_sent: now })
    }
}

struct Floored {
    cubic: Box<dyn Controller>,
    mtu: u16,
    /// This is never less than quinn's own count, which a controller is told only with an acknowledgement.
    in_flight: u64,
    last_sent: Instant,
}

impl Controller for Floored {
    fn window(&self) -> u64 {
        let window = self.cubic.window().max(MIN_WINDOW_BYTES);
        // quinn sends a packet only if a whole one would leave the window short of full.
        let with_probe = self.in_flight + u64::from(self.mtu) + 1;
        if with_probe > window && self.last_sent.elapsed() >= PROBE_INTERVAL { with_probe } else { window }
    }

    fn on_sent(&mut self, now: Instant, bytes: u64, last_packet: u64) {
        (self.in_flight, self.last_sent) = (self.in_flight + bytes, now);
        self.cubic.on_sent(now, bytes, last_packet);
    }

    fn on_ack(&mut self, now: Instant, sent: Instant, bytes: u64, app_limited: bool, rtt: &RttEstimator) {
        self.cubic.on_ack(now, sent, bytes, app_limited, rtt);
    }

    fn on_end_acks(&mut self, now: Instant, in_flight: u64, app_limited: bool, largest_acked: Option<u64>) {
        self.in_flight = in_flight;
        self.cubic.on_end_acks(now, in_flight, app_limited, largest_acked);
    }

    fn on_congestion_event(&mut self, now: Instant, sent: Instant, is_persistent: bool, lost_bytes: u64) {
        self.cubic.on_congestion_event(now, sent, is_persistent, lost_bytes);
    }

    fn on_mtu_update(&mut self, mtu: u16) {
        self.mtu = mtu;
        self.cubic.on_mtu_update(mtu);
    }

    fn clone_box(&self) -> Box<dyn Controller> {
        Box::new(Self { cubic: self.cubic.clone_box(), ..*self })
    }

    fn initial_window(&self) -> u64 {
        self.cubic.initial_window()
    }

    fn into_any(self: Box<Self>) -> Box<dyn Any> {
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steady_loss_leaves_room_for_a_raid() {
        let start = Instant::now();
        let mut controller = Arc::new(FlooredCubic).build(start, 1_200);
        for now in (1..100).map(|second| start + Duration::from_secs(second)) {
            controller.on_congestion_event(now, now, false, 1_200);
        }
        assert_eq!(controller.window(), MIN_WINDOW_BYTES);
    }

    #[test]
    fn a_full_window_lets_one_probe_through_after_a_silence() {
        let (long_ago, far_ahead) = (Instant::now() - PROBE_INTERVAL, Instant::now() + Duration::from_secs(3_600));
        let mut controller = Arc::new(FlooredCubic).build(long_ago, 1_200);
        controller.on_sent(long_ago, 50_000, 1);
        assert_eq!(controller.window(), 50_000 + 1_200 + 1);
        controller.on_sent(far_ahead, 1_200, 2);
        assert_eq!(controller.window(), MIN_WINDOW_BYTES);
    }
}
