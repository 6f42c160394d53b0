//! The bounds that keep content and clients from exhausting a room.

use serde::{Deserialize, Serialize};

use crate::units::Tick;

/// Sections nested deeper than this are a fault.
pub const MAX_DEPTH: u32 = 128;
/// More statements than this from one cause are a fault.
pub const MAX_STATEMENTS: u32 = 100_000;
/// More work than this from one cause is a fault. `rules/budget.rs` says what things cost.
pub const MAX_CAUSE_WORK: u64 = 3_000_000;
/// Once a tick has done this much work, what else is due waits for the next, and that is a fault.
pub const MAX_TICK_WORK: u64 = 3_000_000;
/// What each phase of such a tick may still do.
pub const PHASE_RESERVE: u64 = MAX_TICK_WORK / 16;
/// What one test of `won when`, `waits while` or the like may take.
pub const MAX_CONDITION_WORK: u64 = MAX_TICK_WORK / 4;
/// What setting up an encounter may take.
pub const MAX_SET_UP_WORK: u64 = 4 * MAX_TICK_WORK;
/// The work that a room may do in each step, on average. More is a debt, which later steps pay off.
pub const WORK_PER_STEP: u64 = 1_000_000;
/// A room runs no tick while its debt is greater than this.
pub const MAX_DEBT: u64 = 2_000_000;
/// Once the commands between two steps have done this much work, the rest are refused.
pub const MAX_COMMAND_WORK: u64 = 2_000_000;
/// The size of a room's state under the default limits, by the tariff of `state/size.rs`.
pub const DEFAULT_SIZE_BYTES: u64 = 32 << 20;
/// A room is measured again once it has grown by this much, since only growth is counted as it happens.
pub const MEASURE_AFTER_BYTES: u64 = DEFAULT_SIZE_BYTES / 8;
pub const MAX_MAGNITUDE: f64 = 1e12;
pub const MAX_POOL: f64 = 1e10;
/// No coordinate is further than this from the origin.
pub const MAX_COORDINATE: f64 = 1e9;
pub const MAX_DICE: usize = 1_000;
/// The most cards in all of one actor's piles together.
pub const MAX_CARDS: usize = 10_000;
/// The most that a character may bring of each of bases, effects, grants, pools and spent charges.
pub const MAX_CHARACTER_ITEMS: usize = 1_024;
/// The most questions that one actor may have open at once.
pub const MAX_PROMPTS: usize = 16;
/// `spawn`s in one tick, or from one input. A room with more seats than this may have one for each.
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

impl Limits {
    /// How large the room's state may be. It rises in step with limits that are above their defaults.
    pub fn size(&self) -> u64 {
        let usual = Self::default();
        let scaled = |limit: u32, usual: u32| DEFAULT_SIZE_BYTES * u64::from(limit) / u64::from(usual);
        scaled(self.entities, usual.entities).max(scaled(self.effects, usual.effects)).max(DEFAULT_SIZE_BYTES)
    }
}
