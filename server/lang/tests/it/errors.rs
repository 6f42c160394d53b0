//! In the texts, `#! words` says that its line has an error with those words in its message, remedy or note.

use ledger_lang::{Diagnostics, Severity};

use crate::{check, check_plays, only_error};

#[track_caller]
pub fn assert_marked(text: &str, diagnostics: &Diagnostics) {
    let mut faults = Vec::new();
    for (line, number) in text.lines().zip(1..) {
        let expected: Vec<_> = line.split("#!").skip(1).map(str::trim).collect();
        let here = diagnostics.iter().filter(|item| item.line == number);
        let found: Vec<_> = here.map(|item| format!("{} {:?} {:?}", item.message, item.help, item.note)).collect();
        let matched = |(found, expected): (&String, &&str)| found.replace('\\', "").contains(expected);
        if found.len() != expected.len() || !found.iter().zip(&expected).all(matched) {
            faults.push(format!("line {number}: expected {expected:?}, found {found:?}"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn each_line_that_is_badly_written_has_one_error() {
    let text = include_str!("texts/wrong_syntax.ledger");
    assert_marked(text, &check(text).diagnostics);
}

#[test]
fn names_types_and_context_are_checked() {
    let text = include_str!("texts/wrong_meaning.ledger");
    assert_marked(text, &check(text).diagnostics);
}

#[test]
fn plays_are_checked() {
    let text = include_str!("texts/wrong.play");
    assert_marked(text, &check_plays(text).diagnostics);
}

#[test]
fn an_error_shows_its_place_its_line_a_caret_and_a_remedy() {
    let checked = check("effect Étourdi\n  keep é = 1\n  Vitesse x 2\nstat Vitese\n");
    let item = checked.diagnostics.iter().next().unwrap();
    assert_eq!((item.severity, item.path.as_str(), item.line, item.column), (Severity::Error, "game.ledger", 3, 3));
    assert!(checked.diagnostics.render(true).contains('\u{1b}'));
    let expected = "\
error: there is no stat named `Vitesse`
 --> game.ledger:3:3
  |
3 |   Vitesse x 2
  |   ^^^^^^^
  |
  = help: did you mean `Vitese`?
";
    assert_eq!(only_error(checked), expected);
}

#[test]
fn a_hit_needs_a_damage_pool() {
    assert!(only_error(check("ability Jab\n  deal 1 to holder")).contains("add the line `damage Pool`"));
}

#[test]
fn an_inherited_line_that_does_not_fit_names_the_child() {
    let text = "ability Aimed\n  target one any\n  stop target\nability Placed\n  is Aimed\n  target point";
    assert!(only_error(check(text)).contains("inherited by `Placed` at game.ledger:4"));
}
