//! A fight of any length has a replay.

use std::io::Cursor;

use ledger_journal::{Outcome, write_replay};
use ledger_sim::{Input, Mode, Setup, Sim};

use crate::{RecordedRoom, catalog, replay_of, tamper};

/// A fight that is reset after so many minutes, in which a cue with a long name is given at each `interval`.
fn fight(interval: &str, minutes: u64) -> Vec<u8> {
    let cue = "Echo".repeat(15);
    let text = format!("archetype Bell\n  think {interval}\n    cue {cue}\nencounter Vigil\n  seats 1 Ringer Bell\n");
    let catalog = catalog("a.ledger", &[("a.ledger", &text)]);
    let mode = Mode::Encounter(catalog.encounter_named("Vigil").unwrap());
    let mut room = RecordedRoom::new(Sim::new(catalog, Setup::new(mode, 1)).unwrap());
    room.apply(Input::Start);
    room.turn(1);
    (0..minutes).for_each(|_| room.turn(3_600));
    room.apply(Input::Reset);
    room.turn(1);
    room.journal
}

#[test]
fn a_fight_of_seven_hours_has_a_whole_replay() {
    let replay = replay_of(&fight("1m", 7 * 60), 1).unwrap();
    let summary = replay.summary();
    assert_eq!(
        (summary.outcome, summary.logged_from, summary.seconds_at(summary.ended).round()),
        (Outcome::Reset, 0, 25_200.0)
    );
    assert_eq!(replay.log().filter(|line| line.contains("Echo")).count(), 7 * 60 + 1);
}

#[test]
fn a_long_replay_is_made_in_a_fraction_of_its_size_and_verifies() {
    let (journal, mut file) = (fight("1t", 40), Vec::new());
    let memory = allocation_counter::measure(|| write_replay(Cursor::new(&journal), 1, &mut file).unwrap()).bytes_max;
    let log_bytes: usize = ledger_journal::Replay::from_bytes(&file).unwrap().log().map(|line| line.len()).sum();
    assert!(memory < 8 << 20 && log_bytes > 16 << 20, "{memory} bytes at the most, for a log of {log_bytes}");

    assert!(tamper::records(&file).iter().filter(|record| record.0 == b'L').count() > 3);
    assert!(ledger_journal::Replay::from_bytes(&file).unwrap().verify().is_ok());
    let with_a_gap = tamper::edit(&file, |records| _ = records.remove(1));
    assert!(ledger_journal::Replay::from_bytes(with_a_gap).unwrap().verify().is_err());
}
