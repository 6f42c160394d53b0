//! Reading one entity at one tick. What the client may not see reads as absent.

use super::store::Store;
use crate::fact::{self, kind};
use crate::*;

#[derive(Clone, Copy)]
pub struct Entity<'a> {
    pub(super) view: View<'a>,
    pub(super) id: EntityId,
    pub(super) identity: Identity,
}

impl<'a> Entity<'a> {
    fn store(self) -> &'a Store {
        &self.view.replica.store
    }

    pub fn id(self) -> EntityId {
        self.id
    }

    /// None for an entity that only stands for a side.
    pub fn archetype(self) -> Option<ArchetypeId> {
        self.identity.archetype
    }

    /// The seat that it stands in, or that its summoner does.
    pub fn owner(self) -> Option<SeatId> {
        self.identity.owner
    }

    /// The seat that it stands in.
    pub fn seat(self) -> Option<Seat> {
        self.view.seat(self.owner()?).filter(|seat| seat.entity == Some(self.id))
    }

    /// Its player's name, or else its archetype's.
    pub fn name(self) -> String {
        let player = self.seat().and_then(|seat| self.view.player(seat.id));
        let archetype = || self.archetype().map_or("", |id| self.view.summary().archetype_name(id)).to_owned();
        player.map_or_else(archetype, |player| player.name)
    }

    pub fn is_dead(self) -> bool {
        self.identity.dead
    }

    /// Whether a player has it.
    pub fn is_controlled(self) -> bool {
        self.identity.controlled
    }

    pub fn stat(self, stat: StatId) -> Option<Micros> {
        let public = || self.view.summary().stats.get(stat.index()).is_some_and(|info| info.seen_by == SeenBy::All);
        // A public stat that is 0 has no fact.
        self.store().get(kind::STAT, self.id.0, stat.0.into()).or_else(|| public().then_some(0))
    }

    pub fn pool(self, pool: PoolId) -> Option<Pool> {
        let line: PoolLine = self.store().get(kind::POOL, self.id.0, pool.0.into())?;
        Some(line.at(self.view.tick, self.view.summary().rate))
    }

    pub fn pools(self) -> impl Iterator<Item = Pool> + 'a {
        let (now, rate) = (self.view.tick, self.view.summary().rate);
        self.store().list(kind::POOL, self.id.0).map(move |line: PoolLine| line.at(now, rate))
    }

    /// The pool that hits change.
    pub fn damage_pool(self) -> Option<Pool> {
        self.pool(self.view.summary().damage?)
    }

    pub fn link(self, link: LinkId) -> Option<EntityId> {
        fact::entity(self.store().get(kind::LINK, self.id.0, link.0.into())?)
    }

    pub fn side(self) -> Option<EntityId> {
        self.link(self.view.summary().allegiance?)
    }

    pub fn is_ally_of(self, other: Entity) -> bool {
        self.id == other.id || self.side().is_some_and(|side| other.side() == Some(side))
    }

    pub fn is_enemy_of(self, other: Entity) -> bool {
        let opposed = || self.side().zip(other.side()).is_some_and(|(ours, theirs)| ours != theirs);
        self.id != other.id && (self.view.summary().allegiance.is_none() || opposed())
    }

    pub fn effects(self) -> impl Iterator<Item = Effect> + 'a {
        self.store().list(kind::EFFECT, self.id.0)
    }

    pub fn has(self, effect: EffectId) -> bool {
        self.effects().any(|held| held.effect == effect)
    }

    /// Its instances of the effects that have a tag.
    pub fn effects_tagged(self, tag: TagId) -> impl Iterator<Item = Effect> + 'a {
        let summary = self.view.summary();
        self.effects().filter(move |held| summary.effect(held.effect).is_some_and(|info| info.tags.contains(&tag)))
    }

    /// What it may use without a card, in the order for an action bar. Only its owner is told.
    pub fn grants(self) -> Vec<AbilityId> {
        let grants = self.store().items::<i64>(kind::GRANT, self.id.0, 0..=u64::MAX);
        let mut ranked: Vec<_> = grants.map(|(key, rank)| (rank, AbilityId(key.item as u32))).collect();
        ranked.sort_unstable();
        ranked.into_iter().map(|(_, ability)| ability).collect()
    }

    pub fn is_granted(self, ability: AbilityId) -> bool {
        self.store().get::<i64>(kind::GRANT, self.id.0, ability.0.into()).is_some()
    }

    pub fn cast(self) -> Option<Cast> {
        self.store().get(kind::CAST, self.id.0, 0)
    }

    /// The charges that are still out, soonest back first. Only its owner is told.
    pub fn spent_charges(self, key: CooldownKey) -> impl Iterator<Item = Charge> + 'a {
        let charges = self.store().items::<Charge>(kind::COOLDOWN, self.id.0, key.item()..=key.item());
        charges.map(|(_, charge)| charge).filter(move |charge| due_tick(charge.returns) > self.view.tick)
    }

    /// The ticks until an ability has a charge and its shared cooldowns are over.
    pub fn cooldown(self, ability: AbilityId) -> Tick {
        let Some(info) = self.view.summary().ability(ability) else { return 0 };
        let own = CooldownKey::Ability(ability);
        let lacking = self.spent_charges(own).count().checked_sub(info.charges.max(1) as usize);
        let own = lacking.and_then(|at| self.spent_charges(own).nth(at));
        let shared = info.shares.iter().flat_map(|&group| self.spent_charges(CooldownKey::Group(group)));
        shared.chain(own).map(|charge| due_tick(charge.returns) - self.view.tick).max().unwrap_or(0)
    }

    /// The planned entries that the client may see, which follow the running cast.
    pub fn plans(self) -> impl Iterator<Item = Plan> + 'a {
        self.store().list(kind::PLAN, self.id.0)
    }

    /// Those entries, each with its start in time from now.
    pub fn timeline(self) -> impl Iterator<Item = (Micros, Plan)> + 'a {
        let first = self.cast().map_or(0, |cast| cast.total_remaining_at(self.view.tick));
        self.plans()
            .scan(first, |start, plan| Some((std::mem::replace(start, start.saturating_add(plan.length)), plan)))
    }

    /// Where a plan may go, ascending, in time from now.
    pub fn spots(self) -> Vec<Micros> {
        timeline::spots(self.cast().as_ref(), self.plans(), self.view.tick)
    }

    /// What a pile holds, by ability. Its order is never sent.
    pub fn pile(self, pile: PileId) -> impl Iterator<Item = Cards> + 'a {
        self.store().list(kind::CARDS, self.id.0).filter(move |cards: &Cards| cards.pile == pile)
    }

    /// Oldest first. Only its owner is told.
    pub fn prompts(self) -> impl Iterator<Item = Prompt> + 'a {
        self.store().list(kind::PROMPT, self.id.0)
    }

    /// Its rows of a table that are not 0.
    pub fn rows(self, table: TableId) -> impl Iterator<Item = (EntityId, Micros)> + 'a {
        let tables = self.view.summary().tables.len().max(1) as u64;
        let rows = self.store().items::<i64>(kind::ROW, self.id.0, 0..=u64::MAX);
        let rows = rows.filter(move |(key, _)| key.item % tables == u64::from(table.0));
        rows.map(move |(key, value)| (EntityId(key.item / tables), value))
    }

    pub fn motion(self) -> Motion {
        self.store().get(kind::MOTION, self.id.0, 0).unwrap_or_default()
    }

    pub fn position(self) -> Point {
        self.motion().at(self.view.tick)
    }

    pub fn is_moving(self) -> bool {
        self.motion().is_moving(self.view.tick)
    }

    pub fn radius(self) -> Micros {
        self.archetype().and_then(|id| self.view.summary().archetype(id)).map_or(0, |info| info.radius)
    }

    /// From its centre, in whole units.
    pub fn distance_to(self, point: Point) -> f64 {
        let apart = self.position().into_iter().zip(point).map(|(here, there)| from_micros(here) - from_micros(there));
        apart.map(|length| length * length).sum::<f64>().sqrt()
    }
}
