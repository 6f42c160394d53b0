//! Bots that play against a Ledger server over QUIC, each with a connection of its own.

mod ai;
mod bot;
mod churn;
mod conditioner;
mod counters;
mod dialer;
mod fight;
mod hazards;
mod latency;
mod merge;
mod misbehaving;
mod perception;
mod plan;
mod progress;
mod raid_counts;
mod ramp;
mod relay;
mod report;
mod roster;
mod run;
mod seating;
mod staleness;
mod steering;
mod swarm;
mod tactics;
mod target_filter;
mod telegraphs;
mod window;

#[cfg(test)]
mod tests;

pub use ai::BotAi;
pub use counters::{ChurnCounts, Misbehaviour, Predicted, Unseated};
pub use fight::{FightRecord, MeterRow};
pub use latency::Latency;
pub use merge::Merge;
pub use plan::Plan;
pub use raid_counts::RaidCounts;
pub use ramp::{Conclusion, GeneratorLimit, GeneratorLoad, Outcome, RampReport, RampStage, Reason, ramp};
#[doc(hidden)]
pub use relay::Relay;
pub use report::{Relayed, Report};
pub use run::run;
pub use tactics::Tactics;
