//! `ledger sim`

use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use ledger_batch::{Batch, Plan, Report};
use ledger_lang::{Catalog, Disk, Files, Memory, compile};
use ledger_text::output::{self, Format};

use crate::console::{self, BAD_INPUT, Exit, unwritable};

const MAX_THREADS: usize = 1_024;
const PAGE: Format = Format { extension: "html", start: "<!doctype html>" };
const LOG: Format = Format { extension: "jsonl", start: r#"{"tick":0,"event":"begin""# };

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
    /// Also write the report as one page, with charts
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Also write one run's combat log, as JSON Lines
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// The run that the log is of [default: 1]
    #[arg(long, value_name = "N")]
    run: Option<u32>,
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

    fn logged_run(&self) -> Result<u32, String> {
        match self.run {
            None => Ok(1),
            Some(_) if self.log.is_none() => Err("--run chooses the run that is logged, so it needs --log".into()),
            Some(run) if (1..=self.runs).contains(&run) => Ok(run),
            Some(run) => Err(format!("there is no run {run}: they are numbered from 1 to {}", self.runs)),
        }
    }

    /// Checks before the runs that each output can be written, without changing any file.
    fn check_outputs(&self, catalog: &Catalog) -> Result<(), String> {
        let sources = catalog.sources.files.iter().filter(|_| self.catalog.is_some());
        let sources = Vec::from_iter(sources.map(|file| Disk.identity(&file.path)));
        let check = |path: &Option<PathBuf>, format| match path {
            Some(path) => output::check(path, format, &sources).map_err(|error| unwritable(path, error)),
            None => Ok(None),
        };
        if let (Some(page), Some(log)) = (check(&self.html, PAGE)?, check(&self.log, LOG)?)
            && (page == log || output::check_not_input(&log, [page]).is_err())
        {
            return Err(unwritable(&log, "it is named twice"));
        }
        Ok(())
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
    let catalog = Arc::new(catalog);
    let batch = Batch::new(catalog.clone(), &args.plan()).map_err(|error| error.to_string())?;
    let logged_run = args.logged_run()?;
    args.check_outputs(&catalog)?;

    let report = play(&batch, args.runs, threads)?;
    // Every output is attempted, so that one failure does not lose the others.
    let page = write(&args.html, |path| fs::write(path, report.html().to_string()));
    let printed = print(&report, args.json);
    let log = write(&args.log, |path| batch.log(logged_run, BufWriter::new(File::create(path)?)));
    page.and(printed).and(log).map(|()| ExitCode::SUCCESS)
}

fn print(report: &Report, as_json: bool) -> Result<(), String> {
    if as_json {
        console::print(serde_json::to_string_pretty(report).map_err(|error| error.to_string())?)
    } else {
        console::print(report)
    }
}

/// The bar is drawn only if standard error is a terminal.
fn play(batch: &Batch, runs: u32, threads: NonZeroUsize) -> Result<Report, String> {
    let style = ProgressStyle::with_template("{bar:32.red/white.dim} {pos}/{len} runs, {eta} left");
    let bar = ProgressBar::new(runs.into()).with_style(style.expect("the template is valid"));
    bar.tick();
    let report = batch.run(threads, || bar.inc(1));
    bar.finish_and_clear();
    report.map_err(|error| format!("cannot run the fights: {error}"))
}

fn write(path: &Option<PathBuf>, write: impl FnOnce(&Path) -> io::Result<()>) -> Result<(), String> {
    path.as_ref().map_or(Ok(()), |path| write(path).map_err(|error| unwritable(path, error)))
}
