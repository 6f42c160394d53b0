//! What a tick of the rules costs.

mod tiling;

use std::sync::Arc;
use std::time::Duration;

use ledger_baselines::naive_ecs::NaiveEcs;
use ledger_batch::{Counter, Counts};
use ledger_lang::Catalog;
use ledger_lang::reason::Standing;
use ledger_sim::{Event, Input, STEPS_PER_SECOND, Setup, Sim};

use crate::Outcome;
use crate::figure::{Figure, cpu};
use crate::raid::Raid;

const TIMES_THE_SIZE: usize = 10;
/// Into the last phase, and short of the first boss's death, which would end the fight for all.
const GROWTH_STEPS: usize = 140 * STEPS_PER_SECOND as usize;

pub fn tick(raid: &Raid, rounds: usize) -> Outcome<Vec<Figure>> {
    let mut figure = Figure::new("tick", "µs", 1.0);
    let ticks = raid.steps.len();
    for round in 0..rounds {
        let ours = || replay(&raid.catalog, &raid.setup, &raid.steps, raid.last_hash);
        let (ours, naive) = in_turn(round, ours, || naive_ticks(ticks))?;
        figure.add_round(micros(ours) / ticks as f64, micros(naive) / ticks as f64);
    }
    Ok(vec![figure])
}

pub fn growth(raid: &Raid, rounds: usize) -> Outcome<Vec<Figure>> {
    let untiled = BrainsOnly::new(raid.catalog.clone(), &raid.setup)?;
    let small = BrainsOnly::new(tiling::raids(1)?, &raid.setup)?;
    let large = BrainsOnly::new(tiling::raids(TIMES_THE_SIZE)?, &raid.setup)?;
    println!("Played by brains for {GROWTH_STEPS} steps:");
    println!("  the raid as it ships: {}\n  on one tile: {}", untiled.counts, small.counts);
    println!("  on {TIMES_THE_SIZE} tiles: {}", large.counts);
    let mut figure = Figure::new("growth", "ns an entity a tick", 1.5);
    for round in 0..rounds {
        let (large, small) = in_turn(round, || large.nanos_an_entity(), || small.nanos_an_entity())?;
        figure.add_round(large, small);
        figure.add_beside("as_it_ships_ns", untiled.nanos_an_entity()?);
    }
    Ok(vec![figure])
}

/// Runs both, and changes from round to round which goes first.
fn in_turn<T>(round: usize, one: impl Fn() -> Outcome<T>, other: impl Fn() -> Outcome<T>) -> Outcome<(T, T)> {
    if round.is_multiple_of(2) {
        return Ok((one()?, other()?));
    }
    let second = other()?;
    Ok((one()?, second))
}

fn micros(time: Duration) -> f64 {
    time.as_secs_f64() * 1e6
}

/// Does to the simulation what a room does.
fn replay(catalog: &Arc<Catalog>, setup: &Setup, steps: &[Vec<Input>], last_hash: u64) -> Outcome<Duration> {
    let mut sim = Sim::new(catalog.clone(), setup.clone());
    sim.track_changes(true);
    let took = cpu(|| {
        for inputs in steps {
            inputs.iter().for_each(|input| _ = sim.apply(input));
            sim.step();
            sim.clear_output();
        }
    });
    if sim.state_hash() == last_hash { Ok(took) } else { Err("the fight ended in another state when run again".into()) }
}

fn naive_ticks(ticks: usize) -> Outcome<Duration> {
    let mut naive = NaiveEcs::default();
    // The first builds the schedule.
    naive.tick();
    let took = cpu(|| (0..ticks).for_each(|_| naive.tick()));
    if naive.has_run(ticks + 1) { Ok(took) } else { Err("the naive tick did not do its work".into()) }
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
        let mut sim = Sim::new(catalog.clone(), setup.clone());
        let mut counter = Counter::new(&sim);
        for inputs in &steps {
            inputs.iter().for_each(|input| _ = sim.apply(input));
            sim.step();
            counter.observe(&sim);
            if let Some((tick, fault)) = sim.output().events.iter().find(|(_, event)| matches!(event, Event::Fault(_)))
            {
                return Err(format!("on tick {tick}: {fault:?}").into());
            }
            if sim.fight().is_none_or(|fight| fight.standing != Standing::Running) {
                return Err(format!("the fight was over by tick {}, before it had been measured", sim.now()).into());
            }
            sim.clear_output();
        }
        let (counts, last_hash) = (counter.totals().counts(catalog.rate), sim.state_hash());
        Ok(Self { catalog, setup: setup.clone(), steps, counts, last_hash })
    }

    fn nanos_an_entity(&self) -> Outcome<f64> {
        let took = replay(&self.catalog, &self.setup, &self.steps, self.last_hash)?;
        Ok(1e3 * micros(took) / self.steps.len() as f64 / self.counts.entities)
    }
}
