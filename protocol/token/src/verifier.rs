//! Checks tokens, and says why one is refused.

use std::time::Duration;

use jsonwebtoken::Validation;
use jsonwebtoken::errors::ErrorKind;
use serde_json::Value;

use crate::{Claims, PublicKey, provider};

/// How far a backend's clock may be from the server's.
pub const LEEWAY: Duration = Duration::from_secs(5);

/// Why a token is refused. Its words are fixed, and hold nothing of the token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Rejection {
    /// It is not a JWT.
    #[error("the token is not a JWT")]
    Malformed,
    /// It has no signature.
    #[error("the token is not signed")]
    Unsigned,
    /// No key has its algorithm.
    #[error("the token's algorithm is not that of any of the server's keys")]
    Algorithm,
    /// No key verifies its signature.
    #[error("the token was not signed by any of the server's keys")]
    Forged,
    /// Its `exp` has passed.
    #[error("the token has expired")]
    Expired,
    /// Its `nbf` has not come.
    #[error("the token is not valid yet")]
    Early,
    /// Its `aud` does not name this server.
    #[error("the token is for another server")]
    Audience,
    /// It lacks this required claim.
    #[error("the token has no `{0}` claim")]
    Missing(&'static str),
    /// A claim has the wrong type.
    #[error("one of the token's claims has the wrong form")]
    BadClaim,
    /// Its `character` has a wrong type or an unknown field.
    #[error("the token's character has the wrong form")]
    BadCharacter,
}

/// Accepts tokens for one audience that are signed by any of its keys.
#[derive(Clone, Debug)]
pub struct Verifier {
    keys: Vec<(PublicKey, Validation)>,
}

impl Verifier {
    /// Makes a verifier for a server's audience and public keys.
    pub fn new(audience: &str, keys: impl IntoIterator<Item = PublicKey>) -> Self {
        provider::install();
        let with_rules = |key: PublicKey| {
            let mut rules = Validation::new(key.algorithm);
            rules.set_audience(&[audience]);
            // `read` requires them, and can say which is missing.
            rules.required_spec_claims.clear();
            (rules.leeway, rules.validate_nbf) = (LEEWAY.as_secs(), true);
            (key, rules)
        };
        Self { keys: keys.into_iter().map(with_rules).collect() }
    }

    /// Returns the claims of a valid token.
    pub fn verify(&self, token: &str) -> Result<Claims, Rejection> {
        match token.splitn(4, '.').collect::<Vec<_>>()[..] {
            [_, _, ""] => return Err(Rejection::Unsigned),
            [_, _, _] => {}
            _ => return Err(Rejection::Malformed),
        }
        let algorithm = jsonwebtoken::decode_header(token).map_err(|_| Rejection::Malformed)?.alg;
        let mut rejection = Rejection::Algorithm;
        for (key, rules) in self.keys.iter().filter(|(key, _)| key.algorithm == algorithm) {
            match jsonwebtoken::decode(token, &key.key, rules).map_err(|error| error.into_kind()) {
                Ok(data) => return read(data.claims),
                Err(ErrorKind::InvalidSignature) => rejection = Rejection::Forged,
                Err(ErrorKind::ExpiredSignature) => return Err(Rejection::Expired),
                Err(ErrorKind::ImmatureSignature) => return Err(Rejection::Early),
                Err(ErrorKind::InvalidAudience) => return Err(Rejection::Audience),
                Err(ErrorKind::InvalidClaimFormat(_)) => return Err(Rejection::BadClaim),
                Err(_) => return Err(Rejection::Malformed),
            }
        }
        Err(rejection)
    }
}

fn read(mut payload: Value) -> Result<Claims, Rejection> {
    if let Some(name) = ["exp", "aud", "sub", "room"].into_iter().find(|&name| payload[name].is_null()) {
        return Err(Rejection::Missing(name));
    }
    let character = payload.get_mut("character").map(Value::take).unwrap_or_default();
    let character = serde_json::from_value(character).map_err(|_| Rejection::BadCharacter)?;
    Ok(Claims { character, ..serde_json::from_value(payload).map_err(|_| Rejection::BadClaim)? })
}
