//! Bots that play against a Ledger server over QUIC, each with a connection of its own.

mod bot;
mod census;
mod churn;
mod feet;
mod fight;
mod ground;
mod mind;
mod plan;
mod progress;
mod ramp;
mod relay;
mod report;
mod rogue;
mod route;
mod scene;
mod seating;
mod staleness;
mod swarm;
mod tactics;
mod tally;
#[cfg(test)]
mod tests;
mod want;
mod weather;

pub use census::RaidCounts;
pub use churn::ChurnCounts;
pub use fight::{FightRecord, MeterRow};
pub use mind::Mind;
pub use plan::Plan;
pub use ramp::{Conclusion, GeneratorLimit, GeneratorLoad, Outcome, RampReport, Reason, Stage, ramp};
pub use report::{Latency, Misbehaviour, Relayed, Report};
pub use seating::Unseated;
pub use swarm::run;
pub use tactics::Tactics;
