//! Takes a heavy room's turns off the threads that all rooms share.
//!
//! The simulation bounds a step's work, but a step at that bound, or a snapshot of a large room, is still many steps
//! long. On a thread of its own, the operating system interrupts it whenever another room is due.

use std::time::Duration;

use ledger_sim::Sim;
use tokio::runtime::{Handle, RuntimeFlavor};
use tokio::time::Instant;

/// A snapshot of a room of this size takes about a step's time.
const HEAVY_BYTES: u64 = 4 << 20;
/// A room stays heavy for this long, since costly rules tend to come round again.
const HEAVY_FOR: Duration = Duration::from_secs(120);

/// It goes by the simulation's own counts. Times would make every room heavy on a machine that is merely overloaded.
#[derive(Default)]
pub(super) struct Heaviness {
    until: Option<Instant>,
}

impl Heaviness {
    /// Returns whether the next turn should leave the shared thread. A runtime with one thread cannot allow that.
    pub(super) fn update(&mut self, sim: &Sim) -> bool {
        if sim.is_overworked() || sim.size() > HEAVY_BYTES {
            self.until = Some(Instant::now() + HEAVY_FOR);
        }
        self.until.take_if(|until| *until <= Instant::now());
        self.until.is_some() && Handle::current().runtime_flavor() == RuntimeFlavor::MultiThread
    }
}
