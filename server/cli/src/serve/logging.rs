//! What `ledger serve` logs, and in what form.

use tracing::level_filters::LevelFilter;
use tracing_subscriber::EnvFilter;

use crate::console;

#[derive(clap::Args)]
#[group(id = "logging")]
pub struct Args {}

impl Args {
    pub fn start(&self) -> Result<(), String> {
        let filter = EnvFilter::builder().with_default_directive(LevelFilter::INFO.into()).with_env_var("LEDGER_LOG");
        let filter = filter.from_env().map_err(|error| format!("cannot use LEDGER_LOG: {error}"))?;
        let log = tracing_subscriber::fmt().with_env_filter(filter).with_target(false).log_internal_errors(false);
        log.with_ansi(console::colour()).with_writer(std::io::stderr).init();
        Ok(())
    }
}
