//! Ids, and the fixed-point numbers that state is sent in.

use serde::{Deserialize, Serialize};

/// The unit of time in the rules. [`crate::Summary::rate`] ticks make a second of game time.
pub type Tick = u64;

/// A fixed-point number, in millionths of a unit or of a tick.
pub type Micros = i64;

/// A position as x, y and z, in millionths of a unit.
pub type Point = [Micros; 3];

/// One whole unit or tick, as [`Micros`].
pub const MILLION: Micros = 1_000_000;

/// How many steps a room takes in a second of real time, whatever its rate and pace.
pub const STEPS_PER_SECOND: u64 = 60;

/// Identifies an entity. Ids count up from 1, and a room never reuses one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EntityId(pub u64);

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident),* $(,)?) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub u32);

        impl $name {
            /// Returns the id as a position in its list.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    /// A seat of the room, counting from 0.
    SeatId,
    /// A position in [`crate::Summary::stats`].
    StatId,
    /// A position in [`crate::Summary::pools`].
    PoolId,
    /// A position in [`crate::Summary::links`].
    LinkId,
    /// A position in [`crate::Summary::tables`].
    TableId,
    /// A position in [`crate::Summary::piles`].
    PileId,
    /// A position in [`crate::Summary::tags`].
    TagId,
    /// A position in [`crate::Summary::groups`].
    GroupId,
    /// A position in [`crate::Summary::cues`].
    CueId,
    /// A position in [`crate::Summary::questions`].
    QuestionId,
    /// A position in [`crate::Summary::roles`].
    RoleId,
    /// A position in [`crate::Summary::effects`].
    EffectId,
    /// A position in [`crate::Summary::abilities`].
    AbilityId,
    /// A position in [`crate::Summary::archetypes`].
    ArchetypeId,
}

impl PileId {
    /// The cards that can be played.
    pub const HAND: Self = Self(0);
    /// The draw pile.
    pub const DRAW: Self = Self(1);
    /// The discard pile.
    pub const DISCARDS: Self = Self(2);
}

/// Converts millionths to an ordinary number.
pub fn from_micros(value: Micros) -> f64 {
    value as f64 / 1e6
}

/// Converts an ordinary number to the nearest millionth.
pub fn to_micros(value: f64) -> Micros {
    (value * 1e6).round() as Micros
}

/// Converts a tick to millionths of a tick.
pub fn moment(tick: Tick) -> Micros {
    Micros::try_from(tick).unwrap_or(Micros::MAX).saturating_mul(MILLION)
}

/// Returns the tick on which a time falls due. A time up to a thousandth past a whole tick counts as that tick.
pub fn due_tick(time: Micros) -> Tick {
    (time.saturating_sub(1_000).max(0) as Tick).div_ceil(MILLION as Tick)
}
