//! When frames and hashes are sent, and what a wrong one does.

use ledger_room::Room;
use ledger_wire::*;

use crate::harness::{EVERYTHING, Harness};
use crate::oracle::assert_replica_matches;

#[test]
fn a_room_can_move_between_threads() {
    let room = Harness::new(EVERYTHING, 1).room;
    assert_eq!(std::thread::spawn(move || Room::name(&room).to_owned()).join().unwrap(), "test");
}

#[test]
fn a_damaged_frame_fails_the_hash_check_and_a_resync_mends_it() {
    let mut harness = Harness::with_sides(EVERYTHING, 1, &[0, 1]);
    // The last byte of this frame is the end of a cooldown.
    harness.peers[0].damage = Some(|bytes| *bytes.last_mut().unwrap() ^= 1);
    harness.act(0, "Hurry", None);
    harness.run(60);
    assert_eq!([0, 1].map(|peer| harness.peers[peer].replica.desyncs()), [1, 0]);
    harness.room.resync(harness.peers[0].id);
    harness.run(120);
    assert_replica_matches(harness.room.sim(), &harness.peers[0].replica);
    let replica = &harness.peers[0].replica;
    assert_eq!((replica.desyncs(), replica.hash_checks(), harness.peers[0].snapshots()), (1, 3, 2));
}

#[test]
fn asking_for_resyncs_without_end_gets_one_a_second() {
    let mut harness = Harness::with_sides(EVERYTHING, 1, &[0]);
    for _ in 0..180 {
        harness.room.resync(harness.peers[0].id);
        harness.run(1);
    }
    assert_eq!(harness.peers[0].snapshots(), 1 + 3);
}

#[test]
fn an_idle_room_sends_only_a_hash_a_second_and_sleeps_between() {
    let (mut awake, mut asleep) = (Harness::with_sides(EVERYTHING, 1, &[0]), Harness::with_sides(EVERYTHING, 1, &[0]));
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
        let mut harness = Harness::with_sides(EVERYTHING, 1, &[0, 1]);
        harness.act(0, "Jab", Some(1));
        (0..4).for_each(|_| harness.plan(0, "Wait", None));
        harness.act(1, "Bolt", Some(0));
        harness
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
    let mut harness = Harness::with_sides(EVERYTHING, 1, &[0]);
    let watcher = harness.watch();
    for turn in 0..120 {
        harness.send(0, Intent::WalkToward([1 - turn % 2 * 2, 0]));
        harness.run(5);
    }
    let watcher = &harness.peers[watcher];
    assert_eq!((watcher.messages, watcher.replica.hash_checks(), watcher.replica.desyncs()), (120, 10, 0));
}

#[test]
fn an_audience_shares_its_bytes_and_only_those_concerned_are_urgent() {
    let mut harness = Harness::with_sides(EVERYTHING, 1, &[0, 1, 0]);
    harness.act(0, "Jab", Some(1));
    harness.run(1);
    let sent: Vec<_> = harness.room.outgoing().map(|(_, outgoing)| outgoing).collect();
    assert_eq!(Vec::from_iter(sent.iter().map(|outgoing| outgoing.urgent)), [true, true, false]);
    assert!(!sent[0].pieces[1].is_empty() && sent.iter().all(|each| std::ptr::eq(each.pieces[1], sent[0].pieces[1])));
}

#[test]
fn a_late_joiner_gets_the_meter() {
    let mut harness = Harness::with_sides(EVERYTHING, 1, &[0, 1]);
    harness.act(0, "Jab", Some(1));
    harness.run(200);
    let late = harness.watch();
    harness.run(1);
    let dealt: Micros = harness.peers[1].hits().iter().map(|hit| hit.landed).sum();
    let view = harness.peers[late].replica.view();
    assert!(dealt > 0);
    assert_eq!((view.meter(SeatId(0)).damage, view.meter(SeatId(1)).taken), (dealt, dealt));
}

#[test]
fn a_suspended_client_misses_events_but_no_welcome_and_no_verdict() {
    let mut harness = Harness::with_sides(EVERYTHING, 1, &[0]);
    let late = harness.join(Some(1));
    let id = harness.peers[late].id;
    harness.send(late, Intent::Halt);
    harness.room.step();
    harness.room.suspend(id);
    harness.deliver();
    harness.send(late, Intent::Halt);
    harness.run(100);
    assert_eq!(harness.peers[late].messages, 0);

    harness.room.unsuspend(id);
    harness.send(late, Intent::Halt);
    harness.send(0, Intent::act(harness.ability("Hurry"), Aim::Nothing));
    harness.run(1);
    assert_eq!((harness.peers[0].events().count() > 0, harness.peers[late].events().count()), (true, 0));
    harness.run(100);
    let peer = &harness.peers[late];
    assert_eq!((peer.verdicts(), peer.snapshots()), ([1, 2, 3].map(|number| (number, Verdict::Done)).to_vec(), 1));
    assert_eq!((peer.replica.hash_checks() > 0, peer.replica.desyncs()), (true, 0));
    assert_replica_matches(harness.room.sim(), &peer.replica);
}
