//! What a fight came to, in names and plain numbers.

use ledger_sim::Tick;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Summary {
    pub rules_version: u32,
    pub room: String,
    pub encounter: String,
    pub attempt: u64,
    pub seed: u64,
    pub outcome: Outcome,
    /// The side that won a match.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub winner: Option<String>,
    /// Ticks a second.
    pub rate: u32,
    pub started: Tick,
    pub ended: Tick,
    /// Where the log begins. It is after `started` only if the journal lacked the fight's start.
    pub logged_from: Tick,
    pub seats: Vec<SeatSummary>,
}

impl Summary {
    /// The seconds from the fight's start to a tick.
    pub fn seconds_at(&self, tick: Tick) -> f64 {
        tick.saturating_sub(self.started) as f64 / f64::from(self.rate.max(1))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Outcome {
    Won,
    Lost,
    Drawn,
    /// The fight was reset while it ran.
    Reset,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Won => "won",
            Self::Lost => "lost",
            Self::Drawn => "drawn",
            Self::Reset => "reset",
        }
    }
}

/// A seat's meter. Summons count towards its damage and healing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SeatSummary {
    pub role: Option<String>,
    /// As the log names it.
    pub actor: Option<String>,
    /// All who held the seat, in the order in which they first did.
    pub players: Vec<String>,
    pub damage: f64,
    pub healing: f64,
    pub taken: f64,
    pub deaths: u32,
}
