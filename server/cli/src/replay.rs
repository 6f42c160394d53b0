//! `ledger replay`

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use ledger_host::ReplayPage;
use ledger_journal::{Death, Error, Replay, Summary};
use ledger_sim::limits::STACK_BYTES;
use serde_json::json;

use crate::console::{self, Exit, FAILED};
use crate::serve::signals::Signals;

const MAX_FILE_BYTES: u64 = 1 << 30;

#[derive(clap::Args)]
pub struct Args {
    /// A .replay file, from the replays folder of a server's data folder
    file: PathBuf,
    /// Run the fight again, and compare its state hashes and all else that the file says
    #[arg(long)]
    verify: bool,
    /// Print each seat's damage, healing, damage taken and deaths
    #[arg(long)]
    meter: bool,
    /// Print the last hits and heals before each death
    #[arg(long)]
    deaths: bool,
    /// Print only the combat log, as JSON Lines
    #[arg(long, conflicts_with_all = ["verify", "meter", "deaths", "keyframes"])]
    log: bool,
    /// Print only every entity's state every five seconds, as JSON Lines
    #[arg(long, conflicts_with_all = ["verify", "meter", "deaths"])]
    keyframes: bool,
    /// Show the fight in a browser, until Ctrl-C. Without an address: on loopback, at a free port
    #[arg(long, value_name = "ADDR", num_args = 0..=1, default_missing_value = "127.0.0.1:0")]
    #[arg(conflicts_with_all = ["verify", "meter", "deaths", "log", "keyframes"])]
    serve: Option<SocketAddr>,
}

pub fn run(args: Args) -> Exit {
    let path = args.file.display();
    let bytes = read(&args.file).map_err(|error| format!("cannot read {path}: {error}"))?;
    let replay = match Replay::from_bytes(bytes) {
        Ok(replay) => replay,
        Err(error @ Error::Damaged { .. }) if args.verify => return conclude(Err(error)),
        Err(error) => return Err(format!("cannot read {path}: {error}")),
    };

    if let Some(address) = args.serve {
        return serve(address, replay, &args.file);
    }
    match show(&args, &replay) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(format!("cannot write the output: {error}")),
        _ if args.verify => conclude(verify(&replay)?),
        _ => Ok(ExitCode::SUCCESS),
    }
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    // Asked before opening, since opening a FIFO waits for a writer.
    let about = fs::metadata(path)?;
    if !about.is_file() || about.len() > MAX_FILE_BYTES {
        return Err(io::Error::other("it is not an ordinary file of at most 1 GiB"));
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The page is given the spectator's stream and these few names, and so never the seed.
fn serve(address: SocketAddr, replay: Replay, path: &Path) -> Exit {
    let summary = replay.summary();
    let Summary { room, encounter, outcome, .. } = summary;
    let about = json!({"mode": "replay", "room": room, "encounter": encounter, "outcome": outcome});
    let title = plain(&overview(summary)[0]);
    let stream = replay.into_stream().map_err(|error| format!("cannot show {}: {error}", path.display()))?;
    let page = ReplayPage::start(address, about, stream).map_err(|error| error.to_string())?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(|error| format!("cannot start a runtime: {error}"))?.block_on(async {
        let mut signals = Signals::listen().map_err(|error| format!("cannot listen for signals: {error}"))?;
        console::print(format_args!("{title}\nwatch it at {}", page.link()))?;
        signals.next().await;
        Ok(ExitCode::SUCCESS)
    })
}

fn verify(replay: &Replay) -> Result<Result<usize, Error>, String> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || replay.verify());
        Ok(thread.map_err(|error| format!("cannot start a thread: {error}"))?.join().unwrap_or(Err(Error::Panicked)))
    })
}

fn conclude(verified: Result<usize, Error>) -> Exit {
    match verified {
        Ok(hashes) => {
            console::print(format_args!("verified: the meter, the log and every state hash ({hashes}) match"))?;
            Ok(ExitCode::SUCCESS)
        }
        Err(error @ (Error::OtherRules(_) | Error::EarlierFormat(_) | Error::Unreadable(_))) => {
            Err(format!("cannot compare: {error}"))
        }
        Err(error) => {
            console::warn(format_args!("not verified: {error}"));
            Ok(FAILED.into())
        }
    }
}

fn show(args: &Args, replay: &Replay) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    let mut print = |line: &str| writeln!(out, "{}", plain(line.trim_end_matches(' ')));
    let summary = replay.summary();
    if args.log {
        replay.log().try_for_each(|line| print(&line))?;
    } else if args.keyframes {
        replay.keyframes().try_for_each(|line| print(&line))?;
    } else {
        overview(summary).iter().try_for_each(|line| print(line))?;
    }
    if args.meter {
        meter(summary).iter().try_for_each(|line| print(line))?;
    }
    if args.deaths {
        replay.deaths().flat_map(|death| recap(summary, &death)).try_for_each(|line| print(&line))?;
    }
    out.flush()
}

/// Spells out, as JSON would, whatever could steer a terminal, break a line or turn the text round.
fn plain(line: &str) -> String {
    let mut plain = String::with_capacity(line.len());
    for letter in line.chars() {
        match letter {
            '\0'..='\x1f' | '\x7f'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                plain += &format!("\\u{:04x}", u32::from(letter));
            }
            _ => plain.push(letter),
        }
    }
    plain
}

/// `m:ss.t` from the fight's start.
fn clock(summary: &Summary, tick: u64) -> String {
    let tenths = (summary.seconds_at(tick) * 10.0).round() as u64;
    format!("{}:{:02}.{}", tenths / 600, tenths / 10 % 60, tenths % 10)
}

fn overview(summary: &Summary) -> Vec<String> {
    let Summary { encounter, attempt, room, seed, rules_version, seats, .. } = summary;
    let played = seats.iter().filter(|seat| !seat.players.is_empty()).count();
    let deaths: u64 = seats.iter().map(|seat| u64::from(seat.deaths)).sum();
    let winner = summary.winner.as_ref().map(|side| format!(" by {side}")).unwrap_or_default();
    let mut lines = vec![
        format!(
            "{encounter}, attempt {attempt}: {}{winner} after {}",
            summary.outcome.name(),
            clock(summary, summary.ended)
        ),
        format!("room {room}, seed {seed}, rules version {rules_version}"),
        format!("seats {}, with players {played}, deaths {deaths}", seats.len()),
    ];
    if summary.logged_from > summary.started {
        lines.push(format!("the log lacks the first {}", clock(summary, summary.logged_from)));
    }
    lines
}

/// The most damage first. Players come last on a line, so that no name can pass for a figure.
fn meter(summary: &Summary) -> Vec<String> {
    let seconds = summary.seconds_at(summary.ended);
    let rate = |total: f64| if seconds > 0.0 { total / seconds } else { 0.0 };
    let mut seats: Vec<_> = summary.seats.iter().enumerate().collect();
    seats.sort_by(|(_, one), (_, other)| other.damage.total_cmp(&one.damage));
    let rows = seats.into_iter().map(|(at, seat)| {
        let figures = [seat.damage, rate(seat.damage), seat.healing, rate(seat.healing), seat.taken];
        let figures = figures.map(|figure| format!("{figure:>11.1}")).concat();
        let (role, actor) = (seat.role.as_deref().unwrap_or("-"), seat.actor.as_deref().unwrap_or("-"));
        format!("{at:>4}  {role:<12} {actor:<16}{figures} {:>7}  {}", seat.deaths, seat.players.join(", "))
    });
    let figures = ["damage", "a second", "healing", "a second", "taken"].map(|name| format!("{name:>11}")).concat();
    let head = format!("seat  {:<12} {:<16}{figures}  deaths  players", "role", "actor");
    [String::new(), head].into_iter().chain(rows).collect()
}

fn recap(summary: &Summary, death: &Death) -> Vec<String> {
    let origin = |cause: &Option<String>, source: &Option<String>| {
        let cause = cause.as_deref().unwrap_or("other");
        source.as_ref().map_or_else(|| cause.into(), |source| format!("{cause} ({source})"))
    };
    let seat = summary.seats.iter().find(|seat| seat.actor.as_ref() == Some(&death.victim) && !seat.players.is_empty());
    let players = seat.map(|seat| format!(", played by {}", seat.players.join(", "))).unwrap_or_default();
    let (time, cause) = (clock(summary, death.tick), origin(&death.cause, &death.killer));
    let head = format!("{time}  {} died of {cause}{players}", death.victim);
    let hits = death.hits.iter().map(|hit| {
        let landed = format!("{}{:.1}", if hit.is_heal { '+' } else { '-' }, hit.landed);
        let spare = (hit.amount - hit.landed, if hit.is_heal { "overhealing" } else { "overkill" });
        let notes = [(hit.absorbed, "absorbed"), spare].into_iter().filter(|(amount, _)| *amount > 0.0);
        let notes: String = notes.map(|(amount, what)| format!(", {amount:.1} {what}")).collect();
        format!("  {:>8} {landed:>10}  {}{notes}", clock(summary, hit.tick), origin(&hit.cause, &hit.source))
    });
    [String::new(), head].into_iter().chain(hits).collect()
}
