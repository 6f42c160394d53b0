//! What play files compile to.

use ledger_lang::catalog::*;
use ledger_lang::script::{Command, Expectation, StepKind};
use ledger_lang::{Memory, compile_plays};

use crate::{TOUR_PLAYS, check_plays, only_error, passed};

#[test]
fn a_play_keeps_its_id_its_names_and_its_notes() {
    let script = passed(check_plays(TOUR_PLAYS));
    let play = &script.plays[0];
    assert_eq!((play.id.as_deref(), play.steps.len()), (Some("R-1.2"), 34));
    assert_eq!(play.names.iter().map(|(_, name)| name.as_str()).collect::<Vec<_>>(), ["flag", "s", "e", "landed"]);
    let kinds = || play.steps.iter().map(|step| &step.kind);
    let note = kinds().find_map(|kind| if let StepKind::Expect(_, note) = kind { note.as_deref() } else { None });
    assert_eq!(note, Some("R-1.2: \"twelve\" a point, less hit #1"));
    assert!(kinds().any(|kind| matches!(kind, StepKind::Seed(u64::MAX))));
    assert!(kinds().any(|kind| matches!(kind, StepKind::Advance(45))));
    assert!(kinds().any(|kind| matches!(kind, StepKind::Wait(90))));
    assert!(kinds().any(|kind| matches!(kind, StepKind::Command(_, Command::Plan(_, Some(_))))));
    assert!(kinds().any(|kind| matches!(kind, StepKind::Expect(Expectation::Cue(_, false), _))));
    assert_eq!(script.sources.locate(play.span).to_string(), "game.play:4");
    assert_eq!(script.catalog.sources.files, script.sources.files[..1]);
}

#[test]
fn an_encounter_names_what_it_makes_and_as_turns_a_command_into_a_statement() {
    let script = passed(check_plays(TOUR_PLAYS));
    let play = &script.plays[1];
    assert_eq!(play.encounter, script.catalog.encounter_named("Vigil"));
    let StepKind::Run(Statement { action: Action::Act(_), source: Some(Ent::Named(1)), .. }) = play.steps[2].kind
    else {
        panic!("{:?}", play.steps[2])
    };
}

#[test]
fn the_catalog_is_found_beside_the_play_file() {
    for line in ["catalog ..\\my rules/a-1.ledger # why", "catalog \"../my rules/a-1.ledger\""] {
        let files = Memory::new([("game/plays/a.play", line), ("game/my rules/a-1.ledger", "stat A")]);
        assert_eq!(
            passed(compile_plays("game/plays/a.play", &files)).sources.files[0].path,
            "game/my rules/a-1.ledger"
        );
    }
}

#[test]
fn a_play_file_without_its_catalog_has_one_error() {
    let steps = "play \"x\"\n  make a Nobody";
    assert!(only_error(check_plays(steps)).contains("names no catalog"));
    assert!(only_error(check_plays("")).contains("names no catalog"));
    let missing = only_error(check_plays(&format!("catalog gone.ledger\n{steps}")));
    assert!(missing.contains("cannot read gone.ledger") && missing.contains("game.play:1:9"), "{missing}");
}

#[test]
fn play_files_share_one_catalog_and_not_their_errors_or_cues() {
    let play = |step: &str| format!("catalog ./game.ledger\nplay \"p\"\n  {step}\n");
    let files = ledger_lang::Memory::new([
        ("game.ledger", "stat A".into()),
        ("raises.play", play("cue Gong")),
        ("expects.play", play("expect cue Gong")),
        ("plain.play", play("advance 1s")),
    ]);
    let paths = ["raises.play", "expects.play", "gone.play", "plain.play"].map(String::from);
    let scripts = ledger_lang::compile_play_files(&paths, &files);
    assert_eq!(Vec::from_iter(scripts.iter().map(|script| script.diagnostics.errors())), [0, 1, 1, 0]);
    assert!(std::sync::Arc::ptr_eq(
        &scripts[0].value.as_ref().unwrap().catalog,
        &scripts[3].value.as_ref().unwrap().catalog
    ));
}
