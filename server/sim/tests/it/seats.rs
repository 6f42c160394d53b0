//! Joining, leaving, command numbers and the open arena.

use ledger_lang::catalog::{AbilityId, ArchetypeId, EffectId, EncounterId, StatId};
use ledger_lang::reason::Refusal;
use ledger_sim::*;

use crate::brawl::*;

fn actor_in(sim: &Sim, seat: usize) -> ActorView<'_> {
    sim.actor(sim.seats()[seat].actor.unwrap()).unwrap()
}

#[test]
fn a_command_sent_again_is_answered_and_not_run() {
    let mut sim = brawl(1);
    let intent = Intent::Act(Order::new(CATALOG.ability_named("Hatch").unwrap(), Target::Nothing));
    let input = Input::Command { seat: SeatId(0), number: 1, intent };
    assert_eq!(sim.apply(&input), Reply::Verdict(Verdict::Done));
    let hash = sim.state_hash();
    assert_eq!(sim.apply(&input), Reply::Repeated(Some(Verdict::Done)));
    assert_eq!(sim.state_hash(), hash);
}

#[test]
fn ids_out_of_range_are_refused() {
    let mut sim = brawl(1);
    let order = Order::new(AbilityId(u32::MAX), Target::Actor(ActorId(u64::MAX)));
    let refused = Reply::Verdict(Verdict::Refused(Refusal::NotGranted.into()));
    assert_eq!(command(&mut sim, SeatId(0), Intent::Act(order.clone())), refused);
    assert_eq!(command(&mut sim, SeatId(0), Intent::Plan(order, Some(i64::MIN))), refused);
    assert_eq!(sim.apply(&Input::Leave(SeatId(99))), Reply::Denied(Denial::NoSuchSeat));
    let stranger = Join { archetype: Some(ArchetypeId(99)), ..join("stranger") };
    assert_eq!(sim.apply(&Input::Join(stranger)), Reply::Denied(Denial::NoSuchArchetype));
    let character = Character { effects: vec![EffectId(99)], ..Character::new(ArchetypeId(0)) };
    let cheat = Join { character: Some(character), ..join("cheat") };
    assert_eq!(sim.apply(&Input::Join(cheat)), Reply::Denied(Denial::BadCharacter));
}

#[test]
fn a_character_brings_its_bases() {
    let mut sim = brawl(1);
    let (archetype, vigour) = (CATALOG.archetype_named("Brawler").unwrap(), CATALOG.stat_named("Vigour").unwrap());
    let character = Character { bases: vec![(vigour, 25 * MILLION)], ..Character::new(archetype) };
    sim.apply(&Input::Join(Join { character: Some(character), ..join("geared") }));
    assert_eq!(actor_in(&sim, 4).pool(CATALOG.damage.unwrap()), Some(250 * MILLION));
}

#[test]
fn an_arena_evens_its_sides_and_empties_when_left() {
    let mut sim = brawl(1);
    assert!(actor_in(&sim, 0).is_ally_of(&actor_in(&sim, 2)) && !actor_in(&sim, 0).is_ally_of(&actor_in(&sim, 1)));
    (0..PLAYERS).for_each(|seat| assert_eq!(sim.apply(&Input::Leave(SeatId(seat))), Reply::Done));
    assert_eq!(sim.actors().len(), 0);
    assert_eq!(sim.idle_steps(), None);
}

#[test]
fn the_dead_of_an_arena_respawn_full() {
    let catalog = catalog_of("pool Life max 10 regen -10\ndamage Life\nrespawn after 2s\narchetype Mayfly\n full Life");
    let mut sim = Sim::new(catalog.clone(), Setup::new(Mode::Arena, 1)).unwrap();
    sim.apply(&Input::Join(join("mayfly")));
    sim.run_steps(179);
    assert!(actor_in(&sim, 0).is_dead());
    sim.step();
    assert_eq!(actor_in(&sim, 0).pool(catalog.damage.unwrap()), Some(10 * MILLION));
}

#[test]
fn a_step_runs_ticks_at_the_catalogs_rate() {
    for (rate, ticks) in [(1, 10), (25, 250), (240, 2_400)] {
        let mut sim = Sim::new(catalog_of(&format!("rate {rate}")), Setup::new(Mode::Empty, 1)).unwrap();
        (0..600).for_each(|_| sim.step());
        assert_eq!(sim.now(), ticks);
    }
}

#[test]
fn a_late_joiner_plays_their_own_character_and_neither_heals_nor_revives_the_seat() {
    let catalog = catalog_of(
        "stat Vigour default 100\npool Life max Vigour\ndamage Life\nability Bleed\n deal 75 to holder\n\
         archetype Hero\n full Life\n grants Bleed\nencounter Pit\n seats 1 Fighter Hero at 3, 4",
    );
    let mut sim = Sim::new(catalog.clone(), Setup::new(Mode::Encounter(EncounterId(0)), 1)).unwrap();
    let veteran = Character { bases: vec![(StatId(0), 200 * MILLION)], ..Character::new(ArchetypeId(0)) };
    let veteran = Input::Join(Join { character: Some(veteran), ..join("veteran") });
    let bleed_and_leave = |sim: &mut Sim| {
        command(sim, SeatId(0), Intent::Act(Order::new(AbilityId(0), Target::Nothing)));
        sim.apply(&Input::Leave(SeatId(0)));
    };
    sim.apply(&Input::Join(join("novice")));
    bleed_and_leave(&mut sim);
    assert_eq!(sim.apply(&veteran), Reply::Seated(SeatId(0)));
    let life = actor_in(&sim, 0).pool(catalog.damage.unwrap());
    assert_eq!((actor_in(&sim, 0).stat(StatId(0)), life), (200 * MILLION, Some(50 * MILLION)));
    bleed_and_leave(&mut sim);
    assert_eq!(sim.apply(&veteran), Reply::Denied(Denial::SeatIsDead));
}
