//! Signs a result, both in Ledger's own header and as Standard Webhooks specifies.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD};
use ledger_host_common::{Error, lock};
use ledger_wire::Secret;
use ring::hmac;

use crate::credentials::read_secrets;

/// The file of secrets, and what it last held that could be used.
pub(super) struct SecretFile {
    path: PathBuf,
    last: Mutex<Arc<[Secret]>>,
}

impl SecretFile {
    pub(super) fn open(path: &Path) -> Result<Self, Error> {
        Ok(Self { path: path.to_owned(), last: Mutex::new(read_secrets(path)?.into()) })
    }

    /// Reads the file again, unless it is a pipe. The reloader reports a file that cannot be used.
    pub(super) async fn current(&self) -> Arc<[Secret]> {
        let path = self.path.clone();
        let read = tokio::task::spawn_blocking(move || path.is_file().then(|| read_secrets(&path))).await;
        let mut last = lock(&self.last);
        if let Ok(Some(Ok(secrets))) = read {
            *last = secrets.into();
        }
        last.clone()
    }
}

/// Returns `Ledger-Signature`. Backends compare it whole, so it has room for one secret only.
pub(super) fn ledger_signature(secret: &Secret, body: &[u8]) -> String {
    let hex: String = sign(secret.0.as_bytes(), body).as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
    format!("sha256={hex}")
}

/// Returns `webhook-signature`, with one signature for each secret.
pub(super) fn webhook_signature(secrets: &[Secret], id: &str, timestamp: u64, body: &[u8]) -> String {
    let message = [format!("{id}.{timestamp}.").as_bytes(), body].concat();
    let signature = |secret| format!("v1,{}", BASE64_STANDARD.encode(sign(&webhook_key(secret), &message)));
    secrets.iter().map(signature).collect::<Vec<_>>().join(" ")
}

/// The standard writes a key as `whsec_` and its base64. Any other secret is its own key.
fn webhook_key(Secret(text): &Secret) -> Vec<u8> {
    let encoded = text.strip_prefix("whsec_").map(|encoded| encoded.trim_end_matches('='));
    encoded.and_then(|it| BASE64_STANDARD_NO_PAD.decode(it).ok()).unwrap_or_else(|| text.clone().into())
}

fn sign(key: &[u8], message: &[u8]) -> hmac::Tag {
    hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), message)
}

/// The figures are the test vector of the standard's reference libraries.
#[test]
fn the_standards_example_is_signed_as_it_says() {
    let secrets = [Secret("whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw".into())];
    let signature =
        webhook_signature(&secrets, "msg_p5jXN8AQM9LWM0D4loKWxJek", 1_614_265_330, br#"{"test": 2432232314}"#);
    assert_eq!(signature, "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=");
}
