//! The admin API.

use std::fs;

use ledger_wire::*;
use serde_json::json;

use crate::support::data_folder::*;
use crate::support::operator::*;
use crate::support::*;

#[tokio::test]
async fn every_route_needs_the_secret() {
    let folder = bout_folder();
    let host = folder.start();
    let _ada = enter(&host, Hello::join("keep", "Ada")).await;
    let longer = format!("Authorization: Bearer {SECRET}s\r\n");
    for line in ["GET /admin/rooms", "DELETE /admin/rooms/keep", "POST /admin/drain", "GET /admin/nothing"] {
        for header in ["", "Authorization: Bearer \r\n", &longer] {
            assert_eq!(request(host.http_address().unwrap(), line, header, "").await.0, 401, "{line} {header}");
        }
    }
    let (_, status) = admin(&host, "GET /admin/status", "").await;
    assert_eq!((&status["rooms"], &status["draining"]), (&json!(1), &json!(false)));
}

#[tokio::test]
async fn there_is_no_admin_api_without_a_secret_and_a_weak_one_is_refused() {
    let mut folder = bout_folder();
    for weak in ["", "short", "long enough, but with spaces"] {
        fs::write(folder.config.admin_secret.as_ref().unwrap(), weak).unwrap();
        let error = ledger_host::Host::start(duel(), folder.config.clone()).err().unwrap();
        assert!(error.to_string().contains("at least 16"), "{error}");
    }
    folder.config.admin_secret = None;
    assert_eq!(admin(&folder.start(), "GET /admin/rooms", "").await.0, 404);
}

#[tokio::test]
async fn a_reload_takes_a_new_secret() {
    let folder = bout_folder();
    let host = folder.start();
    fs::write(folder.config.admin_secret.as_ref().unwrap(), "another-secret-of-some-length").unwrap();
    assert_eq!(admin(&host, "POST /admin/reload", "").await.0, 200);
    assert_eq!(admin(&host, "GET /admin/status", "").await.0, 401);
}

#[tokio::test]
async fn a_room_is_created_listed_inspected_and_closed() {
    let folder = bout_folder();
    let host = folder.start();
    let (status, made) = admin(&host, "POST /admin/rooms", r#"{"name": "a/b é", "encounter": "Bout"}"#).await;
    assert_eq!((status, &made["fight"]["standing"]), (201, &json!("waiting")));
    assert_eq!(admin(&host, "POST /admin/rooms", r#"{"name": "a/b é"}"#).await.0, 409);

    let mut ada = enter(&host, Hello::join("a/b é", "Ada")).await;
    let _watcher = enter(&host, Hello::watch("a/b é")).await;
    win(&mut ada).await;
    let (_, room) = admin(&host, "GET /admin/rooms/a%2Fb%20%C3%A9", "").await;
    assert_eq!(room["fight"], json!({ "id": made["fight"]["id"], "attempt": 1, "standing": "won" }));
    let seat = json!({
        "seat": 0, "role": "Hero", "player": "Ada", "damage": 1.0, "healing": 0.0, "taken": 0.0, "deaths": 0
    });
    assert_eq!(room["roster"], json!([seat]));
    let (_, list) = admin(&host, "GET /admin/rooms", "").await;
    let (_, server) = admin(&host, "GET /admin/status", "").await;
    let card = json!({
        "name": "a/b é", "catalog": server["catalog"], "encounter": "Bout", "fight": room["fight"],
        "seats": 1, "players": 1, "spectators": 1
    });
    assert_eq!(list["rooms"], json!([card]));

    assert_eq!(admin(&host, "DELETE /admin/rooms/a%2Fb%20%C3%A9", "").await.0, 204);
    assert_eq!(end_of(&mut ada).await.close_code(), Some(CloseCode::RoomClosed));
    assert_eq!(admin(&host, "GET /admin/rooms", "").await.1["rooms"], json!([]));
    host.shutdown().await;
    assert_eq!(metric(folder.start().service(), "rooms"), 0);
}

#[tokio::test]
async fn a_created_room_that_nobody_joins_is_freed() {
    let folder = bout_folder();
    let host = folder.start();
    assert_eq!(admin(&host, "POST /admin/rooms", r#"{"name": "keep", "wait_seconds": 1}"#).await.0, 201);
    until_metric(host.service(), "rooms", 0).await;
}

#[tokio::test]
async fn a_created_room_still_waits_after_a_restart() {
    let folder = bout_folder();
    let host = folder.start();
    let (_, made) = admin(&host, "POST /admin/rooms", r#"{"name": "keep"}"#).await;
    host.shutdown().await;
    let host = folder.start();
    // A room that was not waiting would close after the first answer.
    for _ in 0..2 {
        assert_eq!(admin(&host, "GET /admin/rooms/keep", "").await.1["fight"], made["fight"]);
    }
}

#[tokio::test]
async fn a_kick_frees_the_seat_of_a_player_who_is_here_or_away() {
    let mut folder = bout_folder();
    folder.catalog = duel();
    let host = folder.start();
    let (mut ada, mut bo) = join_two(&host, "keep").await;
    let mut watcher = enter(&host, Hello::watch("keep")).await;
    let kick = async |whom: &str| admin(&host, "POST /admin/rooms/keep/kick", whom).await;
    assert_eq!(kick(r#"{"player": "Cy"}"#).await.0, 404);
    assert_eq!(kick(r#"{"player": "Ada"}"#).await, (200, json!({ "kicked": 1 })));
    assert_eq!(end_of(&mut ada).await.close_code(), Some(CloseCode::Kicked));

    let (_, room) = admin(&host, "GET /admin/rooms/keep", "").await;
    let spectator = room["clients"].as_array().unwrap().iter().find(|client| client["seat"].is_null()).unwrap();
    assert_eq!(kick(&json!({ "client": spectator["client"] }).to_string()).await.0, 200);
    assert_eq!(end_of(&mut watcher).await.close_code(), Some(CloseCode::Kicked));
    assert_in_sync(&mut bo).await;

    host.shutdown().await;
    let (again, seat) = (folder.start(), bo.replica().welcome().unwrap().seat.unwrap().0);
    assert_eq!(admin(&again, "GET /admin/rooms/keep", "").await.1["players"], 1);
    assert_eq!(admin(&again, "POST /admin/rooms/keep/kick", &json!({ "seat": seat }).to_string()).await.0, 200);
    until_metric(again.service(), "rooms", 0).await;
}

#[tokio::test]
async fn a_bad_request_is_told_why_and_opens_no_room() {
    let folder = bout_folder();
    let host = folder.start();
    let huge = format!(r#"{{"name": "{}"}}"#, "x".repeat(17 << 10));
    for (line, body, status, why) in [
        ("POST /admin/rooms", "", 400, "bad JSON"),
        ("POST /admin/rooms", r#"{"nmae": "keep"}"#, 400, "nmae"),
        ("POST /admin/rooms", r#"{"name": ""}"#, 400, "1 to 64 bytes"),
        ("POST /admin/rooms", r#"{"name": "keep", "encounter": "Brawl"}"#, 400, "Bout"),
        ("POST /admin/rooms", r#"{"name": "keep", "wait_seconds": 0}"#, 400, "wait_seconds"),
        ("POST /admin/rooms", &huge, 413, "limit"),
        ("GET /admin/rooms/%FF", "", 404, "room"),
        ("POST /admin/rooms/keep/kick", r#"{"seat": 0}"#, 404, "room"),
        ("GET /admin/drain", "", 405, "method"),
        ("GET /admin/nothing", "", 404, "route"),
    ] {
        let (told, answer) = admin(&host, line, body).await;
        assert!(told == status && answer["error"].as_str().unwrap().contains(why), "{line}: {told} {answer}");
    }
    assert_eq!(metric(host.service(), "rooms"), 0);
}
