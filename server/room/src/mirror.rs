//! The facts that clients have been sent, against which changes are found.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use ledger_sim::Tick;
use ledger_wire::fact::{self, kind};
use ledger_wire::frame;

use crate::audience::Audience;
use crate::channel::Channels;
use crate::facts::{Fact, Group, Truth};

#[derive(Debug, Default)]
pub(crate) struct Mirror {
    groups: BTreeMap<Group, Vec<Fact>>,
    fresh: Vec<Fact>,
}

impl Mirror {
    pub fn groups(&self) -> impl Iterator<Item = Group> + '_ {
        self.groups.keys().copied()
    }

    /// Reads a group again, and writes each difference to its audience.
    pub fn refresh(&mut self, group: Group, truth: &Truth, channels: &mut Channels) {
        truth.read(group, &mut self.fresh);
        let sent = self.groups.entry(group).or_default();
        write_differences(group, sent, &self.fresh, truth.sim.now(), channels);
        sent.clone_from(&self.fresh);
        // An empty group keeps its memory for as long as it may fill again.
        if sent.is_empty()
            && group.kind >= kind::ENTITY
            && truth.sim.actor(ledger_sim::ActorId(group.subject)).is_none()
        {
            self.groups.remove(&group);
        }
    }

    /// The body of a facts record with all that an audience sees.
    pub fn snapshot(&self, audience: Audience, now: Tick) -> Vec<u8> {
        let mut body = Vec::new();
        for (group, facts) in &self.groups {
            for fact in facts.iter().filter(|fact| fact.audience == audience) {
                frame::put_fact(&mut body, &group.key(fact), None, Some(&fact.fields), now);
            }
        }
        body
    }
}

/// Both lists are in [`Fact::order`]. A fact whose audience changed leaves one and comes to the other.
fn write_differences(group: Group, mut old: &[Fact], mut new: &[Fact], now: Tick, channels: &mut Channels) {
    loop {
        let (fact, first) = match (old.first(), new.first()) {
            (None, None) => return,
            (Some(gone), None) => (gone, Ordering::Less),
            (None, Some(come)) => (come, Ordering::Greater),
            (Some(was), Some(is)) if was.order() < is.order() => (was, Ordering::Less),
            (Some(was), Some(is)) => (is, was.order().cmp(&is.order())),
        };
        let was = first.is_le().then(|| old.split_off_first()).flatten().map(|fact| &fact.fields);
        let is = first.is_ge().then(|| new.split_off_first()).flatten().map(|fact| &fact.fields);
        if was != is
            && let Some(channel) = channels.get_mut(fact.audience)
        {
            frame::put_fact(&mut channel.facts, &group.key(fact), was, is, now);
            channel.urgent |= group.kind == kind::PROMPT;
        }
    }
}

/// Gives each channel its share of the hash. It reads the World and not a [`Mirror`], so that a change that was
/// missed shows as a mismatch.
pub(crate) fn hash_world(truth: &Truth, channels: &mut Channels, facts: &mut Vec<Fact>) {
    for group in Group::all(truth.sim) {
        truth.read(group, facts);
        for fact in &*facts {
            if let Some(channel) = channels.get_mut(fact.audience) {
                let share = fact::hash(fact.audience.scope(), &group.key(fact), &fact.fields);
                channel.hash = channel.hash.wrapping_add(share);
            }
        }
    }
}
