//! The settings of a run, which are also the command's flags.

use std::path::PathBuf;
use std::time::Duration;

use clap::value_parser;
use ledger_wire::STEPS_PER_SECOND;

use crate::conditioner::LinkConditions;

/// The default number of bots in a room that has no seats.
pub(crate) const ARENA_PLAYERS: u32 = 40;
const DURATION: Duration = Duration::from_secs(30);
const LONGEST_FIGHT: Duration = Duration::from_secs(30 * 60);
const STAGE: Duration = Duration::from_secs(5);
/// The default bound is one step plus this margin.
const BOUND_MARGIN_MS: f64 = 5.0;
const MAX_RAIDS: u32 = 1_000;
const MAX_PARTS: u32 = 100_000;
const MAX_DELAY: Duration = Duration::from_secs(10);
/// Some bots must behave, or there is nothing to measure.
const MAX_MISBEHAVING: f64 = 0.9;

/// Bots that play raids against a Ledger server, and check all that it tells them.
#[derive(Clone, Debug, clap::Parser)]
#[command(name = "ledger-loadtest", version)]
#[non_exhaustive]
pub struct Plan {
    /// The server's host:port
    #[arg(long, value_name = "ADDR")]
    pub server: String,
    /// Another server on the same store, to which a bot follows its room. Give it once for each
    #[arg(long, value_name = "ADDR", conflicts_with_all = ["loss", "delay", "churn"])]
    pub other_server: Vec<String>,
    /// The certificate to trust: cert.pem in the server's data folder
    #[arg(long, value_name = "FILE")]
    pub ca: PathBuf,
    /// The name that the server's certificate must bear [default: the host in --server]
    #[arg(long, value_name = "NAME")]
    pub server_name: Option<String>,
    /// How many rooms to fill; with --ramp, at first
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..=i64::from(MAX_RAIDS)))]
    pub raids: u32,
    /// Bots in each room [default: one for each seat, or 40 in an open arena]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=4_096))]
    pub players: Option<u32>,
    /// How long to play once all have joined [default: 30s, 30m with --one-fight, or 5s a stage with --ramp]
    #[arg(long, value_parser = positive_duration)]
    pub duration: Option<Duration>,
    /// The encounter to play [default: the catalog's first]
    #[arg(long, value_name = "NAME")]
    pub encounter: Option<String>,
    /// The first room's name; further ones add -2, -3 and so on [default: a fresh name]
    #[arg(long, value_name = "NAME")]
    pub room: Option<String>,
    /// This run's number, from 0, among several that share a --room and each give it some --players
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = value_parser!(u32).range(0..=i64::from(MAX_PARTS)))]
    pub part: u32,
    /// Role priorities, as TOML [default: the built-in raid's]
    #[arg(long, value_name = "FILE")]
    pub tactics: Option<PathBuf>,
    /// Show one fight as it goes, and end with its outcome and meter
    #[arg(long, conflicts_with_all = ["raids", "part"])]
    pub one_fight: bool,
    /// Add raids in stages, to find how many the server holds within --bound
    #[arg(long, conflicts_with_all = ["one_fight", "churn", "stand_in", "misbehaving"])]
    pub ramp: bool,
    /// The most that a ramp allows from command to verdict at p99 [default: one step and 5ms]
    #[arg(long, value_name = "DURATION", value_parser = positive_duration)]
    pub bound: Option<Duration>,
    /// Where a ramp stops, if nothing else has stopped it [default: 1000]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(MAX_RAIDS)))]
    pub max_raids: Option<u32>,
    /// Write a ramp's latency against its clients to this file, as SVG
    #[arg(long, value_name = "FILE")]
    pub chart: Option<PathBuf>,
    /// Lose this share of the packets each way, such as 5%
    #[arg(long, value_name = "PERCENT", default_value = "0%", value_parser = share)]
    pub loss: f64,
    /// Delay each packet by this much each way, such as 75ms
    #[arg(long, value_name = "DURATION", default_value = "0ms", value_parser = delay)]
    pub delay: Duration,
    /// Vary each packet's delay by up to this much, more or less
    #[arg(long, value_name = "DURATION", default_value = "0ms", value_parser = delay)]
    pub jitter: Duration,
    /// Play by what the client predicts, as a game does, and count what it takes back
    #[arg(long)]
    pub predict: bool,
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
        let usual = if self.ramp { STAGE } else { DURATION };
        self.duration.unwrap_or(if self.one_fight { LONGEST_FIGHT } else { usual })
    }

    /// The number of a room's first bot. Bots of one name would take each other's seats.
    pub(crate) fn first_bot(&self) -> u32 {
        self.players.filter(|_| self.room.is_some()).map_or(0, |players| self.part * players)
    }

    pub(crate) fn bound_ms(&self) -> f64 {
        let step_ms = (1e6 / STEPS_PER_SECOND as f64).round() / 1e3;
        self.bound.map_or(step_ms + BOUND_MARGIN_MS, |bound| bound.as_nanos() as f64 / 1e6)
    }

    pub(crate) fn ceiling(&self) -> u32 {
        self.max_raids.unwrap_or(MAX_RAIDS)
    }

    pub(crate) fn sockets_for_a_bot(&self) -> u64 {
        if self.needs_relay() { 3 } else { 1 }
    }

    pub(crate) fn conditions(&self) -> LinkConditions {
        LinkConditions { loss: self.loss, delay: self.delay, jitter: self.jitter }
    }

    /// Churn needs a relay too, to drop a connection without closing it.
    pub(crate) fn needs_relay(&self) -> bool {
        self.churn || self.conditions() != LinkConditions::default()
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        if self.jitter > self.delay {
            return Err("--jitter cannot be more than --delay".into());
        }
        if self.misbehaving > MAX_MISBEHAVING {
            return Err(format!("--misbehaving can be at most {}%", MAX_MISBEHAVING * 100.0));
        }
        let of_a_ramp = [
            ("--bound", self.bound.is_some()),
            ("--max-raids", self.max_raids.is_some()),
            ("--chart", self.chart.is_some()),
        ];
        if let Some((flag, _)) = of_a_ramp.into_iter().find(|&(_, is_given)| is_given && !self.ramp) {
            return Err(format!("{flag} needs --ramp"));
        }
        if self.part > 0 && self.room.is_some() && self.players.is_none() {
            return Err("--part needs --players, to say how much of the --room is this run's".into());
        }
        if self.raids > self.ceiling() {
            return Err("--raids, where a ramp starts, cannot be more than --max-raids".into());
        }
        if self.ramp && 2e3 * self.delay.as_secs_f64() >= self.bound_ms() {
            return Err("--delay, there and back, leaves no time for a verdict: give a longer --bound".into());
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
    if delay > MAX_DELAY { Err(format!("it can be at most {MAX_DELAY:?}")) } else { Ok(delay) }
}

fn positive_duration(text: &str) -> Result<Duration, String> {
    let duration = humantime::parse_duration(text).map_err(|error| error.to_string())?;
    if duration.is_zero() { Err("it must be longer than nothing".into()) } else { Ok(duration) }
}
