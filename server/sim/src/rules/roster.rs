//! The indexes over a room's entities, and the stock of blank entities that making draws on.
//!
//! A system cannot add to the World while rules cascade, so blank entities are spawned ahead of it. None of this is
//! state: a restored room builds it again.

use std::collections::BTreeMap;
use std::ops::Range;

use bevy_ecs::prelude::*;
use ledger_lang::catalog::RuleId;
use rustc_hash::FxHashMap;

use super::extent::{Extent, Extents};
use super::handle::Row;
use super::hearing::CHANNELS;
use super::{Handle, Rules, Workings};
use crate::agenda::Duty;
use crate::input::Mode;
use crate::limits::MAX_SPAWNS_AT_ONCE;
use crate::state::*;
use crate::units::*;

/// A join makes an actor, and perhaps its side.
const MADE_BY_ONE_INPUT: usize = 2;
/// The despawned are looked over when there are this many more than twice the number last kept.
const GHOST_ALLOWANCE: usize = 16;

/// Stocked beyond need, since a table that grows is copied and leaves its old memory behind.
const EXTRA_BLANKS: usize = 48;

/// What a selector needs to know of an entity before it looks any closer.
#[derive(Clone, Copy, Debug)]
pub struct Member {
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
    pub turn: Turn,
}

#[derive(Default)]
pub struct Roster {
    /// The despawned too. It is never iterated where order matters.
    entities: FxHashMap<ActorId, Handle>,
    by_row: Vec<Entity>,
    /// In the order of making.
    pub present: Vec<Member>,
    /// For each of `present`: all the ground that its body covers until its motion next changes.
    pub extents: Extents,
    spare: Vec<Row>,
    /// Nobody has been made or despawned since [`prepare`] last looked.
    is_prepared: bool,
    ghosts_kept: usize,
    /// The rules that listen for events of others than their holder.
    pub watchers: [Vec<Listener>; CHANNELS],
    /// The casters whose casts do.
    pub watching_casts: Vec<Handle>,
    pub instances: usize,
    /// Rises whenever an instance begins or ends.
    pub instances_version: u64,
}

impl Roster {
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
    pub fn enlist(&mut self, id: ActorId) -> Option<Handle> {
        let who = Handle::new(id, self.spare.pop()?)?;
        self.entities.insert(id, who);
        self.is_prepared = false;
        Some(who)
    }

    /// Frees every despawned entity that `keep` does not want.
    pub fn recycle(&mut self, keep: impl Fn(ActorId) -> bool) {
        self.spare.extend(self.entities.extract_if(|&id, _| !keep(id)).map(|(_, who)| who.row()));
        self.is_prepared = false;
        self.ghosts_kept = self.entities.len() - self.present.len();
    }
}

/// Gets the World ready for a tick or an input.
pub fn prepare(world: &mut World) {
    let roster = &world.resource::<Workings>().roster;
    if roster.is_prepared {
        return;
    }
    if roster.entities.len() - roster.present.len() > 2 * roster.ghosts_kept + GHOST_ALLOWANCE {
        let kept = kept_entities(world);
        roster_of(world).recycle(|id| kept.binary_search_by_key(&id, |who| who.id()).is_ok());
    }
    let rows = add_rows(world, (0..blanks_wanted(world)).map(|_| Parts::default()));
    let roster = roster_of(world);
    roster.spare.extend(rows);
    roster.is_prepared = true;
}

fn roster_of(world: &mut World) -> &mut Roster {
    &mut world.resource_mut::<Workings>().into_inner().roster
}

/// All at once, so that the table grows once.
fn add_rows(world: &mut World, parts: impl Iterator<Item = Parts>) -> Range<Row> {
    let (entities, first) = (Vec::from_iter(world.spawn_batch(parts)), roster_of(world).by_row.len());
    for (row, &entity) in (first..).zip(&entities) {
        let found = world.entity(entity).location().table_row.index();
        assert_eq!(found, row, "every entity lies in one table, and none leaves it");
    }
    roster_of(world).by_row.extend(&entities);
    first..first + entities.len()
}

fn blanks_wanted(world: &World) -> usize {
    let Workings { catalog, roster, .. } = world.resource();
    let setup = &world.resource::<Room>().setup;
    let set_up = match setup.mode {
        Mode::Encounter(id) => {
            let encounter = &catalog.encounters[id];
            encounter.makes.len() + encounter.seats.iter().map(|seats| seats.count as usize).sum::<usize>()
        }
        Mode::Empty | Mode::Arena => 0,
    };
    // A reset frees every entity before it makes any.
    let for_reset = set_up.min(setup.limits.entities as usize).saturating_sub(roster.entities.len());
    let for_spawns = if catalog.spawns { MAX_SPAWNS_AT_ONCE } else { 0 };
    match (for_reset + for_spawns + MADE_BY_ONE_INPUT).saturating_sub(roster.spare.len()) {
        short @ 1.. if catalog.spawns => short + EXTRA_BLANKS,
        short => short,
    }
}

/// Puts saved entities into the World. None if no room could have had them.
pub fn adopt(world: &mut World, saved: Vec<(ActorId, Parts)>) -> Option<()> {
    let ids = Vec::from_iter(saved.iter().map(|(id, _)| *id));
    let rows = add_rows(world, saved.into_iter().map(|(_, parts)| parts));
    let roster = roster_of(world);
    // They are not `present` until the indexes are built, and must not be freed for that.
    roster.ghosts_kept = ids.len();
    for (id, row) in ids.into_iter().zip(rows) {
        roster.entities.insert(id, Handle::new(id, row)?);
    }
    Some(())
}

/// The entities that are part of the state, in the order of making: those present, and the despawned that something
/// can still read.
pub fn kept_entities(world: &World) -> Vec<Handle> {
    let (room, roster) = (world.resource::<Room>(), &world.resource::<Workings>().roster);
    let mut wanted: Vec<_> = roster.present.iter().map(|member| member.who.id()).collect();
    wanted.extend(room.fight.iter().flat_map(|fight| fight.named.iter().flatten()));
    wanted.extend(room.missiles.iter().flat_map(|missile| read_by(&missile.cast).chain([missile.caster])));
    let mut kept = BTreeMap::new();
    while let Some(id) = wanted.pop() {
        let Some(who) = roster.find(id).filter(|&who| kept.insert(id, who).is_none()) else { continue };
        let entity = world.entity(roster.entity(who));
        wanted.extend(entity.get::<Links>().iter().flat_map(|links| links.0.iter().flatten()));
        wanted.extend(entity.get::<Cast>().iter().flat_map(|cast| cast.running.as_deref()).flat_map(read_by));
        for instance in entity.get::<Effects>().iter().flat_map(|effects| &effects.held) {
            wanted.extend(instance.keeps.iter().filter_map(|keep| keep.entity()).chain(instance.source));
        }
    }
    kept.into_values().collect()
}

fn read_by(cast: &Casting) -> impl Iterator<Item = ActorId> + '_ {
    cast.keeps.iter().filter_map(|keep| keep.entity()).chain(cast.target.actor())
}

impl Rules<'_> {
    /// The despawned too.
    pub(super) fn find(&self, id: impl Into<Option<ActorId>>) -> Option<Handle> {
        self.roster.find(id.into()?)
    }

    pub fn present(&self, id: impl Into<Option<ActorId>>) -> Option<Handle> {
        self.find(id).filter(|&who| !self.is_gone(who))
    }

    /// Everyone present now, for a loop whose body may make or despawn.
    pub(super) fn everyone(&self) -> Vec<Handle> {
        self.roster.present.iter().map(|member| member.who).collect()
    }

    /// To be called when an entity's life or side changes.
    pub(super) fn update_roster(&mut self, who: Handle) {
        let holds_damage_pool = self.catalog().damage.is_some_and(|pool| self.pools(who).get(pool).is_some());
        let member = Member { who, side: self.side(who), alive: self.is_alive(who), holds_damage_pool };
        match (self.roster.position(who), self.is_gone(who)) {
            (Ok(at), true) => {
                self.roster.present.remove(at);
                self.roster.extents.remove(at);
                self.roster.is_prepared = false;
            }
            (Ok(at), false) => self.roster.present[at] = member,
            // It is the newest.
            (Err(_), false) => {
                self.roster.present.push(member);
                self.roster.extents.push();
                self.update_extent(who);
            }
            (Err(_), true) => {}
        }
    }

    /// To be called when an entity's motion changes.
    pub(super) fn update_extent(&mut self, who: Handle) {
        let Motion { from, to, .. } = self.position(who).motion;
        // The corner of a line reaches a body from its radius away on both axes at once.
        let extent = Extent::along(from_spot(from), from_spot(to), self.radius(who) * std::f64::consts::SQRT_2);
        if let Ok(at) = self.roster.position(who) {
            self.roster.extents.set(at, extent);
        }
    }

    /// After a restore.
    pub fn rebuild_indexes(&mut self) {
        let mut entities: Vec<_> = self.roster.entities.values().copied().collect();
        entities.sort_unstable();
        entities.retain(|&who| !self.is_gone(who));
        for who in entities {
            self.update_roster(who);
            for at in 0..self.effects(who).held.len() {
                let instance = &self.effects(who).held[at];
                let (effect, serial) = (instance.effect, instance.serial);
                self.start_listening(who, effect, serial);
                self.watch_instance(who, serial);
            }
            if let Some(ability) = self.cast(who).running.as_deref().map(|cast| cast.ability) {
                self.start_watching(who, ability);
            }
        }
        self.roster.ghosts_kept = self.roster.entities.len() - self.roster.present.len();
        self.wake_everyone();
    }

    pub fn wake_everyone(&mut self) {
        use Duty::*;
        for who in self.everyone() {
            for duty in [Queue, Timeline, Think, Arrive, Bounds, Cast, Beat, Expire, Timeout, Lifetime] {
                self.wake(duty, who, 0);
            }
        }
        self.agenda.wake_room(Land, 0);
        self.agenda.wake_room(Judge, 0);
    }
}
