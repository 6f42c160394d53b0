//! Every text file that an operator supplies is read as UTF-8, or as its byte-order mark says.

use std::fs;
use std::path::{Path, PathBuf};

use ledger_host::{Config, Host, Identity};
use ledger_token::SigningKey;
use ledger_wire::{Hello, Secret};

use crate::support::operator::{SECRET, admin};
use crate::support::*;

const MARK: &str = "\u{feff}";

/// Files of every kind, and configurations that use them all.
struct Files {
    folder: tempfile::TempDir,
    texts: Vec<(PathBuf, String)>,
    token_key: SigningKey,
}

impl Files {
    fn new() -> Self {
        let (folder, token_key) = (tempfile::tempdir().unwrap(), SigningKey::generate());
        drop(Host::start(duel(), Config::new(folder.path().join("data"))).unwrap());
        let read = |name| fs::read_to_string(folder.path().join("data").join(name)).unwrap();
        let own = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let texts = [
            ("data/cert.pem", read("cert.pem")),
            ("data/key.pem", read("key.pem")),
            ("authority.crt", read("cert.pem")),
            ("authority.key", read("key.pem")),
            ("own.crt", own.cert.pem()),
            ("own.key", own.signing_key.serialize_pem()),
            ("token.pub", token_key.public_pem()),
            ("admin-secret", format!("{SECRET}\r\n")),
            ("results-secret", format!("{SECRET}\r\n")),
            ("results.crt", read("cert.pem")),
        ];
        Self { texts: texts.map(|(name, text)| (folder.path().join(name), text)).into(), folder, token_key }
    }

    fn write_all(&self, encode: fn(&str) -> Vec<u8>) {
        self.texts.iter().for_each(|(path, text)| fs::write(path, encode(text)).unwrap());
    }

    /// Gives a configuration for each kind of identity, with the certificate that its clients trust.
    fn configs(&self) -> [(Config, &str); 3] {
        let path = |name| self.folder.path().join(name);
        let identities = [
            (Identity::Local { names: Vec::new() }, 0),
            (Identity::Authority { cert: path("authority.crt"), key: path("authority.key"), names: Vec::new() }, 2),
            (Identity::Files { cert: path("own.crt"), key: path("own.key") }, 4),
        ];
        identities.map(|(identity, trusted)| {
            let mut config = Config::new(path("data"));
            (config.identity, config.token_keys) = (identity, vec![path("token.pub")]);
            (config.http, config.admin_secret) = (Some(config.listen), Some(path("admin-secret")));
            // No fight ends, so nothing is sent there.
            config.results.url = Some(Secret("https://127.0.0.1/results".into()));
            (config.results.secret, config.results.ca) = (Some(path("results-secret")), Some(path("results.crt")));
            (config, &*self.texts[trusted].1)
        })
    }
}

fn utf16(text: &str, bytes_of: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes_of).collect()
}

fn not_text(path: &Path) -> String {
    format!("cannot read {}: it is not UTF-8 text; save it as UTF-8", path.display())
}

#[tokio::test]
async fn a_byte_order_mark_of_utf8_or_utf16_is_accepted() {
    let files = Files::new();
    let encodings: [fn(&str) -> Vec<u8>; 3] = [
        |text| format!("{MARK}{text}").into(),
        |text| utf16(&format!("{MARK}{text}"), u16::to_le_bytes),
        |text| utf16(&format!("{MARK}{text}"), u16::to_be_bytes),
    ];
    for encode in encodings {
        files.write_all(encode);
        for (config, trusted) in files.configs() {
            let claims = ledger_token::Claims::new("ledger", "Ada", "keep", 2 * TIMEOUT);
            let (host, ca) = (Host::start(duel(), config).unwrap(), files.folder.path().join("trusted.crt"));
            fs::write(&ca, trusted).unwrap();
            let mut hello = Hello::join("keep", "");
            hello.token = Some(Secret(files.token_key.mint(&claims)));
            with_timeout(connector(&host, &ca).connect(hello)).await.unwrap();
            assert_eq!(admin(&host, "POST /admin/reload", "").await.0, 200);
        }
    }
}

#[test]
fn any_other_encoding_gets_the_one_error() {
    let files = Files::new();
    for (path, text) in &files.texts {
        for bytes in [utf16(text, u16::to_le_bytes), [b"Zo\xeb\n", text.as_bytes()].concat()] {
            files.write_all(|text| text.into());
            fs::write(path, bytes).unwrap();
            let errors = files.configs().map(|(config, _)| Host::start(duel(), config).err());
            let mut errors: Vec<_> = errors.iter().flatten().map(ToString::to_string).collect();
            errors.dedup();
            assert_eq!(errors, [not_text(path)]);
        }
    }
}

#[tokio::test]
async fn a_reload_gives_the_same_error_and_keeps_the_old_secret() {
    let files = Files::new();
    files.write_all(|text| text.into());
    let [(config, _), ..] = files.configs();
    let path = config.admin_secret.clone().unwrap();
    let host = Host::start(duel(), config).unwrap();
    fs::write(&path, utf16(SECRET, u16::to_le_bytes)).unwrap();
    let (status, answer) = admin(&host, "POST /admin/reload", "").await;
    assert_eq!((status, answer["error"].as_str()), (422, Some(&*not_text(&path))));
    assert_eq!(admin(&host, "GET /admin/status", "").await.0, 200);
}
