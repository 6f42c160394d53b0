//! Every kind of expect can pass and can fail, and says what it found.

use crate::*;

/// After `steps`, `right` is met, and each of `wrong` fails with `found` among its problems.
#[track_caller]
fn assert_passes_and_fails(steps: &str, right: &str, wrong: &[&str], found: &str) {
    passes(&format!("{steps}; expect {right}"));
    for wrong in wrong {
        fails(&format!("{steps}; expect {wrong}"), &format!("expect {wrong}"), found);
    }
}

#[test]
fn comparisons() {
    let wrong = ["b.Health = 91", "b.Health != 90", "b.Health < 90", "b.Health > 90", "not b.Health <= 90"];
    assert_passes_and_fails("act a Jab at b", "b.Health = 90", &wrong, "b.Health is 90, but should");
    assert_passes_and_fails(
        "set rival b on a",
        "a.rival = b",
        &["a.rival = a", "a.rival = none"],
        "a.rival is b, but should be",
    );
    assert_passes_and_fails("deal 100 to b", "b.dead", &["not b.dead"], "b.dead is true");
    assert_passes_and_fails(
        "set base Tally 0.1 on a",
        "a.Tally + 0.2 = 0.3",
        &["a.Tally + 0.2 = 0.300001"],
        "is 0.3, but",
    );
}

#[test]
fn effects() {
    assert_passes_and_fails("apply Parrying to a", "a has Parrying", &["a lacks Parrying"], "a has Parrying");
    assert_passes_and_fails("apply Parrying to a", "b lacks Parrying", &["b has Parrying"], "b has no effects");
    let steps = "apply Parrying to a; advance 0.5s";
    assert_passes_and_fails(
        steps,
        "a remaining Parrying = 90t",
        &["a remaining Parrying = 2s"],
        "1.5s (90t), but should be 2s (120t)",
    );
}

#[test]
fn verdicts() {
    assert_passes_and_fails("act a Jab at b", "done", &["queued", "refused Busy"], "found:    done");
    assert_passes_and_fails("act a Jab at b; advance 55t; act a Jab at b", "queued", &["done"], "found:    queued");
    let wrong = ["done", "refused Busy", "refused Requires \"other\""];
    assert_passes_and_fails(
        "act a Taunt",
        "refused Requires \"not hurt yet\"",
        &wrong,
        "refused Requires \"not hurt yet\"",
    );
    fails("expect done", "expect done", "no command yet");
}

#[test]
fn running_casts() {
    let wrong = ["a idle", "a active Feint", "a active Lunge elapsed 11t", "a active Lunge remaining 49t"];
    let right = "a active Lunge elapsed 10t remaining 50t";
    assert_passes_and_fails("act a Lunge at b; advance 10t", right, &wrong, "active Lunge elapsed 10t remaining 50t");
    assert_passes_and_fails("act a Jab at b", "a idle", &["a active Jab"], "found:    idle");
}

#[test]
fn ended_casts() {
    let wrong = ["a finished Feint", "a stopped Lunge Cancelled"];
    assert_passes_and_fails("act a Lunge at b; advance 1s", "a finished Lunge", &wrong, "found:    finished Lunge");
    let wrong = ["a finished Fumble", "a stopped Fumble Cancelled", "a stopped Fumble Failed \"other\""];
    assert_passes_and_fails(
        "act a Fumble; advance 1t",
        "a stopped Fumble Failed \"dropped it\"",
        &wrong,
        "Failed \"dropped it\"",
    );
    fails("expect a finished Lunge", "expect a finished Lunge", "no cast has ended");
}

#[test]
fn timelines() {
    let steps = "act a Feint; plan a Feint; plan a Feint; plan a Feint; advance 1t";
    let wrong = ["a timeline empty", "a timeline Feint 3t, Feint 3t, Feint 3t, Feint 3t", "a timeline Feint 2t"];
    assert_passes_and_fails(
        steps,
        "a timeline Feint 2t, Feint 3t, Feint 3t, Feint 3t",
        &wrong,
        "Feint 2t, Feint 3t, Feint 3t, Feint 3t",
    );
    assert_passes_and_fails(
        steps,
        "b sees a Feint, Feint",
        &["b sees a nothing", "b sees a Feint"],
        "found:    Feint, Feint",
    );
    assert_passes_and_fails("plan a Feint", "a spots 0t 1t 2t 3t", &["a spots 0t 3t"], "found:    0t, 1t, 2t, 3t");
    let wrong = ["a dropped Taunt Busy", "a dropped Jab Requires"];
    assert_passes_and_fails(
        "plan a Taunt; advance 1t",
        "a dropped Taunt Requires",
        &wrong,
        "found:    dropped Taunt Requires",
    );
    fails("expect a dropped Jab Busy", "expect a dropped Jab Busy", "nothing dropped");
}

#[test]
fn cues_last_until_the_next_step_that_is_no_expect() {
    assert_passes_and_fails(
        "deal 1 to a; act a Taunt; expect done",
        "cue Jeer",
        &["no cue Jeer"],
        "found:    cue Jeer",
    );
    assert_passes_and_fails("deal 1 to a; act a Taunt; advance 1t", "no cue Jeer", &["cue Jeer"], "found:    no cue");
}

#[test]
fn time() {
    assert_passes_and_fails("control a", "time running", &["time held"], "found:    time running");
    assert_passes_and_fails("control a; set base Paused 1 on a", "time held", &["time running"], "found:    time held");
}

#[test]
fn encounters() {
    assert!(run_alone("encounter Bout; expect encounter waiting; start; expect encounter running").passed());
    assert_eq!(failure(run_alone("encounter Bout; start; expect encounter won")).problems[0], "found:    running");
}

#[test]
fn each_failing_comparison_is_shown_and_no_other() {
    let found = failure(run("deal 5 to b; expect a.Health < b.Health and a.Tally = 0 and b.Tally >= 2"));
    let problems = ["a.Health is 100, but should be less than 95 (b.Health)", "b.Tally is 0, but should be at least 2"];
    assert_eq!(found.problems, problems);
}

#[test]
fn a_condition_is_evaluated_once_and_only_as_far_as_it_needs() {
    let found = failure(run("dice 3 5; expect sum(roll(1, 6)) = 5"));
    assert_eq!(found.problems, ["the left side is 3, but should be 5"]);
    passes("expect a.Zero = 0 or 1 / a.Zero = 1");
}
