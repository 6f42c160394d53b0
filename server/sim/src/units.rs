//! Ids and the fixed-point numbers that state is stored in.

use serde::{Deserialize, Serialize};

/// The rules' time.
pub type Tick = u64;

/// Millionths: of a unit, or of a tick.
pub type Micros = i64;

/// A place, in millionths of a unit.
pub type Spot = [Micros; 3];

pub const MILLION: Micros = 1_000_000;

/// A room steps this often, whatever its catalog's `rate`.
pub const STEPS_PER_SECOND: u64 = 60;

/// A time this close to a whole tick, or to an end, counts as on it.
pub(crate) const SLACK: Micros = 1_000;

/// Counts up from 1 in the order of making, and is never used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ActorId(pub u64);

/// A position in [`crate::Sim::seats`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SeatId(pub u32);

/// Names one effect instance, cast or question. Older ones have lower numbers.
pub type Serial = u64;

/// Rounds to millionths, halves away from zero.
pub fn to_micros(value: f64) -> Micros {
    (value * 1e6).round() as Micros
}

pub fn from_micros(value: Micros) -> f64 {
    value as f64 / 1e6
}

pub(crate) fn to_spot(point: [f64; 3]) -> Spot {
    point.map(to_micros)
}

pub(crate) fn from_spot(spot: Spot) -> [f64; 3] {
    spot.map(from_micros)
}

/// A tick as a time in millionths.
pub fn moment(tick: Tick) -> Micros {
    (tick as Micros).saturating_mul(MILLION)
}

/// The tick on which a time falls due.
pub fn due_tick(time: Micros) -> Tick {
    (time.saturating_sub(SLACK).max(0) as Tick).div_ceil(MILLION as Tick)
}

/// Puts a time that is all but a whole tick on that tick, so that it leaves no remainder.
pub(crate) fn snap(time: Micros) -> Micros {
    let whole = moment(due_tick(time));
    if whole.abs_diff(time) <= SLACK as u64 { whole } else { time }
}
