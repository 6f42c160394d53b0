mod expects;
mod manual;
mod refusals_and_faults;
mod reports;
mod steps;
mod why;

use ledger_play::{Failure, Report, run_text};

const CATALOG: &str = include_str!("duel.ledger");

/// Runs steps, separated by `;`, as one play that begins with two duellists, `a` and `b`.
fn run(steps: &str) -> Report {
    run_alone(&format!("make a Duellist; make b Duellist; {steps}"))
}

fn run_alone(steps: &str) -> Report {
    let report = run_text(CATALOG, &format!("play \"test\"\n {}\n", steps.replace(';', "\n ")));
    assert!(report.unchecked.is_empty(), "{report}");
    report
}

#[track_caller]
fn passes(steps: &str) {
    let report = run(steps);
    assert!(report.passed(), "{report}");
}

#[track_caller]
fn failure(report: Report) -> Failure {
    report.failures().next().cloned().unwrap_or_else(|| panic!("it should have failed:\n{report}"))
}

/// The play fails on this step, with this among its problems.
#[track_caller]
fn fails(steps: &str, step: &str, problem: &str) {
    let failure = failure(run(steps));
    assert!(failure.step == step && failure.problems.iter().any(|line| line.contains(problem)), "{failure}");
}
