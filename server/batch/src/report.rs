//! What a batch found. It serializes to the JSON report, and displays as the text one. Shares are from 0 to 1.

use serde::Serialize;

use crate::counts::Counts;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Report {
    pub encounter: String,
    pub without: Vec<String>,
    /// What was changed for this batch, such as `Crit=20%`.
    pub changes: Vec<String>,
    pub seats: u32,
    pub seed: u64,
    pub runs: u32,
    pub wins: u32,
    pub losses: u32,
    pub draws: u32,
    pub undecided: u32,
    pub win_rate: f64,
    /// Wilson's score interval, at 95% confidence. Identical runs give none.
    pub win_rate_interval: Option<[f64; 2]>,
    /// There were several runs, and every figure was the same in all of them.
    pub identical: bool,
    /// It is empty unless the encounter is a match.
    pub sides: Vec<Side>,
    /// The fights' lengths, summed.
    pub ticks: u64,
    /// A hash of every run's last state, in hexadecimal.
    pub state_hash: String,
    pub length: Lengths,
    pub counts: Counts,
    pub damage: Vec<Class>,
    pub healing: Vec<Class>,
    /// The damage that all seated actors took together.
    pub damage_taken: Vec<HitSource>,
    /// The healing done by actors that belong to no seat.
    pub other_healing: Vec<HitSource>,
    pub uptimes: Vec<Uptime>,
    pub deaths: Vec<Death>,
    pub awards: Vec<Award>,
    pub faults: Vec<Fault>,
    /// Events that a tick had no room for, and that the figures therefore miss.
    pub dropped_events: u64,
    pub timeline: Vec<TimelinePoint>,
    pub results: Vec<Run>,
    #[serde(skip)]
    pub(crate) samples: Vec<Samples>,
}

/// One figure in each run, for a comparison.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Samples {
    pub figure: String,
    /// Each value is 0 or 1.
    pub is_share: bool,
    pub values: Vec<f64>,
}

/// How one side of a match did.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Side {
    pub side: String,
    pub wins: u32,
    pub win_rate: f64,
    pub win_rate_interval: Option<[f64; 2]>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Award {
    pub award: String,
    pub class: String,
    /// The mean for one member in one run.
    pub mean: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Lengths {
    pub all: Option<Distribution>,
    pub wins: Option<Distribution>,
    pub losses: Option<Distribution>,
}

/// Statistics of fight lengths, in seconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Distribution {
    pub mean: f64,
    /// The sample's standard deviation.
    pub deviation: f64,
    pub min: f64,
    pub median: f64,
    pub max: f64,
}

/// The seats of one archetype, with their summons. Its rates are for one member.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Class {
    pub class: String,
    pub members: u32,
    #[serde(flatten)]
    pub rates: Rates,
    pub abilities: Vec<HitSource>,
}

/// The hits of one ability or effect, from one archetype.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct HitSource {
    pub cause: Option<String>,
    pub source: Option<String>,
    #[serde(flatten)]
    pub rates: Rates,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Rates {
    /// The amount that landed each second.
    pub per_second: f64,
    /// Overhealing, or damage beyond a death.
    pub excess_per_second: f64,
    pub absorbed_per_second: f64,
    pub hits_per_second: f64,
    /// This row's share of all that landed in its table.
    pub share: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Uptime {
    pub effect: String,
    pub holder: String,
    /// The share of their time in the room for which such holders had the effect.
    pub uptime: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Death {
    pub victim: Option<String>,
    pub seated: bool,
    pub killer: Option<String>,
    pub cause: Option<String>,
    /// The total over all runs.
    pub count: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Fault {
    /// `file:line`
    pub place: String,
    pub message: String,
    pub count: u64,
}

/// Means over the runs that were still going.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TimelinePoint {
    pub second: u64,
    pub runs: u64,
    pub focus_health: Option<f64>,
    pub living_seats: f64,
}

/// How one run ended.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Run {
    pub run: u32,
    pub outcome: Outcome,
    /// The side that won a match.
    pub winner: Option<String>,
    pub seconds: f64,
    pub focus_health: Option<f64>,
    pub living_seats: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Won,
    Lost,
    Drawn,
    Undecided,
}
