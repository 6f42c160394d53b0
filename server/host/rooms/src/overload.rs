//! Samples how busy the rooms' threads are, and applies the governor's decisions. `docs/operators/server.md` is the
//! manual.

use std::sync::Arc;
use std::time::Duration;

use ledger_wire::STEPS_PER_SECOND;
use tokio::time::{self, Instant};

use crate::load::{Activity, Governor, PROBE, SAMPLE_INTERVAL, Sampler, TimerGrain};
use crate::registry::RoomRegistry;

const STEPS_PER_SAMPLE: u64 = STEPS_PER_SECOND * SAMPLE_INTERVAL.as_millis() as u64 / 1_000;

/// Runs for as long as the server does. It must not run on the rooms' threads.
pub async fn control_overload(rooms: Arc<RoomRegistry>) {
    let load = rooms.load();
    let (mut governor, mut before) = (Governor::new(load.send_interval()), Totals::of(&rooms));
    let (mut sampler, mut grain) = (Sampler::default(), TimerGrain::default());
    loop {
        time::sleep(SAMPLE_INTERVAL).await;
        // The probe follows a wake, so that it lasts a whole tick of the system's timer.
        let probed = Instant::now();
        time::sleep(PROBE).await;
        load.set_timer_grain(grain.update(probed.elapsed()));
        let now = Totals::of(&rooms);
        let sample = sampler.sample(now.since(&before, &rooms));
        before = now;
        if governor.update(sample) {
            load.set(governor.send_interval, governor.is_overloaded);
            let (send_rate, refusing_rooms) = (load.send_rate(), governor.is_overloaded);
            tracing::info!(
                send_rate,
                refusing_rooms,
                busy_percent = (sample.busy * 100.0) as u32,
                "adjusted to the load"
            );
        }
    }
}

struct Totals {
    at: Instant,
    /// The busy time of all threads. It is wall-clock time, so that time lost to other processes or to a CPU
    /// limit counts.
    busy: Duration,
    steps: u64,
    late_steps: u64,
}

impl Totals {
    fn of(rooms: &RoomRegistry) -> Self {
        let threads = rooms.runtime().metrics();
        let busy = (0..threads.num_workers()).map(|at| threads.worker_total_busy_duration(at));
        let busy = busy.sum::<Duration>() + rooms.load().heavy_time();
        Self { at: Instant::now(), busy, steps: rooms.load().steps(), late_steps: rooms.load().late_steps() }
    }

    fn since(&self, earlier: &Self, rooms: &RoomRegistry) -> Activity {
        let handles = rooms.all();
        // A room that has been overdue for a whole sample has not counted the steps that it missed.
        let stuck_rooms = handles.iter().filter(|room| room.due() + SAMPLE_INTERVAL < self.at).count() as u64;
        let owed = stuck_rooms * STEPS_PER_SAMPLE;
        Activity {
            elapsed: self.at - earlier.at,
            threads: rooms.runtime().metrics().num_workers() as u32,
            busy: self.busy.saturating_sub(earlier.busy),
            rule_times: handles.iter().map(|room| room.take_rule_time()).collect(),
            steps: self.steps - earlier.steps + owed,
            late_steps: self.late_steps - earlier.late_steps + owed,
        }
    }
}
