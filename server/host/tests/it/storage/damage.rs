//! Torn and damaged journals, full disks, and rooms that panic.

use std::fs;
use std::sync::atomic::Ordering;

use ledger_client::Client;
use ledger_wire::*;

use crate::support::data_folder::*;
use crate::support::disk::*;
use crate::support::hook::*;
use crate::support::*;

/// Kills a server with these rooms, and gives Bo, who is the same entity in each.
async fn killed_with(folder: &DataFolder, rooms: &[&str]) -> Client {
    let host = folder.start();
    let mut players = Vec::new();
    for room in rooms {
        players.push(join_two(&host, room).await);
    }
    drop(host);
    players.remove(0).1
}

fn alter(folder: &DataFolder, room: &str, change: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let path = folder.path(&format!("rooms/{room}.journal"));
    let mut bytes = fs::read(&path).unwrap();
    change(&mut bytes);
    fs::write(path, &bytes).unwrap();
    bytes
}

fn set_aside(folder: &DataFolder) -> Vec<Vec<u8>> {
    folder.files("set-aside").into_iter().map(|path| fs::read(path).unwrap()).collect()
}

#[tokio::test]
async fn a_torn_tail_is_cut_off_and_the_journal_goes_on() {
    let folder = DataFolder::new();
    let bo = killed_with(&folder, &["keep"]).await;
    // A start appends a snapshot, which is then what is torn.
    drop(folder.start());
    alter(&folder, "keep", |bytes| bytes.truncate(bytes.len() - 3));

    let host = folder.start();
    let mut cy = enter(&host, Hello::join("keep", "Cy")).await;
    act(&mut cy, "Poke", me(&bo)).await;
    drop(host);
    assert_eq!(health_in(&folder.start(), "keep", &bo).await, 998);
    assert_eq!(set_aside(&folder).len(), 0);
}

#[tokio::test]
async fn damaged_and_newer_journals_are_set_aside_and_the_others_load() {
    let folder = DataFolder::new();
    let bo = killed_with(&folder, &["empty", "flipped", "newer", "sound"]).await;
    let mut spoilt = vec![
        alter(&folder, "empty", Vec::clear),
        alter(&folder, "flipped", |bytes| bytes[200] ^= 1),
        alter(&folder, "newer", |bytes| bytes[8] += 1),
    ];
    let host = folder.start();
    assert_eq!([metric(host.service(), "rooms"), metric(host.service(), "journals_set_aside_total")], [1, 3]);
    assert_eq!(health_in(&host, "sound", &bo).await, 999);

    let _players = join_two(&host, "flipped").await;
    drop(host);
    spoilt.push(alter(&folder, "flipped", |bytes| bytes[200] ^= 2));
    drop(folder.start());
    let mut kept = set_aside(&folder);
    kept.sort();
    spoilt.sort();
    assert!(kept == spoilt);
}

#[tokio::test]
async fn a_half_rotated_journal_is_preferred_if_it_is_whole() {
    let folder = DataFolder::new();
    let bo = killed_with(&folder, &["keep"]).await;
    let [journal, next] = ["rooms/keep.journal", "rooms/keep.next"].map(|name| folder.path(name));
    let older = fs::read(&journal).unwrap();
    let host = folder.start();
    let mut cy = enter(&host, Hello::join("keep", "Cy")).await;
    act(&mut cy, "Poke", me(&bo)).await;
    drop(host);

    fs::rename(&journal, &next).unwrap();
    fs::write(&journal, &older).unwrap();
    assert_eq!(health_in(&folder.start(), "keep", &bo).await, 998);
    fs::write(&next, &older[..100]).unwrap();
    assert_eq!(health_in(&folder.start(), "keep", &bo).await, 998);
    assert_eq!(folder.files("rooms"), [journal]);
}

#[tokio::test]
async fn a_room_that_ends_the_process_as_it_loads_is_set_aside_and_can_be_put_back() {
    let folder = DataFolder::new();
    let bo = killed_with(&folder, &["keep"]).await;
    fs::write(folder.path("rooms/keep.loading"), [0; 2]).unwrap();
    assert_eq!(metric(folder.start().service(), "rooms"), 1);
    fs::write(folder.path("rooms/keep.loading"), [0; 3]).unwrap();
    assert_eq!(metric(folder.start().service(), "rooms"), 0);

    let aside = folder.files("set-aside").remove(0);
    fs::rename(&aside, folder.path("rooms").join(aside.file_name().unwrap())).unwrap();
    assert_eq!(health_in(&folder.start(), "keep", &bo).await, 999);
    assert_eq!(folder.files("rooms"), [folder.path("rooms/keep.journal")]);
}

#[tokio::test]
async fn fights_go_on_while_the_disk_is_full_and_are_journalled_again_after() {
    let mut folder = DataFolder::new();
    let is_full = fillable(&mut folder, |_| true);
    let host = folder.start();
    let (mut ada, bo) = join_two(&host, "keep").await;
    is_full.store(true, Ordering::SeqCst);
    assert_eq!(act(&mut ada, "Poke", me(&bo)).await, Verdict::Done);
    let _players = join_two(&host, "tower").await;
    assert_eq!(metric(host.service(), "unjournalled_rooms"), 2);
    assert!(metric(host.service(), "journal_errors_total") >= 2);

    is_full.store(false, Ordering::SeqCst);
    until_metric(host.service(), "unjournalled_rooms", 0).await;
    act(&mut ada, "Poke", me(&bo)).await;
    drop(host);
    let host = folder.start();
    assert_eq!([health_in(&host, "keep", &bo).await, health_in(&host, "tower", &bo).await], [997, 999]);
}

#[tokio::test]
async fn a_kill_on_a_full_disk_comes_back_to_the_last_step_written() {
    let mut folder = DataFolder::new();
    let is_full = fillable(&mut folder, |_| true);
    let host = folder.start();
    let (mut ada, bo) = join_two(&host, "keep").await;
    is_full.store(true, Ordering::SeqCst);
    act(&mut ada, "Poke", me(&bo)).await;
    eventually(|| metric(host.service(), "journal_errors_total") >= 2).await;
    drop(host);
    assert_eq!(health_in(&folder.start(), "keep", &bo).await, 999);
    assert_eq!(set_aside(&folder).len(), 0);
}

#[tokio::test]
async fn a_room_that_panics_is_recovered_once_even_across_a_restart() {
    for restarts in [false, true] {
        let folder = DataFolder::new();
        let mut host = folder.start();
        let ((mut ada, bo), mut elsewhere) = (join_two(&host, "keep").await, join_two(&host, "tower").await);
        cause_a_panic(&host, "keep");
        assert_eq!(end_of(&mut ada).await.close_code(), Some(CloseCode::Internal));
        assert_in_sync(&mut elsewhere.0).await;
        assert_eq!(metric(host.service(), "room_panics_total"), 1);
        if restarts {
            drop(host);
            host = folder.start();
        }
        let mut ada = come_back(&host, &ada, "Ada").await;
        assert_eq!(health(&ada, me(&bo)), 999);

        cause_a_panic(&host, "keep");
        assert_eq!(end_of(&mut ada).await.close_code(), Some(CloseCode::Internal));
        assert_eq!((metric(host.service(), "rooms"), set_aside(&folder).len()), (1, 1));
        assert_eq!(folder.files("rooms"), [folder.path("rooms/tower.journal")]);
        assert_in_sync(&mut enter(&host, Hello::join("keep", "Ada")).await).await;
    }
}
