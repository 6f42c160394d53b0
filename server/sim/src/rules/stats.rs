//! Recomputes stats when one of their inputs changes. They are rebuilt from the modifiers held, so nothing is
//! ever undone and nothing drifts.

use std::cmp::Reverse;

use ledger_lang::catalog::*;

use super::bounds::{Attribution, Bounded};
use super::budget::cost;
use super::numbers::in_range;
use super::{EvalContext, Handle, SimContext, flags, vision};
use crate::output::Part;
use crate::state::Edges;
use crate::units::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pass {
    /// Pools, casts and walks follow, and crossings are recorded.
    Real,
    /// Only stats change, and a second such pass puts them back. It leaves out this instance's modifiers.
    Trial(Option<Serial>),
}

#[derive(Clone, Copy)]
struct Bounds {
    min: Option<Micros>,
    max: Option<Micros>,
}

impl Bounds {
    fn clip(self, value: Micros) -> Micros {
        value.max(self.min.unwrap_or(Micros::MIN)).min(self.max.unwrap_or(Micros::MAX))
    }

    fn edges(self, value: Micros) -> Edges {
        Edges { at_min: self.min.is_some_and(|min| value <= min), at_max: self.max == Some(value) }
    }
}

impl SimContext<'_> {
    pub(super) fn stat(&self, who: Handle, stat: StatId) -> Micros {
        self.stats(who).each[stat.index()].value
    }

    pub(super) fn set_base(&mut self, who: Handle, stat: StatId, value: Micros, attribution: &Attribution) {
        self.stats_mut(who).each[stat.index()].stored = self.bounds(who, stat).clip(value);
        let rank = self.catalog().stats[stat].base_rank;
        self.scratch.stale.push(Reverse(rank));
        self.derive_and_raise(who, attribution);
    }

    /// After something that an effect's modifiers read has changed.
    pub(super) fn refresh_modifiers(&mut self, who: Handle, effect: EffectId, attribution: &Attribution) {
        if self.catalog().effects[effect].has_talents() {
            self.derive_talents(who);
        }
        if !self.catalog().effects[effect].modifiers.is_empty() {
            self.mark_modified(effect);
            self.derive_and_raise(who, attribution);
        }
    }

    pub(super) fn mark_modified(&mut self, effect: EffectId) {
        let catalog = self.catalog();
        let stats = catalog.effects[effect].modifiers.iter().map(|modifier| &catalog.stats[modifier.stat]);
        self.scratch.stale.extend(stats.map(|stat| Reverse(stat.value_rank)));
    }

    fn derive_and_raise(&mut self, who: Handle, attribution: &Attribution) {
        let start = self.scratch.crossings.len();
        self.derive(who, Pass::Real);
        self.raise_crossings(start, attribution);
        self.break_cast_if_moving(who);
    }

    /// Computes every stat and pool of an entity.
    pub(super) fn derive_all(&mut self, who: Handle) {
        let ranks = 0..self.catalog().derivations.len() as u32;
        self.scratch.stale.extend(ranks.map(Reverse));
        self.derive(who, Pass::Real);
        self.derive_foresight(who);
        self.derive_talents(who);
    }

    /// Computes what is marked stale, and all that reads what changes, in the order of their ranks.
    pub(super) fn derive(&mut self, who: Handle, pass: Pass) {
        if self.scratch.stale.is_empty() || self.is_gone(who) {
            return self.scratch.stale.clear();
        }
        let (mut last, mut any_changed) = (None, false);
        while let Some(Reverse(rank)) = self.scratch.stale.pop() {
            if last.replace(rank) == Some(rank) {
                continue;
            }
            self.scratch.work += cost::DERIVATION;
            let derivation = &self.catalog().derivations[rank as usize];
            let changed = match derivation.what {
                Derived::Base(stat) => self.derive_base(who, stat),
                Derived::Value(stat) => self.derive_value(who, stat, pass),
                Derived::Pool(pool) => {
                    if pass == Pass::Real {
                        self.derive_pool(who, pool);
                    }
                    false
                }
            };
            if changed {
                any_changed = true;
                self.mark_readers(who, derivation);
            }
        }
        if any_changed && pass == Pass::Real {
            self.derive_foresight(who);
            self.derive_talents(who);
        }
    }

    /// Modifiers and pools are looked for among those held, so that the rest of the catalog costs nothing.
    fn mark_readers(&mut self, who: Handle, changed: &Derivation) {
        let (catalog, mut stale) = (self.catalog(), std::mem::take(&mut self.scratch.stale));
        stale.extend(changed.standing_readers.iter().copied().map(Reverse));
        if changed.readers.len() > changed.standing_readers.len() {
            self.scratch.work += self.effects(who).held.len() as u64;
            let modifiers = self.flagged_effects(who, flags::MODIFIES).flat_map(|effect| &effect.modifiers);
            let modified = modifiers.map(|modifier| catalog.stats[modifier.stat].value_rank);
            let held = modified.chain(self.pools(who).0.iter().map(|state| catalog.pools[state.pool].rank));
            stale.extend(held.filter(|rank| changed.readers.binary_search(rank).is_ok()).map(Reverse));
        }
        self.scratch.stale = stale;
    }

    fn derive_foresight(&mut self, who: Handle) {
        if let Some(foresight) = &self.catalog().foresight {
            self.stats_mut(who).foresight = self.length(foresight, &EvalContext::of(who));
        }
    }

    fn bounds(&mut self, who: Handle, stat: StatId) -> Bounds {
        let stat = &self.catalog().stats[stat];
        let mut read =
            |bound: &Option<_>| bound.as_ref().map(|bound| to_micros(self.property(bound, &EvalContext::of(who))));
        Bounds { min: read(&stat.min), max: read(&stat.max) }
    }

    fn derive_base(&mut self, who: Handle, stat: StatId) -> bool {
        let base = match &self.catalog().stats[stat].formula {
            Some(formula) => to_micros(self.property(formula, &EvalContext::of(who))),
            None => self.stats(who).each[stat.index()].stored,
        };
        let base = self.bounds(who, stat).clip(base);
        std::mem::replace(&mut self.stats_mut(who).each[stat.index()].base, base) != base
    }

    fn derive_value(&mut self, who: Handle, stat: StatId, pass: Pass) -> bool {
        let left_out = if let Pass::Trial(serial) = pass { serial } else { None };
        let (value, bounds) = (self.modified(who, stat, left_out), self.bounds(who, stat));
        let value = bounds.clip(value);
        let state = &mut self.stats_mut(who).each[stat.index()];
        let changed = std::mem::replace(&mut state.value, value) != value;
        if pass == Pass::Real {
            let was = std::mem::replace(&mut state.edges, bounds.edges(value));
            self.record_crossings(who, Bounded::Stat(stat), was, bounds.edges(value));
            if changed {
                self.after_stat_change(who, stat);
            }
        }
        changed
    }

    fn after_stat_change(&mut self, who: Handle, stat: StatId) {
        self.mark_changed(who, Part::Stat(stat));
        if self.catalog().clock == Some(stat) {
            self.retime_cast(who);
        }
        if self.catalog().vision == Some(stat) {
            vision::note_jump(self, who);
        }
        if self.catalog().movement == Some(stat) {
            self.replan_walk(who);
        }
    }

    /// The base under every modifier held, not yet clipped.
    fn modified(&mut self, who: Handle, stat: StatId, left_out: Option<Serial>) -> Micros {
        let catalog = self.catalog();
        let (mut sum, mut factor, mut replacement) = (from_micros(self.stats(who).each[stat.index()].base), 1.0, None);
        let effects = self.effects(who);
        let scanned = if effects.flags & flags::MODIFIES == 0 { 0 } else { effects.held.len() };
        self.scratch.work += scanned as u64 / 2;
        for at in 0..scanned {
            let instance = &self.effects(who).held[at];
            if instance.flags & flags::MODIFIES == 0 {
                continue;
            }
            let (effect, serial) = (instance.effect, instance.serial);
            for modifier in &catalog.effects[effect].modifiers {
                if modifier.stat != stat || left_out == Some(serial) {
                    continue;
                }
                self.scratch.work += cost::DERIVATION;
                let value = self.property(&modifier.value, &EvalContext::of_effect(who, effect, serial));
                match modifier.operation {
                    Operation::Add => sum += value,
                    Operation::Subtract => sum -= value,
                    Operation::Multiply => factor *= value,
                    Operation::Replace => replacement = Some(value),
                }
            }
        }
        let value = in_range(replacement.unwrap_or(sum * factor));
        self.report_fault(value, catalog.stats[stat].span).map_or(0, to_micros)
    }
}
