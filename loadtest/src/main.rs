//! The `ledger-loadtest` command.

use std::fmt::Display;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};
use ledger_loadtest::{Merge, Plan, ramp, run};
use ledger_text::output::{self, Format};
use serde::Serialize;

/// A thousand replicas are far larger than any cache, and this keeps them dense and in huge pages.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// One core is enough for this many bots, and each extra thread costs the server's machine wake-ups.
const BOTS_PER_THREAD: usize = 320;
const RAID_SEATS: usize = 40;
/// The exit code that a shell reports for a command that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

fn main() -> ExitCode {
    let command = Plan::command().subcommand(Merge::command().name("merge"));
    let arguments = command.subcommand_negates_reqs(true).args_conflicts_with_subcommands(true).get_matches();
    let has_passed = match arguments.subcommand() {
        Some((_, arguments)) => merge(&Merge::from_arg_matches(arguments).unwrap_or_else(|error| error.exit())),
        None => play(&Plan::from_arg_matches(&arguments).unwrap_or_else(|error| error.exit())),
    };
    match has_passed {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            let _ = writeln!(std::io::stderr(), "error: {error}");
            ExitCode::from(2)
        }
    }
}

/// Returns whether every run passed.
fn merge(merge: &Merge) -> Result<bool, String> {
    let report = merge.run()?;
    print(merge.json, &report).map(|()| report.passed())
}

/// Returns whether the run passed.
fn play(plan: &Plan) -> Result<bool, String> {
    // Each bot has a socket. If the limit cannot be raised, those that get none are reported.
    rlimit::increase_nofile_limit(u64::MAX).ok();
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let raids = if plan.ramp { plan.max_raids.unwrap_or(u32::MAX) } else { plan.raids };
    // Only the server knows how many seats a named encounter has.
    let players = plan.players.map(|players| players as usize).or(plan.encounter.is_none().then_some(RAID_SEATS));
    let threads =
        players.map_or(cores, |it| it.saturating_mul(raids as usize).div_ceil(BOTS_PER_THREAD).clamp(1, cores));
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(threads).enable_all().build();
    let runtime = runtime.map_err(|error| format!("cannot start: {error}"))?;
    // Ctrl-C cuts a load test short and still reports. Half a fight has nothing to report, so there it just exits.
    let interrupted = async {
        match tokio::signal::ctrl_c().await {
            // The first process of a container ignores a signal that it does not handle, so this exits explicitly.
            Ok(()) if plan.one_fight => std::process::exit(INTERRUPTED),
            Ok(()) => {}
            Err(_) => std::future::pending().await,
        }
    };
    if !plan.ramp {
        let report = runtime.block_on(run(plan, interrupted))?;
        return print(plan.json, &report).map(|()| report.passed());
    }
    // The path is checked before minutes are spent on a ramp.
    if let Some(path) = &plan.chart {
        let inputs = [&plan.ca].into_iter().chain(&plan.token_key).chain(&plan.tactics);
        output::check(path, Format { extension: "svg", start: "<svg" }, inputs).map_err(|it| unwritable(path, &it))?;
    }
    let report = runtime.block_on(ramp(plan, interrupted))?;
    let printed = print(plan.json, &report);
    // An earlier chart is not overwritten by an empty one.
    if let Some(path) = plan.chart.as_ref().filter(|_| !report.stages.is_empty()) {
        std::fs::write(path, report.chart()).map_err(|error| unwritable(path, &error))?;
    }
    printed.map(|()| report.passed())
}

fn unwritable(path: &Path, error: &std::io::Error) -> String {
    format!("cannot write {}: {error}", path.display())
}

fn print(is_json: bool, report: &(impl Serialize + Display)) -> Result<(), String> {
    let text = match is_json {
        true => serde_json::to_string_pretty(report).map_err(|error| error.to_string())? + "\n",
        false => report.to_string(),
    };
    std::io::stdout().write_all(text.as_bytes()).map_err(|error| format!("cannot write the report: {error}"))
}
