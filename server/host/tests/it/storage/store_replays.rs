//! A fight's replay is whole and gets to the store, wherever the fight's parts were played.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ledger_client::Client;
use ledger_host::Host;
use ledger_journal::Replay;
use ledger_wire::*;
use tempfile::TempDir;

use crate::support::data_folder::*;
use crate::support::disk::*;
use crate::support::operator::*;
use crate::support::store::*;
use crate::support::*;

/// Its journal is rotated at every step, and its fight takes four pokes to win.
fn rotating(mut folder: DataFolder) -> DataFolder {
    folder.catalog = catalog("bout.ledger", &[("bout.ledger", &BOUT.replace("MaxHealth 1\n", "MaxHealth 4\n"))]);
    folder.config.storage.journal_bytes = 1;
    folder
}

async fn poke(host: &Host, earlier: &Client) -> Client {
    begin(host, resuming(earlier)).await
}

/// Pokes twice, and returns the fight's first chunk, which the log has named since another follows it.
async fn begin_long_fight(host: &Host, store: &TempDir) -> (Client, PathBuf) {
    let mut ada = begin(host, Hello::join("keep", "Ada")).await;
    eventually(|| !stored(store, "recordings").is_empty()).await;
    hit(&mut ada).await;
    eventually(|| stored(store, "recordings").len() > 1).await;
    let written = |chunk: &PathBuf| chunk.metadata().unwrap().modified().unwrap();
    (ada, stored(store, "recordings").into_iter().min_by_key(written).unwrap())
}

async fn begin_and_leave(store: &TempDir) -> (Client, PathBuf) {
    let folder = rotating(on(store, PATIENT));
    let host = folder.start();
    let begun = begin_long_fight(&host, store).await;
    host.shutdown().await;
    begun
}

async fn until_deleted(store: &TempDir, chunk: &Path) {
    eventually(|| stored(store, "due").iter().any(|note| note.extension() == chunk.file_name()) || !chunk.exists())
        .await;
    let sweeper = on(store, HASTY);
    let _sweeping = sweeper.start();
    eventually(|| !chunk.exists()).await;
}

async fn replay_of_keep(store: &TempDir) -> PathBuf {
    let find = || stored(store, "replays").into_iter().find(|path| path.to_str().unwrap().ends_with("-keep.1.replay"));
    eventually(|| find().is_some()).await;
    find().unwrap()
}

#[tokio::test]
async fn moves_after_rotations_cost_no_replay_its_start_and_then_its_chunks_go() {
    let store = tempfile::tempdir().unwrap();
    let (ada, chunk) = begin_and_leave(&store).await;
    let [second, mut third] = [(); 2].map(|()| rotating(on(&store, PATIENT)));
    let host = second.start();
    let ada = poke(&host, &ada).await;
    host.shutdown().await;

    third.config.storage.store_timing.abandon_after = Duration::ZERO;
    let host = third.start();
    win(&mut insist(&host, resuming(&ada)).await.unwrap()).await;
    assert_verifies(&replay_of_keep(&store).await);
    until_deleted(&store, &chunk).await;
}

#[tokio::test]
async fn the_chunks_of_an_abandoned_fight_go() {
    let store = tempfile::tempdir().unwrap();
    let mut folder = rotating(on(&store, PATIENT));
    folder.config.storage.store_timing.abandon_after = Duration::ZERO;
    let host = folder.start();
    let (mut ada, chunk) = begin_long_fight(&host, &store).await;
    with_timeout(ada.leave()).await;
    until_deleted(&store, &chunk).await;
}

#[tokio::test]
async fn a_machine_that_is_lost_after_rotations_costs_no_replay_its_start() {
    let store = tempfile::tempdir().unwrap();
    let ((ada, _), lost) = (begin_and_leave(&store).await, rotating(on(&store, PATIENT)));
    let host = lost.start();
    let ada = poke(&host, &ada).await;
    let mut marker = begin(&host, Hello::join("marker", "Ada")).await;
    for _ in 0..3 {
        hit(&mut marker).await;
    }
    eventually(|| !stored(&store, "results").is_empty()).await;
    drop(host);

    let heir = heir_of(&lost, &store);
    let host = heir.start();
    win(&mut insist(&host, resuming(&ada)).await.unwrap()).await;
    assert_verifies(&replay_of_keep(&store).await);
}

#[tokio::test]
async fn another_server_makes_the_whole_replay_that_a_lost_one_owed() {
    let store = tempfile::tempdir().unwrap();
    let ((ada, _), mut lost) = (begin_and_leave(&store).await, rotating(on(&store, PATIENT)));
    fillable(&mut lost, is_replay).store(true, std::sync::atomic::Ordering::SeqCst);
    let host = lost.start();
    win(&mut poke(&host, &ada).await).await;
    eventually(|| !stored(&store, "results").is_empty()).await;
    drop(host);
    assert!(stored(&store, "replays").is_empty());

    let heir = heir_of(&lost, &store);
    let _host = heir.start();
    assert_verifies(&replay_of_keep(&store).await);
}

#[tokio::test]
async fn a_fight_that_began_with_no_store_keeps_its_start_when_it_moves() {
    let store = tempfile::tempdir().unwrap();
    let [mut first, second] = [(); 2].map(|()| rotating(on(&store, PATIENT)));
    let url = first.config.storage.store.take();
    let host = first.start();
    let ada = begin(&host, Hello::join("keep", "Ada")).await;
    host.shutdown().await;
    first.config.storage.store = url;
    let host = first.start();
    let ada = poke(&host, &ada).await;
    host.shutdown().await;

    let host = second.start();
    win(&mut poke(&host, &ada).await).await;
    assert_verifies(&replay_of_keep(&store).await);
}

#[tokio::test]
async fn a_replay_whose_chunk_is_lost_starts_after_it() {
    let store = tempfile::tempdir().unwrap();
    let ((ada, _), folder) = (begin_and_leave(&store).await, rotating(on(&store, PATIENT)));
    stored(&store, "recordings").iter().for_each(|chunk| fs::write(chunk, "damaged").unwrap());

    let host = folder.start();
    win(&mut poke(&host, &ada).await).await;
    let replay = Replay::from_bytes(fs::read(replay_of_keep(&store).await).unwrap()).unwrap();
    assert!(replay.summary().logged_from > replay.summary().started && replay.verify().is_ok());
}

#[cfg(unix)]
#[tokio::test]
async fn a_kill_before_the_store_has_a_fights_end_keeps_no_replay_from_it() {
    let store = tempfile::tempdir().unwrap();
    let (refuse, folder) = (refusing(&store), on(&store, PATIENT));
    let host = folder.start();
    let mut ada = begin(&host, Hello::join("keep", "Ada")).await;
    until_stored(&host, &store, Hello::join("marker", "Ada")).await;
    refuse(true);
    win(&mut ada).await;
    until_metric(host.service(), "replays_total", 2).await;
    drop(host);

    refuse(false);
    let _host = folder.start();
    assert_verifies(&replay_of_keep(&store).await);
}

#[cfg(unix)]
#[tokio::test]
async fn a_kill_after_rotations_that_the_store_has_missed_loses_no_step_and_no_part_of_the_replay() {
    let store = tempfile::tempdir().unwrap();
    let refuse = refusing(&store);
    let ((ada, _), [folder, last]) = (begin_and_leave(&store).await, [(); 2].map(|()| rotating(on(&store, PATIENT))));
    let host = folder.start();
    let mut ada = insist(&host, resuming(&ada)).await.unwrap();
    refuse(true);
    hit(&mut ada).await;
    drop(host);

    refuse(false);
    let host = folder.start();
    let ada = insist(&host, resuming(&ada)).await.unwrap();
    assert_eq!(health(&ada, straw(&ada)), 1);
    host.shutdown().await;
    let host = last.start();
    win(&mut insist(&host, resuming(&ada)).await.unwrap()).await;
    assert_verifies(&replay_of_keep(&store).await);
}
