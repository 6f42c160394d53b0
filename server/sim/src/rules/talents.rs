//! Grants, ranks and ability modifiers.

use ledger_lang::catalog::*;

use super::budget::cost;
use super::numbers::whole_count;
use super::{EvalContext, Handle, SimContext, flags};
use crate::output::Part;
use crate::state::{Actor, Effects, Modification, ModifierState, RankState, Talents, size};
use crate::units::*;

/// What an entity's archetype and character grant.
pub fn own_grants<'a>(catalog: &'a Catalog, actor: &'a Actor) -> impl Iterator<Item = AbilityId> + 'a {
    actor.archetype.iter().flat_map(|&archetype| &catalog.archetypes[archetype].grants).chain(&actor.grants).copied()
}

/// All that an entity is granted, even at rank 0. One may come more than once.
pub fn grants<'a>(
    catalog: &'a Catalog,
    actor: &'a Actor,
    effects: &'a Effects,
) -> impl Iterator<Item = AbilityId> + 'a {
    let lent = effects.flagged(flags::GRANTS).flat_map(|instance| &catalog.effects[instance.effect].grants);
    own_grants(catalog, actor).chain(lent.copied())
}

impl SimContext<'_> {
    pub(super) fn is_granted(&self, who: Handle, ability: AbilityId) -> bool {
        grants(self.catalog(), self.actor(who), self.effects(who)).any(|granted| granted == ability)
            && !self.stats(who).talents.withholds(ability)
    }

    pub(super) fn rank(&self, who: Handle, ability: AbilityId) -> u32 {
        self.stats(who).talents.rank(ability).map_or_else(|| self.is_granted(who, ability).into(), |state| state.rank)
    }

    #[inline]
    pub(super) fn modification(&self, who: Handle, ability: AbilityId, figure: Figure) -> Option<Modification> {
        self.stats(who).talents.modification(self.catalog(), ability, figure)
    }

    /// An ability's windup, channel or cooldown, under its caster's modifiers.
    #[inline]
    pub(super) fn modified_length(
        &mut self,
        who: Handle,
        ability: AbilityId,
        figure: Figure,
        own: &Property<Num>,
        eval: &EvalContext,
    ) -> Micros {
        match self.modification(who, ability, figure) {
            Some(modification) => snap(to_micros(modification.apply(self.property(own, eval)))),
            None => self.length(own, eval),
        }
    }

    /// To be called when an entity's stats or effects have changed.
    #[inline]
    pub(super) fn derive_talents(&mut self, who: Handle) {
        if self.catalog().has_talents && !self.is_gone(who) {
            self.read_talents(who);
        }
    }

    #[inline(never)]
    fn read_talents(&mut self, who: Handle) {
        let (catalog, mut talents) = (self.catalog(), Talents::default());
        let archetype = self.actor(who).archetype.map(|archetype| &catalog.archetypes[archetype]);
        let held = Vec::from_iter(self.effects(who).flagged(flags::TALENTS).map(|it| (it.effect, it.serial)));
        self.read_ranks(archetype.map_or(&[], |it| &it.ranks), &EvalContext::of(who), &mut talents);
        for (effect, serial) in held {
            let eval = EvalContext::of_effect(who, effect, serial);
            self.read_ranks(&catalog.effects[effect].ranks, &eval, &mut talents);
            for (line, modifier) in (0..).zip(&catalog.effects[effect].ability_modifiers) {
                self.scratch.work += cost::DERIVATION;
                talents.modifiers.push(ModifierState { effect, line, value: self.property(&modifier.value, &eval) });
            }
        }
        // A grant with no rank is rank 1.
        for state in talents.ranks.iter_mut().filter(|state| state.rank == 0) {
            let lenders = self.flagged_effects(who, flags::GRANTS).map(|effect| (&effect.grants, &effect.ranks[..]));
            let mut grantors = lenders
                .chain(archetype.map(|it| (&it.grants, &it.ranks[..])))
                .chain([(&self.actor(who).grants, &[][..])]);
            let is_plain = |(grants, ranks): (&Vec<_>, &[Rank])| {
                grants.contains(&state.ability) && ranks.iter().all(|it| it.ability != state.ability)
            };
            state.rank = grantors.any(is_plain).into();
        }
        self.scratch.work += (self.effects(who).held.len() * talents.ranks.len()) as u64 / 8;
        let count = |talents: &Talents| (talents.ranks.len() + talents.modifiers.len()) as u64;
        if talents != self.stats(who).talents {
            self.grow(size::VALUE * count(&talents).saturating_sub(count(&self.stats(who).talents)));
            self.stats_mut(who).talents = talents;
            self.mark_changed(who, Part::Grants);
            self.retry_waiting_acts(who);
        }
    }

    fn read_ranks(&mut self, ranks: &[Rank], eval: &EvalContext, talents: &mut Talents) {
        for Rank { ability, value, is_secret } in ranks {
            self.scratch.work += cost::DERIVATION + talents.ranks.len() as u64 / 8;
            let rank = whole_count(self.property(value, eval)).min(u32::MAX as usize) as u32;
            let shown = if *is_secret { 0 } else { rank };
            match talents.ranks.iter_mut().find(|state| state.ability == *ability) {
                Some(state) => (state.rank, state.shown) = (state.rank.max(rank), state.shown.max(shown)),
                None => talents.ranks.push(RankState { ability: *ability, rank, shown }),
            }
        }
    }
}
