//! Replicas equal the World after every step, whatever their clients do and whenever they come.

use std::collections::BTreeSet;

use ledger_sim::{Input, Sim};
use ledger_wire::fact::kind;
use ledger_wire::*;
use rand_pcg::Pcg32;
use rand_pcg::rand_core::{Rng, SeedableRng};

use crate::stage::{EVERYTHING, Stage};
use crate::truth::assert_mirrors;

pub struct Dice(Pcg32);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(Pcg32::seed_from_u64(seed))
    }

    /// Each peer sends something, one time in so many.
    pub fn command(&mut self, stage: &mut Stage, one_in: usize) {
        for peer in 0..stage.peers.len() {
            if self.below(one_in) == 0 {
                let intent = self.intent(stage.peers[peer].replica.at(stage.room.sim().now()));
                stage.send(peer, intent);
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

/// Plays at random, checking every replica after every step. Tells the kinds of fact that were seen.
fn brawl(stage: &mut Stage, seed: u64, steps: u64, mut meddle: impl FnMut(&mut Stage, u64)) -> BTreeSet<u8> {
    let (mut dice, mut kinds) = (Dice::new(seed), BTreeSet::new());
    for step in 0..steps {
        dice.command(stage, 6);
        meddle(stage, step);
        stage.run(1);
        for peer in &stage.peers {
            assert_mirrors(stage.room.sim(), &peer.replica);
            assert_eq!(peer.replica.desyncs(), 0, "seed {seed}, step {step}");
        }
        kinds.extend(stage.peers[0].replica.facts().map(|(_, key, _)| key.kind));
    }
    for peer in &stage.peers {
        assert!(peer.verdicts().iter().map(|verdict| verdict.0).eq(1..=peer.number));
        assert_eq!(peer.snapshots(), 1);
    }
    kinds
}

fn come_and_go(stage: &mut Stage, step: u64) {
    match step % 300 {
        70 => _ = stage.join(None),
        110 => _ = stage.watch(),
        250 => stage.room.leave(stage.peers.remove(2).id),
        _ => {}
    }
}

#[test]
fn replicas_follow_an_arena_with_every_kind_of_state() {
    let mut kinds = BTreeSet::new();
    for seed in 0..4 {
        let mut stage = Stage::with_sides(EVERYTHING, seed, &[0, 0, 1, 1]);
        kinds.extend(brawl(&mut stage, seed, 900, come_and_go));
        assert!(stage.peers[0].replica.hash_checks() >= 15);
    }
    assert_eq!(kinds, (kind::ROOM..=kind::ROW).filter(|&kind| kind != kind::NAMED).collect());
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
    let mut stage = Stage::with_sides(&format!("{EVERYTHING}{ENCOUNTER}"), 9, &[0, 0, 0]);
    brawl(&mut stage, 9, 1500, |stage, step| {
        come_and_go(stage, step);
        if step == 200 {
            stage.room.apply(Input::Reset);
        }
    });
    let view = stage.peers[0].replica.view();
    assert!(stage.peers[0].events().any(|(_, event)| *event == Event::Standing(Standing::Won)));
    assert!(view.fight().unwrap().attempt > 2);
    assert_eq!(Vec::from_iter(view.focus().map(Entity::name)), ["Ogre"]);
}

#[test]
fn replicas_follow_other_rates_and_paces() {
    for time in ["rate 7", "rate 240", "pace 2.5", "waits while active(holder) = 0 and planned(holder) = 0"] {
        let mut stage = Stage::with_sides(&format!("{time}\n{EVERYTHING}"), 5, &[0, 1]);
        brawl(&mut stage, 5, 400, |_, _| {});
        assert!(stage.room.sim().now() > 0, "{time}");
    }
}

#[test]
fn a_journal_of_the_inputs_gives_the_same_room() {
    let mut stage = Stage::new(EVERYTHING, 3);
    let mut copy = Sim::new(stage.room.sim().catalog().clone(), stage.room.sim().setup().clone());
    let mut follow = |stage: &Stage| {
        for (step, input) in stage.room.inputs() {
            copy.run_steps(step - copy.steps());
            copy.apply(input);
        }
        copy.run_steps(stage.room.sim().steps() - copy.steps());
        copy.state_hash()
    };
    (0..4).for_each(|_| _ = stage.join(None));
    stage.run(1);
    brawl(&mut stage, 3, 400, |stage, step| {
        follow(stage);
        come_and_go(stage, step);
    });
    assert_eq!(follow(&stage), stage.room.sim().state_hash());
}

#[test]
fn a_client_foretells_the_verdicts_that_it_can() {
    let text = EVERYTHING.replace("queue 200ms", "");
    let (mut stage, mut dice) = (Stage::with_sides(&text, 1, &[0, 1, 1]), Dice(Pcg32::seed_from_u64(1)));
    let mut seen = BTreeSet::new();
    for _ in 0..3000 {
        let peer = dice.below(3);
        let view = stage.peers[peer].replica.at(stage.room.sim().now());
        let intent = dice.intent(view);
        let guess = if let Intent::Act(order) = &intent {
            Some(view.me().unwrap().can_use_at(order.ability, order.aim))
        } else {
            None
        };
        stage.send(peer, intent.clone());
        stage.run(1);
        let result = match stage.peers[peer].verdicts().last().unwrap().1 {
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
