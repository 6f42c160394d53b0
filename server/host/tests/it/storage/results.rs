//! What a fight's result says, and how an operator fetches it.

use std::fs;
use std::time::Duration;

use ledger_wire::*;
use serde_json::{Value, json};

use crate::support::backend::*;
use crate::support::data_folder::*;
use crate::support::hook::*;
use crate::support::operator::*;
use crate::support::*;

const GOLDEN: &str = include_str!("../../golden/v1.result.json");

#[tokio::test]
async fn a_result_outlasts_its_room_and_its_server() {
    for journals in [true, false] {
        let mut folder = bout_folder();
        folder.config.storage.journals = journals;
        let host = folder.start();
        let mut ada = enter(&host, Hello::join("Keep", "Ada")).await;
        let room = admin(&host, "GET /admin/rooms/Keep", "").await.1;
        let line = format!("GET /admin/results/{}", room["fight"]["id"].as_str().unwrap());
        assert_eq!(admin(&host, &line, "").await.0, 404);
        win(&mut ada).await;
        let (status, result) = admin(&host, &line, "").await;
        assert_eq!((status, &result["catalog"], result["replay"].is_string()), (200, &room["catalog"], journals));

        let mut golden: Value = serde_json::from_str(GOLDEN).unwrap();
        for varying in ["fight", "catalog", "duration_seconds", "ended_at", "replay"] {
            golden[varying] = result.get(varying).unwrap().clone();
        }
        // Fields are only ever added to those of the first release.
        let (seconds, tenure) = (&result["players"][0]["seconds"], &result["players"][0]["tenure"]);
        golden["players"] = json!([
            { "player": "Ada", "role": "Hero", "seconds": seconds, "damage": 1.0, "healing": 0.0, "taken": 0.0, "deaths": 0,
              "tenure": tenure, "sequence": 1, "awards": {}, "character": {"archetype": "Duelist"} }
        ]);
        golden["faults"] = json!(0);
        assert_eq!(result, golden);
        humantime::parse_rfc3339(result["ended_at"].as_str().unwrap()).unwrap();

        with_timeout(ada.leave()).await;
        until_metric(host.service(), "rooms", 0).await;
        host.shutdown().await;
        let host = folder.start();
        assert_eq!(admin(&host, &line, "").await.1, result);
        if let Some(replay) = result["replay"].as_str() {
            eventually(|| folder.path("replays").join(replay).exists()).await;
        }
        assert_eq!((results(&host, "").await, metric(host.service(), "results_pending")), (vec![result], 0));
        assert_eq!(get(&host, "/admin/results").await.0, 401);
    }
}

#[tokio::test]
async fn the_first_format_is_served_and_sent_as_it_is() {
    let mut folder = bout_folder();
    folder.config.results.age = Duration::MAX;
    let backend = Backend::start(&mut folder.config, |_, _| 200).await;
    fs::create_dir(folder.path("results")).unwrap();
    fs::write(folder.path("results/1798192800000-5b0e6a1c9d7f43e2a8c1f0b39e54d6a7-%4Beep.pending"), GOLDEN).unwrap();
    let host = folder.start();
    assert_eq!(results(&host, "?room=Keep").await, backend.until_taken(1).await);
    assert_eq!(backend.received()[0].body, GOLDEN);
}

#[tokio::test]
async fn the_list_is_newest_first_and_can_be_narrowed() {
    let folder = bout_folder();
    let host = folder.start();
    for room in ["keep", "../é-Tower", "keep"] {
        win_in(&host, room).await;
        until_metric(host.service(), "rooms", 0).await;
    }
    let all = results(&host, "").await;
    assert_eq!(each(&all, "room"), ["keep", "../é-Tower", "keep"]);
    assert!(each(&all, "ended_at")[0] > each(&all, "ended_at")[2]);
    assert_eq!(results(&host, "?limit=2").await, all[..2]);
    assert_eq!(results(&host, "?room=..%2F%C3%A9-Tower").await, all[1..2]);
    assert_eq!(results(&host, &format!("?room=keep&before={}", each(&all, "fight")[0])).await, all[2..]);
    for (tail, status) in [("?limit=0", 400), ("?limit=x", 400), ("?rom=a", 400), ("?before=a", 404), ("/a", 404)] {
        let (found, answer) = admin(&host, &format!("GET /admin/results{tail}"), "").await;
        assert_eq!((found, answer["error"].is_string()), (status, true), "{tail}");
    }
}

#[tokio::test]
async fn meters_are_exact_though_the_fight_resets_within_the_step() {
    let mut folder = bout_folder();
    let text =
        BOUT.replace("rate 60", "rate 240").replace("MaxHealth 1\n", "MaxHealth 2.5\n") + " resets after 0.005s\n";
    folder.catalog = catalog("bout.ledger", &[("bout.ledger", &text)]);
    let host = folder.start();
    let mut ada = enter(&host, Hello::join("keep", "Ada")).await;
    let straw = ada.view().focus().next().unwrap().id();
    for _ in 0..3 {
        assert_eq!(act(&mut ada, "Poke", straw).await, Verdict::Done);
    }
    let room = admin(&host, "GET /admin/rooms/keep", "").await.1;
    assert_eq!((&room["fight"]["attempt"], &room["roster"][0]["damage"]), (&json!(2), &json!(0.0)));
    let all = results(&host, "").await;
    assert_eq!((each(&all, "outcome"), &all[0]["seats"][0]["damage"]), (vec!["won"], &json!(2.5)));
}

#[tokio::test]
async fn a_running_fight_is_abandoned_only_when_its_room_ends_for_good() {
    let mut folder = bout_folder();
    let host = folder.start();
    let mut players = Vec::new();
    for room in ["left", "closed", "saved"] {
        players.push(enter(&host, Hello::join(room, "Ada")).await);
    }
    assert_eq!(admin(&host, "POST /admin/rooms", r#"{"name": "waiting"}"#).await.0, 201);
    with_timeout(players.remove(0).leave()).await;
    until_metric(host.service(), "rooms", 3).await;
    for room in ["closed", "waiting"] {
        assert_eq!(admin(&host, &format!("DELETE /admin/rooms/{room}"), "").await.0, 204);
    }
    drop(players);
    host.shutdown().await;

    folder.config.storage.journals = false;
    let host = folder.start();
    drop(enter(&host, Hello::join("unsaved", "Ada")).await);
    host.shutdown().await;
    let all = results(&folder.start(), "").await;
    assert_eq!((each(&all, "room"), each(&all, "outcome")), (vec!["unsaved", "closed", "left"], vec!["abandoned"; 3]));
    assert_eq!(all[1]["seats"][0]["player"], "Ada");
}

#[tokio::test]
async fn a_panic_abandons_a_fight_only_if_its_room_cannot_be_recovered() {
    let folder = bout_folder();
    let host = folder.start();
    let mut ada = enter(&host, Hello::join("keep", "Ada")).await;
    cause_a_panic(&host, "keep");
    end_of(&mut ada).await;
    let mut ada = come_back(&host, &ada, "Ada").await;
    assert_eq!(results(&host, "").await.len(), 0);
    cause_a_panic(&host, "keep");
    end_of(&mut ada).await;
    assert_eq!(each(&results(&host, "").await, "outcome"), ["abandoned"]);
}
