//! A room's journal and its fights' replays. Bytes go in and bytes come out: it opens no file, and has no clock.
//!
//! A [`Recorder`] makes a journal, and [`recover`] makes the room again from one. [`write_replay`] cuts a [`Replay`] from one.
//! Whatever runs a room again needs [`ledger_sim::limits::STACK_BYTES`] of stack.
//! `docs/contributors/storage-formats.md` gives the layouts.
//!
//! To bound a journal, [`Recorder::begin`] a new one while [`Recorder::is_mid_fight`] is false, and keep the old
//! one's bytes until its fights' replays are made. One that begins in mid-fight gives a replay of the rest of it.

mod catalogs;
mod error;
mod framing;
mod migrate;
mod progress;
mod record;
mod recorder;
mod recover;
mod replay;
mod rerun;

pub use catalogs::Catalogs;
pub use error::Error;
pub use recorder::Recorder;
pub use recover::{Recovered, first_step, recover, recover_sharing};
pub use replay::{Death, Outcome, RecapHit, Replay, SeatSummary, Summary, write_replay};
