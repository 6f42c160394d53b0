//! The shortest way at any angle, after Cui, Harabor and Grastien's Polyanya (2017).
//!
//! It is A* over two kinds of node: a cone of sight from a root through a polygon's side, and a corner that such a cone
//! has met, which becomes the next root. Every test of direction is exact, so no cone slips past a corner.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use crate::mesh::Fan;
use crate::navigator::Location;
use crate::vector::Vector;
use crate::{DoorSet, Mesh, Point};

/// Distances that differ by less than this, in grid steps, are equal but for rounding.
const TIE: f64 = 0.5;
/// Buffers that a long search has grown past this many nodes are given back.
const KEPT_NODES: usize = 1 << 16;

/// The start, or a corner that the way bends at.
#[derive(Clone, Copy)]
struct Root {
    at: Vector,
    distance: f64,
    parent: Option<u32>,
}

/// The directions from one to the other, counterclockwise and both included. It is less than half a turn.
#[derive(Clone, Copy)]
struct Cone {
    right: Vector,
    left: Vector,
}

#[derive(Clone, Copy)]
enum Node {
    /// The cone enters a polygon by this side.
    Cone(u32, Cone),
    /// The way turns at the start of this side, which is the first of its fan for a right turn and the last for a left.
    Corner {
        side: u32,
        turns_left: bool,
    },
    Goal,
}

#[derive(Default)]
struct Buffers {
    roots: Vec<Root>,
    /// Each has its root.
    nodes: Vec<(u32, Node)>,
    /// The bits of each node's estimate, and its index. Of equals, the newest comes first.
    open: BinaryHeap<(Reverse<u64>, u32)>,
    /// For each vertex that has been met, the distance that a way to it must beat.
    to_beat: FxHashMap<u32, f64>,
}

thread_local! {
    static BUFFERS: RefCell<Buffers> = RefCell::default();
}

struct Search<'a> {
    mesh: &'a Mesh,
    closed: &'a DoorSet,
    goal: &'a Location,
    buffers: &'a mut Buffers,
    work: u64,
}

/// Adds the way's points to `points`, both ends included, and returns the work that it took.
pub fn find(mesh: &Mesh, closed: &DoorSet, start: &Location, goal: &Location, points: &mut Vec<Point>) -> u64 {
    BUFFERS.with_borrow_mut(|buffers| {
        let mut search = Search { mesh, closed, goal, buffers, work: 0 };
        let (last, work, first) = (search.run(start), search.work, points.len());
        let roots = std::iter::successors(last, |&root| buffers.roots[root as usize].parent);
        points.extend(roots.map(|root| buffers.roots[root as usize].at.to_point()));
        points[first..].reverse();
        points.extend(last.map(|_| goal.at.to_point()));
        if buffers.nodes.len() > KEPT_NODES {
            *buffers = Buffers::default();
        }
        buffers.roots.clear();
        buffers.nodes.clear();
        buffers.open.clear();
        buffers.to_beat.clear();
        work
    })
}

impl Search<'_> {
    /// Returns the root from which the goal is seen.
    fn run(&mut self, start: &Location) -> Option<u32> {
        self.buffers.roots.push(Root { at: start.at, distance: 0.0, parent: None });
        if start.polygons.iter().any(|polygon| self.goal.polygons.contains(polygon)) {
            return Some(0);
        }
        for side in start.polygons.iter().flat_map(|&polygon| self.mesh.polygon(polygon).sides.clone()) {
            let (from, to) = self.mesh.ends(side);
            let cone = Cone { right: from - start.at, left: to - start.at };
            self.meet_vertex(0, side);
            if cone.right.cross(cone.left) > 0.0 {
                self.push_cone(0, side, cone, cone);
            }
        }
        loop {
            let (_, index) = self.buffers.open.pop()?;
            match self.buffers.nodes[index as usize] {
                (root, Node::Cone(side, cone)) => self.scan(root, side, cone, false),
                (root, Node::Corner { side, turns_left }) => self.turn(root, side, turns_left),
                (root, Node::Goal) => return Some(root),
            }
        }
    }

    fn root(&self, root: u32) -> Root {
        self.buffers.roots[root as usize]
    }

    fn push(&mut self, root: u32, node: Node, estimate: f64) {
        self.work += 20;
        self.buffers.open.push((Reverse(estimate.to_bits()), self.buffers.nodes.len() as u32));
        self.buffers.nodes.push((root, node));
    }

    /// Looks across a polygon, from beyond one of its sides or else from that side's start.
    fn scan(&mut self, root: u32, entry: u32, cone: Cone, is_from_start: bool) {
        let (mesh, Root { at, distance, .. }) = (self.mesh, self.root(root));
        let polygon = mesh.side(entry).polygon;
        let holds = |way: Vector| cone.right.cross(way) >= 0.0 && way.cross(cone.left) >= 0.0;
        if self.goal.polygons.contains(&polygon) && holds(self.goal.at - at) {
            return self.push(root, Node::Goal, distance + (self.goal.at - at).length());
        }
        let sides = mesh.polygon(polygon).sides.clone();
        let next = |side: u32| if side + 1 == sides.end { sides.start } else { side + 1 };
        let mut side = next(entry);
        let mut right = mesh.side(side).from - at;
        if is_from_start && holds(right) {
            self.meet_vertex(root, side);
        }
        while side != entry {
            self.work += 4;
            let (following, left) = (next(side), mesh.side(next(side)).from - at);
            let (past_right, short_of_left) = (cone.right.cross(left), left.cross(cone.left));
            if past_right > 0.0 && right.cross(cone.left) > 0.0 && right.cross(left) > 0.0 {
                let narrowed = Cone {
                    right: if cone.right.cross(right) > 0.0 { right } else { cone.right },
                    left: if short_of_left > 0.0 { left } else { cone.left },
                };
                self.push_cone(root, side, Cone { right, left }, narrowed);
            }
            if past_right >= 0.0 && short_of_left >= 0.0 && following != entry {
                self.meet_vertex(root, following);
            }
            (side, right) = (following, left);
        }
    }

    /// `ends` are the side's ends, from the root.
    fn push_cone(&mut self, root: u32, side: u32, ends: Cone, cone: Cone) {
        let Some(twin) = self.mesh.across(side, self.closed) else { return };
        if self.mesh.side(side).is_dead_end && !self.goal.polygons.contains(&self.mesh.side(twin).polygon) {
            return;
        }
        let (Root { at, distance, .. }, along) = (self.root(root), ends.left - ends.right);
        // A way must cross the side, so a goal on this side of it is as far as its mirror image.
        let (mut goal, normal) = (self.goal.at - at, along.perpendicular());
        let short = (goal - ends.right).dot(normal);
        if short > 0.0 {
            goal = goal - normal * (2.0 * short / normal.dot(normal));
        }
        let by_way_of = |limit: Vector| {
            let (first, second) = (limit.cross(ends.right), limit.cross(ends.left));
            let crossing = ends.right + along * (first / (first - second));
            crossing.length() + (goal - crossing).length()
        };
        let rest = if cone.right.perpendicular().dot(goal) < 0.0 {
            by_way_of(cone.right)
        } else if cone.left.perpendicular().dot(goal) > 0.0 {
            by_way_of(cone.left)
        } else {
            goal.length()
        };
        self.push(root, Node::Cone(twin, cone), distance + rest);
    }

    /// Notes that the start of a side is in sight. A way can bend there only if it just grazes the obstacle.
    #[inline]
    fn meet_vertex(&mut self, root: u32, side: u32) {
        let (corner, from) = (self.mesh.side(side), self.root(root));
        if !corner.may_bend || corner.from == from.at {
            return;
        }
        self.work += 10;
        let way = corner.from - from.at;
        let (distance, to_beat) =
            (from.distance + way.length(), self.buffers.to_beat.entry(corner.vertex).or_insert(f64::MAX));
        if distance >= *to_beat {
            return;
        }
        let turn = self.mesh.fan(side, self.closed).and_then(|Fan { first, last, first_way, last_way }| {
            let (to_first, to_last) = (way.cross(first_way), way.cross(last_way));
            let turns_left = to_first >= 0.0 && to_last >= 0.0;
            let grazes = last_way.cross(first_way) > 0.0 && (turns_left || (to_first <= 0.0 && to_last <= 0.0));
            grazes.then_some(Node::Corner { side: if turns_left { last } else { first }, turns_left })
        });
        *to_beat = to_beat.min(distance + if turn.is_some() { -TIE } else { TIE });
        if let Some(turn) = turn {
            self.push(root, turn, distance + (self.goal.at - corner.from).length());
        }
    }

    /// Makes a corner a root, and looks at what its obstacle hid from the root before.
    fn turn(&mut self, parent: u32, mut side: u32, turns_left: bool) {
        let (mesh, from, at) = (self.mesh, self.root(parent), self.mesh.side(side).from);
        let (way, root) = (at - from.at, self.buffers.roots.len() as u32);
        let distance = from.distance + way.length();
        if self.buffers.to_beat[&mesh.side(side).vertex] < distance - TIE {
            return;
        }
        self.buffers.roots.push(Root { at, distance, parent: Some(parent) });
        loop {
            let mut cone = Cone { right: mesh.ends(side).1 - at, left: mesh.side(mesh.previous(side)).from - at };
            let is_last = if turns_left { way.cross(cone.right) <= 0.0 } else { way.cross(cone.left) >= 0.0 };
            if is_last {
                *(if turns_left { &mut cone.right } else { &mut cone.left }) = way;
            }
            self.scan(root, side, cone, true);
            let next = match turns_left {
                true => mesh.across(side, self.closed).map(|twin| mesh.next(twin)),
                false => mesh.across(mesh.previous(side), self.closed),
            };
            let Some(next) = next.filter(|_| !is_last) else { return };
            side = next;
        }
    }
}
