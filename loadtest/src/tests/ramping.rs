//! A ramp's decisions, on made-up stages.

use clap::Parser;

use crate::ramp::policy::{Next, RampPolicy};
use crate::{GeneratorLimit, GeneratorLoad, Latency, Outcome, Plan, RampReport, RampStage, Reason};

const POLICY: RampPolicy = RampPolicy { bound_ms: 20.0, first: 1, ceiling: 30, is_loopback: true };

fn p99(p99: f64) -> Latency {
    Latency { p50: p99 / 2.0, p99, max: p99 }
}

/// Makes a stage in which the load generator is not the limit.
fn stage(latency: f64) -> RampStage {
    let generator = GeneratorLoad { threads: 2, busy: 0.3, lag_ms: p99(2.0), machine_busy: Some(0.5) };
    RampStage {
        duration_s: 5.0,
        fighting: 1.0,
        verdicts: 500,
        latency_ms: p99(latency),
        generator,
        ..RampStage::default()
    }
}

fn loaded(latency: f64, busy: f64, lag: f64, machine: f64) -> RampStage {
    let generator = GeneratorLoad { threads: 2, busy, lag_ms: p99(lag), machine_busy: Some(machine) };
    RampStage { generator, ..stage(latency) }
}

/// The server takes at most `rooms`.
fn run_ramp(policy: RampPolicy, rooms: u32, mut measure: impl FnMut(u32) -> RampStage) -> RampReport {
    let (mut stages, mut blocked) = (Vec::new(), None);
    loop {
        match policy.next(&stages, blocked) {
            Next::Stop(reason) => return RampReport::new(&policy, stages, reason, None, Vec::new()),
            Next::Measure(wanted) => {
                blocked = blocked.or((wanted > rooms).then_some(Reason::ServerFull));
                let raids = wanted.min(rooms);
                let mut stage = RampStage { raids, clients: u64::from(raids) * 40, ..measure(raids) };
                policy.judge(&mut stage);
                stages.push(stage);
            }
        }
    }
}

fn raids(report: &RampReport) -> Vec<u32> {
    report.stages.iter().map(|stage| stage.raids).collect()
}

fn conclusion(report: &RampReport) -> (u32, bool, Reason) {
    (report.conclusion.raids, report.conclusion.at_least, report.conclusion.reason)
}

#[test]
fn a_stage_that_is_over_twice_ends_it() {
    let report = run_ramp(POLICY, 99, |raids| stage(if raids > 9 { 20.1 } else { 20.0 }));
    assert_eq!(raids(&report), [1, 2, 3, 4, 5, 7, 9, 12, 12]);
    assert_eq!(conclusion(&report), (9, false, Reason::Bound));
    assert!(report.passed() && report.to_string().contains("holds 9 raids (360 clients)"), "{report}");
}

#[test]
fn a_noisy_stage_only_shortens_the_next_step() {
    let mut noise = Some(90.0);
    let report = run_ramp(POLICY, 99, |raids| stage(noise.take_if(|_| raids == 9).unwrap_or(17.0)));
    assert_eq!(raids(&report)[6..], [9, 9, 10, 13, 17, 22, 28, 30]);
    assert_eq!(conclusion(&report), (30, true, Reason::Ceiling));
}

#[test]
fn the_generator_is_blamed_only_on_evidence() {
    use GeneratorLimit::*;
    for (over, is_loopback, limit) in [
        (loaded(40.0, 0.95, 2.0, 0.5), false, Some(Busy)),
        (loaded(40.0, 0.5, 2.0, 0.97), true, Some(SharedCores)),
        (loaded(40.0, 0.5, 2.0, 0.97), false, None),
        (loaded(40.0, 0.05, 2.0, 0.97), true, None),
        (loaded(40.0, 0.5, 15.0, 0.5), false, Some(Late)),
        (loaded(400.0, 0.5, 15.0, 0.5), true, None),
        (loaded(20.5, 0.5, 2.0, 0.5), true, None),
    ] {
        let report =
            run_ramp(
                RampPolicy { is_loopback, ..POLICY },
                99,
                |raids| if raids > 2 { over.clone() } else { stage(9.0) },
            );
        assert_eq!(report.conclusion.generator_limit, limit, "{report}");
        assert_eq!(report.to_string().contains("at least 2 raids"), limit.is_some(), "{report}");
        assert_eq!(report.chart().contains("url(#hatch)"), limit.is_some());
    }
}

#[test]
fn a_full_server_is_a_result_unless_the_generator_crowded_it() {
    let report = run_ramp(POLICY, 6, |_| stage(17.0));
    assert!(report.passed() && conclusion(&report) == (6, false, Reason::ServerFull), "{report}");
    assert_eq!(conclusion(&run_ramp(POLICY, 6, |_| loaded(17.0, 0.5, 2.0, 0.97))), (6, true, Reason::ServerFull));
}

#[test]
fn a_stage_without_fights_or_verdicts_is_never_held() {
    for idle in [RampStage { fighting: 0.5, ..stage(9.0) }, RampStage { verdicts: 0, ..stage(0.0) }] {
        let report = run_ramp(POLICY, 99, |raids| if raids > 1 { idle.clone() } else { stage(9.0) });
        assert_eq!(raids(&report), [1, 2, 2, 2, 2]);
        assert!(!report.passed() && conclusion(&report) == (1, true, Reason::NoFights), "{report}");
    }
}

#[test]
fn a_stalled_room_is_over_however_quick_the_rest() {
    let report = run_ramp(POLICY, 99, |_| RampStage { unanswered: 40, ..stage(9.0) });
    assert_eq!((report.stages[0].outcome, conclusion(&report)), (Outcome::Over, (0, false, Reason::Bound)));
}

#[test]
fn any_figures_make_a_chart() {
    for (bound_ms, latency) in [(20.0, 0.0), (1e-6, 0.01), (1e-6, 3.6e6), (1e15, 17.0)] {
        let policy = RampPolicy { bound_ms, ..POLICY };
        let empty = RampReport::new(&policy, Vec::new(), Reason::Interrupted, None, Vec::new());
        for chart in [run_ramp(policy, 3, |_| stage(latency)).chart(), empty.chart()] {
            assert!(chart.ends_with("</svg>\n") && !chart.contains("NaN") && !chart.contains("inf"), "{chart}");
        }
    }
}

#[test]
fn flags_that_do_not_go_together_are_named() {
    let check = |flags: &str| {
        let words = "ledger-loadtest --server 127.0.0.1:1 --ca none".split(' ').chain(flags.split(' '));
        Plan::try_parse_from(words).map_err(|error| error.to_string())?.check()
    };
    assert_eq!(check("--ramp --raids 3 --max-raids 3 --delay 50ms --bound 150ms --chart a.svg"), Ok(()));
    for (flags, says) in [
        ("--chart a.svg", "--chart needs --ramp"),
        ("--one-fight --bound 1s", "--bound needs --ramp"),
        ("--max-raids 2", "--max-raids needs --ramp"),
        ("--ramp --one-fight", "cannot be used with"),
        ("--ramp --churn", "cannot be used with"),
        ("--ramp --stand-in", "cannot be used with"),
        ("--ramp --misbehaving 5%", "cannot be used with"),
        ("--ramp --raids 3 --max-raids 2", "more than --max-raids"),
        ("--ramp --delay 50ms", "longer --bound"),
        ("--ramp --bound 0s", "longer than nothing"),
    ] {
        let error = check(flags).unwrap_err();
        assert!(error.contains(says), "{error}");
    }
}
