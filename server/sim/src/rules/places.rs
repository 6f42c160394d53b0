//! What `gain`, `lose`, `set` and `absorb` read and change.

use ledger_lang::catalog::*;
use smallvec::SmallVec;

use super::bounds::Attribution;
use super::budget::cost;
use super::numbers::{in_range, whole_count};
use super::scratch::Owner;
use super::values::InstanceFilter;
use super::{EvalContext, Evaluated, Handle, SimContext};
use crate::output::Part;
use crate::state::size;
use crate::units::*;
use crate::value::Value;

/// A [`Place`] with its expressions computed.
#[derive(Clone, Copy)]
pub enum Resolved {
    Pool(Handle, PoolId),
    Base(Handle, StatId),
    Link(Handle, LinkId),
    /// The slot comes with its section's base.
    Local(usize, Slot),
    Keep(Option<Handle>, Owner, u32),
    Stacks(Handle, Serial),
    Remaining(Handle, Serial),
    /// That number of each matching instance.
    Each(InstanceFilter, fn(Handle, Serial) -> Resolved),
    Cooldown(Handle, AbilityId),
    Row(Handle, TableId, Handle),
}

impl SimContext<'_> {
    /// None if its owner is `none` or despawned.
    #[inline]
    pub(super) fn resolve(
        &mut self,
        place: &Place,
        who: Option<Handle>,
        eval: &mut EvalContext,
    ) -> Evaluated<Option<Resolved>> {
        let who = who.filter(|&who| !self.is_gone(who));
        Ok(match place {
            Place::Pool(pool) => who.map(|who| Resolved::Pool(who, *pool)),
            Place::Base(stat) => who.map(|who| Resolved::Base(who, *stat)),
            Place::Link(link) => who.map(|who| Resolved::Link(who, *link)),
            Place::Local(slot) => Some(Resolved::Local(eval.base, *slot)),
            Place::Keep(keep) => Some(Resolved::Keep(eval.holder, eval.owner, *keep)),
            Place::OwnStacks => match (eval.holder, eval.owner) {
                (Some(holder), Owner::Effect(_, serial)) => Some(Resolved::Stacks(holder, serial)),
                _ => None,
            },
            Place::CastKeep(of, name) => {
                let keep = self.entity(of, eval)?.and_then(|caster| self.cast_keep(caster, *name));
                keep.map(|(eval, keep)| Resolved::Keep(eval.holder, eval.owner, keep))
            }
            Place::Stacks(instance_filter) => {
                Some(Resolved::Each(self.instance_filter(instance_filter, eval)?, Resolved::Stacks))
            }
            Place::Remaining(instance_filter) => {
                Some(Resolved::Each(self.instance_filter(instance_filter, eval)?, Resolved::Remaining))
            }
            Place::Cooldown(of, ability) => {
                let who = self.entity(of, eval)?.filter(|&who| !self.is_gone(who));
                who.zip(self.ability(ability, eval)?).map(|(who, ability)| Resolved::Cooldown(who, ability))
            }
            Place::Row(table, holder, other) => {
                let pair = self.entity(holder, eval)?.zip(self.entity(other, eval)?);
                let pair = pair.filter(|&(holder, other)| self.is_alive(holder) && self.is_alive(other));
                pair.map(|(holder, other)| Resolved::Row(holder, *table, other))
            }
        })
    }

    /// The single places that a place stands for.
    pub(super) fn each_of(&self, place: Resolved) -> SmallVec<[Resolved; 1]> {
        match place {
            Resolved::Each(instance_filter @ InstanceFilter { holder: Some(holder), .. }, one) => {
                self.matching(instance_filter).map(|instance| one(holder, instance.serial)).collect()
            }
            Resolved::Each(..) => SmallVec::new(),
            single => SmallVec::from_buf([single]),
        }
    }

    /// What a single place holds that can be changed. None for a pool of the dead, or the time left of the untimed.
    pub(super) fn held_in(&self, place: Resolved) -> Option<f64> {
        let now = self.now();
        Some(match place {
            Resolved::Pool(who, pool) => from_micros(self.is_alive(who).then(|| self.pool(who, pool))?),
            Resolved::Base(who, stat) => from_micros(self.stats(who).each[stat.index()].base),
            Resolved::Local(base, slot) => self.local(&EvalContext { base, ..EvalContext::default() }, slot).number(),
            Resolved::Keep(holder, owner, keep) => {
                self.own_keeps(&EvalContext { holder, owner, ..EvalContext::default() }).get(keep as usize)?.number()
            }
            Resolved::Stacks(who, serial) => self.effects(who).get(serial)?.stacks.into(),
            Resolved::Remaining(who, serial) => {
                from_micros(self.effects(who).get(serial).filter(|instance| instance.ends.is_some())?.remaining(now))
            }
            Resolved::Cooldown(who, ability) => from_micros(self.recharge(who, ability)),
            Resolved::Row(who, table, other) => from_micros(self.tables(who).get(table, other.id())),
            Resolved::Link(..) | Resolved::Each(..) => return None,
        })
    }

    pub(super) fn gain(&mut self, place: Resolved, amount: f64, attribution: &Attribution) -> Evaluated<()> {
        match place {
            Resolved::Pool(who, pool) => self.shift_pool(who, pool, to_micros(amount), attribution),
            Resolved::Row(who, table, other) => {
                self.edit_row(who, table, other, |held| in_range(from_micros(held) + amount).map(to_micros))?
            }
            Resolved::Each(..) => self.for_each_of(place, |ctx, one| ctx.gain(one, amount, attribution))?,
            _ => {
                if let Some(held) = self.held_in(place) {
                    self.set(place, Value::Number(in_range(held + amount)?), attribution)?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn set(&mut self, place: Resolved, value: Value, attribution: &Attribution) -> Evaluated<()> {
        let micros = to_micros(value.number());
        match place {
            Resolved::Pool(who, pool) => self.set_pool(who, pool, micros, attribution),
            Resolved::Base(who, stat) => self.set_base(who, stat, micros, attribution),
            Resolved::Link(who, link) => self.set_link(who, link, self.present(value.entity())),
            Resolved::Local(base, slot) => self.set_local(&EvalContext { base, ..EvalContext::default() }, slot, value),
            Resolved::Keep(holder, owner, keep) => {
                if let Some(kept) =
                    self.own_keep_mut(&EvalContext { holder, owner, ..EvalContext::default() }, keep as usize)
                {
                    *kept = value.rounded();
                }
                if let (Some(holder), Owner::Effect(effect, _)) = (holder, owner) {
                    self.refresh_modifiers(holder, effect, attribution);
                }
            }
            Resolved::Stacks(who, serial) => self.set_stacks(who, serial, whole_count(value.number()), attribution),
            Resolved::Remaining(who, serial) => self.set_remaining(who, serial, micros),
            Resolved::Each(..) => self.for_each_of(place, |ctx, one| ctx.set(one, value.clone(), attribution))?,
            Resolved::Cooldown(who, ability) => self.set_cooldown(who, ability, micros),
            Resolved::Row(who, table, other) => self.edit_row(who, table, other, |_| Ok(micros))?,
        }
        Ok(())
    }

    fn for_each_of(
        &mut self,
        place: Resolved,
        mut change: impl FnMut(&mut Self, Resolved) -> Evaluated<()>,
    ) -> Evaluated<()> {
        for one in self.each_of(place) {
            if self.scratch.halted {
                break;
            }
            self.check_work()?;
            change(self, one)?;
        }
        Ok(())
    }

    #[inline]
    fn edit_row(
        &mut self,
        who: Handle,
        table: TableId,
        other: Handle,
        edit: impl FnOnce(Micros) -> Evaluated<Micros>,
    ) -> Evaluated<()> {
        let rows = self.tables(who).0.len();
        self.tables_mut(who).edit(table, other.id(), edit)?;
        if self.tables(who).0.len() != rows {
            self.scratch.work += cost::CHANGE + rows as u64 / 16;
        }
        if self.tables(who).0.len() > rows {
            self.reserve(size::ROW).inspect_err(|_| self.tables_mut(who).remove(table, Some(other.id()), drop))?;
        }
        self.mark_changed(who, Part::Row(table, other.id()));
        Ok(())
    }

    /// Drops the row about one entity from a table, or all its rows.
    pub(super) fn drop_rows(&mut self, who: Handle, table: TableId, other: Option<ActorId>) {
        let mut tables = std::mem::take(self.tables_mut(who));
        let rows = tables.0.len() as u64;
        tables.remove(table, other, |other| self.mark_changed(who, Part::Row(table, other)));
        self.scratch.work +=
            cost::CANDIDATE + if other.is_some() && rows > tables.0.len() as u64 { rows / 16 } else { 0 };
        *self.tables_mut(who) = tables;
    }
}
