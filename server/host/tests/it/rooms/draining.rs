//! A drain: no new rooms, and a grace period for the fights that are running.

use std::time::Duration;

use ledger_client::Client;
use ledger_host::Host;
use ledger_wire::*;

use crate::support::data_folder::*;
use crate::support::operator::*;
use crate::support::*;

const FOR_EVER: Duration = Duration::from_secs(3_600);

async fn fighting(host: &Host) -> Client {
    let mut ada = enter(host, Hello::join("keep", "Ada")).await;
    until(&mut ada, |ada| ada.view().fight().unwrap().standing == Standing::Running).await;
    ada
}

/// Lets the room run for a second or so, in which the drain must not end.
async fn assert_waits(host: &Host, client: &mut Client) {
    tokio::select! {
        biased;
        () = host.service().drained() => panic!("the drain did not wait"),
        () = async { for _ in 0..2 { assert_in_sync(client).await } } => {}
    }
}

#[tokio::test]
async fn it_opens_no_room_and_waits_for_a_running_fight() {
    let mut folder = bout_folder();
    folder.config.limits.drain_grace = Some(FOR_EVER);
    let host = folder.start();
    let mut ada = fighting(&host).await;
    host.service().drain();

    let refusal = connector(&host, host.ca_path().unwrap()).connect(Hello::join("tower", "Bo")).await.unwrap_err();
    assert_eq!(refusal.close_code(), Some(CloseCode::ShuttingDown));
    assert_eq!(admin(&host, "POST /admin/rooms", r#"{"name": "tower"}"#).await.0, 503);
    ada = come_back(&host, &ada, "Ada").await;
    assert_waits(&host, &mut ada).await;
    win(&mut ada).await;
    with_timeout(host.service().drained()).await;
}

#[tokio::test]
async fn a_fight_that_outlasts_the_grace_is_saved_and_finished_by_the_next_server() {
    let mut folder = bout_folder();
    folder.config.limits.drain_grace = Some(Duration::from_millis(100));
    let host = folder.start();
    let mut ada = fighting(&host).await;
    let fight = admin(&host, "GET /admin/rooms/keep", "").await.1["fight"].take();
    host.service().drain();
    with_timeout(host.service().drained()).await;
    let ((), end) = tokio::join!(host.shutdown(), end_of(&mut ada));
    assert_eq!(end.close_code(), Some(CloseCode::ShuttingDown));

    let host = folder.start();
    let mut ada = come_back(&host, &ada, "Ada").await;
    assert_eq!(admin(&host, "GET /admin/rooms/keep", "").await.1["fight"], fight);
    win(&mut ada).await;
}

#[tokio::test]
async fn an_open_arena_is_not_waited_for_since_it_will_be_saved() {
    let mut folder = DataFolder::new();
    folder.config.limits.drain_grace = Some(FOR_EVER);
    let host = folder.start();
    let _players = join_two(&host, "keep").await;
    host.service().drain();
    with_timeout(host.service().drained()).await;
}

#[tokio::test]
async fn a_room_that_nothing_would_save_is_closed_when_its_fight_ends() {
    let mut folder = bout_folder();
    folder.config.storage.journals = false;
    let host = folder.start();
    let mut ada = fighting(&host).await;
    host.service().drain();
    assert_waits(&host, &mut ada).await;
    // The close may come together with the winning frame.
    let straw = ada.view().focus().next().unwrap().id();
    assert_eq!(act(&mut ada, "Poke", straw).await, Verdict::Done);
    assert_eq!(end_of(&mut ada).await.close_code(), Some(CloseCode::RoomClosed));
    assert_eq!(ada.view().fight().unwrap().standing, Standing::Won);
    with_timeout(host.service().drained()).await;
}

#[tokio::test]
async fn an_empty_room_that_nothing_would_save_is_not_waited_for() {
    let mut folder = bout_folder();
    folder.config.storage.journals = false;
    let host = folder.start();
    assert_eq!(admin(&host, "POST /admin/rooms", r#"{"name": "keep", "wait_seconds": 86400}"#).await.0, 201);
    host.service().drain();
    with_timeout(host.service().drained()).await;
}
