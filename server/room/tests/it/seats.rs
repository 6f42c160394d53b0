//! Joining, dropping, resuming and being refused.

use ledger_room::limits::MAX_COMMANDS_PER_STEP;
use ledger_room::{JoinRequest, Room};
use ledger_sim::{Input, Sim};
use ledger_wire::*;

use crate::harness::{EVERYTHING, Harness, wishes};
use crate::oracle::assert_replica_matches;

#[test]
fn a_join_that_cannot_be_met_is_refused_with_its_reason() {
    let mut harness = Harness::new(&format!("{EVERYTHING}encounter Duel\n  seats 1 Hero Duellist\n"), 1);
    let mut join = |player: &str, wishes| {
        let joined = harness.room.join(JoinRequest { player: player.into(), wishes, ..JoinRequest::default() });
        joined.err().map(|close| close.code)
    };
    for name in ["", "two\nlines", &"é".repeat(33)] {
        assert_eq!(join(name, Wishes::default()), Some(CloseCode::BadName));
    }
    assert_eq!(join("a", wishes(None, Some("Bard"))), Some(CloseCode::NoSuchSeat));
    assert_eq!(join("a", wishes(Some(7), None)), Some(CloseCode::NoSuchSeat));
    assert_eq!(join(&"é".repeat(32), wishes(None, Some("Hero"))), None);
    assert_eq!(join("b", Wishes::default()), Some(CloseCode::RoomFull));
    let watcher = harness.watch();
    harness.run(1);
    assert_eq!(harness.peers[watcher].replica.view().player(SeatId(0)).unwrap().name, "é".repeat(32));
    let refusal = ledger_room::mode(harness.room.sim().catalog(), Some("Joust")).unwrap_err();
    assert_eq!(refusal.text, "there is no such encounter: the catalog has Duel");
}

#[test]
fn a_dropped_player_resumes_and_no_command_is_run_twice() {
    let mut harness = Harness::with_sides(EVERYTHING, 1, &[0, 1]);
    let jab = Intent::Act(harness.order("Jab", Some(1)));
    harness.send(0, jab.clone());
    harness.room.disconnect(harness.peers[0].id);
    harness.run(30);
    assert!(!harness.peers[1].replica.view().player(SeatId(0)).unwrap().connected);

    let (id, replaced) = harness.room.resume(SeatId(0), Secret("ticket".into())).unwrap();
    harness.peers[0].id = id;
    harness.room.submit(id, 1, jab).unwrap();
    harness.run(1);
    let welcome = harness.peers[0].replica.welcome().unwrap();
    assert_eq!((replaced, welcome.last_number, &*welcome.ticket.0), (None, 1, "ticket"));
    assert_eq!((harness.peers[0].verdicts(), harness.peers[1].hits().len()), (vec![(1, Verdict::Done)], 1));
    assert_replica_matches(harness.room.sim(), &harness.peers[0].replica);
    assert_eq!(harness.room.resume(SeatId(0), Secret::default()).unwrap().1, Some(id));
    assert_eq!(harness.room.clients(), 2);
}

#[test]
fn a_held_seat_is_given_up_when_its_grace_ends() {
    let mut harness = Harness::with_sides(EVERYTHING, 1, &[0]);
    harness.room.set_grace(100);
    harness.room.disconnect(harness.peers[0].id);
    assert_eq!(harness.room.idle_steps(), Some(99));
    harness.run(99);
    assert!(!harness.room.is_deserted());
    harness.run(1);
    assert!(harness.room.is_deserted());
    assert_eq!(harness.room.inputs(), [(101, Input::Leave(ledger_sim::SeatId(0)))]);
    assert_eq!(harness.room.resume(SeatId(0), Secret::default()).unwrap_err().code, CloseCode::CannotResume);
}

#[test]
fn a_restored_room_holds_its_players_seats() {
    let mut harness = Harness::with_sides(EVERYTHING, 1, &[0, 1]);
    harness.act(0, "Jab", Some(1));
    harness.run(10);
    let sim = harness.room.sim();
    harness.room = Room::new("test", Sim::restore(sim.catalog().clone(), &sim.save()).unwrap());
    harness.peers.truncate(1);
    harness.peers[0].id = harness.room.resume(SeatId(0), Secret::default()).unwrap().0;
    harness.run(120);
    assert_replica_matches(harness.room.sim(), &harness.peers[0].replica);
    assert_eq!((harness.peers[0].replica.hash_checks(), harness.peers[0].replica.desyncs()), (2, 0));
}

#[test]
fn a_client_put_out_of_its_seat_watches_and_commands_nothing() {
    let mut harness = Harness::with_sides(EVERYTHING, 1, &[0, 0]);
    harness.room.apply(Input::Leave(ledger_sim::SeatId(0)));
    harness.join(Some(0));
    harness.act(0, "Hurry", None);
    harness.run(1);
    assert_eq!(harness.peers[0].verdicts(), [(1, Verdict::Refused(Refusal::NotSeated.into()))]);
    assert!(harness.peers[0].replica.facts().all(|(scope, ..)| scope == fact::Scope::Everyone));
}

#[test]
fn a_flood_of_commands_is_cut_off() {
    let mut harness = Harness::with_sides(EVERYTHING, 1, &[0]);
    (0..MAX_COMMANDS_PER_STEP).for_each(|_| harness.send(0, Intent::Halt));
    assert_eq!(harness.room.submit(harness.peers[0].id, 999, Intent::Halt).unwrap_err().code, CloseCode::TooFast);
}

#[test]
fn commands_with_extreme_numbers_get_verdicts() {
    let mut harness = Harness::with_sides(EVERYTHING, 1, &[0, 1]);
    for far in [i64::MIN, i64::MAX, -1, 0] {
        let mut order = Order::new(harness.ability("Jab"), EntityId(far as u64));
        order.choices = vec![Some(far); 100];
        let intents = [
            Intent::WalkTo([far; 3]),
            Intent::WalkToward([far; 2]),
            Intent::act(harness.ability("Call"), [far; 3]),
            Intent::act(AbilityId(far as u32), Aim::Nothing),
            Intent::Act(order),
            Intent::Plan(harness.order("Wait", None), Some(far)),
            Intent::Unplan(far),
            Intent::Answer { question: Some(QuestionId(far as u32)), value: far },
        ];
        for intent in intents {
            harness.send(0, intent);
            harness.run(30);
            assert_replica_matches(harness.room.sim(), &harness.peers[0].replica);
        }
    }
    assert_eq!(harness.peers[0].verdicts().len(), 32);
}

#[test]
fn a_lost_or_replaced_connection_ends_a_walk_toward_a_direction_and_no_other() {
    let losses: [fn(&mut Harness); 2] = [
        |harness| harness.room.disconnect(harness.peers[0].id),
        |harness| _ = harness.room.resume(SeatId(0), Secret::default()),
    ];
    for lose in losses {
        for (walk, ends) in [(Intent::WalkToward([1, 0]), true), (Intent::WalkTo([9 * MILLION, 0, 0]), false)] {
            let mut harness = Harness::with_sides(EVERYTHING, 1, &[0, 1]);
            let walker = harness.peers[0].me().id();
            harness.send(0, walk);
            harness.run(2);
            lose(&mut harness);
            harness.run(1);
            assert_eq!(harness.room.inputs() == [(3, Input::Disconnect(ledger_sim::SeatId(0)))], ends);
            let place = |tick| harness.peers[1].replica.at(tick).entity(walker).unwrap().position();
            assert_eq!(place(0) == place(1_000), ends);
        }
    }
}
