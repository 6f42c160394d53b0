//! Neither the log's reader nor the callers of an HTTP port can hold up the server.
#![cfg(unix)]

use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Command;
use std::time::Duration;

use ledger_client::wire::Hello;

use crate::serving::{Started, serve, start};

fn get(address: &str, path: &str) -> String {
    let (mut stream, mut answer) = (TcpStream::connect(address).unwrap(), String::new());
    stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
    write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
    stream.read_to_string(&mut answer).unwrap();
    answer
}

/// Starts a server whose log is full from the start, and returns the end that is not being read.
async fn with_stalled_log(folder: &tempfile::TempDir, format: &str) -> (Started, UnixStream) {
    let (ours, mut theirs) = UnixStream::pair().unwrap();
    theirs.set_nonblocking(true).unwrap();
    while theirs.write(&[b'\n'; 1_024]).map_err(|error| assert_eq!(error.kind(), ErrorKind::WouldBlock)).is_ok() {}
    theirs.set_nonblocking(false).unwrap();
    let flags = ["--log-format", format, "--http", "127.0.0.1:0", "--threads", "1"];
    let server = start(serve(folder.path()).args(flags).stderr(OwnedFd::from(theirs)));
    for room in ["keep", "tower"] {
        server.connector.connect(Hello::join(room, "Ada")).await.unwrap().leave().await;
    }
    (server, ours)
}

#[tokio::test]
async fn a_stalled_log_holds_up_no_room_and_no_exit() {
    let folder = tempfile::tempdir().unwrap();
    let (mut server, _log) = with_stalled_log(&folder, "text").await;
    assert!(get(&server.http, "/metrics").contains("\nledger_log_lines_dropped_total 0\n"));
    server.signal("INT");
    assert_eq!(server.process.exit_code(), Some(0));
}

#[tokio::test]
async fn a_log_that_is_read_again_has_lost_nothing_by_the_exit() {
    let folder = tempfile::tempdir().unwrap();
    let (server, log) = with_stalled_log(&folder, "json").await;
    let mut lines = BufReader::new(log).lines().map(Result::unwrap);
    assert!(
        lines.any(|line| line.contains(r#""room":"keep""#)) && lines.any(|line| line.contains(r#""room":"tower""#))
    );
    server.signal("INT");
    assert!(lines.any(|line| line.contains("shutting down")));
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn idle_callers_leave_descriptors_for_journals_and_probes() {
    const LIMIT: usize = 96;
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new("sh");
    command.args(["-c", &format!("ulimit -n {LIMIT} && exec \"$0\" serve \"$@\""), env!("CARGO_BIN_EXE_ledger")]);
    command.args(["--listen", "127.0.0.1:0", "--http", "127.0.0.1:0", "--web", "127.0.0.1:0", "--no-overload-control"]);
    let server = start(command.current_dir(&folder).env_clear());
    let descriptors = || std::fs::read_dir(format!("/proc/{}/fd", server.process.0.id())).unwrap().count();
    let (before, web) = (descriptors(), server.web.as_ref().unwrap());

    let _idle = [web, &server.http].map(|at| Vec::from_iter((0..LIMIT).map(|_| TcpStream::connect(at).unwrap())));
    // These are accepted after all of the idle ones.
    assert!(get(web, "/").contains("200 OK") && get(&server.http, "/readyz").contains("200 OK"));
    assert!(descriptors() <= before + LIMIT / 3, "{} from {before}", descriptors());
    let _ada = server.connector.connect(Hello::join("keep", "Ada")).await.unwrap();
    crate::serving::eventually(|| folder.path().join("ledger-data/rooms/keep.journal").exists());
}
