//! The load tester's stand-ins make way for a visitor, and come back.

use std::sync::Arc;
use std::time::Duration;

use clap::Parser;
use ledger_client::{Client, Connector, Trust};
use ledger_host::{Config, Host};
use ledger_lang::{Memory, compile};
use ledger_loadtest::Plan;
use ledger_wire::{CloseCode, Hello};
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;

use crate::bots::{CHORE, YARD};

const SECRET: &str = "a-secret-of-some-length";

async fn watch_until_stand_ins(connector: &Connector, count: usize) -> Client {
    let mut client = loop {
        match connector.connect(Hello::watch("yard")).await {
            Ok(client) => break client,
            Err(error) => assert_eq!(error.close_code(), Some(CloseCode::NoSuchRoom)),
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    };
    loop {
        let view = client.view();
        if view.seats().filter_map(|seat| view.player(seat.id)).filter(|player| player.stand_in).count() == count {
            return client;
        }
        client.next_frame().await.unwrap();
    }
}

/// A bot that has been seated for a fight's length has had its welcome, and has counted it.
async fn watch_a_whole_fight(mut client: Client) {
    let attempt = |client: &Client| client.view().fight().unwrap().attempt;
    let first = attempt(&client);
    while attempt(&client) < first + 2 {
        client.next_frame().await.unwrap();
    }
}

#[tokio::test]
async fn a_displaced_bot_takes_its_seat_again_and_all_join_a_restarted_room() {
    let catalog = compile("yard.ledger", &Memory::new([("yard.ledger", &*format!("{YARD}{CHORE}"))])).value.unwrap();
    let data = TempDir::new().unwrap();
    let (mut config, secret, ca) = (Config::new(data.path()), data.path().join("admin"), data.path().join("cert.pem"));
    config.overload_control = false;
    std::fs::write(&secret, SECRET).unwrap();
    (config.http, config.admin_secret) = (Some(([127, 0, 0, 1], 0).into()), Some(secret));
    let host = Host::start(Arc::new(catalog), config).unwrap();
    let connector = Connector::new(host.address(), &Trust::from_pem_file(&ca).unwrap()).unwrap();

    let visit = async {
        watch_a_whole_fight(watch_until_stand_ins(&connector, 2).await).await;
        let mut ada = connector.connect(Hello::join("yard", "Ada")).await.unwrap();
        watch_a_whole_fight(watch_until_stand_ins(&connector, 1).await).await;
        ada.leave().await;
        let mut watcher = watch_until_stand_ins(&connector, 2).await;

        let mut admin = tokio::net::TcpStream::connect(host.http_address().unwrap()).await.unwrap();
        let request = format!("POST /admin/rooms/yard/restart HTTP/1.1\r\nAuthorization: Bearer {SECRET}\r\n\r\n");
        admin.write_all(request.as_bytes()).await.unwrap();
        while watcher.next_frame().await.is_ok() {}
        watch_a_whole_fight(watch_until_stand_ins(&connector, 2).await).await;
    };
    let visit = async { tokio::time::timeout(Duration::from_secs(300), visit).await.expect("it never happened") };
    let (server, ca) = (format!("--server={}", host.address()), format!("--ca={}", ca.display()));
    let flags = ["ledger-loadtest", "--quiet", &server, &ca, "--room=yard", "--stand-in", "--duration=10m"];
    let report = ledger_loadtest::run(&Plan::parse_from(flags), visit).await.unwrap();
    let unseated = report.unseated.unwrap();
    assert!(report.passed(), "{report}");
    assert_eq!((unseated.displaced, unseated.restarted, unseated.reseated), (1, 2, 3), "{report}");
    host.shutdown().await;
}
