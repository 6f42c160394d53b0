//! `ledger new`, and the tutorial that starts with it.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use ledger_client::wire::Hello;
use ledger_client::{Connector, Trust};
use ledger_content::GAMES;
use tempfile::TempDir;

use crate::serving::Running;

const TUTORIAL: &str = include_str!("../../../../docs/designers/tutorial.md");

fn ledger(folder: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ledger"));
    command
        .current_dir(folder)
        .args(args)
        .env_clear()
        .env("LEDGER_LISTEN", "127.0.0.1:0")
        .env("LEDGER_NO_OVERLOAD_CONTROL", "1");
    command
}

/// Runs a line as a shell would, and returns all that it prints. A server must have a page, and seat a player.
async fn run(folder: &mut PathBuf, line: &str) -> String {
    let words = Vec::from_iter(line.split_whitespace());
    match words[..] {
        ["cd", to] => folder.push(to),
        ["ledger", "serve", ..] => {
            let mut server =
                Running(ledger(folder, &words[1..]).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
            let ready = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
            assert!(ready.contains("web="), "{ready}");
            let address = ready.split_once("listen=").unwrap().1.split(' ').next().unwrap();
            let connector =
                Connector::new(address, &Trust::from_pem_file(folder.join("ledger-data/cert.pem")).unwrap()).unwrap();
            connector.connect(Hello::join("first", "Ada")).await.unwrap();
        }
        ["ledger", ..] => {
            let output = ledger(folder, &words[1..]).output().unwrap();
            let printed = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
            assert!(output.status.success(), "{line}\n{printed}");
            return printed;
        }
        _ => panic!("this test cannot run {line}"),
    }
    String::new()
}

#[tokio::test]
async fn every_new_game_checks_and_runs_the_commands_that_it_prints() {
    assert!(GAMES.len() >= 10);
    for game in GAMES {
        let root = TempDir::new().unwrap();
        let mut folder = root.path().to_owned();
        let printed = run(&mut folder, &format!("ledger new games/mine --from {}", game.name)).await;
        let commands = Vec::from_iter(printed.lines().filter(|line| line.starts_with("  ")));
        assert_eq!(commands.len(), 3);
        for command in commands {
            run(&mut folder, command).await;
        }
        assert!(run(&mut folder, "ledger check .").await.ends_with("0 errors, 0 warnings\n"), "{}", game.name);
    }
}

#[test]
fn new_overwrites_nothing() {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("game.play"), "mine").unwrap();
    let output = ledger(folder.path(), &["new", "."]).output().unwrap();
    assert!(
        output.status.code() == Some(2) && String::from_utf8_lossy(&output.stderr).contains("game.play already exists")
    );
    assert_eq!(std::fs::read(folder.path().join("game.play")).unwrap(), b"mine");
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

/// A block is commands, a part of what the last commands printed, or text for the end of the file that it names.
#[tokio::test]
async fn the_tutorial_works_as_it_is_written() {
    let root = TempDir::new().unwrap();
    let (mut folder, mut printed) = (root.path().to_owned(), String::new());
    for (label, text) in TUTORIAL.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap()) {
        match label.split_once(' ') {
            Some((_, file)) => {
                let mut file = std::fs::File::options().create(true).append(true).open(folder.join(file)).unwrap();
                let gap = if file.metadata().unwrap().len() > 0 { "\n" } else { "" };
                write!(file, "{gap}{text}").unwrap();
            }
            None if label == "text" => assert!(printed.contains(text), "{printed}"),
            None => {
                printed.clear();
                for line in text.lines() {
                    printed += &run(&mut folder, line).await;
                }
            }
        }
    }
    assert!(run(&mut folder, "ledger check .").await.ends_with("0 errors, 0 warnings\n"));
    run(&mut folder, "ledger fmt --check .").await;
}
