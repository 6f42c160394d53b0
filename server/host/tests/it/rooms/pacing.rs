//! Frames that wait to share a packet, and a server that has too much to do.

use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use ledger_client::Client;
use ledger_host::{Limits, Service, Writer};
use ledger_wire::*;
use tokio::time::{Instant, sleep, timeout_at};

use crate::support::data_folder::*;
use crate::support::operator::*;
use crate::support::*;

const SECOND: Duration = Duration::from_secs(1);

/// Returns Ada, Bo and a spectator, whom no event concerns directly.
async fn room(send_rate: u32) -> (Service, [Client; 3]) {
    let mut limits = Limits::default();
    limits.send_rate = send_rate;
    let service = Service::new(duel(), limits);
    let ada = join_in_memory(&service, "keep", "Ada", 1 << 20).await;
    let bo = join_in_memory(&service, "keep", "Bo", 1 << 20).await;
    let (ours, theirs) = tokio::io::duplex(1 << 20);
    service.serve(theirs);
    let mut watcher = Client::over(ours, Hello::watch("keep"));
    watcher.ready().await.unwrap();
    let mut clients = [ada, bo, watcher];
    for client in &mut clients {
        arrivals(client, Instant::now() + SECOND / 10).await;
    }
    (service, clients)
}

/// Counts the instants at which anything arrived.
async fn arrivals(client: &mut Client, until: Instant) -> usize {
    let mut instants = Vec::new();
    while timeout_at(until, client.next_frame()).await.is_ok() {
        instants.push(Instant::now());
    }
    instants.dedup();
    instants.len()
}

#[tokio::test(start_paused = true)]
async fn only_frames_that_are_not_urgent_are_held_and_none_is_lost() {
    for send_rate in [60, 30, 20] {
        let (_service, [mut ada, mut bo, mut watcher]) = room(send_rate).await;
        let (target, start) = (me(&bo), Instant::now());
        let poking = async {
            for _ in 0..120 {
                assert_eq!(act(&mut ada, "Poke", target).await, Verdict::Done);
            }
            start.elapsed()
        };
        let end = start + 2 * SECOND + Duration::from_millis(5);
        let (took, hit, watched) = tokio::join!(poking, arrivals(&mut bo, end), arrivals(&mut watcher, end));
        assert_eq!((took, hit, watched), (2 * SECOND, 120, 2 * send_rate as usize), "at {send_rate}");
        assert_in_sync(&mut watcher).await;
        assert_eq!(health(&watcher, target), 880);
    }
}

#[tokio::test(start_paused = true)]
async fn held_frames_are_sent_within_two_steps_though_the_room_goes_idle() {
    let (service, [mut ada, bo, mut watcher]) = room(20).await;
    act(&mut ada, "Poke", me(&bo)).await;
    let first = Instant::now();
    until(&mut watcher, |watcher| health(watcher, me(&bo)) == 999).await;
    assert_eq!(first.elapsed(), Duration::ZERO, "after a quiet, nothing need wait");

    act(&mut ada, "Poke", me(&bo)).await;
    until(&mut watcher, |watcher| health(watcher, me(&bo)) == 998).await;
    assert_eq!(first.elapsed(), 3 * SECOND / 60);
    assert_eq!(metric(&service, "backlogged_clients"), 0);
}

#[tokio::test]
async fn an_overloaded_server_paces_and_refuses_new_rooms_until_it_is_not() {
    let mut folder = bout_folder();
    (folder.catalog, folder.config.overload_control, folder.config.threads) = (duel(), true, 1.try_into().ok());
    folder.config.storage.writer = Writer(Arc::new(|mut file, bytes| {
        std::thread::sleep(Duration::from_millis(30));
        file.write_all(bytes)
    }));
    let host = folder.start();
    let mut ada = enter(&host, Hello::join("keep", "Ada")).await;
    let (commanding, checking) = (
        async {
            loop {
                ada.send(Intent::Cancel).unwrap();
                ada.try_next().unwrap();
                sleep(Duration::from_millis(10)).await;
                while ada.unanswered() > 8 {
                    ada.next().await.unwrap();
                }
            }
        },
        async {
            until_metric(host.service(), "overloaded", 1).await;
            assert_eq!(metric(host.service(), "send_rate"), 20);
            assert!(get(&host, "/readyz").await.1.contains("overloaded"));
            let (status, answer) = admin(&host, "POST /admin/rooms", r#"{"name": "tower"}"#).await;
            assert!(status == 503 && answer["error"].as_str().unwrap().contains("overloaded"), "{answer}");
            enter(&host, Hello::watch("keep")).await.leave().await;
        },
    );
    tokio::select! {
        () = commanding => {}
        () = checking => {}
    }
    with_timeout(ada.leave()).await;
    until_metric(host.service(), "overloaded", 0).await;
    enter(&host, Hello::join("tower", "Bo")).await;
}

#[tokio::test]
async fn a_room_that_is_stuck_in_one_step_is_an_overload() {
    let mut folder = bout_folder();
    (folder.catalog, folder.config.overload_control, folder.config.threads) = (duel(), true, 1.try_into().ok());
    let disk = Arc::new(std::sync::Mutex::new(()));
    let needed = disk.clone();
    folder.config.storage.writer = Writer(Arc::new(move |mut file, bytes| {
        drop(needed.lock());
        file.write_all(bytes)
    }));
    let host = folder.start();
    let _ada = enter(&host, Hello::join("keep", "Ada")).await;
    let (release, released) = std::sync::mpsc::channel::<()>();
    std::thread::spawn(move || (disk.lock(), released.recv()).1);
    until_metric(host.service(), "overloaded", 1).await;
    drop(release);
    until_metric(host.service(), "overloaded", 0).await;
}
