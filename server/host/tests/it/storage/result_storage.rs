//! Results through kills, full disks and damage, and within their bounds.

use std::fs::{self, File};
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::UNIX_EPOCH;

use ledger_host::Writer;
use ledger_wire::*;

use crate::support::backend::*;
use crate::support::data_folder::*;
use crate::support::disk::*;
use crate::support::operator::*;
use crate::support::*;

#[tokio::test]
async fn a_kill_at_a_fights_last_write_gives_a_result_if_and_only_if_the_fight_is_over() {
    let (mut folder, mut before, mut after) = (bout_folder(), bout_folder(), bout_folder());
    let [data, to_before, to_after] = [&folder, &before, &after].map(|folder| folder.config.data.clone());
    let (is_claimed, is_copied) = (AtomicBool::new(false), AtomicBool::new(false));
    folder.config.storage.writer = Writer(Arc::new(move |mut file: &File, bytes| {
        let was_claimed = is_claimed.fetch_or(contains(bytes, r#""outcome":"won""#), Ordering::SeqCst);
        if !was_claimed || is_copied.swap(true, Ordering::SeqCst) {
            return file.write_all(bytes);
        }
        copy_folder(&data, &to_before);
        file.write_all(bytes).inspect(|()| copy_folder(&data, &to_after))
    }));
    let host = folder.start();
    let mut ada = enter(&host, Hello::join("keep", "Ada")).await;
    win(&mut ada).await;
    let shown = results(&host, "").await;
    let claims = |folder: &DataFolder| {
        folder.files("results").iter().filter(|path| path.extension().is_some_and(|it| it == "claim")).count()
    };
    assert_eq!([&before, &after].map(claims), [1, 1]);

    let backend = Backend::start(&mut after.config, |_, _| 200).await;
    let _host = after.start();
    assert_eq!(backend.until_taken(1).await, shown);

    let backend = Backend::start(&mut before.config, |_, _| 200).await;
    let host = before.start();
    assert_eq!((results(&host, "").await.len(), claims(&before)), (0, 0));
    assert_eq!(admin(&host, "DELETE /admin/rooms/keep", "").await.0, 204);
    let taken = backend.until_taken(1).await;
    assert_eq!((each(&taken, "fight"), each(&taken, "outcome")), (each(&shown, "fight"), vec!["abandoned"]));
}

#[tokio::test]
async fn a_full_disk_neither_holds_up_a_result_nor_loses_it() {
    let mut folder = bout_folder();
    let backend = Backend::start(&mut folder.config, |_, _| 200).await;
    let is_full = Arc::new(AtomicBool::new(true));
    let full = is_full.clone();
    folder.config.storage.writer = Writer(Arc::new(move |mut file: &File, bytes| {
        if full.load(Ordering::SeqCst) { Err(io::ErrorKind::StorageFull.into()) } else { file.write_all(bytes) }
    }));
    let host = folder.start();
    win_in(&host, "keep").await;
    let taken = backend.until_taken(1).await;
    assert_eq!(results(&host, "").await, taken);
    eventually(|| metric(host.service(), "results_failures_total") > 0).await;
    is_full.store(false, Ordering::SeqCst);
    with_timeout(host.shutdown()).await;
    assert_eq!(results(&folder.start(), "").await, taken);
}

fn leave(folder: &DataFolder, days_ago: u64, number: u64, extension: &str, is_sound: bool) {
    let (millis, fight) = (UNIX_EPOCH.elapsed().unwrap().as_millis() as u64, format!("{number:032x}"));
    let path = folder.path(&format!("results/{}-{fight}-keep.{extension}", millis - days_ago * 86_400_000 + number));
    fs::create_dir_all(folder.path("results")).unwrap();
    fs::write(path, if is_sound { format!(r#"{{"fight":"{fight}","n":{number}}}"#) } else { "{\"fi".into() }).unwrap();
}

#[tokio::test]
async fn results_go_for_their_age_and_then_for_space_and_the_undelivered_go_last() {
    for (undelivered, kept, dropped) in [(10, (1..=10).chain(25..=30), 1), (20, (5..=19).chain(20..=20), 5)] {
        let mut folder = bout_folder();
        folder.config.results.bytes = 16 * 4_096;
        leave(&folder, 31, 0, "pending", true);
        (1..=30)
            .for_each(|number| leave(&folder, 1, number, if number <= undelivered { "pending" } else { "json" }, true));
        folder.start().shutdown().await;
        assert_eq!(folder.files("results").len(), 16);
        leave(&folder, 31, 0, "pending", true);
        (1..dropped).for_each(|number| leave(&folder, 2, number, "pending", true));

        let host = folder.start();
        until_metric(host.service(), "results_dropped_total", dropped).await;
        let numbers: Vec<_> = results(&host, "").await.iter().rev().map(|it| it["n"].as_u64().unwrap()).collect();
        assert_eq!(numbers, kept.collect::<Vec<_>>());
    }
}

#[tokio::test]
async fn a_damaged_result_is_counted_and_the_others_are_sent() {
    let mut folder = bout_folder();
    let backend = Backend::start(&mut folder.config, |_, _| 200).await;
    for (number, extension) in (0..).zip(["pending", "claim", "json"]) {
        leave(&folder, 1, number, extension, false);
    }
    leave(&folder, 1, 3, "pending", true);
    leave(&folder, 1, 4, "claim", true);
    fs::write(folder.path("results/notes.json"), "mine").unwrap();
    let host = folder.start();
    until_metric(host.service(), "results_pending", 0).await;
    until_metric(host.service(), "results_dropped_total", 2).await;
    assert_eq!((backend.taken().len(), results(&host, "").await.len()), (2, 2));
    assert!(folder.path("results/notes.json").exists());
}
