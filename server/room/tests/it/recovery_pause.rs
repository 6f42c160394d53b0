//! A recovered room waits for its players.

use ledger_room::Room;
use ledger_sim::{Input, Sim};
use ledger_wire::*;

use crate::harness::{EVERYTHING, Harness};
use crate::oracle::assert_replica_matches;

const GRACE: u64 = 600;
/// Five seconds.
const WAIT: u64 = 300;

/// Two players' room, restored, with the first of them back.
fn restored() -> (Harness, u64) {
    let (mut harness, step) = restored_and_empty();
    resume(&mut harness, 0);
    (harness, step)
}

/// Both players were holding a direction.
fn restored_and_empty() -> (Harness, u64) {
    let mut harness = Harness::with_sides(EVERYTHING, 1, &[0, 1]);
    harness.run(100);
    (0..2).for_each(|peer| harness.send(peer, Intent::WalkToward([1, 0])));
    harness.run(1);
    let sim = Sim::restore(harness.room.sim().catalog().clone(), &harness.room.sim().save()).unwrap();
    let step = sim.steps();
    harness.room = Room::new("keep", sim);
    harness.room.set_grace(GRACE);
    harness.room.pause_for_recovery();
    harness.peers.clear();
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
    harness.run(WAIT / 2);
    assert_eq!((harness.room.sim().steps(), pace(&harness)), (step, 0));
    assert_eq!(harness.peers[0].verdicts(), [(1, Verdict::Done)]);

    resume(&mut harness, 1);
    harness.run(5);
    assert_eq!((harness.room.sim().steps(), pace(&harness)), (step + 5, MILLION));
    assert_replica_matches(harness.room.sim(), &harness.peers[0].replica);
}

#[test]
fn the_first_one_back_waits_five_seconds_and_the_others_seats_are_still_held() {
    let (mut harness, step) = restored_and_empty();
    harness.run(100);
    resume(&mut harness, 0);
    assert_eq!(harness.room.idle_steps(), Some(WAIT - 2));
    harness.room.catch_up(WAIT - 2);
    assert!(harness.room.is_paused());
    harness.run(1);
    assert_eq!((pace(&harness), harness.room.sim().steps(), harness.room.players()), (MILLION, step, 2));
    harness.run(GRACE - WAIT - 101);
    assert_eq!(harness.room.players(), 2);
    harness.run(1);
    assert_eq!(harness.room.resume(SeatId(1), Secret::default()).unwrap_err().code, CloseCode::CannotResume);

    harness.room.disconnect(harness.peers[0].id);
    harness.room.run_steps(GRACE - 1);
    assert!(!harness.room.is_deserted());
    harness.room.step();
    assert!(harness.room.is_deserted());
}

#[test]
fn with_nobody_back_time_is_held_for_the_grace_period() {
    let (mut harness, step) = restored_and_empty();
    harness.watch();
    harness.run(GRACE - 1);
    assert_eq!((harness.room.is_paused(), harness.room.sim().steps()), (true, step));
    harness.run(1);
    assert_eq!((harness.room.is_paused(), harness.room.players()), (false, 0));
}

#[test]
fn nobody_walks_on_after_a_restart() {
    let (mut harness, step) = restored();
    assert_eq!(harness.room.inputs(), [(step, Input::Disconnect(ledger_sim::SeatId(0)))]);
    harness.run(WAIT - 1);
    assert_eq!(harness.room.inputs(), [(step, Input::Disconnect(ledger_sim::SeatId(1)))]);
    let places = |harness: &Harness| Vec::from_iter(harness.peers[0].replica.view().entities().map(|it| it.position()));
    let before = places(&harness);
    harness.run(70);
    assert_eq!(places(&harness), before);
}
