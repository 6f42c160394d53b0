//! `ledger token`, and a server that is given its key and its limits.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};

use ledger_client::wire::{CloseCode, Hello, SeatId, Secret};

use crate::serving::{Started, eventually, serve, start};

/// Returns what the command prints, or its error message.
pub fn token(folder: &Path, args: &[&str]) -> Result<String, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ledger"));
    let output = command.arg("token").args(args).current_dir(folder).env_clear().output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap().trim().to_owned();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

#[cfg(unix)]
fn mode(path: &Path) -> u32 {
    std::os::unix::fs::PermissionsExt::mode(&fs::metadata(path).unwrap().permissions()) & 0o777
}

#[test]
fn keys_are_private_and_never_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, private) = (folder.path(), folder.path().join("token-key.pem"));
    token(folder, &["keys"]).unwrap();
    let first = fs::read(&private).unwrap();
    #[cfg(unix)]
    assert_eq!(mode(&private), 0o600);
    for args in [&["keys"][..], &["keys", "--private", "other.pem", "--public", "token-key.pem"]] {
        assert!(token(folder, args).unwrap_err().contains("never overwritten"));
    }
    assert_eq!((fs::read(&private).unwrap(), fs::read_dir(folder).unwrap().count()), (first, 2));
}

#[tokio::test]
async fn a_minted_token_gets_in_and_no_secret_reaches_the_log() {
    const NAME: &str = "A\"da\u{202e}\u{2028}";
    let folder = tempfile::tempdir().unwrap();
    let (folder, log) = (folder.path(), folder.path().join("log"));
    token(folder, &["keys"]).unwrap();
    let mut command = serve(folder);
    command.args(["--token-key", "token-key.pub", "--audience", "eu-1"]).env("LEDGER_LOG", "trace");
    let Started { process: server, connector, .. } = start(command.stderr(File::create(&log).unwrap()));
    let hello = |audience| {
        let args = ["mint", "--player", NAME, "--room", NAME, "--seat", "3", "--audience", audience];
        let mut hello = Hello::join(NAME, "");
        hello.token = Some(Secret(token(folder, &args).unwrap()));
        hello
    };
    let (good, bad) = (hello("eu-1"), hello("eu-2"));
    assert_eq!(connector.connect(bad.clone()).await.unwrap_err().close_code(), Some(CloseCode::Unauthorized));
    let client = connector.connect(good.clone()).await.unwrap();
    assert_eq!(client.replica().seat(), Some(SeatId(3)));
    eventually(|| fs::read_to_string(&log).unwrap().contains(&format!("player={NAME:?}")));
    drop(server);

    let log = fs::read_to_string(log).unwrap();
    assert!(log.contains("another server") && log.contains(&format!("player={NAME:?}")), "{log}");
    assert!(!log.contains(['\u{202e}', '\u{2028}']));
    let key = fs::read_to_string(folder.join("token-key.pub")).unwrap().lines().nth(1).unwrap().to_owned();
    let ticket = client.replica().welcome().unwrap().ticket.0.clone();
    for secret in [good.token.unwrap().0, bad.token.unwrap().0, ticket, key] {
        assert!(secret.split('.').all(|part| !log.contains(part)));
    }
    #[cfg(unix)]
    assert_eq!(mode(&folder.join("ledger-data/secret.key")), 0o600);
}

#[tokio::test]
async fn limits_come_from_flags_and_variables() {
    const ARENA: &str = "ability Wave\n target self\narchetype Duelist\n grants Wave\n";
    let folder = tempfile::tempdir().unwrap();
    let mut command = serve(folder.path());
    command.env("LEDGER_MAX_ROOMS", "1").env("LEDGER_OPEN", "1").args(["--max-entities", "2", "--retry-above", "0"]);
    fs::write(folder.path().join("arena.ledger"), ARENA).unwrap();
    command.args(["--content", "arena.ledger"]);
    let Started { process: _server, connector, .. } = start(command.stderr(Stdio::null()));
    let ada = connector.connect(Hello::join("keep", "Ada")).await.unwrap();
    assert!(ada.view().me().is_some());
    for (room, code) in [("keep", CloseCode::RoomFull), ("tower", CloseCode::ServerFull)] {
        assert_eq!(connector.connect(Hello::join(room, "Bo")).await.unwrap_err().close_code(), Some(code));
    }

    for args in [["--max-connections", "0"], ["--handshake-timeout", "0s"], ["--grace", "500000000000y"]] {
        let output = serve(folder.path()).args(args).output().unwrap();
        assert!(output.status.code() == Some(2) && String::from_utf8(output.stderr).unwrap().contains(args[0]));
    }
}
