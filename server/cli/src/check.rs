//! `ledger check`

use std::path::PathBuf;
use std::process::ExitCode;

use ledger_lang::{Diagnostics, Disk, Linter, Project};
use ledger_play::{counted, find_files};

use crate::console::{self, BAD_INPUT, Exit};

#[derive(clap::Args)]
pub struct Args {
    /// Catalogs, play files (*.play) with the catalogs that they name, and folders to search for both
    #[arg(required = true, value_name = "FILE|DIR")]
    paths: Vec<PathBuf>,
}

pub fn run(args: Args) -> Exit {
    let mut linter = Linter::new(&Disk);
    let mut paths = Vec::new();
    for path in &args.paths {
        // A missing file is one more error, and the rest are still checked.
        let found = if path.is_dir() {
            find_files(std::slice::from_ref(path), &["ledger", "play"])
        } else {
            Ok(vec![path.clone()])
        };
        paths.extend(found.map_err(|error| error.to_string())?.iter().map(|path| path.to_string_lossy().into_owned()));
    }
    let errors = Project::group(&paths, &Disk).iter().map(|project| show(linter.project(project)).errors()).sum();
    let warnings = show(linter.warnings()).warnings();
    let mark = if errors == 0 { '✓' } else { '✗' };
    let files = counted(paths.len(), "file");
    console::print(format_args!("{mark} {files}, {}, {}", counted(errors, "error"), counted(warnings, "warning")))?;
    Ok(if errors == 0 { ExitCode::SUCCESS } else { BAD_INPUT.into() })
}

fn show(found: Diagnostics) -> Diagnostics {
    if !found.is_empty() {
        console::warn(found.render(console::colour()));
    }
    found
}
