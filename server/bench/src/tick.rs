//! What a tick of the rules costs.

use ledger_sim::Sim;

use crate::Outcome;
use crate::figure::{Figure, cpu};
use crate::raid::Raid;

pub fn tick(raid: &Raid, rounds: usize) -> Outcome<Vec<Figure>> {
    for _ in 0..rounds {
        let mut sim = Sim::new(raid.catalog.clone(), raid.setup.clone());
        let took = cpu(|| {
            for inputs in &raid.steps {
                inputs.iter().for_each(|input| _ = sim.apply(input));
                sim.step();
                sim.clear_output();
            }
        });
        println!("{:?} a tick, {:016x} {:016x}", took / raid.steps.len() as u32, sim.state_hash(), raid.last_hash);
    }
    Ok(Vec::new())
}

pub fn growth(_: &Raid, _: usize) -> Outcome<Vec<Figure>> {
    Err("there is no such benchmark".into())
}
