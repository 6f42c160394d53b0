//! Expressions that can be worked out while compiling.

use super::Checker;
use super::types::Type;
use crate::catalog::*;
use crate::problem::{Problem, Res};
use crate::syntax::Node;

/// A time this close to a whole tick counts as that tick.
const TICK_TOLERANCE: f64 = 1e-3;

/// Folds one arithmetic operation if both sides are constant. An operation that would fault is left to fault when it
/// runs.
pub(super) fn fold(how: Binary, left: Num, right: Num) -> Num {
    if let (Num::Const(a), Num::Const(b)) = (&left, &right)
        && let Some(value) = how.apply(*a, *b)
    {
        return Num::Const(value);
    }
    Num::Binary(how, left.into(), right.into())
}

pub(super) fn evaluate(num: &Num) -> Option<f64> {
    Evaluator::of_constants().number(num)
}

pub(super) fn evaluate_condition(test: &Cond) -> Option<bool> {
    Evaluator::of_constants().truth(test)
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
