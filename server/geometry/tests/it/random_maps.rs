//! Holds the meshes of random maps against sight, which shares no code with them, and against a visibility graph.

use fastrand::Rng;
use ledger_geometry::{DoorSet, Map, Navigator, Point, Shapes};

use crate::*;

const SIZE: f64 = 16.0;

/// Half of the maps lie on a coarse grid, so that much in them is collinear or touches.
fn any_point(rng: &mut Rng, is_on_grid: bool) -> Point {
    let mut axis = || if is_on_grid { rng.u32(0..=SIZE as u32).into() } else { rng.f64() * SIZE };
    point(axis(), axis())
}

fn any_shapes(rng: &mut Rng, is_on_grid: bool, has_pillars: bool) -> Shapes {
    let mut shapes = Shapes { edge: Some([point(-1.0, -1.0), point(SIZE + 1.0, SIZE + 1.0)]), ..Shapes::default() };
    for _ in 0..rng.usize(1..25) {
        let [x, y] = any_point(rng, is_on_grid);
        let kind = rng.u8(0..5);
        let mut near = |_| any_point(rng, is_on_grid).map(|it| it / 4_000_000 * 1_000_000 + it % 1_000_000 - 2_000_000);
        let outline = Vec::from_iter((0..4).map(&mut near).map(|[east, north]| [x + east, y + north]));
        match kind {
            0 => shapes.walls.push(outline),
            1 => shapes.add_block(outline),
            2 => shapes.doors.push([outline[0], outline[1]]),
            3 if has_pillars => shapes.pillars.push(([x, y], rng.i64(1..4) * 500_000)),
            _ => shapes.add_block(square(x as f64 / 1e6, y as f64 / 1e6)),
        }
    }
    shapes
}

fn segments(shapes: &Shapes, closed: &DoorSet) -> Vec<[Point; 2]> {
    let outlines = shapes.blocks.iter().map(|block| [&block[..], &block[..1]].concat());
    let doors =
        shapes.doors.iter().enumerate().filter(|(door, _)| closed.contains(*door)).map(|(_, ends)| ends.to_vec());
    let lines = outlines.chain(shapes.walls.clone()).chain(doors);
    lines.flat_map(|line| Vec::from_iter(line.windows(2).map(|pair| [pair[0], pair[1]]))).collect()
}

fn between(from: Point, to: Point, share: f64) -> Point {
    [0, 1].map(|axis| from[axis] + ((to[axis] - from[axis]) as f64 * share).round() as i64)
}

/// How far a point is from the nearest obstacle.
fn clearance(shapes: &Shapes, segments: &[[Point; 2]], at: Point) -> f64 {
    let to_segment = |&[a, b]: &[Point; 2]| {
        let dot =
            |p: Point| [0, 1].map(|axis| (p[axis] - a[axis]) as f64 * (b[axis] - a[axis]) as f64).iter().sum::<f64>();
        distance(at, between(a, b, (dot(at) / dot(b).max(1.0)).clamp(0.0, 1.0)))
    };
    let pillars = shapes.pillars.iter().map(|&(centre, radius)| distance(at, centre) - radius as f64 / 1e6);
    segments.iter().map(to_segment).chain(pillars).fold(f64::MAX, f64::min)
}

/// Dijkstra's search of the points just off each corner.
fn shortest_by_graph(map: &Map, closed: &DoorSet, from: Point, to: Point) -> Option<f64> {
    let [min, max] = map.shapes().edge.unwrap();
    let segments = segments(map.shapes(), closed);
    let mut corners = segments.concat();
    corners.sort_unstable();
    corners.dedup();
    let around = |[x, y]: Point| {
        [[97, 13], [59, 71], [-11, 89], [-73, 61], [-101, -7], [-67, -79], [17, -103], [83, -53]]
            .map(|[east, north]| [x + east, y + north])
    };
    let is_free =
        |&at: &Point| !map.is_in_block(at, &mut 0) && (0..2).all(|axis| (min[axis]..max[axis]).contains(&at[axis]));
    // A point that lies on a wall would see both of its sides.
    let is_off_walls = |&at: &Point| clearance(map.shapes(), &segments, at) > 5e-6;
    let places = corners.into_iter().flat_map(around).filter(is_free).filter(is_off_walls).chain([to]);
    let mut pending = Vec::from_iter(places.map(|at| (at, f64::MAX)).chain([(from, 0.0)]));
    loop {
        let estimate = |&(at, length): &(Point, f64)| length + distance(at, to);
        let nearest = (0..pending.len()).min_by(|&a, &b| estimate(&pending[a]).total_cmp(&estimate(&pending[b])))?;
        let (at, length) = Some(pending.swap_remove(nearest)).filter(|it| it.1 < f64::MAX)?;
        if at == to {
            return Some(length);
        }
        for (other, best) in &mut pending {
            if length + distance(at, *other) < *best && map.is_clear(at, *other, closed, &mut 0) {
                *best = length + distance(at, *other);
            }
        }
    }
}

fn any_doors(rng: &mut Rng) -> DoorSet {
    (0..32).filter(|_| rng.bool()).collect()
}

#[test]
fn a_points_way_is_as_short_as_a_visibility_graphs() {
    let mut compared = 0;
    for seed in 0..250 {
        let rng = &mut Rng::with_seed(seed);
        let terrain = terrain(any_shapes(rng, seed % 2 == 0, false), &[0]);
        for _ in 0..4 {
            let (closed, from, to) = (any_doors(rng), any_point(rng, false), any_point(rng, false));
            if [from, to].iter().any(|&at| terrain.map().is_in_block(at, &mut 0)) {
                continue;
            }
            let found = Navigator::new(terrain.mesh(0).unwrap(), &closed).path_length(from, to);
            let expected = shortest_by_graph(terrain.map(), &closed, from, to);
            assert!(
                (found.unwrap_or(-1.0) - expected.unwrap_or(-1.0)).abs() < 0.002,
                "seed {seed}: {found:?}, {expected:?}"
            );
            compared += usize::from(found > Some(distance(from, to) + 0.01));
        }
    }
    assert!(compared > 200, "{compared}");
}

#[test]
fn no_route_cast_or_slide_overlaps_or_crosses_an_obstacle() {
    for seed in 0..300 {
        let (rng, is_on_grid, radius) =
            (&mut Rng::with_seed(seed), seed % 2 == 0, [100, 250_000, 500_000][seed as usize % 3]);
        let terrain = terrain(any_shapes(rng, is_on_grid, true), &[radius]);
        for _ in 0..8 {
            let (closed, from, to) = (any_doors(rng), any_point(rng, is_on_grid), any_point(rng, is_on_grid));
            let mut navigator = Navigator::new(terrain.mesh(radius).unwrap(), &closed);
            let mut ways = [Vec::new(), Vec::new(), navigator.cast(from, to).unwrap().into()];
            navigator.route(from, to, &mut ways[0]);
            navigator.slide(from, [to[0] - from[0], to[1] - from[1] + 1], &mut ways[1]);
            assert!(ways[0].len() >= 2, "seed {seed}: no route");
            let (map, segments) = (terrain.map(), segments(terrain.map().shapes(), &closed));
            for leg in ways.iter().flat_map(|way| way.windows(2)) {
                assert!(map.is_clear(leg[0], leg[1], &closed, &mut 0), "seed {seed}: {leg:?}");
                for at in (0..=8).map(|eighth| between(leg[0], leg[1], f64::from(eighth) / 8.0)) {
                    let overlap = radius as f64 / 1e6 - clearance(map.shapes(), &segments, at);
                    assert!(overlap < 3e-6 && !map.is_in_block(at, &mut 0), "seed {seed}: {overlap} at {at:?}");
                }
            }
        }
    }
}
