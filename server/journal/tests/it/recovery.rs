//! A journal gives its room back.

use ledger_journal::{Catalogs, Error, Recorder, recover};
use ledger_sim::{Input, Join, Mode, RULES_VERSION, Setup, Sim};

use crate::{RecordedRoom, tamper};

fn arena() -> RecordedRoom {
    RecordedRoom::new(Sim::new(RecordedRoom::spar().sim.catalog().clone(), Setup::new(Mode::Arena, 1)).unwrap())
}

#[test]
fn every_turn_can_be_recovered() {
    let mut room = RecordedRoom::won();
    room.wait_until(|room| room.finished.len() == 2);
    for &(length, hash) in &room.states {
        let recovered = recover(&room.journal[..length]).unwrap();
        assert_eq!((recovered.sim.state_hash(), recovered.good_bytes), (hash, length));
    }
    let recovered = recover(&room.journal).unwrap();
    assert_eq!((&*recovered.name, recovered.finished), ("yard", vec![1, 2]));
    assert_eq!(recovered.sim.catalog().sources, room.sim.catalog().sources);
}

#[test]
fn a_quiet_step_is_cheap_and_no_step_is_free() {
    let mut room = RecordedRoom::spar();
    let begun = room.journal.len();
    room.turn(0);
    assert_eq!(room.journal.len(), begun);
    room.turn(1);
    assert_eq!(room.journal.len() - begun, 20);
    assert_eq!(recover(&room.journal).unwrap().sim.steps(), 1);
}

#[test]
fn a_room_shares_a_known_catalog_only_if_it_is_its_own() {
    let other = ledger_lang::compile("a.ledger", &ledger_lang::Memory::new([("a.ledger", "pool Health max 1")]));
    let (mut room, other) = (arena(), std::sync::Arc::new(other.value.unwrap()));
    room.join("Ada");
    room.turn(100);
    for (known, is_shared) in [(room.sim.catalog(), true), (&other, false)] {
        let sim = ledger_journal::recover_sharing(&room.journal, &Catalogs::with(known.clone())).unwrap().sim;
        assert_eq!(std::sync::Arc::ptr_eq(sim.catalog(), known), is_shared);
        assert_eq!(sim.state_hash(), room.sim.state_hash());
    }
}

#[test]
fn an_open_arena_is_recovered_and_has_no_fights() {
    let mut room = arena();
    room.join("Ada");
    (0..3).for_each(|_| room.turn(2_000));
    let recovered = recover(&room.journal).unwrap();
    assert_eq!(recovered.sim.state_hash(), room.sim.state_hash());
    assert!(!room.recorder.is_mid_fight() && recovered.finished.is_empty());
    assert_eq!(tamper::records(&room.journal).iter().filter(|record| record.0 == b'S').count(), 2);
}

#[test]
fn a_sleep_of_any_length_is_recovered() {
    let mut room = RecordedRoom::spar();
    room.turn(1 << 40);
    room.join("Ada");
    assert_eq!(recover(&room.journal).unwrap().sim.state_hash(), room.sim.state_hash());
}

#[test]
fn recovery_stops_at_the_first_wrong_hash() {
    let mut room = arena();
    room.turn(70);
    room.sim.apply(&Input::Join(Join::default()));
    (0..6).for_each(|_| room.turn(30));
    assert!(matches!(recover(&room.journal), Err(Error::Diverged { step: 130, .. })));
}

#[test]
fn a_journal_that_ends_in_a_snapshot_runs_nothing_whatever_its_rules() {
    let mut room = RecordedRoom::spar();
    // An input that is not recorded stands for rules that gave another result.
    room.sim.apply(&Input::Join(Join::default()));
    room.turn(70);
    room.recorder.snapshot(&room.sim, &mut room.journal);
    let journal = tamper::edit(&room.journal, |records| {
        let version = |version| [b"rules_version", &[version as u8][..]].concat();
        tamper::replace(&mut records.last_mut().unwrap().1, &version(RULES_VERSION), &version(RULES_VERSION + 1));
    });
    let recovered = recover(&journal).unwrap();
    assert_eq!((recovered.sim.state_hash(), recovered.rules_version), (room.sim.state_hash(), RULES_VERSION + 1));
}

#[test]
fn a_torn_journal_goes_on_once_it_is_cut() {
    let mut room = RecordedRoom::spar();
    room.join("Ada");
    room.jab();
    let recovered = recover(&room.journal[..room.journal.len() - 1]).unwrap();
    room.journal.truncate(recovered.good_bytes);
    room.recorder = Recorder::resume(&recovered.sim, &mut room.journal);
    room.sim = recovered.sim;
    room.jab();
    assert_eq!(recover(&room.journal).unwrap().sim.state_hash(), room.sim.state_hash());
}

#[test]
fn rooms_of_the_same_earlier_catalog_share_one_copy() {
    let catalogs = Catalogs::default();
    let [one, other] = [arena(), RecordedRoom::spar()]
        .map(|room| ledger_journal::recover_sharing(&room.journal, &catalogs).unwrap().sim);
    assert!(std::sync::Arc::ptr_eq(one.catalog(), other.catalog()));
}

#[test]
fn steps_that_were_recorded_under_other_rules_are_run_on_under_these() {
    let mut room = arena();
    room.turn(70);
    // An input that is not recorded stands for rules that gave another result.
    room.sim.apply(&Input::Join(Join::default()));
    (0..6).for_each(|_| room.turn(30));
    let version = |version| [b"rules_version", &[version as u8][..]].concat();
    let journal =
        tamper::edit(&room.journal, |records| tamper::replace(&mut records[1].1, &version(RULES_VERSION), &version(1)));
    let recovered = recover(&journal).unwrap();
    assert_eq!((recovered.sim.steps(), recovered.rules_version), (250, 1));
}
