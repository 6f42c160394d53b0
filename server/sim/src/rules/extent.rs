//! Boxes on the ground, with which a selector passes over most of a large room at a glance.

use super::space::Place;

/// Wider than the rounding to millionths, so that a box never leaves out what an exact test would let in.
const MARGIN: f64 = 0.001;

/// The least x and y, and the greatest.
#[derive(Clone, Copy, Debug)]
pub struct Extent([f32; 2], [f32; 2]);

impl Extent {
    pub const EVERYWHERE: Self = Self([f32::NEG_INFINITY; 2], [f32::INFINITY; 2]);

    /// Holds all that is within `reach` of the straight way between two places.
    pub fn along(from: Place, to: Place, reach: f64) -> Self {
        let reach = reach.max(0.0) + MARGIN;
        Self(
            [0, 1].map(|axis| ((from[axis].min(to[axis]) - reach) as f32).next_down()),
            [0, 1].map(|axis| ((from[axis].max(to[axis]) + reach) as f32).next_up()),
        )
    }

    pub fn about(centre: Place, reach: f64) -> Self {
        Self::along(centre, centre, reach)
    }

    /// It has no branches, since whether a box is near cannot be predicted.
    pub fn meets(&self, other: &Self) -> bool {
        (self.0[0] <= other.1[0]) & (other.0[0] <= self.1[0]) & (self.0[1] <= other.1[1]) & (other.0[1] <= self.1[1])
    }
}
