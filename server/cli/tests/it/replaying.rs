//! `ledger replay`, run as a user runs it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use ledger_journal::{Recorder, write_replay};
use ledger_lang::{Memory, compile};
use ledger_sim::{Input, Join, Mode, RULES_VERSION, Setup, Sim};
use ledger_wire::{MILLION, Replica, SeatId, Splitter, Standing};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

#[path = "../../../journal/tests/it/tamper.rs"]
mod tamper;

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
    let (mut sim, mut journal) = (Sim::new(Arc::new(catalog), setup).unwrap(), Vec::new());
    let mut recorder = Recorder::begin("y\u{9b}ard", &sim, &mut journal);
    let join = Input::Join(Join { player: "Ada\x1b[2J\n".into(), ..Join::default() });
    sim.apply(&join);
    sim.run_steps(300);
    assert_eq!(recorder.record(&sim, &[(0, join)], &mut journal), [1]);
    let mut replay = Vec::new();
    write_replay(std::io::Cursor::new(journal), 1, &mut replay).unwrap();
    replay
}

/// Returns the exit code and all that was printed.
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
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    for (bytes, flags, code, reason) in [
        (&flipped[..], "--verify", 1, "not verified: it is damaged"),
        (&flipped, "", 2, "it is damaged"),
        (&flipped, "--serve", 2, "it is damaged"),
        (&tamper::edit_part(&replay(), b'V', |stream| _ = stream.pop()), "--serve", 2, "stream is unsound"),
        (&replay(), &format!("--serve {}", taken.local_addr().unwrap()), 2, "in use"),
        (&newer, "--verify", 2, "use a newer Ledger"),
        (b"hello", "", 2, "not a Ledger replay"),
    ] {
        let (found, text) = run(bytes, flags);
        assert!(found == code && text.contains(reason), "{found}: {text}");
    }
}

struct Page {
    process: Child,
    address: String,
}

impl Page {
    fn of(bytes: &[u8]) -> Self {
        let file = NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_ledger"));
        let mut process = command.arg("replay").arg(file.path()).arg("--serve").stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines().map(Result::unwrap);
        let address = lines.find_map(|line| Some(line.split_once("http://")?.1.trim_end_matches('/').to_owned()));
        Self { process, address: address.expect("it prints a link") }
    }

    fn get(&self, path: &str) -> Vec<u8> {
        let (mut stream, mut answer) = (TcpStream::connect(&self.address).unwrap(), Vec::new());
        write!(stream, "GET {path} HTTP/1.1\r\nHost: {}\r\nConnection: close\r\n\r\n", self.address).unwrap();
        stream.read_to_end(&mut answer).unwrap();
        assert!(answer.starts_with(b"HTTP/1.1 200"), "{}", String::from_utf8_lossy(&answer));
        answer.split_off(answer.windows(4).position(|bytes| bytes == b"\r\n\r\n").unwrap() + 4)
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

#[test]
fn the_served_stream_passes_its_hashes_and_ends_as_the_fight_did() {
    let page = Page::of(&replay());
    assert!(page.address.starts_with("127.0.0.1:"));
    let about = json!({"mode": "replay", "room": "y\u{9b}ard", "encounter": "Chop", "outcome": "Lost"});
    assert_eq!(serde_json::from_slice::<Value>(&page.get("/api/server")).unwrap(), about);
    let (mut splitter, mut replica) = (Splitter::for_server_messages(), Replica::new());
    splitter.push(&page.get("/api/replay"));
    while let Some(message) = splitter.next_message().unwrap() {
        replica.apply(message, &mut Vec::new()).unwrap();
    }
    assert_eq!((splitter.pending(), replica.desyncs(), replica.seat()), (0, 0, None));
    assert!(replica.hash_checks() >= 5, "{}", replica.hash_checks());
    let (view, seat) = (replica.view(), SeatId(0));
    assert_eq!((view.fight().unwrap().standing, &*view.player(seat).unwrap().name), (Standing::Lost, "Ada\x1b[2J\n"));
    assert_eq!((view.meter(seat).taken, view.meter(seat).deaths), (20 * MILLION, 1));
}

#[test]
fn a_replay_of_other_rules_is_served_just_the_same() {
    let version = |version| format!("\"rules_version\": {version}").into_bytes();
    let old = tamper::edit_part(&replay(), b'P', |part| *part = b"inputs of another day".into());
    let old = tamper::edit_part(&old, b'M', |part| tamper::replace(part, &version(RULES_VERSION), &version(0)));
    assert!(run(&old, "--verify").1.contains("cannot compare"));
    assert_eq!(Page::of(&old).get("/api/replay"), Page::of(&replay()).get("/api/replay"));
}

#[cfg(unix)]
#[test]
fn a_signal_ends_the_serving_with_success() {
    for signal in ["INT", "TERM"] {
        let mut page = Page::of(&replay());
        let kill = format!("kill -{signal} {}", page.process.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        assert_eq!(page.process.wait().unwrap().code(), Some(0), "{signal}");
    }
}
