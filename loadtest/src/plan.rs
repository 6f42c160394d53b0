//! What a run is to do, which is also the command's flags.

use std::path::PathBuf;
use std::time::Duration;

use clap::value_parser;

use crate::weather::Weather;

/// Players in a room that has no seats to count.
pub(crate) const ARENA_PLAYERS: u32 = 40;
const DURATION: Duration = Duration::from_secs(30);
const LONGEST_FIGHT: Duration = Duration::from_secs(30 * 60);
const LONGEST_DELAY: Duration = Duration::from_secs(10);
/// Some must be left to measure.
const MOST_MISBEHAVING: f64 = 0.9;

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
    /// The name that the server's certificate must bear [default: the host in --server]
    #[arg(long, value_name = "NAME")]
    pub server_name: Option<String>,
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
    /// Lose this share of the packets each way, such as 5%
    #[arg(long, value_name = "PERCENT", default_value = "0%", value_parser = share)]
    pub loss: f64,
    /// Delay each packet by this much each way, such as 75ms
    #[arg(long, value_name = "DURATION", default_value = "0ms", value_parser = delay)]
    pub delay: Duration,
    /// Vary each packet's delay by up to this much, more or less
    #[arg(long, value_name = "DURATION", default_value = "0ms", value_parser = delay)]
    pub jitter: Duration,
    /// Decides the losses, the jitter, the churn and the junk
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seed: u64,
    /// Keep leaving, dropping, resuming and joining, in ever new rooms
    #[arg(long, conflicts_with = "one_fight")]
    pub churn: bool,
    /// Give up a seat to a player who wants it, and watch until one is free
    #[arg(long, conflicts_with = "churn")]
    pub stand_in: bool,
    /// This share of the bots never read, flood, send junk or never finish their handshake
    #[arg(long, value_name = "PERCENT", default_value = "0%", value_parser = share)]
    pub misbehaving: f64,
    /// Do not fail when a bot loses its connection and gets its seat back
    #[arg(long)]
    pub allow_reconnects: bool,
    /// The private key with which to mint each bot's token
    #[arg(long, value_name = "FILE")]
    pub token_key: Option<PathBuf>,
    /// The server's name in those tokens
    #[arg(long, value_name = "NAME", default_value = "ledger", requires = "token_key")]
    pub audience: String,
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

    pub(crate) fn weather(&self) -> Weather {
        Weather { loss: self.loss, delay: self.delay, jitter: self.jitter }
    }

    /// Churn needs one too, to drop a connection without a word.
    pub(crate) fn needs_relay(&self) -> bool {
        self.churn || self.weather() != Weather::default()
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        if self.jitter > self.delay {
            return Err("--jitter cannot be more than --delay".into());
        }
        if self.misbehaving > MOST_MISBEHAVING {
            return Err(format!("--misbehaving can be at most {}%", MOST_MISBEHAVING * 100.0));
        }
        Ok(())
    }
}

fn share(text: &str) -> Result<f64, String> {
    let percent = text.strip_suffix('%').and_then(|number| number.parse::<f64>().ok());
    let percent = percent.filter(|percent| (0.0..=100.0).contains(percent));
    Ok(percent.ok_or("it must be a percentage from 0% to 100%, such as 5%")? / 100.0)
}

fn delay(text: &str) -> Result<Duration, String> {
    let delay = humantime::parse_duration(text).map_err(|error| error.to_string())?;
    if delay > LONGEST_DELAY { Err(format!("it can be at most {LONGEST_DELAY:?}")) } else { Ok(delay) }
}

fn positive_duration(text: &str) -> Result<Duration, String> {
    let duration = humantime::parse_duration(text).map_err(|error| error.to_string())?;
    if duration.is_zero() { Err("it must be longer than nothing".into()) } else { Ok(duration) }
}
