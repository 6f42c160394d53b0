//! Ids, and the fixed-point numbers that state is sent in.

use serde::{Deserialize, Serialize};

/// The rules' time. [`crate::Summary::rate`] of them make a second of game time.
pub type Tick = u64;

/// Millionths: of a unit, or of a tick.
pub type Micros = i64;

/// A place, in millionths of a unit.
pub type Point = [Micros; 3];

pub const MILLION: Micros = 1_000_000;

/// Steps number a room's frames, whatever its rate and pace.
pub const STEPS_PER_SECOND: u64 = 60;

/// Counts up from 1, and is never used again in a room.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EntityId(pub u64);

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident),* $(,)?) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub u32);

        impl $name {
            /// Its position in its list.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    SeatId, StatId, PoolId, LinkId, TableId, PileId, TagId, GroupId, CueId, QuestionId, RoleId, EffectId, AbilityId,
    ArchetypeId,
}

impl PileId {
    pub const HAND: Self = Self(0);
    pub const DRAW: Self = Self(1);
    pub const DISCARDS: Self = Self(2);
}

/// Millionths as a number to show.
pub fn from_micros(value: Micros) -> f64 {
    value as f64 / 1e6
}

pub fn to_micros(value: f64) -> Micros {
    (value * 1e6).round() as Micros
}

/// A tick as a time in millionths.
pub fn moment(tick: Tick) -> Micros {
    Micros::try_from(tick).unwrap_or(Micros::MAX).saturating_mul(MILLION)
}

/// The tick on which a time falls due. A thousandth of a tick past a whole one counts as on it.
pub fn due_tick(time: Micros) -> Tick {
    (time.saturating_sub(1_000).max(0) as Tick).div_ceil(MILLION as Tick)
}
