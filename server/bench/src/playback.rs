//! Runs recorded inputs through a simulation again. Every benchmark that needs no room uses this one loop.

use std::sync::Arc;

use ledger_batch::{Counter, Counts};
use ledger_lang::Catalog;
use ledger_sim::{Input, Setup, Sim};

use crate::Outcome;

pub struct Playback<'a> {
    pub sim: Sim,
    /// The inputs to apply before each step.
    steps: &'a [Vec<Input>],
}

impl<'a> Playback<'a> {
    pub fn new(catalog: &Arc<Catalog>, setup: &Setup, steps: &'a [Vec<Input>]) -> Self {
        Self { sim: Sim::new(catalog.clone(), setup.clone()).expect("the raid can be set up"), steps }
    }

    /// Makes the simulation track its changes, as it does in a room.
    pub fn tracking_changes(mut self) -> Self {
        self.sim.track_changes(true);
        self
    }

    pub fn step(&mut self, step: usize) {
        self.step_and_inspect(step, |_| ());
    }

    /// Runs one step, and lets `inspect` see its output before that is cleared.
    pub fn step_and_inspect<T>(&mut self, step: usize, inspect: impl FnOnce(&Sim) -> T) -> T {
        self.steps[step].iter().for_each(|input| _ = self.sim.apply(input));
        self.sim.step();
        let result = inspect(&self.sim);
        self.sim.clear_output();
        result
    }

    /// Runs every step, unless `check` refuses one. Returns the fight's counts and its last state hash.
    pub fn count(mut self, check: impl Fn(&Sim) -> Outcome<()>) -> Outcome<(Counts, u64)> {
        let mut counter = Counter::new(&self.sim);
        for step in 0..self.steps.len() {
            self.step_and_inspect(step, |sim| {
                counter.observe(sim);
                check(sim)
            })?;
        }
        Ok((counter.totals().counts(self.sim.catalog().rate), self.sim.state_hash()))
    }

    pub fn check_hash(&self, last_hash: u64) -> Outcome<()> {
        (self.sim.state_hash() == last_hash)
            .then_some(())
            .ok_or("the fight ended in another state when run again".into())
    }
}
