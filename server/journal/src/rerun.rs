//! Runs a room again from a snapshot and step records.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use ledger_lang::{Catalog, Sources};
use ledger_sim::Sim;

use crate::Error;
use crate::record::{Snapshot, Step};

/// A room that panicked will do so again, and a snapshot that was made by hand can hold any state.
pub fn guarded<T>(run: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(run)).unwrap_or(Err(Error::Panicked))
}

pub fn compile(sources: &Sources) -> Result<Arc<Catalog>, Error> {
    let root = sources.files.first().ok_or(Error::Catalog)?;
    ledger_lang::compile(&root.path, sources).value.map(Arc::new).ok_or(Error::Catalog)
}

pub fn restore(catalog: &Arc<Catalog>, snapshot: &Snapshot) -> Result<Sim, Error> {
    let sim = Sim::restore(catalog.clone(), &snapshot.state)?;
    // The step records are bounded by the record's step, so it must be true.
    if sim.steps() == snapshot.step { Ok(sim) } else { Err(ledger_sim::RestoreError::Damaged.into()) }
}

/// Runs one record. `watch` sees the room after each input and each step.
pub fn run(sim: &mut Sim, record: &Step, mut watch: impl FnMut(&mut Sim)) {
    let mut settle = |sim: &mut Sim| {
        watch(sim);
        sim.clear_output();
    };
    for (step, input) in record.inputs.iter().map(|(step, input)| (*step, Some(input))).chain([(record.step, None)]) {
        while sim.steps() < step {
            sim.step();
            settle(sim);
        }
        if let Some(input) = input {
            sim.apply(input);
            settle(sim);
        }
    }
}

/// Compares the room with the hash of the record that it has just run, if that has one.
pub fn check(sim: &Sim, record: &Step) -> Result<(), Error> {
    match record.hash.map(|recorded| (recorded, sim.state_hash())) {
        Some((recorded, found)) if recorded != found => Err(Error::Diverged { step: record.step, recorded, found }),
        _ => Ok(()),
    }
}
