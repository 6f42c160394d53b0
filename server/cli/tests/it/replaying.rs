//! `ledger replay`, run as a user runs it.

use std::process::Command;
use std::sync::Arc;

use ledger_journal::{Recorder, Replay};
use ledger_lang::{Memory, compile};
use ledger_sim::{Input, Join, Mode, Setup, Sim};
use serde_json::Value;
use tempfile::NamedTempFile;

const CATALOG: &str = "\
pool Life max 20
damage Life
archetype Post
  full Life
archetype Axe
  think 1s
    deal 8 to all others
encounter Chop
  make axe Axe
  seats 1 Stand Post
  lost when count(all others of axe) = 0
";

fn replay() -> Vec<u8> {
    let checked = compile("yard.ledger", &Memory::new([("yard.ledger", CATALOG)]));
    let catalog = checked.value.unwrap_or_else(|| panic!("{}", checked.diagnostics.render(false)));
    let setup = Setup::new(Mode::Encounter(catalog.encounter_named("Chop").unwrap()), 1);
    let (mut sim, mut journal) = (Sim::new(Arc::new(catalog), setup), Vec::new());
    let mut recorder = Recorder::begin("y\u{9b}ard", &sim, &mut journal);
    let join = Input::Join(Join { player: "Ada\x1b[2J\n".into(), ..Join::default() });
    sim.apply(&join);
    sim.run_steps(300);
    assert_eq!(recorder.record(&sim, &[(0, join)], &mut journal), [1]);
    Replay::from_journal(&journal, 1).unwrap().to_bytes()
}

/// The exit code, and all that was printed.
fn run(bytes: &[u8], flags: &str) -> (i32, String) {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_ledger"));
    let output = command.arg("replay").arg(file.path()).args(flags.split_whitespace()).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn a_fight_is_shown_and_verified_with_names_as_text() {
    let (code, text) = run(&replay(), "--meter --deaths --verify");
    assert_eq!(code, 0, "{text}");
    let death = r"Post#2 died of other (Axe#1), played by Ada\u001b[2J\u000a";
    for wanted in ["Chop, attempt 1: lost after", r"room y\u009bard", "20.0       1  Ada", death, "4.0 overkill"] {
        assert!(text.contains(wanted), "{wanted} is not in\n{text}");
    }
    assert!(text.contains("verified: ") && text.chars().all(|letter| letter == '\n' || !letter.is_control()));
}

#[test]
fn the_log_and_the_keyframes_are_json_lines() {
    let lines = |flag| -> Vec<Value> {
        run(&replay(), flag).1.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    };
    assert_eq!(lines("--log").iter().filter(|line| line["event"] == "damage").count(), 3);
    assert_eq!(lines("--keyframes").last().unwrap()["entities"][1]["dead"], true);
}

#[test]
fn a_bad_file_gets_a_reason_and_an_exit_code() {
    let (mut flipped, mut newer) = (replay(), replay());
    flipped[40] ^= 1;
    newer[8] += 1;
    for (bytes, flags, code, reason) in [
        (&flipped[..], "--verify", 1, "not verified: it is damaged"),
        (&flipped, "", 2, "it is damaged"),
        (&newer, "--verify", 2, "use a newer Ledger"),
        (b"hello", "", 2, "not a Ledger replay"),
    ] {
        let (found, text) = run(bytes, flags);
        assert!(found == code && text.contains(reason), "{found}: {text}");
    }
}
