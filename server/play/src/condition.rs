//! `expect EXPR`: tests a condition part by part, so that a failure can show both sides of each comparison.

use ledger_lang::catalog::*;
use ledger_sim::Value;

use crate::runner::{Runner, StepError};
use ledger_log::printer::list;

/// The result of a part of a condition that has no `and`, `or` or `not` in it. Each part is evaluated only once, since
/// it may roll dice.
struct Evaluation<'c> {
    part: &'c Cond,
    holds: bool,
    sides: Option<[Value; 2]>,
}

impl Runner<'_> {
    pub(crate) fn expect_true(&mut self, condition: &Cond) -> Result<(), StepError> {
        let mut evaluations = Vec::new();
        if self.test(condition, &mut evaluations)? {
            return Ok(());
        }
        let mut problems = Vec::new();
        self.explain(condition, true, &mut evaluations, &mut problems);
        Err(StepError::Failed(problems))
    }

    fn test<'c>(&mut self, condition: &'c Cond, evaluations: &mut Vec<Evaluation<'c>>) -> Result<bool, StepError> {
        if let Some(evaluation) = evaluation_of(condition, evaluations) {
            return Ok(evaluation.holds);
        }
        let (holds, sides) = match condition {
            Cond::Not(inner) => return Ok(!self.test(inner, evaluations)?),
            Cond::And(left, right) => return Ok(self.test(left, evaluations)? && self.test(right, evaluations)?),
            Cond::Or(left, right) => return Ok(self.test(left, evaluations)? || self.test(right, evaluations)?),
            Cond::Compare(comparison, left, right) => {
                let sides = [self.evaluate(left)?, self.evaluate(right)?];
                (self.compare(*comparison, left, &sides)?, Some(sides))
            }
            _ => (self.evaluate(&Expr::Truth(condition.clone()))?.truth(), None),
        };
        evaluations.push(Evaluation { part: condition, holds, sides });
        Ok(holds)
    }

    /// Has the room compare two values, so that plays and rules cannot disagree about what is equal.
    fn compare(&mut self, comparison: Comparison, like: &Expr, sides: &[Value; 2]) -> Result<bool, StepError> {
        let spare = self.locals.len();
        self.locals.extend_from_slice(sides);
        let [left, right] = [spare, spare + 1].map(|slot| Box::new(local_like(like, slot as Slot)));
        let holds = self.evaluate(&Expr::Truth(Cond::Compare(comparison, left, right)));
        self.locals.truncate(spare);
        Ok(holds?.truth())
    }

    /// Adds a line for each part that keeps the condition from being `wanted`.
    fn explain<'c>(
        &mut self,
        condition: &'c Cond,
        wanted: bool,
        found: &mut Vec<Evaluation<'c>>,
        lines: &mut Vec<String>,
    ) {
        if self.test(condition, found).ok() != Some(!wanted) {
            return;
        }
        match condition {
            Cond::Not(inner) => self.explain(inner, !wanted, found, lines),
            Cond::And(left, right) | Cond::Or(left, right) => {
                self.explain(left, wanted, found, lines);
                self.explain(right, wanted, found, lines);
            }
            _ => lines.extend(evaluation_of(condition, found).map(|evaluation| self.describe(evaluation))),
        }
    }

    fn describe(&self, evaluation: &Evaluation) -> String {
        match (evaluation.part, &evaluation.sides) {
            (Cond::Compare(comparison, left, right), Some(sides)) => {
                let [found, wanted] = sides.each_ref().map(|side| self.printer.value(side, is_duration(left)));
                let subject = self.label(left).unwrap_or_else(|| "the left side".into());
                let object = self.label(right).filter(|label| *label != wanted);
                let object = object.map(|label| format!(" ({label})")).unwrap_or_default();
                let not = if evaluation.holds { "not " } else { "" };
                format!("{subject} is {found}, but should {not}be {}{wanted}{object}", relation(*comparison))
            }
            (part, _) => {
                let subject = self.condition_label(part).unwrap_or_else(|| "the condition".into());
                let held = if let Cond::Has(instances) = part { self.effects_held(&instances.holder) } else { None };
                format!("{subject} is {}{}", evaluation.holds, held.unwrap_or_default())
            }
        }
    }

    fn effects_held(&self, holder: &Ent) -> Option<String> {
        let actor = self.locals.get(local_of(holder)? as usize)?.entity()?;
        let effects = self.sim.actor(actor)?.effects().iter();
        let names = effects.map(|instance| self.printer.catalog.effects[instance.effect].name.clone());
        Some(format!(": {} has {}", self.printer.actor(actor), list(names, "no effects")))
    }

    /// Returns an expression as it would be written, if it is a simple one.
    fn label(&self, expr: &Expr) -> Option<String> {
        match expr {
            Expr::Number(number) | Expr::Duration(number) | Expr::Name(number) => self.number_label(number),
            Expr::Entity(entity) => self.entity_label(entity),
            Expr::Truth(condition) => self.condition_label(condition),
            Expr::Point(Point::Of(entity)) => self.call_label("position", entity),
            Expr::Point(_) | Expr::Ability(_) | Expr::Dice(_) => None,
        }
    }

    fn number_label(&self, number: &Num) -> Option<String> {
        let catalog = self.printer.catalog;
        match number {
            Num::Generic(generic) => self.local_label(generic),
            Num::Stat(who, stat) => self.field_label(who, &catalog.stats[*stat].name),
            Num::Pool(who, pool) => self.field_label(who, &catalog.pools[*pool].name),
            Num::Base(who, stat) => Some(format!("base({}, {})", self.entity_label(who)?, catalog.stats[*stat].name)),
            Num::Row(table, holder, other) => {
                let (holder, other) = (self.entity_label(holder)?, self.entity_label(other)?);
                Some(format!("{}({holder}, {other})", catalog.tables[*table].name))
            }
            Num::Awarded(who, award) => {
                Some(format!("awarded({}, {})", self.entity_label(who)?, catalog.awards[*award].name))
            }
            Num::Active(who) => self.call_label("active", who),
            Num::CastRemaining(who) => self.call_label("remaining", who),
            Num::Planned(who) => self.call_label("planned", who),
            Num::Stacks(instances) => self.instances_label("stacks", instances),
            Num::Remaining(instances) => self.instances_label("remaining", instances),
            _ => None,
        }
    }

    fn condition_label(&self, condition: &Cond) -> Option<String> {
        match condition {
            Cond::Generic(generic) => self.local_label(generic),
            Cond::Dead(who) => self.field_label(who, "dead"),
            Cond::Moving(who) => self.call_label("moving", who),
            Cond::Has(instances) => self.instances_label("has", instances),
            _ => None,
        }
    }

    pub(crate) fn entity_label(&self, entity: &Ent) -> Option<String> {
        let catalog = self.printer.catalog;
        match entity {
            Ent::Generic(generic) => self.local_label(generic),
            Ent::Link(from, link) => self.field_label(from, &catalog.links[*link].name),
            Ent::Named(at) => Some(catalog.encounters[self.play.encounter?].makes.get(*at as usize)?.0.clone()),
            _ => None,
        }
    }

    fn local_label(&self, generic: &Generic) -> Option<String> {
        let Generic::Local(slot) = generic else { return None };
        self.slot_name(*slot).map(str::to_owned)
    }

    fn field_label(&self, entity: &Ent, field: &str) -> Option<String> {
        Some(format!("{}.{field}", self.entity_label(entity)?))
    }

    fn call_label(&self, function: &str, entity: &Ent) -> Option<String> {
        Some(format!("{function}({})", self.entity_label(entity)?))
    }

    fn instances_label(&self, function: &str, instances: &Instances) -> Option<String> {
        let what = match &instances.what {
            What::Effect(effect) => self.printer.catalog.effects[effect.fixed()?].name.clone(),
            What::Tagged(tag) => format!("tagged {}", self.printer.catalog.tags[tag.fixed()?].name),
        };
        let source = match &instances.source {
            Some(source) => format!(", {}", self.entity_label(source)?),
            None => String::new(),
        };
        Some(format!("{function}({}, {what}{source})", self.entity_label(&instances.holder)?))
    }
}

fn evaluation_of<'f, 'c>(part: &Cond, evaluations: &'f [Evaluation<'c>]) -> Option<&'f Evaluation<'c>> {
    evaluations.iter().find(|evaluation| std::ptr::eq(evaluation.part, part))
}

fn local_of(entity: &Ent) -> Option<Slot> {
    let Ent::Generic(generic) = entity else { return None };
    if let Generic::Local(slot) = **generic { Some(slot) } else { None }
}

fn is_duration(expr: &Expr) -> bool {
    matches!(expr, Expr::Duration(_))
}

/// Builds an expression that reads a local as the type of `like`.
fn local_like(like: &Expr, slot: Slot) -> Expr {
    let local = Box::new(Generic::Local(slot));
    match like {
        Expr::Number(_) => Expr::Number(Num::Generic(local)),
        Expr::Duration(_) => Expr::Duration(Num::Generic(local)),
        Expr::Truth(_) => Expr::Truth(Cond::Generic(local)),
        Expr::Entity(_) => Expr::Entity(Ent::Generic(local)),
        Expr::Point(_) => Expr::Point(Point::Generic(local)),
        Expr::Ability(_) => Expr::Ability(AbilityExpr::Generic(local)),
        Expr::Name(_) => Expr::Name(Num::Generic(local)),
        Expr::Dice(_) => Expr::Dice(Dice::Generic(local)),
    }
}

fn relation(comparison: Comparison) -> &'static str {
    match comparison {
        Comparison::Equal => "",
        Comparison::NotEqual => "other than ",
        Comparison::Less => "less than ",
        Comparison::LessOrEqual => "at most ",
        Comparison::Greater => "more than ",
        Comparison::GreaterOrEqual => "at least ",
    }
}
