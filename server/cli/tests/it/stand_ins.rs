//! The load tester's stand-ins make way for a visitor, and come back.

use std::time::Duration;

use ledger_client::{Client, Connector, Trust};
use ledger_wire::Hello;
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;

use crate::bots::{CHORE, TestServer, YARD};

const SECRET: &str = "a-secret-of-some-length";

async fn watch_until_stand_ins(connector: &Connector, count: usize) -> Client {
    let mut client = connector.connect(Hello::watch("yard")).await.unwrap();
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
    let folder = TempDir::new().unwrap();
    let secret = folder.path().join("admin");
    std::fs::write(&secret, SECRET).unwrap();
    let server = TestServer::start(&[("yard.ledger", &format!("{YARD}{CHORE}"))], |config| {
        (config.http, config.admin_secret) = (Some(([127, 0, 0, 1], 0).into()), Some(secret));
    });
    let connector = Connector::new(server.host.address(), &Trust::from_pem_file(&server.ca).unwrap()).unwrap();

    let visit = async {
        watch_a_whole_fight(watch_until_stand_ins(&connector, 2).await).await;
        let mut ada = connector.connect(Hello::join("yard", "Ada")).await.unwrap();
        watch_a_whole_fight(watch_until_stand_ins(&connector, 1).await).await;
        ada.leave().await;
        let mut watcher = watch_until_stand_ins(&connector, 2).await;

        let mut admin = tokio::net::TcpStream::connect(server.host.http_address().unwrap()).await.unwrap();
        let request = format!("POST /admin/rooms/yard/restart HTTP/1.1\r\nAuthorization: Bearer {SECRET}\r\n\r\n");
        admin.write_all(request.as_bytes()).await.unwrap();
        while watcher.next_frame().await.is_ok() {}
        watch_a_whole_fight(watch_until_stand_ins(&connector, 2).await).await;
    };
    let visit = async { tokio::time::timeout(Duration::from_secs(300), visit).await.expect("it never happened") };
    let plan = server.plan(&["--room=yard", "--stand-in", "--duration=10m"]);
    let report = ledger_loadtest::run(&plan, visit).await.unwrap();
    let unseated = report.unseated.unwrap();
    assert!(report.passed(), "{report}");
    assert_eq!((unseated.displaced, unseated.restarted, unseated.reseated), (1, 2, 3), "{report}");
    server.host.shutdown().await;
}
