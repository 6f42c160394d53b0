//! Where it is safe to stand and to walk, on the plane and in whole units.

use std::f64::consts::TAU;

use ledger_wire::*;

use crate::perception::{Perception, holds};
use crate::telegraphs::Telegraph;

pub type Point2 = [f64; 2];

/// A bot stops this far clear of a danger, so that rounding or a step by another does not put it back in.
const CLEARANCE: f64 = 1.0;
/// A search for a safe point tries this many directions at each of the distances below.
const DIRECTIONS: u32 = 16;
const SEARCH_DISTANCES: [f64; 5] = [2.0, 4.0, 6.5, 10.0, 15.0];

pub struct HazardMap<'a> {
    /// The centre and radius of each hazard.
    circles: Vec<(Point2, f64)>,
    telegraphs: Vec<Telegraph>,
    arena: Option<[Point2; 2]>,
    obstacles: &'a Obstacles,
    /// The bot's own.
    radius: f64,
}

impl<'a> HazardMap<'a> {
    pub fn of(perception: &'a Perception) -> Self {
        let Perception { view, me, tactics, ref obstacles, .. } = *perception;
        let arena = view.summary().arena.map(|corners| corners.map(|corner| corner.map(from_micros)));
        let mut circles = Vec::new();
        for &other in perception.others.iter().filter(|&&it| tactics.footwork.avoid.is_some_and(|tag| holds(it, tag))) {
            let (radius, motion) = (from_micros(other.radius().saturating_add(me.radius())), other.motion());
            circles.push((flat(motion.at(view.tick())), radius));
            // A moving hazard is also avoided at the point where it will be in a second.
            let soon = motion.at(view.tick().saturating_add(view.summary().rate.into()));
            circles.extend(other.is_moving().then(|| (flat(soon), radius)));
        }
        Self { circles, telegraphs: Telegraph::all(perception), arena, obstacles, radius: from_micros(me.radius()) }
    }

    pub fn is_harmful(&self, point: Point2) -> bool {
        self.is_within(0.0, point)
    }

    /// Whether the point is inside the arena and clear of every danger, so that a bot may stop there.
    pub fn is_safe(&self, point: Point2) -> bool {
        let is_inside =
            |[least, most]: [Point2; 2]| (0..2).all(|axis| (least[axis]..=most[axis]).contains(&point[axis]));
        self.arena.is_none_or(is_inside) && !self.is_within(CLEARANCE, point)
    }

    fn is_within(&self, margin: f64, point: Point2) -> bool {
        self.circles.iter().any(|&(centre, radius)| distance(centre, point) <= radius + margin)
            || self.telegraphs.iter().any(|telegraph| telegraph.covers(point, margin, self.obstacles))
    }

    /// Whether a straight walk enters no hazard that it does not start in.
    pub fn is_clear(&self, from: Point2, to: Point2) -> bool {
        let (way, length) = ([to[0] - from[0], to[1] - from[1]], distance(from, to).max(f64::EPSILON));
        self.circles.iter().all(|&(centre, radius)| {
            let along = ((centre[0] - from[0]) * way[0] + (centre[1] - from[1]) * way[1]) / (length * length);
            let nearest = [0, 1].map(|axis| from[axis] + way[axis] * along.clamp(0.0, 1.0));
            distance(centre, from) <= radius || distance(centre, nearest) > radius
        })
    }

    /// Returns the nearest safe point that is at most one turn away among the obstacles, preferring one that is
    /// reached through no other hazard.
    pub fn escape(&self, from: Point2) -> Option<Point2> {
        let is_free = |from, to| self.obstacles.is_clear(from, to, self.radius);
        let is_reachable =
            |to| is_free(from, to) || surroundings(from).any(|turn| is_free(turn, to) && is_free(from, turn));
        let safe = || surroundings(from).filter(|&point| self.is_safe(point) && is_reachable(point));
        safe().find(|&point| self.is_clear(from, point)).or_else(|| safe().next())
    }

    /// Returns the next point to walk to, on the way to a safe point at `reach` from `centre` and in sight of it. It
    /// detours round hazards, and leaves obstacles to the server.
    pub fn approach(&self, from: Point2, centre: Point2, reach: f64) -> Option<Point2> {
        // A point on the ring that is behind an obstacle is brought in to this side of it.
        let in_sight = |point| match self.obstacles.reach(centre, point, 0.0) {
            short if short < reach - 1e-3 => around(centre, (short - self.radius).max(0.0), bearing(centre, point)),
            _ => point,
        };
        let goals = ring(centre, reach, bearing(centre, from)).map(in_sight).filter(|&point| self.is_safe(point));
        let goal = shortest(goals, |point| distance(from, point))?;
        if self.is_clear(from, goal) {
            return Some(goal);
        }
        let waypoints = surroundings(from).filter(|&it| self.is_safe(it) && self.is_clear(from, it));
        shortest(waypoints.filter(|&it| self.is_clear(it, goal)), |turn| distance(from, turn) + distance(turn, goal))
    }
}

/// Yields points around a centre, nearest first.
fn surroundings(centre: Point2) -> impl Iterator<Item = Point2> {
    SEARCH_DISTANCES.into_iter().flat_map(move |radius| ring(centre, radius, 0.0))
}

fn ring(centre: Point2, radius: f64, first: f64) -> impl Iterator<Item = Point2> {
    (0..DIRECTIONS).map(move |turn| around(centre, radius, first + TAU * f64::from(turn) / f64::from(DIRECTIONS)))
}

fn shortest(points: impl Iterator<Item = Point2>, length: impl Fn(Point2) -> f64) -> Option<Point2> {
    points.min_by(|&a, &b| length(a).total_cmp(&length(b)))
}

pub fn around(centre: Point2, radius: f64, angle: f64) -> Point2 {
    [centre[0] + radius * angle.cos(), centre[1] + radius * angle.sin()]
}

pub fn flat(point: Point) -> Point2 {
    [from_micros(point[0]), from_micros(point[1])]
}

pub fn distance(a: Point2, b: Point2) -> f64 {
    ((a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2)).sqrt()
}

pub fn facing(entity: Entity) -> f64 {
    bearing([0.0; 2], entity.motion().facing.map(from_micros))
}

pub fn bearing(from: Point2, to: Point2) -> f64 {
    (to[1] - from[1]).atan2(to[0] - from[0])
}
