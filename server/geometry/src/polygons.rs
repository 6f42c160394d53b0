//! Cuts free space into strictly convex polygons: a constrained Delaunay triangulation, and then Hertel-Mehlhorn merging.

use spade::handles::FixedDirectedEdgeHandle;
use spade::{ConstrainedDelaunayTriangulation, Point2, Triangulation as _};

use crate::inflate::Outline;
use crate::vector::{Vector, cyclic_pairs};

type Triangulation = ConstrainedDelaunayTriangulation<Point2<f64>>;

pub const NONE: u32 = u32::MAX;

/// One side of an edge, with its polygon on its left. The other side's index differs in its lowest bit.
#[derive(Clone, Copy)]
pub struct HalfEdge {
    pub vertex: u32,
    pub next: u32,
    previous: u32,
    /// [`NONE`] if it has no polygon.
    pub region: u32,
}

pub struct Polygons {
    pub vertices: Vec<Vector>,
    pub edges: Vec<HalfEdge>,
}

impl Polygons {
    pub fn of(regions: &[Vec<Outline>]) -> Self {
        let (triangulation, outlines) = triangulate(regions);
        let vertices = Vec::from_iter(triangulation.vertices().map(|it| Vector::new(it.position().x, it.position().y)));
        let index = |edge: FixedDirectedEdgeHandle| edge.index() as u32;
        let edges = Vec::from_iter(triangulation.directed_edges().map(|edge| HalfEdge {
            vertex: edge.from().index() as u32,
            next: index(edge.next().fix()),
            previous: index(edge.prev().fix()),
            region: NONE,
        }));
        let is_outline = Vec::from_iter(triangulation.undirected_edges().map(|edge| edge.is_constraint_edge()));
        drop(triangulation);
        let mut polygons = Self { vertices, edges };
        polygons.fill(outlines, &is_outline);
        polygons.merge(&is_outline);
        polygons
    }

    /// Spreads each region from its outlines to all its triangles.
    fn fill(&mut self, mut pending: Vec<(usize, u32)>, is_outline: &[bool]) {
        while let Some((at, region)) = pending.pop() {
            if self.edges[at].region == NONE {
                self.edges[at].region = region;
                pending.push((self.edges[at].next as usize, region));
                pending.extend((!is_outline[at / 2]).then_some((at ^ 1, region)));
            }
        }
    }

    pub fn start_of(&self, edge: u32) -> Vector {
        self.vertices[self.edges[edge as usize].vertex as usize]
    }

    /// Removes every edge, the longest first, that leaves a convex corner at both its ends.
    fn merge(&mut self, is_outline: &[bool]) {
        let inner = (0..self.edges.len()).step_by(2).filter(|&at| !is_outline[at / 2] && self.edges[at].region != NONE);
        let length = |edge: u32| (self.start_of(edge) - self.start_of(edge ^ 1)).length();
        let mut inner = Vec::from_iter(inner.map(|at| (length(at as u32).to_bits(), at)));
        inner.sort_unstable();
        for (_, at) in inner.into_iter().rev() {
            let joints = [at, at ^ 1].map(|half| (self.edges[half].previous, self.edges[half ^ 1].next));
            let is_convex = |&(before, after): &(u32, u32)| {
                let corner = self.start_of(after);
                (corner - self.start_of(before)).cross(self.start_of(after ^ 1) - corner) > 0.0
            };
            if joints.iter().all(is_convex) {
                for (before, after) in joints {
                    (self.edges[before as usize].next, self.edges[after as usize].previous) = (after, before);
                }
                (self.edges[at].region, self.edges[at ^ 1].region) = (NONE, NONE);
            }
        }
    }
}

/// Also returns the half edges of the outlines, each with its region.
fn triangulate(regions: &[Vec<Outline>]) -> (Triangulation, Vec<(usize, u32)>) {
    let mut points = Vec::from_iter(regions.iter().flatten().flatten().map(|point| [point.x, point.y]));
    points.sort_unstable();
    points.dedup();
    // Spade's bulk loader visits a randomly ordered set, so its result may differ from one run to the next.
    let mut triangulation = Triangulation::new();
    let mut handles = vec![None; points.len()];
    for at in insertion_order(&points) {
        handles[at] = triangulation.insert(Point2::new(points[at][0] as f64, points[at][1] as f64)).ok();
    }
    let mut outlines = Vec::new();
    for (region, outline) in regions.iter().zip(0..).flat_map(|(all, region)| all.iter().map(move |it| (region, it))) {
        let corners =
            Vec::from_iter(outline.iter().filter_map(|it| handles[points.binary_search(&[it.x, it.y]).ok()?]));
        for (from, to) in cyclic_pairs(&corners) {
            outlines.extend(triangulation.try_add_constraint(from, to).iter().map(|edge| (edge.index(), region)));
        }
    }
    (triangulation, outlines)
}

/// A biased randomized insertion order: ever larger samples, each along a Z-order curve. It keeps both the walk to each
/// point and the repairs after it short.
fn insertion_order(sorted: &[[i64; 2]]) -> Vec<usize> {
    let mut rows = Vec::from_iter(sorted.iter().map(|point| point[1]));
    rows.sort_unstable();
    let spread = |rank: usize| (0..32).fold(0, |bits, at| bits | (rank as u64 >> at & 1) << (2 * at));
    let mut order = Vec::from_iter(sorted.iter().enumerate().map(|(at, &[x, y])| {
        let sample = (at as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15).leading_ones() / 2;
        let (column, row) = (sorted.partition_point(|it| it[0] < x), rows.partition_point(|&it| it < y));
        (std::cmp::Reverse(sample), spread(column) << 1 | spread(row), at)
    }));
    order.sort_unstable();
    order.into_iter().map(|(.., at)| at).collect()
}
