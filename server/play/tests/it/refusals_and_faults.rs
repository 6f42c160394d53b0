//! Refusals and faults fail a play unless the next step expects them.

use crate::*;

#[test]
fn a_refusal_must_be_expected_at_once() {
    passes("act a Taunt; expect refused Requires; expect a.Health = 100");
    fails("act a Taunt", "act a Taunt", "refused Requires \"not hurt yet\"");
    fails("act a Taunt; expect a.Health = 100; expect refused Requires", "act a Taunt", "does not expect");
    fails("cancel a; expect fault", "cancel a", "refused Idle");
}

#[test]
fn a_queued_act_need_not_be_expected() {
    passes("act a Jab at b; advance 55t; act a Jab at b; advance 10t; expect b.Health = 80");
}

#[test]
fn a_fault_must_be_expected_at_once_and_names_its_line() {
    passes("act a Divide; expect fault; expect done");
    let line = CATALOG.lines().position(|line| line.contains("Tally 1 / Zero")).unwrap() + 1;
    fails("act a Divide", "act a Divide", &format!("division by zero (test.ledger:{line}: gain base Tally 1 / Zero)"));
    fails("act a Divide; expect done; expect fault", "act a Divide", "division by zero");
    fails("plan a Divide; advance 1s", "advance 1s", "division by zero");
    fails("expect 1 / a.Zero = 0", "expect 1 / a.Zero = 0", "division by zero");
}

#[test]
fn only_the_step_before_can_meet_expect_fault() {
    fails("act a Jab at b; expect fault", "expect fault", "no fault");
    fails("act a Divide; expect fault; advance 1t; expect fault", "expect fault", "no fault");
    fails("act a Divide; expect fault; expect done; expect fault", "expect fault", "no fault");
}

#[test]
fn an_act_refused_fault_is_met_by_either_expect_or_both() {
    for expects in ["fault", "refused Fault", "fault; expect refused Fault", "refused Fault; expect fault"] {
        passes(&format!("act a Misjudge; expect {expects}"));
    }
    fails("act a Misjudge", "act a Misjudge", "division by zero");
}

#[test]
fn a_fault_cannot_hide_among_many_events() {
    let flood =
        "ability Flood\n repeat 200000\n  heal 1 to holder\n end\narchetype Spring\n is Duellist\n grants Flood";
    let report = run_text(&format!("{CATALOG}\n{flood}"), "play \"x\"\n make s Spring\n act s Flood\n expect done");
    assert_eq!(failure(report).step, "act s Flood");
}
