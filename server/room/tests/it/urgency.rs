//! A message is urgent exactly when it concerns its client directly.

use std::collections::BTreeSet;

use ledger_wire::fact::ActorKind;
use ledger_wire::*;

use crate::harness::{EVERYTHING, Harness, Peer};
use crate::replication::RandomPlayer;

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
    peer.replica.facts().filter(|(_, key, _)| key.kind == ActorKind::Prompt as u8).map(|fact| fact.2.to_vec()).collect()
}

#[test]
fn only_its_own_verdicts_casts_prompts_hits_and_snapshots_are_urgent() {
    let (mut seen, mut calm) = (BTreeSet::new(), 0);
    for seed in 0..4 {
        let (mut harness, mut random) = (Harness::with_sides(EVERYTHING, seed, &[0, 0, 1, 1]), RandomPlayer::new(seed));
        harness.watch();
        for step in 0..3_000 {
            let before = Vec::from_iter(harness.peers.iter().map(prompts));
            harness.peers.iter_mut().for_each(|peer| peer.updates.clear());
            harness.run(1);
            for (peer, before) in harness.peers.iter().zip(before) {
                let me = peer.replica.view().me().map(Entity::id);
                let mut concerns = BTreeSet::from_iter(peer.updates.iter().filter_map(|update| concern(update, me)));
                concerns.extend((prompts(peer) != before).then_some("prompt"));
                let urgent = harness.room.outgoing_to(peer.id).map(|message| message.urgent);
                assert_eq!(urgent == Some(true), !concerns.is_empty(), "seed {seed}, step {step}: {:?}", peer.updates);
                calm += usize::from(urgent == Some(false));
                seen.extend(concerns);
            }
            random.command(&mut harness, 12);
        }
    }
    let all = ["damage", "fate", "finish", "heal", "prompt", "push-back", "snapshot", "start", "stop", "verdict"];
    assert_eq!(Vec::from_iter(seen), all);
    assert!(calm > 0);
}
