//! The load that rooms report, and the send rate that they follow.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use ledger_host_common::metrics::register;
use ledger_wire::STEPS_PER_SECOND;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use super::governor::MAX_SEND_INTERVAL;

/// A step that begins half a step late is an early warning, since at a whole step the room overruns.
const LATE_AFTER: Duration = Duration::from_nanos(500_000_000 / STEPS_PER_SECOND);

pub(crate) struct Load {
    send_interval: AtomicU64,
    is_overloaded: AtomicBool,
    late_steps: AtomicU64,
    timer_grain_micros: AtomicU64,
    /// The time that heavy rooms have spent on threads of their own.
    heavy_micros: AtomicU64,
    steps: Counter,
    overloaded_gauge: Gauge,
    send_rate_gauge: Gauge,
}

impl Load {
    pub(crate) fn new(send_rate: u32, registry: &mut Registry) -> Self {
        let send_interval = (STEPS_PER_SECOND / u64::from(send_rate).max(1)).clamp(1, MAX_SEND_INTERVAL);
        Self {
            send_interval: send_interval.into(),
            is_overloaded: false.into(),
            late_steps: 0.into(),
            timer_grain_micros: 0.into(),
            heavy_micros: 0.into(),
            steps: register(registry, "steps", "Steps that rooms woke to run"),
            overloaded_gauge: register(registry, "overloaded", "1 while it refuses new rooms for their load"),
            send_rate_gauge: register(
                registry,
                "send_rate",
                "Packets a second to a client, beside those that are urgent",
            ),
        }
    }

    /// Returns the number of steps between two packets that are not urgent.
    pub(crate) fn send_interval(&self) -> u64 {
        self.send_interval.load(Relaxed)
    }

    pub(crate) fn send_rate(&self) -> u64 {
        STEPS_PER_SECOND / self.send_interval()
    }

    /// Returns whether new rooms are refused.
    pub(crate) fn is_overloaded(&self) -> bool {
        self.is_overloaded.load(Relaxed)
    }

    pub(crate) fn set(&self, send_interval: u64, is_overloaded: bool) {
        self.send_interval.store(send_interval, Relaxed);
        self.is_overloaded.store(is_overloaded, Relaxed);
    }

    /// Counts the steps that a room has run. They are late too if their write took longer than a step lasts.
    pub(crate) fn count_steps(&self, steps: u64, lateness: Duration, write_time: Duration) {
        let timer_grain = Duration::from_micros(self.timer_grain_micros.load(Relaxed));
        if lateness > LATE_AFTER + timer_grain || write_time > 2 * LATE_AFTER {
            self.late_steps.fetch_add(steps, Relaxed);
        }
        self.steps.inc_by(steps);
    }

    pub(crate) fn set_timer_grain(&self, grain: Duration) {
        self.timer_grain_micros.store(grain.as_micros() as u64, Relaxed);
    }

    pub(crate) fn add_heavy_time(&self, time: Duration) {
        self.heavy_micros.fetch_add(time.as_micros() as u64, Relaxed);
    }

    pub(crate) fn heavy_time(&self) -> Duration {
        Duration::from_micros(self.heavy_micros.load(Relaxed))
    }

    pub(crate) fn steps(&self) -> u64 {
        self.steps.get()
    }

    pub(crate) fn late_steps(&self) -> u64 {
        self.late_steps.load(Relaxed)
    }

    pub(crate) fn update_gauges(&self) {
        self.overloaded_gauge.set(self.is_overloaded().into());
        self.send_rate_gauge.set(self.send_rate() as i64);
    }
}

#[cfg(test)]
mod tests {
    use super::super::TimerGrain;
    use super::*;

    /// Counts the late steps of a second in which timers fire on this tick, and each wake is delayed by the load.
    fn late_steps(tick_micros: u64, delay_micros: u64) -> u64 {
        let (load, mut grain) = (Load::new(60, &mut Registry::default()), TimerGrain::default());
        let woken = |due: u64| due.next_multiple_of(tick_micros);
        for delay in [delay_micros, 0, delay_micros] {
            load.set_timer_grain(grain.update(Duration::from_micros(woken(1_000) + delay)));
        }
        for due in (0..STEPS_PER_SECOND).map(|step| step * 1_000_000 / STEPS_PER_SECOND) {
            load.count_steps(1, Duration::from_micros(woken(due) + delay_micros - due), Duration::ZERO);
        }
        load.late_steps()
    }

    #[test]
    fn coarse_timers_make_no_step_late_and_hide_no_real_delay() {
        assert_eq!([late_steps(1_000, 0), late_steps(15_625, 0)], [0, 0]);
        assert_eq!([late_steps(1_000, 9_000), late_steps(15_625, 25_000)], [60, 60]);
    }
}
