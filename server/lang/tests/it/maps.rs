//! Maps as parts of a catalog. The geometry crate tests what is inside a Tiled file.

use ledger_lang::{Catalog, Checked, Memory, compile};

use crate::errors::assert_marked;
use crate::{only_error, passed};

const CAVE: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<map version="1.10" orientation="orthogonal" width="2" height="1" tilewidth="8" tileheight="8">
 <tileset firstgid="1" source="tiles/rock.tsx"/>
 <layer id="1" name="Walls" width="2" height="1"><data encoding="csv">0,1</data></layer>
 <objectgroup id="2" name="marks">
  <object id="1" name="Höhle mouth" x="4" y="2"><point/></object>
  <object id="2" name="Twin" x="1" y="1"><point/></object>
  <object id="3" name="Twin" x="2" y="1"><point/></object>
 </objectgroup>
</map>"#;

fn check(lines: &str, tmx: impl Into<Vec<u8>>) -> Checked<Catalog> {
    let rules = format!("map Cave from \"maps/cave.tmx\" scale 2\n{lines}\n");
    compile("game.ledger", &Memory::new([("game.ledger", rules.into_bytes()), ("maps/cave.tmx", tmx.into())]))
}

#[test]
fn a_tiled_file_is_one_of_the_catalogs_sources_however_it_was_saved() {
    for saved in [CAVE.to_owned(), format!("\u{feff}{}", CAVE.replace('\n', "\r\n"))] {
        let catalog = passed(check("ability Go\n walk to mark(Höhle_mouth)\nstat Speed\nmovement Speed", saved));
        let stored = passed(compile("game.ledger", &catalog.sources));
        let map = stored.maps.values().next().unwrap();
        assert_eq!(map.geometry.shapes().edge, Some([[0, 0], [4_000_000, 2_000_000]]));
        assert_eq!((map.geometry.shapes().blocks.len(), map.marks[0].1), (1, [1_000_000, 500_000]));
    }
}

#[test]
fn a_bad_tiled_file_is_named_with_the_cause() {
    for (lines, tmx, cause) in [
        (" solid \"Rocks\"", CAVE.to_owned(), "Rocks"),
        ("", CAVE.replace("orthogonal", "isometric"), "isometric"),
        ("", CAVE.replace("<map ", "<map infinite=\"1\" "), "infinite"),
        ("", CAVE.replace("<tileset", "<other"), "no tileset"),
        ("", CAVE[..200].to_owned(), "EOF"),
        (
            "define there = mark(Twin)\nability Go\n move holder to there",
            CAVE.to_owned(),
            "several points named `Twin`",
        ),
    ] {
        let error = only_error(check(lines, tmx));
        assert!(error.contains("maps/cave.tmx") && error.contains(cause), "{error}");
    }
}

#[test]
fn the_lines_of_the_world_are_checked() {
    let text = r#"
pool Life max 1
damage Life
terrain Nowhere #! no map named `Nowhere`
map Yard
  wall 0, 0 #! expected `to`
  block 0, 0 to 1, 1 #! expected `to`
  pillar 0, 0 radius 0 #! expected a size
  pillar 0, 200000 radius 1 #! at most 100000
  door Gate 0, 0 to 1, 0
  door Gate 0, 1 to 1, 1 #! Gate
  solid "walls" #! only a map `from` a file
effect Odd
  aura Odd to random 1 allies #! an aura
  think 1s #! needs `drives`
    dash to 1, 1 at 5 hits 1 enemies #! `hits`
ability Plain
  open Hatch #! no door named `Hatch`
  dash to 1, 1 #! give its speed
  dash to 1, 1 at 5 following #! only an entity
  launch Plain at 1, 1 #! has no missile
  launch Spear at 1, 1 #! takes a choice
ability Spear
  target point
  takes power from 1 to 3
  flies 5 for 10 #! whom it meets
  on hit
    cue Thud
"#;
    assert_marked(text, &crate::check(text).diagnostics);
}

#[test]
fn a_few_lines_that_cross_too_often_are_refused() {
    let grid = |lines: i32| {
        let pairs = (0..lines).map(|at| format!(" wall {at}, -1 to {at}, {lines}\n wall -1, {at} to {lines}, {at}\n"));
        crate::check(format!("map Grid\n{}", String::from_iter(pairs)))
    };
    passed(grid(300));
    assert!(only_error(grid(400)).contains("4 for each crossing"));
    let star = (1..3_001).map(|at| format!(" to {}, {}", at * 1_499 % 3_001, (at * 1_499 % 3_001_i32).pow(2) / 100));
    assert!(only_error(crate::check(format!("map Star\n block 0, 0{}", String::from_iter(star)))).contains("crossing"));
}
