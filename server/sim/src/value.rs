//! What an expression gives.

use std::sync::Arc;

use ledger_lang::catalog::AbilityId;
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
    /// No `keep` holds dice, so they are never saved.
    #[serde(skip)]
    Dice(Arc<[u32]>),
}

impl Value {
    pub fn number(&self) -> f64 {
        if let Self::Number(number) = self { *number } else { 0.0 }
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

    /// As it is stored and compared: rounded to millionths.
    pub fn rounded(self) -> Self {
        match self {
            Self::Number(number) => Self::Number(from_micros(to_micros(number))),
            Self::Point(point) => Self::Point(from_fixed(to_fixed(point))),
            other => other,
        }
    }
}
