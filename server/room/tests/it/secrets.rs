//! Two rooms that differ only in a secret send the same bytes to all who may not know it.

use ledger_wire::*;

use crate::harness::{EVERYTHING, Harness};

const OWNER: usize = 0;
const ALLY: usize = 1;
const FOE: usize = 2;
const WATCHER: usize = 3;

/// For the owner, an ally, a foe and a late spectator: whether the two rooms' bytes differ.
fn who_can_tell(rooms: [(&str, u64); 2], play: impl Fn(&mut Harness, usize)) -> [bool; 4] {
    let [first, second] = [0, 1].map(|which| {
        let mut harness = Harness::with_sides(rooms[which].0, rooms[which].1, &[0, 0, 1]);
        play(&mut harness, which);
        harness.watch();
        harness.run(1);
        harness
    });
    [OWNER, ALLY, FOE, WATCHER].map(|peer| first.peers[peer].bytes != second.peers[peer].bytes)
}

fn secretive(seen_by: &str, secret: &str) -> String {
    format!(
        "stat Cunning default 1 seen by {seen_by}
pool Life max 100
pool Stagger max 100 regen -2 seen by {seen_by}
table Debt seen by {seen_by}
pile Sleeve seen by {seen_by}
damage Life
link team
allegiance team
effect Plot
  seen by {seen_by}
  lasts 1s
  stack separate
effect Banner
  lasts 3s
  stack separate
ability Scheme
  {secret}
  apply Banner
ability Shot
  target one enemy
  flies 1
  on hit
    deal 1 to target
archetype Spy
  full Life
  pools Stagger
  grants Scheme Shot
"
    )
}

#[test]
fn a_secret_reaches_only_those_it_is_seen_by() {
    let secrets =
        ["gain base Cunning 2", "gain Stagger 9", "gain Debt(holder, holder) 4", "card Shot into Sleeve", "apply Plot"];
    for (seen_by, told) in [("none", 0), ("owner", 1), ("allies", 2), ("all", 4)] {
        for secret in secrets {
            let [with, without] = [true, false].map(|on| secretive(seen_by, &format!("{secret} when {on}")));
            let can_tell = who_can_tell([(&with, 1), (&without, 1)], |harness, _| {
                harness.act(OWNER, "Scheme", None);
                harness.act(OWNER, "Shot", Some(FOE));
                harness.run(70);
                harness.act(OWNER, "Scheme", None);
                harness.run(20);
            });
            assert_eq!(can_tell, [0, 1, 2, 3].map(|peer| peer < told), "{secret}, seen by {seen_by}");
        }
    }
}

#[test]
fn what_is_seen_by_none_is_not_even_named() {
    for (seen_by, named) in [("none", false), ("owner", true)] {
        let harness = Harness::with_sides(&secretive(seen_by, "apply Plot"), 1, &[0]);
        let sent = String::from_utf8_lossy(&harness.peers[0].bytes);
        assert_eq!(["Cunning", "Stagger", "Debt", "Sleeve", "Plot"].map(|name| sent.contains(name)), [named; 5]);
    }
}

#[test]
fn an_effect_is_said_to_persist_unless_it_is_seen_by_none() {
    for (seen_by, is_said) in [("none", false), ("owner", true)] {
        let text = secretive(seen_by, "apply Plot").replace("effect Plot\n", "effect Plot\n  persists\n");
        let harness = Harness::with_sides(&text, 1, &[0]);
        let effects = &harness.peers[0].replica.summary().effects;
        assert_eq!(Vec::from_iter(effects.iter().map(|effect| effect.persists)), [is_said, false]);
    }
}

#[test]
fn the_seed_and_the_draw_order_are_never_sent() {
    let text = EVERYTHING.replace("deck Trick Trick Trick", "deck Trick Jab Bolt Chant Hex Sway Call");
    assert_eq!(who_can_tell([(&text, 1), (&text, 2)], |harness, _| harness.run(70)), [false; 4]);
    let drawn = who_can_tell([(&text, 1), (&text, 2)], |harness, _| {
        harness.act(OWNER, "Study", None);
        harness.run(70);
    });
    assert_eq!(drawn, [true, false, false, false]);
}

#[test]
fn a_plan_is_sent_to_a_foe_only_as_it_comes_within_foresight() {
    let after = |steps: u64| {
        who_can_tell([(EVERYTHING, 1); 2], |harness, which| {
            (0..5).for_each(|_| harness.plan(OWNER, "Wait", None));
            harness.plan(OWNER, ["Study", "Chant"][which], None);
            harness.run(steps - 1);
        })
    };
    // It starts after 80 ticks, and foresight is 12.
    assert_eq!(after(68), [true, true, false, false]);
    assert_eq!(after(69), [true, true, true, false]);
}

const HIDDEN_POOL: &str = "
pool Life max 100 seen by allies
damage Life
link team
allegiance team
tags Venom Rot
effect Poison
  seen by none
  lasts 1s
  every 1s
    deal 500 to holder Venom
effect Blight
  seen by none
  lasts 1s
  every 1s
    deal 500 to holder Rot
ability Stab
  target one enemy
  deal 10 to target
ability Taint
  target one enemy
  apply Poison to target
archetype Spy
  full Life
  grants Stab Taint
";

#[test]
fn hits_on_a_hidden_pool_carry_amounts_only_to_those_who_see_it() {
    let stab = |harness: &mut Harness, _| {
        harness.act(FOE, "Stab", Some(OWNER));
        harness.run(70);
    };
    assert_eq!(
        who_can_tell([(HIDDEN_POOL, 1), (&HIDDEN_POOL.replace("deal 10", "deal 35"), 1)], stab),
        [true, true, false, false]
    );
    let mut harness = Harness::with_sides(HIDDEN_POOL, 1, &[0, 0, 1]);
    stab(&mut harness, 0);
    let heard = |peer: usize| Vec::from_iter(harness.peers[peer].hits().iter().map(|hit| (hit.hidden, hit.landed)));
    assert_eq!((heard(ALLY), heard(FOE)), (vec![(false, 10 * MILLION)], vec![(true, 0)]));
}

#[test]
fn a_hidden_effect_is_not_given_as_the_cause_of_a_hit_or_a_death() {
    let can_tell =
        who_can_tell([(HIDDEN_POOL, 1), (&HIDDEN_POOL.replace("apply Poison", "apply Blight"), 1)], |harness, _| {
            harness.act(FOE, "Taint", Some(OWNER));
            harness.run(70);
            assert!(harness.peers[OWNER].me().is_dead());
        });
    assert_eq!(can_tell, [false; 4]);
}
