//! `ledger sim`, run as a user runs it.

use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

const CATALOG: &str = "\
pool Life max 20
damage Life
archetype Post
  full Life
archetype Axe
  think 1s
    deal random(1, 9) to all others
encounter Chop
  make post Post
  seats 1 Cutter Axe
  won when post.dead
encounter Idle
  seats 1 Watcher Post
";

fn folder() -> TempDir {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("yard.ledger"), CATALOG).unwrap();
    std::fs::write(folder.path().join("bare.ledger"), "").unwrap();
    folder
}

fn sim(folder: &TempDir, args: &str) -> Output {
    Command::new(env!("CARGO_BIN_EXE_ledger")).current_dir(folder).arg("sim").args(args.split(' ')).output().unwrap()
}

#[track_caller]
fn json(output: Output) -> Value {
    assert!(output.status.success() && output.stderr.is_empty(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn it_prints_json_and_writes_the_page_and_the_log() {
    let folder = folder();
    let report = json(sim(&folder, "yard.ledger --runs 3 --json --html page.html --log log.jsonl --run 2"));
    assert_eq!((report["wins"].as_u64(), report["runs"].as_u64()), (Some(3), Some(3)));
    assert!(report["ticks"].as_u64().unwrap() > 0);
    let read = |name| std::fs::read_to_string(folder.path().join(name)).unwrap();
    assert!(read("page.html").contains(report["state_hash"].as_str().unwrap()));
    assert!(read("log.jsonl").lines().next().unwrap().contains(r#""run":2"#));
}

#[test]
fn the_built_in_raid_is_the_default_and_threads_change_nothing() {
    let [one, two] =
        [1, 2].map(|threads| json(sim(&folder(), &format!("--runs 2 --limit 2s --json --threads {threads}"))));
    assert_eq!((one["seats"].as_u64(), one["undecided"].as_u64()), (Some(40), Some(2)));
    assert_eq!(one, two);
}

#[test]
fn what_cannot_be_done_is_one_line_and_touches_no_file() {
    let folder = folder();
    for (args, expected) in [
        ("bare.ledger", "has no encounter to play"),
        ("yard.ledger --encounter Chip", "no encounter named Chip; it has Chop, Idle"),
        ("yard.ledger --without Watcher", "Chop has no role named Watcher; it has Cutter"),
        ("yard.ledger --encounter Idle", "yard.ledger:13: nobody would play the Watcher seats"),
        ("yard.ledger --runs 0", "runs must be from 1"),
        ("yard.ledger --threads 0", "threads must be from 1"),
        ("yard.ledger --limit 0s", "at least one tick"),
        ("yard.ledger --run 1", "needs --log"),
        ("yard.ledger --runs 2 --run 3 --log new", "there is no run 3"),
        ("yard.ledger --html new --log nowhere/log", "cannot write nowhere/log"),
        ("yard.ledger --html .", "cannot write ."),
        ("yard.ledger --html new --log ./new", "named twice"),
        ("yard.ledger --log yard.ledger", "the command reads that file"),
    ] {
        let output = sim(&folder, args);
        let error = String::from_utf8(output.stderr).unwrap();
        assert_eq!((output.status.code(), output.stdout.len(), error.lines().count()), (Some(2), 0, 1), "{error}");
        assert!(error.contains(expected), "{args}: {error}");
    }
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 2);
    assert_eq!(std::fs::read_to_string(folder.path().join("yard.ledger")).unwrap(), CATALOG);
}

#[test]
fn brains_win_the_dungeon_at_times_and_either_side_of_the_arena_as_often() {
    let report = |game: &str| {
        let path = format!("{}/../../content/{game}/{game}.ledger", env!("CARGO_MANIFEST_DIR"));
        let report = json(
            Command::new(env!("CARGO_BIN_EXE_ledger"))
                .args(["sim", &path, "--runs", "200", "--json"])
                .output()
                .unwrap(),
        );
        assert_eq!((&report["undecided"], &report["faults"]), (&0.into(), &serde_json::json!([])));
        report
    };
    let rate = |report: &Value| report["win_rate"].as_f64().unwrap();
    assert!((0.3..=0.9).contains(&rate(&report("dungeon"))));
    let sides = Vec::from_iter(report("arena")["sides"].as_array().unwrap().iter().map(rate));
    assert!(sides.len() == 2 && sides.iter().all(|side| (0.4..=0.6).contains(side)), "{sides:?}");
}
