//! A browser is a client like any other, on the same port.

use std::time::Duration;

use ledger_host::Config;
use ledger_token::{Claims, SigningKey};
use ledger_wire::*;
use quinn::ConnectionError;
use quinn::rustls::pki_types::CertificateDer;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::support::browser::*;
use crate::support::operator::*;
use crate::support::*;

fn server(adjust: impl FnOnce(&mut Config)) -> Server {
    Server::with(duel(), |config| {
        with_page(config);
        with_admin(config);
        config.limits.grace = Duration::from_secs(3_600);
        adjust(config);
    })
}

#[tokio::test]
async fn a_browser_and_a_raw_client_share_a_room_and_its_operator_sees_both() {
    let server = server(|_| {});
    let (session, mut bo) = (Session::open(&server.host).await, server.join("keep", "Bo").await);
    let (mut ada, bos) = (session.enter(Hello::join("keep", "Ada")).await.unwrap(), me(&bo));
    assert_eq!(act(&mut ada, "Poke", bos).await, Verdict::Done);
    until(&mut bo, |bo| health(bo, bos) == 999).await;
    assert_in_sync(&mut ada).await;

    let room = admin(&server.host, "GET /admin/rooms/keep", "").await.1;
    let is_measured =
        |client: &&serde_json::Value| client["address"].is_string() && client["round_trip_ms"].is_number();
    assert_eq!(room["clients"].as_array().unwrap().iter().filter(is_measured).count(), 2);
}

#[tokio::test]
async fn it_needs_the_same_token() {
    let key = SigningKey::generate();
    let server = server(|config| {
        std::fs::write(config.data.join("key.pub"), key.public_pem()).unwrap();
        config.token_keys.push(config.data.join("key.pub"));
    });
    let (mut session, mut hello) = (Session::open(&server.host).await, Hello::join("keep", "Anyone"));
    assert_eq!(session.enter(hello.clone()).await.unwrap_err().close_code(), Some(CloseCode::Unauthorized));
    assert_eq!(session.closed().await, CloseCode::Unauthorized.code());

    hello.token = Some(Secret(key.mint(&Claims::new("ledger", "Ada", "keep", Duration::from_secs(3_600)))));
    let session = Session::open(&server.host).await;
    let _ada = session.enter(hello).await.unwrap();
    assert_eq!(admin(&server.host, "GET /admin/rooms/keep", "").await.1["roster"][0]["player"], "Ada");
    assert_eq!(ask_page(&server.host, "GET /api/server").await.1["needs_token"], true);
    assert_eq!(ask_page(&server.host, "GET /api/rooms").await.1["rooms"], serde_json::json!([]));
}

#[tokio::test]
async fn it_counts_as_a_connection_and_its_messages_have_the_same_limit() {
    let server = server(|config| (config.limits.connections, config.limits.message_bytes) = (1, 64));
    let session = Session::open(&server.host).await;
    assert_eq!(server.refusal(Hello::join("keep", "Bo")).await, Some(CloseCode::ServerFull));
    let refusal = session.enter(Hello::join("keep", "A".repeat(64))).await.unwrap_err();
    assert_eq!(refusal.close_code(), Some(CloseCode::TooLarge));
}

#[tokio::test]
async fn the_hello_s_deadline_covers_the_whole_way_in() {
    // A machine that cannot open a session in time is given longer.
    let mut timeout = Duration::from_secs(1);
    let (server, (silent, mut streamless)) = loop {
        let server = server(|config| config.limits.hello_timeout = timeout);
        let opening = tokio::spawn(async move {
            let both = tokio::join!(dial(&server.host), Session::open(&server.host));
            (server, both)
        });
        match opening.await {
            Ok(opened) => break opened,
            Err(_) if timeout < Duration::from_secs(60) => timeout *= 4,
            Err(error) => panic!("{error}"),
        }
    };
    assert_eq!(streamless.closed().await, CloseCode::HelloTimeout.code());
    assert!(matches!(with_timeout(silent.closed()).await, ConnectionError::ApplicationClosed(_)));
    for reason in ["HelloTimeout", "NoRequest"] {
        server.until_metric(&format!("disconnects_total{{reason=\"{reason}\"}}"), 1).await;
    }
}

#[tokio::test]
async fn closing_with_0_gives_up_the_seat_and_with_away_keeps_it() {
    for (code, reason, players) in [(CloseCode::Left, "Left", 1), (CloseCode::Away, "Lost", 2)] {
        let (server, session, _bo) = with_timeout(closed_after_a_reset(code)).await;
        server.until_metric(&format!("disconnects_total{{reason=\"{reason}\"}}"), 1).await;
        assert_eq!(admin(&server.host, "GET /admin/rooms/keep", "").await.1["players"], players);
        assert!(matches!(with_timeout(session.connection.closed()).await, ConnectionError::ApplicationClosed(_)));
    }
}

/// Closes as Chromium does. The server waits a second for the code, so a try that took longer proves nothing and is
/// repeated.
async fn closed_after_a_reset(code: CloseCode) -> (Server, Session, ledger_client::Client) {
    loop {
        let server = server(|_| {});
        let (mut session, bo) = (Session::open(&server.host).await, server.join("keep", "Bo").await);
        let (mut stream, mut hello) = (session.stream().await, Vec::new());
        ClientMessage::Hello(Box::new(Hello::join("keep", "Ada"))).encode(&mut hello);
        stream.write_all(&hello).await.unwrap();
        stream.read_u8().await.unwrap();

        let began = std::time::Instant::now();
        stream.writer_mut().reset(0u8.into()).unwrap();
        tokio::time::sleep(Duration::from_millis(40)).await;
        session.close(code).await;
        server.until_metric("clients", 1).await;
        if began.elapsed() < Duration::from_secs(1) {
            return (server, session, bo);
        }
    }
}

#[tokio::test]
async fn a_server_that_stops_says_so_on_the_stream_and_on_the_session() {
    let server = server(|_| {});
    let mut session = Session::open(&server.host).await;
    let mut ada = session.enter(Hello::join("keep", "Ada")).await.unwrap();
    let ((), end, code) = tokio::join!(server.host.shutdown(), end_of(&mut ada), session.closed());
    assert_eq!((end.close_code(), code), (Some(CloseCode::ShuttingDown), CloseCode::ShuttingDown.code()));
}

#[tokio::test]
async fn only_its_own_pages_and_those_that_are_listed_may_connect() {
    let server = server(|config| {
        config.web.origins.push("https://Game.example:443/".into());
        config.identity = ledger_host::Identity::Local { names: vec!["raid.example".into()] };
    });
    let (host, port) = (&server.host, server.host.web_address().unwrap().port());
    let refusal = async |path, origin: Option<&str>| Session::request(host, path, origin).await.err();
    for own in ["http://localhost", "http://127.0.0.1", "http://[::1]", "https://raid.example"] {
        assert_eq!(refusal("/ledger", Some(&format!("{own}:{port}"))).await, None, "{own}");
    }
    assert_eq!((refusal("/ledger", Some("https://game.example")).await, refusal("/ledger", None).await), (None, None));
    let lookalike = format!("http://localhost.example:{port}");
    let others = ["null", "http://game.example", "https://game.example:8443", "http://localhost:1", &lookalike];
    for other in others {
        assert_eq!(refusal("/ledger", Some(other)).await, Some(403), "{other}");
    }
    server.until_metric("disconnects_total{reason=\"Origin\"}", others.len() as u64).await;
    assert_eq!(refusal("/other", None).await, Some(404));

    let open = Server::with(duel(), |config| config.web.origins.push("*".into()));
    assert!(Session::request(&open.host, "/ledger", Some("https://any.example")).await.is_ok());
}

#[tokio::test]
async fn streams_and_datagrams_that_nobody_reads_are_bounded_and_do_no_harm() {
    let server = server(|_| {});
    let session = Session::open(&server.host).await;
    let mut ada = session.enter(Hello::join("keep", "Ada")).await.unwrap();
    for _ in 0..1_000 {
        session.connection.send_datagram(vec![0, 0].into()).unwrap();
    }
    // Each stream is finished at once, which must not earn the client another.
    let (moment, mut opened) = (Duration::from_millis(200), 0);
    while let Ok(stream) = tokio::time::timeout(moment, session.connection.open_uni()).await {
        stream.unwrap().write_all(&[0x54, 0]).await.unwrap();
        opened += 1;
        assert!(opened <= 6);
    }
    assert!(tokio::time::timeout(moment, session.connection.open_bi()).await.is_err());
    assert_in_sync(&mut ada).await;
}

#[tokio::test]
async fn the_page_is_given_the_hash_of_the_leaf_that_is_shown() {
    let server = server(|_| {});
    let chain = dial(&server.host).await.peer_identity().unwrap().downcast::<Vec<CertificateDer>>().unwrap();
    let digest = ring::digest::digest(&ring::digest::SHA256, &chain[0]);
    let hash: String = digest.as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
    assert_eq!(ask_page(&server.host, "GET /api/server").await.1["certificate_hashes"], serde_json::json!([hash]));
}
