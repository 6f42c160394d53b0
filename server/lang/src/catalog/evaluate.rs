//! Evaluates an expression outside a room: a constant while compiling, or a figure to show to a client.

use super::expr::*;
use crate::limits::MAX_MAGNITUDE;

pub(crate) fn millionths(value: f64) -> f64 {
    (value * 1e6).round() / 1e6
}

fn in_range(value: f64) -> Option<f64> {
    (value.abs() <= MAX_MAGNITUDE).then_some(value)
}

impl Unary {
    /// It goes through `libm`, which gives every machine the same bits.
    pub fn apply(self, value: f64) -> f64 {
        match self {
            Self::Negate => -value,
            Self::Abs => value.abs(),
            Self::Floor => millionths(value).floor(),
            Self::Ceil => millionths(value).ceil(),
            Self::Round => millionths(value).round(),
            Self::Sqrt => value.sqrt(),
            Self::Log => libm::log(value),
            Self::Exp => libm::exp(value),
            Self::Sin => libm::sin(value.to_radians()),
            Self::Cos => libm::cos(value.to_radians()),
        }
    }
}

impl Binary {
    /// None if it would fault.
    pub(crate) fn apply(self, a: f64, b: f64) -> Option<f64> {
        in_range(match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Min => a.min(b),
            Self::Max => a.max(b),
            Self::Power => libm::pow(a, b),
            Self::Modulo => a - b * millionths(a / b).floor(),
        })
    }
}

/// Each method gives `None` for an expression that would fault, or that reads something unknown.
pub struct Evaluator<'r> {
    /// Gives the value of a node that reads state, if that is known.
    read: &'r dyn Fn(&Num) -> Option<f64>,
    locals: Vec<(Slot, f64)>,
}

impl<'r> Evaluator<'r> {
    pub fn new(read: &'r dyn Fn(&Num) -> Option<f64>) -> Self {
        Self { read, locals: Vec::new() }
    }

    pub(crate) fn of_constants() -> Self {
        Self::new(&|_| None)
    }

    pub fn number(&mut self, num: &Num) -> Option<f64> {
        match num {
            Num::Const(value) => Some(*value),
            Num::Binary(how, a, b) => how.apply(self.number(a)?, self.number(b)?),
            Num::Unary(how, operand) => in_range(how.apply(self.number(operand)?)),
            Num::Generic(form) => self.generic(form),
            Num::Cell(cell) => {
                let column = cell.column.as_ref().map_or(Some(None), |column| self.number(column).map(Some))?;
                Some(cell.read(self.number(&cell.row)?, column))
            }
            _ => (self.read)(num),
        }
    }

    fn generic(&mut self, form: &Generic) -> Option<f64> {
        match form {
            Generic::If(test, yes, no) => self.truth(test).and_then(|holds| self.any(if holds { yes } else { no })),
            Generic::Bind { slot, value, body } => {
                let value = self.any(value)?;
                self.locals.push((*slot, value));
                self.any(body)
            }
            Generic::Local(slot) => Some(self.locals.iter().rfind(|local| local.0 == *slot)?.1),
            Generic::Keep(_) | Generic::CastKeep(..) | Generic::Choice(_) => None,
        }
    }

    /// False is 0 and true is 1.
    fn any(&mut self, value: &Expr) -> Option<f64> {
        match value {
            Expr::Number(num) | Expr::Duration(num) | Expr::Name(num) => self.number(num),
            Expr::Truth(test) => self.truth(test).map(f64::from),
            _ => None,
        }
    }

    pub fn truth(&mut self, test: &Cond) -> Option<bool> {
        Some(match test {
            Cond::Const(value) => *value,
            Cond::Generic(form) => self.generic(form)? != 0.0,
            Cond::Not(test) => !self.truth(test)?,
            Cond::And(a, b) => self.truth(a)? && self.truth(b)?,
            Cond::Or(a, b) => self.truth(a)? || self.truth(b)?,
            Cond::Compare(how, a, b) => {
                let (a, b) = (millionths(self.any(a)?), millionths(self.any(b)?));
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
}
