//! What `ledger serve` logs, and in what form. `docs/operators/monitoring.md` is the manual.

mod json;
mod text;

use std::backtrace::{Backtrace, BacktraceStatus};
use std::panic::PanicHookInfo;

use ledger_lang::Diagnostics;
use tracing::Level;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::EnvFilter;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

use crate::console::{self, BAD_INPUT, Exit};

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
        match self.start().and_then(|()| serve()) {
            Err(error) if self.log_format == Format::Json => {
                json::write_line(Level::ERROR, &error);
                Ok(BAD_INPUT.into())
            }
            exit => exit,
        }
    }

    fn start(self) -> Result<(), String> {
        let filter = EnvFilter::builder().with_default_directive(LevelFilter::INFO.into()).with_env_var("LEDGER_LOG");
        let filter = filter.from_env().map_err(|error| format!("cannot use LEDGER_LOG: {error}"))?;
        let log = tracing_subscriber::registry().with(filter);
        match self.log_format {
            Format::Text => log.with(text::layer()).init(),
            Format::Json => {
                log.with(json::JsonLayer).init();
                std::panic::set_hook(Box::new(log_panic));
            }
        }
        Ok(())
    }

    /// Writes the first catalog's errors and warnings, whatever the log's filter.
    pub fn diagnostics(self, diagnostics: &Diagnostics) {
        let level = if diagnostics.errors() > 0 { Level::ERROR } else { Level::WARN };
        match self.log_format {
            Format::Text => console::warn(diagnostics.render(console::colour())),
            Format::Json => json::write_line(level, diagnostics.render(false).trim_end()),
        }
    }
}

fn log_panic(panic: &PanicHookInfo) {
    let message = format!("panicked: {}", panic.payload_as_str().unwrap_or("(no message)"));
    let backtrace = Backtrace::capture();
    let backtrace = (backtrace.status() == BacktraceStatus::Captured).then(|| backtrace.to_string());
    if tracing::event_enabled!(Level::ERROR) {
        tracing::error!(at = panic.location().map(ToString::to_string), backtrace, "{message}");
    } else {
        json::write_line(Level::ERROR, &message);
    }
}

/// No input makes the server panic, so the test runs itself as a process that does.
#[test]
fn a_panic_is_a_line_of_json_with_its_room() {
    if std::env::var_os("LEDGER_TEST_PANIC").is_some() {
        Args { log_format: Format::Json }.start().unwrap();
        tracing::error_span!("room", room = "keep").in_scope(|| panic!("two\nlines"));
    }
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    command.args(["a_panic_is_a_line", "--nocapture"]).env_clear().env("LEDGER_TEST_PANIC", "1");
    let log = String::from_utf8(command.env("RUST_BACKTRACE", "1").output().unwrap().stderr).unwrap();
    let entry: serde_json::Value = serde_json::from_str(&log).unwrap();
    assert_eq!([&entry["message"], &entry["room"]], ["panicked: two\nlines", "keep"]);
    assert!(log.lines().count() == 1 && entry["backtrace"].is_string());
}
