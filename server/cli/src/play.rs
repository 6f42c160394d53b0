//! `ledger play`

use std::path::PathBuf;
use std::process::ExitCode;

use ledger_lang::Disk;
use ledger_play::{Options, Report, find_play_files, run_file};

use crate::console::{self, BAD_INPUT, Exit, FAILED};

#[derive(clap::Args)]
pub struct Args {
    /// Play files, and folders to search for *.play
    #[arg(required = true, value_name = "FILE|DIR")]
    paths: Vec<PathBuf>,
    /// Show every step and event, and every hit stage by stage
    #[arg(long)]
    trace: bool,
    /// Run only the plays whose id or title holds this text, in any case
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

pub fn run(args: Args) -> Exit {
    let mut options = Options::default();
    options.filter = args.filter;
    options.trace = args.trace;
    options.colour = console::colour() && args.junit.is_none();
    let mut all = Report::default();
    for path in find_play_files(&args.paths).map_err(|error| error.to_string())? {
        let report = run_file(&path.to_string_lossy(), &Disk, &options);
        report.unchecked.iter().for_each(|file| console::warn(&file.errors));
        if !report.plays.is_empty() {
            console::print(path.display())?;
        }
        report.plays.iter().try_for_each(console::print)?;
        all.append(report);
    }
    if let Some(path) = &args.junit {
        let written = std::fs::write(path, all.junit().to_string());
        written.map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    }
    if all.plays.is_empty() && all.unchecked.is_empty() {
        let filtered = options.filter.map(|filter| format!("no play's id or title holds \"{filter}\""));
        return Err(filtered.unwrap_or_else(|| "these files hold no plays".into()));
    }
    console::print(all.closing_line())?;
    Ok(match all.unchecked.is_empty() {
        true if all.passed() => ExitCode::SUCCESS,
        true => FAILED.into(),
        false => BAD_INPUT.into(),
    })
}
