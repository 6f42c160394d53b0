//! Bots that play against a Ledger server over QUIC, each with a connection of its own.

mod bot;
mod fight;
mod mind;
mod plan;
mod progress;
mod report;
mod swarm;
mod tactics;
mod tally;
#[cfg(test)]
mod tests;

pub use fight::{FightRecord, MeterRow};
pub use plan::Plan;
pub use report::{Latency, Report};
pub use swarm::run;
