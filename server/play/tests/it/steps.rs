//! The steps that are not expects.

use crate::*;

#[test]
fn scripted_dice_are_rolled_in_order_and_must_all_be_used() {
    passes("dice 1 2; save; dice 3 4; act a Gamble; expect a.Tally = 3; act a Gamble; expect a.Tally = 10");
    fails("dice 1 2 5 6; act a Gamble", "dice 1 2 5 6", "dice left over: 5, 6");
}

#[test]
fn a_seed_repeats_its_draws() {
    passes("seed 7; let x = random(0, 1); seed 7; expect random(0, 1) = x; seed 8; expect random(0, 1) != x");
}

#[test]
fn names_and_casts_outlast_a_save() {
    passes("act a Lunge at b; advance 59t; save; expect b.Health = 100; advance 1t; expect b.Health = 70");
}

#[test]
fn each_play_has_a_fresh_room() {
    let play = "play \"x\"\n make a Duellist\n expect count(all others of a) = 0 and elapsed() = 0t\n advance 1s\n";
    assert_eq!(run_text(CATALOG, &play.repeat(2)).closing_line(), "✓ 2 plays, 6 steps, all passing");
}

#[test]
fn wait_obeys_held_time_and_advance_does_not() {
    passes("control a; wait 1s; expect elapsed() = 1s; set base Paused 1 on a; wait 1s; expect elapsed() = 1s");
    passes("control a; set base Paused 1 on a; advance 10h; expect elapsed() = 10h");
}

#[test]
fn names_follow_an_encounter_through_its_reset() {
    let steps = "encounter Bout; join c Challenger; start; deal 5 to c; deal 100 to champion; advance 1t
        expect encounter won; advance 2s; expect c.Health = 100; act c Jab at champion; expect champion.Health = 90";
    let report = run_alone(steps);
    assert!(report.passed(), "{report}");
}

#[test]
fn a_step_that_cannot_be_done_fails_the_play() {
    let full = failure(run_alone("encounter Bout; join c Challenger; join d Challenger"));
    assert_eq!(full.problems, ["no Challenger seat is free"]);
    assert_eq!(failure(run_alone("encounter Bout; start; deal 100 to champion; start")).step, "start");
    fails("let c = a.rival; act c Feint", "act c Feint", "c is none");
    fails("despawn b; expect b idle", "expect b idle", "b has been despawned");
}
