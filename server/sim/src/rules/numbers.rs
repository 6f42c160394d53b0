//! Evaluates numbers and durations.

use std::sync::Arc;

use ledger_lang::catalog::*;

use super::{Evaluated, Frame, Rules, space};
use crate::limits::MAX_MAGNITUDE;
use crate::output::FaultKind;
use crate::state::{Casting, CooldownKey, Instance};
use crate::units::*;

pub fn in_range(value: f64) -> Evaluated<f64> {
    // Written so that NaN fails it.
    if value.abs() <= MAX_MAGNITUDE { Ok(value) } else { Err(FaultKind::OutOfRange) }
}

/// How many a number asks for: its whole part, and none if it is negative.
pub fn whole_count(value: f64) -> usize {
    (to_micros(value) / MILLION).max(0) as usize
}

fn unary(operator: Unary, value: f64) -> Evaluated<f64> {
    let stored = || from_micros(to_micros(value));
    in_range(match operator {
        Unary::Negate => -value,
        Unary::Abs => value.abs(),
        Unary::Floor => stored().floor(),
        Unary::Ceil => stored().ceil(),
        Unary::Round => stored().round(),
        Unary::Sqrt => value.sqrt(),
    })
}

#[inline(always)]
fn binary(operator: Binary, left: f64, right: f64) -> Evaluated<f64> {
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

impl Rules<'_> {
    /// The commonest leaves are read without a call.
    #[inline(always)]
    pub(super) fn number(&mut self, expr: &Num, frame: &mut Frame) -> Evaluated<f64> {
        match expr {
            Num::Const(value) => Ok(*value),
            Num::Stat(Ent::Holder, stat) => Ok(from_micros(frame.holder.map_or(0, |who| self.stat(who, *stat)))),
            _ => self.work_out(expr, frame),
        }
    }

    /// The common forms stand apart from the rest, whose stack frame is large.
    fn work_out(&mut self, expr: &Num, frame: &mut Frame) -> Evaluated<f64> {
        match expr {
            Num::Binary(operator, left, right) => {
                self.scratch.effort += 1;
                binary(*operator, self.number(left, frame)?, self.number(right, frame)?)
            }
            Num::Stat(of, stat) => self.read(of, frame, |rules, who| rules.stat(who, *stat)).map(from_micros),
            Num::Pool(of, pool) => self.read(of, frame, |rules, who| rules.pool(who, *pool)).map(from_micros),
            Num::Event(number) => Ok(from_micros(self.happening(frame).map_or(0, |event| event.number(*number)))),
            Num::Generic(generic) => self.generic_number(generic, frame),
            _ => self.work_out_any(expr, frame),
        }
    }

    /// The same as [`Self::generic`], without making a value of each number.
    #[inline(never)]
    fn generic_number(&mut self, expr: &Generic, frame: &mut Frame) -> Evaluated<f64> {
        match self.lead_in(expr, frame)? {
            Some(Expr::Number(rest) | Expr::Duration(rest)) => self.number(rest, frame),
            Some(rest) => self.value(rest, frame).map(|value| value.number()),
            None => self.generic(expr, frame).map(|value| value.number()),
        }
    }

    #[inline(never)]
    fn work_out_any(&mut self, expr: &Num, frame: &mut Frame) -> Evaluated<f64> {
        Ok(match expr {
            Num::Const(value) => *value,
            Num::Binary(..) | Num::Stat(..) | Num::Pool(..) | Num::Event(_) | Num::Generic(_) => {
                self.work_out(expr, frame)?
            }
            Num::Unary(operator, operand) => unary(*operator, self.number(operand, frame)?)?,
            Num::Beats => frame.beats.unwrap_or_else(|| self.first_beats(frame)) as f64,
            Num::Share | Num::Answer => frame.given,
            Num::Random(low, high) => {
                let (low, high) = (self.number(low, frame)?, self.number(high, frame)?);
                low + (high - low) * self.room.chance.unit()
            }
            Num::Distance(from, to) => match (self.place(from, frame)?, self.place(to, frame)?) {
                (Some(from), Some(to)) => space::distance(from, to),
                _ => 0.0,
            },
            Num::Coordinate(point, axis) => self.point(point, frame)?[usize::from(*axis)],
            Num::Radius(of) => self.read(of, frame, Self::radius)?,
            Num::Base(of, stat) => {
                from_micros(self.read(of, frame, |rules, who| rules.stats(who).each[stat.index()].base)?)
            }
            Num::Row(table, holder, other) => match (self.entity(holder, frame)?, self.entity(other, frame)?) {
                (Some(holder), Some(other)) => from_micros(self.tables(holder).get(*table, other.id())),
                _ => 0.0,
            },
            Num::Elapsed | Num::CastRemaining(_) | Num::Remaining(_) | Num::Cooldown(..) | Num::EncounterElapsed => {
                in_range(from_micros(self.time(expr, frame)?))?
            }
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
            | Num::Players
            | Num::Seats => in_range(self.tally(expr, frame)? as f64)?,
        })
    }

    /// A number as it is stored and compared.
    #[inline]
    pub(super) fn micros(&mut self, expr: &Num, frame: &mut Frame) -> Evaluated<Micros> {
        self.number(expr, frame).map(to_micros)
    }

    /// A property's value, which is 0 if it faults.
    pub(super) fn property(&mut self, property: &Property<Num>, frame: &Frame) -> f64 {
        if let Num::Const(value) = property.value {
            return value;
        }
        let value = self.scoped(frame, |rules, frame| rules.number(&property.value, frame));
        self.unless_faulted(value, property.span).unwrap_or(0.0)
    }

    /// A property that is a length of time: never negative, and whole if it is all but whole.
    pub(super) fn length(&mut self, property: &Property<Num>, frame: &Frame) -> Micros {
        snap(to_micros(self.property(property, frame)).max(0))
    }

    #[inline(never)]
    fn first_beats(&self, frame: &Frame) -> u64 {
        let of_instance = self.own_instance(frame).and_then(|instance| instance.timers.first());
        of_instance.or_else(|| self.own_cast(frame)?.timers.first()).map_or(0, |timer| timer.beats)
    }

    #[inline(never)]
    fn time(&mut self, expr: &Num, frame: &mut Frame) -> Evaluated<Micros> {
        let now = self.now();
        Ok(match expr {
            Num::Elapsed => {
                let age = self.own_instance(frame).map(|instance| moment(now - instance.began));
                age.or_else(|| self.own_cast(frame).map(|cast| cast.elapsed_at(now))).unwrap_or(0)
            }
            Num::CastRemaining(of) => self.read(of, frame, |rules, who| {
                rules.cast(who).running.as_deref().map_or(0, |cast: &Casting| cast.remaining_at(now))
            })?,
            Num::Remaining(which) => {
                let which = self.which(which, frame)?;
                self.matching(which).map(|instance| instance.remaining(now)).max().unwrap_or(0)
            }
            Num::Cooldown(of, ability) => match (self.entity(of, frame)?, self.ability(ability, frame)?) {
                (Some(who), Some(ability)) => self.own_cooldown_left(who, ability),
                _ => 0,
            },
            _ => moment(now - self.room.fight.as_ref().map_or(0, |fight| fight.since)),
        })
    }

    fn read_dice(&mut self, expr: &Dice, frame: &mut Frame) -> Evaluated<Arc<[u32]>> {
        self.dice(expr, frame).inspect(|dice| self.scratch.effort += dice.len())
    }

    #[inline(never)]
    fn tally(&mut self, expr: &Num, frame: &mut Frame) -> Evaluated<usize> {
        let stacks = |instance: &Instance| instance.stacks as usize;
        Ok(match expr {
            Num::OwnStacks => self.own_instance(frame).map_or(0, stacks),
            Num::Active(of) => self.read(of, frame, |rules, who| usize::from(rules.cast(who).running.is_some()))?,
            Num::Planned(of) => self.read(of, frame, |rules, who| rules.timeline(who).0.len())?,
            Num::Stacks(which) => {
                let which = self.which(which, frame)?;
                self.matching(which).map(stacks).sum()
            }
            Num::Charges(of, ability) => match (self.entity(of, frame)?, self.ability(ability, frame)?) {
                (Some(who), Some(ability)) => {
                    let spent = self.cooldowns(who).spent(CooldownKey::Ability(ability), self.now()).len();
                    self.charges(ability).saturating_sub(spent)
                }
                _ => 0,
            },
            Num::Count(selector) => self.with_selection(selector, frame, |_, _, found| Ok(found.len()))?,
            Num::Sum(dice) => self.read_dice(dice, frame)?.iter().map(|&die| die as usize).sum(),
            Num::AtLeast(dice, face) | Num::AtMost(dice, face) => {
                let (dice, face) = (self.read_dice(dice, frame)?, self.micros(face, frame)?);
                let shown = dice.iter().map(|&die| Micros::from(die) * MILLION);
                shown.filter(|&die| if matches!(expr, Num::AtLeast(..)) { die >= face } else { die <= face }).count()
            }
            Num::Cards(of, pile, only) => {
                let only = only.as_ref().map(|only| self.ability(only, frame)).transpose()?;
                self.read(of, frame, |rules, who| {
                    let cards = rules.piles(who).pile(*pile).iter();
                    cards.filter(|&&card| only.is_none_or(|only| only == Some(card))).count()
                })?
            }
            Num::Players => self.room.seats.iter().filter(|seat| seat.player.is_some()).count(),
            _ => self.room.seats.len(),
        })
    }
}
