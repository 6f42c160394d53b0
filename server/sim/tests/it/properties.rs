//! What holds whatever players do. The cases come from a fixed seed.

use ledger_lang::catalog::PileId;
use ledger_sim::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::brawl::*;

fn restored(sim: &Sim) -> Sim {
    Sim::restore(sim.catalog().clone(), &sim.save()).unwrap()
}

/// Runs the moves a step at a time, looking at the room after each.
fn inspect(mut sim: Sim, moves: &[Move], mut look: impl FnMut(&Sim)) {
    for step in moves {
        let (step, times) = if let Move::Wait(steps) = step { (&Move::Wait(1), *steps) } else { (step, 1) };
        for _ in 0..times {
            make_move(&mut sim, step);
            look(&sim);
            sim.clear_output();
        }
    }
}

/// Two rooms make the same moves, one of them in its own way, and must agree on state and events throughout.
fn agree(seed: u64, moves: &[Move], mut other_way: impl FnMut(&mut Sim, &Move) -> Vec<(Tick, Event)>) {
    for catalog in [&CATALOG, &WORLD] {
        let (mut plain, mut other) = (arena_of(catalog, seed), arena_of(catalog, seed));
        for step in moves {
            plain.clear_output();
            other.clear_output();
            make_move(&mut plain, step);
            assert_eq!(other_way(&mut other, step), plain.output().events);
            assert_eq!(other.state_hash(), plain.state_hash());
        }
    }
}

/// How far a point is from the obstacles of `world.ledger`.
fn clearance_in_yard(x: f64, y: f64, is_gate_open: bool) -> f64 {
    let to_box = |[left, bottom, right, top]: [f64; 4]| (x - x.clamp(left, right)).hypot(y - y.clamp(bottom, top));
    let boxes = [[2.0, -8.0, 2.0, -1.0], [2.0, 1.0, 2.0, 8.0], [-6.0, 3.0, -3.0, 5.0]].into_iter();
    let boxes = boxes.chain((!is_gate_open).then_some([2.0, -1.0, 2.0, 1.0]));
    boxes.map(to_box).fold((x + 4.0).hypot(y + 4.0) - 1.0, f64::min)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..ProptestConfig::default()
    })]

    #[test]
    fn pools_and_positions_stay_in_bounds(seed: u64, moves in moves()) {
        inspect(brawl(seed), &moves, |sim| {
            assert!(!sim.output().events.iter().any(|(_, event)| matches!(event, Event::Fault(_))));
            for actor in sim.actors() {
                for pool in actor.pools() {
                    assert!((0..=pool.max * 60).contains(&pool.scaled), "{pool:?}");
                    let is_vital = Some(pool.pool) == CATALOG.damage;
                    assert!(!is_vital || actor.is_dead() == (actor.pool(pool.pool) == Some(0)));
                }
                assert!(actor.motion().at(sim.now())[..2].iter().all(|axis| axis.abs() <= 8 * MILLION));
            }
        });
    }

    #[test]
    fn a_save_at_any_tick_changes_nothing(seed: u64, moves in moves(), every in 1..40u64) {
        agree(seed, &moves, |sim, step| {
            let mut events = Vec::new();
            let mut left = if let Move::Wait(steps) = step { *steps } else { 1 };
            while left > 0 {
                *sim = restored(sim);
                let steps = left.min(every);
                make_move(sim, &if let Move::Wait(_) = step { Move::Wait(steps) } else { step.clone() });
                events.extend_from_slice(&sim.output().events);
                left -= steps;
            }
            events
        });
    }

    #[test]
    fn skipping_idle_time_equals_stepping_through_it(seed: u64, moves in moves()) {
        agree(seed, &moves, |sim, step| {
            match step {
                Move::Wait(steps) => (0..*steps).for_each(|_| sim.step_without_skipping()),
                command => make_move(sim, command),
            }
            sim.output().events.clone()
        });
    }

    #[test]
    fn nothing_happens_in_the_steps_called_idle(seed: u64, moves in moves()) {
        for mut sim in [brawl(seed), arena_of(&WORLD, seed)] {
            sim.track_changes(true);
            for step in &moves {
                make_move(&mut sim, step);
                sim.clear_output();
                let idle = sim.idle_steps().unwrap_or(100).min(100);
                sim.run_steps(idle);
                prop_assert!(sim.output().events.is_empty() && sim.output().changes.is_empty());
            }
        }
    }

    #[test]
    fn no_body_is_ever_inside_an_obstacle(seed: u64, moves in moves()) {
        inspect(arena_of(&WORLD, seed), &moves, |sim| {
            assert!(!sim.output().events.iter().any(|(_, event)| matches!(event, Event::Fault(_))));
            for actor in sim.actors().filter(|actor| actor.archetype().is_some() && !actor.is_passing_obstacles()) {
                let [x, y, _] = actor.motion().at(sim.now()).map(from_micros);
                let clearance = clearance_in_yard(x, y, !sim.closed_doors().contains(0));
                assert!(clearance > 0.5 - 1e-5, "{clearance} at {x}, {y} on tick {}", sim.now());
            }
        });
    }

    #[test]
    fn modifiers_leave_no_trace(seed: u64, moves in moves()) {
        let stats = |actor: ActorView| CATALOG.stats.iter().map(|(stat, _)| actor.stat(stat)).collect::<Vec<_>>();
        let fresh = brawl(seed);
        let untouched = stats(fresh.actor(fresh.seats()[0].actor.unwrap()).unwrap());
        inspect(brawl(seed), &moves, |sim| {
            let bare = |actor: &ActorView| actor.effects().iter().all(|held| CATALOG.effects[held.effect].modifiers.is_empty());
            sim.actors().filter(bare).for_each(|actor| assert!(actor.archetype().is_none() || stats(actor) == untouched));
        });
    }

    #[test]
    fn a_timeline_has_no_gap_and_loses_no_card(seed: u64, moves in moves()) {
        let deck = CATALOG.archetypes[CATALOG.archetype_named("Brawler").unwrap()].cards.clone();
        let is_card = |ability| deck.iter().any(|card| card.1 == ability);
        let (mut idle_with_plans, mut last_tick) = (Vec::new(), 0);
        inspect(brawl(seed), &moves, |sim| {
            let actors = sim.seats().iter().map(|seat| sim.actor(seat.actor.unwrap()).unwrap());
            for actor in actors.clone() {
                let in_piles = [PileId::HAND, PileId::DRAW, PileId::DISCARDS].map(|pile| actor.pile(pile).len());
                let in_use = actor.timeline().iter().map(|entry| entry.order.ability).chain(actor.cast().map(|cast| cast.ability));
                assert_eq!(in_piles.iter().sum::<usize>() + in_use.filter(|&ability| is_card(ability)).count(), deck.len());
            }
            // Whoever was idle, with a first entry that nothing held up, has had it tried on this tick.
            for id in idle_with_plans.drain(..).filter(|_| sim.now() > last_tick) {
                let moved_on = |event: &Event| match *event {
                    Event::Fate { actor, .. } | Event::Applied { holder: actor, .. } => actor == id,
                    _ => false,
                };
                assert!(sim.output().events.iter().any(|(_, event)| moved_on(event)), "{id:?} left a gap");
            }
            let unhindered = |actor: &ActorView| {
                actor.effects().iter().all(|held| CATALOG.effects[held.effect].stuns_except.is_none())
                    && actor.cooldowns().iter().all(|charges| charges.spent(sim.now()).is_empty())
            };
            let idle = actors.filter(|actor| actor.cast().is_none() && !actor.timeline().is_empty());
            idle_with_plans.extend(idle.filter(unhindered).map(|actor| actor.id()));
            last_tick = sim.now();
        });
    }
}
