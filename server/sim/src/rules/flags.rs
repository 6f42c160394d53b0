//! What an effect does, as a bit for each thing, so that a search can skip most holders and instances.

use ledger_lang::catalog::*;

use super::{Handle, SimContext};
use crate::state::EffectFlags;

pub const BLOCKS: EffectFlags = 1 << 0;
pub const GRANTS: EffectFlags = 1 << 1;
pub const IMMOBILIZES: EffectFlags = 1 << 2;
pub const MODIFIES: EffectFlags = 1 << 3;
pub const TALENTS: EffectFlags = 1 << 4;

pub fn of(effect: &Effect) -> EffectFlags {
    let stuns = effect.stuns_except.is_some();
    let does = [
        (BLOCKS, stuns || !effect.blocks.is_empty()),
        (GRANTS, !effect.grants.is_empty()),
        (IMMOBILIZES, stuns || effect.roots),
        (MODIFIES, !effect.modifiers.is_empty()),
        (TALENTS, effect.has_talents()),
    ];
    does.into_iter().filter(|(_, does)| *does).fold(0, |all, (flag, _)| all | flag)
}

impl<'w> SimContext<'w> {
    pub(super) fn flagged_effects(&self, who: Handle, flag: EffectFlags) -> impl Iterator<Item = &'w Effect> {
        let catalog = self.catalog();
        self.effects(who).flagged(flag).map(move |instance| &catalog.effects[instance.effect])
    }
}
