//! The warnings about what is legal but almost certainly a mistake.

use ledger_lang::limits::MAX_ERRORS;
use ledger_lang::{Diagnostics, Linter, Memory, Project};

use crate::check;
use crate::errors::assert_marked;

const SUSPECT: &str = include_str!("texts/suspect.ledger");
const WARD: &str = "\
pool Life max 10
damage Life
effect Ward
  after Heal of holder
effect Spare
archetype Dummy
  full Life
";

fn warnings(text: &str) -> Diagnostics {
    let files = Memory::new([("game.ledger", text)]);
    let mut linter = Linter::new(&files);
    let errors = linter.catalog("game.ledger");
    assert!(errors.is_empty(), "{errors}");
    linter.warnings()
}

/// The count of errors, and the lines that are warned of.
fn together(paths: &[&str]) -> (usize, Vec<u32>) {
    let play = |step: &str| format!("catalog ./ward.ledger\nplay \"p\"\n  make d Dummy\n  {step}\n");
    let files = Memory::new([
        ("ward.ledger", WARD.into()),
        ("game.ledger", "include \"ward.ledger\"\narchetype Monk\n  has Spare".into()),
        ("applies.play", play("apply Ward to d")),
        ("heals.play", play("heal 1 to d")),
        ("wrong.play", play("apply Wart to d")),
    ]);
    let mut linter = Linter::new(&files);
    let check = |path: &&str| if path.ends_with(".play") { linter.plays(path) } else { linter.catalog(path) };
    let errors = paths.iter().map(check).map(|found| found.errors()).sum();
    (errors, linter.warnings().iter().map(|warning| warning.line).collect())
}

#[test]
fn each_suspect_line_is_warned_of_and_no_other() {
    assert_marked(SUSPECT, &warnings(SUSPECT));
}

#[test]
fn compiling_alone_warns_of_nothing() {
    let checked = check(SUSPECT);
    assert!(checked.value.is_some() && checked.diagnostics.is_empty());
}

#[test]
fn a_warning_shows_its_place_its_line_a_caret_and_a_remedy() {
    let expected = "\
warning: the effect `Haste` is never used
 --> game.ledger:1:8
  |
1 | effect Haste
  |        ^^^^^
  |
  = help: `apply` it, or give it to an archetype with `has`, or delete it
";
    assert_eq!(warnings("effect Haste").to_string(), expected);
}

#[test]
fn what_any_of_the_files_uses_is_used() {
    assert_eq!(together(&["ward.ledger"]), (0, vec![3, 4, 5]));
    assert_eq!(together(&["applies.play"]), (0, vec![4, 5]));
    assert_eq!(together(&["ward.ledger", "heals.play"]), (0, vec![3, 5]));
    assert_eq!(together(&["applies.play", "ward.ledger", "heals.play"]), (0, vec![5]));
    assert_eq!(together(&["ward.ledger", "game.ledger"]), (0, vec![3, 4]));
}

#[test]
fn an_error_holds_back_warnings_and_is_told_once() {
    assert_eq!(together(&["ward.ledger", "wrong.play", "./wrong.play"]), (1, vec![]));
}

#[test]
fn warnings_are_bounded() {
    let found = warnings(&(0..=MAX_ERRORS).map(|n| format!("effect E{n}\n")).collect::<String>());
    assert_eq!(found.warnings(), MAX_ERRORS);
    assert!(found.to_string().ends_with("only the first 100 warnings are shown\n"));
}

#[test]
fn a_file_that_another_includes_is_a_part_unless_it_includes_that_one() {
    let include = |path| format!("include \"{path}\"");
    let files = Memory::new([("main", include("part")), ("part", "".into()), ("a", include("b")), ("b", include("a"))]);
    assert_eq!(
        Project::group(&["./part", "main", "a", "b", "gone"], &files),
        ["main", "a", "b", "gone"].map(Project::of_catalog)
    );
}

#[test]
fn a_percentage_is_warned_of_only_where_it_is_plainly_no_amount() {
    let text = "\
stat Power default 10
stat Might = Power * 2
stat Crit default 5%
stat Haste default 1
stat Huge default 900%
pool Life max Might
pool Poise max 1
damage Life
define Bonus = 10%
effect Rage
  Power + 20% #! write `x 1.2`
  Might - Bonus #! write `x (1 - Bonus)`
  cost of Hit - 25% #! write `x 0.75`
  Power + (20%) #! write `x 1.2`
  Power + -20% #! write `x 0.8`
  Power x 120%
  Crit + 20%
  Haste + 20%
  Huge + 20%
  before Damage by holder
    add 50% #! write `scale 1.5`
ability Hit
  deal Power + 20% to holder #! write `* 1.2`
  heal 20% to holder #! not a share of `Life`
  gain Poise 20%
archetype Brute
  full Life Poise
  has Rage
  grants Hit
";
    assert_marked(text, &warnings(text));
}

#[test]
fn the_help_for_a_tag_that_no_hit_has_knows_whether_it_is_carried() {
    for (declaration, help) in [("tags Ice carried", "add `tagged Ice`"), ("tags Ice", "only if the tag is `carried`")]
    {
        let rule = "effect Fur\n  after Damage of holder having Ice\n  every 1s\n    deal 1 to holder\narchetype Yak\n  has Fur";
        let said = warnings(&format!("{declaration}\n{WARD}{rule}")).to_string();
        assert!(said.contains(help) && said.contains("`carried`") == help.contains("carried"), "{said}");
    }
}
