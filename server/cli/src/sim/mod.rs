//! `ledger sim`

mod changes;

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use ledger_batch::{Batch, Comparison, Plan, Report, Sweep};
use ledger_host_storage::resolve_character;
use ledger_lang::{Catalog, Disk, Files, Memory, compile};
use ledger_text::output::{self, Format};

use self::changes::{SeatedCharacter, Setting, Variant};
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
    /// Change a define, a stat's default or an Archetype.Stat; several values make a sweep; may be repeated
    #[arg(long, value_name = "NAME=VALUES", value_parser = Setting::parse)]
    set: Vec<Setting>,
    /// Compare with this catalog on the same seeds; --set does not change it
    #[arg(long, value_name = "CATALOG")]
    against: Option<String>,
    /// Give a role's seats, or the seat with a number, a token's character from a file or as JSON; may be repeated
    #[arg(long, value_name = "SEAT=FILE", value_parser = SeatedCharacter::parse)]
    character: Vec<SeatedCharacter>,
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
    fn batch(&self, catalog: Catalog, encounter: &Option<String>, variant: &Variant) -> Result<Batch, String> {
        let mut plan = Plan::default();
        (plan.encounter, plan.without) = (encounter.clone(), self.without.clone());
        plan.changes = variant.iter().map(|(name, value)| format!("{name}={value}")).collect();
        for SeatedCharacter { seat, claim, .. } in &self.character {
            let character = resolve_character(claim, &catalog).map_err(|why| format!("--character {seat}: {why}"))?;
            plan.characters.push((seat.clone(), character));
            plan.changes.push(format!("a character for {seat}"));
        }
        (plan.seed, plan.runs, plan.limit) = (self.seed, self.runs, self.limit);
        Batch::new(Arc::new(catalog), &plan).map_err(|error| error.to_string())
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
    fn check_outputs(&self, catalogs: [Option<&Catalog>; 2]) -> Result<(), String> {
        let sources = catalogs.into_iter().flatten().flat_map(|catalog| &catalog.sources.files).map(|file| &file.path);
        let characters = self.character.iter().filter_map(|character| character.file.as_ref());
        let sources = Vec::from_iter(sources.chain(characters).map(|path| Disk.identity(path)));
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
    let (threads, variants) = (args.threads()?, changes::variants(&args.set)?);
    if variants.len() > 1 && (args.against.is_some() || args.log.is_some()) {
        return Err("a sweep takes neither --against nor --log; give each --set one value".into());
    }
    let Some(batches) = prepare(&args, &variants)? else { return Ok(BAD_INPUT.into()) };
    let logged_run = args.logged_run()?;
    let mut reports = play(&batches, args.runs, threads)?;
    // Every output is attempted, so that one failure does not lose the others.
    let shown = if variants.len() > 1 {
        let sweep = Sweep { sweep: reports };
        show(&args, &sweep, sweep.html())
    } else if args.against.is_some() {
        let comparison = Comparison::new(reports.remove(0), reports.remove(0));
        show(&args, &comparison, comparison.html())
    } else {
        show(&args, &reports[0], reports[0].html())
    };
    let log = write(&args.log, |path| batches[0].log(logged_run, BufWriter::new(File::create(path)?)));
    shown.and(log).map(|()| ExitCode::SUCCESS)
}

/// Returns a batch for each variant and then one for `--against`, or `None` once a catalog's errors have been shown.
fn prepare(args: &Args, variants: &[Variant]) -> Result<Option<Vec<Batch>>, String> {
    let load = |path: &str, files: &dyn Files| {
        compile(path, files).into_result().inspect_err(|errors| console::warn(errors.render(console::colour()))).ok()
    };
    let catalog = match &args.catalog {
        Some(path) => load(path, &Disk),
        None => load(ledger_content::RAID, &Memory::new(ledger_content::FILES.iter().copied())),
    };
    let (Some(catalog), other @ (None | Some(Some(_)))) =
        (catalog, args.against.as_ref().map(|path| load(path, &Disk)))
    else {
        return Ok(None);
    };
    let (other, mut batches) = (other.flatten(), Vec::new());
    let encounter = args.encounter.clone().or_else(|| Some(catalog.encounters.values().next()?.name.clone()));
    for variant in variants {
        let sources = changes::apply(variant, &catalog.sources)?;
        let changed = if variant.is_empty() { Some(catalog.clone()) } else { load(&sources.files[0].path, &sources) };
        let Some(changed) = changed else { return Ok(None) };
        batches.push(args.batch(changed, &encounter, variant)?);
    }
    args.check_outputs([args.catalog.as_ref().and(Some(&catalog)), other.as_ref()])?;
    let other = other.map(|other| args.batch(other, &encounter, &Variant::new()));
    batches.extend(other.transpose().map_err(|why| format!("--against: {why}"))?);
    Ok(Some(batches))
}

fn show(args: &Args, report: &(impl Display + serde::Serialize), html: impl Display) -> Result<(), String> {
    let page = write(&args.html, |path| fs::write(path, html.to_string()));
    page.and(match args.json {
        true => serde_json::to_string_pretty(report).map_err(|error| error.to_string()).and_then(console::print),
        false => console::print(report),
    })
}

/// The bar is drawn only if standard error is a terminal.
fn play(batches: &[Batch], runs: u32, threads: NonZeroUsize) -> Result<Vec<Report>, String> {
    let style = ProgressStyle::with_template("{bar:32.red/white.dim} {pos}/{len} runs, {eta} left");
    let bar =
        ProgressBar::new(u64::from(runs) * batches.len() as u64).with_style(style.expect("the template is valid"));
    bar.tick();
    let reports: io::Result<_> = batches.iter().map(|batch| batch.run(threads, || bar.inc(1))).collect();
    bar.finish_and_clear();
    reports.map_err(|error| format!("cannot run the fights: {error}"))
}

fn write(path: &Option<PathBuf>, write: impl FnOnce(&Path) -> io::Result<()>) -> Result<(), String> {
    path.as_ref().map_or(Ok(()), |path| write(path).map_err(|error| unwritable(path, error)))
}
