//! What signals do to `ledger serve`, and what `ledger health` says of it.
#![cfg(unix)]

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use ledger_client::Client;
use ledger_client::wire::{CloseCode, Hello, Standing};
use tempfile::TempDir;

use crate::serving::{Running, Started, serve, start};

const ENDLESS: &str = "
pool Health max 100
damage Health
archetype Waiter
 full Health
encounter Vigil
 seats 1 Guard Waiter
 won when elapsed() > 3600s
";

async fn in_mid_fight(grace: &str) -> (TempDir, Started, Client) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("vigil.ledger"), ENDLESS).unwrap();
    let flags = ["--content", "vigil.ledger", "--http", "127.0.0.1:0", "--drain-grace", grace];
    let server = start(serve(folder.path()).args(flags));
    let mut client = server.connector.connect(Hello::join("keep", "Ada")).await.unwrap();
    while client.view().fight().unwrap().standing != Standing::Running {
        client.next().await.unwrap();
    }
    (folder, server, client)
}

fn health(address: &str, flags: &[&str]) -> (Option<i32>, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ledger"));
    let output = command.args(["health", "--http", address]).args(flags).output().unwrap();
    (output.status.code(), String::from_utf8(output.stdout).unwrap().trim().to_owned())
}

async fn assert_saved(folder: &TempDir, mut server: Started, mut client: Client) {
    while client.next().await.is_ok() {}
    assert_eq!(client.next().await.unwrap_err().close_code(), Some(CloseCode::ShuttingDown));
    assert_eq!(server.process.0.wait().unwrap().code(), Some(0));
    let mut hello = Hello::join("keep", "Ada");
    hello.resume = client.replica().welcome().unwrap().resume();
    let next = start(&mut serve(folder.path()));
    assert_eq!(next.connector.connect(hello).await.unwrap().view().fight(), client.view().fight());
}

#[tokio::test]
async fn sigterm_saves_a_fight_once_its_grace_is_over() {
    let (folder, server, client) = in_mid_fight("200ms").await;
    server.signal("TERM");
    assert_saved(&folder, server, client).await;
}

#[tokio::test]
async fn ctrl_c_waits_for_no_fight() {
    let (folder, server, client) = in_mid_fight("1day").await;
    server.signal("INT");
    assert_saved(&folder, server, client).await;
}

#[tokio::test]
async fn a_second_signal_cuts_a_drain_short() {
    // The server then has a second to save, so a try that took longer proves nothing and is repeated.
    for _ in 0..20 {
        let (folder, mut server, mut client) = in_mid_fight("1day").await;
        let address = server.http.clone();
        assert_eq!(health(&address, &["--ready"]), (Some(0), "ok".into()));
        server.signal("TERM");
        while health(&address, &["--ready"]).0 == Some(0) {}
        assert_eq!(health(&address, &["--ready"]), (Some(1), "draining".into()));
        assert_eq!(health(&address, &[]), (Some(0), "ok".into()));
        server.signal("TERM");
        while client.next().await.is_ok() {}
        if server.process.exit_code() != Some(143) {
            return assert_saved(&folder, server, client).await;
        }
    }
    panic!("the server never saved");
}

/// Makes a named pipe, on which a reader waits for as long as a writer holds it open.
fn make_pipe(path: &Path) {
    assert!(Command::new("mkfifo").arg(path).status().unwrap().success());
}

fn assert_two_signals_end(process: &mut Running) {
    // They differ, since the system may merge two of a kind.
    process.signal("TERM");
    process.signal("INT");
    assert!(matches!(process.exit_code(), Some(130 | 143)));
}

#[test]
fn a_second_signal_ends_a_start_that_is_stuck() {
    let folder = tempfile::tempdir().unwrap();
    make_pipe(&folder.path().join("key.pub"));
    let mut process = Running(serve(folder.path()).args(["--token-key", "key.pub"]).spawn().unwrap());
    let _held = File::create(folder.path().join("key.pub")).unwrap();
    assert_two_signals_end(&mut process);
}

#[tokio::test]
async fn a_second_signal_ends_a_running_server_that_is_stuck() {
    let folder = tempfile::tempdir().unwrap();
    let (secret, pipe) = (folder.path().join("secret"), folder.path().join("pipe"));
    fs::write(&secret, "sixteen-or-more-characters").unwrap();
    let mut server = start(serve(folder.path()).args(["--http", "127.0.0.1:0", "--admin-secret-file", "secret"]));
    make_pipe(&pipe);
    fs::rename(pipe, &secret).unwrap();
    server.signal("HUP");
    let _held = File::create(secret).unwrap();
    assert_two_signals_end(&mut server.process);
}

#[tokio::test]
async fn sighup_reloads_the_catalog() {
    let (folder, server, _client) = in_mid_fight("0s").await;
    fs::write(folder.path().join("vigil.ledger"), ENDLESS.replace("Waiter", "Sleeper")).unwrap();
    server.signal("HUP");
    let trying = async {
        for room in 0.. {
            let mut client = server.connector.connect(Hello::join(room.to_string(), "Bo")).await.unwrap();
            if client.replica().summary().find_archetype("Sleeper").is_some() {
                return;
            }
            client.leave().await;
        }
    };
    tokio::time::timeout(Duration::from_secs(120), trying).await.unwrap();
}

#[test]
fn health_exits_1_when_nothing_answers() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = silent.local_addr().unwrap().to_string();
    std::thread::spawn(move || drop(silent.accept()));
    let (code, words) = health(&address, &[]);
    assert!(code == Some(1) && words.contains(&address), "{words}");
}
