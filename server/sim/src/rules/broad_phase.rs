//! Boxes on the ground, with which a selector passes over most of a large room at a glance.

use super::space::Place;

/// Wider than the rounding to millionths, so that a box never leaves out what an exact test would let in.
const MARGIN: f64 = 0.001;

/// The ground is cut into bands this wide along each axis, and bands [`BANDS`] apart share their bits.
const BAND_WIDTH: f32 = 16.0;
const BANDS: usize = 64;
/// How many boxes share a word of each band.
const BLOCK: usize = u64::BITS as usize;

/// The least x and y, and the greatest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aabb([f32; 2], [f32; 2]);

impl Aabb {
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
    fn meets(&self, other: &Self) -> bool {
        (self.0[0] <= other.1[0]) & (other.0[0] <= self.1[0]) & (self.0[1] <= other.1[1]) & (other.0[1] <= self.1[1])
    }

    /// The first band that it lies in along an axis, and how many.
    fn bands(&self, axis: usize) -> (usize, usize) {
        // Rounding toward zero keeps the order, which is all that matters.
        let [first, last] = [self.0[axis], self.1[axis]].map(|edge| (edge / BAND_WIDTH) as i64);
        (first.rem_euclid(BANDS as i64) as usize, last.abs_diff(first).min(BANDS as u64 - 1) as usize + 1)
    }
}

/// A list of boxes, which finds those that meet another in the list's order, and 64 at a time.
#[derive(Default)]
pub struct BroadPhase {
    each: Vec<Aabb>,
    /// For each block of `each`, axis and band: a bit for each box that lies in it.
    blocks: Vec<[[u64; BANDS]; 2]>,
}

/// How far a search of [`BroadPhase`] has come. The list must not change meanwhile.
pub struct Search {
    window: Aabb,
    /// The bands that the window lies in, on each axis.
    bands: [(usize, usize); 2],
    next_block: usize,
    /// Of the block before that.
    left: u64,
}

impl Search {
    pub fn of(window: Aabb) -> Self {
        Self { window, bands: [window.bands(0), window.bands(1)], next_block: 0, left: 0 }
    }

    pub fn shrink_to(&mut self, window: Aabb) {
        *self = Self { next_block: self.next_block, left: self.left, ..Self::of(window) };
    }
}

impl BroadPhase {
    /// Adds a box, for [`Self::set`] to place.
    pub fn push(&mut self) {
        self.each.push(Aabb::about([0.0; 3], 0.0));
        self.blocks.resize(self.each.len().div_ceil(BLOCK), [[0; BANDS]; 2]);
        self.flip(self.each.len() - 1);
    }

    pub fn set(&mut self, at: usize, aabb: Aabb) {
        if self.each[at] != aabb {
            self.flip(at);
            self.each[at] = aabb;
            self.flip(at);
        }
    }

    /// Puts a box into its bands, or takes it out.
    fn flip(&mut self, at: usize) {
        for (axis, words) in self.blocks[at / BLOCK].iter_mut().enumerate() {
            let (first, count) = self.each[at].bands(axis);
            (first..first + count).for_each(|band| words[band % BANDS] ^= 1 << (at % BLOCK));
        }
    }

    /// Removes a box, and shifts those after it down by one.
    pub fn remove(&mut self, at: usize) {
        self.each.remove(at);
        let mut staying = (1 << (at % BLOCK)) - 1;
        for block in at / BLOCK..self.blocks.len() {
            let next = self.blocks.get(block + 1).copied().unwrap_or([[0; BANDS]; 2]);
            for (word, next) in self.blocks[block].as_flattened_mut().iter_mut().zip(next.as_flattened()) {
                *word = (*word & staying) | (*word >> 1 & !staying) | next << (BLOCK - 1);
            }
            staying = 0;
        }
        self.blocks.truncate(self.each.len().div_ceil(BLOCK));
    }

    #[inline]
    pub fn next(&self, search: &mut Search) -> Option<usize> {
        loop {
            while search.left == 0 {
                search.left = self.near(search.next_block, search.bands)?;
                search.next_block += 1;
            }
            let at = (search.next_block - 1) * BLOCK + search.left.trailing_zeros() as usize;
            search.left &= search.left - 1;
            if self.each[at].meets(&search.window) {
                return Some(at);
            }
        }
    }

    /// Those of a block that share a band with the window on both axes.
    fn near(&self, block: usize, bands: [(usize, usize); 2]) -> Option<u64> {
        let words = self.blocks.get(block)?;
        let all = u64::MAX >> ((block + 1) * BLOCK).saturating_sub(self.each.len());
        let along = |axis: usize| match bands[axis] {
            (_, BANDS) => all,
            (first, count) => (first..first + count).fold(0, |near, band| near | words[axis][band % BANDS]),
        };
        Some(along(0) & along(1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::state::Rng;

    fn any_aabb(rng: &mut Rng) -> Aabb {
        let scale = [10.0, 200.0, 5_000.0, 1e9][rng.below(4)];
        let [x, y, east, north] = [scale, scale, scale / 9.0, 20.0].map(|scale| (rng.unit() - 0.5) * scale);
        Aabb::along([x, y, 0.0], [x + east, y + north, 0.0], 10.0 * rng.unit())
    }

    #[test]
    fn a_search_finds_what_testing_every_box_finds() {
        let (mut broad_phase, mut rng, mut longest) = (BroadPhase::default(), Rng::default(), 0);
        for turn in 0..3_000 {
            if broad_phase.each.is_empty() || rng.unit() < if turn < 1_500 { 0.6 } else { 0.35 } {
                broad_phase.push();
                broad_phase.set(rng.below(broad_phase.each.len()), any_aabb(&mut rng));
            } else {
                broad_phase.remove(rng.below(broad_phase.each.len()));
            }
            longest = broad_phase.each.len().max(longest);
            for window in [any_aabb(&mut rng), Aabb::EVERYWHERE] {
                let mut search = Search::of(window);
                let meeting = (0..broad_phase.each.len()).filter(|&at| broad_phase.each[at].meets(&window));
                assert!(std::iter::from_fn(|| broad_phase.next(&mut search)).eq(meeting), "on turn {turn}");
            }
        }
        assert!(longest > 3 * BLOCK);
    }
}
