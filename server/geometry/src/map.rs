//! A map's obstacles.

use i_overlay::core::fill_rule::FillRule;
use i_overlay::core::overlay::{Overlay, ShapeType};
use i_overlay::core::overlay_rule::OverlayRule;
use i_overlay::i_float::int::point::IntPoint;

use crate::limits::PILLAR_CORNERS;
use crate::sight::Obstacles;
use crate::{Point, Rectangle};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Shapes {
    /// Lines with no thickness.
    pub walls: Vec<Vec<Point>>,
    /// The outlines of what is filled. Each has the filled side on its left, with y up.
    pub blocks: Vec<Vec<Point>>,
    /// Each has a centre and a radius.
    pub pillars: Vec<(Point, i64)>,
    pub doors: Vec<[Point; 2]>,
    /// A wall that bodies stay within.
    pub edge: Option<Rectangle>,
}

impl Shapes {
    /// Adds a filled polygon, which may turn either way. One that crosses itself is filled as Tiled draws it.
    pub fn add_block(&mut self, mut polygon: Vec<Point>) {
        // One that is too tangled to fill is kept as it is, for the check of the whole map to refuse.
        if polygon.len() > 100 && !(Self { blocks: vec![polygon.clone()], ..Self::default() }).is_within_limit() {
            return self.blocks.push(polygon);
        }
        let outlines = union(std::slice::from_ref(&polygon), FillRule::EvenOdd);
        if outlines.is_empty() && !polygon.is_empty() {
            polygon.push(polygon[0]);
            self.walls.push(polygon);
        }
        self.blocks.extend(outlines);
    }

    /// Joins the blocks that touch or overlap.
    pub(crate) fn join_blocks(&mut self) {
        self.blocks = union(&self.blocks, FillRule::NonZero);
    }

    pub fn corners(&self) -> usize {
        let listed: usize = self.walls.iter().chain(&self.blocks).map(Vec::len).sum();
        listed + PILLAR_CORNERS * self.pillars.len() + 2 * self.doors.len()
    }
}

fn union(outlines: &[Vec<Point>], rule: FillRule) -> Vec<Vec<Point>> {
    let mut overlay = Overlay::<i64>::new(outlines.iter().map(Vec::len).sum());
    for outline in outlines {
        overlay.add_path_iter(outline.iter().map(|&[x, y]| IntPoint::new(x, y)), ShapeType::Subject);
    }
    let joined = overlay.overlay(OverlayRule::Subject, rule).into_iter().flatten();
    joined.map(|outline| outline.iter().map(|point| [point.x, point.y]).collect()).collect()
}

/// Shapes that are ready for questions of sight.
pub struct Map {
    shapes: Shapes,
    pub(crate) obstacles: Obstacles,
}

impl Map {
    /// The shapes must be within [`crate::limits`].
    pub fn new(mut shapes: Shapes) -> Self {
        shapes.join_blocks();
        Self { obstacles: Obstacles::of(&shapes), shapes }
    }

    pub fn shapes(&self) -> &Shapes {
        &self.shapes
    }
}

impl std::fmt::Debug for Map {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "Map({} corners)", self.shapes.corners())
    }
}
