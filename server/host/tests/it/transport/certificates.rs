//! Clients verify the server.

use std::fs;

use ledger_client::Error;
use ledger_host::{Config, Host, Identity};
use ledger_wire::Hello;

use crate::support::*;

#[tokio::test]
async fn another_authority_or_another_name_is_refused() {
    let identity = Identity::Local { names: vec!["raid.example".into()] };
    let (server, other) = (Server::with(duel(), |config| config.identity = identity), Server::start());
    let hello = || Hello::join("keep", "Ada");
    let named = |name| server.connector.clone().server_name(name);
    for connector in [connector(&server.host, other.host.ca_path().unwrap()), named("other.example")] {
        let error = connector.connect(hello()).await.unwrap_err();
        assert!(matches!(error, Error::Untrusted(_)), "{error}");
    }
    named("raid.example").connect(hello()).await.unwrap();
}

#[tokio::test]
async fn the_authority_outlasts_a_restart() {
    let Server { host, data, .. } = Server::start();
    let copy = data.path().join("copy.pem");
    fs::copy(host.ca_path().unwrap(), &copy).unwrap();
    host.shutdown().await;

    let host = Host::start(duel(), Config::new(data.path())).unwrap();
    connector(&host, &copy).connect(Hello::join("keep", "Ada")).await.unwrap();
}

#[cfg(unix)]
#[test]
fn the_key_is_private_and_the_certificate_public() {
    use std::os::unix::fs::PermissionsExt;

    let server = Server::start();
    let mode = |name| fs::metadata(server.data.path().join(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode("key.pem"), mode("cert.pem")), (0o600, 0o644));
}

#[tokio::test]
async fn an_operators_certificate_replaces_the_authority() {
    let data = tempfile::tempdir().unwrap();
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let (cert, key) = (data.path().join("own.crt"), data.path().join("own.key"));
    fs::write(&cert, made.cert.pem()).unwrap();
    fs::write(&key, rcgen::KeyPair::generate().unwrap().serialize_pem()).unwrap();
    let mut config = Config::new(data.path());
    config.identity = Identity::Files { cert: cert.clone(), key: key.clone() };
    let mismatch = Host::start(duel(), config.clone()).err().unwrap().to_string();
    assert!(mismatch.contains("own.key") && mismatch.contains("own.crt"), "{mismatch}");

    fs::write(&key, made.signing_key.serialize_pem()).unwrap();
    let host = Host::start(duel(), config).unwrap();
    assert!(host.ca_path().is_none() && !data.path().join("cert.pem").exists());
    connector(&host, &cert).connect(Hello::join("keep", "Ada")).await.unwrap();
}
