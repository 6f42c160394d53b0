//! Evaluates what is true or false.

use std::cmp::Ordering;

use ledger_lang::catalog::*;

use super::numbers::whole_count;
use super::{EvalContext, Evaluated, SimContext, terrain};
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

impl SimContext<'_> {
    pub(super) fn truth(&mut self, expr: &Cond, eval: &mut EvalContext) -> Evaluated<bool> {
        let catalog = self.catalog();
        Ok(match expr {
            Cond::Const(value) => *value,
            Cond::Generic(generic) => self.generic(generic, eval)?.truth(),
            Cond::Not(operand) => !self.truth(operand, eval)?,
            Cond::Timed(part) => {
                self.scratch.depends_on_time = true;
                self.truth(part, eval)?
            }
            Cond::And(left, right) | Cond::Or(left, right) => {
                self.scratch.work += 1;
                let decisive = matches!(expr, Cond::Or(..));
                if self.truth(left, eval)? == decisive { decisive } else { self.truth(right, eval)? }
            }
            Cond::Compare(comparison, left, right) => holds(*comparison, self.compare(left, right, eval)?),
            Cond::Dead(of) => self.read(of, eval, |ctx, who| !ctx.is_alive(who))?,
            Cond::Has(instance_filter) => {
                let instance_filter = self.instance_filter(instance_filter, eval)?;
                self.matching(instance_filter).next().is_some()
            }
            Cond::Casting(of, tag) => {
                let ability =
                    self.read(of, eval, |ctx, who| ctx.cast(who).running.as_deref().map(|cast| cast.ability))?;
                ability
                    .zip(self.id(tag, eval)?)
                    .is_some_and(|(ability, tag)| catalog.abilities[ability].tags.contains(tag))
            }
            Cond::Having(tag) => {
                self.id(tag, eval)?.zip(self.trigger(eval)).is_some_and(|(tag, event)| event.tags.contains(tag))
            }
            Cond::Moving(of) => self.read(of, eval, Self::is_moving)?,
            Cond::Asked(of, question) => self.read(of, eval, |ctx, who| {
                ctx.prompts(who).0.iter().any(|prompt| question.is_none_or(|question| prompt.question == question))
            })?,
            Cond::Is(of, archetype) => {
                let (own, wanted) =
                    (self.read(of, eval, |ctx, who| ctx.actor(who).archetype)?, self.id(archetype, eval)?);
                std::iter::successors(own, |&child| catalog.archetypes[child].parent)
                    .any(|ancestor| Some(ancestor) == wanted)
            }
            Cond::Allied(one, other) | Cond::Hostile(one, other) => {
                let relation = if matches!(expr, Cond::Allied(..)) { Relation::Allies } else { Relation::Enemies };
                let pair = self.entity(one, eval)?.zip(self.entity(other, eval)?);
                pair.is_some_and(|(one, other)| self.related(relation, one, other))
            }
            Cond::Sees(_) | Cond::Visible(..) | Cond::IsOpen(_) => self.truth_of_world(expr, eval)?,
            Cond::Chance(odds) => self.number(odds, eval)? > self.room.rng.unit(),
            Cond::Event(flag) => self.trigger(eval).is_some_and(|event| event.flag == Some(*flag)),
        })
    }

    #[inline(never)]
    fn truth_of_world(&mut self, expr: &Cond, eval: &mut EvalContext) -> Evaluated<bool> {
        Ok(match expr {
            Cond::Sees(ends) => {
                let ends = self.place(&ends[0], eval)?.zip(self.place(&ends[1], eval)?);
                ends.is_some_and(|(from, to)| terrain::sees(self, from, to))
            }
            Cond::Visible(viewer, other) => {
                let pair = self.entity(viewer, eval)?.zip(self.entity(other, eval)?);
                pair.is_some_and(|(viewer, other)| self.can_see(viewer, other))
            }
            Cond::IsOpen(door) => terrain::is_open(self, *door) == Some(true),
            _ => false,
        })
    }

    /// Values that have no order come out equal or greater.
    fn compare(&mut self, left: &Expr, right: &Expr, eval: &mut EvalContext) -> Evaluated<Ordering> {
        self.scratch.work += 2;
        let same = match (left, right) {
            (Expr::Number(Num::Count(selector)), Expr::Number(Num::Const(bound))) => {
                let count = self.count_up_to(selector, whole_count(*bound) + 1, eval)?;
                return Ok(to_micros(count as f64).cmp(&to_micros(*bound)));
            }
            (Expr::Number(left) | Expr::Duration(left), Expr::Number(right) | Expr::Duration(right)) => {
                return Ok(self.micros(left, eval)?.cmp(&self.micros(right, eval)?));
            }
            (Expr::Entity(left), Expr::Entity(right)) => self.entity(left, eval)? == self.entity(right, eval)?,
            _ => self.value(left, eval)?.rounded() == self.value(right, eval)?.rounded(),
        };
        Ok(if same { Ordering::Equal } else { Ordering::Greater })
    }

    /// A condition that stands on its own line. None if it faults.
    pub(super) fn test(&mut self, property: &Property<Cond>, eval: &EvalContext) -> Option<bool> {
        let truth = self.scoped(eval, |ctx, eval| ctx.truth(&property.value, eval));
        self.report_fault(truth, property.span)
    }
}
