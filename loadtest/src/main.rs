//! The `ledger-loadtest` command.

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;
use ledger_loadtest::{Plan, Report, run};

/// One core is enough for these, and a thread more costs the server's machine in wake-ups.
const RAIDS_PER_THREAD: usize = 8;
/// What a shell reports of a command that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

fn main() -> ExitCode {
    let plan = Plan::parse();
    match play(&plan).and_then(|report| print(&plan, &report).map(|()| report.passed())) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            let _ = writeln!(std::io::stderr(), "error: {error}");
            ExitCode::from(2)
        }
    }
}

fn play(plan: &Plan) -> Result<Report, String> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let threads = (plan.raids as usize).div_ceil(RAIDS_PER_THREAD).min(cores);
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(threads).enable_all().build();
    let runtime = runtime.map_err(|error| format!("cannot start: {error}"))?;
    // Ctrl-C cuts a load test short and still reports. Half a fight has nothing to report, so there it just exits.
    let interrupted = async {
        match tokio::signal::ctrl_c().await {
            // A container's first process is not ended by a signal that it leaves alone.
            Ok(()) if plan.one_fight => std::process::exit(INTERRUPTED),
            Ok(()) => {}
            Err(_) => std::future::pending().await,
        }
    };
    runtime.block_on(run(plan, interrupted))
}

fn print(plan: &Plan, report: &Report) -> Result<(), String> {
    let text = match plan.json {
        true => serde_json::to_string_pretty(report).map_err(|error| error.to_string())? + "\n",
        false => report.to_string(),
    };
    std::io::stdout().write_all(text.as_bytes()).map_err(|error| format!("cannot write the report: {error}"))
}
