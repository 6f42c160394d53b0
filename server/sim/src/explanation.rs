//! How a number came about, for a designer to read.

use ledger_lang::Span;
use ledger_lang::catalog::{EffectId, Operation};

use crate::units::{ActorId, Micros};
use crate::value::Value;

/// An expression as it was evaluated: its defines are written out, and all that it read has its value.
#[derive(Clone, Debug, PartialEq)]
pub struct Formula {
    pub pieces: Vec<Piece>,
    /// It is `None` if the expression faulted.
    pub value: Option<f64>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    Text(&'static str),
    Constant(Value),
    /// A stat, a `keep`, a roll or another input, with its entity if it has one.
    Input(Option<ActorId>, String, Value),
}

/// Where a hit, or a change to one, is written.
#[derive(Clone, Debug, PartialEq)]
pub struct Provenance {
    pub span: Span,
    /// The calls of defines that led to it, innermost first.
    pub callers: Vec<Span>,
    pub formula: Option<Formula>,
}

#[derive(Clone, Debug)]
pub struct StatExplanation {
    pub value: Micros,
    /// The base within its bounds.
    pub base: Micros,
    /// What a stat with no formula was last given.
    pub stored: Micros,
    pub formula: Option<Formula>,
    /// Oldest first.
    pub modifiers: Vec<HeldModifier>,
    pub min: Option<Formula>,
    pub max: Option<Formula>,
}

#[derive(Clone, Debug)]
pub struct HeldModifier {
    pub effect: EffectId,
    pub source: Option<ActorId>,
    pub operation: Operation,
    pub formula: Formula,
}

#[derive(Clone, Debug)]
pub struct PoolExplanation {
    pub value: Micros,
    pub max: Formula,
    pub regen: Option<Formula>,
}
