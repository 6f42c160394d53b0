mod catalogs;
mod errors;
mod files;
mod format;
mod keywords;
mod limits;
mod maps;
mod never_panics;
mod overrides;
mod pipeline;
mod plays;
mod sheets;
mod warnings;

use ledger_lang::{Catalog, Checked, Memory, Script};

/// A catalog that uses every form of the language.
const TOUR: &str = include_str!("texts/tour.ledger");
const TOUR_PLAYS: &str = include_str!("texts/tour.play");

fn check(text: impl Into<Vec<u8>>) -> Checked<Catalog> {
    ledger_lang::compile("game.ledger", &Memory::new([("game.ledger", text)]))
}

fn check_plays(text: &str) -> Checked<Script> {
    ledger_lang::compile_plays("game.play", &Memory::new([("game.play", text), ("tour.ledger", TOUR)]))
}

#[track_caller]
fn passed<T>(checked: Checked<T>) -> T {
    checked.into_result().unwrap_or_else(|diagnostics| panic!("{diagnostics}"))
}

#[track_caller]
fn catalog(text: &str) -> Catalog {
    passed(check(text))
}

/// Asserts that there is exactly one error, and returns it with its help.
#[track_caller]
fn only_error<T>(checked: Checked<T>) -> String {
    assert!(checked.value.is_none());
    assert_eq!(checked.diagnostics.errors(), 1, "{}", checked.diagnostics);
    checked.diagnostics.to_string()
}
