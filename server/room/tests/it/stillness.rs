//! A recovered room waits for its players.

use ledger_room::Room;
use ledger_sim::Sim;
use ledger_wire::*;

use crate::stage::{EVERYTHING, Stage};
use crate::truth::assert_mirrors;

const GRACE: u64 = 600;

/// Two players' room, restored, with the first of them back.
fn restored() -> (Stage, u64) {
    let mut stage = Stage::with_sides(EVERYTHING, 1, &[0, 1]);
    stage.run(100);
    let sim = Sim::restore(stage.room.sim().catalog().clone(), &stage.room.sim().save()).unwrap();
    let step = sim.steps();
    stage.room = Room::new("keep", sim);
    stage.room.set_grace(GRACE);
    stage.room.hold_still();
    stage.peers.clear();
    resume(&mut stage, 0);
    (stage, step)
}

fn resume(stage: &mut Stage, seat: u32) {
    let (id, _) = stage.room.resume(SeatId(seat), Secret::default()).unwrap();
    stage.follow(id);
    stage.run(1);
}

fn pace(stage: &Stage) -> Micros {
    stage.peers[0].replica.view().pace()
}

#[test]
fn time_is_held_and_commands_are_answered_until_the_last_player_is_back() {
    let (mut stage, step) = restored();
    stage.send(0, Intent::Halt);
    stage.run(GRACE / 2);
    assert_eq!((stage.room.sim().steps(), pace(&stage)), (step, 0));
    assert_eq!(stage.peers[0].verdicts(), [(1, Verdict::Done)]);

    resume(&mut stage, 1);
    stage.run(5);
    assert_eq!((stage.room.sim().steps(), pace(&stage)), (step + 5, MILLION));
    assert_mirrors(stage.room.sim(), &stage.peers[0].replica);
}

#[test]
fn the_grace_period_ends_the_wait_and_the_room_sleeps_until_then() {
    let (mut stage, step) = restored();
    assert_eq!(stage.room.idle_steps(), Some(GRACE - 2));
    stage.room.catch_up(GRACE - 2);
    assert!(stage.room.is_still());
    stage.run(1);
    assert_eq!((stage.room.is_still(), stage.room.sim().steps()), (false, step));
    assert_eq!(stage.room.resume(SeatId(1), Secret::default()).unwrap_err().code, CloseCode::CannotResume);

    stage.room.disconnect(stage.peers[0].id);
    stage.room.run_steps(GRACE - 1);
    assert!(!stage.room.is_deserted());
    stage.room.step();
    assert!(stage.room.is_deserted());
}
