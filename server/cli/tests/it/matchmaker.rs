//! The fleet's example matchmaker, with real servers and a stand-in for `kubectl`.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use ledger_client::wire::{Hello, Secret};
use ledger_client::{Client, Location};
use serde_json::{Value, json};

use crate::rpg_backend::PythonServer;
use crate::serving::{Started, serve, start};
use crate::tokens::token;

/// Each allocation takes the next line of `ready`, and each GameServer is a file.
const KUBECTL: &str = r#"#!/bin/sh
[ "$1" = create ] || { cat "$3.json" 2>/dev/null; exit 0; }
cat >/dev/null
head -n 1 ready && tail -n +2 ready >rest && mv rest ready
"#;

fn game_server(folder: &Path, name: &str) -> Started {
    let mut command = serve(folder);
    command.args(["--data", name, "--audience", name, "--token-key", "token-key.pub"]);
    command.args(["--ca-cert", "authority/cert.pem", "--ca-key", "authority/key.pem"]);
    let server = start(command.arg(format!("--store=file://{}/store", folder.display())).stderr(Stdio::null()));
    let (address, port) = server.address.split_once(':').unwrap();
    let status =
        json!({ "state": "Allocated", "address": address, "ports": [{ "port": port.parse::<u16>().unwrap() }] });
    fs::write(
        folder.join(format!("{name}.json")),
        json!({ "metadata": { "name": name }, "status": status }).to_string(),
    )
    .unwrap();
    server
}

fn location(answer: &Value) -> Option<Location> {
    let mut location = Location::new(answer["server"].as_str()?);
    location.token = Some(answer["token"].as_str()?.into());
    Some(location)
}

async fn until_back(client: &mut Client) {
    let reconnects = client.stats().reconnects;
    while client.stats().reconnects == reconnects {
        client.next_frame().await.unwrap();
    }
}

#[tokio::test]
#[ignore = "it needs python3: run `make test-backend`"]
async fn a_player_follows_its_room_through_a_drain_and_a_lost_node() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    token(folder, &["keys"]).unwrap();
    drop(start(serve(folder).args(["--data", "authority"]).stderr(Stdio::null())));
    fs::create_dir(folder.join("store")).unwrap();
    fs::write(folder.join("kubectl"), KUBECTL).unwrap();
    fs::set_permissions(folder.join("kubectl"), fs::Permissions::from_mode(0o755)).unwrap();
    let [mut a, b, _c] = ["a", "b", "c"].map(|name| game_server(folder, name));
    let allocations = [("Contention", ""), ("Allocated", "a"), ("Allocated", "b"), ("Allocated", "c")];
    let lines = allocations
        .map(|(state, name)| format!("{}\n", json!({ "status": { "state": state, "gameServerName": name } })));
    fs::write(folder.join("ready"), lines.concat()).unwrap();

    let matchmaker =
        PythonServer::start(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docker/agones/matchmaker.py"), folder);
    let first = location(&matchmaker.log_in("keep")).unwrap();
    assert_eq!(first.server, a.address);
    let mut hello = Hello::join("keep", "Ada");
    hello.token = first.token.map(Secret);
    let connector = a.connector.clone().reconnect_for(Duration::from_mins(2));
    let connector = connector.locate(move |hello| std::future::ready(location(&matchmaker.log_in(&hello.room))));
    let mut ada = connector.connect(hello).await.unwrap();
    let me = ada.view().me().unwrap().id();

    a.signal("TERM");
    until_back(&mut ada).await;
    assert_eq!(a.process.exit_code(), Some(0));
    fs::remove_file(folder.join("a.json")).unwrap();
    // Its GameServer stays Allocated, as when a node is lost.
    drop(b);
    until_back(&mut ada).await;
    assert_eq!((ada.view().me().unwrap().id(), fs::read_to_string(folder.join("ready")).unwrap()), (me, String::new()));
}
