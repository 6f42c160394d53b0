//! The facts that clients have been sent, against which changes are found.

use std::cmp::Ordering;

use ledger_sim::Tick;
use ledger_wire::fact::{self, ActorKind, padded};
use ledger_wire::frame::FactWriter;
use rustc_hash::FxHashMap;

use crate::channel::Channels;
use crate::facts::{FactBuffer, FactList, Group, WorldView};
use crate::visibility::Audience;

#[derive(Debug, Default)]
pub(crate) struct Baseline {
    groups: FxHashMap<Group, FactList>,
    fresh: FactBuffer,
}

impl Baseline {
    /// Returns the groups in no particular order.
    pub fn groups(&self) -> impl Iterator<Item = Group> + '_ {
        self.groups.keys().copied()
    }

    /// Reads a group again, and writes each difference to its audience.
    pub fn refresh(&mut self, group: Group, world: &WorldView, now: Tick, channels: &mut Channels) {
        world.read(group, &mut self.fresh);
        if self.fresh.facts.is_empty() && !self.groups.contains_key(&group) {
            return;
        }
        let sent = self.groups.entry(group).or_default();
        write_differences(group, sent, &self.fresh.facts, now, channels);
        sent.copy_from(&self.fresh.facts);
        // An empty group keeps its memory for as long as it may fill again.
        if sent.is_empty() && matches!(group, Group::Actor(_, actor) if world.sim.actor(actor).is_none()) {
            self.groups.remove(&group);
        }
    }

    /// Returns the body of a facts record with everything that an audience sees.
    pub fn snapshot(&self, audience: Audience, now: Tick) -> Vec<u8> {
        let all = self.groups.iter().flat_map(|(group, facts)| facts.iter().map(move |fact| (group, fact)));
        let seen = all.filter(|(_, fact)| fact.audience == audience);
        let mut facts = Vec::from_iter(seen.map(|(group, fact)| (group.key(&fact), fact.fields)));
        facts.sort_unstable_by_key(|&(key, _)| key);
        let (mut body, mut writer) = (Vec::new(), FactWriter::default());
        for (key, fields) in facts {
            writer.put(&mut body, &key, None, Some(&padded(fields)), now);
        }
        body
    }

    /// Gives each channel its share of the hash. It reads the simulation and not the baseline, so that a change that was
    /// missed shows as a mismatch.
    pub fn hash_world(&mut self, world: &WorldView, channels: &mut Channels) {
        world.read_all(&mut self.fresh, |group, facts| {
            for fact in facts.iter() {
                if let Some(channel) = channels.get_mut(fact.audience) {
                    let share = fact::hash(fact.audience.scope(), &group.key(&fact), fact.fields);
                    channel.hash = channel.hash.wrapping_add(share);
                }
            }
        });
    }
}

/// Both lists must be sorted. A fact whose audience changed is removed for the old one and added for the new.
fn write_differences(group: Group, old: &FactList, new: &FactList, now: Tick, channels: &mut Channels) {
    let (mut old_at, mut new_at) = (0, 0);
    loop {
        let (fact, was, is) = match (old.get(old_at), new.get(new_at)) {
            (None, None) => return,
            (Some(gone), None) => (gone, Some(gone.fields), None),
            (None, Some(added)) => (added, None, Some(added.fields)),
            (Some(was), Some(is)) => match was.order().cmp(&is.order()) {
                Ordering::Less => (was, Some(was.fields), None),
                Ordering::Equal => (is, Some(was.fields), Some(is.fields)),
                Ordering::Greater => (is, None, Some(is.fields)),
            },
        };
        old_at += usize::from(was.is_some());
        new_at += usize::from(is.is_some());
        if was != is
            && let Some(channel) = channels.get_mut(fact.audience)
        {
            let (was, is) = (was.map(padded), is.map(padded));
            channel.fact_writer.put(&mut channel.facts, &group.key(&fact), was.as_ref(), is.as_ref(), now);
            channel.urgent |= matches!(group, Group::Actor(ActorKind::Prompt, _));
        }
    }
}
