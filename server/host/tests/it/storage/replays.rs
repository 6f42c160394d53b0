//! Finished fights become files, and old files go.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use ledger_host::Host;
use ledger_journal::Replay;
use ledger_wire::*;

use crate::support::data_folder::*;
use crate::support::operator::BOUT;
use crate::support::*;

fn folder() -> DataFolder {
    let mut folder = DataFolder::new();
    folder.catalog = catalog("bout.ledger", &[("bout.ledger", BOUT)]);
    folder
}

/// Wins, and leaves at once.
async fn win(host: &Host, room: &str) {
    let mut ada = enter(host, Hello::join(room, "Ada")).await;
    let straw = ada.view().focus().next().unwrap().id();
    assert_eq!(act(&mut ada, "Poke", straw).await, Verdict::Done);
    until(&mut ada, |ada| ada.view().fight().unwrap().standing == Standing::Won).await;
    with_timeout(ada.leave()).await;
}

fn rooms_replayed(folder: &DataFolder) -> Vec<String> {
    let read = |path| Replay::from_bytes(&fs::read(path).unwrap()).unwrap().summary().room.clone();
    folder.files("replays").into_iter().map(read).collect()
}

#[tokio::test]
async fn a_finished_fight_is_one_file_though_its_room_is_gone() {
    let folder = folder();
    let host = folder.start();
    win(&host, "../Keep").await;
    until_metric(host.service(), "rooms", 0).await;
    host.shutdown().await;
    drop(folder.start());
    assert_eq!(rooms_replayed(&folder), ["../Keep"]);
    assert!(folder.files("replays")[0].to_str().unwrap().ends_with("Z-%2E%2E%2F%4Beep.1.replay"));
}

#[tokio::test]
async fn a_replay_that_a_crash_left_unmade_is_made_at_the_next_start() {
    let mut folder = folder();
    folder.config.storage.replay_bytes = 0;
    let host = folder.start();
    let _watcher = enter(&host, Hello::watch("keep")).await;
    win(&host, "keep").await;
    drop(host);
    assert_eq!(folder.files("replays").len(), 0);
    fs::rename(folder.path("rooms/keep.journal"), folder.path("replays/then-keep.1.pending")).unwrap();
    fs::write(folder.path("replays/then-junk.1.pending"), "junk").unwrap();

    folder.config.storage.replay_bytes = 1 << 20;
    let host = folder.start();
    until_metric(host.service(), "replays_total", 1).await;
    assert_eq!((rooms_replayed(&folder), metric(host.service(), "replays_lost_total")), (vec!["keep".into()], 1));
}

#[tokio::test]
async fn the_oldest_replays_go_for_their_age_and_then_for_space() {
    let mut folder = folder();
    drop(folder.start());
    let day = Duration::from_hours(24);
    for (name, days) in [("ancient.replay", 31), ("old.replay", 3), ("new.replay", 2), ("notes.txt", 99)] {
        let file = File::create(folder.path("replays").join(name)).unwrap();
        file.set_len(if days > 30 { 1 } else { 1 << 20 }).unwrap();
        file.set_modified(SystemTime::now() - day * days).unwrap();
    }
    let names = |folder: &DataFolder| -> Vec<_> {
        folder.files("replays").iter().map(|path| path.file_name().unwrap().to_str().unwrap().to_owned()).collect()
    };
    drop(folder.start());
    assert_eq!(names(&folder), ["new.replay", "notes.txt", "old.replay"]);

    folder.config.storage.replay_bytes = 2 << 20;
    let host = folder.start();
    win(&host, "keep").await;
    until_metric(host.service(), "replays_total", 1).await;
    assert_eq!(names(&folder)[1..], ["new.replay", "notes.txt"]);
}
