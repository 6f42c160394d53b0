//! A server beside a stand-in for its Agones sidecar.

use std::pin::Pin;
use std::sync::mpsc;
use std::task::{Context, Poll};
use std::time::Duration;

use ledger_host::{Agones, Config};
use ledger_wire::{CloseCode, Hello};
use tokio::io::{AsyncRead, ReadBuf};

use crate::sidecar::{Cluster, Sidecar};
use crate::support::{Server, duel, with_timeout};

const SOON: Duration = Duration::from_millis(50);
const NEVER: Duration = Duration::MAX;

fn beside(sidecar: &Sidecar, allocation_timeout: Duration, adjust: impl FnOnce(&mut Config)) -> Server {
    Server::with(duel(), |config| {
        config.agones.insert(Agones::new(sidecar.port)).allocation_timeout = allocation_timeout;
        config.limits.grace = Duration::ZERO;
        adjust(config);
    })
}

async fn ready(allocation_timeout: Duration, adjust: impl FnOnce(&mut Config)) -> (Sidecar, Server) {
    let sidecar = Sidecar::start(|_| {});
    let server = beside(&sidecar, allocation_timeout, adjust);
    sidecar.until(|it| it.state == "Ready").await;
    sidecar.until_seen().await;
    sidecar.cluster().changes.retain(|change| change != "ready");
    (sidecar, server)
}

async fn allocate(sidecar: &Sidecar) {
    assert!(sidecar.cluster().allocate());
    sidecar.until_seen().await;
}

async fn end(sidecar: &Sidecar, server: Server) {
    with_timeout(server.host.service().drained()).await;
    assert_ne!(sidecar.cluster().state, "Shutdown");
    server.host.shutdown().await;
    sidecar.until(|it| it.state == "Shutdown").await;
}

#[tokio::test]
async fn it_waits_out_a_sidecar_that_is_late_or_makes_no_sense() {
    let sidecar = Sidecar::start(|it| it.is_down = true);
    let _server = beside(&sidecar, NEVER, |_| {});
    sidecar.until(|it| it.hang_ups >= 6).await;
    let negative = r#"{"status":{"state":"Scheduled","counters":{"rooms":{"count":"-1"}}}}"#;
    let huge = r#"{"status":{"state":"Scheduled"}}"#.to_owned() + &" ".repeat(3 << 20);
    for nonsense in ["<html>".into(), "{}".into(), negative.into(), huge] {
        sidecar.cluster().nonsense = Some(nonsense);
        sidecar.cluster().is_down = false;
        sidecar.until_seen().await;
    }
    assert!(sidecar.cluster().changes.is_empty());
    sidecar.cluster().nonsense = None;
    sidecar.until(|it| it.state == "Ready" && it.healths >= 2).await;
}

#[tokio::test]
async fn a_server_that_is_ready_has_published_the_hash_that_a_browser_pins() {
    let (sidecar, server) = ready(NEVER, |_| {}).await;
    let connection = server.connector.handshake_only().await.unwrap();
    let chain =
        connection.peer_identity().unwrap().downcast::<Vec<quinn::rustls::pki_types::CertificateDer>>().unwrap();
    let digest = ring::digest::digest(&ring::digest::SHA256, &chain[0]);
    let hash: String = digest.as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
    assert_eq!(sidecar.cluster().certificate_hashes, Some(hash));
}

#[tokio::test]
async fn a_server_that_starts_allocated_never_says_ready() {
    let sidecar = Sidecar::start(|it| (it.state, it.count) = ("Allocated", 2));
    end(&sidecar, beside(&sidecar, SOON, |_| {})).await;
    let changes = &sidecar.cluster().changes;
    assert!(!changes.contains(&"ready".into()) && changes.ends_with(&["capacity 0".into(), "shutdown".into()]));
}

#[tokio::test]
async fn a_room_takes_its_allocation_and_gives_it_back_once_even_if_the_answer_is_lost() {
    let (sidecar, server) = ready(NEVER, |_| {}).await;
    for _ in 0..3 {
        allocate(&sidecar).await;
    }
    let (ada, bo) = (server.join("keep", "Ada").await, server.join("tower", "Bo").await);
    sidecar.until_seen().await;
    drop(ada);
    sidecar.until(|it| it.count == 2).await;
    sidecar.cluster().lost_answers = vec![true];
    drop(bo);
    sidecar.until(|it| it.count == 1).await;
    sidecar.until_seen().await;
    assert_eq!(sidecar.cluster().changes, ["-1", "-1"]);
}

#[tokio::test]
async fn a_change_that_is_slow_to_be_stored_is_made_once_and_keeps_an_allocation_that_overtakes_it() {
    let (sidecar, server) = ready(NEVER, |_| {}).await;
    allocate(&sidecar).await;
    let ada = server.join("keep", "Ada").await;
    sidecar.cluster().is_slow = true;
    drop(ada);
    sidecar.until(|it| !it.changes.is_empty()).await;
    allocate(&sidecar).await;
    sidecar.cluster().is_slow = false;
    sidecar.until_seen().await;
    let cluster = sidecar.cluster();
    assert_eq!((cluster.count, &cluster.changes[..]), (1, &["-1".to_owned()][..]));
}

#[tokio::test]
async fn rooms_with_no_allocation_are_counted_as_far_as_the_capacity_goes() {
    let (sidecar, server) = ready(NEVER, |_| {}).await;
    let mut clients = Vec::new();
    for room in ["a", "b", "c", "d"] {
        clients.push(server.join(room, "Ada").await);
    }
    sidecar.until(|it| (it.state, it.count) == ("Allocated", 3)).await;
    sidecar.until_seen().await;
    clients.truncate(1);
    sidecar.until(|it| it.count == 1).await;
    drop(clients);
    end(&sidecar, server).await;
    assert!(!sidecar.cluster().changes.contains(&"out of range".into()));
}

#[tokio::test]
async fn what_nobody_joins_is_given_back_though_the_watch_breaks_and_requests_are_lost() {
    let (sidecar, server) = ready(SOON, |_| {}).await;
    let _ada = server.join("keep", "Ada").await;
    sidecar.until(|it| (it.state, it.count) == ("Allocated", 1)).await;
    sidecar.cluster().watches.clear();
    sidecar.cluster().lost_answers = vec![false, false];
    assert!(sidecar.cluster().allocate());
    sidecar.until(|it| it.count == 1 && it.lost_answers.is_empty() && !it.watches.is_empty()).await;
    assert_eq!(sidecar.cluster().capacity, 3);
}

#[tokio::test]
async fn an_allocation_that_races_with_an_empty_servers_end_keeps_it() {
    let (sidecar, server) = ready(NEVER, |_| {}).await;
    let ada = server.join("keep", "Ada").await;
    sidecar.until(|it| (it.state, it.count) == ("Allocated", 1)).await;
    sidecar.cluster().is_slow = true;
    drop(ada);
    sidecar.until(|it| it.changes.contains(&"capacity 0".into())).await;
    sidecar.until_seen().await;
    assert!(sidecar.cluster().allocate());
    sidecar.cluster().is_slow = false;
    sidecar.until_seen().await;
    server.join("tower", "Bo").await;
    sidecar.until(|it| it.capacity == 3).await;
}

#[tokio::test]
async fn a_fleet_with_no_counter_still_frees_its_servers() {
    let sidecar = Sidecar::start(|it| it.has_no_counter = true);
    let server = beside(&sidecar, SOON, |_| {});
    sidecar.until(|it| it.state == "Ready").await;
    assert!(sidecar.cluster().allocate());
    end(&sidecar, server).await;
}

#[tokio::test]
async fn the_overflow_label_stops_allocations_and_drains_once_allocated_rooms_have_opened() {
    let (sidecar, server) = ready(NEVER, |_| {}).await;
    allocate(&sidecar).await;
    sidecar.cluster().is_overflowing = true;
    sidecar.until(|it| it.capacity == 1).await;
    sidecar.until_seen().await;
    assert!(!sidecar.cluster().allocate());
    let ada = server.join("keep", "Ada").await;
    sidecar.until_seen().await;
    assert_eq!(server.refusal(Hello::join("tower", "Bo")).await, Some(CloseCode::ShuttingDown));
    drop(ada);
    end(&sidecar, server).await;
}

#[tokio::test]
async fn a_server_that_is_full_or_draining_has_no_spare_capacity() {
    let (sidecar, server) = ready(NEVER, |config| (config.limits.rooms, config.limits.connections) = (2, 2)).await;
    let offers = |count, capacity| move |it: &Cluster| (it.count, it.capacity) == (count, capacity);
    sidecar.until(offers(0, 2)).await;
    allocate(&sidecar).await;
    let (_ada, bo) = (server.join("keep", "Ada").await, server.join("keep", "Bo").await);
    sidecar.until(offers(1, 1)).await;
    drop(bo);
    sidecar.until(offers(1, 2)).await;
    server.host.service().drain();
    sidecar.until(offers(1, 1)).await;
}

/// Holds the thread that reads it, until its sender is dropped.
struct BlockThreads(mpsc::Receiver<()>);

impl AsyncRead for BlockThreads {
    fn poll_read(self: Pin<&mut Self>, _: &mut Context, _: &mut ReadBuf) -> Poll<std::io::Result<()>> {
        self.0.recv().ok();
        Poll::Ready(Ok(()))
    }
}

#[tokio::test]
async fn health_is_reported_only_while_rooms_can_run() {
    let (sidecar, server) = ready(NEVER, |config| config.threads = Some(1.try_into().unwrap())).await;
    let (jam, jammed) = mpsc::channel();
    server.host.service().serve(tokio::io::join(BlockThreads(jammed), tokio::io::sink()));
    let mut told = usize::MAX;
    with_timeout(async {
        while std::mem::replace(&mut told, sidecar.cluster().healths) != told {
            tokio::time::sleep(Duration::from_secs(4)).await;
        }
    })
    .await;
    drop(jam);
    sidecar.until(|it| it.healths > told).await;
}

#[tokio::test]
async fn a_sidecar_that_is_gone_does_not_keep_it_from_ending() {
    let (sidecar, server) = ready(NEVER, |_| {}).await;
    sidecar.cluster().is_down = true;
    with_timeout(server.host.shutdown()).await;
    assert!(sidecar.cluster().hang_ups > 0);
}
