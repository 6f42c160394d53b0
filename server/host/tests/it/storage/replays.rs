//! Finished fights become files, and old files go.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use ledger_host::{Host, Writer};
use ledger_journal::Replay;
use ledger_wire::*;

use crate::support::backend::results;
use crate::support::data_folder::*;
use crate::support::disk::*;
use crate::support::operator::{BOUT, bout_folder, until_admin};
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
    let read = |path| Replay::from_bytes(fs::read(path).unwrap()).unwrap().summary().room.clone();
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
async fn a_won_fight_has_its_replay_though_everyone_leaves_during_the_looting() {
    let mut folder = DataFolder::new();
    folder.catalog = catalog("bout.ledger", &[("bout.ledger", &format!("{} loots for 3600s\n", operator::BOUT))]);
    let host = folder.start();
    win(&host, "keep").await;
    until_metric(host.service(), "replays_total", 1).await;
    Replay::from_bytes(fs::read(&folder.files("replays")[0]).unwrap()).unwrap().verify().unwrap();
}

#[tokio::test]
async fn a_replay_that_a_crash_left_unmade_is_made_at_the_next_start() {
    let mut folder = folder();
    folder.config.storage.replay_bytes = 0;
    let host = folder.start();
    let mut ada = enter(&host, Hello::join("keep", "Ada")).await;
    crate::support::operator::win(&mut ada).await;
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
    assert_eq!(metric(host.service(), "replays_evicted_total"), 1);
}

/// Returns the path of the replay that the newest result names.
async fn named_replay(host: &Host, folder: &DataFolder) -> Option<PathBuf> {
    results(host, "").await[0]["replay"].as_str().map(|name| folder.path("replays").join(name))
}

#[tokio::test]
async fn rotations_and_a_kill_in_mid_fight_cost_no_replay_its_start() {
    for journal_bytes in [1, 1 << 20] {
        let mut folder = bout_folder();
        let text = BOUT.replace("MaxHealth 1\n", "MaxHealth 9\n") + " resets after 0.1s\n";
        (folder.catalog, folder.config.storage.journal_bytes) =
            (catalog("bout.ledger", &[("bout.ledger", &text)]), journal_bytes);
        let mut host = folder.start();
        let mut ada = enter(&host, Hello::join("keep", "Ada")).await;
        for attempt in 1..=2 {
            let is_running = |fight: Fight| fight.attempt == attempt && fight.standing == Standing::Running;
            until(&mut ada, |ada| is_running(ada.view().fight().unwrap())).await;
            let straw = ada.view().focus().next().unwrap().id();
            for poke in 0..9 {
                if (attempt, poke) == (1, 4) {
                    drop(host);
                    host = folder.start();
                    ada = come_back(&host, &ada, "Ada").await;
                }
                assert_eq!(act(&mut ada, "Poke", straw).await, Verdict::Done);
            }
            until_admin(&host, "GET /admin/results", |all| all["results"][0]["attempt"] == attempt).await;
            let path = named_replay(&host, &folder).await.unwrap();
            eventually(|| path.exists()).await;
            let replay = Replay::from_bytes(fs::read(path).unwrap()).unwrap();
            assert!(replay.summary().logged_from <= replay.summary().started && replay.verify().is_ok());
        }
    }
}

#[tokio::test]
async fn a_kill_between_a_fights_end_and_its_recording_loses_no_replay() {
    let (mut folder, left) = (bout_folder(), bout_folder());
    let (paths, is_claimed) =
        (Mutex::new(Some([&folder, &left].map(|it| it.config.data.clone()))), AtomicBool::new(false));
    folder.config.storage.writer = Writer(Arc::new(move |mut file, bytes| {
        file.write_all(bytes)?;
        if is_claimed.fetch_or(contains(bytes, r#""outcome":"won""#), Ordering::SeqCst) {
            paths.lock().unwrap().take().inspect(|[from, to]| copy_folder(from, to));
        }
        Ok(())
    }));
    win(&folder.start(), "keep").await;
    assert_eq!(left.files("replays").len(), 0);
    let path = named_replay(&left.start(), &left).await.unwrap();
    assert_eq!(left.files("replays"), [path]);
}

#[tokio::test]
async fn a_replay_waits_for_the_disk_without_a_hard_link() {
    let mut folder = bout_folder();
    let is_full = fillable(&mut folder, is_replay);
    is_full.store(true, Ordering::SeqCst);
    let host = folder.start();
    let mut ada = enter(&host, Hello::join("keep", "Ada")).await;
    operator::win(&mut ada).await;
    let path = named_replay(&host, &folder).await.unwrap();
    drop(host);
    assert_eq!(folder.files("replays"), [path.with_extension("pending")]);
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::nlink(&folder.path("rooms/keep.journal").metadata().unwrap()), 1);

    let _host = folder.start();
    is_full.store(false, Ordering::SeqCst);
    eventually(|| path.exists()).await;
}

#[tokio::test]
async fn a_result_names_no_replay_that_is_too_large_or_finds_the_queue_full() {
    let mut folder = bout_folder();
    folder.config.storage.replay_bytes = 100;
    let host = folder.start();
    let mut ada = enter(&host, Hello::join("keep", "Ada")).await;
    operator::win(&mut ada).await;
    assert_eq!((named_replay(&host, &folder).await, metric(host.service(), "replays_lost_total")), (None, 1));
    drop(host);
    assert_eq!(folder.files("replays").len(), 0);

    folder.config.storage.replay_bytes = 1 << 20;
    fs::rename(folder.path("rooms/keep.journal"), folder.path("replays/first-keep.1.pending")).unwrap();
    (1..1_024).for_each(|at| fs::write(folder.path(&format!("replays/later{at}-junk.1.pending")), "").unwrap());
    let stall = Stall::install(&mut folder, is_replay);
    let (host, _stall) = (folder.start(), stall);
    win(&host, "tower").await;
    assert_eq!((named_replay(&host, &folder).await, metric(host.service(), "replays_lost_total")), (None, 1));
}

#[tokio::test]
async fn a_replay_that_proves_impossible_is_taken_out_of_its_result() {
    let mut folder = bout_folder();
    fillable(&mut folder, is_replay).store(true, Ordering::SeqCst);
    let host = folder.start();
    win(&host, "Keep").await;
    let pending = named_replay(&host, &folder).await.unwrap().with_extension("pending");
    host.shutdown().await;
    fs::remove_dir_all(&pending).unwrap();
    fs::write(&pending, include_bytes!("../../../../journal/tests/golden/v1-encounter.journal")).unwrap();

    let host = folder.start();
    until_metric(host.service(), "replays_lost_total", 1).await;
    host.shutdown().await;
    assert_eq!(named_replay(&folder.start(), &folder).await, None);
}
