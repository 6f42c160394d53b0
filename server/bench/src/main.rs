//! `make bench`: each figure beside its baseline. `docs/operators/performance.md` has the method.

mod figure;
mod path;
mod playback;
mod raid;
mod replicate;
mod server;
mod tick;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, ValueEnum};
use ledger_text::output::{self, Format};

use crate::figure::Figure;
use crate::raid::Raid;

type Outcome<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Measures Ledger beside its baselines. The programs that it starts must lie beside it, as `make bench` leaves them.
#[derive(Parser)]
struct Args {
    /// What to measure [default: all]
    groups: Vec<Group>,
    /// How many times each pair is run
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..))]
    rounds: u16,
    /// Where to write the figures as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// A map of the Moving AI benchmarks, for `path`
    #[arg(long, value_name = "FILE", requires = "scenarios")]
    map: Option<PathBuf>,
    /// That map's scenarios, with their lengths at any angle
    #[arg(long, value_name = "FILE", requires = "map")]
    scenarios: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Group {
    /// tick
    Tick,
    /// growth
    Growth,
    /// world_tick
    World,
    /// path
    Path,
    /// replicate_cpu and replicate_bytes
    Replicate,
    /// server_cpu, server_memory and paced_cpu, with latency
    Server,
    /// crowd_bytes and crowd_cpu
    Crowd,
    /// threads
    Threads,
}

fn main() -> ExitCode {
    let args = Args::parse();
    let thread = std::thread::Builder::new().stack_size(ledger_sim::limits::STACK_BYTES);
    match thread.spawn(move || run(&args)).map(|thread| thread.join()) {
        Ok(Ok(Ok(()))) => return ExitCode::SUCCESS,
        Ok(Ok(Err(error))) => eprintln!("error: {error}"),
        Ok(Err(_)) => {}
        Err(error) => eprintln!("error: {error}"),
    }
    ExitCode::FAILURE
}

fn run(args: &Args) -> Outcome<()> {
    if let Some(path) = &args.json {
        let checked = output::check(path, Format { extension: "json", start: "{" }, None::<PathBuf>);
        checked.map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    }
    // Each client has a socket.
    rlimit::increase_nofile_limit(u64::MAX)?;
    let (raid, rounds) = (Raid::standard()?, args.rounds.into());
    println!("The standard raid, {} steps to the hash {:016x}: {}", raid.steps.len(), raid.last_hash, raid.counts);
    let mut figures: Vec<Figure> = Vec::new();
    for group in Group::value_variants().iter().filter(|it| args.groups.is_empty() || args.groups.contains(it)) {
        let measured = match group {
            Group::Tick => tick::tick(&raid, rounds)?,
            Group::Growth => tick::growth(&raid, rounds)?,
            Group::World => tick::world_tick(&raid, rounds)?,
            Group::Path => match args.map.as_ref().zip(args.scenarios.as_ref()) {
                Some((map, scenarios)) => path::measure(map, scenarios, rounds)?,
                None => {
                    println!("path            not measured, since it needs --map and --scenarios");
                    continue;
                }
            },
            Group::Replicate => replicate::measure(&raid, rounds)?,
            Group::Server => server::measure(&raid, rounds)?,
            Group::Threads => server::threads(rounds)?,
            Group::Crowd => server::crowd(&raid, rounds)?,
        };
        measured.iter().for_each(|figure| println!("{figure}"));
        figures.extend(measured);
        if let Some(path) = &args.json {
            std::fs::write(path, figure::json(&figures)).map_err(|error| format!("{}: {error}", path.display()))?;
        }
    }
    Ok(())
}
