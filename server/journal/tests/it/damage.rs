//! No file makes a reader panic, or gives a state that the room was not in.

use std::sync::LazyLock;

use ledger_journal::{Error, Replay, recover};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::{RecordedRoom, tamper};

/// It ends in step records with inputs and without.
fn in_mid_fight() -> RecordedRoom {
    let mut room = RecordedRoom::spar();
    room.join("Ada");
    (0..3).for_each(|_| room.jab());
    room
}

#[test]
fn a_cut_at_any_byte_loses_only_the_record_that_it_tears() {
    let room = in_mid_fight();
    for cut in 0..=room.journal.len() {
        let whole = room.states.iter().rfind(|state| state.0 <= cut);
        match (recover(&room.journal[..cut]), whole) {
            (Err(error), None) => assert_eq!(error, Error::Unfinished),
            (Ok(found), Some(&(length, _))) => {
                assert!((length..=cut).contains(&found.good_bytes) && room.has_been(&found.sim), "cut at {cut}");
            }
            (found, _) => panic!("cut at {cut}: {:?}", found.err()),
        }
    }
}

#[test]
fn zeros_after_a_power_cut_are_a_torn_tail() {
    let room = in_mid_fight();
    let mut journal = room.journal[..room.journal.len() - 5].to_vec();
    journal.extend([0; 4_096]);
    assert_eq!(recover(&journal).unwrap().good_bytes, room.states[room.states.len() - 2].0);
}

#[test]
fn a_flipped_bit_is_damage_unless_it_is_in_the_last_record() {
    let room = in_mid_fight();
    let (last_record, hash_before) = room.states[room.states.len() - 2];
    for bit in 0..room.journal.len() * 8 {
        let mut journal = room.journal.clone();
        journal[bit / 8] ^= 1 << (bit % 8);
        match recover(&journal) {
            Ok(found) => assert_eq!((bit / 8 >= last_record, found.sim.state_hash()), (true, hash_before), "bit {bit}"),
            Err(Error::WrongKind(_) | Error::NewerFormat { .. }) => assert!(bit / 8 < 12),
            Err(error) => assert!(matches!(error, Error::Damaged { .. }) && bit / 8 < last_record, "{bit}: {error}"),
        }
    }
}

#[test]
fn a_replay_with_any_bit_flipped_or_cut_anywhere_is_refused() {
    let file = &*REPLAY;
    for bit in 0..file.len() * 8 {
        let mut flipped = file.clone();
        flipped[bit / 8] ^= 1 << (bit % 8);
        assert!(Replay::from_bytes(&flipped).is_err(), "bit {bit}");
    }
    assert!((0..file.len()).all(|cut| Replay::from_bytes(&file[..cut]).is_err()));
}

#[test]
fn false_counts_are_refused_without_running_or_reserving_them() {
    let huge = [&[253][..], &(u64::MAX / 2).to_le_bytes()].concat();
    let format_1 =
        [[&huge[..], &[0, 0]], [&[100][..], &huge], [&[100, 1, 100, 0][..], &huge]].map(|body| body.concat());
    let format_2: [&[u8]; 4] = [
        b"\x81\xa4step\xcf\x7f\xff\xff\xff\xff\xff\xff\xff",
        b"\x81\xa6inputs\xdd\xff\xff\xff\xff",
        b"\x81\xdb\xff\xff\xff\xff",
        &[0x91; 100_000],
    ];
    let cases = [(FORMAT_1.to_vec(), format_1.to_vec()), (in_mid_fight().journal, format_2.map(Vec::from).to_vec())];
    for (journal, bodies) in cases {
        for body in bodies {
            let journal = tamper::edit(&journal, |records| records.push((b'T', body)));
            assert!(matches!(recover(&journal), Err(Error::Damaged { .. })));
        }
    }
}

const FORMAT_1: &[u8] = include_bytes!("../golden/v1-encounter.journal");

#[test]
fn a_journal_of_format_1_may_be_torn_but_not_damaged() {
    let torn = recover(&FORMAT_1[..FORMAT_1.len() - 1]).unwrap();
    assert_eq!(torn.sim.steps(), recover(FORMAT_1).unwrap().sim.steps());
    let mut damaged = FORMAT_1.to_vec();
    damaged[torn.good_bytes - 1] ^= 1;
    assert!(matches!(recover(&damaged), Err(Error::Damaged { at, .. }) if at < torn.good_bytes));
}

static JOURNAL: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut room = RecordedRoom::won();
    room.wait_until(|room| room.recorder.is_mid_fight());
    room.turn(70);
    room.journal
});
static REPLAY: LazyLock<Vec<u8>> = LazyLock::new(|| crate::replay_file(&JOURNAL, 1).unwrap());

/// Where, how many bytes go, and what takes their place.
type Splice = (Index, usize, Vec<u8>);

fn splice() -> impl Strategy<Value = Splice> {
    (any::<Index>(), 0..4usize, prop::collection::vec(any::<u8>(), 0..4))
}

fn mutate(bytes: &mut Vec<u8>, (at, gone, new): Splice) {
    let at = at.index(bytes.len());
    bytes.splice(at..bytes.len().min(at + gone), new);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_mutated_journal_with_true_checksums_panics_nothing(record in any::<Index>(), splice in splice()) {
        for journal in [&JOURNAL[..], FORMAT_1] {
            let journal = tamper::edit(journal, |records| mutate(&mut record.get_mut(records).1, splice.clone()));
            prop_assert_ne!(recover(&journal).err(), Some(Error::Panicked));
            prop_assert_ne!(crate::replay_of(&journal, 1).err(), Some(Error::Panicked));
        }
    }

    #[test]
    fn a_mutated_replay_verifies_only_if_it_tells_the_same_fight(tag in any::<Index>(), splice in splice()) {
        let file = tamper::edit_part(&REPLAY, *tag.get(b"MLKVP"), |part| mutate(part, splice));
        if let Ok(replay) = Replay::from_bytes(&file) {
            prop_assert!(replay.deaths().count() <= 1);
            let (verified, original) = (replay.verify(), Replay::from_bytes(&REPLAY[..]).unwrap());
            prop_assert_ne!(&verified, &Err(Error::Panicked));
            let is_same = replay.log().eq(original.log()) && replay.summary().seats == original.summary().seats;
            prop_assert!(is_same || verified.is_err());
        }
    }
}
