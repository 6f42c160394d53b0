//! The facts that clients have been sent, against which changes are found.

use std::cmp::Ordering;

use ledger_sim::{ActorId, Tick};
use ledger_wire::fact::{self, kind, padded};
use ledger_wire::frame::FactWriter;
use rustc_hash::FxHashMap;

use crate::audience::Audience;
use crate::channel::Channels;
use crate::fact_list::FactList;
use crate::facts::{Group, Sink, Truth};

#[derive(Debug, Default)]
pub(crate) struct Mirror {
    groups: FxHashMap<Group, FactList>,
    fresh: Sink,
}

impl Mirror {
    /// In no order.
    pub fn groups(&self) -> impl Iterator<Item = Group> + '_ {
        self.groups.keys().copied()
    }

    /// Reads a group again, and writes each difference to its audience.
    pub fn refresh(&mut self, group: Group, truth: &Truth, now: Tick, channels: &mut Channels) {
        truth.read(group, &mut self.fresh);
        if self.fresh.facts.is_empty() && !self.groups.contains_key(&group) {
            return;
        }
        let sent = self.groups.entry(group).or_default();
        write_differences(group, sent, &self.fresh.facts, now, channels);
        sent.copy_from(&self.fresh.facts);
        // An empty group keeps its memory for as long as it may fill again.
        if sent.is_empty() && group.kind >= kind::ENTITY && truth.sim.actor(ActorId(group.subject)).is_none() {
            self.groups.remove(&group);
        }
    }

    /// The body of a facts record with all that an audience sees.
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

    /// Gives each channel its share of the hash. It reads the World and not the mirror, so that a change that was
    /// missed shows as a mismatch.
    pub fn hash_world(&mut self, truth: &Truth, channels: &mut Channels) {
        truth.read_all(&mut self.fresh, |group, facts| {
            for fact in facts.iter() {
                if let Some(channel) = channels.get_mut(fact.audience) {
                    let share = fact::hash(fact.audience.scope(), &group.key(&fact), fact.fields);
                    channel.hash = channel.hash.wrapping_add(share);
                }
            }
        });
    }
}

/// Both lists are in order. A fact whose audience changed leaves one and comes to the other.
fn write_differences(group: Group, old: &FactList, new: &FactList, now: Tick, channels: &mut Channels) {
    let (mut old_at, mut new_at) = (0, 0);
    loop {
        let (fact, was, is) = match (old.get(old_at), new.get(new_at)) {
            (None, None) => return,
            (Some(gone), None) => (gone, Some(gone.fields), None),
            (None, Some(come)) => (come, None, Some(come.fields)),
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
            channel.urgent |= group.kind == kind::PROMPT;
        }
    }
}
