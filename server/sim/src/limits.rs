//! The bounds that keep content and clients from exhausting a room.

use serde::{Deserialize, Serialize};

use crate::units::Tick;

/// Sections nested deeper than this are a fault.
pub const MAX_DEPTH: u32 = 128;
/// More statements than this from one cause are a fault.
pub const MAX_STATEMENTS: u32 = 100_000;
/// More candidates than this looked at by the selectors of one cause are a fault, since selectors nest.
pub const MAX_CANDIDATES: u32 = 10_000_000;
/// More steps of work than this from one cause are a fault, since one statement may do a great many: an operator, a
/// die and an instance looked at are a step each.
pub const MAX_EFFORT: usize = 200_000_000;
/// The steps that it takes to put an event to one rule.
pub const RULE_EFFORT: usize = 20;
pub const MAX_MAGNITUDE: f64 = 1e12;
pub const MAX_POOL: f64 = 1e10;
/// No coordinate is further than this from the origin.
pub const MAX_COORDINATE: f64 = 1e9;
pub const MAX_DICE: usize = 1_000;
/// The most cards in all of one actor's piles together.
pub const MAX_CARDS: usize = 10_000;
/// The most questions that one actor may have open at once.
pub const MAX_PROMPTS: usize = 16;
/// `spawn`s in one tick, or from one input.
pub const MAX_SPAWNS_AT_ONCE: usize = 128;
/// The fastest `pace`: an hour a second.
pub const MAX_PACE: f64 = 3_600.0;
/// Time holds here, short of where millionths of a tick would overflow: 4,000 years at 60 a second.
pub const LAST_TICK: Tick = 8_000_000_000_000;
/// Events beyond this many, untaken, are dropped and counted, but for a reserve of faults, fates and outcomes.
pub const MAX_EVENTS: usize = 1 << 16;
/// How many verdicts a seat remembers, to answer a command that is sent again.
pub const REMEMBERED_VERDICTS: usize = 64;
/// A thread that runs a room needs this much stack for the deepest legal cascade, in a debug build too.
pub const STACK_BYTES: usize = 256 << 20;

/// The bounds that an operator may set. They are part of a room's state, since they change results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// Entities in the room, and also missiles in flight.
    pub entities: u32,
    /// Effect instances in the room.
    pub effects: u32,
    /// Planned entries on one timeline.
    pub timeline: u32,
    /// Players in an open arena.
    pub arena_seats: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self { entities: 4_096, effects: 65_536, timeline: 64, arena_seats: 256 }
    }
}
