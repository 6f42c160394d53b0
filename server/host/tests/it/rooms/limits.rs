//! Past a limit one client is refused or dropped, and the rest notice nothing.

use std::time::Duration;

use ledger_host::{Limits, Service};
use ledger_wire::*;
use tokio::io::AsyncReadExt;
use tokio::time::Instant;

use crate::support::*;

#[tokio::test]
async fn rooms_are_limited() {
    let server = Server::with(duel(), |config| config.limits.rooms = 1);
    let _ada = server.join("keep", "Ada").await;
    assert_eq!(server.refusal(Hello::join("tower", "Bo")).await, Some(CloseCode::ServerFull));
    server.join("keep", "Bo").await;
}

#[tokio::test]
async fn connections_are_limited() {
    let server = Server::with(duel(), |config| config.limits.connections = 1);
    let mut ada = server.join("keep", "Ada").await;
    assert_eq!(server.refusal(Hello::join("keep", "Bo")).await, Some(CloseCode::ServerFull));
    assert_in_sync(&mut ada).await;
}

#[tokio::test(start_paused = true)]
async fn a_silent_connection_is_closed_after_ten_seconds() {
    let service = Service::new(duel(), Limits::default());
    let (mut ours, theirs) = tokio::io::duplex(1 << 10);
    let (start, mut received, mut expected) = (Instant::now(), Vec::new(), Vec::new());
    service.serve(theirs);
    with_timeout(ours.read_to_end(&mut received)).await.unwrap();
    Close::from(CloseCode::HelloTimeout).encode(&mut expected);
    assert_eq!((received, start.elapsed().as_secs()), (expected, 10));
}

#[tokio::test(start_paused = true)]
async fn a_client_that_does_not_read_is_dropped_and_delays_nobody() {
    let mut limits = Limits::default();
    limits.backlog_bytes = 200;
    let service = Service::new(duel(), limits);
    // Its snapshot is larger than both its pipe and its backlog, and is not held against it.
    let mut slow = join_in_memory(&service, "keep", "Ada", 64).await;
    let mut bo = join_in_memory(&service, "keep", "Bo", 1 << 16).await;
    assert!(slow.stats().bytes_received > 64 + 200);

    let stopped = Instant::now();
    while metric(&service, "clients") == 2 {
        let asked = Instant::now();
        assert_eq!(act(&mut bo, "Ritual", Aim::Nothing).await, Verdict::Done);
        assert!(asked.elapsed() <= Duration::from_millis(18));
        bo.ask(Intent::Cancel).await.unwrap();
    }
    assert_eq!((stopped.elapsed().as_secs(), metric(&service, "lagging_clients")), (30, 0));
    assert_eq!(end_of(&mut slow).await.close_code(), Some(CloseCode::TooSlow));

    let seat = slow.replica().seat().unwrap();
    let dropped = Instant::now();
    until(&mut bo, |bo| bo.view().player(seat).is_none()).await;
    assert_eq!(dropped.elapsed().as_secs_f64().round(), 30.0, "its seat is held for the grace period");
}
