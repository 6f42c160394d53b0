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

/// The owner puts up a Guard with these lines, and then a foe hits it for `size`, out of its 100 of Life.
fn guarded(guard: &str, size: u32) -> String {
    format!(
        "pool Life max 100
pool Ward max 100 seen by none
pool Aegis max 100 seen by allies
stat Armour default 20 seen by none
damage Life
link team
allegiance team
tags Soft
effect Guard
  lasts 1s
{guard}
effect Barrier
  lasts 1s
  keep Left = 5
  before Damage of holder
    absorb into self.Left
ability Brace
  apply Guard
  apply Barrier
ability Stab
  target one enemy
  deal {size} to target
archetype Spy
  full Life Ward Aegis
  grants Brace Stab
"
    )
}

fn brace_and_stab(harness: &mut Harness, _: usize) {
    harness.act(OWNER, "Brace", None);
    harness.act(FOE, "Stab", Some(OWNER));
    harness.run(70);
    assert_eq!(harness.peers[FOE].hits().len(), 1);
}

fn shield(seen_by: &str, size: u32) -> String {
    format!("  seen by {seen_by}\n  keep Left = {size}\n  before Damage of holder\n    absorb into self.Left")
}

#[test]
fn a_shield_shows_in_a_hit_only_to_those_who_see_it() {
    for (seen_by, told) in [("none", 0), ("owner", 1), ("allies", 2), ("all", 3)] {
        // Each pair lands the same: in part, not at all, and with some to spare.
        for pair in [
            [(20, 50), (30, 60)],
            [(20, 50), (0, 30)],
            [(90, 40), (90, 60)],
            [(20, 500), (30, 500)],
            [(20, 500), (0, 500)],
        ] {
            let [first, second] = pair.map(|(absorbs, size)| guarded(&shield(seen_by, absorbs), size));
            let can_tell = who_can_tell([(&first, 1), (&second, 1)], brace_and_stab);
            assert_eq!(can_tell, [0, 1, 2, 3].map(|peer| peer < told), "{pair:?}, seen by {seen_by}");
        }
    }
}

#[test]
fn a_hit_shows_each_reader_what_the_shields_that_it_sees_took() {
    let mut harness = Harness::with_sides(&guarded(&shield("owner", 20), 50), 1, &[0, 0, 1]);
    brace_and_stab(&mut harness, 0);
    let heard = [OWNER, ALLY, FOE].map(|peer| harness.peers[peer].hits()[0]);
    let amounts = heard.map(|hit| [hit.raw, hit.amount, hit.absorbed, hit.landed].map(|amount| amount / MILLION));
    assert_eq!(amounts, [[50, 25, 25, 25], [30, 25, 5, 25], [30, 25, 5, 25]]);
}

#[test]
fn no_secret_modifier_shows_in_a_hit() {
    let rule = |seen_by: &str, line: &str| format!("  seen by {seen_by}\n  before Damage of holder\n    {line}");
    for (guards, sizes, told) in [
        ([rule("none", "scale 0.5"), rule("none", "scale 0.25")], [40, 80], 0),
        ([rule("none", "add -10"), rule("none", "add 10")], [60, 40], 0),
        ([rule("all", "add -holder.Armour"), rule("all", "add -2 * holder.Armour")], [40, 60], 0),
        ([rule("all", "absorb into Ward"), rule("all", "absorb into Ward")], [40, 60], 0),
        ([rule("all", "absorb into Aegis"), rule("all", "absorb into Aegis")], [40, 60], 2),
        ([rule("none", "tag Soft"), rule("none", "tag Soft when false")], [40, 40], 0),
        ([rule("owner", "tag Soft"), rule("owner", "tag Soft when false")], [40, 40], 1),
        ([rule("all", "tag Soft"), rule("all", "tag Soft when false")], [40, 40], 3),
    ] {
        // The public barrier would take its share of different hits at different points.
        let [first, second] = [0, 1].map(|at| guarded(&guards[at], sizes[at]).replace("  apply Barrier\n", ""));
        let can_tell = who_can_tell([(&first, 1), (&second, 1)], brace_and_stab);
        assert_eq!(can_tell, [0, 1, 2, 3].map(|peer| peer < told), "{guards:?}");
    }
}

#[test]
fn what_a_hidden_effect_deals_beyond_what_lands_is_not_told() {
    let first = HIDDEN_POOL.replace(" seen by allies", "");
    let can_tell = who_can_tell([(&first, 1), (&first.replace("deal 500", "deal 600"), 1)], |harness, _| {
        harness.act(FOE, "Taint", Some(OWNER));
        harness.run(70);
        assert!(harness.peers[OWNER].me().is_dead());
    });
    assert_eq!(can_tell, [false; 4]);
}

#[test]
fn only_those_who_see_a_pool_are_told_that_it_ran_short() {
    let text = "pool Coins max 10 seen by owner
link team
allegiance team
ability Bribe
  windup 0.5s
  costs Coins 10
ability Tip
  costs Coins 1
archetype Spy
  full Coins
  grants Bribe Tip
";
    let mut harness = Harness::with_sides(text, 1, &[0, 0, 1]);
    harness.act(OWNER, "Bribe", None);
    harness.act(OWNER, "Tip", None);
    harness.run(70);
    let reason = |peer: usize| {
        harness.peers[peer]
            .events()
            .find_map(|(_, event)| if let Event::Stopped { reason, .. } = event { Some(*reason) } else { None })
    };
    assert_eq!(
        [OWNER, ALLY, FOE].map(reason),
        [StopReason::Unaffordable, StopReason::Failed, StopReason::Failed].map(Some)
    );
}

#[test]
fn neither_grants_nor_hints_nor_rates_show_a_hidden_effect() {
    let text = |secret: &str| {
        format!(
            "stat Speed default 1
movement Speed
pool Life max 100
pool Breath max 100 regen 1
damage Life
link team
allegiance team
effect Plot
  seen by none
  lasts 0.5s
  grants Feint
effect Mark
  seen by none
  lasts 0.5s
effect Banner
  grants Rally Feint
ability Feint
  windup 9s
ability Rally
  windup 9s
ability Scheme
  {secret}
  apply Banner
archetype Spy
  full Life
  pools Breath
  grants Scheme
"
        )
    };
    let [with, without] = ["apply Plot\n  apply Mark to all enemies", ""].map(text);
    let can_tell = who_can_tell([(&with, 1), (&without, 1)], |harness, _| {
        harness.act(FOE, "Scheme", None);
        harness.act(FOE, "Rally", None);
        harness.send(FOE, Intent::WalkToward([1, 0]));
        harness.run(40);
        harness.act(OWNER, "Scheme", None);
        harness.run(70);
    });
    assert_eq!(can_tell, [false; 4]);
}
