mod names;

use ledger_content::{FILES, RAID};
use ledger_lang::catalog::SeenBy;
use ledger_lang::{Disk, Linter, Memory, compile};
use ledger_play::{Options, find_play_files, run_file};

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
fn the_stagger_meter_is_a_secret() {
    let catalog = compile(concat!(env!("CARGO_MANIFEST_DIR"), "/cookbook/pools.ledger"), &Disk).value.unwrap();
    assert_eq!(catalog.pools[catalog.pool_named("Imbalance").unwrap()].seen_by, SeenBy::None);
}
