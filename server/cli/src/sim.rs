//! `ledger sim`

use std::num::NonZeroUsize;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use ledger_batch::{Batch, Plan, Report};
use ledger_lang::{Disk, Memory, compile};

use crate::console::{self, BAD_INPUT, Exit};

const MAX_THREADS: usize = 1_024;

#[derive(clap::Args)]
pub struct Args {
    /// The catalog to read [default: the built-in raid]
    catalog: Option<String>,
    /// The encounter to play [default: the catalog's first]
    #[arg(long, value_name = "NAME")]
    encounter: Option<String>,
    /// Leave out this role's seats; may be repeated
    #[arg(long, value_name = "ROLE")]
    without: Vec<String>,
    /// Each run's seed comes from this and the run's number
    #[arg(long, value_name = "N", default_value_t = Plan::default().seed)]
    seed: u64,
    /// How many times to play it
    #[arg(long, value_name = "N", default_value_t = Plan::default().runs)]
    runs: u32,
    /// How many runs to play at once; the report is the same [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// The game time after which a fight counts as undecided
    #[arg(long, value_name = "TIME", default_value = "30m", value_parser = humantime::parse_duration)]
    limit: Duration,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    fn plan(&self) -> Plan {
        let mut plan = Plan::default();
        (plan.encounter, plan.without) = (self.encounter.clone(), self.without.clone());
        (plan.seed, plan.runs, plan.limit) = (self.seed, self.runs, self.limit);
        plan
    }

    fn threads(&self) -> Result<NonZeroUsize, String> {
        let Some(threads) = self.threads else {
            return Ok(std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN));
        };
        let threads = NonZeroUsize::new(threads).filter(|threads| threads.get() <= MAX_THREADS);
        threads.ok_or_else(|| format!("the number of threads must be from 1 to {MAX_THREADS}"))
    }
}

pub fn run(args: Args) -> Exit {
    let threads = args.threads()?;
    let checked = match &args.catalog {
        Some(path) => compile(path, &Disk),
        None => compile(ledger_content::RAID, &Memory::new(ledger_content::FILES.iter().copied())),
    };
    if !checked.diagnostics.is_empty() {
        console::warn(checked.diagnostics.render(console::colour()));
    }
    let Some(catalog) = checked.value else { return Ok(BAD_INPUT.into()) };
    let batch = Batch::new(Arc::new(catalog), &args.plan()).map_err(|error| error.to_string())?;

    let report = play(&batch, args.runs, threads)?;
    if args.json {
        console::print(serde_json::to_string_pretty(&report).map_err(|error| error.to_string())?)?;
    } else {
        console::print(report)?;
    }
    Ok(ExitCode::SUCCESS)
}

/// The bar is drawn only if standard error is a terminal.
fn play(batch: &Batch, runs: u32, threads: NonZeroUsize) -> Result<Report, String> {
    let style = ProgressStyle::with_template("{bar:32.red/white.dim} {pos}/{len} runs, {eta} left");
    let bar = ProgressBar::new(runs.into()).with_style(style.expect("the template is valid"));
    bar.tick();
    let report = batch.run(threads, || bar.inc(1));
    bar.finish_and_clear();
    report.map_err(|error| format!("cannot start {threads} threads: {error}"))
}
