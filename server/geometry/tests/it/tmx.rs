//! Maps as Tiled saves them, and as it never would.

use std::io::Write;

use base64::Engine;
use ledger_geometry::tmx::{Options, TiledMap, dependencies, read};
use ledger_geometry::{DoorSet, Navigator};

use crate::*;

const TEMPLATE: &str = r#"<template><object name="Well" width="32" height="32"><ellipse/></object></template>"#;
const TILESET: &str =
    r#"<tileset name="a" tilewidth="16" tileheight="16" tilecount="1" columns="1" objectalignment="center"/>"#;

fn file(size: u32, layers: &str) -> String {
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<map version="1.10" orientation="orthogonal" width="{size}" height="{size}" tilewidth="16" tileheight="16" infinite="0">
 <tileset firstgid="1" source="art/missing.tsx"/><tileset firstgid="9" source="art/rocks.tsx"/>{layers}</map>"#
    )
}

fn tiles(name: &str, size: u32, format: &str, data: &str) -> String {
    format!(r#"<layer name="{name}" width="{size}" height="{size}"><data {format}>{data}</data></layer>"#)
}

fn objects(objects: &str) -> String {
    file(8, &format!(r#"<objectgroup name="Walls">{objects}</objectgroup>"#))
}

fn zlib(tiles: impl Iterator<Item = u32>) -> String {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(&Vec::from_iter(tiles.flat_map(u32::to_le_bytes))).unwrap();
    base64::engine::general_purpose::STANDARD.encode(encoder.finish().unwrap())
}

const CSV: &str = r#"encoding="csv""#;
const ZLIB: &str = r#"encoding="base64" compression="zlib""#;

fn open(text: &str, solid: &[&str]) -> Result<TiledMap, String> {
    let others = |path: &str| match path {
        "well.tx" => Some(TEMPLATE),
        "loop.tx" => Some(r#"<template><object template="loop.tx"/></template>"#),
        "art/rocks.tsx" => Some(TILESET),
        _ => None,
    };
    read(text, &Options { scale: 1.0, solid, read: &others })
}

fn sorted_corners(map: &TiledMap) -> Vec<Point> {
    let mut corners = map.shapes.blocks.concat();
    corners.sort_unstable();
    corners
}

#[test]
fn a_solid_group_blocks_with_its_offset_and_other_layers_are_not_read() {
    let rocks = tiles("Rocks", 2, CSV, "0,1,\n0,2147483649");
    let floor = tiles("Floor", 2, r#"encoding="base64" compression="zstd""#, "AAAA");
    let text = file(2, &format!(r#"{floor}<group name="Solid" offsetx="-8">{rocks}</group>{floor}"#));
    assert_eq!(sorted_corners(&open(&text, &["Solid"]).unwrap()), points(&[0.5, 0.0, 0.5, 2.0, 1.5, 0.0, 1.5, 2.0]));
}

#[test]
fn objects_are_placed_as_the_editor_shows_them() {
    let corners = |object| sorted_corners(&open(&objects(object), &[]).unwrap());
    let turned = r#"<object x="32" y="16" width="32" height="16" rotation="90"/>"#;
    assert_eq!(corners(turned), points(&[1.0, 1.0, 1.0, 3.0, 2.0, 1.0, 2.0, 3.0]));
    let tile = r#"<object gid="9" x="16" y="16" width="16" height="16"/>"#;
    assert_eq!(corners(tile), points(&[0.5, 0.5, 0.5, 1.5, 1.5, 0.5, 1.5, 1.5]));

    let text =
        objects(r#"<object template="well.tx" x="16" y="32"/><object name="Door Way" x="8" y="4"><point/></object>"#);
    let map = open(&text, &[]).unwrap();
    assert_eq!(
        (map.shapes.pillars, map.marks),
        (vec![(point(2.0, 3.0), 1_000_000)], vec![("Door Way".into(), point(0.5, 0.25))])
    );
    assert_eq!((dependencies(&text), dependencies(&objects(tile)).len()), (vec!["well.tx".into()], 2));
}

#[test]
fn a_bad_map_is_refused_with_its_cause() {
    let good = file(2, &tiles("walls", 2, CSV, "0,1,0,1"));
    let checkers = zlib((0..1 << 20).map(|at| (at + at / 1_024) % 2));
    for (text, words) in [
        (
            good.replace("walls", "Floor"),
            r#"no layer named "walls": name those that block in a `solid` line, from ["Floor"]"#,
        ),
        (good.replace(r#"infinite="0""#, r#"infinite="1""#), "it is infinite"),
        (good.replace("orthogonal", "isometric"), "it is isometric"),
        (good.replace(r#"tilewidth="16""#, r#"tilewidth="0""#), "its tiles have none"),
        (good.replace("0,1,0,1", "0,1,0"), r#"layer "walls" is damaged"#),
        (good.replace("<data encoding=\"csv\">0,1,0,1</data>", "<data><tile/></data>"), "is saved as XML"),
        (good.replace("</layer>", "</group>"), "on line 3"),
        (good.replace(r#"source="art/missing.tsx""#, r#"tilecount="4000000000""#), "tilesets may have"),
        (file(1_025, ""), "1025 by 1025 tiles, and the limit is 1024 by 1024"),
        (file(2, &tiles("walls", 3, CSV, "0")), "is not the size of the map"),
        (file(2, &tiles("walls", 2, ZLIB, &zlib(0..1_000))), "is damaged"),
        (file(1_024, &tiles("walls", 1_024, ZLIB, &checkers)), "more than 500000 corners"),
        (file(2, &"<group>".repeat(10_000)), "may nest"),
        (
            objects(r#"<object id="7" name="Far" x="1e30" width="1" height="1"/>"#),
            r#"layer "Walls", object 7 "Far" lies more"#,
        ),
        (objects(r#"<object id="7" x="NaN" width="1" height="1"/>"#), "object 7 lies more"),
        (objects(r#"<object id="7" gid="1" width="1" height="1"/>"#), "object 7 is a tile of art/missing.tsx"),
        (objects(r#"<object template="gone.tx"/>"#), "gone.tx"),
        (objects(r#"<object template="loop.tx"/>"#), "uses a template itself"),
        ("{\"layers\": []}".into(), "save it as TMX"),
    ] {
        let error = open(&text, &[]).unwrap_err();
        assert!(error.contains(words), "{words}: {error}");
    }
}

#[test]
fn a_map_of_the_greatest_size_works() {
    // Every fourth row is a wall with a gap at one end or the other.
    let is_wall = |x: u32, y: u32| y % 4 == 3 && x != if y % 8 == 3 { 1_023 } else { 0 };
    let data = zlib((0..1 << 20).map(|at| is_wall(at % 1_024, at / 1_024).into()));
    let terrain = terrain(open(&file(1_024, &tiles("walls", 1_024, ZLIB, &data)), &[]).unwrap().shapes, &[0]);
    let length =
        Navigator::new(terrain.mesh(0).unwrap(), &DoorSet::default()).path_length(point(1.0, 0.0), point(1.0, 1_023.0));
    assert!((length.unwrap() - (256.0 * 1_022_f64.hypot(3.0) + 255.0)).abs() < 1e-3, "{length:?}");
}
