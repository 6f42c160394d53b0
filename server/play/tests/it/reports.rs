//! What a run prints.

use crate::*;

#[test]
fn the_closing_line_counts_plays_and_steps() {
    assert_eq!(run_alone("make a Duellist").closing_line(), "✓ 1 play, 1 step, all passing");
    assert_eq!(run_alone("encounter Bout; start").closing_line(), "✓ 1 play, 2 steps, all passing");
    assert_eq!(run("expect a.dead").closing_line(), "✗ 1 play, 3 steps, 1 failing");
}

#[test]
fn no_plays_and_files_with_errors_do_not_pass() {
    assert!(!run_text(CATALOG, "").passed());
    let report = run_text(CATALOG, "play \"x\"\n make a Nobody");
    assert!(!report.passed() && report.to_string().contains("test.play:3"), "{report}");
}

#[test]
fn a_failure_shows_its_place_note_and_only_the_last_events() {
    let found = failure(run(&format!("{} expect b.Health = 1 from R1: far from it", "deal 2 to b as a;".repeat(20))));
    assert_eq!((found.place.as_str(), found.step.as_str()), ("test.play:25", "expect b.Health = 1"));
    assert_eq!(found.note.as_deref(), Some("R1: far from it"));
    assert_eq!(found.events, ["     0t  b took 2 from a"; 10]);
}

#[test]
fn junit_escapes_what_a_designer_wrote() {
    let plays = "play \"a < b & c\"\n make a Duellist\n expect a.Health < 5\nplay \"fine\"\n make a Duellist";
    let xml = run_text(CATALOG, plays).junit().to_string();
    for part in [r#"tests="2" failures="1" errors="0""#, r#"name="a &lt; b &amp; c""#, "expect a.Health &lt; 5"] {
        assert!(xml.contains(part), "{part} is not in {xml}");
    }
}
