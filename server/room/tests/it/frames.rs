//! When frames and hashes are sent, and what a wrong one does.

use ledger_room::Room;
use ledger_wire::*;

use crate::stage::{EVERYTHING, Stage};
use crate::truth::assert_mirrors;

#[test]
fn a_room_can_move_between_threads() {
    let room = Stage::new(EVERYTHING, 1).room;
    assert_eq!(std::thread::spawn(move || Room::name(&room).to_owned()).join().unwrap(), "test");
}

#[test]
fn a_damaged_frame_fails_the_hash_check_and_a_resync_mends_it() {
    let mut stage = Stage::with_sides(EVERYTHING, 1, &[0, 1]);
    // The last byte of this frame is the end of a cooldown.
    stage.peers[0].damage = Some(|bytes| *bytes.last_mut().unwrap() ^= 1);
    stage.act(0, "Hurry", None);
    stage.run(60);
    assert_eq!([0, 1].map(|peer| stage.peers[peer].replica.desyncs()), [1, 0]);
    stage.room.resync(stage.peers[0].id);
    stage.run(120);
    assert_mirrors(stage.room.sim(), &stage.peers[0].replica);
    let replica = &stage.peers[0].replica;
    assert_eq!((replica.desyncs(), replica.hash_checks(), stage.peers[0].snapshots()), (1, 3, 2));
}

#[test]
fn asking_for_resyncs_without_end_gets_one_a_second() {
    let mut stage = Stage::with_sides(EVERYTHING, 1, &[0]);
    for _ in 0..180 {
        stage.room.resync(stage.peers[0].id);
        stage.run(1);
    }
    assert_eq!(stage.peers[0].snapshots(), 1 + 3);
}

#[test]
fn an_idle_room_sends_only_a_hash_a_second_and_sleeps_between() {
    let (mut awake, mut asleep) = (Stage::with_sides(EVERYTHING, 1, &[0]), Stage::with_sides(EVERYTHING, 1, &[0]));
    awake.run(599);
    assert_eq!((awake.peers[0].messages, awake.peers[0].replica.hash_checks()), (11, 10));
    for _ in 0..10 {
        let idle = asleep.room.idle_steps().unwrap();
        asleep.room.run_steps(idle + 1);
        asleep.deliver();
    }
    assert_eq!(asleep.peers[0].bytes, awake.peers[0].bytes);
}

#[test]
fn sleeping_through_idle_steps_changes_no_byte() {
    let [mut awake, mut asleep] = [(); 2].map(|()| {
        let mut stage = Stage::with_sides(EVERYTHING, 1, &[0, 1]);
        stage.act(0, "Jab", Some(1));
        (0..4).for_each(|_| stage.plan(0, "Wait", None));
        stage.act(1, "Bolt", Some(0));
        stage
    });
    let mut wakings = 0;
    while asleep.room.sim().steps() < 400 {
        let idle = asleep.room.idle_steps().unwrap();
        asleep.room.catch_up(idle);
        asleep.run(1);
        wakings += 1;
    }
    awake.run(asleep.room.sim().steps() - 1);
    assert!(wakings < 120, "{wakings}");
    assert_eq!(asleep.peers[1].bytes, awake.peers[1].bytes);
}

#[test]
fn a_hash_rides_on_a_busy_rooms_frames() {
    let mut stage = Stage::with_sides(EVERYTHING, 1, &[0]);
    let watcher = stage.watch();
    for turn in 0..120 {
        stage.send(0, Intent::WalkToward([1 - turn % 2 * 2, 0]));
        stage.run(5);
    }
    let watcher = &stage.peers[watcher];
    assert_eq!((watcher.messages, watcher.replica.hash_checks(), watcher.replica.desyncs()), (120, 10, 0));
}

#[test]
fn an_audience_shares_its_bytes_and_only_those_concerned_are_urgent() {
    let mut stage = Stage::with_sides(EVERYTHING, 1, &[0, 1, 0]);
    stage.act(0, "Jab", Some(1));
    stage.run(1);
    let sent: Vec<_> = stage.room.outgoing().map(|(_, outgoing)| outgoing).collect();
    assert_eq!(Vec::from_iter(sent.iter().map(|outgoing| outgoing.urgent)), [true, true, false]);
    assert!(!sent[0].pieces[1].is_empty() && sent.iter().all(|each| std::ptr::eq(each.pieces[1], sent[0].pieces[1])));
}

#[test]
fn a_late_joiner_gets_the_meter() {
    let mut stage = Stage::with_sides(EVERYTHING, 1, &[0, 1]);
    stage.act(0, "Jab", Some(1));
    stage.run(200);
    let late = stage.watch();
    stage.run(1);
    let dealt: Micros = stage.peers[1].hits().iter().map(|hit| hit.landed).sum();
    let view = stage.peers[late].replica.view();
    assert!(dealt > 0);
    assert_eq!((view.meter(SeatId(0)).damage, view.meter(SeatId(1)).taken), (dealt, dealt));
}
