//! The indexes over a room's entities, and the stock of blank entities that spawning draws on.
//!
//! A system cannot add to the World while rules cascade, so blank entities are spawned ahead of it. None of this is
//! state: a restored room builds it again.

use std::collections::BTreeMap;
use std::ops::Range;

use bevy_ecs::prelude::*;
use ledger_lang::catalog::RuleId;
use rustc_hash::FxHashMap;
use strum::VariantArray;

use super::broad_phase::{Aabb, BroadPhase};
use super::budget::cost;
use super::{Handle, Runtime, SimContext};
use crate::handle::Row;
use crate::input::Mode;
use crate::limits::MAX_SPAWNS_AT_ONCE;
use crate::state::*;
use crate::timer_queue::TimerKind;
use crate::units::*;

/// A join makes an actor, and perhaps its side.
const MADE_BY_ONE_INPUT: usize = 2;
/// The despawned are looked over when there are this many more than twice the number last kept.
const DESPAWNED_ALLOWANCE: usize = 16;

/// Stocked beyond need, since a table that grows is copied and leaves its old memory behind.
const EXTRA_BLANKS: usize = 48;

/// What a selector needs to know of an entity before it looks any closer.
#[derive(Clone, Copy, Debug)]
pub struct IndexEntry {
    pub who: Handle,
    pub side: Option<ActorId>,
    pub alive: bool,
    pub holds_damage_pool: bool,
}

/// One rule of one instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Listener {
    pub holder: Handle,
    pub serial: Serial,
    pub rule: RuleId,
    pub priority: Priority,
}

/// A list of listeners for each [`Channel`].
pub struct Watchers(pub [Vec<Listener>; Channel::COUNT]);

impl Default for Watchers {
    fn default() -> Self {
        Self([const { Vec::new() }; Channel::COUNT])
    }
}

#[derive(Default)]
pub struct EntityIndex {
    /// The despawned too. It is never iterated where order matters.
    entities: FxHashMap<ActorId, Handle>,
    by_row: Vec<Entity>,
    /// In spawn order.
    pub present: Vec<IndexEntry>,
    /// For each of `present`: all the ground that its body covers until its motion next changes.
    pub broad_phase: BroadPhase,
    spare: Vec<Row>,
    /// Nobody has been made or despawned since [`prepare`] last looked.
    is_prepared: bool,
    despawned_kept: usize,
    /// The rules that listen for events of others than their holder.
    pub watchers: Watchers,
    /// The casters whose casts listen for events of others.
    pub watching_casts: Vec<Handle>,
    /// It follows from [`Room::moved_doors`].
    pub closed_doors: ledger_geometry::DoorSet,
    pub instances: usize,
    /// Rises whenever an instance begins or ends.
    pub instances_version: u64,
}

impl EntityIndex {
    pub fn find(&self, id: ActorId) -> Option<Handle> {
        self.entities.get(&id).copied()
    }

    pub fn entity(&self, who: Handle) -> Entity {
        self.by_row[who.row()]
    }

    fn position(&self, who: Handle) -> Result<usize, usize> {
        self.present.binary_search_by_key(&who.id(), |member| member.who.id())
    }

    /// Takes a blank entity for a new id.
    pub fn allocate(&mut self, id: ActorId) -> Option<Handle> {
        let who = Handle::new(id, self.spare.pop()?)?;
        self.entities.insert(id, who);
        self.is_prepared = false;
        Some(who)
    }

    /// Frees every despawned entity that `keep` does not want.
    pub fn recycle(&mut self, keep: impl Fn(ActorId) -> bool) {
        self.spare.extend(self.entities.extract_if(|&id, _| !keep(id)).map(|(_, who)| who.row()));
        self.is_prepared = false;
        self.despawned_kept = self.entities.len() - self.present.len();
    }
}

/// Gets the World ready for a tick or an input.
pub fn prepare(world: &mut World) {
    let index = &world.resource::<Runtime>().index;
    if index.is_prepared {
        return;
    }
    if index.entities.len() - index.present.len() > 2 * index.despawned_kept + DESPAWNED_ALLOWANCE {
        let kept = kept_entities(world);
        index_of(world).recycle(|id| kept.binary_search_by_key(&id, |who| who.id()).is_ok());
    }
    let rows = add_rows(world, (0..blanks_wanted(world)).map(|_| Components::default()));
    let index = index_of(world);
    index.spare.extend(rows);
    index.is_prepared = true;
}

/// Counts what the room holds, in place of the estimate that has only grown since it was last measured.
pub fn measure(world: &mut World) {
    let kept = kept_entities(world);
    let index = &world.resource::<Runtime>().index;
    let entities = kept.iter().map(|&who| ComponentsRef::of(world.entity(index.entity(who))).size());
    let size = world.resource::<Room>().size() + entities.sum::<u64>();
    let work = cost::MEASURE * kept.len() as u64 + 2 * index.instances as u64;
    let load = &mut world.resource_mut::<Room>().into_inner().load;
    (load.size, load.grown) = (size, 0);
    load.debt += work;
    index_of(world).recycle(|id| kept.binary_search_by_key(&id, |who| who.id()).is_ok());
}

fn index_of(world: &mut World) -> &mut EntityIndex {
    &mut world.resource_mut::<Runtime>().into_inner().index
}

/// Spawns them in one batch, so that the table grows once.
fn add_rows(world: &mut World, parts: impl Iterator<Item = Components>) -> Range<Row> {
    let (entities, first) = (Vec::from_iter(world.spawn_batch(parts)), index_of(world).by_row.len());
    for (row, &entity) in (first..).zip(&entities) {
        let found = world.entity(entity).location().table_row.index();
        assert_eq!(found, row, "every entity lies in one table, and none leaves it");
    }
    index_of(world).by_row.extend(&entities);
    first..first + entities.len()
}

fn blanks_wanted(world: &World) -> usize {
    let Runtime { catalog, index, .. } = world.resource();
    let Room { setup, seats, .. } = world.resource();
    let set_up = match setup.mode {
        Mode::Encounter(id) => {
            let encounter = &catalog.encounters[id];
            encounter.made_count() + encounter.seats.iter().map(|seats| seats.count as usize).sum::<usize>()
        }
        Mode::Empty | Mode::Arena => 0,
    };
    // A reset frees every entity before it makes any.
    let for_reset = set_up.min(setup.limits.entities as usize).saturating_sub(index.entities.len());
    // Setting up, or a join to an open arena, adds seats before it spawns.
    let for_spawns = if catalog.spawns { MAX_SPAWNS_AT_ONCE.max(set_up).max(seats.len() + 1) } else { 0 };
    match (for_reset + for_spawns + MADE_BY_ONE_INPUT).saturating_sub(index.spare.len()) {
        short @ 1.. if catalog.spawns => short + EXTRA_BLANKS,
        short => short,
    }
}

/// Puts saved entities into the World. None if no room could have had them.
pub fn insert_saved(world: &mut World, saved: Vec<(ActorId, Components)>) -> Option<()> {
    let ids = Vec::from_iter(saved.iter().map(|(id, _)| *id));
    let rows = add_rows(world, saved.into_iter().map(|(_, parts)| parts));
    let index = index_of(world);
    // They are not `present` until the indexes are built, and must not be freed for that.
    index.despawned_kept = ids.len();
    for (id, row) in ids.into_iter().zip(rows) {
        index.entities.insert(id, Handle::new(id, row)?);
    }
    Some(())
}

/// The entities that are part of the state, in spawn order: those present, and the despawned that something
/// can still read.
pub fn kept_entities(world: &World) -> Vec<Handle> {
    let (room, index) = (world.resource::<Room>(), &world.resource::<Runtime>().index);
    let mut wanted: Vec<_> = index.present.iter().map(|member| member.who.id()).collect();
    room.references(&mut wanted);
    let mut kept = BTreeMap::new();
    while let Some(id) = wanted.pop() {
        if let Some(who) = index.find(id).filter(|&who| kept.insert(id, who).is_none()) {
            ComponentsRef::of(world.entity(index.entity(who))).references(&mut wanted);
        }
    }
    kept.into_values().collect()
}

impl SimContext<'_> {
    /// Finds an entity, even one that has been despawned.
    pub(super) fn find(&self, id: impl Into<Option<ActorId>>) -> Option<Handle> {
        self.index.find(id.into()?)
    }

    pub fn present(&self, id: impl Into<Option<ActorId>>) -> Option<Handle> {
        self.find(id).filter(|&who| !self.is_gone(who))
    }

    /// Everyone present now, for a loop whose body may make or despawn.
    pub(super) fn everyone(&self) -> Vec<Handle> {
        self.index.present.iter().map(|member| member.who).collect()
    }

    /// To be called when an entity's life or side changes.
    pub(super) fn update_index(&mut self, who: Handle) {
        let holds_damage_pool = self.catalog().damage.is_some_and(|pool| self.pools(who).get(pool).is_some());
        let member = IndexEntry { who, side: self.side(who), alive: self.is_alive(who), holds_damage_pool };
        match (self.index.position(who), self.is_gone(who)) {
            (Ok(at), true) => {
                self.scratch.work += cost::CANDIDATE * (self.index.present.len() - at) as u64;
                self.index.present.remove(at);
                self.index.broad_phase.remove(at);
                self.index.is_prepared = false;
            }
            (Ok(at), false) => self.index.present[at] = member,
            // It is the newest.
            (Err(_), false) => {
                self.index.present.push(member);
                self.index.broad_phase.push();
                self.update_aabb(who);
            }
            (Err(_), true) => {}
        }
    }

    /// To be called when an entity's motion changes.
    pub(super) fn update_aabb(&mut self, who: Handle) {
        let Position { motion: Motion { from, to, velocity, .. }, ref route, .. } = *self.position(who);
        // A leg's last step may go round a corner.
        let bulge = if route.points.is_empty() { 0.0 } else { from_micros(velocity[0].abs().max(velocity[1].abs())) };
        let aabb = Aabb::along(from_fixed(from), from_fixed(to), self.radius(who) + bulge);
        if let Ok(at) = self.index.position(who) {
            self.index.broad_phase.set(at, aabb);
        }
    }

    /// Builds again all that a snapshot leaves out.
    pub fn rebuild_indexes(&mut self) {
        let mut entities: Vec<_> = self.index.entities.values().copied().collect();
        entities.sort_unstable();
        entities.retain(|&who| !self.is_gone(who));
        for who in entities {
            self.update_index(who);
            for at in 0..self.effects(who).held.len() {
                let instance = &self.effects(who).held[at];
                let (effect, serial) = (instance.effect, instance.serial);
                self.start_listening(who, effect, serial);
                self.schedule_instance(who, serial);
            }
            if let Some(ability) = self.cast(who).running.as_deref().map(|cast| cast.ability) {
                self.start_watching(who, ability);
            }
        }
        self.index.despawned_kept = self.index.entities.len() - self.index.present.len();
        self.wake_everyone();
    }

    pub fn wake_everyone(&mut self) {
        for &kind in TimerKind::VARIANTS.iter().filter(|kind| kind.is_used_by(self.catalog)) {
            if kind.is_for_room() {
                self.timer_queue.wake_room(kind, 0);
            } else {
                self.everyone().into_iter().for_each(|who| self.wake(kind, who, 0));
            }
        }
    }
}
