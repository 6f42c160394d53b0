//! Measures shortest paths on a map of the Moving AI benchmarks.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use ledger_geometry::{DoorSet, Navigator, Point};
use ledger_lang::{Catalog, Memory};
use ledger_sim::{MILLION, from_micros};

use crate::Outcome;
use crate::figure::{Figure, cpu};

/// Where `make bench` leaves the baseline, from this program's folder.
const BASELINE: &str = "../baselines/release/polyanya-baseline";
const TOLERANCE: f64 = 0.001;

pub fn measure(map: &Path, scenarios: &Path, rounds: usize) -> Outcome<Vec<Figure>> {
    let read = |path: &Path| std::fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()));
    let (tmx, scenarios) = (to_tmx(&read(map)?), read(scenarios)?);
    let scenarios =
        scenarios.lines().skip(1).map(scenario).collect::<Option<Vec<_>>>().ok_or("a scenario is malformed")?;
    let catalog = prepare(&tmx)?;
    let (map, terrain) = catalog.terrain_of(None).ok_or("the catalog has no terrain")?;
    let (mesh, shapes) = (terrain.mesh(0).ok_or("the mesh was not prepared")?, map.geometry.shapes());

    let program = std::env::current_exe()?.with_file_name(BASELINE);
    let child = Command::new(&program).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut child = child.map_err(|error| format!("{}: {error}", program.display()))?;
    let (mut input, output) = child.stdin.take().zip(child.stdout.take()).ok_or("the baseline has no pipes")?;
    let units = |points: &[Point]| Vec::from_iter(points.iter().map(|point| point.map(from_micros)));
    let [_, [width, height]] = shapes.edge.ok_or("the map has no edge")?;
    let (edge, blocks) =
        (units(&[[0, 0], [width, 0], [width, height], [0, height]]), shapes.blocks.iter().map(|it| units(it)));
    let queries = scenarios.iter().map(|(ends, _)| units(ends));
    writeln!(input, "{}", serde_json::json!([edge, Vec::from_iter(blocks), Vec::from_iter(queries)]))?;

    let matching = |lengths: &[Option<f64>], tolerance: f64| {
        let pairs = lengths.iter().zip(&scenarios);
        pairs.filter(|(found, (_, wanted))| found.is_some_and(|found| (found - wanted).abs() <= tolerance)).count()
    };
    let (mut figure, mut answers) = (Figure::new("path", "µs a query", 1.25), BufReader::new(output).lines());
    for _ in 0..rounds {
        let (closed, mut lengths) = (DoorSet::default(), Vec::new());
        let query = |&([from, to], _): &([Point; 2], f64)| Navigator::new(mesh, &closed).path_length(from, to);
        let ours = cpu(|| lengths.extend(scenarios.iter().map(query))).as_secs_f64();
        if matching(&lengths, TOLERANCE) != scenarios.len() {
            return Err("a path is not the shortest".into());
        }
        writeln!(input)?;
        let (theirs, lengths): (f64, Vec<_>) = serde_json::from_str(&answers.next().ok_or("the baseline failed")??)?;
        figure.add_round(1e6 * ours / scenarios.len() as f64, 1e6 * theirs / scenarios.len() as f64);
        figure.add_extra("baseline_lengths_within_a_hundredth", matching(&lengths, 0.01) as f64);
        figure.add_extra("prepare_ms", 1e3 * cpu(|| drop(prepare(&tmx))).as_secs_f64());
    }
    drop(input);
    child.wait()?;
    Ok(vec![figure])
}

/// Does all that a server does with a map before its first room opens.
fn prepare(tmx: &str) -> Outcome<Catalog> {
    let rules = "map Grid from \"grid.tmx\"\nterrain Grid\nability Ask\n range pathlength(holder, point(0, 0))";
    let compiled = ledger_lang::compile("grid.ledger", &Memory::new([("grid.ledger", rules), ("grid.tmx", tmx)]));
    let catalog = compiled.into_result().map_err(|diagnostics| diagnostics.to_string())?;
    catalog.prepare_terrains();
    Ok(catalog)
}

fn to_tmx(map: &str) -> String {
    let rows = Vec::from_iter(map.lines().skip_while(|&line| line != "map").skip(1));
    let size = format!(r#"width="{}" height="{}""#, rows.first().map_or(0, |row| row.len()), rows.len());
    let tiles = Vec::from_iter(rows.concat().chars().map(|cell| if cell == '.' { "0" } else { "1" })).join(",");
    let layer = format!(r#"<layer id="1" name="walls" {size}><data encoding="csv">{tiles}</data></layer>"#);
    format!(
        r#"<map version="1.10" orientation="orthogonal" {size} tilewidth="1" tileheight="1"><tileset firstgid="1" source="rock.tsx"/>{layer}</map>"#
    )
}

/// A line ends with its two ends and the length between them.
fn scenario(line: &str) -> Option<([Point; 2], f64)> {
    let &[.., x, y, to_x, to_y, length] = &Vec::from_iter(line.split_whitespace())[..] else { return None };
    let point =
        |x: &str, y: &str| Some([x.parse::<i32>().ok()?, y.parse().ok()?].map(|axis| i64::from(axis) * MILLION));
    Some(([point(x, y)?, point(to_x, to_y)?], length.parse().ok()?))
}
