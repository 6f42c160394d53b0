//! Limits on connections and on what they send.

use std::time::Duration;

use ledger_client::Client;
use ledger_host::{Limits, Service};
use ledger_wire::*;
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream};
use tokio::net::UdpSocket;

use crate::support::*;

#[tokio::test]
async fn an_address_is_limited_until_one_of_its_connections_ends() {
    let server = Server::with(duel(), |config| config.limits.connections_per_address = Some(1));
    let mut ada = server.join("keep", "Ada").await;
    let error = server.enter(Hello::join("keep", "Bo")).await.unwrap_err();
    assert!(error.close_code() == Some(CloseCode::ServerFull) && error.to_string().contains("address"), "{error}");
    assert_in_sync(&mut ada).await;
    drop(ada);
    with_timeout(async {
        while server.enter(Hello::join("keep", "Bo")).await.is_err() {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    })
    .await;
}

/// Passes on a client's packets and drops the answers, as if its address were forged. Ends once one is answered.
async fn begin_a_handshake(server: &Server) {
    let relay = UdpSocket::bind("127.0.0.1:0").await.unwrap();
    let trust = ledger_client::Trust::from_pem_file(server.host.ca_path().unwrap()).unwrap();
    let connector = ledger_client::Connector::new(relay.local_addr().unwrap(), &trust).unwrap();
    let _client = connector.start(Hello::join("keep", "Mal"));
    let mut packet = [0; 2_048];
    while let (length, from) = with_timeout(relay.recv_from(&mut packet)).await.unwrap()
        && from != server.host.address()
    {
        relay.send_to(&packet[..length], server.host.address()).await.unwrap();
    }
}

#[tokio::test]
async fn unproven_handshakes_use_no_connection_and_trigger_quic_retry() {
    let server = Server::with(duel(), |config| {
        let limits = &mut config.limits;
        (limits.connections, limits.connections_per_address, limits.unproven_handshakes) = (1, Some(1), 2);
    });
    let retries = || metric(server.host.service(), "quic_retries_total");
    for handshakes in 1..=6 {
        begin_a_handshake(&server).await;
        assert_eq!(retries() > 0, handshakes > 2);
    }
    let mut ada = server.join("keep", "Ada").await;
    assert!(retries() >= 5);
    assert!(server.enter(Hello::join("keep", "Bo")).await.is_err(), "the limit holds for those who answer a Retry");
    assert_in_sync(&mut ada).await;
}

#[tokio::test]
async fn messages_are_limited() {
    let server = Server::with(duel(), |config| config.limits.message_bytes = 256);
    let mut long = Hello::join("keep", "Bo");
    long.token = Some(Secret("x".repeat(256)));
    assert_eq!(server.refusal(long).await, Some(CloseCode::TooLarge));
    server.join("keep", "Ada").await;
}

/// Sends a hello and these commands, all at once.
async fn commanding(service: &Service, numbers: impl IntoIterator<Item = u64>) -> DuplexStream {
    let ((mut ours, theirs), mut bytes) = (tokio::io::duplex(1 << 16), Vec::new());
    service.serve(theirs);
    ClientMessage::from(Hello::join("keep", "Mal")).encode(&mut bytes);
    numbers.into_iter().for_each(|number| ClientMessage::Command { number, intent: Intent::Cancel }.encode(&mut bytes));
    ours.write_all(&bytes).await.unwrap();
    ours
}

/// Sends so many commands at once, and tells how many were refused for it.
async fn burst(client: &mut Client, commands: usize) -> usize {
    for _ in 0..commands {
        client.send(Intent::Cancel).unwrap();
    }
    let mut verdicts = Vec::new();
    while verdicts.len() < commands {
        if let Update::Verdict { verdict, .. } = with_timeout(client.next()).await.unwrap() {
            verdicts.push(verdict);
        }
    }
    verdicts.into_iter().filter(|&verdict| verdict == Verdict::Refused(Refusal::TooFast.into())).count()
}

#[tokio::test(start_paused = true)]
async fn two_commands_a_step_are_never_refused_by_default() {
    let service = Service::new(duel(), Limits::default());
    let mut ada = join_in_memory(&service, "keep", "Ada", 1 << 16).await;
    for _ in 0..600 {
        assert_eq!(burst(&mut ada, 2).await, 0);
    }
}

#[tokio::test(start_paused = true)]
async fn commands_past_the_rate_are_refused_and_a_flood_is_closed() {
    let mut limits = Limits::default();
    limits.commands_per_second = 10;
    let service = Service::new(duel(), limits);
    let mut ada = join_in_memory(&service, "keep", "Ada", 1 << 16).await;
    let mut bo = join_in_memory(&service, "keep", "Bo", 1 << 16).await;
    assert_eq!((burst(&mut ada, 25).await, burst(&mut bo, 10).await), (15, 0));
    assert_eq!(metric(&service, r#"commands_total{verdict="TooFast"}"#), 15);
    tokio::time::sleep(Duration::from_secs(1)).await;
    assert_eq!(burst(&mut ada, 10).await, 0);

    // The client library waits for its verdicts, so it cannot flood.
    let mut flooder = commanding(&service, 1..=200).await;
    until_metric(&service, r#"disconnects_total{reason="TooFast"}"#, 1).await;
    let mut received = Vec::new();
    with_timeout(flooder.read_to_end(&mut received)).await.unwrap();
    assert!(received.ends_with(b"far more than 10 commands a second"));
    assert_eq!(act(&mut bo, "Ritual", Aim::Nothing).await, Verdict::Done);
    assert_in_sync(&mut bo).await;
}

#[tokio::test(start_paused = true)]
async fn a_command_that_was_run_keeps_its_verdict_past_the_rate() {
    let mut limits = Limits::default();
    limits.commands_per_second = 1;
    let mut ours = commanding(&Service::new(duel(), limits), [1, 1, 2]).await;
    let (mut splitter, mut replica, mut verdicts) = (Splitter::for_server_messages(), Replica::new(), Vec::new());
    while verdicts.len() < 3 {
        let (mut bytes, mut updates) = (Vec::new(), Vec::new());
        with_timeout(ours.read_buf(&mut bytes)).await.unwrap();
        splitter.push(&bytes);
        while let Some(message) = splitter.next_message().unwrap() {
            replica.apply(message, &mut updates).unwrap();
        }
        verdicts.extend(updates.into_iter().filter_map(|update| match update {
            Update::Verdict { verdict: Verdict::Refused(why), .. } => Some(why.reason),
            _ => None,
        }));
    }
    assert_eq!(verdicts, [Refusal::Idle, Refusal::Idle, Refusal::TooFast]);
}
