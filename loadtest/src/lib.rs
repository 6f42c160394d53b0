//! Bots that play against a Ledger server over QUIC, each with a connection of its own.

mod bot;
mod census;
mod feet;
mod fight;
mod ground;
mod mind;
mod plan;
mod progress;
mod report;
mod scene;
mod swarm;
mod tactics;
mod tally;
#[cfg(test)]
mod tests;
mod want;

pub use census::RaidCounts;
pub use fight::{FightRecord, MeterRow};
pub use mind::Mind;
pub use plan::Plan;
pub use report::{Latency, Report};
pub use swarm::run;
pub use tactics::Tactics;
