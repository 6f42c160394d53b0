//! What an operator sees of `ledger serve`: its log, and how many threads it takes.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use ledger_client::wire::Hello;
use ledger_client::{Connector, Trust};
use serde_json::{Value, json};

use crate::serving::{Running, serve};

const TIMEOUT: Duration = Duration::from_secs(120);
const NAME: &str = "Ada\",\"level\":\"ERROR";

/// Starts the server, and returns the values of its ready line.
fn start(command: &mut Command, log: &Path) -> (Running, Vec<String>) {
    let mut server = Running(command.stdout(Stdio::piped()).stderr(File::create(log).unwrap()).spawn().unwrap());
    let line = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    (server, line.splitn(5, ' ').filter_map(|word| Some(word.split_once('=')?.1.to_owned())).collect())
}

/// The log of a player's visit, of a spectator with a bad name, and of a refusal.
async fn log_of_a_visit(format: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let (mut command, log) = (serve(folder.path()), folder.path().join("log"));
    let (server, ready) = start(command.env("LEDGER_LOG_FORMAT", format).env("LEDGER_LOG", "debug"), &log);
    let connector = Connector::new(&ready[0], &Trust::from_pem_file(&ready[2]).unwrap()).unwrap().timeout(TIMEOUT);
    let mut ada = connector.connect(Hello::join("keep", NAME)).await.unwrap();
    let (mut spectator, mut stranger) = (Hello::watch("keep"), Hello::join("tower", "Bo"));
    (spectator.player, stranger.encounter) = ("x\nforged".into(), Some("x\nforged\u{1b}[2J".into()));
    let _watching = connector.connect(spectator).await.unwrap();
    connector.connect(stranger).await.unwrap_err();
    ada.leave().await;
    let logged = async {
        while !fs::read_to_string(&log).unwrap().contains("the client left") {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(TIMEOUT, logged).await.unwrap();
    drop(server);
    fs::read_to_string(&log).unwrap()
}

/// Returns the log's entries without their times.
fn entries(log: &str) -> Vec<Value> {
    let entry = |line| {
        let mut entry: Value = serde_json::from_str(line).unwrap_or_else(|_| panic!("{line}"));
        humantime::parse_rfc3339(entry.as_object_mut().unwrap().remove("time").unwrap().as_str().unwrap()).unwrap();
        entry
    };
    log.lines().map(entry).collect()
}

#[tokio::test]
async fn json_has_the_room_and_the_client_as_fields() {
    let mut entries = entries(&log_of_a_visit("json").await);
    entries.retain(|entry| entry["level"] == "INFO" && entry["client"].is_u64());
    let (ada, spectator) = (&entries[0]["client"], &entries[1]["client"]);
    assert_ne!(ada, spectator);
    let expected = [
        json!({"level": "INFO", "message": "joined", "room": "keep", "client": ada, "player": NAME, "seat": 0, "resumed": false}),
        json!({"level": "INFO", "message": "joined", "room": "keep", "client": spectator, "resumed": false}),
        json!({"level": "INFO", "message": "left", "room": "keep", "client": ada, "player": NAME, "reason": "Left"}),
    ];
    assert_eq!(entries, expected);
}

#[tokio::test]
async fn a_client_cannot_begin_a_line_of_text() {
    let log = log_of_a_visit("text").await;
    assert!(log.contains(&format!("player={NAME:?} reason=\"Left\"")) && !log.contains('\u{1b}'), "{log}");
    for line in log.lines().filter(|line| !line.starts_with("  | ")) {
        assert!(humantime::parse_rfc3339(line.split(' ').next().unwrap()).is_ok(), "{line}");
    }
}

#[test]
fn a_failure_to_start_is_json_too_whatever_the_filter() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("wrong.ledger"), "rate 60\npool Health max Missing\n").unwrap();
    for (settings, why) in [
        (&[("LEDGER_CONTENT", "wrong.ledger")][..], "wrong.ledger:2:17"),
        (&[("LEDGER_CA_CERT", "absent.crt"), ("LEDGER_CA_KEY", "absent.key")], "cannot read absent."),
        (&[("LEDGER_LOG", "a=b=c")], "LEDGER_LOG"),
    ] {
        let mut command = serve(folder.path());
        command.args(["--log-format", "json"]).env("LEDGER_LOG", "off").envs(settings.iter().copied());
        let output = command.output().unwrap();
        let entries = entries(&String::from_utf8(output.stderr).unwrap());
        assert_eq!((output.status.code(), entries.len(), &entries[0]["level"]), (Some(2), 1, &json!("ERROR")));
        assert!(entries[0]["message"].as_str().unwrap().contains(why), "{entries:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn threads_follow_the_cores_that_it_may_use_unless_it_is_told() {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let allowed = status.lines().find_map(|line| line.strip_prefix("Cpus_allowed_list:")).unwrap();
    let core = allowed.trim().split([',', '-']).next().unwrap();
    for (flags, threads) in [(&[][..], 1), (&["--threads", "3"], 3)] {
        let (folder, mut command) = (tempfile::tempdir().unwrap(), Command::new("taskset"));
        command.args(["-c", core, env!("CARGO_BIN_EXE_ledger"), "serve", "--listen", "127.0.0.1:0"]);
        command.args(["--http", "127.0.0.1:0"]).args(flags).current_dir(&folder).env_clear();
        let (_server, ready) = start(&mut command, &folder.path().join("log"));
        let (mut http, mut metrics) = (TcpStream::connect(&ready[1]).unwrap(), String::new());
        http.write_all(b"GET /metrics HTTP/1.0\r\n\r\n").unwrap();
        http.read_to_string(&mut metrics).unwrap();
        assert!(metrics.contains(&format!("\nledger_worker_threads {threads}\n")), "{metrics}");
    }
}
