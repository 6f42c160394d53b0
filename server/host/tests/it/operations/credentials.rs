//! Keys and secrets that change under a running server, which nobody tells of it.

use std::fs;
use std::time::Duration;

use ledger_token::{Claims, SigningKey};
use ledger_wire::{CloseCode, Hello, Secret};

use crate::support::data_folder::*;
use crate::support::operator::*;
use crate::support::*;

async fn until_holds(holds: impl AsyncFn() -> bool) {
    with_timeout(async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    })
    .await;
}

#[tokio::test]
async fn token_keys_are_added_and_removed_and_a_bad_file_changes_nothing() {
    let [old, new] = [SigningKey::generate(), SigningKey::generate()];
    let server = Server::with(duel(), |config| {
        config.token_keys.push(config.data.join("keys.pub"));
        fs::write(&config.token_keys[0], old.public_pem()).unwrap();
    });
    let write = |text: String| fs::write(server.data.path().join("keys.pub"), text).unwrap();
    let admits = async |key: &SigningKey| {
        let mut hello = Hello::join("keep", "");
        hello.token = Some(Secret(key.mint(&Claims::new("ledger", "Ada", "keep", 2 * TIMEOUT))));
        let entered = server.enter(hello).await;
        entered.inspect_err(|error| assert_eq!(error.close_code(), Some(CloseCode::Unauthorized))).is_ok()
    };
    write(old.public_pem() + &new.public_pem());
    until_holds(async || admits(&new).await).await;
    assert!(admits(&old).await);
    write(new.public_pem());
    until_holds(async || !admits(&old).await).await;
    write(String::new());
    eventually(|| metric(server.host.service(), "failed_reloads_total") > 0).await;
    assert!(admits(&new).await && !admits(&old).await);
}

#[tokio::test]
async fn admin_secrets_are_added_and_removed() {
    const NEW: &str = "a-new-and-longer-secret";
    let server = Server::with(duel(), with_admin);
    let write = |text: &str| fs::write(server.data.path().join("admin-secret"), text).unwrap();
    let status = async |secret: &str| {
        let header = format!("Authorization: Bearer {secret}\r\n");
        request(server.host.http_address().unwrap(), "GET /admin/status", &header, "").await.0
    };
    write(&format!("{SECRET}\n{NEW}\n"));
    until_holds(async || status(NEW).await == 200).await;
    assert_eq!(status(SECRET).await, 200);
    write(NEW);
    until_holds(async || status(SECRET).await == 401).await;
    assert_eq!(status(NEW).await, 200);
}
