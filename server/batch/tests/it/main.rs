mod determinism;
mod figures;
mod outputs;

use std::num::NonZeroUsize;
use std::sync::Arc;

use ledger_batch::{Batch, Plan, Report};
use ledger_lang::{Memory, compile};

/// This catalog has no randomness, so `figures` can work out its results by arithmetic.
const DRILL: &str = include_str!("drill.ledger");

/// The drill with blows of random size, which is sometimes lost.
fn random_drill() -> String {
    DRILL.replace("deal 10 to target", "deal random(2, 18) to target").replace("deal 6 to", "deal random(0, 56) to")
}

fn plan(runs: u32, seed: u64) -> Plan {
    let mut plan = Plan::default();
    (plan.runs, plan.seed) = (runs, seed);
    plan
}

fn batch(path: &str, text: &str, plan: &Plan) -> Batch {
    let checked = compile(path, &Memory::new([(path, text)]));
    let catalog = checked.value.unwrap_or_else(|| panic!("{}", checked.diagnostics.render(false)));
    Batch::new(Arc::new(catalog), plan).unwrap()
}

fn report(text: &str, plan: &Plan, threads: usize) -> Report {
    batch("drill.ledger", text, plan).run(NonZeroUsize::new(threads).unwrap(), || ()).unwrap()
}
