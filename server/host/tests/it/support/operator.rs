//! A server with an HTTP listener, as its operator reaches it.

use std::fs;
use std::net::SocketAddr;

use ledger_client::Client;
use ledger_host::{Config, Host};
use ledger_wire::*;
use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::support::data_folder::DataFolder;
use crate::support::*;

pub const SECRET: &str = "sixteen-or-more-characters";

/// The duel, with an encounter that one poke wins.
pub const BOUT: &str = concat!(
    include_str!("duel.ledger"),
    "
archetype Straw
 base MaxHealth 1
 full Health

encounter Bout
 make straw Straw with team = straw
 make side Straw with team = side
 seats 1 Hero Duelist with team = side
 focus straw
 won when straw.dead
"
);

pub fn with_admin(config: &mut Config) {
    let path = config.data.join("admin-secret");
    fs::write(&path, format!("{SECRET}\r\n")).unwrap();
    (config.http, config.admin_secret) = (Some(config.listen), Some(path));
}

/// A folder whose server plays the bout, and has an admin API.
pub fn bout_folder() -> DataFolder {
    let mut folder = DataFolder::new();
    folder.catalog = catalog("bout.ledger", &[("bout.ledger", BOUT)]);
    with_admin(&mut folder.config);
    folder
}

pub async fn win(client: &mut Client) {
    let straw = client.view().focus().next().unwrap().id();
    assert_eq!(act(client, "Poke", straw).await, Verdict::Done);
    until(client, |client| client.view().fight().unwrap().standing == Standing::Won).await;
}

/// The line is a method and a path.
pub async fn request(address: SocketAddr, line: &str, headers: &str, body: &str) -> (u16, String) {
    let mut stream = TcpStream::connect(address).await.unwrap();
    let request = format!("{line} HTTP/1.0\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len());
    stream.write_all(request.as_bytes()).await.unwrap();
    let mut answer = String::new();
    with_timeout(stream.read_to_string(&mut answer)).await.unwrap();
    let (head, body) = answer.split_once("\r\n\r\n").unwrap();
    (head.split(' ').nth(1).unwrap().parse().unwrap(), body.to_owned())
}

pub async fn get(host: &Host, path: &str) -> (u16, String) {
    request(host.http_address().unwrap(), &format!("GET {path}"), "", "").await
}

/// An empty body is returned as null.
pub async fn admin(host: &Host, line: &str, body: &str) -> (u16, Value) {
    let header = format!("Authorization: Bearer {SECRET}\r\n");
    let (status, body) = request(host.http_address().unwrap(), line, &header, body).await;
    (status, if body.is_empty() { Value::Null } else { serde_json::from_str(&body).unwrap() })
}

/// Repeats the request until the answer meets the condition.
pub async fn until_admin(host: &Host, line: &str, holds: impl Fn(&Value) -> bool) -> Value {
    with_timeout(async {
        loop {
            match admin(host, line, "").await {
                (_, answer) if holds(&answer) => break answer,
                _ => tokio::time::sleep(std::time::Duration::from_millis(5)).await,
            }
        }
    })
    .await
}
