//! Reads one entity at one tick.

use super::overlay::OwnState;
use super::store::Store;
use crate::fact::{self, ActorKind};
use crate::*;

/// One entity at one tick. What the client may not see reads as absent.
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

    /// Returns its forecast, if it is the player's own in a view that predicts.
    fn own(self) -> Option<&'a OwnState> {
        self.view.overlay.filter(|overlay| overlay.entity == Some(self.id))?.state(self.view.tick)
    }

    /// Returns its id.
    pub fn id(self) -> EntityId {
        self.id
    }

    /// Returns its archetype, or `None` if it only represents a side.
    pub fn archetype(self) -> Option<ArchetypeId> {
        self.identity.archetype
    }

    /// Returns its seat, or its summoner's.
    pub fn owner(self) -> Option<SeatId> {
        self.identity.owner
    }

    /// Returns the seat whose own entity it is.
    pub fn seat(self) -> Option<Seat> {
        self.view.seat(self.owner()?).filter(|seat| seat.entity == Some(self.id))
    }

    /// Returns its player's name, or else its archetype's.
    pub fn name(self) -> String {
        let player = self.seat().and_then(|seat| self.view.player(seat.id));
        let archetype = || self.archetype().map_or("", |id| self.view.summary().archetype_name(id)).to_owned();
        player.map_or_else(archetype, |player| player.name)
    }

    /// Whether it is dead.
    pub fn is_dead(self) -> bool {
        self.identity.dead
    }

    /// Whether a player controls it.
    pub fn is_controlled(self) -> bool {
        self.identity.controlled
    }

    /// Returns the value of a stat.
    pub fn stat(self, stat: StatId) -> Option<Micros> {
        let public = || self.view.summary().stats.get(stat.index()).is_some_and(|info| info.seen_by == SeenBy::All);
        // A public stat that is 0 has no fact.
        self.store().get(ActorKind::Stat.into(), self.id.0, stat.0.into()).or_else(|| public().then_some(0))
    }

    /// Returns one of its pools.
    pub fn pool(self, pool: PoolId) -> Option<Pool> {
        let state: PoolState = match self.own() {
            Some(own) => *own.pools.iter().find(|state| state.pool == pool)?,
            None => self.store().get(ActorKind::Pool.into(), self.id.0, pool.0.into())?,
        };
        Some(state.at(self.view.tick, self.view.summary().rate))
    }

    /// Returns all its pools.
    pub fn pools(self) -> impl Iterator<Item = Pool> + 'a {
        let (now, rate) = (self.view.tick, self.view.summary().rate);
        let (own, confirmed) = (self.own(), self.store().list(ActorKind::Pool.into(), self.id.0));
        either(own.map(|own| own.pools.iter().copied()), confirmed).map(move |state: PoolState| state.at(now, rate))
    }

    /// Returns the pool that hits change.
    pub fn damage_pool(self) -> Option<Pool> {
        self.pool(self.view.summary().damage?)
    }

    /// Returns the entity that a link points to.
    pub fn link(self, link: LinkId) -> Option<EntityId> {
        fact::entity(self.store().get(ActorKind::Link.into(), self.id.0, link.0.into())?)
    }

    /// Returns the entity that represents its side.
    pub fn side(self) -> Option<EntityId> {
        self.link(self.view.summary().allegiance?)
    }

    /// Whether the two are the same entity, or are on the same side.
    pub fn is_ally_of(self, other: Entity) -> bool {
        self.id == other.id || self.side().is_some_and(|side| other.side() == Some(side))
    }

    /// Whether the two are on different sides. In a game with no sides, every other entity is an enemy.
    pub fn is_enemy_of(self, other: Entity) -> bool {
        let opposed = || self.side().zip(other.side()).is_some_and(|(ours, theirs)| ours != theirs);
        self.id != other.id && (self.view.summary().allegiance.is_none() || opposed())
    }

    /// Returns the instances of effects that it holds.
    pub fn effects(self) -> impl Iterator<Item = Effect> + 'a {
        self.store().list(ActorKind::Effect.into(), self.id.0)
    }

    /// Whether it holds an effect.
    pub fn has(self, effect: EffectId) -> bool {
        self.effects().any(|held| held.effect == effect)
    }

    /// Returns its instances of the effects that have a tag.
    pub fn effects_tagged(self, tag: TagId) -> impl Iterator<Item = Effect> + 'a {
        let summary = self.view.summary();
        self.effects().filter(move |held| summary.effect(held.effect).is_some_and(|info| info.tags.contains(&tag)))
    }

    /// Returns the abilities that it may use without a card, in the order for an action bar. Only its owner is told.
    pub fn grants(self) -> Vec<AbilityId> {
        let grants = self.store().items::<i64>(ActorKind::Grant.into(), self.id.0, 0..=u64::MAX);
        let mut ranked: Vec<_> = grants.map(|(key, rank)| (rank, AbilityId(key.item as u32))).collect();
        ranked.sort_unstable();
        ranked.into_iter().map(|(_, ability)| ability).collect()
    }

    /// Whether it may use an ability without a card.
    pub fn is_granted(self, ability: AbilityId) -> bool {
        self.store().get::<i64>(ActorKind::Grant.into(), self.id.0, ability.0.into()).is_some()
    }

    /// Returns its running cast.
    pub fn cast(self) -> Option<Cast> {
        self.own().map_or_else(|| self.confirmed_cast(), |own| own.cast)
    }

    fn confirmed_cast(self) -> Option<Cast> {
        self.store().get(ActorKind::Cast.into(), self.id.0, 0)
    }

    /// Returns the charges that have not come back yet, the soonest first. Only its owner is told.
    pub fn spent_charges(self, key: CooldownKey) -> impl Iterator<Item = Charge> + 'a {
        let own = self.own().map(|own| own.charges.iter().filter(move |it| it.0 == key.item()).map(|it| it.1));
        let confirmed = self.store().items(ActorKind::Cooldown.into(), self.id.0, key.item()..=key.item());
        either(own, confirmed.map(|(_, charge)| charge)).filter(move |charge| due_tick(charge.returns) > self.view.tick)
    }

    /// Returns the ticks until an ability has a charge and its shared cooldowns are over.
    pub fn cooldown(self, ability: AbilityId) -> Tick {
        let Some(info) = self.view.summary().ability(ability) else { return 0 };
        let own = CooldownKey::Ability(ability);
        let spent = self.spent_charges(own).count();
        let lacking = (spent > 0).then(|| spent.checked_sub(self.figures(ability).charges.max(1) as usize)).flatten();
        let own = lacking.and_then(|at| self.spent_charges(own).nth(at));
        let shared = info.shares.iter().flat_map(|&group| self.spent_charges(CooldownKey::Group(group)));
        shared.chain(own).map(|charge| due_tick(charge.returns) - self.view.tick).max().unwrap_or(0)
    }

    /// Returns the planned entries, which follow the running cast.
    pub fn plans(self) -> impl Iterator<Item = Plan> + 'a {
        self.store().list(ActorKind::Plan.into(), self.id.0)
    }

    /// Returns the planned entries, each with its start in time from now.
    pub fn timeline(self) -> impl Iterator<Item = (Micros, Plan)> + 'a {
        let first = self.confirmed_cast().map_or(0, |cast| cast.total_remaining_at(self.view.tick));
        self.plans()
            .scan(first, |start, plan| Some((std::mem::replace(start, start.saturating_add(plan.length)), plan)))
    }

    /// Returns the times from now at which a plan may be inserted, in ascending order.
    pub fn spots(self) -> Vec<Micros> {
        timeline::spots(self.confirmed_cast().as_ref(), self.plans(), self.view.tick)
    }

    /// Returns what a pile holds, by ability. A pile's order is never sent.
    pub fn pile(self, pile: PileId) -> impl Iterator<Item = Cards> + 'a {
        self.store().list(ActorKind::Cards.into(), self.id.0).filter(move |cards: &Cards| cards.pile == pile)
    }

    /// Returns its open questions, the oldest first. Only its owner is told.
    pub fn prompts(self) -> impl Iterator<Item = Prompt> + 'a {
        self.store().list(ActorKind::Prompt.into(), self.id.0)
    }

    /// Returns its rows of a table that are not 0.
    pub fn rows(self, table: TableId) -> impl Iterator<Item = (EntityId, Micros)> + 'a {
        let tables = self.view.summary().tables.len().max(1) as u64;
        let rows = self.store().items::<i64>(ActorKind::Row.into(), self.id.0, 0..=u64::MAX);
        let rows = rows.filter(move |(key, _)| key.item % tables == u64::from(table.0));
        rows.map(move |(key, value)| (EntityId(key.item / tables), value))
    }

    /// Returns its present or last walk.
    pub fn motion(self) -> Motion {
        self.own().map_or_else(|| self.confirmed_motion(), |own| own.motion)
    }

    fn confirmed_motion(self) -> Motion {
        self.store().get(ActorKind::Motion.into(), self.id.0, 0).unwrap_or_default()
    }

    /// Returns where it is. In a client's view it moves between ticks, and eases toward what the server last said.
    pub fn position(self) -> Point {
        let (motion, View { tick, fraction, seconds, .. }) = (self.motion(), self.view);
        let (mut here, Some(overlay)) = (motion.at(tick), self.view.overlay) else { return motion.at(tick) };
        let next = motion.at(tick.saturating_add(1));
        for (axis, gap) in overlay.gap(self.id, seconds).into_iter().enumerate() {
            let part = (next[axis] as f64 - here[axis] as f64) * fraction;
            here[axis] = here[axis].saturating_add(part as Micros).saturating_add(gap);
        }
        here
    }

    /// Returns where the server has it, with no prediction or easing.
    pub fn confirmed_position(self) -> Point {
        self.confirmed_motion().at(self.view.tick)
    }

    /// Whether it is walking or being pushed.
    pub fn is_moving(self) -> bool {
        self.motion().is_moving(self.view.tick)
    }

    /// Returns the radius of its body.
    pub fn radius(self) -> Micros {
        self.archetype().and_then(|id| self.view.summary().archetype(id)).map_or(0, |info| info.radius)
    }

    /// Returns the distance from its centre to a point, in whole units.
    pub fn distance_to(self, point: Point) -> f64 {
        let apart = self.position().into_iter().zip(point).map(|(here, there)| from_micros(here) - from_micros(there));
        apart.map(|length| length * length).sum::<f64>().sqrt()
    }
}

fn either<T>(first: Option<impl Iterator<Item = T>>, otherwise: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
    let otherwise = first.is_none().then_some(otherwise);
    first.into_iter().flatten().chain(otherwise.into_iter().flatten())
}
