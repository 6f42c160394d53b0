//! What an effect does, a bit for each thing, so that a search passes over most holders and instances at a glance.

use ledger_lang::catalog::*;

use super::hearing::{CHANNELS, channel};
use super::{Handle, Rules};
use crate::state::Marks;

/// The bits below are for [`listens`].
const FIRST: usize = 2 * CHANNELS;
pub const BLOCKS: Marks = 1 << FIRST;
pub const GRANTS: Marks = 1 << (FIRST + 1);
pub const HOLDS_STILL: Marks = 1 << (FIRST + 2);
pub const MODIFIES: Marks = 1 << (FIRST + 3);

/// It has a rule for such events of its holder.
pub fn listens(channel: usize, party: Party) -> Marks {
    1 << (2 * channel + party as usize)
}

pub fn of(catalog: &Catalog, effect: EffectId) -> Marks {
    let effect = &catalog.effects[effect];
    let stuns = effect.stuns_except.is_some();
    let does = [
        (BLOCKS, stuns || !effect.blocks.is_empty()),
        (GRANTS, !effect.grants.is_empty()),
        (HOLDS_STILL, stuns || effect.roots),
        (MODIFIES, !effect.modifiers.is_empty()),
    ];
    let own = effect.rules.iter().map(|&id| &catalog.rules[id]).filter(|rule| rule.pattern.subject == Subject::Holder);
    let heard = own.map(|rule| listens(channel(rule.pattern.kind, rule.before), rule.pattern.party));
    heard.chain(does.map(|(mark, does)| if does { mark } else { 0 })).fold(0, |all, mark| all | mark)
}

impl<'w> Rules<'w> {
    pub(super) fn marked_effects(&self, who: Handle, mark: Marks) -> impl Iterator<Item = &'w Effect> {
        let catalog = self.catalog();
        self.effects(who).marked(mark).map(move |instance| &catalog.effects[instance.effect])
    }
}
