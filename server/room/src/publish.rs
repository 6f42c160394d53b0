//! Turns what a step changed into each client's message: find, read, tell, hash, compose.

use std::collections::{BTreeMap, BTreeSet};

use ledger_lang::Catalog;
use ledger_lang::catalog::SeenBy;
use ledger_sim::{ActorId, Change, Micros, Part, SeatId, Sim, Tick};
use ledger_wire::fact::kind;
use ledger_wire::{Summary, TagId, frame};

use crate::channel::{ChannelId, Channels};
use crate::client::{Client, ClientId, Occasion};
use crate::events::Narrator;
use crate::facts::{Group, Truth};
use crate::limits::{HASH_EARLIEST_STEPS, HASH_LATEST_STEPS};
use crate::mirror::Mirror;

#[derive(Debug, Default)]
pub(crate) struct Publisher {
    pub channels: Channels,
    /// The next message holds a hash, due or not.
    pub owes_hash: bool,
    mirror: Mirror,
    /// The summary's record.
    summary: Vec<u8>,
    /// The groups to read again.
    dirty: Vec<Group>,
    /// Those with plans, which time alone can bring into someone's foresight.
    planners: BTreeSet<ActorId>,
    /// The mirror has followed every change. It does not while there is nobody to tell.
    current: bool,
    /// Who is in which audience may have changed.
    regroup: bool,
    pace: Micros,
    hashed_step: u64,
    tags: Vec<TagId>,
    bytes: Vec<u8>,
}

impl Publisher {
    pub fn new(summary: &Summary) -> Self {
        let mut publisher = Self::default();
        frame::put_summary(&mut publisher.summary, summary);
        publisher
    }

    /// Notes that a seat's client came or went.
    pub fn touch_seat(&mut self, seat: SeatId) {
        let group = Group { kind: kind::PLAYER, subject: seat.0.into() };
        if !self.dirty.contains(&group) {
            self.dirty.push(group);
        }
        self.regroup = true;
    }

    pub fn has_news(&self) -> bool {
        !self.dirty.is_empty()
    }

    /// How many steps are sure to need no frame, if the World only ages.
    pub fn quiet_steps(&self, sim: &Sim) -> u64 {
        if self.has_news() || (!self.planners.is_empty() && self.pace != 0) {
            return 0;
        }
        (self.hashed_step + HASH_LATEST_STEPS - 1).saturating_sub(sim.steps())
    }

    pub fn publish(&mut self, truth: &Truth, clients: &mut BTreeMap<ClientId, Client>) {
        let (sim, step, now) = (truth.sim, truth.sim.steps(), truth.sim.now());
        if clients.is_empty() {
            (self.current, self.hashed_step) = (false, step);
            return self.dirty.clear();
        }
        // A resync must also mend a mirror that has missed a change.
        if !self.current || clients.values().any(|client| client.is_due_resync(step)) {
            self.doubt_everything(sim);
        }
        self.find_changes(truth);
        self.channels.clear();
        if std::mem::take(&mut self.regroup) {
            self.regroup(sim, clients);
        }
        self.dirty.sort_unstable();
        self.dirty.dedup();
        for group in self.dirty.drain(..) {
            self.mirror.refresh(group, truth, now, &mut self.channels);
        }
        Narrator { sim, channels: &mut self.channels, tags: &mut self.tags, now, told: 0 }.tell_all();
        let hashed = self.hash_if_due(truth, step, now);
        self.channels.seal();
        let occasion = Occasion { step, tick: now, hashed, summary: &self.summary, mirror: &self.mirror };
        for client in clients.values_mut() {
            client.compose(&occasion, &mut self.channels, &mut self.bytes);
        }
    }

    fn doubt_everything(&mut self, sim: &Sim) {
        self.dirty.extend(self.mirror.groups().chain(Group::all(sim)));
        (self.current, self.regroup) = (true, true);
    }

    fn find_changes(&mut self, truth: &Truth) {
        let sim = truth.sim;
        for &change in &sim.output().changes {
            self.note(sim, change);
        }
        if std::mem::replace(&mut self.pace, truth.pace) != truth.pace {
            self.dirty.push(Group::ROOM);
        }
        if sim.catalog().foresight.is_some() {
            let replanned = self.dirty.iter().filter(|group| group.kind == kind::PLAN);
            self.planners.extend(replanned.map(|group| ActorId(group.subject)));
            self.planners.retain(|&actor| sim.actor(actor).is_some_and(|actor| !actor.timeline().is_empty()));
            self.dirty.extend(self.planners.iter().map(|actor| Group { kind: kind::PLAN, subject: actor.0 }));
        }
    }

    fn note(&mut self, sim: &Sim, change: Change) {
        match change {
            Change::Actor(actor, part) => match kind_of(sim.catalog(), part) {
                Some(kind) => self.dirty.push(Group { kind, subject: actor.0 }),
                None if matches!(part, Part::Row(..)) => {}
                None => {
                    self.dirty.extend(Group::of_actor(actor));
                    self.regroup |= sim.actor(actor).is_some_and(|actor| actor.is_controlled());
                }
            },
            Change::Missile(_) => self.dirty.push(Group::MISSILES),
            Change::Seat(seat) => {
                self.dirty.extend(Group::of_seat(seat));
                self.regroup = true;
            }
            Change::Fight => self.dirty.extend([Group::ROOM, Group::NAMED].into_iter().chain(meters(sim))),
        }
    }

    fn regroup(&mut self, sim: &Sim, clients: &mut BTreeMap<ClientId, Client>) {
        let actor_in = |seat: SeatId| sim.seats().get(seat.0 as usize)?.actor;
        for client in clients.values_mut() {
            client.side = client.seat.and_then(|seat| sim.actor(actor_in(seat)?)?.side());
        }
        let seated = clients.values().filter_map(|client| Some((client.seat?, client.side)));
        self.channels.open(seated.map(|(seat, side)| (seat, actor_in(seat), side)));
        clients.values_mut().for_each(|client| client.tune_in(&self.channels));
    }

    /// Meters change with every hit, so they go only with the hash. When it goes depends on nothing secret.
    fn hash_if_due(&mut self, truth: &Truth, step: u64, now: Tick) -> bool {
        let wait = if self.channels[ChannelId::EVERYONE].is_silent() { HASH_LATEST_STEPS } else { HASH_EARLIEST_STEPS };
        if !std::mem::take(&mut self.owes_hash) && step < self.hashed_step + wait {
            return false;
        }
        self.hashed_step = step;
        meters(truth.sim).for_each(|group| self.mirror.refresh(group, truth, now, &mut self.channels));
        self.mirror.hash_world(truth, &mut self.channels);
        true
    }
}

fn meters(sim: &Sim) -> impl Iterator<Item = Group> {
    (0..sim.seats().len() as u64).map(|subject| Group { kind: kind::METER, subject })
}

/// The one kind of fact that a change touches. None for a row that nobody sees, and for a change that may touch all.
fn kind_of(catalog: &Catalog, part: Part) -> Option<u8> {
    Some(match part {
        Part::Whole => return None,
        Part::Link(link) if catalog.allegiance == Some(link) => return None,
        Part::Row(table, _) if catalog.tables[table].seen_by == SeenBy::None => return None,
        Part::Life => kind::ENTITY,
        Part::Stat(_) => kind::STAT,
        Part::Pool(_) => kind::POOL,
        Part::Link(_) => kind::LINK,
        Part::Effect(_) => kind::EFFECT,
        Part::Grants => kind::GRANT,
        Part::Cast => kind::CAST,
        Part::Cooldown(_) => kind::COOLDOWN,
        Part::Timeline => kind::PLAN,
        Part::Cards => kind::CARDS,
        Part::Prompts => kind::PROMPT,
        Part::Motion => kind::MOTION,
        Part::Row(..) => kind::ROW,
    })
}
