//! A file of each released format, which every later build must open. Never write one again.

use ledger_journal::{Error, Outcome, Replay, recover};
use ledger_sim::RULES_VERSION;

use crate::Taped;

fn golden(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/golden/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
#[ignore = "writes the golden files of a new format, and leaves those that exist"]
fn write_missing_files() {
    let journal = Taped::won().journal;
    let replay = Replay::from_journal(&journal, 1).unwrap().to_bytes();
    for (bytes, kind) in [(journal, "journal"), (replay, "replay")] {
        let path = format!("{}/tests/golden/v{}.{kind}", env!("CARGO_MANIFEST_DIR"), bytes[8]);
        if !std::fs::exists(&path).unwrap() {
            std::fs::write(path, bytes).unwrap();
        }
    }
}

#[test]
fn a_journal_of_format_1_opens() {
    let journal = golden("v1.journal");
    let found = recover(&journal).unwrap();
    assert_eq!((&*found.name, found.good_bytes, found.finished), ("yard", journal.len(), vec![1]));
    assert_eq!((found.sim.seats()[0].player.as_deref(), found.sim.seats()[0].meter.damage), (Some("Ada"), 60_000_000));
    if found.rules_version == RULES_VERSION {
        // With its last snapshot torn, its steps are run.
        assert_eq!(recover(&journal[..journal.len() - 1]).unwrap().sim.state_hash(), found.sim.state_hash());
    }
}

#[test]
fn a_replay_of_format_1_opens() {
    let replay = Replay::from_bytes(&golden("v1.replay")).unwrap();
    let summary = replay.summary();
    assert_eq!((summary.outcome, summary.seats[0].damage, summary.started), (Outcome::Won, 60.0, 30));
    assert_eq!(replay.deaths().map(|death| death.victim).collect::<Vec<_>>(), ["Ogre#3"]);
    let other_rules = (summary.rules_version != RULES_VERSION).then_some(Error::OtherRules(summary.rules_version));
    assert_eq!(replay.verify().err(), other_rules);
    assert_eq!(replay.into_stream().err(), None);
}

#[test]
fn a_newer_format_or_another_kind_of_file_is_refused() {
    let [mut journal, mut replay] = ["v1.journal", "v1.replay"].map(golden);
    assert_eq!(recover(&replay).err(), Some(Error::WrongKind("journal")));
    assert_eq!(Replay::from_bytes(&journal), Err(Error::WrongKind("replay")));
    (journal[8], replay[8]) = (2, 2);
    assert_eq!(recover(&journal).err(), Some(Error::NewerFormat { found: 2, known: 1 }));
    assert_eq!(Replay::from_bytes(&replay), Err(Error::NewerFormat { found: 2, known: 1 }));
}
