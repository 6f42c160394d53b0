//! Makes a larger room of the raid's own text: its encounter once on each of several tiles, which lie edge to edge.
//!
//! What the raid does to the whole room, such as the boss's heat, would be done ten times to ten times as many. So it
//! is limited to the source's tile, whose centre is the position of the entity that stands for its team.

use std::sync::Arc;

use ledger_lang::{Catalog, Memory};

use crate::Outcome;

/// The radius of a circle about a tile's centre that holds the raid's whole arena.
const REACH: i64 = 50;
const TILE: i64 = 2 * REACH;
const TILES_IN_A_ROW: usize = 5;
const ENCOUNTER_FILE: &str = "raid/kiln.ledger";

pub fn raids(tiles: usize) -> Outcome<Arc<Catalog>> {
    let files = ledger_content::FILES.iter().map(|&(path, text)| {
        let text = if path == ENCOUNTER_FILE { repeat_encounter(&from_the_centre(text), tiles) } else { text.into() };
        (path, text.lines().map(keep_to_tile).collect::<Vec<_>>().join("\n"))
    });
    let compiled = ledger_lang::compile(ledger_content::RAID, &Memory::new(files));
    Ok(Arc::new(compiled.value.ok_or_else(|| format!("the tiled raid does not compile:\n{}", compiled.diagnostics))?))
}

fn from_the_centre(text: &str) -> String {
    text.replace("point(", "onTile(") + "\ndefine onTile(east, north) = point(team.x + east, team.y + north)\n"
}

/// Gives an area to each selector that has none, and to each rule that hears every enemy.
fn keep_to_tile(line: &str) -> String {
    let code = line.split('#').next().unwrap_or_default();
    let code = code.replace("any enemy when", &format!("any enemy when distance(team, event.source) <= {REACH} and"));
    let mut words: Vec<_> = code.split(' ').map(String::from).collect();
    for at in (0..words.len()).rev() {
        let word = |ahead: usize| words.get(at + ahead).map_or("", String::as_str);
        let (viewer, end) = if word(1) == "of" { (word(2), 3) } else { ("holder", 1) };
        if matches!(word(0), "enemies" | "allies") && !matches!(word(end), "within" | "in") {
            words.insert(at + end, format!("within {REACH} of {viewer}.team"));
        }
    }
    words.join(" ")
}

fn repeat_encounter(text: &str, tiles: usize) -> String {
    let mut lines = text.lines();
    let mut written: Vec<_> =
        lines.by_ref().take_while(|line| !line.starts_with("  arena")).map(String::from).collect();
    let [east, north] = [tiles.min(TILES_IN_A_ROW), tiles.div_ceil(TILES_IN_A_ROW)].map(|n| n as i64 * TILE - REACH);
    written.push(format!("  arena -{REACH}, -{REACH} to {east}, {north}"));
    let body: Vec<_> = lines.by_ref().take_while(|line| !line.is_empty()).collect();
    let names: Vec<_> = body.iter().filter_map(|line| line.strip_prefix("  make ")?.split(' ').next()).collect();
    let rename =
        |line: &str, tile| names.iter().fold(line.to_owned(), |line, it| line.replace(it, &format!("{it}{tile}")));
    for line in body {
        let copies = (0..tiles).map(|tile| rename(line, tile));
        match line.split_whitespace().next().unwrap_or_default() {
            "make" | "seats" => written.extend(copies.enumerate().map(|(tile, line)| on_tile(&line, tile))),
            "won" | "lost" => {
                let any = (1..tiles).map(|tile| rename(line.split_once(" when ").unwrap_or_default().1, tile));
                written.push(any.fold(rename(line, 0), |all, next| format!("{all} or {next}")));
            }
            _ if line.starts_with("    ") => written.extend(copies),
            _ => written.push(rename(line, 0)),
        }
    }
    written.extend(lines.map(String::from));
    written.join("\n")
}

/// Moves a line's `at X, Y`, or gives it the centre.
fn on_tile(line: &str, tile: usize) -> String {
    let [east, north] = [tile % TILES_IN_A_ROW, tile / TILES_IN_A_ROW].map(|nth| nth as i64 * TILE);
    let (spec, place) = line.split_once(" at ").unwrap_or((line, "0, 0"));
    let (x, rest) = place.split_once(", ").unwrap_or_default();
    // The entity that stands for a team is made a member of it, so that every viewer has a tile.
    let own_team =
        spec.strip_prefix("  make ").filter(|_| !spec.contains(" with ")).and_then(|it| it.split(' ').next());
    let with = own_team.map(|name| format!(" with team = {name}")).unwrap_or_default();
    format!("{spec}{with} at {east} + {x}, {north} + {rest}")
}

#[cfg(test)]
mod tests {
    use ledger_sim::{Event, Input, Setup, Sim};

    use super::*;

    #[test]
    fn ten_tiles_hold_ten_times_the_entities_on_ten_times_the_ground() {
        let [small, large] = [1, 10].map(|tiles| {
            let catalog = raids(tiles).unwrap();
            let arena = catalog.encounters.values().next().unwrap().arena.unwrap();
            let mut sim = Sim::new(catalog.clone(), Setup::new(ledger_room::mode(&catalog, None).unwrap(), 1)).unwrap();
            sim.apply(&Input::Start);
            let ground = (arena.max[0] - arena.min[0]) * (arena.max[1] - arena.min[1]);
            [sim.seats().len(), sim.actors().len(), ground as usize]
        });
        assert_eq!(small[0], 40);
        assert_eq!(large, small.map(|count| 10 * count));
    }

    #[test]
    fn a_thousand_seats_fight_within_a_room_s_limits() {
        let catalog = raids(25).unwrap();
        let mut sim = Sim::new(catalog.clone(), Setup::new(ledger_room::mode(&catalog, None).unwrap(), 1)).unwrap();
        sim.apply(&Input::Start);
        for step in 1..=3_600 {
            sim.step();
            for (_, event) in &sim.output().events {
                if let Event::Fault(fault) = event {
                    panic!("{} in step {step}: {}", fault.kind, sim.catalog().sources.text(fault.span));
                }
            }
            sim.clear_output();
        }
        assert_eq!((sim.seats().len(), sim.now()), (1_000, 3_600));
    }
}
