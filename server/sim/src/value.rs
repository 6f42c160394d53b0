//! What an expression gives.

use std::sync::Arc;

use ledger_lang::catalog::{AbilityId, Expr, SymbolId};
use serde::{Deserialize, Serialize};

use crate::units::*;

/// Read as a type that it does not have, a value is that type's zero.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Value {
    #[default]
    Unset,
    /// A number, or a duration in ticks.
    Number(f64),
    Truth(bool),
    Entity(Option<ActorId>),
    Point([f64; 3]),
    Ability(Option<AbilityId>),
    Name(SymbolId),
    /// No `keep` holds dice, so they are never saved.
    #[serde(skip)]
    Dice(Arc<[u32]>),
}

impl Value {
    /// Expressions carry a name as the number of its id.
    pub fn number(&self) -> f64 {
        match *self {
            Self::Number(number) => number,
            Self::Name(name) => name.0.into(),
            _ => 0.0,
        }
    }

    pub fn truth(&self) -> bool {
        matches!(self, Self::Truth(true))
    }

    pub fn entity(&self) -> Option<ActorId> {
        if let Self::Entity(entity) = self { *entity } else { None }
    }

    /// A point that is no place, such as that of `none`, is unset.
    pub fn point(&self) -> Option<[f64; 3]> {
        if let Self::Point(point) = self { Some(*point) } else { None }
    }

    pub fn ability(&self) -> Option<AbilityId> {
        if let Self::Ability(ability) = self { *ability } else { None }
    }

    /// Whether an expression could give it.
    pub fn is_of_type(&self, expr: &Expr) -> bool {
        matches!(
            (self, expr),
            (Self::Number(_), Expr::Number(_) | Expr::Duration(_))
                | (Self::Truth(_), Expr::Truth(_))
                | (Self::Entity(_), Expr::Entity(_))
                | (Self::Point(_) | Self::Unset, Expr::Point(_))
                | (Self::Ability(_), Expr::Ability(_))
                | (Self::Name(_), Expr::Name(_))
                | (Self::Dice(_), Expr::Dice(_))
        )
    }

    /// As it is stored and compared: rounded to millionths.
    pub fn rounded(self) -> Self {
        match self {
            Self::Number(number) => Self::Number(from_micros(to_micros(number))),
            Self::Point(point) => Self::Point(from_fixed(to_fixed(point))),
            other => other,
        }
    }
}
