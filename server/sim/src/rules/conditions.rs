//! Evaluates what is true or false.

use std::cmp::Ordering;

use ledger_lang::catalog::*;

use super::numbers::whole_count;
use super::{Evaluated, Frame, Rules};
use crate::units::to_micros;

fn holds(comparison: Comparison, ordering: Ordering) -> bool {
    match comparison {
        Comparison::Equal => ordering.is_eq(),
        Comparison::NotEqual => ordering.is_ne(),
        Comparison::Less => ordering.is_lt(),
        Comparison::LessOrEqual => ordering.is_le(),
        Comparison::Greater => ordering.is_gt(),
        Comparison::GreaterOrEqual => ordering.is_ge(),
    }
}

impl Rules<'_> {
    pub(super) fn truth(&mut self, expr: &Cond, frame: &mut Frame) -> Evaluated<bool> {
        let catalog = self.catalog();
        Ok(match expr {
            Cond::Const(value) => *value,
            Cond::Generic(generic) => self.generic(generic, frame)?.truth(),
            Cond::Not(operand) => !self.truth(operand, frame)?,
            Cond::Timed(part) => {
                self.scratch.read_the_time = true;
                self.truth(part, frame)?
            }
            Cond::And(left, right) | Cond::Or(left, right) => {
                self.scratch.effort += 1;
                let decisive = matches!(expr, Cond::Or(..));
                if self.truth(left, frame)? == decisive { decisive } else { self.truth(right, frame)? }
            }
            Cond::Compare(comparison, left, right) => holds(*comparison, self.compare(left, right, frame)?),
            Cond::Dead(of) => self.read(of, frame, |rules, who| !rules.is_alive(who))?,
            Cond::Has(which) => {
                let which = self.which(which, frame)?;
                self.matching(which).next().is_some()
            }
            Cond::Casting(of, tag) => self.read(of, frame, |rules, who| {
                rules
                    .cast(who)
                    .running
                    .as_deref()
                    .is_some_and(|cast| catalog.abilities[cast.ability].tags.contains(*tag))
            })?,
            Cond::Moving(of) => self.read(of, frame, Self::is_moving)?,
            Cond::Asked(of, question) => self.read(of, frame, |rules, who| {
                rules.prompts(who).0.iter().any(|prompt| question.is_none_or(|question| prompt.question == question))
            })?,
            Cond::Is(of, archetype) => self.read(of, frame, |rules, who| {
                std::iter::successors(rules.actor(who).archetype, |&child| catalog.archetypes[child].parent)
                    .any(|ancestor| ancestor == *archetype)
            })?,
            Cond::Allied(one, other) | Cond::Hostile(one, other) => {
                let relation = if matches!(expr, Cond::Allied(..)) { Relation::Allies } else { Relation::Enemies };
                let pair = self.entity(one, frame)?.zip(self.entity(other, frame)?);
                pair.is_some_and(|(one, other)| self.related(relation, one, other))
            }
            Cond::Chance(odds) => self.number(odds, frame)? > self.room.chance.unit(),
            Cond::Event(flag) => self.happening(frame).is_some_and(|event| event.flag == Some(*flag)),
        })
    }

    /// Values that have no order come out equal or greater.
    fn compare(&mut self, left: &Expr, right: &Expr, frame: &mut Frame) -> Evaluated<Ordering> {
        let same = match (left, right) {
            (Expr::Number(Num::Count(selector)), Expr::Number(Num::Const(bound))) => {
                let count = self.count_up_to(selector, whole_count(*bound) + 1, frame)?;
                return Ok(to_micros(count as f64).cmp(&to_micros(*bound)));
            }
            (Expr::Number(left) | Expr::Duration(left), Expr::Number(right) | Expr::Duration(right)) => {
                return Ok(self.micros(left, frame)?.cmp(&self.micros(right, frame)?));
            }
            (Expr::Entity(left), Expr::Entity(right)) => self.entity(left, frame)? == self.entity(right, frame)?,
            _ => self.value(left, frame)?.rounded() == self.value(right, frame)?.rounded(),
        };
        Ok(if same { Ordering::Equal } else { Ordering::Greater })
    }

    /// A condition that stands on its own line. None if it faults.
    pub(super) fn test(&mut self, property: &Property<Cond>, frame: &Frame) -> Option<bool> {
        let truth = self.scoped(frame, |rules, frame| rules.truth(&property.value, frame));
        self.unless_faulted(truth, property.span)
    }
}
