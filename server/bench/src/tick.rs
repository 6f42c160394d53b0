//! Measures the cost of one tick of the rules.

mod cluttered;
mod tiling;

use std::sync::Arc;
use std::time::Duration;

use ledger_baselines::naive_ecs::NaiveEcs;
use ledger_batch::Counts;
use ledger_lang::Catalog;
use ledger_lang::reason::Standing;
use ledger_sim::{Event, Input, STEPS_PER_SECOND, Setup};

use crate::Outcome;
use crate::figure::{Figure, cpu};
use crate::playback::Playback;
use crate::raid::Raid;

const TIMES_THE_SIZE: usize = 10;
/// This reaches the last phase, but stops before the first boss dies, which would end the fight on every tile.
const GROWTH_STEPS: usize = 140 * STEPS_PER_SECOND as usize;
/// A turn is long enough to warm the caches, and short enough that drift in the machine's speed affects all runners
/// alike.
const STEPS_PER_TURN: usize = 600;

pub fn tick(raid: &Raid, rounds: usize) -> Outcome<Vec<Figure>> {
    let mut figure = Figure::new("tick", "µs", None);
    let ticks = raid.steps.len();
    for _ in 0..rounds {
        let (mut ours, mut naive) = (raid.playback().tracking_changes(), NaiveEcs::default());
        // The first tick builds the schedule, so it is not measured.
        naive.tick();
        let [ours_micros, naive_micros] = interleave(ticks, [&mut |step| ours.step(step), &mut |_| naive.tick()]);
        ours.check_hash(raid.last_hash)?;
        if !naive.has_run(ticks + 1) {
            return Err("the naive tick did not do its work".into());
        }
        figure.add_round(ours_micros, naive_micros);
    }
    Ok(vec![figure])
}

pub fn world_tick(raid: &Raid, rounds: usize) -> Outcome<Vec<Figure>> {
    let world = Raid::of(cluttered::raid()?)?;
    println!("Among obstacles, {} steps: {}", world.steps.len(), world.counts);
    let mut figure = Figure::new("world_tick", "µs", 2.0);
    let steps = world.steps.len().min(raid.steps.len());
    for _ in 0..rounds {
        let [mut ours, mut plain] = [&world, raid].map(|raid| raid.playback().tracking_changes());
        let [ours_micros, plain_micros] = interleave(steps, [&mut |at| ours.step(at), &mut |at| plain.step(at)]);
        (steps..world.steps.len()).for_each(|at| ours.step(at));
        ours.check_hash(world.last_hash)?;
        figure.add_round(ours_micros, plain_micros);
    }
    Ok(vec![figure])
}

pub fn growth(raid: &Raid, rounds: usize) -> Outcome<Vec<Figure>> {
    let standard = BrainsOnly::new(raid.catalog.clone(), &raid.setup)?;
    let small = BrainsOnly::new(tiling::raids(1)?, &raid.setup)?;
    let large = BrainsOnly::new(tiling::raids(TIMES_THE_SIZE)?, &raid.setup)?;
    println!("Played by brains for {GROWTH_STEPS} steps:");
    println!("  the raid as it ships: {}\n  on one tile: {}", standard.counts, small.counts);
    println!("  on {TIMES_THE_SIZE} tiles: {}", large.counts);
    let mut figure = Figure::new("growth", "ns an entity a tick", 1.5);
    let fights = [large, standard, small];
    for _ in 0..rounds {
        let mut playbacks =
            fights.each_ref().map(|fight| Playback::new(&fight.catalog, &fight.setup, &fight.steps).tracking_changes());
        let [one, two, three] = &mut playbacks;
        let micros =
            interleave(GROWTH_STEPS, [&mut |at| one.step(at), &mut |at| two.step(at), &mut |at| three.step(at)]);
        playbacks.iter().zip(&fights).try_for_each(|(playback, fight)| playback.check_hash(fight.last_hash))?;
        let [large, standard, small] = std::array::from_fn(|at| 1e3 * micros[at] / fights[at].counts.entities);
        figure.add_round(large, standard);
        figure.add_extra("one_tile_ns", small);
    }
    Ok(vec![figure])
}

/// Interleaves the runners for `steps` steps, and returns the microseconds that each took for one step.
fn interleave<const N: usize>(steps: usize, mut runners: [&mut dyn FnMut(usize); N]) -> [f64; N] {
    let mut took = [Duration::ZERO; N];
    for first in (0..steps).step_by(STEPS_PER_TURN) {
        for (run, took) in runners.iter_mut().zip(&mut took) {
            *took += cpu(|| (first..steps.min(first + STEPS_PER_TURN)).for_each(run));
        }
    }
    took.map(|took| took.as_secs_f64() * 1e6 / steps as f64)
}

/// The start of a fight in which no seat has a player.
struct BrainsOnly {
    catalog: Arc<Catalog>,
    setup: Setup,
    steps: Vec<Vec<Input>>,
    counts: Counts,
    last_hash: u64,
}

impl BrainsOnly {
    fn new(catalog: Arc<Catalog>, setup: &Setup) -> Outcome<Self> {
        let mut steps = vec![Vec::new(); GROWTH_STEPS];
        steps[0].push(Input::Start);
        let (counts, last_hash) = Playback::new(&catalog, setup, &steps).count(|sim| {
            if let Some((tick, fault)) = sim.output().events.iter().find(|(_, event)| matches!(event, Event::Fault(_)))
            {
                return Err(format!("on tick {tick}: {fault:?}").into());
            }
            if sim.fight().is_none_or(|fight| fight.standing != Standing::Running) {
                return Err(format!("the fight was over by tick {}, before it had been measured", sim.now()).into());
            }
            Ok(())
        })?;
        Ok(Self { catalog, setup: setup.clone(), steps, counts, last_hash })
    }
}
