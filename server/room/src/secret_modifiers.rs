//! Finds out whether a catalog has a secret that can change the size of a hit.

use ledger_lang::catalog::*;
use ledger_lang::{Catalog, walk};

/// Where a secret can change a hit, the difference between any two of its amounts would measure that secret. Leaving them
/// out of only the hits that it changed would still show that it is there, so this holds for a whole catalog.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SecretModifiers {
    pub damage: bool,
    pub healing: bool,
}

impl SecretModifiers {
    pub fn of(catalog: &Catalog) -> Self {
        let any_of = |kind| {
            catalog
                .rules
                .values()
                .any(|rule| rule.before && rule.pattern.kind == kind && modifies_secretly(catalog, rule))
        };
        Self { damage: any_of(EventKind::Damage), healing: any_of(EventKind::Heal) }
    }
}

fn modifies_secretly(catalog: &Catalog, rule: &Rule) -> bool {
    let (is_hidden, mut found) = (catalog.effects[rule.effect].seen_by != SeenBy::All, false);
    walk(&rule.body, &mut |statement| {
        let Action::Adjust(adjustment) = &statement.action else { return };
        found |= match adjustment {
            Adjustment::Scale(number) | Adjustment::Add(number) | Adjustment::Set(number) => {
                is_hidden || reads_secret(catalog, number)
            }
            Adjustment::Absorb(place) => is_hidden || place_seen_by(catalog, place) != SeenBy::All,
            Adjustment::Tag(_) | Adjustment::Cancel => false,
        };
    });
    found
}

/// Follows arithmetic only. A secret that a rule copies or tests first is the rule's own to tell.
fn reads_secret(catalog: &Catalog, number: &Num) -> bool {
    let seen_by = match number {
        Num::Unary(_, number) => return reads_secret(catalog, number),
        Num::Binary(_, left, right) => return reads_secret(catalog, left) || reads_secret(catalog, right),
        Num::Cell(cell) => return cell.column.iter().chain([&cell.row]).any(|key| reads_secret(catalog, key)),
        // Only an owner is told of these.
        Num::Rank(..) | Num::Awarded(..) => SeenBy::Owner,
        Num::Stat(_, stat) | Num::Base(_, stat) => catalog.stats[*stat].seen_by,
        Num::Pool(_, pool) => catalog.pools[*pool].seen_by,
        Num::Row(table, ..) => catalog.tables[*table].seen_by,
        Num::Cards(_, pile, _) => catalog.piles[*pile].seen_by,
        Num::Stacks(instances) | Num::Remaining(instances) => instances_seen_by(catalog, instances),
        _ => SeenBy::All,
    };
    seen_by != SeenBy::All
}

/// A place that has no `seen by` of its own counts as seen by all.
pub(crate) fn place_seen_by(catalog: &Catalog, place: &Place) -> SeenBy {
    match place {
        Place::Pool(pool) => catalog.pools[*pool].seen_by,
        Place::Base(stat) => catalog.stats[*stat].seen_by,
        Place::Row(table, ..) => catalog.tables[*table].seen_by,
        Place::Stacks(instances) | Place::Remaining(instances) => instances_seen_by(catalog, instances),
        Place::Cooldown(..) => SeenBy::Owner,
        Place::Link(_) | Place::Local(_) | Place::Keep(_) | Place::OwnStacks | Place::CastKeep(..) => SeenBy::All,
    }
}

/// Where several effects may be meant, this is the `seen by` of the first that is not public.
fn instances_seen_by(catalog: &Catalog, instances: &Instances) -> SeenBy {
    let may_be_meant = |(id, effect): &(EffectId, &Effect)| match &instances.what {
        What::Effect(named) => named.fixed().is_none_or(|named| named == *id),
        What::Tagged(tag) => tag.fixed().is_none_or(|tag| effect.tags.contains(tag)),
    };
    let meant = catalog.effects.iter().filter(may_be_meant);
    meant.map(|(_, effect)| effect.seen_by).find(|&seen_by| seen_by != SeenBy::All).unwrap_or(SeenBy::All)
}
