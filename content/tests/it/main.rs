use ledger_content::{FILES, RAID};
use ledger_lang::{Disk, Memory, compile};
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
