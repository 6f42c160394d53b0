//! Moves a body in a straight line until it meets an obstacle, and slides it along what it meets.

use crate::limits::MAX_BODY_COORDINATE;
use crate::navigator::SLACK;
use crate::vector::{UNIT, Vector};
use crate::{Mesh, Navigator, Point};

/// A slide is worked out this many turns ahead.
const MOST_SLIDE_POINTS: usize = 32;
/// A direction whose share along a wall is less than this meets it head-on.
const HEAD_ON: f64 = 1e-5;
/// Two shares of a line that are this close are the same point.
const SAME_SHARE: f64 = 1e-14;

impl Navigator<'_> {
    /// Returns where a straight move begins, and where it ends.
    pub fn cast(&mut self, from: Point, to: Point) -> Option<[Point; 2]> {
        let start = self.locate(from.into())?.at;
        Some([start, self.advance(start, to.into())].map(Vector::to_point))
    }

    /// Adds to `points` the start, and the next turns of a walk toward a direction. It adds no more if the walk is stuck.
    pub fn slide(&mut self, from: Point, direction: [i64; 2], points: &mut Vec<Point>) {
        let direction = Vector::new(direction[0] as f64, direction[1] as f64).normalized();
        let Some(mut at) = self.locate(from.into()).map(|start| start.at) else { return };
        points.push(at.to_point());
        for _ in 0..MOST_SLIDE_POINTS {
            let ahead = self.advance(at, (at + direction * (3.0 * MAX_BODY_COORDINATE * UNIT)).round());
            let is_blocked = (ahead - at).length() <= 2.0 * SLACK;
            let next = if is_blocked { self.along_wall(at, direction) } else { self.locate(ahead).map(|it| it.at) };
            let Some(next) = next else { return };
            at = next;
            points.extend(Some(at.to_point()).filter(|point| points.last() != Some(point)));
        }
    }

    /// Follows a line from polygon to polygon. The start must be in one.
    fn advance(&mut self, from: Vector, to: Vector) -> Vector {
        let (mesh, closed, mut share) = (self.mesh, self.closed, 0.0);
        while share < 1.0 {
            let mut farthest = share;
            self.for_each_near(from + (to - from) * share, |polygon| {
                let (enters, leaves) = clip(mesh, polygon, from, to);
                if enters <= share + SAME_SHARE && leaves > farthest && mesh.is_open(polygon, closed) {
                    farthest = leaves;
                }
            });
            if farthest == share {
                return from + (to - from) * share;
            }
            share = farthest;
        }
        to
    }

    /// Of the ends of the obstacles' sides that touch a point, returns the one that lies most nearly in a direction.
    fn along_wall(&mut self, at: Vector, direction: Vector) -> Option<Vector> {
        let (mesh, closed, mut best) = (self.mesh, self.closed, (HEAD_ON, None));
        self.for_each_near(at, |polygon| {
            let sides = mesh.polygon(polygon).sides.clone().filter(|_| mesh.is_open(polygon, closed));
            let walls = sides.filter(|&side| mesh.across(side, closed).is_none()).map(|side| mesh.ends(side));
            for (from, to) in walls.filter(|&(from, to)| (at.nearest_on(from, to) - at).length() <= 3.0 * SLACK) {
                let along = (to - from).normalized().dot(direction);
                let end = if along > 0.0 { to } else { from };
                if along.abs() > best.0 && (end - at).dot(direction) > 0.0 {
                    best = (along.abs(), Some(end));
                }
            }
        });
        best.1
    }
}

/// The shares of a line between which it is in a polygon. The first is the greater if it never is.
fn clip(mesh: &Mesh, polygon: u32, from: Vector, to: Vector) -> (f64, f64) {
    mesh.outline(polygon).fold((0.0, 1.0), |(enters, leaves): (f64, f64), (a, b)| {
        let (first, second) = ((b - a).exact_cross(from - a), (b - a).exact_cross(to - a));
        match (first < 0.0, second < 0.0) {
            (true, true) => (f64::MAX, leaves),
            (true, false) => (enters.max(first / (first - second)), leaves),
            (false, true) => (enters, leaves.min(first / (first - second))),
            (false, false) => (enters, leaves),
        }
    })
}
