//! Evaluates entities, abilities and dice, and the forms that every type has.

use std::sync::Arc;

use ledger_lang::catalog::*;

use super::budget::cost;
use super::numbers::whole_count;
use super::{EvalContext, Evaluated, Handle, SimContext};
use crate::limits::MAX_DICE;
use crate::output::FaultKind;
use crate::state::EffectInstance;
use crate::value::Value;

/// Dice of this many sides add up to no more than a number may be.
const MAX_SIDES: usize = 1_000_000_000;

/// A [`What`] with its name computed.
#[derive(Clone, Copy)]
pub enum Matcher {
    Effect(EffectId),
    Tagged(TagId),
    Nothing,
}

/// Which of an entity's instances are meant.
#[derive(Clone, Copy)]
pub struct InstanceFilter {
    pub holder: Option<Handle>,
    pub what: Matcher,
    /// Only those from this source, which may be none.
    pub source: Option<Option<Handle>>,
}

impl SimContext<'_> {
    pub fn value(&mut self, expr: &Expr, eval: &mut EvalContext) -> Evaluated<Value> {
        Ok(match expr {
            Expr::Number(number) | Expr::Duration(number) => Value::Number(self.number(number, eval)?),
            Expr::Truth(truth) => Value::Truth(self.truth(truth, eval)?),
            Expr::Entity(entity) => Value::Entity(self.entity(entity, eval)?.map(|who| who.id())),
            Expr::Point(point) => self.place(point, eval)?.map_or(Value::Unset, Value::Point),
            Expr::Ability(ability) => Value::Ability(self.ability(ability, eval)?),
            Expr::Dice(dice) => Value::Dice(self.dice(dice, eval)?),
            Expr::Name(name) => Value::Name(SymbolId(self.number(name, eval)? as u32)),
        })
    }

    /// None if a computed name stands for no such declaration.
    #[inline(always)]
    pub(super) fn id<I: Nameable>(&mut self, reference: &Ref<I>, eval: &mut EvalContext) -> Evaluated<Option<I>> {
        match reference {
            Ref::Fixed(id) => Ok(Some(*id)),
            Ref::Computed(name) => self.named(name, eval),
        }
    }

    #[inline(never)]
    fn named<I: Nameable>(&mut self, name: &Num, eval: &mut EvalContext) -> Evaluated<Option<I>> {
        Ok(self.catalog().symbols.get(SymbolId(self.number(name, eval)? as u32)).and_then(I::of))
    }

    #[inline]
    pub(super) fn matcher(&mut self, what: &What, eval: &mut EvalContext) -> Evaluated<Matcher> {
        Ok(match what {
            What::Effect(effect) => self.id(effect, eval)?.map_or(Matcher::Nothing, Matcher::Effect),
            What::Tagged(tag) => self.id(tag, eval)?.map_or(Matcher::Nothing, Matcher::Tagged),
        })
    }

    pub(super) fn generic(&mut self, expr: &Generic, eval: &mut EvalContext) -> Evaluated<Value> {
        let nth = |values: &[Value], at: u32| values.get(at as usize).cloned().unwrap_or_default();
        Ok(match expr {
            Generic::Local(slot) => self.local(eval, *slot),
            Generic::Keep(keep) => nth(self.own_keeps(eval), *keep),
            Generic::Choice(choice) => nth(self.own_cast(eval).map_or(&[], |cast| &cast.choices), *choice),
            Generic::CastKeep(of, name) => {
                let keep = self.entity(of, eval)?.and_then(|caster| self.cast_keep(caster, *name));
                keep.map(|(eval, keep)| nth(self.own_keeps(&eval), keep)).unwrap_or_default()
            }
            Generic::If(..) | Generic::Bind { .. } => match self.bind_or_branch(expr, eval)? {
                Some(rest) => self.value(rest, eval)?,
                None => Value::Unset,
            },
        })
    }

    /// Runs the first part of a form that has two, and gives the second. None for any other form.
    #[inline(always)]
    pub(super) fn bind_or_branch<'e>(
        &mut self,
        expr: &'e Generic,
        eval: &mut EvalContext,
    ) -> Evaluated<Option<&'e Expr>> {
        Ok(match expr {
            Generic::If(test, then, otherwise) => Some(if self.truth(test, eval)? { then } else { otherwise }),
            Generic::Bind { slot, value, body } => {
                let value = self.value(value, eval)?;
                self.set_local(eval, *slot, value);
                Some(body)
            }
            _ => None,
        })
    }

    /// The context of a running cast, and where among its `keep`s this name stands.
    pub(super) fn cast_keep(&self, caster: Handle, name: KeepName) -> Option<(EvalContext, u32)> {
        let cast = self.cast(caster).running.as_deref()?;
        let keeps = &self.catalog().abilities[cast.ability].keeps;
        let at = keeps.iter().position(|keep| keep.shared_name == Some(name))?;
        Some((EvalContext::of_cast(caster, cast), at as u32))
    }

    /// Reads an instance's or a cast's `keep`s, each seeing those before it. `given` replaces some, by position.
    pub(super) fn read_keeps(&mut self, keeps: &[Keep], given: &[(u32, Value)], eval: &EvalContext) {
        for (at, keep) in keeps.iter().enumerate() {
            let value = match given.iter().find(|given| given.0 as usize == at) {
                Some((_, value)) => Ok(value.clone()),
                None => self.scoped(eval, |ctx, eval| ctx.value(&keep.value.value, eval)),
            };
            let value = self.report_fault(value, keep.value.span).unwrap_or_default().rounded();
            if let Some(kept) = self.own_keep_mut(eval, at) {
                *kept = value;
            }
        }
    }

    /// The commonest are found without a call.
    #[inline(always)]
    pub(super) fn entity(&mut self, expr: &Ent, eval: &mut EvalContext) -> Evaluated<Option<Handle>> {
        match expr {
            Ent::Holder => Ok(eval.holder),
            Ent::It => Ok(eval.it),
            Ent::EventSource => Ok(self.trigger(eval).and_then(|event| event.source)),
            _ => self.evaluate_entity(expr, eval),
        }
    }

    fn evaluate_entity(&mut self, expr: &Ent, eval: &mut EvalContext) -> Evaluated<Option<Handle>> {
        Ok(match expr {
            Ent::Generic(generic) if let Generic::Local(slot) = **generic => {
                self.find(self.scratch.locals.get(eval.base + slot as usize).and_then(Value::entity))
            }
            Ent::Link(of, link) => self.read(of, eval, |ctx, who| ctx.find(ctx.links(who).0[link.index()]))?,
            Ent::Target => self.find(eval.target.actor()),
            _ => return self.evaluate_rare_entity(expr, eval),
        })
    }

    #[inline(never)]
    fn evaluate_rare_entity(&mut self, expr: &Ent, eval: &mut EvalContext) -> Evaluated<Option<Handle>> {
        Ok(match expr {
            Ent::None => None,
            Ent::Holder | Ent::It | Ent::EventSource | Ent::Link(..) | Ent::Target => self.entity(expr, eval)?,
            Ent::Generic(generic) => {
                let id = self.generic(generic, eval)?.entity();
                self.find(id)
            }
            Ent::Source => self.own_instance(eval).map_or(eval.holder, |instance| self.find(instance.source)),
            Ent::EventTarget => self.trigger(eval).and_then(|event| event.target),
            Ent::EventBy => self.trigger(eval).and_then(|event| event.by),
            Ent::Named(at) => self.find(self.room.fight.as_ref().and_then(|fight| *fight.named.get(*at as usize)?)),
            Ent::Winner => self.find(self.room.fight.as_ref().and_then(|fight| {
                let (make, _) = self.catalog().encounters[fight.encounter].sides[fight.winner? as usize];
                fight.named[make as usize]
            })),
            Ent::Seat(role, nth) => {
                let at = whole_count(self.number(nth, eval)?).checked_sub(1);
                self.scratch.work += self.room.seats.len() as u64 / 2;
                let seat = at.and_then(|at| self.room.seats.iter().filter(|seat| seat.role == Some(*role)).nth(at));
                self.find(seat.and_then(|seat| seat.actor))
            }
            Ent::Pick(selector) => self.with_selection(selector, eval, |ctx, _, mut found| {
                Ok(found.next().map(|at| ctx.scratch.selected[at].1))
            })?,
        })
    }

    /// Something of an entity, which for `none` is zero.
    #[inline(always)]
    pub(super) fn read<T: Default>(
        &mut self,
        of: &Ent,
        eval: &mut EvalContext,
        read: impl FnOnce(&Self, Handle) -> T,
    ) -> Evaluated<T> {
        Ok(self.entity(of, eval)?.map(|who| read(self, who)).unwrap_or_default())
    }

    pub(super) fn ability(&mut self, expr: &AbilityExpr, eval: &mut EvalContext) -> Evaluated<Option<AbilityId>> {
        Ok(match expr {
            AbilityExpr::Const(ability) => *ability,
            AbilityExpr::Generic(generic) => self.generic(generic, eval)?.ability(),
            AbilityExpr::AnyCard(of, pile) => self.entity(of, eval)?.and_then(|who| self.any_card(who, *pile)),
            AbilityExpr::Named(name) => self.named(name, eval)?,
            AbilityExpr::Event => match self.trigger(eval).and_then(|event| event.name) {
                Some(EventName::Ability(ability)) => Some(ability),
                _ => None,
            },
        })
    }

    pub(super) fn dice(&mut self, expr: &Dice, eval: &mut EvalContext) -> Evaluated<Arc<[u32]>> {
        let (count, sides) = match expr {
            Dice::Roll(count, sides) => (self.number(count, eval)?, self.number(sides, eval)?),
            Dice::Generic(generic) => {
                return Ok(if let Value::Dice(dice) = self.generic(generic, eval)? { dice } else { Arc::default() });
            }
        };
        let (count, sides) = (whole_count(count), whole_count(sides));
        if count > MAX_DICE || !(1..=MAX_SIDES).contains(&sides) {
            return Err(FaultKind::BadDice);
        }
        self.scratch.work += cost::ACTION + 2 * count as u64;
        let dice: Arc<[u32]> = (0..count).map(|_| self.room.rng.die(sides as u32)).collect();
        if dice.iter().all(|&die| (1..=sides as u32).contains(&die)) {
            Ok(dice)
        } else {
            Err(FaultKind::BadScriptedDie)
        }
    }

    pub(super) fn instance_filter(
        &mut self,
        instances: &Instances,
        eval: &mut EvalContext,
    ) -> Evaluated<InstanceFilter> {
        let holder = self.entity(&instances.holder, eval)?;
        let source = instances.source.as_ref().map(|source| self.entity(source, eval)).transpose()?;
        self.scratch.work += holder.map_or(0, |holder| self.effects(holder).held.len() as u64);
        Ok(InstanceFilter { holder, what: self.matcher(&instances.what, eval)?, source })
    }

    /// Oldest first.
    pub(super) fn matching(&self, instance_filter: InstanceFilter) -> impl DoubleEndedIterator<Item = &EffectInstance> {
        let catalog = self.catalog();
        instance_filter.holder.map_or(&[][..], |holder| &self.effects(holder).held).iter().filter(move |instance| {
            let named = match instance_filter.what {
                Matcher::Effect(effect) => instance.effect == effect,
                Matcher::Tagged(tag) => catalog.effects[instance.effect].tags.contains(tag),
                Matcher::Nothing => false,
            };
            named
                && !instance.is_tombstone
                && instance_filter.source.is_none_or(|source| instance.source == source.map(|source| source.id()))
        })
    }
}
