//! Tests of maps through their public methods.

mod paths;
mod random_maps;
mod sight;
mod tmx;

use std::sync::Arc;

use ledger_geometry::{Map, Point, Shapes, Terrain};

fn point(x: f64, y: f64) -> Point {
    [x, y].map(|axis| (axis * 1e6).round() as i64)
}

fn points(coordinates: &[f64]) -> Vec<Point> {
    coordinates.chunks(2).map(|pair| point(pair[0], pair[1])).collect()
}

fn distance(from: Point, to: Point) -> f64 {
    ((to[0] - from[0]) as f64).hypot((to[1] - from[1]) as f64) / 1e6
}

fn square(x: f64, y: f64) -> Vec<Point> {
    points(&[x, y, x + 1.0, y, x + 1.0, y + 1.0, x, y + 1.0])
}

fn terrain(shapes: Shapes, radii: &[i64]) -> Terrain {
    Terrain::new(Arc::new(Map::new(shapes)), None, radii.iter().copied())
}
