//! A replay tells nothing about a fight to come.

use ledger_journal::{Outcome, recover};
use ledger_sim::{Input, Secret, Setup, Sim, save};
use miniz_oxide::inflate::decompress_to_vec;

use crate::{RecordedRoom, replay_file, replay_of, tamper};

fn room(secret: u8) -> RecordedRoom {
    let plain = RecordedRoom::spar().sim;
    let setup = Setup { secret: Secret::new([secret; 24]), ..plain.setup().clone() };
    let mut room = RecordedRoom::new(Sim::new(plain.catalog().clone(), setup).unwrap());
    room.join("Ada");
    room
}

#[test]
fn each_attempt_and_each_room_rolls_differently() {
    let [mut one, mut other] = [1, 2].map(room);
    one.win();
    one.wait_until(|room| room.recorder.is_mid_fight());
    one.win();
    other.win();
    let rolls = |room: &RecordedRoom, attempt| {
        let replay = replay_of(&room.journal, attempt).unwrap();
        assert!(replay.verify().is_ok());
        let first = replay.log().find(|line| line.contains("\"cause\":\"Jab\"")).unwrap();
        (replay.summary().seed, serde_json::from_str::<serde_json::Value>(&first).unwrap()["raw"].to_string())
    };
    let [first, second, elsewhere] = [rolls(&one, 1), rolls(&one, 2), rolls(&other, 1)];
    for (one, other) in [(&first, &second), (&first, &elsewhere)] {
        assert!(one.0 != other.0 && one.1 != other.1, "{one:?} and {other:?}");
    }
}

#[test]
fn the_state_in_a_replay_cannot_give_the_next_attempts_key() {
    let mut room = room(1);
    room.jab();
    room.apply(Input::Reset);
    room.turn(1);
    let replay = replay_of(&room.journal, 1).unwrap();
    assert!(replay.summary().outcome == Outcome::Reset && replay.verify().is_ok());

    let records = tamper::records(&replay_file(&room.journal, 1).unwrap());
    let inputs = decompress_to_vec(&records.iter().find(|record| record.0 == b'P').unwrap().1).unwrap();
    let start = save::read_tree(&mut &inputs[..]).unwrap();
    let copy = Sim::restore(room.sim.catalog().clone(), start["state"].as_slice().unwrap()).unwrap();
    assert_eq!(copy.seed_of(1), room.sim.seed_of(1));
    assert_ne!(copy.seed_of(2), room.sim.seed_of(2));
    assert_eq!(recover(&room.journal).unwrap().sim.seed_of(3), room.sim.seed_of(3));
}
