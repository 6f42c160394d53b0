//! Each player is credited with what they did, and with what they left running.

use ledger_lang::catalog::EncounterId;
use ledger_sim::*;

use crate::brawl::{catalog_of, command, join};

const RULES: &str = "
stat Speed default 1
stat Zero
movement Speed
pool Life max 100000
damage Life
link master
effect Burn
  lasts 1s
  on expire
    deal 10 to holder
archetype Dummy
  full Life
archetype Imp
  think 3s
    deal 100 to all others where is(it, Dummy) when master = none
    set master holder
    despawn when Life < 0
ability Poke
  deal 1 to all others where is(it, Dummy)
ability Ignite
  apply Burn to all others where is(it, Dummy)
ability Lob
  target one any
  flies 5
  on hit
    apply Burn to target
ability Ponder
  windup 1s
  deal 1000 to all others where is(it, Dummy)
ability Call
  spawn Imp
ability Blunder
  gain Life 1 / Zero
archetype Mage
  full Life
  grants Poke Ignite Lob Ponder Call Blunder
";
const SEAT: SeatId = SeatId(0);

fn act(sim: &mut Sim, ability: &str, aim: Target) {
    let order = Order::new(sim.catalog().ability_named(ability).unwrap(), aim);
    assert_eq!(command(sim, SEAT, Intent::Act(order)), Reply::Verdict(Verdict::Done));
}

fn fight() -> Sim {
    let catalog = catalog_of(&format!("{RULES}encounter Yard\n  make dummy Dummy at 5, 0\n  seats 1 Caster Mage\n"));
    let mut sim = Sim::new(catalog, Setup::new(Mode::Encounter(EncounterId(0)), 1)).unwrap();
    sim.apply(&Input::Join(join("Ada")));
    sim
}

fn hand_over(sim: &mut Sim, to: Join) {
    sim.apply(&Input::Leave(SEAT));
    assert_eq!(sim.apply(&Input::Join(to)), Reply::Seated(SEAT));
}

#[test]
fn someone_who_left_keeps_their_effects_missiles_casts_and_summons() {
    let mut sim = fight();
    sim.run_steps(120);
    for ability in ["Poke", "Ignite", "Call", "Ponder"] {
        act(&mut sim, ability, Target::Nothing);
    }
    act(&mut sim, "Lob", Target::Actor(ActorId(1)));
    hand_over(&mut sim, join("Bo"));
    let mut sim = Sim::restore(sim.catalog().clone(), &sim.save()).unwrap();
    sim.run_steps(180);
    act(&mut sim, "Poke", Target::Nothing);
    hand_over(&mut sim, join("Ada"));
    act(&mut sim, "Poke", Target::Nothing);
    sim.run_steps(60);

    let ending = sim.ending_if_cut_short().unwrap();
    let players: Vec<_> = ending.players.iter().map(|it| (&*it.player, it.ticks, it.meter.damage / MILLION)).collect();
    // The missile renews the burn on the tick on which it would have expired, so it expires once.
    assert_eq!(players, [("Ada", 180, 1_112), ("Bo", 180, 1)]);
    assert_eq!(ending.seats[0].meter.damage, 1_113 * MILLION);
}

#[test]
fn a_newcomer_to_an_open_arena_is_not_credited_with_a_leavers_effects() {
    let mut sim = Sim::new(catalog_of(RULES), Setup::new(Mode::Arena, 1)).unwrap();
    sim.apply(&Input::Join(join("Ada")));
    sim.apply(&Input::Join(Join { archetype: sim.catalog().archetype_named("Dummy"), ..join("Target") }));
    act(&mut sim, "Ignite", Target::Nothing);
    let tenure = sim.seats()[0].tenure;
    hand_over(&mut sim, join("Ada"));
    sim.run_steps(120);
    assert_eq!((sim.seats()[0].meter.damage, sim.seats()[1].meter.taken), (0, 10 * MILLION));
    assert!(sim.seats()[0].tenure > tenure);
}

#[test]
fn a_lost_connection_ends_a_held_direction_but_not_a_walk_to_a_place() {
    for (intent, goes_on) in [(Intent::WalkToward([1, 0]), false), (Intent::WalkTo([9 * MILLION, 0, 0]), true)] {
        let mut sim = fight();
        command(&mut sim, SEAT, intent);
        sim.apply(&Input::Disconnect(SEAT));
        assert_eq!(sim.actor(sim.seats()[0].actor.unwrap()).unwrap().motion().is_moving(sim.now()), goes_on);
    }
}

#[test]
fn an_ending_counts_its_own_fights_faults() {
    let mut sim = fight();
    (0..3).for_each(|_| act(&mut sim, "Blunder", Target::Nothing));
    sim.apply(&Input::Reset);
    sim.apply(&Input::Reset);
    assert_eq!(sim.output().endings.iter().map(|ending| ending.faults).collect::<Vec<_>>(), [3, 0]);
}
