//! What a run is to do, which is also the command's flags.

use std::path::PathBuf;
use std::time::Duration;

use clap::value_parser;

/// Players in a room that has no seats to count.
pub(crate) const ARENA_PLAYERS: u32 = 40;
const DURATION: Duration = Duration::from_secs(30);
const LONGEST_FIGHT: Duration = Duration::from_secs(30 * 60);

/// Bots that play raids against a Ledger server, and check all that it tells them.
#[derive(Clone, Debug, clap::Parser)]
#[command(name = "ledger-loadtest", version)]
#[non_exhaustive]
pub struct Plan {
    /// The server's host:port
    #[arg(long, value_name = "ADDR")]
    pub server: String,
    /// The certificate to trust: cert.pem in the server's data folder
    #[arg(long, value_name = "FILE")]
    pub ca: PathBuf,
    /// How many rooms to fill
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..=1_000))]
    pub raids: u32,
    /// Bots in each room [default: one for each seat, or 40 in an open arena]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=4_096))]
    pub players: Option<u32>,
    /// How long to play once all have joined [default: 30s, or 30m with --one-fight]
    #[arg(long, value_parser = positive_duration)]
    pub duration: Option<Duration>,
    /// The encounter to play [default: the catalog's first]
    #[arg(long, value_name = "NAME")]
    pub encounter: Option<String>,
    /// The first room's name; further ones add -2, -3 and so on [default: a fresh name]
    #[arg(long, value_name = "NAME")]
    pub room: Option<String>,
    /// Role priorities, as TOML [default: the built-in raid's]
    #[arg(long, value_name = "FILE")]
    pub tactics: Option<PathBuf>,
    /// Show one fight as it goes, and end with its outcome and meter
    #[arg(long, conflicts_with = "raids")]
    pub one_fight: bool,
    /// Print the report as JSON
    #[arg(long)]
    pub json: bool,
    /// Show no progress
    #[arg(long)]
    pub quiet: bool,
}

impl Plan {
    pub(crate) fn longest(&self) -> Duration {
        self.duration.unwrap_or(if self.one_fight { LONGEST_FIGHT } else { DURATION })
    }
}

fn positive_duration(text: &str) -> Result<Duration, String> {
    let duration = humantime::parse_duration(text).map_err(|error| error.to_string())?;
    if duration.is_zero() { Err("it must be longer than nothing".into()) } else { Ok(duration) }
}
