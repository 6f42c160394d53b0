//! Archetypes, and the encounters that are made of them.

use super::ability::Rank;
use super::effect::Beat;
use super::expr::*;
use super::ids::*;
use super::map::MapInUse;
use super::statement::{Block, SpawnSpec};
use super::{Presentation, Property};
use crate::Span;

/// With all that it inherits written out.
#[derive(Clone, Debug, Default)]
pub struct Archetype {
    pub name: String,
    pub span: Span,
    pub presentation: Presentation,
    /// Its name as a value.
    pub symbol: SymbolId,
    pub parent: Option<ArchetypeId>,
    pub bases: Vec<(StatId, f64)>,
    /// Ascending, each with whether it starts full.
    pub pools: Vec<(PoolId, bool)>,
    pub has: Vec<EffectId>,
    /// In the order written, without repeats.
    pub grants: Vec<AbilityId>,
    pub ranks: Vec<Rank>,
    /// `deck Ability...` for the draw pile, and `stock Pile Ability...`.
    pub cards: Vec<(PileId, AbilityId)>,
    /// `radius N`: `range` and areas reach to the edge of a body.
    pub radius: f64,
    /// `think D`: its brain, which runs while no player has it.
    pub thinks: Vec<Beat>,
}

impl Archetype {
    /// How far its centre keeps from obstacles, in millionths. Even a point keeps a little way off, so that no rounding
    /// of its place can put it beyond a wall.
    pub fn clearance(&self) -> i64 {
        ((self.radius * 1e6).round() as i64).max(Self::LEAST_CLEARANCE)
    }

    pub const LEAST_CLEARANCE: i64 = 100;
}

/// Its expressions and sections have no holder, and name entities by its `make` lines.
#[derive(Clone, Debug, Default)]
pub struct Encounter {
    pub name: String,
    pub span: Span,
    /// Its own `arena`, or else the catalog's.
    pub arena: Option<Arena>,
    /// Its own `terrain`, or else the catalog's.
    pub terrain: Option<MapInUse>,
    /// Its own `interest`, or else the catalog's.
    pub interest: Option<f64>,
    /// Its own `waits while` and `pace`, or else the catalog's.
    pub time: TimeRules,
    /// `make name Archetype ...`, which may link to itself and to earlier names.
    pub makes: Vec<(String, Property<SpawnSpec>)>,
    pub seats: Vec<Seats>,
    /// `focus name...`: whom clients should show foremost, by position in `makes`.
    pub focus: Vec<u32>,
    /// `starts when`. Without it, the fight starts when a player is seated.
    pub starts: Option<Condition>,
    pub won: Option<Condition>,
    pub lost: Option<Condition>,
    /// `won by name when EXPR`, with the position in `makes`. These are the sides of a match, in order.
    pub sides: Vec<(u32, Condition)>,
    /// `drawn when`
    pub drawn: Option<Condition>,
    /// `loots for D`, in ticks.
    pub looting: u64,
    /// The effect that holds its `every` sections and rules, if it has any.
    pub rules: Option<EffectId>,
    /// `resets after D`, in ticks. Without it, it stays over until told to reset.
    pub resets_after: Option<u64>,
    pub on_start: Vec<Block>,
    pub on_win: Vec<Block>,
    pub on_loss: Vec<Block>,
    pub on_draw: Vec<Block>,
}

impl Encounter {
    /// How many entities it makes, apart from those in seats.
    pub fn made_count(&self) -> usize {
        self.makes.len() + usize::from(self.rules.is_some())
    }

    /// The name of a side of a match, if there is such a side.
    pub fn side_name(&self, side: u32) -> Option<&str> {
        self.sides.get(side as usize).map(|(make, _)| &*self.makes[*make as usize].0)
    }
}

/// `seats N Role Archetype [with ...] [at P] [spread R]`
#[derive(Clone, Debug)]
pub struct Seats {
    pub count: u32,
    pub role: RoleId,
    pub archetype: ArchetypeId,
    /// A position in [`Encounter::sides`], or their number if it is on none of them.
    pub side: u32,
    pub spec: Property<SpawnSpec>,
    /// They stand evenly on a circle of this radius.
    pub spread: f64,
}

/// Something that the room watches. It draws no random numbers.
#[derive(Clone, Debug)]
pub struct Condition {
    pub test: Property<Cond>,
    /// It reads something that changes by time alone: a pool that has `regen`, a position, or a time.
    pub timed: bool,
}

/// `arena X1, Y1 to X2, Y2`, with `min` below `max`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Arena {
    pub min: [f64; 2],
    pub max: [f64; 2],
}

/// Each is read with every living actor that a player has as its holder. They draw no random numbers.
#[derive(Clone, Debug, Default)]
pub struct TimeRules {
    /// `waits while EXPR`: time holds while it is true for any of them.
    pub waits_while: Option<Condition>,
    /// `pace EXPR`: game seconds to a real second. The slowest wins.
    pub pace: Option<Property<Num>>,
}
