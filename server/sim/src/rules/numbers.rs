//! Evaluates numbers and durations.

use std::sync::Arc;

use ledger_lang::catalog::*;

use super::budget::cost;
use super::{EvalContext, Evaluated, SimContext, terrain};
use crate::limits::MAX_MAGNITUDE;
use crate::output::FaultKind;
use crate::state::{Casting, CooldownKey, EffectInstance};
use crate::units::*;

pub fn in_range(value: f64) -> Evaluated<f64> {
    // Written so that NaN fails it.
    if value.abs() <= MAX_MAGNITUDE { Ok(value) } else { Err(FaultKind::OutOfRange) }
}

/// How many a number asks for: its whole part, and none if it is negative.
pub fn whole_count(value: f64) -> usize {
    (to_micros(value) / MILLION).max(0) as usize
}

pub fn unary(operator: Unary, value: f64) -> Evaluated<f64> {
    let stored = || from_micros(to_micros(value));
    in_range(match operator {
        Unary::Negate => -value,
        Unary::Abs => value.abs(),
        Unary::Floor => stored().floor(),
        Unary::Ceil => stored().ceil(),
        Unary::Round => stored().round(),
        Unary::Sqrt | Unary::Log | Unary::Exp | Unary::Sin | Unary::Cos => operator.apply(value),
    })
}

#[inline(always)]
pub fn binary(operator: Binary, left: f64, right: f64) -> Evaluated<f64> {
    in_range(match operator {
        Binary::Add => left + right,
        Binary::Subtract => left - right,
        Binary::Multiply => left * right,
        Binary::Divide if right == 0.0 => return Err(FaultKind::DivisionByZero),
        Binary::Divide => left / right,
        Binary::Min => left.min(right),
        Binary::Max => left.max(right),
        Binary::Power => libm::pow(left, right),
        Binary::Modulo => match (to_micros(left), to_micros(right)) {
            (_, 0) => return Err(FaultKind::DivisionByZero),
            (left, right) => from_micros((left % right + right) % right),
        },
    })
}

impl SimContext<'_> {
    /// The commonest leaves are read without a call.
    #[inline(always)]
    pub(super) fn number(&mut self, expr: &Num, eval: &mut EvalContext) -> Evaluated<f64> {
        match expr {
            Num::Const(value) => Ok(*value),
            Num::Stat(Ent::Holder, stat) => Ok(from_micros(eval.holder.map_or(0, |who| self.stat(who, *stat)))),
            _ => self.evaluate_number(expr, eval),
        }
    }

    /// The common forms stand apart from the rest, whose stack frame is large.
    fn evaluate_number(&mut self, expr: &Num, eval: &mut EvalContext) -> Evaluated<f64> {
        match expr {
            Num::Binary(operator, left, right) => {
                self.scratch.work += 1;
                binary(*operator, self.number(left, eval)?, self.number(right, eval)?)
            }
            Num::Stat(of, stat) => self.read(of, eval, |ctx, who| ctx.stat(who, *stat)).map(from_micros),
            Num::Pool(of, pool) => self.read(of, eval, |ctx, who| ctx.pool(who, *pool)).map(from_micros),
            Num::Event(number) => Ok(from_micros(self.trigger(eval).map_or(0, |event| event.number(*number)))),
            Num::Generic(generic) => self.generic_number(generic, eval),
            _ => self.evaluate_rare_number(expr, eval),
        }
    }

    /// The same as [`Self::generic`], without making a value of each number.
    #[inline(never)]
    fn generic_number(&mut self, expr: &Generic, eval: &mut EvalContext) -> Evaluated<f64> {
        match self.bind_or_branch(expr, eval)? {
            Some(Expr::Number(rest) | Expr::Duration(rest)) => self.number(rest, eval),
            Some(rest) => self.value(rest, eval).map(|value| value.number()),
            None => self.generic(expr, eval).map(|value| value.number()),
        }
    }

    #[inline(never)]
    fn evaluate_rare_number(&mut self, expr: &Num, eval: &mut EvalContext) -> Evaluated<f64> {
        self.scratch.work += 3;
        Ok(match expr {
            Num::Const(value) => *value,
            Num::Binary(..) | Num::Stat(..) | Num::Pool(..) | Num::Event(_) | Num::Generic(_) => {
                self.evaluate_number(expr, eval)?
            }
            Num::Unary(operator, operand) => unary(*operator, self.number(operand, eval)?)?,
            Num::Beats => eval.beats.unwrap_or_else(|| self.first_beats(eval)) as f64,
            Num::Share | Num::Answer => eval.given,
            Num::Random(low, high) => {
                let (low, high) = (self.number(low, eval)?, self.number(high, eval)?);
                low + (high - low) * self.room.rng.unit()
            }
            Num::Distance(from, to) => match (self.place(from, eval)?, self.place(to, eval)?) {
                (Some(from), Some(to)) => distance(from, to),
                _ => 0.0,
            },
            Num::Coordinate(point, axis) => self.place(point, eval)?.map_or(0.0, |place| place[usize::from(*axis)]),
            Num::Radius(of) => self.read(of, eval, Self::radius)?,
            Num::Base(of, stat) => from_micros(self.read(of, eval, |ctx, who| ctx.stats(who).each[stat.index()].base)?),
            Num::Row(table, holder, other) => match (self.entity(holder, eval)?, self.entity(other, eval)?) {
                (Some(holder), Some(other)) => from_micros(self.tables(holder).get(*table, other.id())),
                _ => 0.0,
            },
            Num::Elapsed
            | Num::CastRemaining(_)
            | Num::Remaining(_)
            | Num::Cooldown(..)
            | Num::Recharge(..)
            | Num::EncounterElapsed => in_range(from_micros(self.time(expr, eval)?))?,
            Num::OwnStacks
            | Num::Active(_)
            | Num::Planned(_)
            | Num::Stacks(_)
            | Num::Charges(..)
            | Num::Count(_)
            | Num::Sum(_)
            | Num::AtLeast(..)
            | Num::AtMost(..)
            | Num::Cards(..)
            | Num::Rank(..)
            | Num::Players
            | Num::Seats => in_range(self.tally(expr, eval)? as f64)?,
            Num::Cell(_)
            | Num::Pick(..)
            | Num::AbilityName(_)
            | Num::ArchetypeName(_)
            | Num::Facing(_)
            | Num::Paid(_)
            | Num::PathLength(..)
            | Num::Awarded(..) => self.look_up(expr, eval)?,
        })
    }

    #[inline(never)]
    fn look_up(&mut self, expr: &Num, eval: &mut EvalContext) -> Evaluated<f64> {
        let catalog = self.catalog();
        Ok(match expr {
            Num::Cell(cell) => {
                self.scratch.work += cost::ACTION;
                let row = self.number(&cell.row, eval)?;
                cell.read(row, cell.column.as_ref().map(|column| self.number(column, eval)).transpose()?)
            }
            Num::Pick(sheet, column) => {
                self.scratch.work += cost::ACTION;
                sheet.pick(self.number(column, eval)?, self.room.rng.unit())
            }
            Num::AbilityName(ability) => {
                self.ability(ability, eval)?.map_or(0, |it| catalog.abilities[it].symbol.0).into()
            }
            Num::ArchetypeName(of) => self
                .read(of, eval, |ctx, who| ctx.actor(who).archetype)?
                .map_or(0, |it| catalog.archetypes[it].symbol.0)
                .into(),
            Num::PathLength(ends, radius) => {
                let (ends, radius) =
                    (self.place(&ends[0], eval)?.zip(self.place(&ends[1], eval)?), self.micros(radius, eval)?);
                ends.map_or(Ok(None), |(from, to)| terrain::path_length(self, from, to, radius.max(0)))?.unwrap_or(-1.0)
            }
            Num::Facing(of) => self.read(of, eval, Self::facing_in_degrees)?,
            Num::Paid(pool) => from_micros(self.own_cast(eval).map_or(0, |cast| cast.paid(*pool))),
            Num::Awarded(of, award) => from_micros(self.read(of, eval, |ctx, who| ctx.actor(who).awards.get(*award))?),
            _ => 0.0,
        })
    }

    /// A number as it is stored and compared.
    #[inline]
    pub(super) fn micros(&mut self, expr: &Num, eval: &mut EvalContext) -> Evaluated<Micros> {
        self.number(expr, eval).map(to_micros)
    }

    /// A property's value, which is 0 if it faults.
    pub(super) fn property(&mut self, property: &Property<Num>, eval: &EvalContext) -> f64 {
        if let Num::Const(value) = property.value {
            return value;
        }
        let value = self.scoped(eval, |ctx, eval| ctx.number(&property.value, eval));
        self.report_fault(value, property.span).unwrap_or(0.0)
    }

    /// A property that is a length of time: never negative, and whole if it is all but whole.
    pub(super) fn length(&mut self, property: &Property<Num>, eval: &EvalContext) -> Micros {
        snap(to_micros(self.property(property, eval)).max(0))
    }

    #[inline(never)]
    fn first_beats(&self, eval: &EvalContext) -> u64 {
        let of_instance = self.own_instance(eval).and_then(|instance| instance.timers.first());
        of_instance.or_else(|| self.own_cast(eval)?.timers.first()).map_or(0, |timer| timer.beats)
    }

    #[inline(never)]
    fn time(&mut self, expr: &Num, eval: &mut EvalContext) -> Evaluated<Micros> {
        let now = self.now();
        Ok(match expr {
            Num::Elapsed => {
                let age = self.own_instance(eval).map(|instance| moment(now - instance.began));
                age.or_else(|| self.own_cast(eval).map(|cast| cast.elapsed_at(now))).unwrap_or(0)
            }
            Num::CastRemaining(of) => self.read(of, eval, |ctx, who| {
                ctx.cast(who).running.as_deref().map_or(0, |cast: &Casting| cast.remaining_at(now))
            })?,
            Num::Remaining(instance_filter) => {
                let instance_filter = self.instance_filter(instance_filter, eval)?;
                self.matching(instance_filter).map(|instance| instance.remaining(now)).max().unwrap_or(0)
            }
            Num::Cooldown(of, ability) | Num::Recharge(of, ability) => {
                match (self.entity(of, eval)?, self.ability(ability, eval)?) {
                    (Some(who), Some(ability)) if matches!(expr, Num::Recharge(..)) => self.recharge(who, ability),
                    (Some(who), Some(ability)) => self.own_cooldown_left(who, ability),
                    _ => 0,
                }
            }
            _ => moment(now - self.room.fight.as_ref().map_or(0, |fight| fight.since)),
        })
    }

    fn read_dice(&mut self, expr: &Dice, eval: &mut EvalContext) -> Evaluated<Arc<[u32]>> {
        self.dice(expr, eval).inspect(|dice| self.scratch.work += dice.len() as u64)
    }

    #[inline(never)]
    fn tally(&mut self, expr: &Num, eval: &mut EvalContext) -> Evaluated<usize> {
        let stacks = |instance: &EffectInstance| instance.stacks as usize;
        Ok(match expr {
            Num::OwnStacks => self.own_instance(eval).map_or(0, stacks),
            Num::Active(of) => self.read(of, eval, |ctx, who| usize::from(ctx.cast(who).running.is_some()))?,
            Num::Planned(of) => self.read(of, eval, |ctx, who| ctx.timeline(who).0.len())?,
            Num::Stacks(instance_filter) => {
                let instance_filter = self.instance_filter(instance_filter, eval)?;
                self.matching(instance_filter).map(stacks).sum()
            }
            Num::Charges(of, ability) => match (self.entity(of, eval)?, self.ability(ability, eval)?) {
                (Some(who), Some(ability)) => {
                    let spent = self.cooldowns(who).spent(CooldownKey::Ability(ability), self.now()).len();
                    self.charges(who, ability).saturating_sub(spent)
                }
                _ => 0,
            },
            Num::Rank(of, ability) => {
                let Some((who, ability)) = self.entity(of, eval)?.zip(self.ability(ability, eval)?) else {
                    return Ok(0);
                };
                self.scratch.work += self.effects(who).held.len() as u64 / 2;
                self.rank(who, ability) as usize
            }
            Num::Count(selector) => self.with_selection(selector, eval, |_, _, found| Ok(found.len()))?,
            Num::Sum(dice) => self.read_dice(dice, eval)?.iter().map(|&die| die as usize).sum(),
            Num::AtLeast(dice, face) | Num::AtMost(dice, face) => {
                let (dice, face) = (self.read_dice(dice, eval)?, self.micros(face, eval)?);
                let shown = dice.iter().map(|&die| Micros::from(die) * MILLION);
                shown.filter(|&die| if matches!(expr, Num::AtLeast(..)) { die >= face } else { die <= face }).count()
            }
            Num::Cards(of, pile, only) => {
                let only = only.as_ref().map(|only| self.ability(only, eval)).transpose()?;
                let Some(who) = self.entity(of, eval)? else { return Ok(0) };
                let cards = self.piles[who.row()].pile(*pile);
                self.scratch.work += cards.len() as u64 / 8;
                cards.iter().filter(|&&card| only.is_none_or(|only| only == Some(card))).count()
            }
            Num::Players => {
                self.scratch.work += self.room.seats.len() as u64 / 2;
                self.room.seats.iter().filter(|seat| seat.player.is_some()).count()
            }
            _ => self.room.seats.len(),
        })
    }
}
