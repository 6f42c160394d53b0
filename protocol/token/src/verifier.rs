//! Checks a token's signature, its times and its audience.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use ring::digest::{SHA256, digest};
use serde_json::Value;

use crate::claims::Claims;
use crate::keys::PublicKey;
use crate::payload;
use crate::rejection::Rejection;

/// How far a backend's clock may be from the server's.
pub const LEEWAY: Duration = Duration::from_secs(5);

/// A valid token.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verified {
    /// The claims that Ledger knows.
    pub claims: Claims,
    /// A digest of every claim, known or not. The header, the signature, spacing and key order do not change it.
    pub id: [u8; 32],
    /// The last moment at which the token is accepted, with [`LEEWAY`] included.
    pub expires: SystemTime,
}

/// Accepts tokens for one audience that are signed by any of its keys.
#[derive(Clone, Debug)]
pub struct Verifier {
    audience: String,
    keys: Vec<PublicKey>,
}

impl Verifier {
    /// Makes a verifier for a server's audience and public keys.
    pub fn new(audience: &str, keys: impl IntoIterator<Item = PublicKey>) -> Self {
        Self { audience: audience.to_owned(), keys: keys.into_iter().collect() }
    }

    /// Returns the claims of a token that is valid now.
    pub fn verify(&self, token: &str) -> Result<Claims, Rejection> {
        self.verify_at(token, SystemTime::now()).map(|verified| verified.claims)
    }

    /// Checks that a token is valid at this time.
    pub fn verify_at(&self, token: &str, now: SystemTime) -> Result<Verified, Rejection> {
        let mut payload = self.signed_payload(token)?;
        payload.sort_all_objects();
        let id = digest(&SHA256, payload.to_string().as_bytes()).as_ref().try_into().expect("SHA-256 has 32 bytes");
        let (claims, not_before) = payload::read(payload)?;
        let time = |seconds| UNIX_EPOCH + Duration::from_secs(seconds);
        let expires = time(claims.expires) + LEEWAY;
        if now > expires {
            Err(Rejection::Expired)
        } else if not_before.is_some_and(|seconds| time(seconds) > now + LEEWAY) {
            Err(Rejection::Early)
        } else if !claims.audiences.contains(&self.audience) {
            Err(Rejection::Audience)
        } else {
            Ok(Verified { claims, id, expires })
        }
    }

    /// Checks the compact form of RFC 7515. The payload is parsed only once its signature is known to be good.
    fn signed_payload(&self, token: &str) -> Result<Value, Rejection> {
        let (header, payload, signature) = match token.splitn(4, '.').collect::<Vec<_>>()[..] {
            [_, _, ""] => return Err(Rejection::Unsigned),
            [header, payload, signature] => (header, payload, signature),
            _ => return Err(Rejection::Malformed),
        };
        let message = &token.as_bytes()[..header.len() + 1 + payload.len()];
        let (header, signature) = (decode_json(header)?, decode(signature)?);
        // `crit` lists extensions that a verifier must understand, and this one has none.
        let algorithm = header["alg"].as_str().filter(|_| header["crit"].is_null()).ok_or(Rejection::Malformed)?;
        let mut keys = self.keys.iter().filter(|key| key.has_algorithm(algorithm)).peekable();
        keys.peek().ok_or(Rejection::Algorithm)?;
        if keys.any(|key| key.verifies(message, &signature)) { decode_json(payload) } else { Err(Rejection::Forged) }
    }
}

fn decode(part: &str) -> Result<Vec<u8>, Rejection> {
    BASE64_URL_SAFE_NO_PAD.decode(part).map_err(|_| Rejection::Malformed)
}

fn decode_json(part: &str) -> Result<Value, Rejection> {
    serde_json::from_slice(&decode(part)?).map_err(|_| Rejection::Malformed)
}
