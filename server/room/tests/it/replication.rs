//! Replicas equal the simulation after every step, whatever their clients do and whenever they come.

use std::collections::BTreeSet;

use ledger_sim::{Input, Sim};
use ledger_wire::fact::{ActorKind, Kind, RoomKind, SeatKind};
use ledger_wire::*;
use rand_pcg::Pcg32;
use rand_pcg::rand_core::{Rng, SeedableRng};

use crate::harness::{EVERYTHING, Harness};
use crate::oracle::assert_replica_matches;

pub struct RandomPlayer(Pcg32);

impl RandomPlayer {
    pub fn new(seed: u64) -> Self {
        Self(Pcg32::seed_from_u64(seed))
    }

    /// Each peer sends something, one time in so many.
    pub fn command(&mut self, harness: &mut Harness, one_in: usize) {
        for peer in 0..harness.peers.len() {
            if self.below(one_in) == 0 {
                let intent = self.intent(harness.peers[peer].replica.at(harness.room.sim().now()));
                harness.send(peer, intent);
            }
        }
    }

    fn below(&mut self, bound: usize) -> usize {
        self.0.next_u32() as usize % bound
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    fn intent(&mut self, view: View) -> Intent {
        let point = [0, 1, 2].map(|axis| if axis == 2 { 0 } else { self.below(50_000_000) as i64 - 25_000_000 });
        let ability = AbilityId(self.below(view.summary().abilities.len() + 1) as u32);
        let aim = match view.summary().ability(ability).map(|info| info.targeting) {
            Some(Targeting::Own) => Aim::Nothing,
            Some(Targeting::Point) => point.into(),
            _ => self.pick(&Vec::from_iter(view.entities().map(Entity::id))).into(),
        };
        let spot = self.pick(&view.me().map_or(vec![0], Entity::spots));
        match self.below(20) {
            0 => Intent::WalkTo(point),
            1 => Intent::WalkToward([point[0], point[1]]),
            2 | 3 => Intent::Halt,
            4 => [Intent::Cancel, Intent::Release][self.below(2)].clone(),
            5 => Intent::Unplan(spot),
            6 => Intent::Answer { question: self.pick(&[None, Some(QuestionId(0))]), value: self.below(5) as i64 },
            7..=10 => Intent::Plan(Order::new(ability, aim), Some(spot)),
            _ => Intent::act(ability, aim),
        }
    }
}

/// Plays at random, checking every replica after every step. Returns the kinds of fact that were seen.
pub fn play_at_random(
    harness: &mut Harness,
    seed: u64,
    steps: u64,
    mut before_step: impl FnMut(&mut Harness, u64),
) -> BTreeSet<u8> {
    let (mut random, mut kinds) = (RandomPlayer::new(seed), BTreeSet::new());
    for step in 0..steps {
        random.command(harness, 6);
        before_step(harness, step);
        harness.run(1);
        for peer in &harness.peers {
            assert_replica_matches(harness.room.sim(), &peer.replica);
            assert_eq!(peer.replica.desyncs(), 0, "seed {seed}, step {step}");
        }
        kinds.extend(harness.peers[0].replica.facts().map(|(_, key, _)| key.kind));
    }
    for peer in &harness.peers {
        assert!(peer.verdicts().iter().map(|verdict| verdict.0).eq(1..=peer.number));
        assert_eq!(peer.snapshots(), 1);
    }
    kinds
}

fn come_and_go(harness: &mut Harness, step: u64) {
    match step % 300 {
        70 => _ = harness.join(None),
        110 => _ = harness.watch(),
        250 => harness.room.leave(harness.peers.remove(2).id),
        _ => {}
    }
}

#[test]
fn replicas_follow_an_arena_with_every_kind_of_state() {
    let mut kinds = BTreeSet::new();
    for seed in 0..4 {
        let mut harness = Harness::with_sides(EVERYTHING, seed, &[0, 0, 1, 1]);
        kinds.extend(play_at_random(&mut harness, seed, 900, come_and_go));
        assert!(harness.peers[0].replica.hash_checks() >= 15);
    }
    let all = RoomKind::ALL.iter().copied().map(Kind::Room).chain(SeatKind::ALL.iter().copied().map(Kind::Seat));
    let all = all.chain(ActorKind::ALL.iter().copied().map(Kind::Actor));
    assert_eq!(kinds, all.filter(|&kind| kind != Kind::Room(RoomKind::Named)).map(Kind::code).collect());
}

const ENCOUNTER: &str = "
archetype Side
archetype Ogre
  is Imp
  base MaxLife 300
encounter Den
  make heroes Side
  make ogres Side
  make ogre Ogre with team = ogres at 5, 5
  seats 6 Hero Duellist with team = heroes at 0, 0 spread 2
  focus ogre
  won when ogre.dead
  resets after 1s
";

#[test]
fn replicas_follow_an_encounter_through_wins_and_resets() {
    let mut harness = Harness::with_sides(&format!("{EVERYTHING}{ENCOUNTER}"), 9, &[0, 0, 0]);
    play_at_random(&mut harness, 9, 1500, |harness, step| {
        come_and_go(harness, step);
        if step == 200 {
            harness.room.apply(Input::Reset);
        }
    });
    let view = harness.peers[0].replica.view();
    assert!(harness.peers[0].events().any(|(_, event)| *event == Event::Standing(Standing::Won)));
    assert!(view.fight().unwrap().attempt > 2);
    assert_eq!(Vec::from_iter(view.focus().map(Entity::name)), ["Ogre"]);
}

#[test]
fn replicas_follow_other_rates_and_paces() {
    for time in ["rate 7", "rate 240", "pace 2.5", "waits while active(holder) = 0 and planned(holder) = 0"] {
        let mut harness = Harness::with_sides(&format!("{time}\n{EVERYTHING}"), 5, &[0, 1]);
        play_at_random(&mut harness, 5, 400, |_, _| {});
        assert!(harness.room.sim().now() > 0, "{time}");
    }
}

#[test]
fn a_journal_of_the_inputs_gives_the_same_room() {
    let mut harness = Harness::new(EVERYTHING, 3);
    let mut copy = Sim::new(harness.room.sim().catalog().clone(), harness.room.sim().setup().clone()).unwrap();
    let mut follow = |harness: &Harness| {
        for (step, input) in harness.room.inputs() {
            copy.run_steps(step - copy.steps());
            copy.apply(input);
        }
        copy.run_steps(harness.room.sim().steps() - copy.steps());
        copy.state_hash()
    };
    (0..4).for_each(|_| _ = harness.join(None));
    harness.run(1);
    play_at_random(&mut harness, 3, 400, |harness, step| {
        follow(harness);
        come_and_go(harness, step);
    });
    assert_eq!(follow(&harness), harness.room.sim().state_hash());
}

#[test]
fn a_client_foretells_the_verdicts_that_it_can() {
    let text = EVERYTHING.replace("queue 200ms", "");
    let (mut harness, mut random) = (Harness::with_sides(&text, 1, &[0, 1, 1]), RandomPlayer(Pcg32::seed_from_u64(1)));
    let mut seen = BTreeSet::new();
    for _ in 0..3000 {
        let peer = random.below(3);
        let view = harness.peers[peer].replica.at(harness.room.sim().now());
        let intent = random.intent(view);
        let guess = if let Intent::Act(order) = &intent {
            Some(view.me().unwrap().can_use_at(order.ability, order.aim))
        } else {
            None
        };
        harness.send(peer, intent.clone());
        harness.run(1);
        let result = match harness.peers[peer].verdicts().last().unwrap().1 {
            Verdict::Refused(refused) => Err(refused.reason),
            _ => Ok(()),
        };
        // A card that is planned or running is in no pile, so a client cannot tell these two apart.
        let blur = |result: Result<(), Refusal>| {
            result.map_err(|why| if why == Refusal::NotInHand { Refusal::NotGranted } else { why })
        };
        if let Some(guess) = guess {
            assert_eq!(blur(guess), blur(result), "{intent:?}");
            seen.insert(guess);
        }
    }
    assert!(seen.len() >= 8, "{seen:?}");
}
