//! Counts where obstacles cross. Joining them makes corners there, so a few thousand lines could make millions.

use std::ops::ControlFlow;

use crate::Shapes;
use crate::bvh::{Aabb, Bvh};
use crate::limits::MAX_CORNERS;
use crate::vector::{GRID, Vector, cyclic_pairs};

/// Lines that need more tests than this are as tangled as any that cross too often.
const MAX_TESTS: u64 = 100 * MAX_CORNERS as u64;

impl Shapes {
    /// Whether its corners, with four more wherever two obstacles cross, are within [`MAX_CORNERS`].
    pub fn is_within_limit(&self) -> bool {
        let walls = self.walls.iter().flat_map(|wall| wall.windows(2).map(|pair| (pair[0], pair[1])));
        let lines = walls.chain(self.blocks.iter().flat_map(|block| cyclic_pairs(block)));
        let lines = Vec::from_iter(lines.map(|(from, to)| [from, to].map(Vector::from)));
        let circles =
            self.pillars.iter().map(|&(centre, radius)| Aabb::of([centre.into()]).padded(radius as f64 * GRID));
        let boxes = Vec::from_iter(lines.iter().map(|&ends| Aabb::of(ends)).chain(circles));
        let is_split_by = |[a, b]: [Vector; 2], [c, d]: [Vector; 2]| (d - c).cross(a - c) * (d - c).cross(b - c) < 0.0;
        let crosses = |one: usize, other: usize| match (lines.get(one), lines.get(other)) {
            (Some(&one), Some(&other)) => is_split_by(one, other) && is_split_by(other, one),
            _ => boxes[one].meets(&boxes[other]),
        };
        let (mut corners, mut tests) = (self.corners(), 0);
        corners <= MAX_CORNERS && {
            let tree = Bvh::new(&boxes);
            (0..boxes.len()).all(|one| {
                let count = |other: u32| {
                    corners += 4 * usize::from(one < other as usize && crosses(one, other as usize));
                    ControlFlow::Continue(())
                };
                tests += tree.search(|aabb| aabb.meets(&boxes[one]), count);
                corners <= MAX_CORNERS && tests <= MAX_TESTS
            })
        }
    }
}
