//! What a name means when the language has a word that is spelled the same.

use ledger_lang::Memory;
use ledger_lang::catalog::Action;
use ledger_lang::script::StepKind;

use crate::{catalog, check, only_error, passed};

const LIFE: &str = "pool Life max 9\ndamage Life\n";

#[test]
fn a_define_of_a_value_does_not_hide_a_statement() {
    let catalog = catalog(&format!("{LIFE}define heal = 5\nability Mend\n  heal heal to holder"));
    assert!(matches!(catalog.abilities.values().next().unwrap().body[0].action, Action::To(..)));
}

#[test]
fn an_ability_does_not_hide_the_result_of_a_statement() {
    let catalog = catalog("ability stop\n  let stopped = stop");
    assert!(catalog.abilities.values().next().unwrap().body[0].result.is_some());
}

#[test]
fn a_define_does_not_hide_a_hard_property_or_step() {
    let rules = "define range(n)\n  let m = n\ndefine save\n  return\nability Jab\n  range (5)";
    let files = Memory::new([("a.ledger", rules), ("a.play", "catalog a.ledger\nplay \"p\"\n  save")]);
    let script = passed(ledger_lang::compile_plays("a.play", &files));
    let jab = script.catalog.abilities.values().next().unwrap();
    assert!(jab.range.is_some() && jab.body.is_empty());
    assert!(matches!(script.plays[0].steps[0].kind, StepKind::Save));
}

#[test]
fn using_a_hidden_statement_names_the_define() {
    let error = only_error(check(format!("{LIFE}define heal(n)\n  let m = n\nability Mend\n  heal 5 to holder")));
    assert!(error.contains("the catalog's define `heal` hides the built-in statement"), "{error}");
}

#[test]
fn a_define_cannot_replace_the_words_that_make_blocks() {
    assert!(only_error(check("define end\n  return")).contains("`end` is already a statement"));
}
