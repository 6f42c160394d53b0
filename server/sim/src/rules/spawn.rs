//! Makes entities from archetypes, and despawns them.

use ledger_lang::catalog::*;
use ledger_lang::reason::Refusal;
use smallvec::{SmallVec, smallvec};

use super::budget::cost;
use super::dispatch::TriggerEvent;
use super::{Access, EvalContext, Evaluated, Handle, SimContext, terrain, vision};
use crate::character::Character;
use crate::limits::MAX_SPAWNS_AT_ONCE;
use crate::output::{Change, Event, FaultKind, Part};
use crate::state::{Actor, Credit, Life, PoolState, StatState, size};
use crate::timer_queue::TimerKind;
use crate::units::*;

/// Room for so many is made with an entity, so that a later tick need not allocate it.
const USUAL_OWN_RULES: usize = 8;

pub fn end_lifetimes(access: Access) {
    access.context().for_each_due(TimerKind::Lifetime, |ctx, who| {
        let Actor { despawn_at, respawn_at, .. } = *ctx.actor(who);
        match despawn_at.into_iter().chain(respawn_at).min() {
            Some(tick) if tick > ctx.now() => ctx.wake(TimerKind::Lifetime, who, tick),
            Some(tick) if despawn_at == Some(tick) => ctx.despawn(who),
            Some(_) => ctx.respawn(who),
            None => {}
        }
    });
}

/// All that an entity is made from.
#[derive(Default)]
pub struct Blueprint {
    pub archetype: Option<ArchetypeId>,
    pub character: Option<Character>,
    pub links: SmallVec<[(LinkId, Option<ActorId>); 4]>,
    pub bases: Vec<(StatId, Micros)>,
    pub at: FixedPoint,
    pub owner: Option<SeatId>,
    pub credit: Credit,
    pub controlled: bool,
    pub despawn_at: Option<Tick>,
}

impl SimContext<'_> {
    /// For an entity that must be made, so that having no place is a fault.
    pub fn placed_blueprint(&mut self, spec: &SpawnSpec, eval: &mut EvalContext) -> Evaluated<Blueprint> {
        self.blueprint(spec, eval)?.ok_or(FaultKind::NoPlace)
    }

    /// None if it is to be made at the place of `none`, or of no archetype.
    fn blueprint(&mut self, spec: &SpawnSpec, eval: &mut EvalContext) -> Evaluated<Option<Blueprint>> {
        let Some(at) = spec.at.as_ref().map_or(Ok(Some([0.0; 3])), |at| self.place(at, eval))? else { return Ok(None) };
        let archetype @ Some(_) = self.id(&spec.archetype, eval)? else { return Ok(None) };
        let mut blueprint = Blueprint { archetype, at: to_fixed(at), ..Blueprint::default() };
        for (link, to) in &spec.links {
            let to = self.entity(to, eval)?.filter(|&to| !self.is_gone(to));
            blueprint.links.push((*link, to.map(|to| to.id())));
        }
        for (stat, base) in &spec.bases {
            blueprint.bases.push((*stat, self.micros(base, eval)?));
        }
        Ok(Some(blueprint))
    }

    pub(super) fn spawn(
        &mut self,
        summoner: Option<Handle>,
        spec: &SpawnSpec,
        lifetime: Option<&Num>,
        eval: &mut EvalContext,
    ) -> Evaluated<Option<ActorId>> {
        let Some(mut blueprint) = self.blueprint(spec, eval)? else { return Ok(None) };
        if let Some(lifetime) = lifetime {
            let lifetime @ 1.. = self.micros(lifetime, eval)? else { return Ok(None) };
            blueprint.despawn_at = Some(self.now() + due_tick(lifetime).max(1));
        }
        if let Some(summoner) = summoner {
            blueprint.owner = self.actor(summoner).owner;
            blueprint.credit = self.credit_for(Some(summoner), eval.credit.filter(|_| eval.source == Some(summoner)));
            blueprint.at = if spec.at.is_some() { blueprint.at } else { self.spot(summoner) };
        }
        self.scratch.spawned += 1;
        if self.scratch.spawned > MAX_SPAWNS_AT_ONCE.max(self.room.seats.len()) {
            return Err(FaultKind::TooManyEntities);
        }
        Ok(Some(self.make(blueprint)?.id()))
    }

    pub fn make(&mut self, blueprint: Blueprint) -> Evaluated<Handle> {
        self.make_then(blueprint, |_, _| {})
    }

    /// `register` is told of the entity before any of its sections run.
    pub(super) fn make_then(
        &mut self,
        blueprint: Blueprint,
        register: impl FnOnce(&mut Self, Handle),
    ) -> Evaluated<Handle> {
        let catalog = self.catalog();
        let who = self.allocate(&blueprint)?;
        register(self, who);
        let Some(archetype) = blueprint.archetype.map(|archetype| &catalog.archetypes[archetype]) else {
            return Ok(who);
        };
        let crossings = self.scratch.crossings.len();
        let character = blueprint.character.as_ref();
        let instances = character.map_or(&[][..], |character| &character.instances);
        let has = archetype.has.iter().filter(|&&effect| !character.is_some_and(|it| it.replaces(catalog, effect)));
        let effects = has.chain(character.iter().flat_map(|character| &character.effects));
        let fresh: Vec<_> = effects
            .filter_map(|&effect| Some((effect, self.apply_innate(who, effect).filter(|held| held.fresh)?)))
            .collect();
        instances.iter().for_each(|instance| self.restore_instance(who, instance));
        self.fill_pools(who, |_| true);
        character.into_iter().for_each(|character| self.restore_pools_and_cooldowns(who, character));
        self.scratch.crossings.truncate(crossings);
        for &(pile, card) in &archetype.cards {
            self.piles_mut(who).put(pile, card);
        }
        let piles: std::collections::BTreeSet<_> = archetype.cards.iter().map(|card| card.0).collect();
        piles.into_iter().for_each(|pile| self.shuffle(who, pile));
        self.wake_brain(who);
        for (effect, held) in fresh {
            self.run_effect_sections(who, held.serial, &catalog.effects[effect].on_apply, None);
        }
        Ok(who)
    }

    /// Fills those of its archetype's `full` pools that are wanted. The caller sees to the crossings.
    pub(super) fn fill_pools(&mut self, who: Handle, wanted: impl Fn(PoolId) -> bool) {
        let Some(archetype) = self.actor(who).archetype else { return };
        for &(pool, full) in &self.catalog().archetypes[archetype].pools {
            if full && wanted(pool) {
                self.set_pool_quietly(who, pool, Micros::MAX);
            }
        }
    }

    /// Brings an entity into the room with its bases, links, empty pools and place.
    fn allocate(&mut self, blueprint: &Blueprint) -> Evaluated<Handle> {
        let (catalog, now) = (self.catalog(), self.now());
        let declared = blueprint.archetype.map(|archetype| &catalog.archetypes[archetype]);
        let (pools, cards) = declared.map_or((0, 0), |declared| (declared.pools.len(), declared.cards.len()));
        let values = (catalog.stats.len() + catalog.links.len() + pools) as u64;
        self.reserve(size::ENTITY + size::VALUE * values + size::CARD * cards as u64)?;
        self.scratch.work += cost::SPAWN + values + cards as u64;
        let has_room = self.index.present.len() < self.room.setup.limits.entities as usize;
        let who = has_room.then(|| self.index.allocate(ActorId(self.room.last_actor + 1))).flatten();
        let who = who.ok_or(FaultKind::TooManyEntities)?;
        self.room.last_actor += 1;
        self.reset_components(who);
        let Blueprint { archetype, owner, credit, controlled, despawn_at, ref character, .. } = *blueprint;
        let grants = character.as_ref().map(|character| character.grants.clone()).unwrap_or_default();
        *self.actor_mut(who) = Actor {
            archetype,
            life: Life::Alive,
            owner,
            credit,
            controlled,
            grants,
            despawn_at,
            is_character: character.is_some(),
            ..Actor::default()
        };

        let stats = &mut self.stats_mut(who).each;
        stats.extend(
            catalog.stats.values().map(|stat| StatState { stored: to_micros(stat.default), ..StatState::default() }),
        );
        let bases = declared.iter().flat_map(|declared| &declared.bases).map(|&(stat, base)| (stat, to_micros(base)));
        let given = blueprint.bases.iter().chain(character.iter().flat_map(|character| &character.bases));
        for (stat, base) in bases.chain(given.copied()) {
            stats[stat.index()].stored = base;
        }
        self.effects_mut(who).own_rules.reserve(USUAL_OWN_RULES);
        let pools = declared.iter().flat_map(|declared| &declared.pools);
        self.pools_mut(who).0 = pools.map(|&(pool, _)| PoolState::empty(pool, now)).collect();
        self.brain_mut(who).0 = smallvec![0; declared.map_or(0, |declared| declared.thinks.len())];
        let links = &mut self.links_mut(who).0;
        links.resize(catalog.links.len(), None);
        blueprint.links.iter().for_each(|&(link, to)| links[link.index()] = to);
        let at = terrain::nearest_free(self, who, blueprint.at);
        self.position_mut(who).motion.stand(at, now);

        self.update_index(who);
        vision::note_jump(self, who);
        self.mark_changed(who, Part::Whole);
        self.emit(Event::Made { actor: who.id(), archetype, owner });
        self.wake(TimerKind::Lifetime, who, despawn_at);
        let crossings = self.scratch.crossings.len();
        self.derive_all(who);
        self.scratch.crossings.truncate(crossings);
        Ok(who)
    }

    pub(super) fn despawn(&mut self, who: Handle) {
        if self.is_gone(who) || self.scratch.despawning.contains(&who) {
            return;
        }
        if let Some(archetype) = self.actor(who).archetype {
            self.blame(self.catalog().archetypes[archetype].span);
        }
        if self.catalog().hears_despawns {
            self.scratch.despawning.push(who);
            self.raise(TriggerEvent::new(EventKind::Despawned, None, None, Some(who)));
            self.scratch.despawning.pop();
        }
        self.scratch.work += (self.index.present.len() * (1 + self.catalog().links.len() / 4)) as u64;
        self.remove_entity(who);
        self.forget_rows(who);
        self.everyone().into_iter().for_each(|other| self.clear_links_to(other, who));
        self.stop_casts_aimed_at(who, |_, _| true);
    }

    /// Takes an entity out of the room, leaving it only what others may read. No section runs.
    pub(super) fn remove_entity(&mut self, who: Handle) {
        if let Some(seat) = self.seat_of(who).filter(|_| !self.room.is_over()) {
            self.keep_progress(seat);
        }
        self.drop_plans(who, Refusal::Dead);
        if let Some(cast) = self.free_slot(who) {
            cast.ended = true;
        }
        for at in (0..self.effects(who).held.len()).rev() {
            self.retire(who, self.effects(who).held[at].serial);
        }
        // What it left running is credited to the player that it had, and not to the next in its seat.
        self.actor_mut(who).credit = self.credit_for(Some(who), None);
        if let Some(seat) = self.seat_of(who) {
            self.room.seats[seat.0 as usize].actor = None;
            self.record_change(Change::Seat(seat));
        }
        self.orphan_questions(who);
        let actor = self.actor_mut(who);
        (actor.life, actor.despawn_at, actor.respawn_at) = (Life::Gone, None, None);
        self.derive_pools(who);
        self.stand_still(who);
        self.update_index(who);
        self.timer_queue.forget(who);
        self.mark_changed(who, Part::Whole);
        self.emit(Event::Despawned { actor: who.id() });
    }
}
