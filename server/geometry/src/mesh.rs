//! A navigation mesh: the convex polygons on which the centre of a body of one size may be.

use std::ops::Range;

use crate::bvh::{Aabb, Bvh};
use crate::inflate::FreeSpace;
use crate::polygons::{NONE, Polygons};
use crate::vector::{Vector, cyclic_pairs};
use crate::{DoorSet, Rectangle, Shapes};

/// A side of a polygon, which lies on its left.
pub(crate) struct Side {
    pub from: Vector,
    pub vertex: u32,
    pub polygon: u32,
    /// The same edge as a side of the polygon beyond it, or [`NONE`].
    pub twin: u32,
    /// Whether a shortest path may bend at `from`.
    pub may_bend: bool,
    /// Whether a door may block the polygon beyond it.
    pub is_gated: bool,
    /// Whether the polygon beyond it has no other way out.
    pub is_dead_end: bool,
}

pub(crate) struct Polygon {
    pub sides: Range<u32>,
    pub region: u32,
}

/// Polygons that are connected whichever doors are closed, and are blocked by the same ones.
#[derive(Default)]
pub(crate) struct Region {
    pub doors: DoorSet,
    pub neighbours: Vec<u32>,
}

pub struct Mesh {
    pub(crate) sides: Vec<Side>,
    pub(crate) polygons: Vec<Polygon>,
    pub(crate) regions: Vec<Region>,
    pub(crate) tree: Bvh,
}

impl Mesh {
    pub(crate) fn new(shapes: &Shapes, arena: Rectangle, radius: i64) -> Self {
        let space = FreeSpace::of(shapes, arena, radius);
        let regions = space.regions.iter().map(|_| Region::default()).collect();
        let mut mesh = Self { sides: Vec::new(), polygons: Vec::new(), regions, tree: Bvh::new(&[]) };
        let vertices = mesh.add_polygons(&Polygons::of(&space.regions));
        mesh.find_doors(&space.doors);
        mesh.link_neighbours();
        mesh.mark_bends(vertices);
        let aabb = |polygon: usize| Aabb::of(mesh.outline(polygon as u32).map(|(from, _)| from));
        mesh.tree = Bvh::new(&Vec::from_iter((0..mesh.polygons.len()).map(aabb)));
        mesh
    }

    /// Returns how many vertices there are.
    fn add_polygons(&mut self, source: &Polygons) -> usize {
        let mut side_of = vec![NONE; source.edges.len()];
        for first in 0..source.edges.len() {
            let (start, polygon, region) =
                (self.sides.len() as u32, self.polygons.len() as u32, source.edges[first].region);
            let mut at = first;
            while region != NONE && side_of[at] == NONE {
                side_of[at] = self.sides.len() as u32;
                let (from, vertex, twin) = (source.start_of(at as u32), source.edges[at].vertex, at as u32 ^ 1);
                self.sides.push(Side {
                    from,
                    vertex,
                    polygon,
                    twin,
                    may_bend: false,
                    is_gated: false,
                    is_dead_end: false,
                });
                at = source.edges[at].next as usize;
            }
            let sides = start..self.sides.len() as u32;
            self.polygons.extend((!sides.is_empty()).then_some(Polygon { sides, region }));
        }
        self.sides.iter_mut().for_each(|side| side.twin = side_of[side.twin as usize]);
        source.vertices.len()
    }

    /// Tests each region at the middle of its thickest polygon, where no rounding of its outline can matter.
    fn find_doors(&mut self, doors: &[Vec<Vector>]) {
        let mut thickest = vec![(0.0, Vector::default()); self.regions.len()];
        for (polygon, Polygon { sides, region }) in (0..).zip(&self.polygons).filter(|_| !doors.is_empty()) {
            let (first, outline) = (self.side(sides.start).from, || self.outline(polygon));
            let area: f64 = outline().map(|(from, to)| (from - first).cross(to - first)).sum();
            let thickness = area / outline().map(|(from, to)| (to - from).length()).sum::<f64>();
            if thickness > thickest[*region as usize].0 {
                let sum = outline().fold(Vector::default(), |sum, (from, _)| sum + (from - first));
                thickest[*region as usize] = (thickness, first + sum * (1.0 / sides.len() as f64));
            }
        }
        for (region, (_, middle)) in self.regions.iter_mut().zip(thickest) {
            let covers =
                |&door: &usize| cyclic_pairs(&doors[door]).all(|(a, b)| (b - a).perpendicular().dot(middle - a) >= 0.0);
            region.doors = (0..doors.len()).filter(covers).collect();
        }
    }

    fn link_neighbours(&mut self) {
        for at in 0..self.sides.len() {
            let Some(beyond) = self.sides.get(self.sides[at].twin as usize).map(|twin| self.polygon(twin.polygon))
            else {
                continue;
            };
            let (own, other) = (self.polygon(self.sides[at].polygon).region, beyond.region);
            self.sides[at].is_dead_end =
                beyond.sides.clone().filter(|&side| self.side(side).twin != NONE).nth(1).is_none();
            self.sides[at].is_gated = self.regions[other as usize].doors != DoorSet::default();
            let neighbours = &mut self.regions[own as usize].neighbours;
            if other != own && !neighbours.contains(&other) {
                neighbours.push(other);
            }
        }
    }

    /// A path bends only where an obstacle juts out, which a door may do at any of its vertices.
    fn mark_bends(&mut self, vertices: usize) {
        let mut may_bend = vec![false; vertices];
        for (at, side) in (0..).zip(&self.sides) {
            let juts = || self.fan(at, &DoorSet::default()).is_some_and(|fan| fan.first_way.cross(fan.last_way) < 0.0);
            if side.is_gated {
                may_bend[self.side(side.twin).vertex as usize] = true;
            }
            may_bend[side.vertex as usize] |= side.is_gated || (side.twin == NONE && juts());
        }
        self.sides.iter_mut().for_each(|side| side.may_bend = may_bend[side.vertex as usize]);
    }

    #[inline]
    pub(crate) fn side(&self, side: u32) -> &Side {
        &self.sides[side as usize]
    }

    #[inline]
    pub(crate) fn polygon(&self, polygon: u32) -> &Polygon {
        &self.polygons[polygon as usize]
    }

    #[inline]
    pub(crate) fn next(&self, side: u32) -> u32 {
        let sides = &self.polygon(self.side(side).polygon).sides;
        if side + 1 == sides.end { sides.start } else { side + 1 }
    }

    #[inline]
    pub(crate) fn previous(&self, side: u32) -> u32 {
        let sides = &self.polygon(self.side(side).polygon).sides;
        if side == sides.start { sides.end - 1 } else { side - 1 }
    }

    pub(crate) fn ends(&self, side: u32) -> (Vector, Vector) {
        (self.side(side).from, self.side(self.next(side)).from)
    }

    pub(crate) fn outline(&self, polygon: u32) -> impl Iterator<Item = (Vector, Vector)> {
        self.polygon(polygon).sides.clone().map(|side| self.ends(side))
    }

    pub(crate) fn is_open(&self, polygon: u32, closed: &DoorSet) -> bool {
        !self.regions[self.polygon(polygon).region as usize].doors.intersects(closed)
    }

    /// A side's twin, if a body can cross to it.
    #[inline]
    pub(crate) fn across(&self, side: u32, closed: &DoorSet) -> Option<u32> {
        let Side { twin, is_gated, .. } = *self.side(side);
        (twin != NONE && (!is_gated || self.is_open(self.side(twin).polygon, closed))).then_some(twin)
    }

    /// The free ground round the start of a side. None if it goes all the way round.
    pub(crate) fn fan(&self, side: u32, closed: &DoorSet) -> Option<Fan> {
        let (mut first, mut last, corner) = (side, side, self.side(side).from);
        while let Some(twin) = self.across(first, closed) {
            first = Some(self.next(twin)).filter(|&next| next != side)?;
        }
        while let Some(twin) = self.across(self.previous(last), closed) {
            last = twin;
        }
        let (first_way, last_way) = (self.ends(first).1 - corner, self.side(self.previous(last)).from - corner);
        Some(Fan { first, last, first_way, last_way })
    }
}

/// The polygons round a vertex, counterclockwise. Each goes by its side that starts there.
pub(crate) struct Fan {
    pub first: u32,
    pub last: u32,
    /// The directions of the obstacle's two edges.
    pub first_way: Vector,
    pub last_way: Vector,
}
