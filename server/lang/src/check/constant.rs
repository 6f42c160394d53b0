//! Expressions that can be worked out while compiling.

use super::Checker;
use super::types::Type;
use crate::catalog::*;
use crate::limits::MAX_MAGNITUDE;
use crate::problem::{Problem, Res};
use crate::syntax::Node;

/// A time this close to a whole tick counts as that tick.
const TICK_TOLERANCE: f64 = 1e-3;

/// Folds one arithmetic operation if both sides are constant. An operation that would fault is left to fault when it
/// runs.
pub(super) fn fold(how: Binary, left: Num, right: Num) -> Num {
    if let (Num::Const(a), Num::Const(b)) = (&left, &right)
        && let Some(value) = binary(how, *a, *b)
    {
        return Num::Const(value);
    }
    Num::Binary(how, left.into(), right.into())
}

fn millionths(value: f64) -> f64 {
    (value * 1e6).round() / 1e6
}

fn in_range(value: f64) -> Option<f64> {
    (value.abs() <= MAX_MAGNITUDE).then_some(value)
}

fn binary(how: Binary, a: f64, b: f64) -> Option<f64> {
    in_range(match how {
        Binary::Add => a + b,
        Binary::Subtract => a - b,
        Binary::Multiply => a * b,
        Binary::Divide => a / b,
        Binary::Min => a.min(b),
        Binary::Max => a.max(b),
        Binary::Power => libm::pow(a, b),
        Binary::Modulo => a - b * millionths(a / b).floor(),
    })
}

pub(super) fn evaluate(num: &Num) -> Option<f64> {
    match num {
        Num::Const(value) => Some(*value),
        Num::Binary(how, a, b) => binary(*how, evaluate(a)?, evaluate(b)?),
        Num::Unary(how, operand) => in_range(evaluate(operand).map(|value| match how {
            Unary::Negate => -value,
            Unary::Abs => value.abs(),
            Unary::Floor => millionths(value).floor(),
            Unary::Ceil => millionths(value).ceil(),
            Unary::Round => millionths(value).round(),
            Unary::Sqrt => value.sqrt(),
        })?),
        Num::Generic(form) => evaluate_generic(form),
        _ => None,
    }
}

fn evaluate_generic(form: &Generic) -> Option<f64> {
    let Generic::If(test, yes, no) = form else { return None };
    evaluate_any(if evaluate_condition(test)? { yes } else { no })
}

/// Evaluates a constant of any type. False is 0 and true is 1.
fn evaluate_any(value: &Expr) -> Option<f64> {
    match value {
        Expr::Number(num) | Expr::Duration(num) => evaluate(num),
        Expr::Truth(test) => evaluate_condition(test).map(f64::from),
        _ => None,
    }
}

pub(super) fn evaluate_condition(test: &Cond) -> Option<bool> {
    Some(match test {
        Cond::Const(value) => *value,
        Cond::Generic(form) => evaluate_generic(form)? != 0.0,
        Cond::Not(test) => !evaluate_condition(test)?,
        Cond::And(a, b) => evaluate_condition(a)? && evaluate_condition(b)?,
        Cond::Or(a, b) => evaluate_condition(a)? || evaluate_condition(b)?,
        Cond::Compare(how, a, b) => {
            let (a, b) = (millionths(evaluate_any(a)?), millionths(evaluate_any(b)?));
            match how {
                Comparison::Equal => a == b,
                Comparison::NotEqual => a != b,
                Comparison::Less => a < b,
                Comparison::LessOrEqual => a <= b,
                Comparison::Greater => a > b,
                Comparison::GreaterOrEqual => a >= b,
            }
        }
        _ => return None,
    })
}

impl<'a> Checker<'a> {
    pub(super) fn constant(&mut self, node: &Node<'a>, of: Type) -> Res<f64> {
        evaluate(&self.amount_of(node, of)?).ok_or_else(|| {
            Problem::new(node.span, "this must be a constant")
                .help("use literals, arithmetic that stays in range, and defines made of those")
        })
    }

    pub(super) fn whole(&mut self, node: &Node<'a>, low: u32, high: u32) -> Res<u32> {
        let value = millionths(self.constant(node, Type::Number)?);
        if value.fract() != 0.0 || value < low.into() || value > high.into() {
            return Problem::new(node.span, format!("expected a whole number from {low} to {high}")).into();
        }
        Ok(value as u32)
    }

    pub(super) fn not_negative(&mut self, node: &Node<'a>, of: Type) -> Res<f64> {
        let value = self.constant(node, of)?;
        if value < 0.0 { Problem::new(node.span, "this cannot be negative").into() } else { Ok(value) }
    }

    /// Reads a constant duration, rounded up to whole ticks.
    pub(super) fn ticks(&mut self, node: &Node<'a>) -> Res<u64> {
        Ok((self.not_negative(node, Type::Duration)? - TICK_TOLERANCE).ceil() as u64)
    }

    /// Reads a constant duration that must be a whole number of `unit`s, of which `rate` make a second.
    pub(super) fn whole_units(&mut self, node: &Node<'a>, rate: u32, unit: &str) -> Res<u64> {
        let units = self.not_negative(node, Type::Duration)? * f64::from(rate) / f64::from(self.catalog.rate);
        if (units - units.round()).abs() > TICK_TOLERANCE {
            let problem = Problem::new(node.span, format!("this is {} {unit}, not a whole number", millionths(units)));
            return Err(problem.help(format!("there are {rate} {unit} in a second")));
        }
        Ok(units.round() as u64)
    }
}
