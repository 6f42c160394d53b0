//! Vectors on a grid that is finer than millionths, so that a mesh can keep a margin which rounding then removes.

use std::ops::{Add, Mul, Sub};

use crate::Point;

/// Grid steps in a millionth of a unit.
pub const GRID: f64 = 64.0;
/// Grid steps in a unit.
pub const UNIT: f64 = GRID * 1e6;
/// A point beyond this is brought in, so that products fit in 128 bits.
const FARTHEST: i64 = 1_000_000_000_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Vector {
    pub x: f64,
    pub y: f64,
}

impl Vector {
    pub fn new(x: f64, y: f64) -> Self {
        Self { x, y }
    }

    /// It goes through `libm`, which gives every machine the same bits.
    pub fn at_angle(radians: f64) -> Self {
        let (y, x) = libm::sincos(radians);
        Self { x, y }
    }

    pub fn to_point(self) -> Point {
        [self.x, self.y].map(|axis| (axis / GRID).round() as i64)
    }

    pub fn round(self) -> Self {
        Self::new(self.x.round(), self.y.round())
    }

    pub fn dot(self, other: Self) -> f64 {
        self.x * other.x + self.y * other.y
    }

    pub fn length(self) -> f64 {
        self.dot(self).sqrt()
    }

    pub fn normalized(self) -> Self {
        self * (1.0 / self.length())
    }

    /// Turned a quarter to the left.
    pub fn perpendicular(self) -> Self {
        Self::new(-self.y, self.x)
    }

    /// Positive if `other` points to the left. For whole numbers the sign is exact, since rounding keeps two products in
    /// their order or makes them equal.
    #[inline]
    pub fn cross(self, other: Self) -> f64 {
        let rounded = self.x * other.y - self.y * other.x;
        if rounded == 0.0 { self.exact_cross(other) } else { rounded }
    }

    /// The same for whole numbers, rounded only once.
    pub fn exact_cross(self, other: Self) -> f64 {
        let wide = |axis: f64| i128::from(axis as i64);
        match wide(self.x) * wide(other.y) - wide(self.y) * wide(other.x) {
            0 => 0.0,
            product => product as f64,
        }
    }

    /// The point of a segment that is nearest to this one.
    pub fn nearest_on(self, from: Self, to: Self) -> Self {
        let along = to - from;
        let share = (self - from).dot(along) / along.dot(along);
        if share > 0.0 { from + along * share.min(1.0) } else { from }
    }
}

impl From<Point> for Vector {
    fn from(point: Point) -> Self {
        let [x, y] = point.map(|axis| axis.clamp(-FARTHEST, FARTHEST) as f64 * GRID);
        Self { x, y }
    }
}

impl Add for Vector {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Vector {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y)
    }
}

impl Mul<f64> for Vector {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self::new(self.x * factor, self.y * factor)
    }
}

/// Each item of a closed outline, with the one after it.
pub fn cyclic_pairs<T: Copy>(items: &[T]) -> impl Iterator<Item = (T, T)> {
    items.iter().copied().zip(items.iter().copied().cycle().skip(1))
}
