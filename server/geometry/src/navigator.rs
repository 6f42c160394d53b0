//! Finds places and routes on a mesh, given which doors are closed.

use std::ops::ControlFlow;

use smallvec::SmallVec;

use crate::bvh::Aabb;
use crate::inflate::ARC_ERROR;
use crate::vector::{UNIT, Vector};
use crate::{DoorSet, Mesh, Point, search};

/// Rounding may have put a point this far off its polygon.
pub(crate) const SLACK: f64 = 2.0;

/// Every method gives `None` or nothing if the body fits nowhere. Each begins at the free place nearest to its start.
pub struct Navigator<'a> {
    pub(crate) mesh: &'a Mesh,
    pub(crate) closed: &'a DoorSet,
    /// How much it has done, in units of about one operator of the rules.
    pub work: u64,
}

/// A point of the grid, and all the open polygons that hold it.
pub(crate) struct Location {
    pub at: Vector,
    pub polygons: SmallVec<[u32; 4]>,
}

impl<'a> Navigator<'a> {
    pub fn new(mesh: &'a Mesh, closed: &'a DoorSet) -> Self {
        Self { mesh, closed, work: 0 }
    }

    pub fn nearest_free(&mut self, point: Point) -> Option<Point> {
        self.locate(point.into()).map(|location| location.at.to_point())
    }

    /// Adds the shortest way to `points`, from its start to its end. If `to` cannot be reached, the way leads to the
    /// nearest place that can.
    pub fn route(&mut self, from: Point, to: Point, points: &mut Vec<Point>) {
        if let Some((start, goal)) = self.ends(from, to) {
            self.work += search::find(self.mesh, self.closed, &start, &goal, points);
        }
    }

    /// The length of the shortest way in units, if there is one from the first point itself to the second.
    pub fn path_length(&mut self, from: Point, to: Point) -> Option<f64> {
        let is_near = |location: &Location, point: Point| (location.at - point.into()).length() <= ARC_ERROR;
        let (start, goal) = self.ends(from, to).filter(|(start, goal)| is_near(start, from) && is_near(goal, to))?;
        // What stops just short of a wall's far side has not arrived.
        let free = self.locate(to.into())?;
        ((goal.at - to.into()).length() <= (free.at - to.into()).length() + SLACK).then_some(())?;
        let mut points = Vec::new();
        self.work += search::find(self.mesh, self.closed, &start, &goal, &mut points);
        (*points.first_mut()?, *points.last_mut()?) = (from, to);
        Some(points.windows(2).map(|pair| (Vector::from(pair[1]) - pair[0].into()).length()).sum::<f64>() / UNIT)
    }

    fn ends(&mut self, from: Point, to: Point) -> Option<(Location, Location)> {
        let (mesh, start) = (self.mesh, self.locate(from.into())?);
        let regions = self.reachable_regions(mesh.polygon(start.polygons[0]).region);
        let goal = self.nearest(to.into(), &|polygon| regions.binary_search(&mesh.polygon(polygon).region).is_ok())?;
        Some((start, goal))
    }

    /// Sorted.
    fn reachable_regions(&mut self, first: u32) -> SmallVec<[u32; 32]> {
        let mut found = SmallVec::<[u32; 32]>::from_elem(first, 1);
        let mut pending = found.clone();
        while let Some(region) = pending.pop() {
            for &next in &self.mesh.regions[region as usize].neighbours {
                self.work += 4;
                if let Err(at) = found.binary_search(&next)
                    && !self.mesh.regions[next as usize].doors.intersects(self.closed)
                {
                    found.insert(at, next);
                    pending.push(next);
                }
            }
        }
        found
    }

    pub(crate) fn locate(&mut self, point: Vector) -> Option<Location> {
        let (mesh, closed) = (self.mesh, self.closed);
        self.nearest(point, &|polygon| mesh.is_open(polygon, closed))
    }

    /// Visits the polygons whose boxes come within [`SLACK`] of a point.
    pub(crate) fn for_each_near(&mut self, point: Vector, mut visit: impl FnMut(u32)) {
        let (window, mut visited) = (Aabb::of([point]).padded(SLACK), 0);
        let tested = self.mesh.tree.search(
            |aabb| aabb.meets(&window),
            |polygon| {
                visited += 1;
                visit(polygon);
                ControlFlow::Continue(())
            },
        );
        self.work += tested + 4 * visited;
    }

    fn holding(&mut self, at: Vector, is_wanted: &dyn Fn(u32) -> bool) -> Option<Location> {
        let (mesh, mut polygons) = (self.mesh, SmallVec::new());
        self.for_each_near(at, |polygon| {
            if mesh.outline(polygon).all(|(from, to)| (to - from).cross(at - from) >= 0.0) && is_wanted(polygon) {
                polygons.push(polygon);
            }
        });
        (!polygons.is_empty()).then_some(Location { at, polygons })
    }

    fn nearest(&mut self, point: Vector, is_wanted: &dyn Fn(u32) -> bool) -> Option<Location> {
        if let Some(found) = self.holding(point.round(), is_wanted) {
            return Some(found);
        }
        let (mesh, mut least, mut best) = (self.mesh, f64::MAX, None);
        mesh.tree.approach(point, |polygon| {
            self.work += 12;
            for (from, to) in is_wanted(polygon).then(|| mesh.outline(polygon)).into_iter().flatten() {
                let nearest = point.nearest_on(from, to);
                let distance = (nearest - point).dot(nearest - point);
                if distance < least {
                    let end = if (nearest - from).length() < (nearest - to).length() { from } else { to };
                    (least, best) = (distance, Some((nearest.round(), end)));
                }
            }
            least
        });
        // The search needs a start that is exactly inside. Only in the tip of a wedge is no neighbour of the point so.
        let (nearest, end) = best?;
        let steps = [0.0, 1.0, -1.0].into_iter().flat_map(|x| [0.0, 1.0, -1.0].map(|y| Vector::new(x, y)));
        steps.map(|step| nearest + step).chain([end]).find_map(|at| self.holding(at, is_wanted))
    }
}
