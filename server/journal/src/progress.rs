//! How far a room has come through its fights.

use ledger_sim::Sim;
use serde::{Deserialize, Serialize};

/// It only rises. A room with no encounter stays before attempt 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Progress {
    pub attempt: u64,
    pub phase: Phase,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Phase {
    Before,
    During,
    After,
}

impl Progress {
    pub fn of(sim: &Sim) -> Self {
        let Some(fight) = sim.fight() else { return Self { attempt: 0, phase: Phase::Before } };
        let phase = if fight.is_in_progress() {
            Phase::During
        } else if fight.is_over() {
            Phase::After
        } else {
            Phase::Before
        };
        Self { attempt: fight.attempt, phase }
    }

    /// The attempts that were decided, or reset in mid-fight, on the way to later progress.
    pub fn finished_by(self, later: Self) -> impl Iterator<Item = u64> {
        let left = self.phase == Phase::During && later.attempt != self.attempt;
        let ended = later.phase == Phase::After && later != self;
        left.then_some(self.attempt).into_iter().chain(ended.then_some(later.attempt))
    }
}
