//! What happens to a cast reaches the others on its tick.

use std::time::Duration;

use ledger_wire::*;

use crate::stage::{EVERYTHING, Stage};

#[test]
fn a_push_back_and_an_interrupt_reach_a_second_client_on_their_ticks() {
    let mut stage = Stage::with_sides(EVERYTHING, 1, &[0, 1]);
    let watcher = stage.watch();
    let (caster, foe, ability) = (stage.peers[0].me().id(), stage.peers[1].me().id(), stage.ability("Bolt"));
    let bar = |stage: &Stage| {
        let view = stage.peers[watcher].replica.at(stage.room.sim().now());
        view.entity(caster).unwrap().cast().map(|cast| cast.elapsed_at(view.tick()))
    };
    stage.act(0, "Bolt", Some(1));
    stage.run(20);
    assert_eq!((bar(&stage), stage.peers[watcher].messages), (Some(20 * MILLION), 1));

    stage.act(1, "Jab", Some(0));
    stage.run(1);
    assert_eq!(bar(&stage), Some((20 - 15 + 1) * MILLION));
    let pushed = Event::Pushed { ability, caster, by: 15 * MILLION };
    assert!(stage.peers[watcher].events().any(|heard| heard == (21, &pushed)));

    stage.run(9);
    stage.act(1, "Hex", Some(0));
    stage.run(1);
    assert_eq!(bar(&stage), None);
    let stopped = Event::Stopped { ability, caster, reason: StopReason::Interrupted, by: Some(foe), message: None };
    assert!(stage.peers[watcher].events().any(|heard| heard == (31, &stopped)));
}

#[test]
fn a_queued_act_has_a_verdict_and_then_a_fate() {
    let mut stage = Stage::with_sides(EVERYTHING, 1, &[0, 1]);
    stage.act(0, "Jab", Some(1));
    stage.act(0, "Jab", Some(1));
    stage.run(1);
    assert_eq!(stage.peers[0].verdicts(), [(1, Verdict::Done), (2, Verdict::Queued)]);
    stage.run(12);
    let fate =
        Event::Fate { entity: stage.peers[0].me().id(), number: 2, ability: stage.ability("Jab"), result: Ok(()) };
    assert!(stage.peers[0].events().any(|(_, event)| *event == fate));
    assert!(!stage.peers[1].events().any(|(_, event)| matches!(event, Event::Fate { .. })));
}

#[test]
fn a_client_extrapolates_at_the_rooms_pace_and_not_while_time_holds() {
    let mut stage = Stage::with_sides(&format!("pace 2\nwaits while active(holder) = 0\n{EVERYTHING}"), 1, &[0]);
    let ahead =
        |stage: &Stage| stage.peers[0].replica.after(Duration::from_millis(100)).tick() - stage.room.sim().now();
    assert_eq!(ahead(&stage), 0);
    stage.act(0, "Wait", None);
    stage.run(1);
    assert_eq!(ahead(&stage), 12);
    stage.run(30);
    assert_eq!((stage.peers[0].replica.tick(), ahead(&stage)), (16, 0));
}
