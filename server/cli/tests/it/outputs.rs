//! No command writes over a file of the user's own.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

const RULES: &str = "
pool Life max 9
damage Life
archetype Post
  full Life
  think 1s
    deal 1 to all others
encounter Wait
  seats 1 Guard Post
";
const PLAY: &str = "catalog main.ledger\nplay \"it stands\"\n make p Post\n";
/// The included files have the extensions of reports, so that only their being read can protect them.
const FILES: [(&str, &str); 9] = [
    ("main.ledger", "include \"rules.xml\"\ninclude \"more.html\"\ninclude \"empty\"\n"),
    ("rules.xml", RULES),
    ("more.html", "stat Luck\n"),
    ("empty", ""),
    ("a.play", PLAY),
    ("b.play", PLAY),
    ("new.play", ""),
    ("other.ledger", RULES),
    ("notes.txt", "Remember the milk.\n"),
];

fn folder() -> TempDir {
    let folder = TempDir::new().unwrap();
    FILES.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    folder
}

fn ledger(folder: &Path, args: &str) -> (Option<i32>, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_ledger")).current_dir(folder).args(args.split(' ')).output().unwrap();
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

const COMMANDS: [&str; 3] =
    ["play b.play --junit", "sim main.ledger --runs 1 --limit 1s --html", "sim main.ledger --runs 1 --limit 1s --log"];

#[test]
fn no_report_replaces_a_source_or_any_other_file_under_any_name() {
    let folder = folder();
    let (folder, mut names) = (folder.path(), FILES.map(|(name, _)| name).to_vec());
    fs::create_dir(folder.join("sub")).unwrap();
    names.push("sub/../rules.xml");
    for link in ["hard.xml", "hard.html", "hard.jsonl"] {
        fs::hard_link(folder.join("main.ledger"), folder.join(link)).unwrap();
        names.push(link);
    }
    #[cfg(unix)]
    for (link, target) in [("soft.xml", "a.play"), ("soft.html", "notes.txt"), ("soft.jsonl", "empty")] {
        std::os::unix::fs::symlink(target, folder.join(link)).unwrap();
        names.push(link);
    }
    for command in COMMANDS {
        for name in &names {
            let (code, error) = ledger(folder, &format!("{command} {name}"));
            assert!(code == Some(2) && error.contains(&format!("cannot write {name}: ")), "{command} {name}: {error}");
        }
    }
    for (name, text) in FILES {
        assert_eq!(fs::read_to_string(folder.join(name)).unwrap(), text);
    }
}

#[test]
fn a_report_replaces_an_earlier_one_or_an_empty_file() {
    let folder = folder();
    for (command, stale) in COMMANDS.into_iter().zip(["old.xml", "old.html", "old.jsonl"]) {
        fs::write(folder.path().join("report"), "").unwrap();
        fs::write(folder.path().join(stale), "stale").unwrap();
        for name in ["report", "report", stale] {
            let (code, error) = ledger(folder.path(), &format!("{command} {name}"));
            assert_eq!(code, Some(0), "{command} {name}: {error}");
            assert!(fs::metadata(folder.path().join(name)).unwrap().len() > 50);
        }
    }
}
