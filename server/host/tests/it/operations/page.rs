//! The public listener: the page's files, and what it tells of the server.

use ledger_host::{Config, Host};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::support::browser::*;
use crate::support::operator::*;
use crate::support::*;

/// Returns the response's head in lower case, and its body.
async fn fetch(host: &Host, path: &str, origin: &str) -> (String, Vec<u8>) {
    let (mut stream, mut answer) = (TcpStream::connect(host.web_address().unwrap()).await.unwrap(), Vec::new());
    stream.write_all(format!("GET {path} HTTP/1.0\r\nOrigin: {origin}\r\n\r\n").as_bytes()).await.unwrap();
    with_timeout(stream.read_to_end(&mut answer)).await.unwrap();
    let body = answer.split_off(answer.windows(4).position(|four| four == b"\r\n\r\n").unwrap() + 4);
    (String::from_utf8(answer).unwrap().to_lowercase(), body)
}

#[tokio::test]
async fn it_serves_every_file_with_its_type_and_nothing_that_is_private() {
    let server = Server::with(duel(), |config| {
        with_page(config);
        with_admin(config);
    });
    assert!(fetch(&server.host, "/", "null").await.0.contains("content-type: text/html"));
    for (path, bytes) in ledger_web::FILES {
        let (head, body) = fetch(&server.host, &format!("/{}", path.replace("page/index.html", "")), "null").await;
        assert!(body == *bytes && !head.contains("octet-stream"), "{path}");
        assert!(head.contains("content-security-policy: default-src 'self'") && head.contains("nosniff"), "{head}");
    }
    let secret = format!("Authorization: Bearer {SECRET}\r\n");
    for path in ["/metrics", "/healthz", "/admin/rooms", "/lib/../Cargo.toml"] {
        assert_eq!(ask_page_with(&server.host, &format!("GET {path}"), &secret).await.0, 404, "{path}");
    }
}

#[tokio::test]
async fn it_lists_rooms_and_says_where_to_connect() {
    let server = Server::with(catalog("bout.ledger", &[("bout.ledger", BOUT)]), with_page);
    let (host, mut ada) = (&server.host, server.join("keep", "Ada").await);
    assert_in_sync(&mut ada).await;
    let about = ask_page(host, "GET /api/server").await.1;
    assert_eq!((&about["encounters"], &about["can_restart"]), (&json!(["Bout"]), &json!(false)));
    let room = json!({
        "name": "keep", "catalog": about["catalog"], "encounter": "Bout", "fight": {"attempt": 1, "standing": "running"},
        "seats": 1, "players": 1, "spectators": 0,
    });
    assert_eq!(ask_page(host, "GET /api/rooms").await.1, json!({ "rooms": [room] }));

    let address = async |host, name| {
        ask_page_with(host, "GET /api/server", &format!("Host: {name}\r\n")).await.1["address"].take()
    };
    assert_eq!(address(host, "localhost:8080").await, host.address().to_string());
    assert_eq!((address(host, "raid.example").await, &about["port"]), (json!(null), &json!(host.address().port())));
    let mapped = Server::with(duel(), |config| {
        with_page(config);
        config.web.dial = Some("raid.example:443".into());
    });
    assert_eq!(address(&mapped.host, "localhost").await, "raid.example:443");
}

#[tokio::test]
async fn only_a_page_that_may_connect_may_read_its_answers() {
    let server = Server::with(duel(), |config| {
        with_page(config);
        config.web.origins.push("https://game.example".into());
    });
    for path in ["/api/server", "/api/rooms"] {
        let head = fetch(&server.host, path, "https://game.example").await.0;
        assert!(head.contains("access-control-allow-origin: https://game.example") && head.contains("no-store"));
        assert!(!fetch(&server.host, path, "https://other.example").await.0.contains("access-control"));
    }
}

#[test]
fn a_setting_that_could_never_work_is_refused_at_the_start() {
    let complaint = |origin: &str, dial: &str| {
        let data = tempfile::tempdir().unwrap();
        let mut config = Config::new(data.path());
        with_page(&mut config);
        (config.web.origins, config.web.dial) = (vec![origin.into()], Some(dial.into()));
        Host::start(duel(), config).err().map(|error| error.to_string()).unwrap_or_default()
    };
    assert_eq!(complaint("http://[::1]:3000", "[::1]:4433"), "");
    for origin in ["", "game.example", "https://game.example/play", "https://*.example", "ftp://game.example"] {
        assert!(complaint(origin, "raid.example:4433").starts_with("--web-origin"), "{origin}");
    }
    for dial in ["", "raid.example", "raid.example:0", ":4433", "https://raid.example:4433", "::1"] {
        assert!(complaint("*", dial).starts_with("--web-dial"), "{dial}");
    }
}
