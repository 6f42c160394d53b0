//! `/healthz` and `/readyz`.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use ledger_host::{Host, Writer};
use ledger_wire::*;

use crate::support::data_folder::*;
use crate::support::operator::*;
use crate::support::*;

async fn until_status(host: &Host, path: &str, wanted: u16) -> String {
    with_timeout(async {
        loop {
            match get(host, path).await {
                (status, why) if status == wanted => break why,
                _ => tokio::time::sleep(Duration::from_millis(20)).await,
            }
        }
    })
    .await
}

#[tokio::test]
async fn health_fails_while_a_room_is_stuck() {
    let (mut folder, is_stuck) = (bout_folder(), Arc::new(AtomicBool::new(false)));
    let disk = Arc::downgrade(&is_stuck);
    folder.config.storage.writer = Writer(Arc::new(move |mut file, bytes| {
        while disk.upgrade().is_some_and(|is_stuck| is_stuck.load(Ordering::SeqCst)) {
            std::thread::sleep(Duration::from_millis(1));
        }
        file.write_all(bytes)
    }));
    let host = folder.start();
    // This is dropped before the host, which would wait for its stuck thread if the test failed.
    let is_stuck = Box::new(is_stuck);
    let mut ada = enter(&host, Hello::join("keep", "Ada")).await;
    until_status(&host, "/healthz", 200).await;

    is_stuck.store(true, Ordering::SeqCst);
    ada.send(Intent::act(ability(&ada, "Ritual"), me(&ada))).unwrap();
    ada.try_next().unwrap();
    eventually_says(&host, "the room \"keep\" has stopped ticking\n").await;
    is_stuck.store(false, Ordering::SeqCst);
    until_status(&host, "/healthz", 200).await;
}

async fn eventually_says(host: &Host, why: &str) {
    with_timeout(async { while until_status(host, "/healthz", 503).await != why {} }).await;
}

#[tokio::test]
async fn readiness_fails_while_it_is_full_or_draining() {
    let mut folder = bout_folder();
    (folder.config.limits.rooms, folder.config.limits.connections) = (2, 3);
    let host = folder.start();
    let _ada = enter(&host, Hello::join("keep", "Ada")).await;
    assert_eq!(get(&host, "/readyz").await.0, 200);

    let mut bo = enter(&host, Hello::join("tower", "Bo")).await;
    assert!(until_status(&host, "/readyz", 503).await.contains("rooms"));
    with_timeout(bo.leave()).await;
    until_status(&host, "/readyz", 200).await;

    let watchers = (enter(&host, Hello::watch("keep")).await, enter(&host, Hello::watch("keep")).await);
    assert!(until_status(&host, "/readyz", 503).await.contains("connections"));
    drop(watchers);
    until_status(&host, "/readyz", 200).await;

    assert_eq!(admin(&host, "POST /admin/drain", "").await.0, 202);
    assert_eq!(get(&host, "/readyz").await, (503, "draining\n".into()));
    until_status(&host, "/healthz", 200).await;
}
