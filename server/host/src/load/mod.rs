//! How hard the server is working, and what it does about too much. `docs/operators/server.md` is the manual.

mod governor;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use ledger_wire::STEPS_PER_SECOND;
use tokio::time::{self, Instant};

use self::governor::{Governor, LONGEST_STRIDE, SAMPLE_INTERVAL, Sample};
use crate::Service;

/// Half a step: a warning, since at a whole one the room overruns.
const TARDY: Duration = Duration::from_nanos(500_000_000 / STEPS_PER_SECOND);
const STEPS_PER_SAMPLE: u64 = STEPS_PER_SECOND * SAMPLE_INTERVAL.as_millis() as u64 / 1_000;

pub(crate) struct Load {
    stride: AtomicU64,
    is_overloaded: AtomicBool,
    tardy_steps: AtomicU64,
}

impl Load {
    pub fn new(send_rate: u32) -> Self {
        let stride = (STEPS_PER_SECOND / u64::from(send_rate).max(1)).clamp(1, LONGEST_STRIDE);
        Self { stride: stride.into(), is_overloaded: false.into(), tardy_steps: 0.into() }
    }

    /// The steps from one packet to the next that is not urgent.
    pub fn stride(&self) -> u64 {
        self.stride.load(Relaxed)
    }

    pub fn send_rate(&self) -> u64 {
        STEPS_PER_SECOND / self.stride()
    }

    /// It should take no new room.
    pub fn is_overloaded(&self) -> bool {
        self.is_overloaded.load(Relaxed)
    }

    pub fn note_lateness(&self, lateness: Duration, steps: u64) {
        if lateness > TARDY {
            self.tardy_steps.fetch_add(steps, Relaxed);
        }
    }
}

/// Run it apart from the rooms.
pub(crate) async fn govern(service: Service) {
    let load = &service.0.load;
    let (mut governor, mut before) = (Governor::new(load.stride()), Reading::of(&service));
    loop {
        time::sleep(SAMPLE_INTERVAL).await;
        let now = Reading::of(&service);
        let sample = now.since(&before);
        before = now;
        if governor.consider(sample) {
            load.stride.store(governor.stride, Relaxed);
            load.is_overloaded.store(governor.is_overloaded, Relaxed);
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

struct Reading {
    at: Instant,
    /// Of the average thread, by the wall clock, so that time lost to other processes or to a CPU limit counts.
    busy: Duration,
    steps: u64,
    tardy_steps: u64,
    /// Those that have been due for a whole sample. A room that is in the middle of a long turn has counted nothing yet.
    stuck_rooms: u64,
}

impl Reading {
    fn of(service: &Service) -> Self {
        let threads = service.0.runtime.metrics();
        let busy: Duration = (0..threads.num_workers()).map(|at| threads.worker_total_busy_duration(at)).sum();
        let at = Instant::now();
        Self {
            at,
            stuck_rooms: service.doors().iter().filter(|door| door.due() + SAMPLE_INTERVAL < at).count() as u64,
            busy: busy / threads.num_workers() as u32,
            steps: service.counters().steps.get(),
            tardy_steps: service.0.load.tardy_steps.load(Relaxed),
        }
    }

    fn since(&self, earlier: &Self) -> Sample {
        let owed = self.stuck_rooms * STEPS_PER_SAMPLE;
        Sample {
            busy: self.busy.saturating_sub(earlier.busy).div_duration_f64(self.at - earlier.at),
            steps: self.steps - earlier.steps + owed,
            tardy_steps: self.tardy_steps - earlier.tardy_steps + owed,
        }
    }
}
