//! A character's way into a room in a token, and out of it in a result or a departure.

use std::fs;
use std::time::Duration;

use ledger_client::{Client, Error};
use ledger_host::Host;
use ledger_token::{Claims, SigningKey};
use ledger_wire::*;
use serde_json::{Value, json};

use crate::support::backend::*;
use crate::support::data_folder::*;
use crate::support::operator::*;
use crate::support::*;

/// Time stands still, so that every saved figure is exact.
const RULES: &str = "
waits while true
stat Level default 1
pool Mana max 50
tags Fire Ice Earth
saves Level Health Mana Item Ward Mine

effect Item

effect Potion
  is Item

effect Ring
  is Item
  stack separate
  keep power = 1
  keep element = Fire
  keep cursed = false
  keep delay = 1s
  keep spell = Poke
  keep forged = point(0, 0)
  MaxHealth + self.power
  on apply
    award Rings 1

effect Ward
  lasts 1m
  stack count up to 5

ability Mine
  cooldown 1m charges 3
  award Gold 5
  gain base Level 1
  apply Ring with power = 7.25, element = Ice

ability Drink
  remove Potion

archetype Drinker
  is Duelist
  has Potion
  grants Drink

archetype Miner
  is Duelist
  pools Mana
  grants Mine
";

struct Game {
    folder: DataFolder,
    key: SigningKey,
    backend: Backend,
}

impl Game {
    /// `first` is the duel, which is an open arena, or the bout.
    async fn new(first: &str) -> Self {
        let (mut folder, key) = (bout_folder(), SigningKey::generate());
        folder.catalog = catalog("game.ledger", &[("game.ledger", &(first.replace("seats 1", "seats 2") + RULES))]);
        fs::write(folder.path("key.pub"), key.public_pem()).unwrap();
        folder.config.token_keys.push(folder.path("key.pub"));
        Self { backend: Backend::start(&mut folder.config, |_, _| 200).await, folder, key }
    }

    async fn arena() -> Self {
        Self::new(include_str!("../support/duel.ledger")).await
    }

    async fn enter(&self, host: &Host, player: &str, character: Value) -> Result<Client, Error> {
        let mut claims = Claims::new("ledger", player, "keep", Duration::from_secs(3_600));
        claims.character = Some(serde_json::from_value(character).unwrap());
        let mut hello = Hello::join("keep", player);
        hello.token = Some(Secret(self.key.mint(&claims)));
        with_timeout(connector(host, host.ca_path().unwrap()).connect(hello)).await
    }

    /// Joins with a new character, and mines once.
    async fn miner(&self, host: &Host, player: &str) -> Client {
        let mut client = self.enter(host, player, json!({"archetype": "Miner"})).await.unwrap();
        assert_eq!(act(&mut client, "Mine", None).await, Verdict::Done);
        client
    }
}

async fn departures(host: &Host) -> Vec<Value> {
    admin(host, "GET /admin/departures", "").await.1["departures"].as_array().unwrap().clone()
}

fn level(client: &Client) -> Micros {
    client.view().me().unwrap().stat(client.replica().summary().find_stat("Level").unwrap()).unwrap() / MILLION
}

#[tokio::test]
async fn a_character_with_five_hundred_rolled_items_comes_back_as_it_went_in() {
    let game = Game::arena().await;
    let host = game.folder.start();
    let ring = |nth: u32| {
        let keeps = json!({
            "power": f64::from(nth) + 0.123_456, "element": "Earth", "cursed": nth.is_multiple_of(2), "delay": 2.5,
            "spell": if nth == 0 { "none" } else { "Kick" }, "forged": [1.5, -2.0, 0.0],
        });
        json!({"effect": "Ring", "keeps": keeps})
    };
    let instances = Vec::from_iter((0..500).map(ring).chain([json!({"effect": "Ward", "stacks": 3, "seconds": 12.5})]));
    let character = json!({
        "archetype": "Miner", "revision": {"etag": 9_007_199_254_740_993_u64}, "grants": ["Ritual"],
        "bases": {"Level": 10.0, "MaxHealth": 40.0}, "pools": {"Health": 15_000.5, "Mana": 12.0},
        "cooldowns": {"Mine": [0.25, 60.25]}, "instances": instances,
    });
    let mut ada = game.enter(&host, "Ada", character.clone()).await.unwrap();
    assert_eq!(ada.view().me().unwrap().damage_pool().unwrap().max, 124_851_728_000);
    with_timeout(ada.leave()).await;

    let departure = game.backend.until_taken(1).await.remove(0);
    assert_eq!(
        (&departure["character"], &departure["awards"], &departure["fight"]),
        (&character, &json!({}), &Value::Null)
    );
    let request = game.backend.received().remove(0);
    assert_eq!(request.path, "/departures");
    assert_eq!(request.headers["Idempotency-Key"], departure["tenure"].as_str().unwrap());
    assert_eq!((departures(&host).await, results(&host, "").await), (vec![departure], vec![]));
}

#[tokio::test]
async fn a_saved_has_effect_that_is_used_up_does_not_come_back() {
    let game = Game::arena().await;
    let host = game.folder.start();
    let potions = |client: &Client| client.view().me().unwrap().effects().count();
    let mut ada = game.enter(&host, "Ada", json!({"archetype": "Drinker"})).await.unwrap();
    assert_eq!((potions(&ada), act(&mut ada, "Drink", None).await), (1, Verdict::Done));
    let brought = json!({"archetype": "Drinker", "instances": [{"effect": "Potion"}], "pools": {"Health": 0}});
    let bo = game.enter(&host, "Bo", brought).await.unwrap();
    assert_eq!((potions(&bo), bo.view().me().unwrap().damage_pool().unwrap().fraction()), (1, 1.0));
    with_timeout(ada.leave()).await;
    let saved = game.backend.until_taken(1).await[0]["character"].clone();
    assert_eq!(potions(&game.enter(&host, "Cy", saved).await.unwrap()), 0);
}

#[tokio::test]
async fn one_who_leaves_early_is_paid_by_a_departure_and_not_by_the_result() {
    let game = Game::new(BOUT).await;
    let host = game.folder.start();
    let (mut ada, mut bo) = (game.miner(&host, "Ada").await, game.miner(&host, "Bo").await);
    with_timeout(ada.leave()).await;
    let departure = game.backend.until_taken(1).await.remove(0);
    assert_eq!((&departure["player"], &departure["awards"]), (&json!("Ada"), &json!({"Gold": 5.0, "Rings": 1.0})));
    assert_eq!(departure["character"]["instances"][0]["keeps"]["element"], "Ice");

    let mut cy = game.enter(&host, "Cy", json!({"archetype": "Miner", "bases": {"Level": 10}})).await.unwrap();
    assert_eq!((level(&cy), cy.view().me().unwrap().effects().count()), (10, 0));
    win(&mut bo).await;
    let result = game.backend.until_taken(2).await.remove(1);
    let field = |name| Vec::from_iter(result["players"].as_array().unwrap().iter().map(|it| it.get(name).cloned()));
    assert_eq!(field("awards"), [None, Some(departure["awards"].clone()), Some(json!({}))]);
    assert_eq!(field("character")[..2], [None, Some(departure["character"].clone())]);
    assert_eq!((&result["fight"], &*game.backend.received()[1].path), (&departure["fight"], "/results"));

    assert_in_sync(&mut cy).await;
    with_timeout(bo.leave()).await;
    with_timeout(cy.leave()).await;
    until_metric(host.service(), "rooms", 0).await;
    assert_eq!(departures(&host).await, [departure]);
}

#[tokio::test]
async fn a_held_seat_keeps_its_actor_through_a_kill_whatever_the_new_token_says() {
    let game = Game::arena().await;
    let host = game.folder.start();
    let _ada = game.miner(&host, "Ada").await;
    drop(host);
    let host = game.folder.start();
    let ada = game.enter(&host, "Ada", json!({"archetype": "Miner", "bases": {"Level": 50}})).await.unwrap();
    assert_eq!((level(&ada), departures(&host).await), (2, vec![]));
    assert_eq!(admin(&host, "DELETE /admin/rooms/keep", "").await.0, 204);
    assert_eq!(game.backend.until_taken(1).await[0]["awards"]["Gold"], 5.0);
}

#[tokio::test]
async fn a_journal_that_has_lost_a_departure_does_not_pay_it_again() {
    let game = Game::new(BOUT).await;
    let host = game.folder.start();
    let (mut ada, bo) = (game.miner(&host, "Ada").await, game.miner(&host, "Bo").await);
    let with_ada = fs::read(game.folder.path("rooms/keep.journal")).unwrap();
    with_timeout(ada.leave()).await;
    game.backend.until_taken(1).await;
    drop(host);

    fs::write(game.folder.path("rooms/keep.journal"), with_ada).unwrap();
    let host = game.folder.start();
    win(&mut come_back(&host, &bo, "Bo").await).await;
    let result = results(&host, "").await.remove(0);
    assert_eq!([0, 1].map(|at| result["players"][at].get("awards").is_some()), [false, true]);
    assert_eq!(departures(&host).await.len(), 1);
}

#[tokio::test]
async fn a_room_that_cannot_be_recovered_still_pays_each_player_once() {
    for is_arena in [true, false] {
        let game = if is_arena { Game::arena().await } else { Game::new(BOUT).await };
        let host = game.folder.start();
        let (ada, bo) = (game.miner(&host, "Ada").await, game.miner(&host, "Bo").await);
        // A recovery writes the fallback at once, where a running room would take ten seconds.
        drop(host);
        let host = game.folder.start();
        let _bo = come_back(&host, &bo, "Bo").await;
        with_timeout(come_back(&host, &ada, "Ada").await.leave()).await;
        game.backend.until_taken(1).await;
        drop(host);

        fs::write(game.folder.path("rooms/keep.journal"), "nothing of it is left").unwrap();
        let host = game.folder.start();
        let in_results = results(&host, "").await.into_iter().flat_map(|it| it["players"].as_array().unwrap().clone());
        let mut paid = Vec::from_iter(departures(&host).await.into_iter().chain(in_results));
        paid.retain(|entry| entry["awards"]["Gold"] == 5.0);
        paid.sort_by_key(|entry| entry["player"].to_string());
        assert_eq!(each(&paid, "player"), ["Ada", "Bo"]);
    }
}

#[tokio::test]
async fn a_character_that_cannot_be_played_whole_is_refused_with_the_reason() {
    let game = Game::new(BOUT).await;
    let host = game.folder.start();
    let ring = |keeps| json!([{"effect": "Ring", "keeps": keeps}]);
    for (field, value, words) in [
        ("instances", json!([{"effect": "Crown"}]), r#"no effect "Crown""#),
        ("instances", ring(json!({"shine": 1})), r#"no `keep` of Ring named "shine""#),
        ("instances", ring(json!({"element": "Wind"})), r#"no name "Wind""#),
        ("instances", ring(json!({"power": "much"})), "has another type"),
        ("instances", json!([{"effect": "Ward", "seconds": -1}]), "Ward has negative `seconds`"),
        ("effects", json!(vec!["Ring"; 1_025]), "1024 each"),
        ("pools", json!({"Rage": 1}), r#"no pool "Rage""#),
        ("cooldowns", json!({"Dig": [1]}), r#"no ability "Dig""#),
    ] {
        let refusal = game.enter(&host, "Ada", json!({"archetype": "Miner", field: value})).await.unwrap_err();
        assert!(
            refusal.close_code() == Some(CloseCode::BadCharacter) && refusal.to_string().contains(words),
            "{refusal}"
        );
    }
}

#[tokio::test]
async fn a_server_does_not_start_with_nowhere_to_send_departures() {
    let Game { mut folder, .. } = Game::arena().await;
    folder.config.results.departures_url = None;
    let error = Host::start(folder.catalog, folder.config).err().unwrap();
    assert!(error.to_string().contains("--departures-url"), "{error}");
}
