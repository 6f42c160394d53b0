//! `ledger check`, `ledger play` and `ledger pipeline`, run as a user runs them.

use std::process::{Command, Output, Stdio};

use tempfile::TempDir;

const CATALOG: &str = "\
stat Vigour default 10
pool Life max Vigour
damage Life
effect Hide
  before Damage of holder
    scale 50%
archetype Boar
  full Life
  has Hide
";
const PLAYS: &str = "catalog ../wood.ledger\nplay B1 \"Hide halves\"\n make b Boar\n deal 4 to b\n expect b.Life = 8\n";

fn folder() -> TempDir {
    let folder = TempDir::new().unwrap();
    let files = [
        ("wood.ledger", CATALOG.to_owned()),
        ("typo.ledger", CATALOG.replace("has Hide", "has Hyde")),
        ("good/a.play", PLAYS.to_owned()),
        ("good/deeper/b.play", PLAYS.replace("../", "../../").replace("B1", "B2")),
        ("good/.hidden/c.play", "nonsense".to_owned()),
        ("bad/fails.play", PLAYS.replace("= 8", "= 9")),
        ("bad/typo.play", PLAYS.replace("Boar", "Bear")),
        ("none/empty.play", "catalog ../wood.ledger\n".to_owned()),
        ("bare/notes.txt", String::new()),
    ];
    for (path, text) in files {
        let path = folder.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    folder
}

fn ledger(folder: &TempDir, args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ledger"));
    command.current_dir(folder).args(args.split(' '));
    command
}

/// Asserts that a run exits with `code`, and returns its standard output and standard error.
#[track_caller]
fn texts(output: Output, code: i32) -> (String, String) {
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(code), "{out}{err}");
    (out, err)
}

#[track_caller]
fn run(args: &str, code: i32) -> (String, String) {
    texts(ledger(&folder(), args).output().unwrap(), code)
}

#[test]
fn play_searches_folders_and_runs_each_file_once() {
    assert!(run("play good good/a.play", 0).0.ends_with("\n✓ 2 plays, 6 steps, all passing\n"));
}

#[test]
fn a_failing_play_exits_1_and_the_others_still_run() {
    let (out, _) = run("play bad/fails.play good", 1);
    assert!(
        out.contains("fails.play:5: expect b.Life = 9") && out.ends_with("✗ 3 plays, 9 steps, 1 failing\n"),
        "{out}"
    );
}

#[test]
fn a_file_with_errors_exits_2_and_shows_them() {
    for (args, place) in [
        ("play good bad", "typo.play:3:9"),
        ("check bad/typo.play", "typo.play:3:9"),
        ("check wood.ledger typo.ledger", "typo.ledger:9:7"),
        ("pipeline typo.ledger Life", "typo.ledger:9:7"),
    ] {
        let (out, err) = run(args, 2);
        assert!(err.contains(place) && !out.contains('✓'), "{args}: {out}{err}");
    }
}

#[test]
fn check_runs_nothing() {
    assert_eq!(run("check wood.ledger bad/fails.play", 0), ("✓ 2 files, 0 errors, 0 warnings\n".into(), String::new()));
}

#[test]
fn check_searches_folders() {
    assert_eq!(run("check good", 0).0, "✓ 2 files, 0 errors, 0 warnings\n");
}

#[test]
fn fmt_changes_files_once_and_never_with_check() {
    let folder = folder();
    let run = |args, code| texts(ledger(&folder, args).output().unwrap(), code).0;
    assert!(run("fmt --check good wood.ledger", 1).ends_with("b.play\n✗ 3 files, 2 to format\n"));
    assert!(run("fmt good wood.ledger", 0).ends_with("✓ 3 files, 2 formatted\n"));
    assert_eq!(run("fmt --check good", 0), "✓ 2 files, 0 to format\n");
    assert_eq!(std::fs::read_to_string(folder.path().join("good/a.play")).unwrap(), PLAYS.replace("\n ", "\n  "));
}

#[test]
fn filter_picks_by_id_or_title() {
    assert!(run("play good --filter b2", 0).0.ends_with("✓ 1 play, 3 steps, all passing\n"));
    assert!(run("play good --filter HALVES", 0).0.ends_with("✓ 2 plays, 6 steps, all passing\n"));
}

#[test]
fn trace_names_the_rule_and_its_line() {
    let (out, _) = run("play good/a.play --trace", 0);
    assert!(out.contains("4 → 2 by Hide on b") && out.contains("wood.ledger:6: scale 50%"), "{out}");
}

#[test]
fn junit_is_written_whatever_the_outcome() {
    let folder = folder();
    texts(ledger(&folder, "play good bad --junit out.xml").output().unwrap(), 2);
    let xml = std::fs::read_to_string(folder.path().join("out.xml")).unwrap();
    assert!(xml.contains(r#"<testsuites name="plays" tests="4" failures="1" errors="1">"#), "{xml}");
}

#[test]
fn pipeline_lists_the_rules() {
    assert!(run("pipeline wood.ledger Life", 0).0.contains("Hide: Damage of holder (wood.ledger:5)"));
}

#[test]
fn what_cannot_be_done_gets_one_clear_line() {
    for (args, says) in [
        ("play missing.play", "missing.play"),
        ("check missing.ledger", "missing.ledger"),
        ("check bare", "no .ledger or .play file is under bare"),
        ("fmt bare/notes.txt", "neither .ledger nor .play"),
        ("pipeline missing.ledger Life", "missing.ledger"),
        ("pipeline wood.ledger Mana", "no pool named Mana; it has Life"),
        ("play bare", "no .play file is under bare"),
        ("play none", "no plays"),
        ("play good --filter zebra", "zebra"),
        ("play good --junit missing/out.xml", "cannot write missing/out.xml"),
    ] {
        let (_, err) = run(args, 2);
        assert!(err.contains(says) && err.lines().count() == 1, "{args}: {err}");
    }
}

#[test]
fn a_closed_pipe_gets_one_clear_line() {
    for args in ["play good", "check wood.ledger good/a.play", "pipeline wood.ledger Life"] {
        let (_, writer) = std::io::pipe().unwrap();
        let (_, err) = texts(ledger(&folder(), args).stdout(writer).stderr(Stdio::piped()).output().unwrap(), 2);
        assert!(err.starts_with("error: cannot write the output") && err.lines().count() == 1, "{args}: {err}");
    }
}
