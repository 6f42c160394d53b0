//! The designer's loop: save, and restart a room on what was saved.

use std::fs;

use ledger_host::{Config, Host};
use ledger_wire::*;
use serde_json::Value;

use crate::support::backend::{each, results};
use crate::support::browser::*;
use crate::support::data_folder::*;
use crate::support::operator::*;
use crate::support::*;

const RESTART: &str = "POST /api/rooms/keep/restart";
const SECOND: &str = "encounter Second\n seats 2 Hero Duelist\n";

/// Starts a server that watches its catalog and is given no address for the page.
fn watching_server(adjust: impl FnOnce(&mut Config)) -> (DataFolder, Host) {
    let (mut folder, text) = (bout_folder(), [BOUT, SECOND].concat());
    let path = folder.path("bout.ledger").to_str().unwrap().to_owned();
    fs::write(&path, &text).unwrap();
    folder.catalog = catalog(&path, &[(&path, &text)]);
    (folder.config.content, folder.config.watch) = (Some(path), true);
    adjust(&mut folder.config);
    let host = folder.start();
    (folder, host)
}

async fn save(folder: &DataFolder, host: &Host, text: &str, is_taken: impl Fn(&Value) -> bool) {
    fs::write(folder.path("saving"), text).unwrap();
    fs::rename(folder.path("saving"), folder.path("bout.ledger")).unwrap();
    until_admin(host, "GET /admin/status", is_taken).await;
}

async fn room(host: &Host) -> Value {
    admin(host, "GET /admin/rooms/keep", "").await.1
}

#[tokio::test]
async fn whoever_comes_back_at_once_finds_the_same_encounter_on_the_new_catalog() {
    let (folder, host) = watching_server(|config| config.limits.rooms = 1);
    let (session, mut hello) = (Session::open(&host).await, Hello::join("keep", "Ada"));
    hello.encounter = Some("Second".into());
    let (mut ada, old) = (session.enter(hello).await.unwrap(), room(&host).await);
    let text = [BOUT, SECOND].concat().replace("MaxHealth 1000", "MaxHealth 77");
    save(&folder, &host, &text, |status| status["catalog"] != old["catalog"]).await;

    let coming_back = async {
        assert_eq!(end_of(&mut ada).await.close_code(), Some(CloseCode::Restarted));
        enter(&host, Hello::join("keep", "Ada")).await
    };
    let ((status, _), ada) = tokio::join!(ask_page(&host, RESTART), coming_back);
    assert_eq!((status, health(&ada, me(&ada)), &room(&host).await["encounter"]), (204, 77, &old["encounter"]));
    let abandoned = results(&host, "").await;
    assert_eq!((each(&abandoned, "outcome"), &abandoned[0]["fight"]), (vec!["abandoned"], &old["fight"]["id"]));
    assert_eq!(metric(host.service(), "rooms"), 1);

    // It is the new room that the journal holds.
    let fight = room(&host).await["fight"]["id"].take();
    drop(host);
    assert_eq!(room(&folder.start()).await["fight"]["id"], fight);
}

#[tokio::test]
async fn an_encounter_that_is_gone_gives_way_to_the_first() {
    let (folder, host) = watching_server(|_| {});
    let old = admin(&host, "POST /admin/rooms", r#"{"name": "keep", "encounter": "Second"}"#).await.1;
    save(&folder, &host, BOUT, |status| status["catalog"] != old["catalog"]).await;
    assert_eq!(admin(&host, "POST /admin/rooms/keep/restart", "").await.0, 204);
    assert_eq!(room(&host).await["encounter"], "Bout");
    assert_eq!(admin(&host, "POST /admin/rooms/tower/restart", "").await.0, 404);
}

#[tokio::test]
async fn a_drain_refuses_it_and_the_fight_goes_on() {
    let (_folder, host) = watching_server(|_| {});
    let mut ada = enter(&host, Hello::join("keep", "Ada")).await;
    host.service().drain();
    assert_eq!(ask_page(&host, RESTART).await.0, 503);
    win(&mut ada).await;
}

#[tokio::test]
async fn another_site_can_neither_restart_a_room_nor_read_the_catalog_s_errors() {
    let (folder, host) = watching_server(|config| config.web.origins.push("*".into()));
    let (mut ada, page) = (enter(&host, Hello::join("keep", "Ada")).await, host.web_address().unwrap());
    save(&folder, &host, "pool Health max Missing\n", |status| status["catalog_error"].is_string()).await;
    let about = ask_page(&host, "GET /api/server").await.1;
    assert!(about["can_restart"] == true && about["catalog_error"].as_str().unwrap().contains("Missing"));

    let rebound = format!("other.example:{}", page.port());
    for headers in [
        format!("Host: {page}\r\nOrigin: https://other.example\r\n"),
        format!("Host: {page}\r\nOrigin: http://127.0.0.1:1\r\n"),
        format!("Host: {page}\r\nOrigin: null\r\n"),
        format!("Host: {rebound}\r\nOrigin: http://{rebound}\r\n"),
        format!("Host: {rebound}\r\n"),
        String::new(),
    ] {
        assert_eq!(ask_page_with(&host, RESTART, &headers).await.0, 403, "{headers}");
        let about = ask_page_with(&host, "GET /api/server", &headers).await.1;
        assert!(about["can_restart"] == false && about["catalog_error"].is_null(), "{headers}");
    }
    assert_eq!(ask_page(&host, "GET /api/rooms/keep/restart").await.0, 405);
    win(&mut ada).await;
}

#[tokio::test]
async fn the_page_cannot_restart_without_watch_or_where_tokens_are_needed() {
    let unwatched = watching_server(|config| {
        with_page(config);
        config.watch = false;
    });
    let guarded = watching_server(|config| {
        fs::write(config.data.join("key.pub"), ledger_token::SigningKey::generate().public_pem()).unwrap();
        config.token_keys.push(config.data.join("key.pub"));
    });
    for (_folder, host) in [unwatched, guarded] {
        assert_eq!(admin(&host, "POST /admin/rooms", r#"{"name": "keep"}"#).await.0, 201);
        assert_eq!(ask_page(&host, RESTART).await.0, 403);
    }
}
