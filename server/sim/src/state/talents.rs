//! The present values of an entity's ranks and ability modifiers. Like stats, they are computed when their inputs change.

use ledger_lang::Catalog;
use ledger_lang::catalog::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Talents {
    /// One for each ability that any of its grants gives a rank.
    pub ranks: Vec<RankState>,
    pub modifiers: Vec<ModifierState>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RankState {
    pub ability: AbilityId,
    /// At 0 the ability is not granted.
    pub rank: u32,
    /// The highest that no secret gives.
    pub shown: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModifierState {
    pub effect: EffectId,
    /// A position among the effect's ability modifiers.
    pub line: u32,
    pub value: f64,
}

/// All the modifiers of one figure, together.
#[derive(Clone, Copy)]
pub struct Modification {
    sum: f64,
    factor: f64,
}

impl Modification {
    pub fn apply(self, own: f64) -> f64 {
        ((own + self.sum) * self.factor).clamp(0.0, crate::limits::MAX_MAGNITUDE)
    }

    pub fn apply_to_charges(self, own: u32) -> u32 {
        (crate::units::to_micros(self.apply(own.into())) / crate::units::MILLION).clamp(1, u32::MAX.into()) as u32
    }
}

impl Talents {
    pub fn rank(&self, ability: AbilityId) -> Option<&RankState> {
        self.ranks.iter().find(|state| state.ability == ability)
    }

    /// Whether every grant of this ability has come to rank 0.
    #[inline]
    pub fn withholds(&self, ability: AbilityId) -> bool {
        self.rank(ability).is_some_and(|state| state.rank == 0)
    }

    /// None if nothing modifies the figure.
    #[inline]
    pub fn modification(&self, catalog: &Catalog, ability: AbilityId, figure: Figure) -> Option<Modification> {
        if self.modifiers.is_empty() { None } else { self.combine(catalog, ability, figure, true) }
    }

    /// The same without the modifiers that would tell a secret.
    pub fn shown_modification(&self, catalog: &Catalog, ability: AbilityId, figure: Figure) -> Option<Modification> {
        self.combine(catalog, ability, figure, false)
    }

    #[inline(never)]
    fn combine(
        &self,
        catalog: &Catalog,
        ability: AbilityId,
        figure: Figure,
        with_secrets: bool,
    ) -> Option<Modification> {
        let mut all = None;
        for &ModifierState { effect, line, value } in &self.modifiers {
            let modifier = &catalog.effects[effect].ability_modifiers[line as usize];
            let is_meant = match modifier.of {
                Abilities::One(only) => only == ability,
                Abilities::Tagged(tag) => catalog.abilities[ability].tags.contains(tag),
            };
            if is_meant && modifier.figure == figure && (with_secrets || !modifier.is_secret) {
                let Modification { sum, factor } = all.get_or_insert(Modification { sum: 0.0, factor: 1.0 });
                match modifier.operation {
                    Operation::Add => *sum += value,
                    Operation::Subtract => *sum -= value,
                    // An infinite factor would make a figure of 0 into no number at all.
                    Operation::Multiply | Operation::Replace => *factor = (*factor * value).clamp(f64::MIN, f64::MAX),
                }
            }
        }
        all
    }
}
