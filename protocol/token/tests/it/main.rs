//! Tokens of our own, and those in `samples.json`, which PyJWT 2.15.1 minted with keys that were then thrown away.
//! Its HS256 token was put together by hand, since PyJWT will not use a public key as a secret.

mod payloads;

use std::time::Duration;

use ledger_token::*;

const HOUR: Duration = Duration::from_secs(3_600);

fn sample(kind: &str, name: &str) -> String {
    let samples: serde_json::Value = serde_json::from_str(include_str!("samples.json")).unwrap();
    samples[kind][name].as_str().unwrap().to_owned()
}

fn verify(keys: &[&str], token: &str) -> Result<Claims, Rejection> {
    let keys = keys.iter().map(|name| PublicKey::from_pem(&sample("keys", name)).unwrap());
    Verifier::new("ledger", keys).verify(&sample("tokens", token))
}

#[test]
fn each_kind_of_key_takes_its_own_algorithm_and_no_other() {
    for key in ["EdDSA", "ES256", "RS256", "RS256 as PKCS 1"] {
        for token in ["EdDSA", "ES256", "RS256", "PS256", "HS256 under the public key"] {
            let expected = if key.starts_with(token) { Ok("Ada".to_owned()) } else { Err(Rejection::Algorithm) };
            assert_eq!(verify(&[key], token).map(|claims| claims.player), expected, "{token} by {key}");
        }
    }
}

#[test]
fn a_backends_claims_are_read() {
    let claims = verify(&["RS256", "EdDSA"], "full").unwrap();
    let mut character = Character::new("Knight");
    character.bases.extend([("Armor".into(), 40.0), ("Haste".into(), 0.25)]);
    (character.effects, character.grants) = (vec!["Ring".into()], vec!["Leap".into()]);
    assert_eq!((claims.role.as_deref(), claims.seat, claims.character), (Some("Guard"), None, Some(character)));
}

#[test]
fn each_flaw_has_its_reason() {
    for (token, rejection) in [
        ("none", Rejection::Unsigned),
        ("no exp", Rejection::Missing("exp")),
        ("no aud", Rejection::Missing("aud")),
        ("no sub", Rejection::Missing("sub")),
        ("no room", Rejection::Missing("room")),
        ("early", Rejection::Early),
    ] {
        assert_eq!(verify(&["EdDSA"], token), Err(rejection), "{token}");
    }
    for (token, words) in [
        ("nbf as text", "`nbf` claim must be a number"),
        ("exp as text", "`exp` claim must be a number"),
        ("seat as text", "`seat` claim must be a whole number"),
        ("misspelt character", "`character` must be an object with no fields but"),
    ] {
        assert!(verify(&["EdDSA"], token).unwrap_err().to_string().contains(words), "{token}");
    }
}

#[test]
fn a_token_that_is_cut_or_changed_anywhere_is_refused() {
    let key = SigningKey::generate();
    let verifier = Verifier::new("ledger", [key.public_key()]);
    let token = key.mint(&Claims::new("ledger", "Ada", "keep", HOUR));
    assert!(verifier.verify(&token).is_ok());
    for at in 0..token.len() {
        assert!(verifier.verify(&token[..at]).is_err());
        for other in ["A", "B", ".", "é"].into_iter().filter(|&other| other != &token[at..=at]) {
            assert!(verifier.verify(&[&token[..at], other, &token[at + 1..]].concat()).is_err(), "{other} at {at}");
        }
    }
}

#[test]
fn keys_go_through_pem() {
    let key = SigningKey::generate();
    let claims = Claims::new("ledger", "Ada", "keep", HOUR);
    let token = SigningKey::from_pem(&key.to_pem()).unwrap().mint(&claims);
    assert_eq!(Verifier::new("ledger", PublicKey::from_pem(&key.public_pem())).verify(&token), Ok(claims));
    assert_eq!(SigningKey::from_pem(&key.public_pem()).unwrap_err(), KeyError::UnsupportedPrivate);
    assert_eq!(format!("{key:?} {:?}", key.public_key()), "SigningKey(…) PublicKey(EdDSA)");
}

#[test]
fn pem_may_begin_with_a_byte_order_mark() {
    let key = SigningKey::generate();
    let claims = Claims::new("ledger", "Ada", "keep", HOUR);
    let token = SigningKey::from_pem(&format!("\u{feff}{}", key.to_pem())).unwrap().mint(&claims);
    let public = PublicKey::from_pem(&format!("\u{feff}{}", key.public_pem())).unwrap();
    assert_eq!(Verifier::new("ledger", [public]).verify(&token), Ok(claims));
}

#[test]
fn what_is_not_one_sound_public_key_is_refused() {
    let key = SigningKey::generate();
    for (text, error) in [
        (key.to_pem(), KeyError::Private),
        (key.public_pem() + &key.to_pem(), KeyError::Private),
        (key.public_pem().repeat(2), KeyError::Several),
        (key.public_pem() + &key.public_pem()[..40], KeyError::Truncated),
        (key.public_pem().replace("PUBLIC KEY", "CERTIFICATE"), KeyError::Certificate),
        (r#"{"keys": [{"kty": "OKP", "crv": "Ed25519", "x": "AA"}]}"#.into(), KeyError::Jwks),
        ("a shared secret".into(), KeyError::NotPem),
        (sample("keys", "RSA 1024"), KeyError::UnsupportedPublic),
        (sample("keys", "P-384"), KeyError::UnsupportedPublic),
    ] {
        assert_eq!(PublicKey::from_pem(&text).unwrap_err(), error);
    }
}

#[test]
fn one_text_may_hold_several_keys() {
    let text = ["EdDSA", "ES256", "RS256"].map(|name| format!("\u{feff}{}", sample("keys", name))).concat();
    let verifier = Verifier::new("ledger", PublicKey::all_from_pem(&text).unwrap());
    for token in ["EdDSA", "ES256", "RS256"] {
        assert_eq!(verifier.verify(&sample("tokens", token)).unwrap().player, "Ada");
    }
    assert_eq!(PublicKey::all_from_pem(&(text + &sample("keys", "P-384"))).unwrap_err(), KeyError::UnsupportedPublic);
}
