//! `ledger play`

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;

use ledger_lang::{Disk, Files, RecordingDisk, compile_play_files};
use ledger_play::{Options, Report, find_play_files, run_checked};
use ledger_text::output::{self, Format};

use crate::console::{self, BAD_INPUT, Exit, FAILED, unwritable};

const JUNIT: Format = Format { extension: "xml", start: "<?xml" };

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
    let paths = find_play_files(&args.paths).map_err(|error| error.to_string())?;
    if let Some(path) = &args.junit {
        output::check(path, JUNIT, &paths).map_err(|error| unwritable(path, error))?;
    }
    let (mut all, disk) = (Report::default(), RecordingDisk::default());
    let paths = Vec::from_iter(paths.iter().map(|path| path.to_string_lossy().into_owned()));
    // A catalog's errors are shown once, however many play files name it.
    let mut shown = BTreeSet::new();
    for (path, checked) in paths.iter().zip(compile_play_files(&paths, &disk)) {
        let report = run_checked(path, checked, &options);
        report
            .unchecked
            .iter()
            .filter(|file| shown.insert(file.errors.clone()))
            .for_each(|file| console::warn(&file.errors));
        if !report.plays.is_empty() {
            console::print(path)?;
        }
        report.plays.iter().try_for_each(console::print)?;
        all.append(report);
    }
    if let Some(path) = &args.junit {
        // The catalogs, and the files that they include, are known only now.
        let written = output::check_not_input(path, disk.into_paths().iter().map(|path| Disk.identity(path)))
            .and_then(|()| std::fs::write(path, all.junit().to_string()));
        written.map_err(|error| unwritable(path, error))?;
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
