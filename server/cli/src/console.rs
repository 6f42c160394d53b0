//! Printing that a closed pipe cannot turn into a panic, and the exit codes.

use std::fmt::Display;
use std::io::{IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

/// The exit code when a play fails.
pub const FAILED: u8 = 1;
/// The exit code when a file does not check, or the command cannot do its work.
pub const BAD_INPUT: u8 = 2;

/// An exit code, or the one line that says why the command could not go on.
pub type Exit = Result<ExitCode, String>;

pub fn exit(result: Exit) -> ExitCode {
    result.unwrap_or_else(|error| {
        warn(format_args!("error: {error}"));
        ExitCode::from(BAD_INPUT)
    })
}

pub fn unwritable(path: &Path, why: impl Display) -> String {
    format!("cannot write {}: {why}", path.display())
}

/// Writes whole lines to standard output.
pub fn print(text: impl Display) -> Result<(), String> {
    let text = text.to_string();
    writeln!(std::io::stdout(), "{}", text.trim_end()).map_err(|error| format!("cannot write the output: {error}"))
}

/// Writes whole lines to standard error. If that is closed, there is nowhere left to say so.
pub fn warn(text: impl Display) {
    let _ = writeln!(std::io::stderr(), "{}", text.to_string().trim_end());
}

/// Whether what goes to standard error should be coloured.
pub fn colour() -> bool {
    // The old console of Windows shows colours only when it is asked to.
    std::io::stderr().is_terminal()
        && !anstyle_query::no_color()
        && anstyle_query::windows::enable_ansi_colors() != Some(false)
}
