mod names;

use std::sync::Arc;

use ledger_content::{FILES, GAMES as EMBEDDED, RAID};
use ledger_lang::catalog::{EncounterId, SeenBy};
use ledger_lang::{Disk, Linter, Memory, compile};
use ledger_play::{Options, find_play_files, run_file};
use ledger_sim::{Input, Mode, Setup, Sim};

const GAMES: [&str; 2] = [
    concat!(env!("CARGO_MANIFEST_DIR"), "/dungeon/dungeon.ledger"),
    concat!(env!("CARGO_MANIFEST_DIR"), "/arena/arena.ledger"),
];

#[test]
fn every_play_passes() {
    for path in find_play_files(&[env!("CARGO_MANIFEST_DIR").into()]).unwrap() {
        let report = run_file(path.to_str().unwrap(), &Disk, &Options::default());
        assert!(report.passed(), "{}\n{report}", path.display());
    }
}

#[test]
fn the_embedded_raid_is_whole() {
    let checked = compile(RAID, &Memory::new(FILES.iter().copied()));
    assert_eq!(checked.diagnostics.render(false), "");
    assert!(!checked.value.unwrap().encounters.is_empty());
}

#[test]
fn no_content_has_warnings() {
    let mut linter = Linter::new(&Disk);
    for path in find_play_files(&[env!("CARGO_MANIFEST_DIR").into()]).unwrap() {
        assert_eq!(linter.plays(path.to_str().unwrap()).render(false), "");
    }
    assert_eq!(linter.warnings().render(false), "");
}

#[test]
fn all_content_is_formatted() {
    let files = EMBEDDED
        .iter()
        .flat_map(|game| game.files)
        .filter(|(path, _)| path.ends_with(".ledger") || path.ends_with(".play"));
    assert!(files.map(|(path, text)| assert_eq!(&ledger_lang::format(text), text, "{path}")).count() > 30);
}

#[test]
fn tracing_changes_no_result() {
    for game in EMBEDDED.iter().filter(|game| ["raid", "dungeon", "arena", "rpg"].contains(&game.name)) {
        let catalog = Arc::new(compile(&game.catalog(), &Memory::new(game.files.iter().copied())).value.unwrap());
        let hashes = [false, true].map(|is_tracing| {
            let mut sim = Sim::new(catalog.clone(), Setup::new(Mode::Encounter(EncounterId(0)), 1)).unwrap();
            sim.trace(is_tracing);
            sim.apply(&Input::Start);
            for _ in 0..1_800 {
                sim.step();
                sim.clear_output();
            }
            sim.state_hash()
        });
        assert_eq!(hashes[0], hashes[1], "{}", game.name);
    }
}

#[test]
fn the_stagger_meter_is_a_secret() {
    let catalog = compile(concat!(env!("CARGO_MANIFEST_DIR"), "/cookbook/pools.ledger"), &Disk).value.unwrap();
    assert_eq!(catalog.pools[catalog.pool_named("Imbalance").unwrap()].seen_by, SeenBy::None);
}
