//! `ledger check`

use std::process::ExitCode;

use ledger_lang::{Diagnostics, Disk, Linter};
use ledger_play::{counted, is_play_file};

use crate::console::{self, BAD_INPUT, Exit};

#[derive(clap::Args)]
pub struct Args {
    /// Catalogs, and play files (*.play) with the catalogs that they name
    #[arg(required = true, value_name = "FILE")]
    files: Vec<String>,
}

pub fn run(args: Args) -> Exit {
    let mut linter = Linter::new(&Disk);
    let mut errors = 0;
    let paths = || args.files.iter().map(String::as_str);
    let parts = linter.parts(&paths().filter(|path| !is_play_file(path.as_ref())).collect::<Vec<_>>());
    for path in paths().filter(|path| !parts.contains(path)) {
        errors += show(if is_play_file(path.as_ref()) { linter.plays(path) } else { linter.catalog(path) }).errors();
    }
    let warnings = show(linter.warnings()).warnings();
    let mark = if errors == 0 { '✓' } else { '✗' };
    let files = counted(args.files.len(), "file");
    console::print(format_args!("{mark} {files}, {}, {}", counted(errors, "error"), counted(warnings, "warning")))?;
    Ok(if errors == 0 { ExitCode::SUCCESS } else { BAD_INPUT.into() })
}

fn show(found: Diagnostics) -> Diagnostics {
    if !found.is_empty() {
        console::warn(found.render(console::colour()));
    }
    found
}
