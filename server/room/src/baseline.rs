//! The facts that clients have been sent, against which changes are found.

use std::cmp::Ordering;

use ledger_sim::{SeatId, Sim, Tick};
use ledger_wire::fact::{self, ActorKind, RoomKind, SeatKind, padded};
use ledger_wire::frame::FactWriter;
use rustc_hash::FxHashMap;

use crate::channel::Channels;
use crate::facts::{Fact, FactBuffer, FactList, Group, WorldView};
use crate::view::{View, When};
use crate::visibility::{Audience, subjects_of_fact};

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

    /// Removes from each view the facts that it showed only before this step, or adds those that it shows only now. It
    /// reads nothing anew, since that could tell one view when another changes.
    pub fn write_sight_changes(&self, when: When, sim: &Sim, channels: &mut Channels) {
        for at in 0..channels.views.len() {
            if !channels.views[at].has_changed() {
                continue;
            }
            let (view, channel) = channels.of_view(at);
            let meters = (0..sim.seats().len() as u32).map(|seat| Group::Seat(SeatKind::Meter, SeatId(seat)));
            let groups =
                view.only(when).flat_map(Group::of_actor).chain(meters).chain([Group::Room(RoomKind::Missile)]);
            for (group, list) in groups.filter_map(|group| Some((group, self.groups.get(&group)?))) {
                let shows = |when, fact: &Fact| view.shows(when, || subjects_of_fact(group, list, fact));
                let public = list.iter().filter(|fact| fact.audience == Audience::Everyone);
                for fact in public.filter(|fact| shows(when, fact) && !shows(When::Throughout, fact)) {
                    let fields = matches!(when, When::Now).then(|| padded(fact.fields));
                    channel.fact_writer.put(&mut channel.facts, &group.key(&fact), None, fields.as_ref(), sim.now());
                }
            }
        }
    }

    /// Returns the body of a facts record with everything that an audience sees. Everyone's is that of one view.
    pub fn snapshot(&self, audience: Audience, view: Option<&View>, now: Tick) -> Vec<u8> {
        let seen = self.groups.iter().flat_map(|(&group, list)| {
            let is_seen = move |fact: &Fact| fact.audience == audience && is_shown(view, When::Now, group, list, fact);
            list.iter().filter(is_seen).map(move |fact| (group.key(&fact), fact.fields))
        });
        let mut facts = Vec::from_iter(seen);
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
                let mut share = None;
                channels.write_to(fact.audience, |view, channel| {
                    if is_shown(view, When::Now, group, facts, &fact) {
                        let hash = || fact::hash(fact.audience.scope(), &group.key(&fact), fact.fields);
                        channel.hash = channel.hash.wrapping_add(*share.get_or_insert_with(hash));
                    }
                });
            }
        });
    }
}

#[inline]
fn is_shown(view: Option<&View>, when: When, group: Group, list: &FactList, fact: &Fact) -> bool {
    view.is_none_or(|view| view.shows(when, || subjects_of_fact(group, list, fact)))
}

/// Both lists must be sorted. A fact whose audience changed is removed for the old one and added for the new.
fn write_differences(group: Group, old: &FactList, new: &FactList, now: Tick, channels: &mut Channels) {
    let (mut old_at, mut new_at) = (0, 0);
    loop {
        let (fact, was, is) = match (old.get(old_at), new.get(new_at)) {
            (None, None) => return,
            (Some(gone), None) => (gone, Some(gone), None),
            (None, Some(added)) => (added, None, Some(added)),
            (Some(was), Some(is)) => match was.order().cmp(&is.order()) {
                Ordering::Less => (was, Some(was), None),
                Ordering::Equal => (is, Some(was), Some(is)),
                Ordering::Greater => (is, None, Some(is)),
            },
        };
        old_at += usize::from(was.is_some());
        new_at += usize::from(is.is_some());
        if was.map(|it| it.fields) == is.map(|it| it.fields) && old.owner == new.owner {
            continue;
        }
        channels.write_to(fact.audience, |view, channel| {
            let shown = |list, fact: Option<Fact>| {
                fact.filter(|fact| is_shown(view, When::Throughout, group, list, fact)).map(|fact| padded(fact.fields))
            };
            let (was, is) = (shown(old, was), shown(new, is));
            if was != is {
                channel.fact_writer.put(&mut channel.facts, &group.key(&fact), was.as_ref(), is.as_ref(), now);
                channel.urgent |= matches!(group, Group::Actor(ActorKind::Prompt, _));
            }
        });
    }
}
