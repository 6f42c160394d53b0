//! A token does not outlast the room that it was admitted to.

use std::time::Duration;

use ledger_client::{Client, Error};
use ledger_host::Host;
use ledger_token::{Claims, SigningKey};
use ledger_wire::*;

use crate::support::data_folder::*;
use crate::support::operator::*;
use crate::support::*;

fn guarded() -> (DataFolder, SigningKey) {
    let (mut folder, key) = (bout_folder(), SigningKey::generate());
    std::fs::write(folder.path("key.pub"), key.public_pem()).unwrap();
    folder.config.token_keys = vec![folder.path("key.pub")];
    (folder, key)
}

fn fresh_claims() -> Claims {
    Claims::new("ledger", "Ada", "keep", Duration::from_hours(1))
}

async fn present(host: &Host, token: &str) -> Result<Client, Error> {
    let mut hello = Hello::join("keep", "Ada");
    hello.token = Some(Secret(token.into()));
    with_timeout(connector(host, host.ca_path().unwrap()).connect(hello)).await
}

async fn assert_spent(host: &Host, token: &str) {
    let error = present(host, token).await.unwrap_err();
    assert!(error.close_code() == Some(CloseCode::Unauthorized) && error.to_string().contains("ended"), "{error}");
}

#[tokio::test]
async fn a_token_wins_once_even_after_a_crash() {
    for journals in [true, false] {
        let (mut folder, key) = guarded();
        let token = key.mint(&fresh_claims());
        folder.config.storage.journals = journals;
        let host = folder.start();
        let mut ada = present(&host, &token).await.unwrap();
        win(&mut ada).await;
        ada.leave().await;
        until_metric(host.service(), "rooms", 0).await;
        assert_spent(&host, &token).await;
        drop(host);

        let host = folder.start();
        assert_spent(&host, &token).await;
        let _in_the_next_room = present(&host, &key.mint(&fresh_claims())).await.unwrap();
        assert_spent(&host, &token).await;
    }
}

#[tokio::test]
async fn a_room_that_a_crash_ended_has_ended_for_its_tokens() {
    let (mut folder, key) = guarded();
    folder.config.storage.journals = false;
    let (host, token) = (folder.start(), key.mint(&fresh_claims()));
    let _ada = present(&host, &token).await.unwrap();
    drop(host);
    assert_spent(&folder.start(), &token).await;
}

#[tokio::test]
async fn a_room_that_was_saved_or_that_an_operator_restarted_has_not_ended() {
    let (folder, key) = guarded();
    let (host, token) = (folder.start(), key.mint(&fresh_claims()));
    let _ada = present(&host, &token).await.unwrap();
    host.shutdown().await;

    let host = folder.start();
    let _ada = present(&host, &token).await.unwrap();
    assert_eq!(admin(&host, "POST /admin/rooms/keep/restart", "").await.0, 204);
    let _ada = present(&host, &token).await.unwrap();
    drop(host);

    let host = folder.start();
    let _ada = present(&host, &token).await.unwrap();
    assert_eq!(admin(&host, "DELETE /admin/rooms/keep", "").await.0, 204);
    assert_spent(&host, &token).await;
}

#[tokio::test]
async fn a_token_that_found_no_seat_is_still_good() {
    let (folder, key) = guarded();
    let (host, token) = (folder.start(), key.mint(&fresh_claims()));
    let mut bo =
        present(&host, &key.mint(&Claims::new("ledger", "Bo", "keep", Duration::from_hours(1)))).await.unwrap();
    assert_eq!(present(&host, &token).await.unwrap_err().close_code(), Some(CloseCode::RoomFull));
    bo.leave().await;
    until_metric(host.service(), "rooms", 0).await;
    present(&host, &token).await.unwrap();
}
