//! One damaged object in a store loses nothing, and several block no room.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use ledger_client::Client;
use ledger_wire::*;
use tempfile::TempDir;

use crate::support::backend::*;
use crate::support::data_folder::*;
use crate::support::disk::*;
use crate::support::operator::*;
use crate::support::store::*;
use crate::support::*;

/// Leaves a lost server's log, in which the fight in `keep` is half played, and the one in `marker` is won.
async fn lose_a_server(store: &TempDir) -> (DataFolder, [Client; 2]) {
    let lost = on(store, PATIENT);
    let host = lost.start();
    let ada = begin(&host, Hello::join("keep", "Ada")).await;
    let mut bo = begin(&host, Hello::join("marker", "Ada")).await;
    win(&mut bo).await;
    until_admin(&host, "GET /admin/results", |answer| answer["results"][0]["outcome"] == "won").await;
    drop(host);
    (lost, [ada, bo])
}

fn segments(store: &TempDir, server: &DataFolder) -> Vec<PathBuf> {
    let mut paths = stored(store, &format!("logs/{}", fs::read_to_string(server.path("store-log")).unwrap()));
    paths.sort();
    paths
}

/// The damage is older than any lease.
fn damage(object: &Path) {
    fs::write(object, [0; 4]).unwrap();
    let file = fs::File::options().write(true).open(object).unwrap();
    file.set_modified(SystemTime::now() - 2 * PATIENT).unwrap();
}

#[tokio::test]
async fn any_one_damaged_object_costs_no_room_and_undoes_no_result() {
    let original = tempfile::tempdir().unwrap();
    let (lost, [ada, bo]) = lose_a_server(&original).await;
    let objects = |store: &TempDir| {
        let keys = ["ticket-key", "ticket-key.copy"].map(|name| store.path().join(name));
        [segments(store, &lost), stored(store, "rooms/keep"), stored(store, "servers"), keys.into()].concat()
    };
    for nth in 0..objects(&original).len() {
        let store = tempfile::tempdir().unwrap();
        copy_folder(original.path(), store.path());
        damage(&objects(&store)[nth]);
        let heir = heir_of(&lost, &store);
        let host = heir.start();
        let (ada, bo) = (insist(&host, resuming(&ada)).await.unwrap(), insist(&host, resuming(&bo)).await.unwrap());
        assert_eq!((health(&ada, straw(&ada)), bo.view().fight().unwrap().standing), (1, Standing::Won), "{nth}");
    }
}

#[tokio::test]
async fn a_log_that_has_lost_its_listing_is_still_read() {
    let store = tempfile::tempdir().unwrap();
    let (lost, [_, bo]) = lose_a_server(&store).await;
    fs::remove_dir_all(store.path().join("servers")).unwrap();
    let heir = heir_of(&lost, &store);
    let host = heir.start();
    assert_eq!(insist(&host, resuming(&bo)).await.unwrap().view().fight().unwrap().standing, Standing::Won);
}

#[tokio::test]
async fn a_server_starts_beside_another_though_its_rooms_claims_have_just_been_damaged() {
    let store = tempfile::tempdir().unwrap();
    let (mut killed, [ada, _]) = lose_a_server(&store).await;
    let lease = Duration::from_secs(2);
    killed.config.storage.store_timing.lease = lease;
    stored(&store, "rooms/keep").iter().for_each(|claim| fs::write(claim, "damaged").unwrap());
    let peer = on(&store, lease);
    let (_peer, host) = (peer.start(), killed.start());
    assert_eq!(health(&insist(&host, resuming(&ada)).await.unwrap(), straw(&ada)), 1);
}

#[tokio::test]
async fn a_log_with_gaps_ends_its_rooms_and_gives_no_fight_a_second_outcome() {
    let store = tempfile::tempdir().unwrap();
    let lost = on(&store, PATIENT);
    let host = lost.start();
    let mut ada = begin(&host, Hello::join("keep", "Ada")).await;
    let _bo = begin(&host, Hello::join("tower", "Bo")).await;
    until_stored(&host, &store, Hello::join("marker", "Ada")).await;
    // The segments that are left show a running fight in `keep`, which was won later.
    let sound = segments(&store, &lost).len();
    win(&mut ada).await;
    eventually(|| stored(&store, "results").len() == 2).await;
    drop(host);
    segments(&store, &lost)[sound..].iter().for_each(|segment| damage(segment));

    let heir = heir_of(&lost, &store);
    let host = heir.start();
    let (cy, di) = tokio::join!(insist(&host, Hello::join("keep", "Cy")), insist(&host, Hello::join("tower", "Di")));
    let fresh = [cy.unwrap(), di.unwrap()];
    assert_eq!(fresh.each_ref().map(|client| health(client, straw(client))), [2, 2]);
    until_admin(&host, "GET /admin/results?room=tower", |answer| answer["results"][0]["outcome"] == "abandoned").await;
    assert!(!each(&results(&host, "?room=keep").await, "outcome").contains(&"abandoned"));
    eventually(|| stored(&store, "servers").len() == 1).await;
}

#[tokio::test]
async fn a_log_of_a_newer_ledger_is_left_for_one_that_can_read_it() {
    let store = tempfile::tempdir().unwrap();
    let (lost, [ada, _]) = lose_a_server(&store).await;
    let last = segments(&store, &lost).pop().unwrap();
    let sound = fs::read(&last).unwrap();
    fs::write(&last, b"ledger store 2\n\x42\x46\x70\x62").unwrap();
    let heir = heir_of(&lost, &store);
    let host = heir.start();
    assert_eq!(try_enter(&host, resuming(&ada)).await.unwrap_err().close_code(), Some(CloseCode::ServerFull));
    fs::write(&last, sound).unwrap();
    assert_eq!(health(&insist(&host, resuming(&ada)).await.unwrap(), straw(&ada)), 1);
}

#[tokio::test]
async fn a_room_whose_claim_is_damaged_goes_on_from_the_copy() {
    let store = tempfile::tempdir().unwrap();
    let [old, new] = [(); 2].map(|()| on(&store, PATIENT));
    let host = old.start();
    let ada = begin(&host, Hello::join("keep", "Ada")).await;
    host.shutdown().await;
    damage(&store.path().join("rooms/keep/000000000002"));
    let host = new.start();
    assert_eq!(health(&insist(&host, resuming(&ada)).await.unwrap(), straw(&ada)), 1);
    assert_eq!(metric(host.service(), "store_errors_total"), 1);
}

#[tokio::test]
async fn a_room_stays_with_its_server_though_all_its_claims_are_damaged() {
    let store = tempfile::tempdir().unwrap();
    let [old, new] = [(); 2].map(|()| on(&store, PATIENT));
    let (owner, other) = (old.start(), new.start());
    let ada = begin(&owner, Hello::join("keep", "Ada")).await;
    until_stored(&owner, &store, Hello::join("marker", "Ada")).await;
    stored(&store, "rooms/keep").iter().for_each(|claim| damage(claim));
    assert_eq!(try_enter(&other, resuming(&ada)).await.unwrap_err().close_code(), Some(CloseCode::Moved));
    owner.shutdown().await;
    assert_eq!(health(&insist(&other, resuming(&ada)).await.unwrap(), straw(&ada)), 1);
}

#[tokio::test]
async fn a_waiting_room_whose_claim_and_copy_are_damaged_is_abandoned() {
    let store = tempfile::tempdir().unwrap();
    let folder = on(&store, PATIENT);
    let mut hello = Hello::join("keep", "Ada");
    for _ in 0..2 {
        let host = folder.start();
        let ada = insist(&host, hello).await.unwrap();
        host.shutdown().await;
        hello = resuming(&ada);
    }
    for name in ["000000000004", "000000000004.copy"] {
        damage(&store.path().join("rooms/keep").join(name));
    }
    let host = folder.start();
    let _cy = insist(&host, Hello::join("keep", "Cy")).await.unwrap();
    until_admin(&host, "GET /admin/results", |answer| answer["results"][0]["outcome"] == "abandoned").await;
}
