//! A message is urgent exactly when it concerns its client directly.

use std::collections::BTreeSet;

use ledger_wire::fact::kind;
use ledger_wire::*;

use crate::replication::Dice;
use crate::stage::{EVERYTHING, Peer, Stage};

fn concern(update: &Update, me: Option<EntityId>) -> Option<&'static str> {
    let (whose, why) = match update {
        Update::Snapshot => return Some("snapshot"),
        Update::Verdict { .. } => return Some("verdict"),
        Update::Event { event, .. } => match *event {
            Event::Hit(Hit { target, heal, .. }) => (target, if heal { "heal" } else { "damage" }),
            Event::Started { caster, .. } => (caster, "start"),
            Event::Pushed { caster, .. } => (caster, "push-back"),
            Event::Stopped { caster, .. } => (caster, "stop"),
            Event::Finished { caster, .. } => (caster, "finish"),
            Event::Fate { entity, .. } => (entity, "fate"),
            _ => return None,
        },
        _ => return None,
    };
    (Some(whose) == me).then_some(why)
}

fn prompts(peer: &Peer) -> Vec<Vec<i64>> {
    peer.replica.facts().filter(|(_, key, _)| key.kind == kind::PROMPT).map(|fact| fact.2.to_vec()).collect()
}

#[test]
fn only_its_own_verdicts_casts_prompts_hits_and_snapshots_are_urgent() {
    let (mut seen, mut calm) = (BTreeSet::new(), 0);
    for seed in 0..4 {
        let (mut stage, mut dice) = (Stage::with_sides(EVERYTHING, seed, &[0, 0, 1, 1]), Dice::new(seed));
        stage.watch();
        for step in 0..3_000 {
            let before = Vec::from_iter(stage.peers.iter().map(prompts));
            stage.peers.iter_mut().for_each(|peer| peer.updates.clear());
            stage.run(1);
            for (peer, before) in stage.peers.iter().zip(before) {
                let me = peer.replica.view().me().map(Entity::id);
                let mut concerns = BTreeSet::from_iter(peer.updates.iter().filter_map(|update| concern(update, me)));
                concerns.extend((prompts(peer) != before).then_some("prompt"));
                let urgent = stage.room.outgoing_to(peer.id).map(|message| message.urgent);
                assert_eq!(urgent == Some(true), !concerns.is_empty(), "seed {seed}, step {step}: {:?}", peer.updates);
                calm += usize::from(urgent == Some(false));
                seen.extend(concerns);
            }
            dice.command(&mut stage, 12);
        }
    }
    let all = ["damage", "fate", "finish", "heal", "prompt", "push-back", "snapshot", "start", "stop", "verdict"];
    assert_eq!(Vec::from_iter(seen), all);
    assert!(calm > 0);
}
