//! A server with keys admits only what a token allows.

use std::time::Duration;

use ledger_client::{Client, Error};
use ledger_host::{Config, Host};
use ledger_token::{Character, Claims, SigningKey};
use ledger_wire::*;

use crate::support::*;

const GEAR: &str = "
stat Doubled = MaxHealth * 2
effect Ring
ability Leap
 target self
";
const ENCOUNTERS: &str = "
encounter Yard
 seats 2 Guard Duelist
 seats 2 Scout Duelist
encounter Vault
 seats 1 Thief Duelist
";

/// It has two keys, as during a rotation.
struct TokenServer {
    server: Server,
    keys: [SigningKey; 2],
}

impl TokenServer {
    fn start(more_content: &str) -> Self {
        let text = [include_str!("../support/duel.ledger"), more_content].concat();
        let keys = [SigningKey::generate(), SigningKey::generate()];
        let server = Server::with(catalog("duel.ledger", &[("duel.ledger", &text)]), |config| {
            for (name, key) in ["old.pub", "new.pub"].into_iter().zip(&keys) {
                std::fs::write(config.data.join(name), key.public_pem()).unwrap();
                config.token_keys.push(config.data.join(name));
            }
        });
        Self { server, keys }
    }

    async fn enter(&self, hello: Hello, claims: &Claims) -> Result<Client, Error> {
        self.server.enter(with_token(hello, self.keys[0].mint(claims))).await
    }
}

fn claims(player: &str, adjust: impl FnOnce(&mut Claims)) -> Claims {
    let mut claims = Claims::new("ledger", player, "keep", Duration::from_secs(3_600));
    adjust(&mut claims);
    claims
}

fn hello() -> Hello {
    Hello::join("keep", "Anyone")
}

fn with_token(mut hello: Hello, token: String) -> Hello {
    hello.token = Some(Secret(token));
    hello
}

fn assert_refused(entered: Result<Client, Error>, code: CloseCode, words: &str) {
    let error = entered.unwrap_err();
    assert!(error.close_code() == Some(code) && error.to_string().contains(words), "{words}: {error}");
}

#[tokio::test]
async fn either_key_admits_and_each_refusal_has_its_reason() {
    let TokenServer { server, keys } = TokenServer::start("");
    let good = claims("Ada", |_| {});
    let payload = keys[0].mint(&good).split('.').nth(1).unwrap().to_owned();
    for (token, words) in [
        (SigningKey::generate().mint(&good), "not signed by any"),
        (keys[0].mint(&claims("Ada", |it| it.expires -= 7_200)), "expired"),
        (keys[0].mint(&claims("Ada", |it| it.room = "tower".into())), "another room"),
        (keys[1].mint(&claims("Ada", |it| it.audiences = vec!["other".into()])), "another server"),
        (format!("eyJhbGciOiJub25lIn0.{payload}."), "is not signed"),
        ("open sesame".into(), "not a JWT"),
    ] {
        assert_refused(server.enter(with_token(hello(), token)).await, CloseCode::Unauthorized, words);
    }
    let mut watcher = Hello::watch("keep");
    watcher.resume = Some(Resume::default());
    for hello in [hello(), Hello::watch("keep"), watcher] {
        assert_refused(server.enter(hello).await, CloseCode::Unauthorized, "needs a token");
    }
    let unnamed = keys[0].mint(&claims("A\nda", |_| {}));
    assert_eq!(server.refusal(with_token(hello(), unnamed)).await, Some(CloseCode::BadName));
    assert_eq!(metric(server.host.service(), "steps_total"), 0, "none of them opened a room");
    for key in &keys {
        server.enter(with_token(hello(), key.mint(&good))).await.unwrap();
    }
}

#[tokio::test]
async fn a_hello_cannot_widen_its_token() {
    let guarded = TokenServer::start(ENCOUNTERS);
    let mut greedy = hello();
    (greedy.encounter, greedy.wishes.seat) = (Some("Vault".into()), Some(SeatId(0)));
    let ada = guarded.enter(greedy.clone(), &claims("Ada", |it| it.seat = Some(1))).await.unwrap();
    let bo = guarded.enter(greedy.clone(), &claims("Bo", |it| it.role = Some("Scout".into()))).await.unwrap();
    let mut cy = guarded.enter(greedy.clone(), &claims("Cy", |it| it.spectator = true)).await.unwrap();
    assert_eq!([&ada, &bo, &cy].map(|it| it.replica().seat()), [Some(SeatId(1)), Some(SeatId(2)), None]);
    assert_eq!(cy.view().player(SeatId(1)).unwrap().name, "Ada");
    assert_eq!(act(&mut cy, "Ritual", Aim::Nothing).await, Verdict::Refused(Refusal::NotSeated.into()));
    assert_refused(guarded.enter(greedy, &claims("Di", |it| it.seat = Some(1))).await, CloseCode::RoomFull, "free");
}

#[tokio::test]
async fn a_token_picks_the_side() {
    let guarded = TokenServer::start("");
    let ada = guarded.enter(hello(), &claims("Ada", |it| it.side = Some(5))).await.unwrap();
    let mut spy = hello();
    spy.wishes.side = Some(5);
    for (player, side, is_ally) in [("Bo", 6, false), ("Cy", 5, true)] {
        let other = guarded.enter(spy.clone(), &claims(player, |it| it.side = Some(side))).await.unwrap();
        assert_eq!(other.view().me().unwrap().is_ally_of(other.view().entity(me(&ada)).unwrap()), is_ally);
    }
}

#[tokio::test]
async fn a_second_connection_replaces_the_first_by_token_or_by_ticket() {
    let guarded = TokenServer::start("");
    let mut first = guarded.enter(hello(), &claims("Ada", |_| {})).await.unwrap();
    let actor = me(&first);
    let mut second = guarded.enter(hello(), &claims("Ada", |_| {})).await.unwrap();
    assert_eq!((end_of(&mut first).await.close_code(), me(&second)), (Some(CloseCode::Replaced), actor));

    let mut back = hello();
    back.resume = second.replica().welcome().unwrap().resume();
    let mut third = guarded.enter(back.clone(), &claims("Ada", |it| it.expires = 1)).await.unwrap();
    assert_eq!((end_of(&mut second).await.close_code(), me(&third)), (Some(CloseCode::Replaced), actor));

    let bo = guarded.enter(hello(), &claims("Bo", |_| {})).await.unwrap();
    back.resume.as_mut().unwrap().seat = bo.replica().seat().unwrap();
    assert_eq!(guarded.server.refusal(back).await, Some(CloseCode::CannotResume));
    assert_in_sync(&mut third).await;
}

#[tokio::test]
async fn a_character_is_brought_if_it_fits_the_catalog() {
    let guarded = TokenServer::start(GEAR);
    let geared = |adjust: fn(&mut Character)| {
        let mut character = Character::new("Duelist");
        character.bases.insert("MaxHealth".into(), 1_500.0);
        (character.effects, character.grants) = (vec!["Ring".into()], vec!["Leap".into()]);
        adjust(&mut character);
        claims("Ada", |it| it.character = Some(character))
    };
    for (claims, words) in [
        (geared(|it| it.archetype = "Dragon".into()), "no archetype \"Dragon\""),
        (geared(|it| it.bases.extend([("Luck".into(), 1.0)])), "no stat \"Luck\""),
        (geared(|it| it.bases.extend([("Doubled".into(), 1.0)])), "formula"),
        (geared(|it| it.bases.extend([("MaxHealth".into(), 1e300)])), "does not fit"),
        (geared(|it| it.effects.push("Crown\n".into())), "no effect \"Crown\\n\""),
        (geared(|it| it.grants.push("Fly".into())), "no ability \"Fly\""),
    ] {
        assert_refused(guarded.enter(hello(), &claims).await, CloseCode::BadCharacter, words);
    }
    let mut ada = guarded.enter(hello(), &geared(|_| {})).await.unwrap();
    assert_eq!(health(&ada, me(&ada)), 1_500);
    assert!(ada.view().me().unwrap().has(ada.replica().summary().find_effect("Ring").unwrap()));
    assert_eq!(act(&mut ada, "Leap", Aim::Nothing).await, Verdict::Done);
}

#[test]
fn it_will_not_start_beyond_loopback_without_a_key_or_with_a_private_key() {
    let folder = tempfile::tempdir().unwrap();
    let complaint = |adjust: &dyn Fn(&mut Config)| {
        let mut config = Config::new(folder.path());
        adjust(&mut config);
        Host::start(duel(), config).err().unwrap().to_string()
    };
    for address in ["0.0.0.0:0", "[::]:0"] {
        assert!(complaint(&|config| config.listen = address.parse().unwrap()).contains("--open"));
    }
    let (path, pem) = (folder.path().join("private.pem"), SigningKey::generate().to_pem());
    std::fs::write(&path, &pem).unwrap();
    assert!(complaint(&|config| config.token_keys = vec![path.clone()]).contains("holds a private key"));
    assert!(complaint(&|config| (config.token_keys, config.open) = (vec![path.clone()], true)).contains("only one"));
    assert!(!complaint(&|config| config.token_keys = vec![pem.clone().into()]).contains(pem.lines().nth(1).unwrap()));
}

#[test]
fn beyond_loopback_a_key_needs_an_audience() {
    let folder = tempfile::tempdir().unwrap();
    let mut config = Config::new(folder.path().join("data"));
    config.token_keys = vec![folder.path().join("key.pub")];
    std::fs::write(&config.token_keys[0], SigningKey::generate().public_pem()).unwrap();
    // The next mistake that a start finds is this one, so the test binds no public port.
    config.admin_secret = Some(folder.path().join("secret"));
    for address in ["0.0.0.0:0", "[::]:0"] {
        for (audience, words) in [("", "needs --audience NAME"), ("eu-1", "needs --http"), ("ledger", "needs --http")] {
            (config.listen, config.audience) = (address.parse().unwrap(), audience.into());
            let complaint = Host::start(duel(), config.clone()).err().unwrap().to_string();
            assert!(complaint.contains(words), "{complaint}");
        }
    }
}
