//! A finished fight as one file: its inputs, which only the same rules can run, and a rendering that anything can read.

mod cut;
mod deaths;
mod parts;
mod read;
mod render;
mod stream;
mod summary;
mod write;

pub use deaths::{Death, RecapHit};
pub use read::Replay;
pub use summary::{Outcome, SeatSummary, Summary};
pub use write::write_replay;
