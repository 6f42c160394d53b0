//! A bad message closes its own connection, with a reason, and no other.

use std::sync::Arc;

use ledger_wire::*;
use quinn::crypto::rustls::QuicClientConfig;
use quinn::rustls::pki_types::CertificateDer;
use quinn::rustls::pki_types::pem::PemObject;
use quinn::rustls::{self, RootCertStore};
use quinn::{ClientConfig, ConnectionError, Endpoint};

use crate::support::*;

/// Sends bytes as no real client would, and tells the reason that the server's last message gives.
async fn answer_to(server: &Server, bytes: &[u8]) -> Close {
    let mut roots = RootCertStore::empty();
    roots.add(CertificateDer::from_pem_file(server.host.ca_path().unwrap()).unwrap()).unwrap();
    #[allow(deprecated, reason = "ring is the only provider there is to pick")]
    let mut tls = rustls::ClientConfig::builder().with_root_certificates(roots).with_no_client_auth();
    tls.alpn_protocols = vec![ALPN.to_vec()];
    let config = ClientConfig::new(Arc::new(QuicClientConfig::try_from(tls).unwrap()));
    let endpoint = Endpoint::client(([127, 0, 0, 1], 0).into()).unwrap();
    let connection = endpoint.connect_with(config, server.host.address(), "localhost").unwrap().await.unwrap();
    let (mut send, mut receive) = connection.open_bi().await.unwrap();
    send.write_all(bytes).await.unwrap();

    let (mut splitter, mut replica, mut updates) = (Splitter::for_server_messages(), Replica::new(), Vec::new());
    splitter.push(&with_timeout(receive.read_to_end(1 << 20)).await.unwrap());
    while let Some(message) = splitter.next_message().unwrap() {
        replica.apply(message, &mut updates).unwrap();
    }
    let Some(Update::Closed(close)) = updates.pop() else { panic!("no reason came") };
    let ConnectionError::ApplicationClosed(quic) = with_timeout(connection.closed()).await else { panic!("no close") };
    assert_eq!((quic.error_code, &quic.reason[..]), (close.code.code().into(), close.text.as_bytes()));
    close
}

fn encoded(message: impl Into<ClientMessage>) -> Vec<u8> {
    let mut bytes = Vec::new();
    message.into().encode(&mut bytes);
    bytes
}

#[tokio::test]
async fn each_closes_only_its_own_connection() {
    let server = Arc::new(Server::start());
    let mut ada = server.join("keep", "Ada").await;
    let hello = encoded(Hello::join("keep", "Mal"));
    let mut future = Hello::join("keep", "Mal");
    future.version += 1;
    let (junk, oversized) = (vec![3, 0xfa, 0xfb, 0xfc], vec![0x80, 0x80, 0x40]);
    let cases = [
        (junk.clone(), CloseCode::Malformed),
        (vec![0], CloseCode::Malformed),
        (oversized.clone(), CloseCode::TooLarge),
        (vec![0xff; 2_000], CloseCode::TooLarge),
        (encoded(future), CloseCode::Version),
        (encoded(ClientMessage::Resync), CloseCode::Unexpected),
        ([hello.clone(), junk].concat(), CloseCode::Malformed),
        ([hello.clone(), oversized].concat(), CloseCode::TooLarge),
        (hello.repeat(2), CloseCode::Unexpected),
    ];
    let mut trials = tokio::task::JoinSet::new();
    for (bytes, code) in cases {
        let server = server.clone();
        trials.spawn(async move { assert_eq!(answer_to(&server, &bytes).await.code, code, "{bytes:?}") });
    }
    trials.join_all().await;

    assert_eq!(act(&mut ada, "Ritual", Aim::Nothing).await, Verdict::Done);
    assert_in_sync(&mut ada).await;
    server.until_metric("clients", 1).await;
    server.until_metric(r#"disconnects_total{reason="TooLarge"}"#, 3).await;
}

#[tokio::test]
async fn the_client_does_not_send_a_message_that_is_too_large() {
    let server = Server::start();
    let mut ada = server.join("keep", "Ada").await;
    let mut order = Order::new(ability(&ada, "Ritual"), Aim::Nothing);
    order.choices = vec![None; limits::MAX_CLIENT_MESSAGE_BYTES];
    assert_eq!(ada.send(Intent::Act(order)), Err(ledger_client::Error::TooLarge));
    assert_eq!(act(&mut ada, "Ritual", Aim::Nothing).await, Verdict::Done);
}
