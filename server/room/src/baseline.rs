//! The facts that clients have been sent, against which changes are found.

use std::cmp::Ordering;

use ledger_sim::{ActorId, SeatId, Sim, Tick};
use ledger_wire::fact::{self, ActorKind, RoomKind, SeatKind, padded};
use ledger_wire::frame::{self, FactWriter};
use rustc_hash::FxHashMap;

use crate::channel::{Channels, PutFact};
use crate::facts::{Fact, FactBuffer, FactList, Group, WorldView};
use crate::view::{View, When};
use crate::visibility::{Audience, subjects_of_fact};

#[derive(Debug, Default)]
pub(crate) struct Baseline {
    groups: FxHashMap<Group, FactList>,
    /// The seat whose meter is shown with each entity.
    meters: FxHashMap<ActorId, SeatId>,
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
        if let Group::Seat(SeatKind::Meter, seat) = group
            && sent.owner != self.fresh.facts.owner
        {
            sent.owner.map(|owner| self.meters.remove(&owner));
            self.meters.extend(self.fresh.facts.owner.map(|owner| (owner, seat)));
        }
        sent.copy_from(&self.fresh.facts);
        // An empty group keeps its memory for as long as it may fill again.
        if sent.is_empty() && matches!(group, Group::Actor(_, actor) if world.sim.actor(actor).is_none()) {
            self.groups.remove(&group);
        }
    }

    /// Removes the facts that a view showed only before this step, or adds those that it shows only now. It reads nothing
    /// anew, since that could tell one view when another changes.
    pub fn write_view_changes(&self, view: &View, when: When, put: &mut PutFact) {
        let meter = |actor| self.meters.get(&actor).map(|&seat| Group::Seat(SeatKind::Meter, seat));
        let groups = view.only(when).flat_map(|actor| Group::of_actor(actor).chain(meter(actor)));
        let missiles = view.only(when).next().map(|_| Group::Room(RoomKind::Missile));
        for (group, list) in self.lists(groups.chain(missiles)) {
            let shows = |when, fact: &Fact| view.shows(when, || subjects_of_fact(group, list, fact));
            for fact in list.iter().filter(|fact| shows(when, fact) && !shows(When::Throughout, fact)) {
                put(fact.audience, &group.key(&fact), matches!(when, When::Now).then(|| padded(fact.fields)).as_ref());
            }
        }
    }

    /// Appends the records that take one client of these audiences through a change of view.
    pub fn write_move(&self, change: &View, audiences: [Option<Audience>; 3], now: Tick, out: &mut Vec<u8>) {
        let mut records = audiences.map(|audience| (audience, FactWriter::default(), Vec::new()));
        for when in [When::Before, When::Now] {
            self.write_view_changes(change, when, &mut |audience, key, fields| {
                if let Some((_, writer, body)) = records.iter_mut().find(|record| record.0 == Some(audience)) {
                    writer.put(body, key, None, fields, now);
                }
            });
        }
        for (audience, _, body) in records {
            audience.inspect(|audience| frame::put_list(out, frame::facts_tag(audience.scope()), &body));
        }
    }

    fn lists(&self, groups: impl Iterator<Item = Group>) -> impl Iterator<Item = (Group, &FactList)> {
        groups.filter_map(|group| Some((group, self.groups.get(&group)?)))
    }

    /// Returns the body of a facts record with everything that an audience sees, within a view if one is given.
    pub fn snapshot(&self, sim: &Sim, audience: Audience, view: Option<&View>) -> Vec<u8> {
        // In a crowd, an area's groups are a small part of them all.
        let area = view.filter(|view| view.viewer.area.is_some()).map(|view| {
            let actors = view.shown(When::Now).iter().copied().flat_map(Group::of_actor);
            self.lists(Group::of_room_and_seats(sim).chain(actors))
        });
        let all = area.is_none().then(|| self.groups.iter().map(|(&group, list)| (group, list)));
        let seen = area.into_iter().flatten().chain(all.into_iter().flatten()).flat_map(|(group, list)| {
            let is_seen = move |fact: &Fact| fact.audience == audience && is_shown(view, When::Now, group, list, fact);
            list.iter().filter(is_seen).map(move |fact| (group.key(&fact), fact.fields))
        });
        let mut facts = Vec::from_iter(seen);
        facts.sort_unstable_by_key(|&(key, _)| key);
        let (mut body, mut writer) = (Vec::new(), FactWriter::default());
        for (key, fields) in facts {
            writer.put(&mut body, &key, None, Some(&padded(fields)), sim.now());
        }
        body
    }

    /// Gives each channel its share of the hash. It reads the simulation and not the baseline, so that a change that was
    /// missed shows as a mismatch.
    pub fn hash_world(&mut self, world: &WorldView, channels: &mut Channels) {
        world.read_all(&mut self.fresh, |group, facts| {
            for fact in facts.iter() {
                let (mut share, subject) = (None, || subjects_of_fact(group, facts, &fact)[0]);
                channels.write_to(fact.audience, subject, |view, channel| {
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
        let subject = || subjects_of_fact(group, new, &fact)[0].filter(|_| old.owner == new.owner);
        channels.write_to(fact.audience, subject, |view, channel| {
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
