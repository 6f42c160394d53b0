//! The examples of the manuals and the README.

use ledger_lang::{Memory, compile};
use ledger_play::{Options, Report, run_file};

const MANUAL: &str = include_str!("../../../../docs/designers/plays.md");

fn blocks(kind: &str) -> Vec<&'static str> {
    blocks_of(MANUAL, kind)
}

/// The text of each fenced block of this kind.
fn blocks_of(page: &'static str, kind: &str) -> Vec<&'static str> {
    let fenced = page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    let found: Vec<_> = fenced.filter(|(label, _)| *label == kind).map(|(_, text)| text).collect();
    assert!(!found.is_empty(), "the manual has no {kind} block");
    found
}

fn run(plays: &str, trace: bool) -> Report {
    let catalog = blocks("ledger").concat();
    let mut options = Options::default();
    options.trace = trace;
    let files = Memory::new([("tower.ledger", catalog.as_str()), ("tower.play", plays)]);
    run_file("tower.play", &files, &options)
}

#[test]
fn its_plays_pass() {
    let report = run(&blocks("play").concat(), false);
    assert!(report.passed(), "{report}");
}

#[test]
fn its_outputs_are_what_is_printed() {
    let printed = |plays: &str, trace| format!("tower.play\n{}\n", run(plays, trace));
    let first = blocks("play")[0];
    assert_eq!(printed(first, false), blocks("text passing")[0]);
    assert_eq!(printed(&first.replace("= 80", "= 75"), false), blocks("text failing")[0]);
    let trace = printed(first, true);
    let unindented = |text: &str| text.lines().map(str::trim).collect::<Vec<_>>().join("\n");
    assert!(unindented(&trace).contains(&unindented(blocks("text trace")[0])), "{trace}");
    let all = printed(&blocks("play").concat(), false);
    assert!(unindented(&all).contains(&unindented(blocks("text why")[0])), "{all}");
}

#[test]
fn the_language_manuals_examples_compile_together() {
    let page = include_str!("../../../../docs/designers/language.md");
    let (catalog, sheets) = (blocks_of(page, "ledger").join("\n"), blocks_of(page, "csv"));
    let files = [("manual.ledger", &*catalog), ("levels.csv", sheets[0]), ("chart.csv", sheets[1])];
    let checked = compile("manual.ledger", &Memory::new(files));
    assert!(checked.value.is_some(), "{}", checked.diagnostics);
}

#[test]
fn the_readmes_play_passes() {
    let [catalog, plays] =
        ["ledger", "play"].map(|kind| blocks_of(include_str!("../../../../README.md"), kind).concat());
    let files = Memory::new([("my.ledger", catalog), ("my.play", plays)]);
    let report = run_file("my.play", &files, &Options::default());
    assert!(report.passed(), "{report}");
}
