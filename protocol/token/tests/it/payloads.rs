//! Headers and claims as other libraries write them, and a token's identity.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use ledger_token::*;
use ring::signature::Ed25519KeyPair;
use serde_json::{Value, json};

const HEADER: &str = r#"{"alg":"EdDSA"}"#;
const NOW: u64 = 1_800_000_000;

fn time(seconds: u64) -> SystemTime {
    UNIX_EPOCH + Duration::from_secs(seconds)
}

/// Signs with a new key each time.
fn verify_text(header: &str, payload: &str, now: SystemTime) -> Result<Verified, Rejection> {
    let key = SigningKey::generate();
    let pair = Ed25519KeyPair::from_pkcs8_maybe_unchecked(pem::parse(key.to_pem()).unwrap().contents()).unwrap();
    let message = [header, payload].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part)).join(".");
    let token = format!("{message}.{}", BASE64_URL_SAFE_NO_PAD.encode(pair.sign(message.as_bytes())));
    Verifier::new("eu", [key.public_key()]).verify_at(&token, now)
}

fn payload(more: Value) -> String {
    let mut payload = json!({"aud": "eu", "sub": "Ada", "room": "keep", "exp": NOW + 60});
    payload.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    payload.to_string()
}

fn verify(more: Value) -> Result<Verified, Rejection> {
    verify_text(HEADER, &payload(more), time(NOW))
}

#[test]
fn ed25519_is_a_name_for_eddsa_and_an_unknown_algorithm_is_called_one() {
    for (header, rejection) in [
        (r#"{"alg":"Ed25519"}"#, None),
        (r#"{"alg":"EdDSA","typ":null,"kid":7,"crit":null}"#, None),
        (r#"{"alg":"Ed448"}"#, Some(Rejection::Algorithm)),
        (r#"{"alg":"none"}"#, Some(Rejection::Algorithm)),
        (r#"{"alg":"EdDSA","crit":["b64"],"b64":false}"#, Some(Rejection::Malformed)),
        ("[]", Some(Rejection::Malformed)),
    ] {
        assert_eq!(verify_text(header, &payload(json!({})), time(NOW)).err(), rejection, "{header}");
    }
    assert_eq!(verify_text(HEADER, "[]", time(NOW)).err(), Some(Rejection::Malformed));
}

#[test]
fn a_null_or_empty_claim_is_absent() {
    let plain = verify(json!({})).unwrap().claims;
    for empty in [json!(null), json!(""), json!([]), json!({})] {
        for name in ["nbf", "encounter", "seat", "role", "seat_role", "side", "spectator", "character"] {
            assert_eq!(verify(json!({name: empty})).unwrap().claims, plain, "{name}: {empty}");
        }
        let character =
            |name| json!({"character": {"archetype": name, "bases": empty, "effects": empty, "grants": empty}});
        assert_eq!(verify(character("Knight")).unwrap().claims.character, Some(Character::new("Knight")));
        assert_eq!(verify(character("")).unwrap().claims, plain);
        let ring = json!({"effect": "Ring", "stacks": empty, "seconds": empty, "innate": empty, "keeps": empty});
        let claims =
            verify(json!({"character": {"archetype": "Knight", "pools": empty, "instances": [ring]}})).unwrap().claims;
        assert_eq!(claims.character.unwrap().instances, [Instance::new("Ring")]);
    }
    let claims =
        verify(json!({"seat": 2.0, "character": {"archetype": "Knight", "bases": {"Armor": null}}})).unwrap().claims;
    assert_eq!((claims.seat, claims.character), (Some(2), Some(Character::new("Knight"))));
    assert_eq!(verify(json!({"exp": null})).err(), Some(Rejection::Missing("exp")));
}

#[test]
fn seat_role_replaces_an_issuers_own_role() {
    for own in [json!("authenticated"), json!(["Admin", "User"])] {
        assert_eq!(verify(json!({"role": own, "seat_role": "Tank"})).unwrap().claims.role.as_deref(), Some("Tank"));
        assert_eq!(verify(json!({"role": own, "seat_role": ""})).unwrap().claims.role, None);
    }
}

#[test]
fn a_claim_of_the_wrong_form_is_named() {
    let knight = |name: &str, value| json!({"character": {"archetype": "Knight", name: value}});
    for (claims, words) in [
        (json!({"exp": (NOW - 3_600) * 1_000}), "`exp` claim must be a number of seconds"),
        (json!({"exp": 1e300}), "`exp` claim must be a number of seconds"),
        (json!({"nbf": NOW * 1_000}), "`nbf` claim must be a number of seconds"),
        (json!({"aud": 1}), "`aud`"),
        (json!({"sub": 17}), "`sub`"),
        (json!({"room": ["keep"]}), "`room`"),
        (json!({"encounter": 1}), "`encounter`"),
        (json!({"seat": -1}), "`seat`"),
        (json!({"side": 0.5}), "`side`"),
        (json!({"role": ["Admin", "User"]}), "add `seat_role`"),
        (json!({"spectator": "true"}), "`spectator`"),
        (json!({"character": "Knight"}), "`character`"),
        (json!({"character": {"grants": ["Leap"]}}), "`character.archetype`"),
        (knight("bases", json!({"Armor": "40"})), "`character.bases`"),
        (knight("effects", json!("Ring")), "`character.effects`"),
        (knight("grants", json!([1])), "`character.grants`"),
        (knight("revision", json!("r".repeat(300))), "`character.revision`"),
        (knight("cooldowns", json!({"Leap": 3})), "`character.cooldowns`"),
        (knight("instances", json!([{"effect": "Ring", "keep": {"roll": 1}}])), "`character.instances`"),
        (knight("instances", json!([{"effect": "Ring", "stacks": 1.5}])), "`character.instances.stacks`"),
    ] {
        let text = verify(claims).unwrap_err().to_string();
        assert!(text.contains(words), "{words}: {text}");
    }
}

#[test]
fn a_token_is_valid_between_its_times_with_leeway() {
    let (text, moment) = (payload(json!({"nbf": NOW})), Duration::from_micros(1));
    let (first, last) = (time(NOW) - LEEWAY, time(NOW + 60) + LEEWAY);
    let expiry_at = |now| verify_text(HEADER, &text, now).map(|verified| verified.expires);
    assert_eq!(
        [first - moment, first, last, last + moment].map(expiry_at),
        [Err(Rejection::Early), Ok(last), Ok(last), Err(Rejection::Expired)]
    );
}

#[test]
fn a_token_is_known_by_all_its_claims_and_by_nothing_else() {
    let id = |more| verify(more).unwrap().id;
    let respelt = r#"{ "x": {"b": 2, "a": 1}, "sub": "\u0041da", "room": "keep", "exp": 1800000060, "aud": "eu" }"#;
    let respelt = verify_text(r#"{"alg":"Ed25519","kid":"new"}"#, respelt, time(NOW)).unwrap();
    assert_eq!(respelt.id, id(json!({"x": {"a": 1, "b": 2}})));

    let others = [json!({}), json!({"jti": "a"}), json!({"jti": "b"}), json!({"iat": 1}), json!({"sub": "Bo"})];
    assert_eq!(std::collections::BTreeSet::from(others.map(id)).len(), 5);
}

#[test]
fn each_minted_token_is_a_new_one_and_may_last_any_time() {
    let (key, claims) = (SigningKey::generate(), Claims::new("eu", "Ada", "keep", Duration::MAX));
    let id = || Verifier::new("eu", [key.public_key()]).verify_at(&key.mint(&claims), time(NOW)).unwrap().id;
    assert_ne!(id(), id());
}
