//! Samples how busy the rooms' threads are, and applies the governor's decisions. `docs/operators/server.md` is the
//! manual.

use std::sync::Arc;
use std::time::Duration;

use ledger_wire::STEPS_PER_SECOND;
use tokio::time::{self, Instant};

use crate::load::{Governor, SAMPLE_INTERVAL, Sample};
use crate::registry::RoomRegistry;

const STEPS_PER_SAMPLE: u64 = STEPS_PER_SECOND * SAMPLE_INTERVAL.as_millis() as u64 / 1_000;

/// Runs for as long as the server does. It must not run on the rooms' threads.
pub async fn control_overload(rooms: Arc<RoomRegistry>) {
    let load = rooms.load();
    let (mut governor, mut before) = (Governor::new(load.send_interval()), Totals::of(&rooms));
    loop {
        time::sleep(SAMPLE_INTERVAL).await;
        let now = Totals::of(&rooms);
        let sample = now.since(&before);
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
    /// The busy time of the average thread. It is wall-clock time, so that time lost to other processes or to a CPU
    /// limit counts.
    busy: Duration,
    steps: u64,
    late_steps: u64,
    /// The rooms that have been overdue for a whole sample. A room in the middle of a long step has not counted it yet.
    stuck_rooms: u64,
}

impl Totals {
    fn of(rooms: &RoomRegistry) -> Self {
        let threads = rooms.runtime().metrics();
        let busy: Duration = (0..threads.num_workers()).map(|at| threads.worker_total_busy_duration(at)).sum();
        let at = Instant::now();
        Self {
            at,
            stuck_rooms: rooms.all().iter().filter(|room| room.due() + SAMPLE_INTERVAL < at).count() as u64,
            busy: busy / threads.num_workers() as u32,
            steps: rooms.load().steps(),
            late_steps: rooms.load().late_steps(),
        }
    }

    fn since(&self, earlier: &Self) -> Sample {
        let owed = self.stuck_rooms * STEPS_PER_SAMPLE;
        Sample {
            busy: self.busy.saturating_sub(earlier.busy).div_duration_f64(self.at - earlier.at),
            steps: self.steps - earlier.steps + owed,
            late_steps: self.late_steps - earlier.late_steps + owed,
        }
    }
}
