//! `ledger fmt`

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, io};

use ledger_lang::limits::MAX_FILE_BYTES;
use ledger_lang::{Disk, Files};
use ledger_play::{counted, find_files};

use crate::console::{self, BAD_INPUT, Exit, FAILED, unwritable};

const EXTENSIONS: [&str; 2] = ["ledger", "play"];

#[derive(clap::Args)]
pub struct Args {
    /// Catalogs, play files, and folders to search for *.ledger and *.play
    #[arg(required = true, value_name = "FILE|DIR")]
    paths: Vec<PathBuf>,
    /// Change nothing, and fail if a file would change
    #[arg(long)]
    check: bool,
}

pub fn run(args: Args) -> Exit {
    let paths = find_files(&args.paths, &EXTENSIONS).map_err(|error| error.to_string())?;
    let (mut changed, mut has_errors) = (0, false);
    for path in &paths {
        match format_file(path, args.check) {
            Ok(false) => {}
            Ok(true) => console::print(path.display()).map(|()| changed += 1)?,
            Err(error) => {
                console::warn(format_args!("error: {error}"));
                has_errors = true;
            }
        }
    }
    let code = if has_errors {
        BAD_INPUT
    } else if args.check && changed > 0 {
        FAILED
    } else {
        0
    };
    let (mark, done) = (if code == 0 { '✓' } else { '✗' }, if args.check { "to format" } else { "formatted" });
    console::print(format_args!("{mark} {}, {changed} {done}", counted(paths.len(), "file")))?;
    Ok(ExitCode::from(code))
}

/// Returns whether the file was not in the standard layout.
fn format_file(path: &Path, only_checks: bool) -> Result<bool, String> {
    let unreadable = |why: &dyn std::fmt::Display| format!("cannot format {}: {why}", path.display());
    // The layout would damage a sheet, a map or any other text.
    if !EXTENSIONS.iter().any(|wanted| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(wanted))) {
        return Err(unreadable(&"its name ends in neither .ledger nor .play"));
    }
    let bytes = Disk.read(&path.to_string_lossy()).map_err(|error| unreadable(&error))?;
    if bytes.len() > MAX_FILE_BYTES {
        return Err(unreadable(&format_args!("it is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20)));
    }
    let text = ledger_text::decode(&bytes).map_err(|error| unreadable(&error))?;
    let formatted = ledger_lang::format(&text);
    if formatted != text && !only_checks {
        replace(path, &formatted).map_err(|error| unwritable(path, error))?;
    }
    Ok(formatted != text)
}

/// A full disk or a crash leaves the old text whole.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let path = path.canonicalize()?;
    let permissions = fs::metadata(&path)?.permissions();
    if permissions.readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    draft.write_all(text.as_bytes())?;
    draft.as_file().set_permissions(permissions)?;
    draft.as_file().sync_all()?;
    draft.persist(&path).map(drop).map_err(|failed| failed.error)
}
