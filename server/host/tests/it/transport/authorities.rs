//! A fleet's authority, and certificate files that change under a running server. It needs `openssl`.

use std::fs;
use std::path::Path;
use std::process::Command;

use ledger_client::Error;
use ledger_host::{Config, Host, Identity};
use ledger_wire::Hello;

use crate::support::*;

const P256: &str = "ecparam -genkey -name prime256v1";
const AS_AUTHORITY: &str = "-addext basicConstraints=critical,CA:TRUE -addext keyUsage=keyCertSign";
const AS_LEAF: &str = "-addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1";

/// Makes `NAME.key` with one command, and `NAME.crt` with the flags.
fn make(folder: &Path, name: &str, key: &str, flags: &str) {
    let run = |args: &str, file: String| {
        let output = Command::new("openssl").args(args.split_whitespace()).current_dir(folder).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        fs::write(folder.join(file), output.stdout).unwrap();
    };
    run(key, format!("{name}.key"));
    let request = format!("req -x509 -config /dev/null -key {name}.key -days 90 -subj /C=NZ/O=Studio/CN={name}");
    run(&format!("{request} {flags}"), format!("{name}.crt"));
}

fn start(folder: &Path, identity: Identity) -> Result<Host, String> {
    let mut config = Config::new(folder.join("data"));
    config.identity = identity;
    Host::start(duel(), config).map_err(|error| error.to_string())
}

fn authority(folder: &Path, cert: &str, key: &str) -> Identity {
    Identity::Authority { cert: folder.join(cert), key: folder.join(key), names: vec!["fleet.example".into()] }
}

async fn is_trusted(host: &Host, by: &Path) -> bool {
    match connector(host, by).connect(Hello::join("keep", "Ada")).await {
        Ok(_) => true,
        Err(Error::Untrusted(_)) => false,
        Err(error) => panic!("{error}"),
    }
}

#[tokio::test]
async fn an_authority_signs_whatever_form_its_key_has() {
    for (key, form) in [
        ("genrsa -traditional 2048", "BEGIN RSA PRIVATE KEY"),
        ("genpkey -algorithm RSA", "BEGIN PRIVATE KEY"),
        (P256, "BEGIN EC PRIVATE KEY"),
        ("ecparam -genkey -noout -name secp384r1", "BEGIN EC PRIVATE KEY"),
        ("genpkey -algorithm ED25519", "BEGIN PRIVATE KEY"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let (folder, cert) = (folder.path(), folder.path().join("fleet.crt"));
        make(folder, "fleet", key, AS_AUTHORITY);
        assert!(fs::read_to_string(folder.join("fleet.key")).unwrap().contains(form));
        let host = start(folder, authority(folder, "fleet.crt", "fleet.key")).unwrap();
        assert_eq!(host.ca_path(), Some(&*cert));
        assert!(!folder.join("data/key.pem").exists());
        connector(&host, &cert).server_name("fleet.example").connect(Hello::join("keep", "Ada")).await.unwrap();
    }
}

#[tokio::test]
async fn an_intermediate_authority_leads_clients_to_its_root() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    make(folder, "root", P256, AS_AUTHORITY);
    make(folder, "fleet", P256, &format!("{AS_AUTHORITY} -CA root.crt -CAkey root.key"));
    let host = start(folder, authority(folder, "fleet.crt", "fleet.key")).unwrap();
    assert!(is_trusted(&host, &folder.join("root.crt")).await);
}

#[test]
fn what_cannot_sign_is_refused_with_the_reason() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    make(folder, "fleet", P256, AS_AUTHORITY);
    make(folder, "leaf", P256, AS_LEAF);
    let (mut old, key) = (rcgen::CertificateParams::default(), rcgen::KeyPair::generate().unwrap());
    old.not_after = rcgen::date_time_ymd(2001, 2, 3);
    fs::write(folder.join("old.crt"), old.self_signed(&key).unwrap().pem()).unwrap();
    fs::write(folder.join("old.key"), key.serialize_pem()).unwrap();
    for (cert, key, why) in [
        ("leaf.crt", "leaf.key", "CA:TRUE"),
        ("fleet.crt", "leaf.key", "not a usable key"),
        ("fleet.key", "fleet.crt", "no whole chain"),
        ("old.crt", "old.key", "expired at 2001-02-03"),
        ("fleet.crt", "absent.key", "cannot read"),
        ("fleet.crt", "-----BEGIN PRIVATE KEY-----", "the name of a file"),
    ] {
        let error = start(folder, authority(folder, cert, key)).err().unwrap();
        assert!(error.contains(why) && !error.contains("BEGIN"), "{error}");
    }
}

#[tokio::test]
async fn changed_files_are_taken_once_they_are_a_pair() {
    for flags in [AS_LEAF, AS_AUTHORITY] {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().join(name);
        make(folder.path(), "old", P256, flags);
        make(folder.path(), "new", P256, &format!("{flags} -days 100"));
        let put = |from, to| {
            fs::copy(at(from), at("next")).unwrap();
            fs::rename(at("next"), at(to)).unwrap();
        };
        put("old.crt", "tls.crt");
        put("old.key", "tls.key");
        let own = Identity::Files { cert: at("tls.crt"), key: at("tls.key") };
        let identity = if flags == AS_LEAF { own } else { authority(folder.path(), "tls.crt", "tls.key") };
        let host = start(folder.path(), identity).unwrap();
        let mut ada = connector(&host, &at("old.crt")).connect(Hello::join("keep", "Ada")).await.unwrap();
        let expiry = |name| {
            let (_, pem) = x509_parser::pem::parse_x509_pem(&fs::read(at(name)).unwrap()).unwrap();
            pem.parse_x509().unwrap().validity().not_after.timestamp() as u64
        };
        assert_eq!(metric(host.service(), "certificate_expiry_timestamp_seconds"), expiry("old.crt"));

        fs::write(at("half.crt"), &fs::read(at("new.crt")).unwrap()[..300]).unwrap();
        for (refusals, cert) in [(1, "half.crt"), (2, "new.crt")] {
            put(cert, "tls.crt");
            until_metric(host.service(), "failed_reloads_total", refusals).await;
            assert!(is_trusted(&host, &at("old.crt")).await);
        }
        put("new.key", "tls.key");
        until_metric(host.service(), "certificate_expiry_timestamp_seconds", expiry("new.crt")).await;
        assert!(is_trusted(&host, &at("new.crt")).await && !is_trusted(&host, &at("old.crt")).await);
        assert_in_sync(&mut ada).await;
    }
}

#[test]
fn an_ec_key_without_its_public_part_is_given_a_remedy_that_works() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let openssl = |args: &str| {
        assert!(Command::new("openssl").args(args.split(' ')).current_dir(folder).output().unwrap().status.success());
    };
    make(folder, "fleet", P256, AS_AUTHORITY);
    openssl("ec -in fleet.key -no_public -out bare.key");
    openssl("pkcs8 -topk8 -nocrypt -in bare.key -out OLD");
    let complaint = start(folder, authority(folder, "fleet.crt", "OLD")).err().unwrap();
    openssl(complaint.split('`').find_map(|part| part.strip_prefix("openssl ")).unwrap());
    start(folder, authority(folder, "fleet.crt", "NEW")).unwrap();
}

#[tokio::test]
async fn a_chain_may_be_joined_from_files_with_byte_order_marks_and_its_life_is_measured() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    make(folder, "root", P256, AS_AUTHORITY);
    make(folder, "middle", P256, &format!("{AS_AUTHORITY} -CA root.crt -CAkey root.key"));
    make(folder, "leaf", P256, &format!("{AS_LEAF} -CA middle.crt -CAkey middle.key"));
    let marked = |name| format!("\u{feff}{}", fs::read_to_string(folder.join(name)).unwrap());
    fs::write(folder.join("chain.crt"), marked("leaf.crt") + &marked("middle.crt")).unwrap();
    let host = start(folder, Identity::Files { cert: folder.join("chain.crt"), key: folder.join("leaf.key") }).unwrap();
    assert!(is_trusted(&host, &folder.join("root.crt")).await);
    let time = |end| metric(host.service(), &format!("certificate_{end}_timestamp_seconds"));
    assert_eq!((time("expiry") - time("start")) / 86_400, 90);
}
