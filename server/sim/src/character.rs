//! What a player brings into a room, and what they take out of it.

use ledger_lang::Catalog;
use ledger_lang::catalog::*;
use serde::{Deserialize, Serialize};

use crate::limits::{MAX_CHARACTER_ITEMS, MAX_MAGNITUDE};
use crate::state::{Actor, Awards, CooldownKey, Cooldowns, EffectInstance, Effects, Life, Pools, Seat, Stats};
use crate::units::*;
use crate::value::Value;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Character {
    pub archetype: ArchetypeId,
    pub bases: Vec<(StatId, Micros)>,
    /// Held as an archetype's `has` effects are.
    pub effects: Vec<EffectId>,
    /// The archetype's `has` effects that it has lost.
    pub lacks: Vec<EffectId>,
    pub grants: Vec<AbilityId>,
    /// Oldest first.
    pub instances: Vec<SavedInstance>,
    pub pools: Vec<(PoolId, Micros)>,
    /// The time until each spent charge returns, ascending.
    pub cooldowns: Vec<(AbilityId, Vec<Micros>)>,
    /// Whatever the backend wants back with the character.
    pub revision: String,
}

/// An effect that was applied before, in this room or another, and so runs no `on apply`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedInstance {
    pub effect: EffectId,
    pub stacks: u32,
    /// Without it, the effect's own `lasts` applies.
    pub remaining: Option<Micros>,
    /// By position. One that is absent is read from its own expression.
    pub keeps: Vec<(u32, Value)>,
    /// It stands for a `has` effect.
    pub innate: bool,
}

/// One player's stay in a seat. No two in a room's history are alike, even if the room is rolled back.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tenure {
    pub seat: SeatId,
    pub number: u32,
    pub since: Tick,
    pub player: String,
}

/// What a player takes out of a fight or a room.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    pub tenure: Tenure,
    /// From 1, and one more for each report of the same tenure.
    pub sequence: u32,
    pub character: Character,
    /// What has been awarded since the last report.
    pub awards: Awards,
}

/// The parts of an actor that a character is saved from.
pub(crate) struct SavedParts<'a> {
    pub actor: &'a Actor,
    pub stats: &'a Stats,
    pub pools: &'a Pools,
    pub effects: &'a Effects,
    pub cooldowns: &'a Cooldowns,
}

impl Character {
    /// A character that adds nothing to its archetype.
    pub fn new(archetype: ArchetypeId) -> Self {
        let (bases, effects, lacks, grants, instances, pools, cooldowns, revision) = Default::default();
        Self { archetype, bases, effects, lacks, grants, instances, pools, cooldowns, revision }
    }

    /// Whether it goes without a new instance of one of its archetype's `has` effects.
    pub(crate) fn replaces(&self, catalog: &Catalog, effect: EffectId) -> bool {
        let is_single = !matches!(catalog.effects[effect].stacking, Stacking::Separate);
        self.lacks.contains(&effect) || self.instances.iter().any(|it| it.effect == effect && (it.innate || is_single))
    }

    /// Whether every id and number is one that a room of this catalog can take.
    pub(crate) fn fits(&self, catalog: &Catalog) -> bool {
        let Self { archetype, bases, effects, lacks, grants, instances, pools, cooldowns, revision: _ } = self;
        let Some(archetype) = catalog.archetypes.get(*archetype) else { return false };
        let in_range = |value: Micros| from_micros(value).abs() <= MAX_MAGNITUDE;
        let charges = cooldowns.iter().map(|(_, returns)| returns.len().max(1)).sum();
        let counts = [bases.len(), effects.len() + instances.len(), lacks.len(), grants.len(), pools.len(), charges];
        counts.into_iter().all(|count| count <= MAX_CHARACTER_ITEMS)
            && bases
                .iter()
                .all(|&(stat, base)| catalog.stats.get(stat).is_some_and(|it| it.formula.is_none()) && in_range(base))
            && effects.iter().chain(lacks).all(|&effect| catalog.effects.get(effect).is_some())
            && grants.iter().all(|&ability| catalog.abilities.get(ability).is_some())
            && instances.iter().all(|instance| instance.fits(catalog) && instance.remaining.is_none_or(in_range))
            && pools.iter().all(|(pool, _)| archetype.pools.iter().any(|held| held.0 == *pool))
            && cooldowns.iter().all(|(ability, returns)| {
                catalog.abilities.get(*ability).is_some()
                    && returns.is_sorted()
                    && returns.iter().copied().all(in_range)
            })
    }

    /// Replaces all that `saves` names with what an actor has now. The rest stays as it was brought.
    pub(crate) fn update(&mut self, catalog: &Catalog, now: Tick, parts: &SavedParts) {
        let saves = &catalog.saves;
        self.bases.retain(|(stat, _)| !saves.stats.contains(stat));
        self.bases.extend(saves.stats.iter().map(|&stat| (stat, parts.stats.each[stat.index()].stored)));

        // The dead come back with the damage pool that their archetype starts with.
        let is_saved =
            |pool| saves.pools.contains(&pool) && (parts.actor.life == Life::Alive || catalog.damage != Some(pool));
        let pools = parts.pools.0.iter().filter(|state| is_saved(state.pool));
        self.pools.retain(|(pool, _)| !saves.pools.contains(pool));
        self.pools.extend(pools.map(|state| (state.pool, state.value_at(now, catalog.rate))));

        let instances = parts.effects.iter().filter(|instance| saves.effects.contains(&instance.effect));
        self.effects.retain(|effect| !saves.effects.contains(effect));
        self.instances.retain(|instance| !saves.effects.contains(&instance.effect));
        self.instances
            .extend(instances.map(|instance| SavedInstance::of(instance, now)).filter(|it| it.remaining != Some(0)));
        let is_kept = |effect: &EffectId| self.instances.iter().any(|it| it.innate && it.effect == *effect);
        let saved_has = catalog.archetypes[self.archetype].has.iter().filter(|effect| saves.effects.contains(effect));
        self.lacks.retain(|effect| !saves.effects.contains(effect));
        self.lacks.extend(saved_has.filter(|effect| !is_kept(effect)));

        let left = |ability| {
            Vec::from_iter(
                parts.cooldowns.spent(CooldownKey::Ability(ability), now).iter().map(|time| time - moment(now)),
            )
        };
        self.cooldowns.retain(|(ability, _)| !saves.abilities.contains(ability));
        self.cooldowns
            .extend(saves.abilities.iter().map(|&ability| (ability, left(ability))).filter(|it| !it.1.is_empty()));
    }
}

impl SavedInstance {
    fn of(instance: &EffectInstance, now: Tick) -> Self {
        // An entity means nothing in another room.
        let keeps = (0..)
            .zip(instance.keeps.iter().cloned())
            .filter(|(_, kept)| !matches!(kept, Value::Entity(_) | Value::Unset));
        let EffectInstance { effect, stacks, ends, innate, .. } = *instance;
        Self { effect, stacks, remaining: ends.map(|_| instance.remaining(now)), keeps: keeps.collect(), innate }
    }

    fn fits(&self, catalog: &Catalog) -> bool {
        let Some(effect) = catalog.effects.get(self.effect) else { return false };
        let is_known = |value: &Value| match value {
            Value::Number(number) => number.abs() <= MAX_MAGNITUDE,
            Value::Point(point) => point.iter().all(|axis| axis.abs() <= MAX_MAGNITUDE),
            Value::Ability(ability) => ability.is_none_or(|ability| catalog.abilities.get(ability).is_some()),
            Value::Name(name) => catalog.symbols.get(*name).is_some(),
            Value::Truth(_) => true,
            Value::Unset | Value::Entity(_) | Value::Dice(_) => false,
        };
        let fits = |(at, value): &(u32, Value)| {
            effect.keeps.get(*at as usize).is_some_and(|keep| value.is_of_type(&keep.value.value)) && is_known(value)
        };
        self.stacks > 0 && self.remaining.is_none_or(|left| left > 0) && self.keeps.iter().all(fits)
    }
}

impl Seat {
    /// None if it has no player.
    pub fn tenure(&self, id: SeatId) -> Option<Tenure> {
        Some(Tenure { seat: id, number: self.tenure, since: self.since, player: self.player.clone()? })
    }

    /// What its player would take out now, given its actor if it has one.
    pub(crate) fn progress(
        &self,
        id: SeatId,
        catalog: &Catalog,
        now: Tick,
        parts: Option<SavedParts>,
    ) -> Option<Progress> {
        let tenure = self.tenure(id)?;
        let mut character = self.character.clone().unwrap_or_else(|| Character::new(self.archetype));
        let mut awards = self.awards.clone();
        if let Some(parts) = parts {
            character.update(catalog, now, &parts);
            awards.add_all(&parts.actor.awards);
        }
        Some(Progress { tenure, sequence: self.reports.saturating_add(1), character, awards })
    }
}
