//! The Rust client on a link that loses packets.

use std::time::Duration;

use ledger_client::{Connector, Trust};
use ledger_loadtest::Relay;
use ledger_wire::{Hello, Intent};

use crate::bots::{TestServer, YARD};

#[tokio::test]
async fn datagrams_fill_the_gaps_and_each_command_is_answered_once() {
    let server = TestServer::start(&[("yard.ledger", YARD)], |_| {});
    let relay = Relay::with_delay(server.host.address(), Duration::from_millis(50)).unwrap();
    let connector = Connector::new(relay.address, &Trust::from_pem_file(&server.ca).unwrap()).unwrap();
    let mut client = connector.timeout(Duration::from_secs(120)).connect(Hello::join("yard", "Ada")).await.unwrap();
    let play = async {
        for round in 0.. {
            if client.stats().bytes_repaired > 100 && client.stats().hash_checks > 1 {
                break;
            }
            relay.set_down(round % 5 == 4);
            client.send(Intent::Cancel).ok();
            tokio::time::sleep(Duration::from_millis(15)).await;
            while client.try_next().unwrap().is_some() {}
        }
        while client.unanswered() > 0 {
            relay.set_down(false);
            client.next_frame().await.unwrap();
        }
    };
    tokio::time::timeout(Duration::from_secs(120), play).await.expect("nothing was repaired");
    let stats = client.stats();
    assert_eq!((stats.verdicts, stats.desyncs), (stats.commands, 0));
    server.host.shutdown().await;
}
