//! One client plays the cookbook's card game to its end over QUIC, knowing only what its replica holds.
//!
//! The shuffles differ on each run. Whatever they are, the first enemy outlasts one pass through the deck and cannot kill
//! a player who lays every card, so each card is played and the shop is reached.

use std::collections::BTreeSet;

use ledger_client::Client;
use ledger_wire::*;

use crate::support::*;

const GAME: &str = include_str!("../../../../../content/cookbook/card-timeline.ledger");
const DECK: [&str; 10] = ["Jab", "Jab", "Jab", "Linger", "Rummage", "Scout", "Sidestep", "Stitch", "Sweep", "Trip"];
const MAX_TURNS: usize = 500;

#[tokio::test]
async fn one_client_plays_the_card_game_to_its_end() {
    let server = Server::with(catalog("game.ledger", &[("game.ledger", GAME)]), |_| {});
    let mut game = Game { client: server.join("barrow", "Ada").await, events: Vec::new(), sights: BTreeSet::new() };
    game.watch_until_held().await;
    let hero = game.hero().id();
    game.time_holds_while_thinking().await;
    game.the_opening_piles_show().await;
    game.a_card_cuts_the_wait_and_is_taken_back().await;

    game.done(game.choosing("SetTempo", 8)).await;
    game.fight().await;
    assert_eq!(game.sights, BTreeSet::from([6, 20]), "plans were seen both before and after scouting");
    game.the_shop_shows_its_offer_and_prices().await;
    while game.outcome().is_none() {
        game.done(Intent::Act(game.order("Descend"))).await;
        game.watch_until_held().await;
        game.fight().await;
    }

    game.the_outcome_follows_from_the_deaths(hero);
    game.each_attack_had_its_cue();
    assert_in_sync(&mut game.client).await;
    let stats = game.client.stats();
    assert_eq!(stats.verdicts, stats.commands);
}

struct Game {
    client: Client,
    events: Vec<(Tick, Event)>,
    /// The foresights under which enemies' plans have been checked.
    sights: BTreeSet<i64>,
}

/// These methods read the replica.
impl Game {
    fn view(&self) -> View<'_> {
        self.client.replica().view()
    }

    fn hero(&self) -> Entity<'_> {
        self.view().me().unwrap()
    }

    fn enemies(&self) -> impl Iterator<Item = Entity<'_>> {
        let fights = |other: &Entity| other.damage_pool().is_some() && !other.is_dead();
        self.view().entities().filter(fights).filter(|other| self.hero().is_enemy_of(*other))
    }

    fn name(&self, ability: AbilityId) -> &str {
        self.view().summary().ability_name(ability)
    }

    fn stat(&self, name: &str) -> i64 {
        self.hero().stat(self.view().summary().find_stat(name).unwrap()).unwrap() / MILLION
    }

    fn pool(&self, name: &str) -> i64 {
        self.hero().pool(self.view().summary().find_pool(name).unwrap()).unwrap().value / MILLION
    }

    /// Returns the sorted names of the cards in some piles.
    fn cards(&self, piles: &[PileId]) -> Vec<String> {
        let held = piles.iter().flat_map(|&pile| self.hero().pile(pile));
        let mut names: Vec<_> = held.flat_map(|held| vec![self.name(held.card).to_owned(); held.count as _]).collect();
        names.sort();
        names
    }

    fn offer(&self) -> Vec<String> {
        self.cards(&[self.view().summary().find_pile("Offer").unwrap()])
    }

    /// Returns each entry's name, start and length.
    fn timeline(&self) -> Vec<(&str, i64, i64)> {
        let entries = self.hero().timeline();
        entries.map(|(start, plan)| (self.name(plan.ability), start / MILLION, plan.length / MILLION)).collect()
    }

    fn outcome(&self) -> Option<Standing> {
        self.events.iter().find_map(|(_, event)| match event {
            Event::Standing(standing @ (Standing::Won | Standing::Lost)) => Some(*standing),
            _ => None,
        })
    }
}

/// These methods play the game.
impl Game {
    /// The card is aimed at the weakest enemy, if it needs a target.
    fn order(&self, name: &str) -> Order {
        let id = ability(&self.client, name);
        let aimed = self.view().summary().ability(id).unwrap().targeting == Targeting::Enemy;
        let weakest = self.enemies().min_by_key(|enemy| enemy.damage_pool().unwrap().value);
        Order::new(id, weakest.filter(|_| aimed).map_or(Aim::Nothing, |enemy| Aim::Entity(enemy.id())))
    }

    fn choosing(&self, name: &str, choice: i64) -> Intent {
        let mut order = self.order(name);
        order.choices.push(Some(choice));
        Intent::Act(order)
    }

    fn buying(&self, card: &str) -> Intent {
        self.choosing("Buy", ability(&self.client, card).0.into())
    }

    async fn done(&mut self, intent: Intent) {
        assert_eq!(with_timeout(self.client.ask(intent.clone())).await.unwrap(), Verdict::Done, "{intent:?}");
    }

    async fn refused(&mut self, intent: Intent, reason: Refusal) {
        assert_eq!(with_timeout(self.client.ask(intent)).await.unwrap(), Verdict::Refused(reason.into()));
    }

    /// It also returns when the game is over.
    async fn watch_until_held(&mut self) {
        let events = until(&mut self.client, |client| {
            let view = client.replica().view();
            view.pace() == 0 || matches!(view.fight().unwrap().standing, Standing::Won | Standing::Lost)
        });
        self.events.extend(events.await);
    }

    /// Lays the whole hand but the wait on each turn, until the shop opens or the game ends.
    async fn fight(&mut self) {
        for _ in 0..MAX_TURNS {
            if self.outcome().is_some() || !self.offer().is_empty() {
                return;
            }
            self.enemy_plans_show_as_far_as_foresight();
            let mut hand = self.cards(&[PileId::HAND]);
            // This takes a turn of its own, so that there is an enemy left to foresee.
            if hand.contains(&"Scout".to_owned()) && self.stat("Sight") < 20 {
                hand = vec!["Scout".to_owned()];
            }
            hand.retain(|card| card != "Linger");
            for card in &hand {
                self.done(Intent::Plan(self.order(card), None)).await;
            }
            let laid: Vec<_> = self.timeline().into_iter().map(|(name, ..)| name.to_owned()).collect();
            assert_eq!(laid, hand);
            let before = self.view().tick();
            self.done(Intent::Act(self.order("Go"))).await;
            self.watch_until_held().await;
            assert!(self.view().tick() > before);
        }
        panic!("the fight never ended");
    }
}

/// These methods check what must reach the client.
impl Game {
    /// Two hashes are about a second apart, so the server has been stepping all the while.
    async fn time_holds_while_thinking(&mut self) {
        let (step, tick) = (self.client.replica().step(), self.view().tick());
        for _ in 0..2 {
            let checks = self.client.stats().hash_checks;
            self.events.extend(until(&mut self.client, |client| client.stats().hash_checks > checks).await);
        }
        assert!(self.client.replica().step() > step + STEPS_PER_SECOND / 2);
        assert_eq!((self.view().pace(), self.view().tick(), self.client.view().tick()), (0, tick, tick));
        assert_eq!(self.view().fight().unwrap().standing, Standing::Running);
    }

    async fn the_opening_piles_show(&mut self) {
        let (hand, undrawn) = (self.cards(&[PileId::HAND]), self.cards(&[PileId::DRAW]));
        assert_eq!((hand.len(), undrawn.len()), (4, 6));
        assert_eq!(self.cards(&[PileId::HAND, PileId::DRAW, PileId::DISCARDS]), DECK);
        let absent = undrawn.iter().find(|card| !hand.contains(card)).unwrap();
        self.refused(Intent::Plan(self.order(absent), None), Refusal::NotInHand).await;
    }

    /// Ends by playing out a wait of one tick, which is then seen in the discards.
    async fn a_card_cuts_the_wait_and_is_taken_back(&mut self) {
        let hand = self.cards(&[PileId::HAND]);
        // The card must be one that a hit cannot break, and that leaves the piles alone. The deck has one of each of
        // these.
        let unfit = ["Linger", "Stitch", "Rummage"];
        let card = hand.iter().map(String::as_str).find(|card| !unfit.contains(card)).unwrap();
        let length = self.view().summary().ability(ability(&self.client, card)).unwrap().windup.unwrap() / MILLION;
        self.done(Intent::Plan(self.order("Linger"), None)).await;
        assert_eq!(self.hero().spots(), Vec::from_iter((0..=8).map(moment)));
        self.refused(Intent::Plan(self.order(card), Some(moment(9))), Refusal::BadSpot).await;

        self.done(Intent::Plan(self.order(card), Some(moment(3)))).await;
        assert_eq!(self.timeline(), [("Linger", 0, 3), (card, 3, length)]);
        assert_eq!(self.cards(&[PileId::HAND]).len(), 2);
        self.done(Intent::Unplan(moment(3))).await;
        assert_eq!(self.timeline(), [("Linger", 0, 8)]);
        assert_eq!(self.cards(&[PileId::HAND]).len(), 3);

        self.done(Intent::Plan(self.order(card), Some(moment(1)))).await;
        self.enemy_plans_show_as_far_as_foresight();
        let before = self.view().tick();
        self.done(Intent::Act(self.order("Go"))).await;
        self.watch_until_held().await;
        assert_eq!(self.view().tick(), before + 1 + length as Tick);
        let mut spent = ["Linger", card];
        spent.sort_unstable();
        assert_eq!(self.cards(&[PileId::DISCARDS]), spent);
    }

    /// Enemies plan further than 20 ticks, so what is seen must reach the edge of sight, and nothing may start past it.
    fn enemy_plans_show_as_far_as_foresight(&mut self) {
        let sight = self.stat("Sight");
        for enemy in self.enemies() {
            let mut end = enemy.cast().map_or(0, |cast| cast.total_remaining_at(self.view().tick()));
            for (start, plan) in enemy.timeline() {
                assert!(start < sight * MILLION, "{} starts at {start}", self.name(plan.ability));
                end = start + plan.length;
            }
            assert!(end >= sight * MILLION, "{} is foreseen only to {end}, of {sight} ticks", enemy.name());
        }
        assert_ne!(self.enemies().count(), 0);
        self.sights.insert(sight);
    }

    async fn the_shop_shows_its_offer_and_prices(&mut self) {
        assert_eq!((self.offer().len(), self.pool("Coins")), (4, 45));
        assert_eq!(self.cards(&[PileId::DRAW]), DECK);
        let mut deck = DECK.map(str::to_owned).to_vec();
        for (price, left) in [(10, 35), (20, 15)] {
            assert_eq!(self.stat("CardPrice"), price);
            let card = self.offer().remove(0);
            self.done(self.buying(&card)).await;
            assert_eq!(self.pool("Coins"), left);
            deck.push(card);
        }
        deck.sort();
        assert_eq!((self.cards(&[PileId::DRAW]), self.offer().len(), self.stat("CardPrice")), (deck, 2, 40));
        self.refused(self.buying(&self.offer()[0]), Refusal::Unaffordable).await;

        for (price, left) in [(5, 10), (10, 0)] {
            assert_eq!(self.stat("RestPrice"), price);
            let healed = (self.pool("Health") + 10).min(self.stat("Vigour"));
            self.done(Intent::Act(self.order("Rest"))).await;
            assert_eq!((self.pool("Health"), self.pool("Coins")), (healed, left));
        }
        assert_eq!(self.stat("RestPrice"), 15);
    }

    fn the_outcome_follows_from_the_deaths(&self, hero: EntityId) {
        let died =
            |(_, event): &(Tick, Event)| if let Event::Died { entity, .. } = event { Some(*entity) } else { None };
        let dead: Vec<_> = self.events.iter().filter_map(died).collect();
        if dead.contains(&hero) {
            assert_eq!(self.outcome(), Some(Standing::Lost));
        } else {
            assert_eq!((self.outcome(), dead.len()), (Some(Standing::Won), 4));
        }
    }

    /// An attack that was dodged sounds too, and one that was interrupted does not.
    fn each_attack_had_its_cue(&self) {
        let summary = self.view().summary();
        let (mut cues, mut attacks, mut hits) = (Vec::new(), Vec::new(), Vec::new());
        for (tick, event) in &self.events {
            match event {
                Event::Cue { cue, .. } if summary.cue_name(*cue) == "Clash" => cues.push(*tick),
                Event::Finished { ability, .. } if summary.ability(*ability).unwrap().hints.damages => {
                    attacks.push(*tick);
                }
                Event::Hit(hit) if !hit.heal => hits.push(*tick),
                _ => {}
            }
        }
        assert!(hits.len() >= 5, "the first enemy alone takes 5 hits");
        assert!(hits.iter().all(|tick| cues.contains(tick)));
        assert_eq!(cues, attacks);
    }
}
