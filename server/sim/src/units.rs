//! Ids and the fixed-point numbers that state is stored in.

use serde::{Deserialize, Serialize};

/// The rules' time.
pub type Tick = u64;

/// Millionths: of a unit, or of a tick.
pub type Micros = i64;

/// A point, in millionths of a unit.
pub type FixedPoint = [Micros; 3];

pub const MILLION: Micros = 1_000_000;

/// A room steps this often, whatever its catalog's `rate`.
pub const STEPS_PER_SECOND: u64 = 60;

/// A time this close to a whole tick, or to an end, counts as on it.
pub(crate) const TOLERANCE: Micros = 1_000;

/// Counts up from 1 in spawn order, and is never used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ActorId(pub u64);

/// A position in [`crate::Sim::seats`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SeatId(pub u32);

/// Names one effect instance, cast or question. Older ones have lower numbers.
pub type Serial = u64;

/// Rounds to millionths, halves away from zero.
#[inline]
pub fn to_micros(value: f64) -> Micros {
    // `round` is a call into the C library on x86-64. With the greatest number below a half, this is exact.
    let scaled = value * 1e6;
    (scaled + 0.5_f64.next_down().copysign(scaled)) as Micros
}

pub fn from_micros(value: Micros) -> f64 {
    value as f64 / 1e6
}

pub(crate) fn to_fixed(point: [f64; 3]) -> FixedPoint {
    point.map(to_micros)
}

pub(crate) fn from_fixed(spot: FixedPoint) -> [f64; 3] {
    spot.map(from_micros)
}

pub(crate) fn distance(from: [f64; 3], to: [f64; 3]) -> f64 {
    squared_distance(from, to).sqrt()
}

pub(crate) fn squared_distance(from: [f64; 3], to: [f64; 3]) -> f64 {
    let [x, y, z] = [0, 1, 2].map(|axis| to[axis] - from[axis]);
    x * x + y * y + z * z
}

/// Compares as stored values do.
pub(crate) fn at_most(value: f64, limit: f64) -> bool {
    value <= limit || to_micros(value) <= to_micros(limit)
}

/// A point without its height.
pub(crate) fn on_ground([x, y, _]: FixedPoint) -> [Micros; 2] {
    [x, y]
}

/// A tick as a time in millionths.
pub fn moment(tick: Tick) -> Micros {
    (tick as Micros).saturating_mul(MILLION)
}

/// The tick on which a time falls due.
pub fn due_tick(time: Micros) -> Tick {
    (time.saturating_sub(TOLERANCE).max(0) as Tick).div_ceil(MILLION as Tick)
}

/// The latest time whose [`due_tick`] is this tick.
pub(crate) fn due_by(tick: Tick) -> Micros {
    moment(tick) + TOLERANCE
}

/// Puts a time that is all but a whole tick on that tick, so that it leaves no remainder.
pub(crate) fn snap(time: Micros) -> Micros {
    let whole = moment(due_tick(time));
    if whole.abs_diff(time) <= TOLERANCE as u64 { whole } else { time }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_due_by_its_due_tick_and_no_sooner() {
        for tick in [0, 1, 60, crate::limits::LAST_TICK] {
            assert_eq!([due_tick(due_by(tick)), due_tick(due_by(tick) + 1)], [tick, tick + 1]);
        }
    }

    #[test]
    fn millionths_are_rounded_as_round_rounds() {
        let wholes = (0..64).flat_map(|bits| [-1.0, 0.0, 1.0].map(|off| 2_f64.powi(bits) + off));
        let edges = wholes.chain((0..10_000).map(f64::from)).flat_map(|whole| [whole / 1e6, (whole + 0.5) / 1e6]);
        let near = edges.flat_map(|edge| [edge.next_down(), edge, edge.next_up()]);
        for value in near.chain([f64::NAN, f64::INFINITY]).flat_map(|value| [value, -value]) {
            assert_eq!(to_micros(value), (value * 1e6).round() as Micros, "{value:e}");
        }
    }
}
