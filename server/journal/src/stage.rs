//! How far a room has come through its fights.

use ledger_lang::reason::Standing;
use ledger_sim::Sim;
use serde::{Deserialize, Serialize};

/// It only rises. A room with no encounter stays before attempt 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Stage {
    pub attempt: u64,
    pub part: Part,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Part {
    Before,
    During,
    After,
}

impl Stage {
    pub fn of(sim: &Sim) -> Self {
        let Some(fight) = sim.fight() else { return Self { attempt: 0, part: Part::Before } };
        let part = match fight.standing {
            Standing::Waiting => Part::Before,
            Standing::Running => Part::During,
            Standing::Won | Standing::Lost => Part::After,
        };
        Self { attempt: fight.attempt, part }
    }

    /// The attempts that were won, lost, or reset in mid-fight, on the way to a later stage.
    pub fn finished_by(self, later: Self) -> impl Iterator<Item = u64> {
        let left = self.part == Part::During && later.attempt != self.attempt;
        let ended = later.part == Part::After && later != self;
        left.then_some(self.attempt).into_iter().chain(ended.then_some(later.attempt))
    }
}
