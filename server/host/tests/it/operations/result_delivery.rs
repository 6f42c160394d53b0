//! Results reach the backend at least once.

use std::fs;
use std::io::{Read, Write};
use std::sync::Arc;
use std::time::{Duration, Instant, UNIX_EPOCH};

use base64::prelude::{BASE64_STANDARD, Engine};
use ledger_host::{Agones, Config, Host};
use ledger_wire::*;
use quinn::rustls;
use ring::hmac;

use crate::sidecar::Sidecar;
use crate::support::backend::*;
use crate::support::data_folder::*;
use crate::support::operator::*;
use crate::support::*;

const FOR_EVER: Option<Duration> = Some(Duration::from_secs(3_600));

#[tokio::test]
async fn a_signed_result_is_sent_until_it_is_taken_and_then_no_more() {
    let mut folder = bout_folder();
    let backend = Backend::start(&mut folder.config, |_, earlier| [503, 302, 204][earlier.min(2)]).await;
    (folder.config.results.secret, folder.config.results.wait) = (folder.config.admin_secret.clone(), FOR_EVER);
    let host = folder.start();
    win_in(&host, "keep").await;
    until_metric(host.service(), "results_delivered_total", 1).await;
    assert_eq!(["results_failures_total", "results_pending"].map(|name| metric(host.service(), name)), [2, 0]);
    assert_eq!(results(&host, "").await, backend.taken());
    host.shutdown().await;
    with_timeout(folder.start().shutdown()).await;

    let received = backend.received();
    assert_eq!(received.len(), 3);
    let signed = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, SECRET.as_bytes()), &received[0].body);
    let signature: String = signed.as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
    for Received { headers, body, result, .. } in &received {
        assert_eq!(body, &received[0].body);
        assert_eq!(headers["idempotency-key"], result["fight"].as_str().unwrap());
        assert_eq!(headers["ledger-signature"], format!("sha256={signature}"));
        assert_eq!(headers["content-type"], "application/json");
        assert_eq!(headers["authorization"], "Basic Z2FtZTpodW50ZXIy");
    }
}

#[tokio::test]
async fn results_that_are_always_refused_hold_up_no_other() {
    let mut folder = bout_folder();
    let backend =
        Backend::start(&mut folder.config, |result, _| if result["room"] == "good" { 200 } else { 400 }).await;
    let host = folder.start();
    for room in 0..12 {
        win_in(&host, &format!("bad{room}")).await;
    }
    win_in(&host, "good").await;
    assert_eq!(each(&backend.until_taken(1).await, "room"), ["good"]);
    until_metric(host.service(), "results_pending", 12).await;
}

#[tokio::test]
async fn a_shutdown_waits_for_delivery() {
    let mut folder = bout_folder();
    let backend = Backend::start(&mut folder.config, |_, earlier| if earlier < 4 { 500 } else { 200 }).await;
    (folder.config.results.wait, folder.config.storage.journals) = (FOR_EVER, false);
    let host = folder.start();
    drop(enter(&host, Hello::join("keep", "Ada")).await);
    with_timeout(host.shutdown()).await;
    assert_eq!(each(&backend.taken(), "outcome"), ["abandoned"]);
}

#[tokio::test]
async fn under_agones_a_backend_is_waited_for_longer_and_before_the_pod_is_given_up() {
    let (mut folder, sidecar) = (bout_folder(), Sidecar::start(|_| {}));
    folder.config.agones = Some(Agones::new(sidecar.port));
    // This many tries take longer than the wait outside Agones.
    let backend = Backend::start(&mut folder.config, |_, earlier| if earlier < 5 { 500 } else { 200 }).await;
    let host = folder.start();
    drop(enter(&host, Hello::join("keep", "Ada")).await);
    let when_given_up = async {
        sidecar.until(|it| it.state == "Shutdown").await;
        backend.taken()
    };
    let ((), taken) = tokio::join!(with_timeout(host.shutdown()), when_given_up);
    assert_eq!((each(&taken, "outcome"), folder.files("rooms").len()), (vec!["abandoned"], 0));
}

#[tokio::test]
async fn what_a_shutdown_or_a_hurry_leaves_is_sent_by_the_next_start() {
    let mut folder = bout_folder();
    Backend::start(&mut folder.config, |_, _| 503).await;
    folder.config.results.wait = Some(Duration::from_millis(50));
    let host = folder.start();
    win_in(&host, "keep").await;
    with_timeout(host.shutdown()).await;

    folder.config.results.wait = FOR_EVER;
    let host = folder.start();
    win_in(&host, "tower").await;
    let left = results(&host, "").await;
    host.service().hurry();
    with_timeout(host.shutdown()).await;

    let backend = Backend::start(&mut folder.config, |_, _| 200).await;
    let _host = folder.start();
    let taken = backend.until_taken(2).await;
    assert!(left.len() == 2 && left.iter().all(|result| taken.contains(result)));
}

#[tokio::test]
async fn a_private_authority_is_trusted_only_when_it_is_given() {
    let mut folder = bout_folder();
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    #[allow(deprecated, reason = "the host is built on ring alone")]
    let tls = rustls::ServerConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let key = made.signing_key.serialize_der().try_into().unwrap();
    let tls = tls.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let tls = Arc::new(tls.with_single_cert(vec![made.cert.der().clone()], key).unwrap());
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    folder.config.results.url = Some(Secret(format!("https://{}/", listener.local_addr().unwrap())));
    std::thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            let mut stream = rustls::StreamOwned::new(rustls::ServerConnection::new(tls.clone()).unwrap(), socket);
            let (mut request, mut byte) = (Vec::new(), [0]);
            let is_whole = |request: &[u8]| {
                let body = request.iter().position(|&byte| byte == b'{').map(|start| &request[start..]);
                body.is_some_and(|body| serde_json::from_slice::<serde_json::Value>(body).is_ok())
            };
            while !is_whole(&request) && stream.read_exact(&mut byte).is_ok() {
                request.extend(byte);
            }
            stream.write_all(b"HTTP/1.1 204 No Content\r\n\r\n").and_then(|()| stream.flush()).ok();
        }
    });
    let host = folder.start();
    win_in(&host, "keep").await;
    eventually(|| metric(host.service(), "results_failures_total") > 0).await;
    assert_eq!(metric(host.service(), "results_pending"), 1);
    drop(host);

    fs::write(folder.path("backend.pem"), made.cert.pem()).unwrap();
    folder.config.results.ca = Some(folder.path("backend.pem"));
    let host = folder.start();
    until_metric(host.service(), "results_delivered_total", 1).await;
}

#[test]
fn bad_settings_are_named_at_the_start_and_the_url_is_not_shown() {
    let folder = DataFolder::new();
    fs::write(folder.path("short"), "short").unwrap();
    let refusal = |url: Option<&str>, adjust: &dyn Fn(&mut Config)| {
        let mut config = folder.config.clone();
        config.results.url = url.map(|url| Secret(url.into()));
        adjust(&mut config);
        assert!(!format!("{config:?}").contains("hunter2"));
        Host::start(duel(), config).err().unwrap().to_string()
    };
    for url in ["localhost:9/results", "ftp://game:hunter2@localhost", "http://game:hunter2@", "/results"] {
        let expected = "--results-url needs a whole http:// or https:// address, such as https://game.example/results";
        assert_eq!(refusal(Some(url), &|_| {}), expected);
    }
    let secret = |config: &mut Config| config.results.secret = Some(folder.path("short"));
    let ca = |config: &mut Config| config.results.ca = Some(folder.path("short"));
    assert_eq!(refusal(None, &secret), "--results-secret-file needs --results-url URL");
    assert!(refusal(Some("http://localhost"), &secret).contains("short: a secret is at least 16"));
    assert!(refusal(Some("http://localhost"), &ca).starts_with("--results-ca needs an https://"));
    assert!(refusal(Some("https://localhost"), &ca).ends_with("short: it holds no certificate in PEM form"));
    assert_eq!(refusal(None, &|config| config.results.bytes = 0), "--results-space needs at least 64KiB");
}

#[tokio::test]
async fn a_changed_secret_is_taken_up_and_each_secret_signs_the_standard_header() {
    const NEW: &str = "a-new-and-longer-secret";
    let mut folder = bout_folder();
    let (backend, path) = (Backend::start(&mut folder.config, |_, _| 200).await, folder.path("results-secret"));
    fs::write(&path, SECRET).unwrap();
    folder.config.results.secret = Some(path.clone());
    let (began, host) = (UNIX_EPOCH.elapsed().unwrap().as_secs(), folder.start());
    let sign = |key: &str, message: &[u8]| hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key.as_bytes()), message);
    let stages = [(&*format!("{SECRET}\r\n{NEW}\r\n"), &[SECRET, NEW][..]), (NEW, &[NEW]), ("short", &[NEW])];
    for (at, (text, secrets)) in stages.into_iter().enumerate() {
        fs::write(&path, text).unwrap();
        win_in(&host, &format!("room{at}")).await;
        backend.until_taken(at + 1).await;
        let Received { headers, body, result, .. } = backend.received().remove(at);
        let hex: String = sign(secrets[0], &body).as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
        assert_eq!(headers["ledger-signature"], format!("sha256={hex}"));

        let [id, time] = ["webhook-id", "webhook-timestamp"].map(|name| headers[name].to_str().unwrap());
        assert!(
            result["fight"] == id && (began..=UNIX_EPOCH.elapsed().unwrap().as_secs()).contains(&time.parse().unwrap())
        );
        let message = [format!("{id}.{time}.").as_bytes(), &body].concat();
        let signatures = secrets.iter().map(|key| format!("v1,{}", BASE64_STANDARD.encode(sign(key, &message))));
        assert_eq!(headers["webhook-signature"], Vec::from_iter(signatures).join(" "));
    }
    assert_eq!(admin(&host, "POST /admin/reload", "").await.0, 422);
}

#[tokio::test]
async fn a_backend_that_asks_for_a_pause_gets_no_result_until_it_is_over() {
    for (status, retry_after, seconds) in [(503, "2", 2), (429, "unreadable", 1)] {
        let (mut folder, listener) = (bout_folder(), tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap());
        folder.config.results.url = Some(Secret(format!("http://{}/", listener.local_addr().unwrap())));
        let times = Arc::new(std::sync::Mutex::new(Vec::new()));
        let noting = times.clone();
        let answer = async move || {
            let mut times = noting.lock().unwrap();
            times.push(Instant::now());
            let status = if times.len() == 1 { status } else { 200 };
            (http::StatusCode::from_u16(status).unwrap(), [("Retry-After", retry_after)])
        };
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());
        let host = folder.start();
        win_in(&host, "keep").await;
        until_metric(host.service(), "results_failures_total", 1).await;
        win_in(&host, "tower").await;
        until_metric(host.service(), "results_delivered_total", 2).await;
        let times = times.lock().unwrap();
        assert!(times[1] - times[0] >= Duration::from_secs(seconds), "{times:?}");
    }
}
