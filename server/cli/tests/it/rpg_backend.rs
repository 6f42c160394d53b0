//! The cookbook's RPG, played through its own backend.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Command, Stdio};

use ledger_client::wire::{Hello, Intent, Order, Secret};
use ledger_client::{Client, Connector};
use serde_json::{Value, json};

use crate::serving::{Running, Started, eventually, serve, start};
use crate::tokens::token;

const RPG: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../content/cookbook/rpg");

pub struct PythonServer {
    _process: Running,
    address: String,
}

impl PythonServer {
    /// The script finds `ledger`, and any program in the folder.
    pub fn start(script: &str, folder: &Path) -> Self {
        let binaries = Path::new(env!("CARGO_BIN_EXE_ledger")).parent().unwrap().display();
        let mut command = Command::new("python3");
        command.arg(script).arg("0").current_dir(folder).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process =
            Running(command.env("PATH", format!("{binaries}:{}:{}", folder.display(), env!("PATH"))).spawn().unwrap());
        let line = BufReader::new(process.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { _process: process, address: line.rsplit(' ').next().unwrap().into() }
    }

    pub fn log_in(&self, room: &str) -> Value {
        let (mut stream, body) =
            (TcpStream::connect(&self.address).unwrap(), json!({"player": "Ada", "room": room}).to_string());
        write!(stream, "POST /login HTTP/1.0\r\nContent-Length: {}\r\n\r\n{body}", body.len()).unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        serde_json::from_str(answer.split_once("\r\n\r\n").unwrap().1).unwrap()
    }

    fn serve(&self, folder: &Path) -> Started {
        let mut command = serve(folder);
        command.args(["--content", &format!("{RPG}/rpg.ledger"), "--token-key", "token-key.pub"]);
        command.args(["--results-secret-file", "results-secret"]).stderr(Stdio::null());
        start(
            command.args(["results", "departures"].map(|kind| format!("--{kind}-url=http://{}/{kind}", self.address))),
        )
    }

    async fn join(&self, connector: &Connector, room: &str) -> Client {
        let mut hello = Hello::join(room, "Ada");
        hello.token = Some(Secret(self.log_in(room)["token"].as_str().unwrap().into()));
        connector.connect(hello).await.unwrap()
    }
}

/// Plans the whole fight at once, so that it does not matter how fast the test runs. Spare bolts are dropped.
async fn win_and_loot(client: &mut Client) {
    let (troll, summary) = (client.view().focus().next().unwrap().id(), client.replica().summary());
    let order = |name, aim| Intent::Plan(Order::new(summary.find_ability(name).unwrap(), aim), None);
    let (bolt, loot) = (order("Firebolt", Some(troll)), order("LootHoard", None));
    for intent in std::iter::repeat_n(bolt, 12).chain([loot]) {
        client.send(intent).unwrap();
    }
    while !client.replica().view().fight().unwrap().is_over() {
        client.next_frame().await.unwrap();
    }
}

fn worn(client: &Client) -> Vec<Value> {
    let names = client.view().me().unwrap().effects().map(|it| client.replica().summary().effect_name(it.effect));
    names.filter(|&name| name != "Attuned").map(Value::from).collect()
}

#[tokio::test]
#[ignore = "it needs python3: run `make test-backend`"]
async fn an_item_won_before_a_kill_is_worn_once_in_the_next_fight() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    token(folder, &["keys"]).unwrap();
    fs::write(folder.join("results-secret"), "sixteen-or-more-characters\n").unwrap();
    let results = |extension: &str| {
        let paths = fs::read_dir(folder.join("ledger-data/results")).unwrap().map(|entry| entry.unwrap().path());
        Vec::from_iter(paths.filter(|path| path.extension().is_some_and(|it| it == extension)))
    };

    let backend = PythonServer::start(&format!("{RPG}/backend.py"), folder);
    let server = backend.serve(folder);
    let mut ada = backend.join(&server.connector, "first").await;
    assert!(worn(&ada).is_empty());
    win_and_loot(&mut ada).await;
    eventually(|| results("json").len() == 1);
    // Dropping them sends SIGKILL to both. The result is then sent again, as if the kill had come before its answer.
    drop((server, backend));
    let delivered = results("json").remove(0);
    fs::rename(&delivered, delivered.with_extension("pending")).unwrap();
    let backend = PythonServer::start(&format!("{RPG}/backend.py"), folder);
    let server = backend.serve(folder);
    eventually(|| delivered.exists());

    let first = backend.log_in("first");
    let item = &first["character"]["instances"][0];
    assert_eq!((&first["awards"], &first["character"]["revision"]), (&json!({"Gold": 25.0}), &json!(1)));
    let mut held = backend.join(&server.connector, "first").await;
    let mut ada = backend.join(&server.connector, "second").await;
    // Any departure from the first room now comes after the login to the second.
    held.leave().await;
    assert_eq!(worn(&ada), [item["effect"].clone()]);
    win_and_loot(&mut ada).await;
    eventually(|| backend.log_in("second")["awards"]["Gold"] == 50.0);
    let second = &backend.log_in("second")["character"];
    assert_eq!((&second["instances"][0], second["instances"].as_array().unwrap().len()), (item, 2));
    assert!(second["bases"]["Xp"].as_f64() >= first["character"]["bases"]["Xp"].as_f64().map(|xp| xp + 100.0));
}
