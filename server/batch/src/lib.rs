//! Plays an encounter many times with a brain in every seat, and reports on its balance.
//!
//! A [`Plan`] makes a [`Batch`], whose runs are each tallied in integers, so its [`Report`] is the same on any number
//! of threads.

mod batch;
mod comparison;
mod counts;
mod format;
mod html;
mod log;
mod plan;
mod recorder;
pub mod report;
mod statistics;
mod summarize;
mod sweep;
mod tally;
mod text;

pub use batch::Batch;
pub use comparison::{Comparison, Difference};
pub use counts::{Counter, Counts, Totals};
pub use plan::{MAX_RUNS, Plan, PlanError};
pub use report::Report;
pub use sweep::Sweep;
