//! What an effect does, as a bit for each thing, so that a search can skip most holders and instances.

use ledger_lang::catalog::*;

use super::{Handle, SimContext};
use crate::state::{EffectFlags, Effects};

pub const BLOCKS: EffectFlags = 1 << 0;
pub const GRANTS: EffectFlags = 1 << 1;
pub const IMMOBILIZES: EffectFlags = 1 << 2;
pub const MODIFIES: EffectFlags = 1 << 3;
pub const TALENTS: EffectFlags = 1 << 4;
pub const UNTARGETABLE: EffectFlags = 1 << 5;
pub const DRIVES: EffectFlags = 1 << 6;
pub const MODIFIES_LINKS: EffectFlags = 1 << 7;
pub const HAS_AURAS: EffectFlags = 1 << 8;
pub const OF_AURA: EffectFlags = 1 << 9;

pub fn of(effect: &Effect) -> EffectFlags {
    let stuns = effect.stuns_except.is_some();
    let does = [
        (BLOCKS, stuns || !effect.blocks.is_empty()),
        (GRANTS, !effect.grants.is_empty()),
        (IMMOBILIZES, stuns || effect.roots),
        (MODIFIES, !effect.modifiers.is_empty()),
        (TALENTS, effect.has_talents()),
        (UNTARGETABLE, effect.untargetable),
        (DRIVES, effect.drives),
        (MODIFIES_LINKS, !effect.link_modifiers.is_empty()),
        (HAS_AURAS, !effect.auras.is_empty()),
        (OF_AURA, effect.is_of_aura),
        (Effects::HIDES, effect.hidden.is_some()),
        (Effects::REVEALS, effect.reveals),
    ];
    does.into_iter().filter(|(_, does)| *does).fold(0, |all, (flag, _)| all | flag)
}

impl<'w> SimContext<'w> {
    pub(super) fn flagged_effects(&self, who: Handle, flag: EffectFlags) -> impl Iterator<Item = &'w Effect> {
        let catalog = self.catalog();
        self.effects(who).flagged(flag).map(move |instance| &catalog.effects[instance.effect])
    }
}
