//! A recovered room waits for its players.

use ledger_room::Room;
use ledger_sim::Sim;
use ledger_wire::*;

use crate::harness::{EVERYTHING, Harness};
use crate::oracle::assert_replica_matches;

const GRACE: u64 = 600;

/// Two players' room, restored, with the first of them back.
fn restored() -> (Harness, u64) {
    let mut harness = Harness::with_sides(EVERYTHING, 1, &[0, 1]);
    harness.run(100);
    let sim = Sim::restore(harness.room.sim().catalog().clone(), &harness.room.sim().save()).unwrap();
    let step = sim.steps();
    harness.room = Room::new("keep", sim);
    harness.room.set_grace(GRACE);
    harness.room.pause_for_recovery();
    harness.peers.clear();
    resume(&mut harness, 0);
    (harness, step)
}

fn resume(harness: &mut Harness, seat: u32) {
    let (id, _) = harness.room.resume(SeatId(seat), Secret::default()).unwrap();
    harness.follow(id);
    harness.run(1);
}

fn pace(harness: &Harness) -> Micros {
    harness.peers[0].replica.view().pace()
}

#[test]
fn time_is_held_and_commands_are_answered_until_the_last_player_is_back() {
    let (mut harness, step) = restored();
    harness.send(0, Intent::Halt);
    harness.run(GRACE / 2);
    assert_eq!((harness.room.sim().steps(), pace(&harness)), (step, 0));
    assert_eq!(harness.peers[0].verdicts(), [(1, Verdict::Done)]);

    resume(&mut harness, 1);
    harness.run(5);
    assert_eq!((harness.room.sim().steps(), pace(&harness)), (step + 5, MILLION));
    assert_replica_matches(harness.room.sim(), &harness.peers[0].replica);
}

#[test]
fn the_grace_period_ends_the_wait_and_the_room_sleeps_until_then() {
    let (mut harness, step) = restored();
    assert_eq!(harness.room.idle_steps(), Some(GRACE - 2));
    harness.room.catch_up(GRACE - 2);
    assert!(harness.room.is_paused());
    harness.run(1);
    assert_eq!((harness.room.is_paused(), harness.room.sim().steps()), (false, step));
    assert_eq!(harness.room.resume(SeatId(1), Secret::default()).unwrap_err().code, CloseCode::CannotResume);

    harness.room.disconnect(harness.peers[0].id);
    harness.room.run_steps(GRACE - 1);
    assert!(!harness.room.is_deserted());
    harness.room.step();
    assert!(harness.room.is_deserted());
}
