//! Straight lines among a map's obstacles. Grazing one does not block a line, but passing between two that touch does.

use std::ops::ControlFlow;

use smallvec::SmallVec;

use crate::bvh::{Aabb, Bvh};
use crate::vector::{GRID, UNIT, Vector, cyclic_pairs};
use crate::{DoorSet, Map, Point, Shapes};

/// What is this near to a line is on it, since both were rounded to millionths.
const TOLERANCE: f64 = 2.0 * GRID;

enum Obstacle {
    Wall([Vector; 2]),
    /// It has the block on its left.
    Side([Vector; 2]),
    Door([Vector; 2], usize),
    Pillar(Vector, f64),
}

pub struct Obstacles {
    all: Vec<Obstacle>,
    tree: Bvh,
}

impl Obstacles {
    pub fn of(shapes: &Shapes) -> Self {
        let ends = |(from, to): (Point, Point)| [from.into(), to.into()];
        let edge =
            Vec::from_iter(shapes.edge.iter().flat_map(|&[min, max]| [min, [max[0], min[1]], max, [min[0], max[1]]]));
        let walls = shapes.walls.iter().flat_map(|wall| wall.windows(2).map(|pair| (pair[0], pair[1])));
        let mut all = Vec::from_iter(walls.chain(cyclic_pairs(&edge)).map(ends).map(Obstacle::Wall));
        all.extend(shapes.blocks.iter().flat_map(|block| cyclic_pairs(block)).map(ends).map(Obstacle::Side));
        all.extend(shapes.doors.iter().zip(0..).map(|(door, at)| Obstacle::Door(door.map(Vector::from), at)));
        all.extend(
            shapes.pillars.iter().map(|&(centre, radius)| Obstacle::Pillar(centre.into(), radius as f64 * GRID)),
        );
        let aabb = |obstacle: &Obstacle| match *obstacle {
            Obstacle::Wall(ends) | Obstacle::Side(ends) | Obstacle::Door(ends, _) => Aabb::of(ends).padded(TOLERANCE),
            Obstacle::Pillar(centre, radius) => Aabb::of([centre]).padded(radius + TOLERANCE),
        };
        Self { tree: Bvh::new(&Vec::from_iter(all.iter().map(aabb))), all }
    }
}

const LEFT: u8 = 1;
const RIGHT: u8 = 2;

/// A stretch of the line that an obstacle touches, and the side that the obstacle is on.
struct Contact {
    start: f64,
    end: f64,
    side: u8,
}

struct Line {
    from: Vector,
    to: Vector,
    direction: Vector,
    length: f64,
    /// How far along it the first obstacle that is known to block it lies.
    blocked_at: Option<f64>,
    contacts: SmallVec<[Contact; 4]>,
}

impl Line {
    /// How far a point is along the line, and to its left.
    fn locate(&self, point: Vector) -> (f64, f64) {
        ((point - self.from).dot(self.direction), (point - self.from).dot(self.direction.perpendicular()))
    }

    fn block(&mut self, at: f64) {
        self.blocked_at = Some(self.blocked_at.map_or(at, |first| first.min(at)));
    }

    fn touch(&mut self, at: f64, aside: f64) {
        if at > TOLERANCE && at < self.length - TOLERANCE {
            self.contacts.push(Contact { start: at, end: at, side: if aside > 0.0 { LEFT } else { RIGHT } });
        }
    }

    fn meet_segment(&mut self, [a, b]: [Vector; 2]) {
        let ((along_a, aside_a), (along_b, aside_b)) = (self.locate(a), self.locate(b));
        match (aside_a.abs() <= TOLERANCE, aside_b.abs() <= TOLERANCE) {
            (true, true) => {
                self.contacts.push(Contact { start: along_a.min(along_b), end: along_a.max(along_b), side: 0 })
            }
            (true, false) => self.touch(along_a, aside_b),
            (false, true) => self.touch(along_b, aside_a),
            (false, false) if aside_a * aside_b < 0.0 => {
                let normal = (b - a).perpendicular().normalized();
                let (before, after) = ((self.from - a).dot(normal), (self.to - a).dot(normal));
                if before * after < 0.0 && before.abs().min(after.abs()) > TOLERANCE {
                    self.block(self.length * before / (before - after));
                }
            }
            (false, false) => {}
        }
    }

    fn meet_circle(&mut self, centre: Vector, radius: f64) {
        let (along, aside) = self.locate(centre);
        if aside.abs() > radius + TOLERANCE {
            return;
        }
        if Vector::new(along - along.clamp(0.0, self.length), aside).length() < radius - TOLERANCE {
            self.block((along - (radius * radius - aside * aside).sqrt()).max(0.0));
        } else {
            self.touch(along, aside);
        }
    }

    /// Blocks the line where one unbroken run of contacts has obstacles on both sides.
    fn join_contacts(&mut self) {
        self.contacts.sort_by(|a, b| a.start.total_cmp(&b.start));
        let (mut run_end, mut sides) = (f64::MIN, 0);
        for Contact { start, end, side } in std::mem::take(&mut self.contacts) {
            sides = if start <= run_end + TOLERANCE { sides | side } else { side };
            run_end = run_end.max(end);
            if sides == LEFT | RIGHT {
                return self.block(start);
            }
        }
    }
}

impl Map {
    /// Whether no obstacle blocks the line between two points. It adds the work that it takes to `work`.
    pub fn is_clear(&self, from: Point, to: Point, closed: &DoorSet, work: &mut u64) -> bool {
        self.trace(from, to, closed, work, false).is_none()
    }

    /// How far the line from one point to another goes before an obstacle blocks it, in units.
    pub fn blocked_after(&self, from: Point, to: Point, closed: &DoorSet, work: &mut u64) -> Option<f64> {
        self.trace(from, to, closed, work, true).map(|distance| distance / UNIT)
    }

    fn trace(&self, from: Point, to: Point, closed: &DoorSet, work: &mut u64, wants_first: bool) -> Option<f64> {
        let (from, to) = (Vector::from(from), Vector::from(to));
        let length = Some((to - from).length()).filter(|&length| length > 0.0)?;
        let direction = (to - from) * (1.0 / length);
        let mut line = Line { from, to, direction, length, blocked_at: None, contacts: SmallVec::new() };
        let (bounds, normal) = (Aabb::of([from, to]), direction.perpendicular());
        let spread = Vector::new(normal.x.abs(), normal.y.abs());
        let is_on_line = |aabb: &Aabb| {
            aabb.meets(&bounds)
                & ((aabb.min + aabb.max - from * 2.0).dot(normal).abs() <= (aabb.max - aabb.min).dot(spread))
        };
        let tested = self.obstacles.tree.search(is_on_line, |at| {
            match self.obstacles.all[at as usize] {
                Obstacle::Door(_, door) if !closed.contains(door) => {}
                Obstacle::Wall(ends) | Obstacle::Side(ends) | Obstacle::Door(ends, _) => line.meet_segment(ends),
                Obstacle::Pillar(centre, radius) => line.meet_circle(centre, radius),
            }
            if line.blocked_at.is_some() && !wants_first { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        *work += 2 * tested;
        if line.contacts.len() > 1 {
            line.join_contacts();
        }
        line.blocked_at
    }

    /// Whether a point is inside a block, and not on its outline.
    pub fn is_in_block(&self, point: Point, work: &mut u64) -> bool {
        let point = Vector::from(point);
        let ray = Aabb { min: point, max: Vector::new(f64::MAX, point.y) };
        let (mut winding, mut is_on_outline) = (0, false);
        let count = |at: u32| {
            if let Obstacle::Side([a, b]) = self.obstacles.all[at as usize] {
                let side = (b - a).cross(point - a);
                winding += i32::from(a.y <= point.y && point.y < b.y && side > 0.0);
                winding -= i32::from(b.y <= point.y && point.y < a.y && side < 0.0);
                is_on_outline |= (point.nearest_on(a, b) - point).length() <= TOLERANCE;
            }
            ControlFlow::Continue(())
        };
        *work += 2 * self.obstacles.tree.search(|aabb| aabb.meets(&ray), count);
        winding != 0 && !is_on_outline
    }
}
