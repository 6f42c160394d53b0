//! What `ledger serve` logs, and in what form. `docs/operators/monitoring.md` is the manual.

mod json;
mod queue;
mod text;

use std::backtrace::{Backtrace, BacktraceStatus};
use std::panic::PanicHookInfo;
use std::time::Duration;

use ledger_lang::Diagnostics;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

use self::queue::LOG;
use crate::console::{self, BAD_INPUT, Exit};

/// At an exit, the log's reader counts as stalled once it has taken no line for this long.
const EXIT_PATIENCE: Duration = Duration::from_secs(3);
/// How long a panic's line, or those before the ready line, are waited for.
const SHORT_WAIT: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, clap::Args)]
#[group(id = "logging")]
pub struct Args {
    /// The form of what is logged to standard error; LEDGER_LOG says how much is
    #[arg(long, env = "LEDGER_LOG_FORMAT", value_name = "FORMAT", default_value = "text", ignore_case = true)]
    log_format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Args {
    /// Runs the server with logging set up. An error that ends the server is written in the log's format too.
    pub fn run_logged(self, serve: impl FnOnce() -> Exit) -> Exit {
        let report = move |count| {
            self.write_line(Level::WARN, &format!("{count} log lines were dropped, because the log was not being read"))
        };
        let writer = std::thread::Builder::new().name("ledger-log".into());
        writer
            .spawn(move || LOG.write_to(std::io::stderr(), report))
            .map_err(|error| format!("cannot start: {error}"))?;
        let _flush = FlushOnDrop;
        self.start().and_then(|()| serve()).or_else(|error| {
            let prefix = if self.log_format == Format::Text { "error: " } else { "" };
            self.write_line(Level::ERROR, &format!("{prefix}{}", error.trim_end()));
            Ok(BAD_INPUT.into())
        })
    }

    fn start(self) -> Result<(), String> {
        let levels = std::env::var("LEDGER_LOG").ok().filter(|it| !it.is_empty());
        let filter: Targets =
            levels.as_deref().unwrap_or("info").parse().map_err(|error| format!("cannot use LEDGER_LOG: {error}"))?;
        let log = tracing_subscriber::registry().with(filter);
        match self.log_format {
            Format::Text => log.with(text::layer()).init(),
            Format::Json => log.with(json::JsonLayer).init(),
        }
        std::panic::set_hook(Box::new(move |panic| self.log_panic(panic)));
        Ok(())
    }

    /// Writes the first catalog's errors and warnings, whatever the log's filter.
    pub fn diagnostics(self, diagnostics: &Diagnostics) {
        let level = if diagnostics.errors() > 0 { Level::ERROR } else { Level::WARN };
        self.write_line(level, diagnostics.render(self.log_format == Format::Text && console::colour()).trim_end());
    }

    fn write_line(self, level: Level, message: &str) {
        match self.log_format {
            Format::Text => text::write_line(message),
            Format::Json => json::write_line(level, message),
        }
    }

    fn log_panic(self, panic: &PanicHookInfo) {
        let message = format!("panicked: {}", panic.payload_as_str().unwrap_or("(no message)"));
        let backtrace = Backtrace::capture();
        let backtrace = (backtrace.status() == BacktraceStatus::Captured).then(|| backtrace.to_string());
        let is_keeping_up = LOG.is_empty();
        if tracing::event_enabled!(Level::ERROR) {
            tracing::error!(at = panic.location().map(ToString::to_string), backtrace, "{message}");
        } else {
            self.write_line(Level::ERROR, &message);
        }
        // The panic may abort the process, and then nothing else would flush its line.
        if is_keeping_up {
            catch_up();
        }
    }
}

/// Gives the lines that have been logged a moment to be written.
pub fn catch_up() {
    LOG.flush_within(SHORT_WAIT);
}

/// Writes the rest of the log, whether the server returns or panics.
struct FlushOnDrop;

impl Drop for FlushOnDrop {
    fn drop(&mut self) {
        LOG.flush(EXIT_PATIENCE);
    }
}

/// No input makes the server panic, so the test runs itself as a process that does.
#[test]
fn a_panic_is_a_line_of_json_with_its_room() {
    if std::env::var_os("LEDGER_TEST_PANIC").is_some() {
        let serve = || tracing::error_span!("room", room = "keep").in_scope(|| panic!("two\nlines"));
        Args { log_format: Format::Json }.run_logged(serve).unwrap();
    }
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    command.args(["a_panic_is_a_line", "--nocapture"]).env_clear().env("LEDGER_TEST_PANIC", "1");
    let log = String::from_utf8(command.env("RUST_BACKTRACE", "1").output().unwrap().stderr).unwrap();
    let entry: serde_json::Value = serde_json::from_str(&log).unwrap();
    assert_eq!([&entry["message"], &entry["room"]], ["panicked: two\nlines", "keep"]);
    assert!(log.lines().count() == 1 && entry["backtrace"].is_string());
}
