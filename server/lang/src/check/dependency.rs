//! What each kind of expression reads. This decides where it may be used, and when it must be evaluated again.

use crate::catalog::*;

/// What the outermost node of an expression reads. Its operands are classified separately.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dependency {
    /// It reads at most the holder's stats and the instance's own values, so a formula or a modifier may use it.
    OwnStats,
    /// It reads other state, which changes only when something happens.
    State,
    /// It can change through the passing of time alone.
    Time,
    /// It draws a random number.
    Random,
}

impl Dependency {
    pub fn of(value: &Expr, catalog: &Catalog) -> Self {
        match value {
            Expr::Number(number) | Expr::Duration(number) | Expr::Name(number) => Self::of_number(number, catalog),
            Expr::Truth(condition) => Self::of_condition(condition),
            Expr::Entity(entity) => Self::of_entity(entity),
            Expr::Point(_) => Self::Time,
            Expr::Ability(AbilityExpr::Const(_) | AbilityExpr::Named(_)) => Self::OwnStats,
            Expr::Ability(AbilityExpr::Generic(form)) => Self::of_generic(form),
            Expr::Ability(AbilityExpr::Event) | Expr::Dice(Dice::Generic(_)) => Self::State,
            Expr::Ability(AbilityExpr::AnyCard(..)) | Expr::Dice(Dice::Roll(..)) => Self::Random,
        }
    }

    fn of_generic(form: &Generic) -> Self {
        match form {
            Generic::Local(_) | Generic::Keep(_) | Generic::Choice(_) | Generic::If(..) | Generic::Bind { .. } => {
                Self::OwnStats
            }
            Generic::CastKeep(..) => Self::State,
        }
    }

    fn of_number(number: &Num, catalog: &Catalog) -> Self {
        match number {
            Num::Generic(form) => Self::of_generic(form),
            Num::Const(_)
            | Num::Unary(..)
            | Num::Binary(..)
            | Num::OwnStacks
            | Num::Cell(_)
            | Num::AbilityName(_)
            | Num::ArchetypeName(Ent::Holder)
            | Num::Stat(Ent::Holder, _)
            | Num::Base(Ent::Holder, _) => Self::OwnStats,
            Num::Random(..) | Num::Pick(..) => Self::Random,
            Num::Pool(_, pool) if catalog.pools.get(*pool).is_some_and(|pool| pool.regen.is_some()) => Self::Time,
            Num::Distance(..)
            | Num::PathLength(..)
            | Num::Coordinate(..)
            | Num::Charges(..)
            | Num::CastRemaining(_)
            | Num::Remaining(_)
            | Num::Cooldown(..)
            | Num::Recharge(..)
            | Num::EncounterElapsed => Self::Time,
            // `self.elapsed` does change with time, but a condition that the room watches has no `self`.
            Num::Elapsed => Self::State,
            Num::Stat(..)
            | Num::Base(..)
            | Num::Pool(..)
            | Num::Row(..)
            | Num::Beats
            | Num::Share
            | Num::Answer
            | Num::Event(_)
            | Num::Active(_)
            | Num::Planned(_)
            | Num::Stacks(_)
            | Num::Radius(_)
            | Num::Count(_)
            | Num::Sum(_)
            | Num::AtLeast(..)
            | Num::AtMost(..)
            | Num::Cards(..)
            | Num::ArchetypeName(_)
            | Num::Facing(_)
            | Num::Rank(..)
            | Num::Paid(_)
            | Num::Awarded(..)
            | Num::Players
            | Num::Seats => Self::State,
        }
    }

    fn of_condition(condition: &Cond) -> Self {
        match condition {
            Cond::Generic(form) => Self::of_generic(form),
            Cond::Const(_) | Cond::Not(_) | Cond::And(..) | Cond::Or(..) | Cond::Compare(..) => Self::OwnStats,
            Cond::Chance(_) => Self::Random,
            Cond::Moving(_) | Cond::Sees(_) | Cond::Visible(..) | Cond::Timed(_) => Self::Time,
            Cond::Dead(_)
            | Cond::Has(_)
            | Cond::Casting(..)
            | Cond::Asked(..)
            | Cond::Is(..)
            | Cond::Allied(..)
            | Cond::Hostile(..)
            | Cond::Having(_)
            | Cond::IsOpen(_)
            | Cond::Event(_) => Self::State,
        }
    }

    fn of_entity(entity: &Ent) -> Self {
        match entity {
            Ent::Generic(form) => Self::of_generic(form),
            Ent::None | Ent::Holder => Self::OwnStats,
            Ent::Target
            | Ent::Source
            | Ent::It
            | Ent::EventSource
            | Ent::EventTarget
            | Ent::EventBy
            | Ent::Link(..)
            | Ent::Named(_)
            | Ent::Seat(..)
            | Ent::Winner
            | Ent::Pick(_) => Self::State,
        }
    }
}
