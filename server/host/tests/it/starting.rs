//! Starting, answering over HTTP, and stopping.

use std::io::{Read, Write};
use std::net::TcpStream;

use ledger_host::{Config, Host, Identity};
use ledger_wire::{CloseCode, Hello};

use crate::support::*;

fn with_http() -> Server {
    Server::with(duel(), |config| config.http = Some(([127, 0, 0, 1], 0).into()))
}

#[test]
fn what_stops_a_start_is_one_line_that_names_it() {
    let server = with_http();
    let complaint = |adjust: &dyn Fn(&mut Config), wanted: String| {
        let data = tempfile::tempdir().unwrap();
        let mut config = Config::new(data.path());
        adjust(&mut config);
        let line = Host::start(duel(), config).err().unwrap().to_string();
        assert!(line.starts_with(&wanted) && !line.contains('\n'), "{line}");
    };
    let (udp, tcp) = (server.host.address(), server.host.http_address().unwrap());
    complaint(&|config| config.listen = udp, format!("cannot listen on {udp} (UDP): "));
    complaint(&|config| config.http = Some(tcp), format!("cannot listen on {tcp} (TCP): "));
    let beneath_a_file = server.data.path().join("cert.pem/data");
    let shown = beneath_a_file.display();
    complaint(&|config| config.data = beneath_a_file.clone(), format!("cannot write in the data folder {shown}: "));
    let missing = Identity::Files { cert: "missing.crt".into(), key: "missing.key".into() };
    complaint(&|config| config.identity = missing.clone(), "cannot read missing.crt: ".into());
    let misnamed = Identity::Local { names: vec!["two words".into()] };
    complaint(&|config| config.identity = misnamed.clone(), "cannot certify \"two words\"".into());
}

#[tokio::test]
async fn health_and_metrics_are_served() {
    let server = with_http();
    let _clients = (server.join("keep", "Ada").await, server.join("keep", "Bo").await);
    let get = |path: &str| {
        let (mut stream, mut response) =
            (TcpStream::connect(server.host.http_address().unwrap()).unwrap(), String::new());
        write!(stream, "GET {path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n").unwrap();
        stream.read_to_string(&mut response).unwrap();
        response
    };
    assert!(get("/healthz").starts_with("HTTP/1.1 200"));
    let metrics = get("/metrics");
    for line in ["\nledger_rooms 1\n", "\nledger_clients 2\n", "\nledger_tick_overruns_total "] {
        assert!(metrics.contains(line), "{metrics}");
    }
}

#[tokio::test]
async fn a_shutdown_tells_every_client_why() {
    let server = Server::start();
    let clients = [server.join("keep", "Ada").await, server.enter(Hello::watch("keep")).await.unwrap()];
    let endings = clients.map(|mut client| tokio::spawn(async move { end_of(&mut client).await }));
    server.host.shutdown().await;
    for ending in endings {
        assert_eq!(ending.await.unwrap().close_code(), Some(CloseCode::ShuttingDown));
    }
}

#[tokio::test]
async fn the_control_threads_stack_is_enough_to_reload_the_deepest_catalog() {
    let (blocks, levels) = (ledger_lang::limits::MAX_BLOCK_DEPTH - 1, ledger_lang::limits::MAX_EXPRESSION_DEPTH - 2);
    let (open, close) = (" if 1 > 0\n".repeat(blocks), " end\n".repeat(blocks));
    let amount = format!("{}1{}", "abs(".repeat(levels), ")".repeat(levels));
    let deep = format!("{}ability Deep\n{open} deal {amount} to holder\n{close}", include_str!("support/duel.ledger"));
    let server = Server::with(duel(), |config| {
        let path = config.data.join("deep.ledger");
        std::fs::write(&path, deep).unwrap();
        config.content = path.to_str().map(String::from);
    });
    assert!(server.host.reload().await);
}
