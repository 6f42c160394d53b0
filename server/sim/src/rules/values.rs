//! Evaluates entities, abilities and dice, and the forms that every type has.

use std::sync::Arc;

use ledger_lang::catalog::*;

use super::numbers::whole_count;
use super::{Evaluated, Frame, Handle, Rules};
use crate::limits::MAX_DICE;
use crate::output::FaultKind;
use crate::state::Instance;
use crate::value::Value;

/// Dice of this many sides add up to no more than a number may be.
const MAX_SIDES: usize = 1_000_000_000;

/// Which of an entity's instances are meant.
#[derive(Clone, Copy)]
pub struct Which {
    pub holder: Option<Handle>,
    pub what: What,
    /// Only those from this source, which may be none.
    pub source: Option<Option<Handle>>,
}

impl Rules<'_> {
    pub fn value(&mut self, expr: &Expr, frame: &mut Frame) -> Evaluated<Value> {
        Ok(match expr {
            Expr::Number(number) | Expr::Duration(number) => Value::Number(self.number(number, frame)?),
            Expr::Truth(truth) => Value::Truth(self.truth(truth, frame)?),
            Expr::Entity(entity) => Value::Entity(self.entity(entity, frame)?.map(|who| who.id())),
            Expr::Point(point) => Value::Point(self.point(point, frame)?),
            Expr::Ability(ability) => Value::Ability(self.ability(ability, frame)?),
            Expr::Dice(dice) => Value::Dice(self.dice(dice, frame)?),
        })
    }

    pub(super) fn generic(&mut self, expr: &Generic, frame: &mut Frame) -> Evaluated<Value> {
        let nth = |values: &[Value], at: u32| values.get(at as usize).cloned().unwrap_or_default();
        Ok(match expr {
            Generic::Local(slot) => self.local(frame, *slot),
            Generic::Keep(keep) => nth(self.own_keeps(frame), *keep),
            Generic::Choice(choice) => nth(self.own_cast(frame).map_or(&[], |cast| &cast.choices), *choice),
            Generic::CastKeep(of, name) => {
                let keep = self.entity(of, frame)?.and_then(|caster| self.cast_keep(caster, *name));
                keep.map(|(frame, keep)| nth(self.own_keeps(&frame), keep)).unwrap_or_default()
            }
            Generic::If(..) | Generic::Bind { .. } => match self.lead_in(expr, frame)? {
                Some(rest) => self.value(rest, frame)?,
                None => Value::Unset,
            },
        })
    }

    /// Runs the first part of a form that has two, and gives the second. None for any other form.
    #[inline(always)]
    pub(super) fn lead_in<'e>(&mut self, expr: &'e Generic, frame: &mut Frame) -> Evaluated<Option<&'e Expr>> {
        Ok(match expr {
            Generic::If(test, then, otherwise) => Some(if self.truth(test, frame)? { then } else { otherwise }),
            Generic::Bind { slot, value, body } => {
                let value = self.value(value, frame)?;
                self.set_local(frame, *slot, value);
                Some(body)
            }
            _ => None,
        })
    }

    /// The frame of a running cast, and where among its `keep`s this name stands.
    pub(super) fn cast_keep(&self, caster: Handle, name: KeepName) -> Option<(Frame, u32)> {
        let cast = self.cast(caster).running.as_deref()?;
        let keeps = &self.catalog().abilities[cast.ability].keeps;
        let at = keeps.iter().position(|keep| keep.shared_name == Some(name))?;
        Some((Frame::of_cast(caster, cast), at as u32))
    }

    /// Reads an instance's or a cast's `keep`s, each seeing those before it.
    pub(super) fn read_keeps(&mut self, keeps: &[Keep], frame: &Frame) {
        for (at, keep) in keeps.iter().enumerate() {
            let value = self.scoped(frame, |rules, frame| rules.value(&keep.value.value, frame));
            let value = self.unless_faulted(value, keep.value.span).unwrap_or_default().rounded();
            if let Some(kept) = self.own_keep_mut(frame, at) {
                *kept = value;
            }
        }
    }

    /// The commonest are found without a call.
    #[inline(always)]
    pub(super) fn entity(&mut self, expr: &Ent, frame: &mut Frame) -> Evaluated<Option<Handle>> {
        match expr {
            Ent::Holder => Ok(frame.holder),
            Ent::It => Ok(frame.it),
            Ent::EventSource => Ok(self.happening(frame).and_then(|event| event.source)),
            _ => self.look_up(expr, frame),
        }
    }

    fn look_up(&mut self, expr: &Ent, frame: &mut Frame) -> Evaluated<Option<Handle>> {
        Ok(match expr {
            Ent::Generic(generic) if let Generic::Local(slot) = **generic => {
                self.find(self.scratch.locals.get(frame.base + slot as usize).and_then(Value::entity))
            }
            Ent::Link(of, link) => self.read(of, frame, |rules, who| rules.find(rules.links(who).0[link.index()]))?,
            Ent::Target => self.find(frame.target.actor()),
            _ => return self.look_up_any(expr, frame),
        })
    }

    #[inline(never)]
    fn look_up_any(&mut self, expr: &Ent, frame: &mut Frame) -> Evaluated<Option<Handle>> {
        Ok(match expr {
            Ent::None => None,
            Ent::Holder | Ent::It | Ent::EventSource | Ent::Link(..) | Ent::Target => self.entity(expr, frame)?,
            Ent::Generic(generic) => {
                let id = self.generic(generic, frame)?.entity();
                self.find(id)
            }
            Ent::Source => self.own_instance(frame).map_or(frame.holder, |instance| self.find(instance.source)),
            Ent::EventTarget => self.happening(frame).and_then(|event| event.target),
            Ent::EventBy => self.happening(frame).and_then(|event| event.by),
            Ent::Named(at) => self.find(self.room.fight.as_ref().and_then(|fight| *fight.named.get(*at as usize)?)),
            Ent::Seat(role, nth) => {
                let at = whole_count(self.number(nth, frame)?).checked_sub(1);
                let seat = at.and_then(|at| self.room.seats.iter().filter(|seat| seat.role == Some(*role)).nth(at));
                self.find(seat.and_then(|seat| seat.actor))
            }
            Ent::Pick(selector) => self.with_selection(selector, frame, |rules, _, mut found| {
                Ok(found.next().map(|at| rules.scratch.selected[at].1))
            })?,
        })
    }

    /// Something of an entity, which for `none` is zero.
    #[inline(always)]
    pub(super) fn read<T: Default>(
        &mut self,
        of: &Ent,
        frame: &mut Frame,
        read: impl FnOnce(&Self, Handle) -> T,
    ) -> Evaluated<T> {
        Ok(self.entity(of, frame)?.map(|who| read(self, who)).unwrap_or_default())
    }

    pub(super) fn ability(&mut self, expr: &AbilityExpr, frame: &mut Frame) -> Evaluated<Option<AbilityId>> {
        Ok(match expr {
            AbilityExpr::Const(ability) => *ability,
            AbilityExpr::Generic(generic) => self.generic(generic, frame)?.ability(),
            AbilityExpr::AnyCard(of, pile) => self.entity(of, frame)?.and_then(|who| self.any_card(who, *pile)),
            AbilityExpr::Event => match self.happening(frame).and_then(|event| event.name) {
                Some(EventName::Ability(ability)) => Some(ability),
                _ => None,
            },
        })
    }

    pub(super) fn dice(&mut self, expr: &Dice, frame: &mut Frame) -> Evaluated<Arc<[u32]>> {
        let (count, sides) = match expr {
            Dice::Roll(count, sides) => (self.number(count, frame)?, self.number(sides, frame)?),
            Dice::Generic(generic) => {
                return Ok(if let Value::Dice(dice) = self.generic(generic, frame)? { dice } else { Arc::default() });
            }
        };
        let (count, sides) = (whole_count(count), whole_count(sides));
        if count > MAX_DICE || !(1..=MAX_SIDES).contains(&sides) {
            return Err(FaultKind::BadDice);
        }
        let dice: Arc<[u32]> = (0..count).map(|_| self.room.chance.die(sides as u32)).collect();
        if dice.iter().all(|&die| (1..=sides as u32).contains(&die)) {
            Ok(dice)
        } else {
            Err(FaultKind::BadScriptedDie)
        }
    }

    pub(super) fn which(&mut self, instances: &Instances, frame: &mut Frame) -> Evaluated<Which> {
        let holder = self.entity(&instances.holder, frame)?;
        let source = instances.source.as_ref().map(|source| self.entity(source, frame)).transpose()?;
        self.scratch.effort += holder.map_or(0, |holder| self.effects(holder).held.len());
        Ok(Which { holder, what: instances.what, source })
    }

    /// Oldest first.
    pub(super) fn matching(&self, which: Which) -> impl DoubleEndedIterator<Item = &Instance> {
        let catalog = self.catalog();
        which.holder.map_or(&[][..], |holder| &self.effects(holder).held).iter().filter(move |instance| {
            let named = match which.what {
                What::Effect(effect) => instance.effect == effect,
                What::Tagged(tag) => catalog.effects[instance.effect].tags.contains(tag),
            };
            named && which.source.is_none_or(|source| instance.source == source.map(|source| source.id()))
        })
    }
}
