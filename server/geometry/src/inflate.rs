//! Grows a map's obstacles by a body's radius, so that the body's centre can be treated as a point.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use i_overlay::core::fill_rule::FillRule;
use i_overlay::core::overlay::{IntOverlayOptions, Overlay, ShapeType};
use i_overlay::core::overlay_rule::OverlayRule;
use i_overlay::i_float::int::point::IntPoint;
use i_overlay::string::overlay::StringOverlay;
use i_overlay::string::rule::StringRule;

use crate::bvh::Aabb;
use crate::vector::{GRID, UNIT, Vector, cyclic_pairs};
use crate::{Point, Rectangle, Shapes};

/// A quarter of a millionth. A point is grown by this, which gives a wall two sides and closes the gap between corners
/// that meet. Any other body is shrunk by it, and so fits a gap of just its own width.
const MARGIN: f64 = GRID / 4.0;
/// How far the polygon round an arc may stand out from it.
pub const ARC_ERROR: f64 = 0.005 * UNIT;
/// With this many sides, the way round a circle is 0.6% longer than the circle.
const FEWEST_SIDES: f64 = 24.0;
const MOST_SIDES: f64 = 256.0;
/// Anything smaller has square corners.
const LEAST_ROUND_RADIUS: f64 = 0.000_2 * UNIT;

pub type Outline = Vec<IntPoint<i64>>;

/// Where a body's centre may be when every door is open.
pub struct FreeSpace {
    /// Each is an outline with its holes, and has the free side on its left. No door's outline crosses one.
    pub regions: Vec<Vec<Outline>>,
    /// For each door, the convex ground that it blocks.
    pub doors: Vec<Vec<Vector>>,
}

impl FreeSpace {
    pub fn of(shapes: &Shapes, arena: Rectangle, radius: i64) -> Self {
        let radius = if radius == 0 { MARGIN } else { radius as f64 * GRID - MARGIN };
        let doors = Vec::from_iter(shapes.doors.iter().map(|door| grow_wall(door, radius)));
        let mut bounds = Aabb::of(arena.map(Vector::from)).padded(MARGIN);
        if let Some(edge) = shapes.edge.map(|edge| Aabb::of(edge.map(Vector::from)).padded(-radius)) {
            bounds.min = Aabb::of([bounds.min, edge.min]).max;
            bounds.max = Aabb::of([bounds.max, edge.max]).min;
        }
        let Aabb { min, max } = bounds;
        if min.x >= max.x || min.y >= max.y {
            return Self { regions: Vec::new(), doors };
        }

        let mut overlay = Overlay::new(shapes.corners());
        let rectangle = [min, Vector::new(max.x, min.y), max, Vector::new(min.x, max.y)];
        overlay.add_contour(&to_outline(&rectangle), ShapeType::Subject);
        let blocks = shapes.blocks.iter().map(|block| grow(block, radius));
        let walls = shapes.walls.iter().map(|wall| grow_wall(wall, radius));
        let pillars = shapes.pillars.iter().map(|&(centre, own)| circle(centre.into(), own as f64 * GRID + radius));
        blocks.chain(walls).chain(pillars).for_each(|grown| overlay.add_contour(&to_outline(&grown), ShapeType::Clip));
        let free = overlay.overlay(OverlayRule::Difference, FillRule::NonZero);
        Self { regions: if doors.is_empty() { free } else { slice(&free, &doors) }, doors }
    }
}

fn slice(free: &[Vec<Outline>], doors: &[Vec<Vector>]) -> Vec<Vec<Outline>> {
    // Neighbouring regions must keep the same points on the outline that they share.
    let mut overlay = StringOverlay::with_options(0, IntOverlayOptions::keep_all_points());
    free.iter().flatten().for_each(|outline| overlay.add_shape_contour(outline));
    doors.iter().for_each(|door| overlay.add_string_contour(&to_outline(door)));
    overlay.build_graph_view(FillRule::NonZero).map(|graph| graph.extract_shapes(StringRule::Slice)).unwrap_or_default()
}

fn to_outline(points: &[Vector]) -> Outline {
    points.iter().map(|point| point.round()).map(|point| IntPoint::new(point.x as i64, point.y as i64)).collect()
}

/// A wall is an outline that goes out and comes back.
fn grow_wall(wall: &[Point], radius: f64) -> Vec<Vector> {
    grow(&Vec::from_iter(wall.iter().chain(wall.iter().rev()).copied()), radius)
}

/// Returns an outline that winds round all that is within the radius. It may cross itself.
fn grow(outline: &[Point], radius: f64) -> Vec<Vector> {
    let sides = cyclic_pairs(outline).filter(|(from, to)| from != to);
    let sides = Vec::from_iter(sides.map(|(from, to)| (Vector::from(from), Vector::from(to) - from.into())));
    if let (true, Some(&only)) = (sides.is_empty(), outline.first()) {
        return circle(only.into(), radius);
    }
    let mut grown = Vec::new();
    for ((_, before), (corner, after)) in cyclic_pairs(&sides) {
        let outward = |side: Vector| side.perpendicular().normalized() * -radius;
        match libm::atan2(before.cross(after), before.dot(after)) {
            turn if turn > 0.0 => add_arc(&mut grown, corner, outward(before), turn),
            turn if turn < 0.0 => grown.extend([corner + outward(before), corner, corner + outward(after)]),
            _ => {}
        }
    }
    grown
}

fn circle(centre: Vector, radius: f64) -> Vec<Vector> {
    let mut points = Vec::new();
    add_arc(&mut points, centre, Vector::new(radius, 0.0), TAU);
    points
}

/// Adds the corners of a polygon that holds an arc, and touches it at both ends and at each quarter turn.
fn add_arc(points: &mut Vec<Vector>, centre: Vector, start: Vector, turn: f64) {
    let radius = start.length();
    let sides = (PI / libm::acos(radius / (radius + ARC_ERROR))).clamp(FEWEST_SIDES, MOST_SIDES);
    let per_quarter = if radius < LEAST_ROUND_RADIUS { 1.0 } else { (sides / 4.0).ceil() };
    let steps = (turn / FRAC_PI_2 * per_quarter - 1e-6).ceil().max(1.0);
    let step = turn / steps;
    points.extend((0..steps as u32).map(|nth| {
        let turned = Vector::at_angle(step * (f64::from(nth) + 0.5)) * (1.0 / libm::cos(step / 2.0));
        centre + start * turned.x + start.perpendicular() * turned.y
    }));
}
