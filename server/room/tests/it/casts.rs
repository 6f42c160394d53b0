//! What happens to a cast reaches the others on its tick.

use std::time::Duration;

use ledger_wire::*;

use crate::harness::{EVERYTHING, Harness};

#[test]
fn a_push_back_and_an_interrupt_reach_a_second_client_on_their_ticks() {
    let mut harness = Harness::with_sides(EVERYTHING, 1, &[0, 1]);
    let watcher = harness.watch();
    let (caster, foe, ability) = (harness.peers[0].me().id(), harness.peers[1].me().id(), harness.ability("Bolt"));
    let bar = |harness: &Harness| {
        let view = harness.peers[watcher].replica.at(harness.room.sim().now());
        view.entity(caster).unwrap().cast().map(|cast| cast.elapsed_at(view.tick()))
    };
    harness.act(0, "Bolt", Some(1));
    harness.run(20);
    assert_eq!((bar(&harness), harness.peers[watcher].messages), (Some(20 * MILLION), 1));

    harness.act(1, "Jab", Some(0));
    harness.run(1);
    assert_eq!(bar(&harness), Some((20 - 15 + 1) * MILLION));
    let pushed = Event::Pushed { ability, caster, by: 15 * MILLION };
    assert!(harness.peers[watcher].events().any(|heard| heard == (21, &pushed)));

    harness.run(9);
    harness.act(1, "Hex", Some(0));
    harness.run(1);
    assert_eq!(bar(&harness), None);
    let stopped = Event::Stopped { ability, caster, reason: StopReason::Interrupted, by: Some(foe), message: None };
    assert!(harness.peers[watcher].events().any(|heard| heard == (31, &stopped)));
}

#[test]
fn a_queued_act_has_a_verdict_and_then_a_fate() {
    let mut harness = Harness::with_sides(EVERYTHING, 1, &[0, 1]);
    harness.act(0, "Jab", Some(1));
    harness.act(0, "Jab", Some(1));
    harness.run(1);
    assert_eq!(harness.peers[0].verdicts(), [(1, Verdict::Done), (2, Verdict::Queued)]);
    harness.run(12);
    let fate =
        Event::Fate { entity: harness.peers[0].me().id(), number: 2, ability: harness.ability("Jab"), result: Ok(()) };
    assert!(harness.peers[0].events().any(|(_, event)| *event == fate));
    assert!(!harness.peers[1].events().any(|(_, event)| matches!(event, Event::Fate { .. })));
}

#[test]
fn a_client_extrapolates_at_the_rooms_pace_and_not_while_time_holds() {
    let mut harness = Harness::with_sides(&format!("pace 2\nwaits while active(holder) = 0\n{EVERYTHING}"), 1, &[0]);
    let ahead = |harness: &Harness| {
        harness.peers[0].replica.after(Duration::from_millis(100)).tick() - harness.room.sim().now()
    };
    assert_eq!(ahead(&harness), 0);
    harness.act(0, "Wait", None);
    harness.run(1);
    assert_eq!(ahead(&harness), 12);
    harness.run(30);
    assert_eq!((harness.peers[0].replica.tick(), ahead(&harness)), (16, 0));
}
