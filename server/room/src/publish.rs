//! Turns what a step changed into each client's message. It finds the changed groups, writes their differences and the
//! events, hashes the state when that is due, and composes the messages.

use std::collections::{BTreeMap, BTreeSet};

use ledger_lang::Catalog;
use ledger_lang::catalog::SeenBy;
use ledger_sim::{ActorId, ActorView, Change, Micros, Part, SeatId, Sim, Tick};
use ledger_wire::fact::{ActorKind, RoomKind, SeatKind};
use ledger_wire::{Summary, TagId, frame};

use crate::baseline::Baseline;
use crate::channel::{Channels, Member};
use crate::client::{Client, StepContext};
use crate::events::EventEncoder;
use crate::facts::{Group, WorldView};
use crate::interest::Interest;
use crate::limits::{HASH_EARLIEST_STEPS, HASH_LATEST_STEPS};
use crate::presence::ClientId;
use crate::secret_modifiers::SecretModifiers;
use crate::view::{self, Sight, Vantage, Viewer, When};

#[derive(Debug, Default)]
pub(crate) struct Publisher {
    pub channels: Channels,
    /// Whether the next message holds a hash even if none is due.
    pub force_hash: bool,
    baseline: Baseline,
    /// The summary's records, encoded once.
    summary: Vec<u8>,
    /// The groups to read again.
    dirty: Vec<Group>,
    /// The actors with plans, which the mere passing of time can bring into someone's foresight.
    planners: BTreeSet<ActorId>,
    /// Whether the baseline has followed every change. It stops following while the room has no clients.
    is_current: bool,
    /// Whether a client's side or seat may have changed.
    regroup: bool,
    secret_modifiers: SecretModifiers,
    /// Whether who sees whom may have changed.
    look_again: bool,
    /// Whether it changes as entities move, with no notice from the simulation.
    is_sight_personal: bool,
    interest: Option<Interest>,
    pace: Micros,
    hashed_step: u64,
    tags: Vec<TagId>,
    bytes: Vec<u8>,
}

impl Publisher {
    pub fn new(sim: &Sim, summary: &Summary) -> Self {
        let (secret_modifiers, is_sight_personal) = (SecretModifiers::of(sim.catalog()), view::is_sight_personal(sim));
        let mut publisher =
            Self { secret_modifiers, is_sight_personal, interest: Interest::of(sim), ..Self::default() };
        frame::put_summary(&mut publisher.summary, summary);
        publisher
    }

    /// Notes that a seat's client came or went.
    pub fn touch_seat(&mut self, seat: SeatId) {
        let group = Group::Seat(SeatKind::Player, seat);
        if !self.dirty.contains(&group) {
            self.dirty.push(group);
        }
        self.regroup = true;
    }

    /// Notes that a spectator came.
    pub fn touch_spectators(&mut self) {
        self.regroup = true;
    }

    pub fn has_changes(&self) -> bool {
        !self.dirty.is_empty()
    }

    /// Returns how many steps are sure to need no frame, if only time passes.
    pub fn quiet_steps(&self, sim: &Sim) -> u64 {
        let may_come_in_sight = || self.is_sight_personal && sim.actors().any(|it| it.motion().is_moving(sim.now()));
        if self.has_changes() || (self.pace != 0 && (!self.planners.is_empty() || may_come_in_sight())) {
            return 0;
        }
        let until_hash = (self.hashed_step + HASH_LATEST_STEPS - 1).saturating_sub(sim.steps());
        self.interest.as_ref().map_or(until_hash, |interest| interest.steps_until_sample(sim).min(until_hash))
    }

    pub fn publish(&mut self, world: &WorldView, clients: &mut BTreeMap<ClientId, Client>) {
        let (sim, step, now) = (world.sim, world.sim.steps(), world.sim.now());
        if clients.is_empty() {
            (self.is_current, self.hashed_step, self.interest) = (false, step, Interest::of(sim));
            return self.dirty.clear();
        }
        // A resync must also repair a baseline that has missed a change.
        if !self.is_current || clients.values().any(|client| client.is_due_resync(step)) {
            self.mark_all_dirty(sim);
        }
        self.find_changes(world);
        self.channels.clear();
        self.regroup |= self.interest.as_mut().is_some_and(|interest| interest.follow(sim));
        let may_differ = std::mem::take(&mut self.look_again) || self.regroup || self.is_sight_personal;
        if std::mem::take(&mut self.regroup) {
            self.regroup(sim, clients);
        }
        self.channels.update_views(sim, self.interest.as_ref(), may_differ);
        self.channels.write_to_changed(now, |view, put| self.baseline.write_view_changes(view, When::Before, put));
        self.dirty.sort_unstable_by_key(|group| group.order());
        self.dirty.dedup();
        for group in self.dirty.drain(..) {
            self.baseline.refresh(group, world, now, &mut self.channels);
        }
        let (channels, tags, secret_modifiers) = (&mut self.channels, &mut self.tags, self.secret_modifiers);
        EventEncoder { sim, channels, tags, secret_modifiers, now }.encode_all();
        let hashed = self.hash_if_due(world, step, now);
        self.channels.write_to_changed(now, |view, put| self.baseline.write_view_changes(view, When::Now, put));
        self.channels.finish_records();
        let context = StepContext { sim, step, tick: now, hashed, summary: &self.summary, baseline: &self.baseline };
        for client in clients.values_mut() {
            client.compose(&context, &mut self.channels, &mut self.bytes);
        }
    }

    fn mark_all_dirty(&mut self, sim: &Sim) {
        self.dirty.extend(self.baseline.groups().chain(Group::all(sim)));
        (self.is_current, self.regroup) = (true, true);
    }

    fn find_changes(&mut self, world: &WorldView) {
        let sim = world.sim;
        for &change in &sim.output().changes {
            self.mark_dirty(sim, change);
        }
        if std::mem::replace(&mut self.pace, world.pace) != world.pace {
            self.dirty.push(Group::Room(RoomKind::Room));
        }
        if sim.catalog().foresight.is_some() {
            for group in &self.dirty {
                if let Group::Actor(ActorKind::Plan, actor) = *group {
                    self.planners.insert(actor);
                }
            }
            self.planners.retain(|&actor| sim.actor(actor).is_some_and(|actor| !actor.timeline().is_empty()));
            self.dirty.extend(self.planners.iter().map(|&actor| Group::Actor(ActorKind::Plan, actor)));
        }
    }

    fn mark_dirty(&mut self, sim: &Sim, change: Change) {
        match change {
            Change::Actor(actor, part) => match kind_of(sim.catalog(), part) {
                Some(kind) => {
                    self.dirty.push(Group::Actor(kind, actor));
                    if sim.catalog().has_varying_figures && matches!(part, Part::Grants | Part::Cards | Part::Stat(_)) {
                        self.dirty.push(Group::Actor(ActorKind::Figure, actor));
                    }
                }
                None if matches!(part, Part::Row(..)) => {}
                None => {
                    self.dirty.extend(Group::of_actor(actor));
                    self.look_again = true;
                    let is_seated = |it: ActorView| it.is_controlled() || (sim.catalog().hides && it.owner().is_some());
                    self.regroup |= sim.actor(actor).is_some_and(is_seated);
                }
            },
            Change::Missile(_) => self.dirty.push(Group::Room(RoomKind::Missile)),
            Change::Doors => self.dirty.push(Group::Room(RoomKind::Door)),
            Change::Sight => self.look_again = true,
            Change::Seat(seat) => {
                self.dirty.extend(Group::of_seat(seat));
                self.regroup = true;
            }
            Change::Fight => {
                self.dirty
                    .extend([Group::Room(RoomKind::Room), Group::Room(RoomKind::Named)].into_iter().chain(meters(sim)));
                self.look_again = true;
            }
        }
    }

    fn regroup(&mut self, sim: &Sim, clients: &mut BTreeMap<ClientId, Client>) {
        let actor_in = |seat: SeatId| sim.seats().get(seat.0 as usize)?.actor;
        for client in clients.values_mut() {
            client.side = client.seat.and_then(|seat| sim.actor(actor_in(seat)?)?.side());
            let vantage = client.seat.map_or(client.vantage, |seat| Vantage::Seat(seat.0));
            let sight = Sight::of(sim, vantage, self.is_sight_personal);
            let area = match (&mut self.interest, vantage) {
                (Some(interest), Vantage::Seat(seat)) => Some(interest.place(sim, SeatId(seat), sight)),
                _ => None,
            };
            client.viewer = Viewer { sight, area };
        }
        self.interest.iter_mut().for_each(Interest::forget_others);
        let shown_to = |viewer| Some(self.channels.views[self.channels.view_of(viewer)?].shown(When::Now).to_vec());
        let moved = Vec::from_iter(clients.values().map(|client| shown_to(client.moved_from()?)));
        let member =
            |&Client { viewer, seat, side, .. }: &Client| Member { viewer, seat, side, actor: seat.and_then(actor_in) };
        self.channels.open(clients.values().map(member));
        for (client, shown) in clients.values_mut().zip(moved) {
            client.find_channels(&self.channels);
            if let Some((shown, view)) = shown.zip(self.channels.view_of(client.viewer)) {
                client.follow_move(self.channels.views[view].admit(shown), &self.baseline, sim.now());
            }
        }
    }

    /// Meters change with every hit, so they are sent only with the hash. The timing of the hash depends on nothing
    /// secret.
    fn hash_if_due(&mut self, world: &WorldView, step: u64, now: Tick) -> bool {
        let has_views = world.sim.catalog().hides || self.interest.is_some();
        let is_quiet = has_views || self.channels[Channels::id_of_view(0)].is_empty();
        let wait = if is_quiet { HASH_LATEST_STEPS } else { HASH_EARLIEST_STEPS };
        if !std::mem::take(&mut self.force_hash) && step < self.hashed_step + wait {
            return false;
        }
        self.hashed_step = step;
        meters(world.sim).for_each(|group| self.baseline.refresh(group, world, now, &mut self.channels));
        self.baseline.hash_world(world, &mut self.channels);
        true
    }
}

fn meters(sim: &Sim) -> impl Iterator<Item = Group> {
    (0..sim.seats().len() as u32).map(|seat| Group::Seat(SeatKind::Meter, SeatId(seat)))
}

/// Returns the one kind of fact that a change touches, or `None` for a row that nobody sees and for a change that may
/// touch every kind.
fn kind_of(catalog: &Catalog, part: Part) -> Option<ActorKind> {
    Some(match part {
        Part::Whole => return None,
        Part::Link(link) if catalog.allegiance == Some(link) => return None,
        Part::Row(table, _) if catalog.tables[table].seen_by == SeenBy::None => return None,
        Part::Life => ActorKind::Entity,
        Part::Stat(_) => ActorKind::Stat,
        Part::Pool(_) => ActorKind::Pool,
        Part::Link(_) => ActorKind::Link,
        Part::Effect(_) => ActorKind::Effect,
        Part::Grants => ActorKind::Grant,
        Part::Cast => ActorKind::Cast,
        Part::Cooldown(_) => ActorKind::Cooldown,
        Part::Timeline => ActorKind::Plan,
        Part::Cards => ActorKind::Cards,
        Part::Prompts => ActorKind::Prompt,
        Part::Motion => ActorKind::Motion,
        Part::Row(..) => ActorKind::Row,
    })
}
