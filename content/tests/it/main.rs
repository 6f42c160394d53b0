use ledger_content::{FILES, RAID};
use ledger_lang::catalog::SeenBy;
use ledger_lang::{Disk, Memory, compile, compile_plays};
use ledger_play::{Options, find_play_files, run_file};

#[test]
fn every_play_passes() {
    for path in find_play_files(&[env!("CARGO_MANIFEST_DIR").into()]).unwrap() {
        let report = run_file(path.to_str().unwrap(), &Disk, &Options::default());
        assert!(report.passed(), "{}\n{report}", path.display());
    }
}

#[test]
fn the_embedded_raid_is_whole_and_has_no_warnings() {
    let checked = compile(RAID, &Memory::new(FILES.iter().copied()));
    assert_eq!(checked.diagnostics.render(false), "");
    assert!(!checked.value.unwrap().encounters.is_empty());
}

#[test]
fn every_catalog_with_plays_has_no_warnings() {
    for path in find_play_files(&[env!("CARGO_MANIFEST_DIR").into()]).unwrap() {
        assert_eq!(compile_plays(path.to_str().unwrap(), &Disk).diagnostics.render(false), "");
    }
}

#[test]
fn the_stagger_meter_is_a_secret() {
    let catalog = compile(concat!(env!("CARGO_MANIFEST_DIR"), "/cookbook/pools.ledger"), &Disk).value.unwrap();
    assert_eq!(catalog.pools[catalog.pool_named("Imbalance").unwrap()].seen_by, SeenBy::None);
}
