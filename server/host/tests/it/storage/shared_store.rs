//! Rooms that move between the servers on a store, and outlive them.

use std::fs;
use std::time::Duration;

use ledger_client::{Location, Trust};
use ledger_host::Host;
use ledger_token::{Claims, SigningKey};
use ledger_wire::*;

use crate::support::backend::*;
use crate::support::data_folder::*;
use crate::support::disk::copy_folder;
use crate::support::operator::*;
use crate::support::store::*;
use crate::support::*;

#[tokio::test]
async fn a_drain_moves_a_fight_whose_client_follows_it_and_each_command_runs_once() {
    let store = tempfile::tempdir().unwrap();
    let folders = [on(&store, PATIENT), on(&store, PATIENT)];
    let [old, new] = folders.each_ref().map(DataFolder::start);
    let mut location = Location::new(new.address());
    location.trust = Some(Trust::from_pem_file(new.ca_path().unwrap()).unwrap());
    let connector = connector(&old, old.ca_path().unwrap()).reconnect_for(TIMEOUT);
    let connector = connector.locate(move |_| std::future::ready(Some(location.clone())));
    let mut ada = connector.connect(Hello::join("keep", "Ada")).await.unwrap();
    let fight = admin(&old, "GET /admin/rooms/keep", "").await.1["fight"]["id"].clone();
    assert_eq!(try_enter(&new, Hello::watch("keep")).await.unwrap_err().close_code(), Some(CloseCode::Moved));
    let mut home = Location::new(old.address());
    home.trust = Some(Trust::from_pem_file(old.ca_path().unwrap()).unwrap());
    let misdirected = crate::support::connector(&new, new.ca_path().unwrap()).reconnect_for(TIMEOUT);
    let mut watcher = misdirected
        .locate(move |_| std::future::ready(Some(home.clone())))
        .connect(Hello::watch("keep"))
        .await
        .unwrap();
    with_timeout(watcher.leave()).await;

    ada.send(Intent::act(ability(&ada, "Poke"), straw(&ada))).unwrap();
    old.service().drain();
    until(&mut ada, |ada| ada.stats().reconnects > 0 && ada.unanswered() == 0).await;
    with_timeout(old.service().drained()).await;
    old.shutdown().await;
    assert_in_sync(&mut ada).await;
    assert_eq!((health(&ada, straw(&ada)), ada.replica().welcome().unwrap().seat), (1, Some(SeatId(0))));

    win(&mut ada).await;
    eventually(|| stored(&store, "replays").len() == 1 && stored(&store, "results").len() == 1).await;
    assert_verifies(&stored(&store, "replays")[0]);
    let results = results(&new, "").await;
    assert_eq!((results.len(), &results[0]["fight"], &results[0]["outcome"]), (1, &fight, &"won".into()));
    assert!(folders[0].files("results").is_empty() && folders[0].files("rooms").is_empty());
}

#[tokio::test]
async fn a_room_whose_client_cannot_follow_stays_until_the_server_stops() {
    let store = tempfile::tempdir().unwrap();
    let folder = on(&store, PATIENT);
    let host = folder.start();
    let mut ada = begin(&host, Hello::join("keep", "Ada")).await;
    host.service().drain();
    for _ in 0..2 {
        assert_in_sync(&mut ada).await;
    }
    host.shutdown().await;
    assert_eq!(end_of(&mut ada).await.close_code(), Some(CloseCode::ShuttingDown));
    let again = folder.start();
    assert_eq!(health(&come_back(&again, &ada, "Ada").await, straw(&ada)), 1);
}

#[tokio::test]
async fn a_lost_servers_fight_goes_on_elsewhere_and_its_token_wins_once() {
    let (store, key) = (tempfile::tempdir().unwrap(), SigningKey::generate());
    let mut folders = [on(&store, PATIENT), on(&store, HASTY)];
    for folder in &mut folders {
        fs::write(folder.path("key.pub"), key.public_pem()).unwrap();
        folder.config.token_keys = vec![folder.path("key.pub")];
    }
    let with_token = |mut hello: Hello| {
        hello.token = Some(Secret(key.mint(&Claims::new("ledger", "Ada", &hello.room, Duration::from_hours(1)))));
        hello
    };
    let (first, [lost, other]) = (with_token(Hello::join("keep", "Ada")), folders);
    let host = lost.start();
    let ada = begin(&host, first.clone()).await;
    until_stored(&host, &store, with_token(Hello::join("marker", "Ada"))).await;
    drop((host, lost));

    let host = other.start();
    let mut back = insist(&host, with_token(resuming(&ada))).await.unwrap();
    assert_eq!(health(&back, straw(&back)), 1);
    win(&mut back).await;
    with_timeout(back.leave()).await;
    eventually(|| stored(&store, "replays").len() == 2).await;
    stored(&store, "replays").iter().for_each(|replay| assert_verifies(replay));
    until_metric(host.service(), "rooms", 0).await;
    assert_eq!(insist(&host, first).await.unwrap_err().close_code(), Some(CloseCode::Unauthorized));
}

#[tokio::test]
async fn another_server_delivers_what_a_lost_one_owed_and_abandons_what_nobody_comes_back_to() {
    let store = tempfile::tempdir().unwrap();
    let (mut lost, mut other) = (on(&store, PATIENT), on(&store, HASTY));
    let _down = Backend::start(&mut lost.config, |_, _| 503).await;
    let host = lost.start();
    let _ada = enter(&host, Hello::join("keep", "Ada")).await;
    until_stored(&host, &store, Hello::join("marker", "Ada")).await;
    drop((host, lost));

    other.config.storage.store_timing.abandon_after = Duration::ZERO;
    let backend = Backend::start(&mut other.config, |_, _| 200).await;
    let _host = other.start();
    let taken = backend.until_taken(2).await;
    let mut outcomes = Vec::from_iter(each(&taken, "room").into_iter().zip(each(&taken, "outcome")));
    outcomes.sort_unstable();
    assert_eq!(outcomes, [("keep", "abandoned"), ("marker", "won")]);
    eventually(|| stored(&store, "replays").len() == 1 && stored(&store, "servers").len() == 1).await;
}

#[tokio::test]
async fn a_server_that_was_taken_for_lost_discards_its_copy_and_gives_no_result() {
    let store = tempfile::tempdir().unwrap();
    let (slow, other) = (on(&store, PATIENT), on(&store, HASTY));
    let old = slow.start();
    let mut hello = Hello::join("keep", "Ada");
    hello.can_move = true;
    let mut ada = begin(&old, hello).await;
    until_stored(&old, &store, Hello::join("marker", "Ada")).await;

    let new = other.start();
    let mut rival = insist(&new, resuming(&ada)).await.unwrap();
    ada.send(Intent::act(ability(&ada, "Poke"), straw(&ada))).ok();
    assert_eq!(end_of(&mut ada).await.close_code(), Some(CloseCode::Moved));
    assert_eq!((results(&old, "?room=keep").await.len(), metric(old.service(), "rooms_discarded_total")), (0, 1));

    win(&mut rival).await;
    until_admin(&new, "GET /admin/results?room=keep", |answer| answer["results"][0]["outcome"] == "won").await;
}

#[tokio::test]
async fn a_room_that_each_server_is_lost_with_is_abandoned_by_the_fourth() {
    let store = tempfile::tempdir().unwrap();
    // A server seals its folder's last log at once, so no lease has to pass.
    let mut folder = on(&store, PATIENT);
    let host = folder.start();
    let ada = begin(&host, Hello::join("keep", "Ada")).await;
    until_stored(&host, &store, Hello::join("marker", "Ada")).await;
    drop(host);
    for loss in 1..=3 {
        // Each claim then seems to have been made just now.
        folder.config.storage.store_timing.abandon_after -= Duration::from_secs(90);
        fs::remove_dir_all(folder.path("rooms")).unwrap();
        let host = folder.start();
        assert_eq!(insist(&host, resuming(&ada)).await.is_ok(), loss < 3);
    }
}

#[tokio::test]
async fn a_folders_rooms_outlast_a_store_that_fails_at_first_or_is_the_wrong_one() {
    let (store, wrong) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let mut folder = on(&store, PATIENT);
    let url = folder.config.storage.store.take();
    let host = folder.start();
    let ada = begin(&host, Hello::join("keep", "Ada")).await;
    host.shutdown().await;

    folder.config.storage.store = url;
    fs::write(store.path().join("due"), "").unwrap();
    assert!(Host::start(folder.catalog.clone(), folder.config.clone()).is_err());
    fs::remove_file(store.path().join("due")).unwrap();
    let host = folder.start();
    let _back = come_back(&host, &ada, "Ada").await;
    eventually(|| !folder.path("store-joining").exists()).await;
    drop(host);

    folder.config.storage.store = on(&wrong, PATIENT).config.storage.store;
    drop(folder.start());
    assert_eq!(folder.files("set-aside").len(), 1);
}

#[tokio::test]
async fn a_server_that_comes_back_after_its_rooms_name_was_used_again_discards_its_copy() {
    let store = tempfile::tempdir().unwrap();
    let (away, other) = (on(&store, PATIENT), on(&store, PATIENT));
    let (old, new) = (away.start(), other.start());
    let mut ada = begin(&old, Hello::join("keep", "Ada")).await;
    // This is how the store looks once the room has ended elsewhere, and its claims have been deleted.
    fs::remove_dir_all(store.path().join("rooms/keep")).unwrap();
    let _bo = begin(&new, Hello::join("keep", "Bo")).await;
    new.shutdown().await;
    drop(heir_of(&away, &store).start());

    ada.send(Intent::act(ability(&ada, "Poke"), straw(&ada))).ok();
    until_metric(old.service(), "rooms_discarded_total", 1).await;
    assert!(results(&old, "").await.is_empty());
}

#[cfg(unix)]
#[tokio::test]
async fn while_the_store_refuses_fights_go_on_no_room_opens_and_results_wait() {
    let store = tempfile::tempdir().unwrap();
    let refuse = refusing(&store);
    let folder = on(&store, Duration::from_secs(3));
    let host = folder.start();
    let mut ada = begin(&host, Hello::join("keep", "Ada")).await;

    refuse(true);
    win(&mut ada).await;
    let lag =
        || host.service().metrics().lines().find_map(|it| it.strip_prefix("ledger_store_lag_seconds ")?.parse().ok());
    eventually(|| lag() > Some(2.0)).await;
    assert_eq!(
        try_enter(&host, Hello::join("tower", "Bo")).await.unwrap_err().close_code(),
        Some(CloseCode::ServerFull)
    );
    assert_eq!((results(&host, "").await.len(), get(&host, "/readyz").await.0), (0, 503));

    refuse(false);
    until_admin(&host, "GET /admin/results", |answer| answer["results"][0]["outcome"] == "won").await;
    insist(&host, Hello::join("tower", "Bo")).await.unwrap();
}

#[tokio::test]
async fn the_admin_api_opens_a_name_on_one_server_only() {
    let store = tempfile::tempdir().unwrap();
    let folders = [on(&store, PATIENT), on(&store, PATIENT)];
    let [one, two] = folders.each_ref().map(DataFolder::start);
    let open = |host| admin(host, "POST /admin/rooms", r#"{"name": "keep", "wait_seconds": 600}"#);
    let (first, second) = tokio::join!(open(&one), open(&two));
    assert_eq!((first.0.min(second.0), first.0.max(second.0)), (201, 409));
}

#[test]
fn a_store_that_cannot_be_used_stops_the_start() {
    let store = tempfile::tempdir().unwrap();
    let missing = format!("file://{}/missing", store.path().display());
    for (url, why) in [("bucket/prefix", "s3://BUCKET"), (&*missing, "missing")] {
        let mut folder = on(&store, PATIENT);
        folder.config.storage.store = Some(url.into());
        let error = Host::start(folder.catalog.clone(), folder.config.clone()).err().unwrap().to_string();
        assert!(error.contains(why), "{error}");
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_kill_before_the_store_has_a_new_rooms_journal_loses_nothing() {
    let store = tempfile::tempdir().unwrap();
    let (refuse, folder) = (refusing(&store), on(&store, PATIENT));
    let host = folder.start();
    eventually(|| !folder.path("store-joining").exists()).await;
    refuse(true);
    let ada = begin(&host, Hello::join("keep", "Ada")).await;
    drop(host);

    refuse(false);
    let host = folder.start();
    assert_eq!(health(&insist(&host, resuming(&ada)).await.unwrap(), straw(&ada)), 1);
}

#[tokio::test]
async fn a_copy_of_a_data_folder_brings_back_no_room_that_has_ended_since() {
    let store = tempfile::tempdir().unwrap();
    let [folder, copy] = [(); 2].map(|()| on(&store, PATIENT));
    let host = folder.start();
    eventually(|| !folder.path("store-joining").exists()).await;
    let mut ada = begin(&host, Hello::join("keep", "Ada")).await;
    let back = resuming(&ada);
    copy_folder(&folder.config.data, &copy.config.data);
    win(&mut ada).await;
    with_timeout(ada.leave()).await;
    until_metric(host.service(), "rooms", 0).await;
    host.shutdown().await;

    let host = copy.start();
    assert_eq!(insist(&host, back).await.unwrap_err().close_code(), Some(CloseCode::CannotResume));
}
