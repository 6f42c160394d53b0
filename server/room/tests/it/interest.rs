//! Under `interest`, a player is told of what is near, and of what it needs anyway.

use std::collections::{BTreeMap, BTreeSet};

use ledger_room::Vantage;
use ledger_sim::ActorId;
use ledger_wire::*;

use crate::harness::{EVERYTHING, Harness};
use crate::replication::RandomPlayer;

const WORLD: &str = include_str!("../../../sim/tests/plays/world.ledger");

const FIELD: &str = "
interest 30
stat Speed default 10
movement Speed
pool Life max 1000
pool Nerve max 100 seen by allies
damage Life
link team
link rival
allegiance team
effect Cloaked
  hidden from enemies
ability Flinch
  deal 1 to holder
  lose Nerve 1
ability Post
  spawn Sentry at point(0, 500) with team = team
ability Challenge
  set rival (highest 1 allies by distance(holder, it))
ability Forgive
  set rival none
ability Snipe
  target one ally
  windup 1s
  deal 1 to target
ability Vanish
  apply Cloaked
archetype Side
archetype Sentry
  full Life
archetype Walker
  full Life Nerve
  grants Flinch Post Challenge Forgive Snipe Vanish
encounter Field
  make blue Side with team = blue at 0, -900
  make red Side with team = red at 0, -900
  make banner Sentry with team = red at 900, 0
  seats 2 Hand Walker with team = blue at 1, 1
  seats 1 Hand Walker with team = blue at 200, 1
  seats 1 Hand Walker with team = red at 2, 2
  focus banner
";

const NEAR: usize = 1;
const FAR: usize = 2;
const ENEMY: usize = 3;

fn field(text: &str) -> Harness {
    let mut harness = Harness::new(text, 1);
    (0..4).for_each(|_| _ = harness.join(None));
    harness.run(1);
    harness
}

fn knows(harness: &Harness, peer: usize, other: usize) -> bool {
    harness.peers[peer].replica.view().entity(harness.peers[other].me().id()).is_some()
}

fn walk(harness: &mut Harness, peer: usize, x: i64) {
    harness.send(peer, Intent::WalkTo([x * MILLION, MILLION, 0]));
}

fn assert_followed_without_a_snapshot(harness: &mut Harness) {
    harness.run(61);
    for peer in &harness.peers {
        assert_eq!((peer.replica.desyncs(), peer.snapshots()), (0, 1));
        assert!(peer.replica.hash_checks() > 0);
    }
}

#[test]
fn what_happens_far_off_costs_a_player_no_bytes_even_on_its_own_side() {
    let [still, busy] = [false, true].map(|is_busy| {
        let mut harness = field(FIELD);
        harness.watch_from(Vantage::Seat(0));
        harness.watch();
        for turn in (0..10).filter(|_| is_busy) {
            harness.act(FAR, "Flinch", None);
            walk(&mut harness, FAR, 190 + turn % 2 * 20);
            harness.run(30);
        }
        harness.run(if is_busy { 0 } else { 300 });
        assert_followed_without_a_snapshot(&mut harness);
        harness
    });
    let differs = Vec::from_iter(still.peers.iter().zip(&busy.peers).map(|(a, b)| a.bytes != b.bytes));
    assert_eq!(differs, [false, false, true, false, false, true]);
}

#[test]
fn an_encounter_may_lift_the_catalog_s_limit() {
    assert!(knows(&field(&format!("{FIELD}  interest none\n")), 0, FAR));
    assert!(knows(&field(&format!("{FIELD}  interest 1000000000000\n")), 0, FAR));
}

#[test]
fn its_side_the_focus_its_summons_and_its_targets_are_told_at_any_distance_and_to_it_alone() {
    let mut harness = field(FIELD);
    let count = |harness: &Harness, peer: usize| harness.peers[peer].replica.view().entities().count();
    let (me, view) = (harness.peers[0].me(), harness.peers[0].replica.view());
    assert!(view.entity(me.side().unwrap()).is_some() && view.focus().count() == 1);
    assert_eq!([0, NEAR, FAR].map(|peer| count(&harness, peer)), [5, 5, 3]);

    let far_is_known_after = |harness: &mut Harness, steps| {
        harness.run(steps);
        [0, NEAR].map(|peer| knows(harness, peer, FAR))
    };
    harness.act(0, "Challenge", None);
    assert_eq!(far_is_known_after(&mut harness, 7), [true, false]);
    harness.act(0, "Forgive", None);
    assert_eq!(far_is_known_after(&mut harness, 7), [false, false]);
    harness.act(NEAR, "Snipe", Some(FAR));
    assert_eq!(far_is_known_after(&mut harness, 7), [false, true]);
    assert_eq!(far_is_known_after(&mut harness, 70), [false, false]);
    assert_eq!([0, NEAR].map(|peer| harness.peers[peer].hits().len()), [0, 1]);

    harness.act(0, "Post", None);
    harness.run(1);
    assert_eq!([0, NEAR].map(|peer| count(&harness, peer)), [6, 5]);
    assert!(harness.peers[0].events().any(|(_, event)| matches!(event, Event::Made { .. })));
    assert_followed_without_a_snapshot(&mut harness);
}

#[test]
fn an_ally_s_secrets_come_and_go_with_it() {
    let mut harness = field(FIELD);
    let nerve = harness.room.summary().find_pool("Nerve").unwrap();
    harness.act(FAR, "Flinch", None);
    for (mover, x, expected) in [(FAR, 20, Some(99)), (0, -100, None), (0, 10, Some(99)), (FAR, 100, None)] {
        walk(&mut harness, mover, x);
        harness.run(20 * 60);
        let (far, replica) = (harness.peers[FAR].me().id(), &harness.peers[0].replica);
        assert_eq!(replica.view().entity(far).map(|far| far.pool(nerve).unwrap().value / MILLION), expected);
        assert_eq!(replica.facts().any(|(_, key, _)| key.kind == 9 && key.subject == far.0), expected.is_some());
    }
    assert_followed_without_a_snapshot(&mut harness);
}

#[test]
fn nothing_flickers_when_either_of_two_shuffles_at_any_distance() {
    for (mover, start) in [(0, 1), (FAR, 200)] {
        let (mut harness, mut changes) = (field(FIELD), 0);
        let toward = if mover == 0 { 1 } else { -1 };
        // It comes all the way, two steps forward and one back.
        for x in (0..400).map(|turn| start + toward * (turn / 2 + (turn + 1) % 2)) {
            walk(&mut harness, mover, x);
            for _ in 0..14 {
                let knew = knows(&harness, 0, FAR);
                harness.run(1);
                changes += u32::from(knew != knows(&harness, 0, FAR));
            }
        }
        assert_eq!(changes, 1);
        assert_followed_without_a_snapshot(&mut harness);
    }
}

#[test]
fn players_who_stand_together_share_their_bytes() {
    let mut harness = field(FIELD);
    harness.act(ENEMY, "Flinch", None);
    harness.room.step();
    let [own, near] = [0, NEAR].map(|peer| harness.room.outgoing_to(harness.peers[peer].id).unwrap().pieces[1]);
    assert!(!own.is_empty() && std::ptr::eq(own, near));
}

#[test]
fn a_hidden_enemy_s_comings_and_goings_change_no_byte() {
    let [still, busy] = [false, true].map(|is_busy| {
        let mut harness = field(&FIELD.replace("0, 500) with team = team", "0, 500) with team = team for 0.3s"));
        harness.act(ENEMY, "Vanish", None);
        walk(&mut harness, FAR, -100);
        for turn in 0..60 {
            walk(&mut harness, 0, turn % 20 * 3);
            if is_busy {
                walk(&mut harness, ENEMY, turn % 15 * 5);
                harness.act(ENEMY, "Post", None);
            }
            harness.run(31);
        }
        assert!(!knows(&harness, 0, ENEMY));
        harness.peers.remove(0).bytes
    });
    assert!(still == busy);
}

#[test]
fn replicas_hold_all_that_is_near_and_visible_and_little_else_whatever_players_do() {
    const DISTANCE: f64 = 6.0;
    for (seed, text) in
        (0..6).zip([EVERYTHING.to_owned(), WORLD.into(), format!("vision Eyesight\n{WORLD}")].iter().cycle())
    {
        let mut harness = Harness::with_sides(&format!("interest {DISTANCE}\n{text}"), seed, &[0, 0, 0, 1, 1, 2]);
        let (mut random, mut counts) = (RandomPlayer::new(seed), BTreeSet::new());
        let mut sides = BTreeMap::<_, Vec<_>>::new();
        for step in 0..2_400 {
            random.command(&mut harness, 6);
            if step % 400 == 200 {
                harness.room.leave(harness.peers.remove(1).id);
                harness.join(Some(step / 400 % 2));
            }
            harness.run(1);
            let sim = harness.room.sim();
            for peer in &harness.peers {
                sides.entry(peer.id).or_default().push(sim.actor(ActorId(peer.me().id().0)).unwrap().side());
            }
            for peer in harness.peers.iter().filter(|_| sim.steps().is_multiple_of(6)) {
                let (view, me) = (peer.replica.at(sim.now()), sim.actor(ActorId(peer.me().id().0)).unwrap());
                for actor in sim.actors() {
                    let (entity, place) = (view.entity(EntityId(actor.id().0)), actor.motion().at(sim.now()));
                    let is_near = view.me().unwrap().distance_to(place) <= DISTANCE || actor.owner() == me.owner();
                    assert!(
                        if me.sees(&actor) { entity.is_some() || !is_near } else { entity.is_none() },
                        "{seed} {step}"
                    );
                    assert!(entity.is_none_or(|entity| entity.position() == place), "{seed} {step}");
                }
                counts.insert(sim.actors().len() - view.entities().count());
            }
        }
        assert!(counts.len() > 3, "{seed}: {counts:?}");
        for peer in &harness.peers {
            // Moving takes no snapshot, but each change of side does.
            let stays = sides[&peer.id].chunk_by(|before, after| before == after).count();
            assert_eq!((peer.replica.desyncs(), peer.snapshots()), (0, stays), "{seed}");
        }
    }
}
