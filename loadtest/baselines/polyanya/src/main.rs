//! Reads a map's outlines and its queries as a line of JSON. For each later line, it runs all the queries, and writes
//! their seconds of CPU time and their lengths.

use std::error::Error;

use cpu_time::ThreadTime;
use polyanya::Triangulation;
use polyanya::geo::{Area, BooleanOps, LineString, MultiPolygon, Polygon};

type Point = [f32; 2];

fn main() -> Result<(), Box<dyn Error>> {
    let mut lines = std::io::stdin().lines();
    let (edge, blocks, queries): (Vec<Point>, Vec<Vec<Point>>, Vec<[Point; 2]>) =
        serde_json::from_str(&lines.next().ok_or("no map came")??)?;
    // The union sorts the outlines into pieces of free ground, each with its holes.
    let ground = Polygon::new(edge.into(), blocks.into_iter().map(LineString::from).collect());
    let pieces = ground.union(&MultiPolygon::new(Vec::new())).into_iter();
    let largest = pieces.max_by(|a, b| a.unsigned_area().total_cmp(&b.unsigned_area())).ok_or("no ground is free")?;
    let mut mesh = Triangulation::from_geo_polygon(largest).as_navmesh();
    while mesh.merge_polygons() {}
    mesh.bake();
    for _ in lines {
        let began = ThreadTime::now();
        let lengths = Vec::from_iter(queries.iter().map(|&[from, to]| {
            let [from, to] = [from, to].map(|end| polyanya::Coords::on_mesh(end.into()));
            mesh.path(from, to).map(|path| path.length)
        }));
        println!("{}", serde_json::json!([began.elapsed().as_secs_f64(), lengths]));
    }
    Ok(())
}
