//! The types of values, and the conversions between them.

use super::Checker;
use super::names::Kind;
use crate::catalog::*;
use crate::problem::{CURSOR, Problem, Res};
use crate::syntax::{Form, Node};

macro_rules! types {
    ($($type:ident($tree:ident) $noun:literal $method:ident),* $(,)?) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum Type { $($type),* }

        impl Type {
            pub fn of(value: &Expr) -> Self {
                match value { $(Expr::$type(_) => Self::$type),* }
            }

            pub fn noun(self) -> &'static str {
                match self { $(Self::$type => $noun),* }
            }

            pub fn wrap(self, form: Generic) -> Expr {
                match self { $(Self::$type => Expr::$type($tree::Generic(form.into()))),* }
            }
        }

        impl<'a> Checker<'a> {$(
            pub(super) fn $method(&mut self, node: &Node<'a>) -> Res<$tree> {
                match self.value_for(node, Type::$type)? {
                    Expr::$type(tree) => Ok(tree),
                    other => Err(self.mismatch(node, Type::$type, Type::of(&other))),
                }
            }
        )*}
    };
}

types! {
    Number(Num) "a number" number,
    Duration(Num) "a duration" duration,
    Truth(Cond) "true or false" truth,
    Entity(Ent) "an entity" entity,
    Point(Point) "a point" point,
    Ability(AbilityExpr) "an ability" ability_value,
    Dice(Dice) "dice" dice,
    Name(Num) "a name" name_value,
}

impl Type {
    /// Wraps `amount` as this type, which must be a number, a duration or a name.
    pub fn quantity(self, amount: Num) -> Expr {
        match self {
            Self::Duration => Expr::Duration(amount),
            Self::Name => Expr::Name(amount),
            _ => Expr::Number(amount),
        }
    }
}

/// Converts `value` to `wanted` if there is a conversion, and otherwise returns it unchanged.
pub(super) fn convert(value: Expr, wanted: Type) -> Expr {
    match (value, wanted) {
        (Expr::Entity(Ent::None), Type::Ability) => Expr::Ability(AbilityExpr::Const(None)),
        (Expr::Entity(Ent::None), Type::Name) => Expr::Name(Num::Const(SymbolId::NONE.0.into())),
        (Expr::Ability(ability), Type::Name) => Expr::Name(Num::AbilityName(ability)),
        (Expr::Name(name), Type::Ability) => Expr::Ability(AbilityExpr::Named(name.into())),
        (Expr::Entity(entity), Type::Point) => Expr::Point(Point::Of(entity)),
        (value, _) => value,
    }
}

impl<'a> Checker<'a> {
    /// Checks a value with `wanted` as a hint. The result may still have another type.
    pub(super) fn value_for(&mut self, node: &Node<'a>, wanted: Type) -> Res<Expr> {
        if let Some(name) = node.name().filter(|name| name.text == CURSOR) {
            return Err(self.values_that_fit(name, Some(wanted)));
        }
        if wanted == Type::Ability
            && let Some(name) = node.name()
            && !self.scope.locals.has(name.text)
            && self.choice(name.text).is_none()
            && (self.names.find::<AbilityId>(name.text).is_some()
                || name.text != "none" && self.names.index(Kind::Define, name.text).is_none())
        {
            return self.check_access(Expr::Ability(AbilityExpr::Const(Some(self.id(name)?))), node.span);
        }
        // A stat or a pool may share its name with a tag or an effect.
        if wanted == Type::Name
            && let Some(name) = node.name().filter(|name| !self.scope.locals.has(name.text))
            && self.choice(name.text).is_none()
            && self.names.index(Kind::Define, name.text).is_none()
            && let Some(literal) = self.literal_name(name.text)
        {
            return Ok(literal);
        }
        let value = self.value(node)?;
        if let (Expr::Name(name), Type::Ability) = (&value, wanted) {
            self.check_stands_for::<AbilityId>(name, node)?;
        }
        Ok(convert(value, wanted))
    }

    pub(super) fn value_of(&mut self, node: &Node<'a>, wanted: Type) -> Res<Expr> {
        let value = self.value_for(node, wanted)?;
        if Type::of(&value) == wanted { Ok(value) } else { Err(self.mismatch(node, wanted, Type::of(&value))) }
    }

    /// Checks a value that must be a number or a duration.
    pub(super) fn quantity(&mut self, node: &Node<'a>) -> Res<(Num, Type)> {
        match self.value(node)? {
            Expr::Number(amount) => Ok((amount, Type::Number)),
            Expr::Duration(amount) => Ok((amount, Type::Duration)),
            other => Err(self.mismatch(node, Type::Number, Type::of(&other))),
        }
    }

    pub(super) fn amount_of(&mut self, node: &Node<'a>, wanted: Type) -> Res<Num> {
        if wanted == Type::Duration { self.duration(node) } else { self.number(node) }
    }

    /// Converts two values to one type. Where a number meets a duration, the error points at the number.
    pub(super) fn unify(&self, nodes: [&Node<'a>; 2], left: Expr, right: Expr) -> Res<(Expr, Expr)> {
        let right = convert(right, Type::of(&left));
        let left = convert(left, Type::of(&right));
        match (Type::of(&left), Type::of(&right)) {
            (a, b) if a == b => Ok((left, right)),
            (Type::Number, Type::Duration) => Err(self.mismatch(nodes[0], Type::Duration, Type::Number)),
            (a, b) => Err(self.mismatch(nodes[1], a, b)),
        }
    }

    pub(super) fn mismatch(&self, node: &Node<'a>, wanted: Type, found: Type) -> Problem {
        if let Some(name) = node.name().filter(|name| found == Type::Name && !self.is_value(name.text)) {
            return self.unknown_value(name);
        }
        let problem = Problem::new(node.span, format!("expected {}, but this is {}", wanted.noun(), found.noun()));
        match (wanted, found, &node.form) {
            (Type::Duration, Type::Number, Form::Number(n)) => {
                problem.help(format!("write {n}s, or {n}t for ticks")).fix(node.span, format!("{n}s"))
            }
            (Type::Duration, Type::Number, _) => problem.help("multiply it by a duration, such as `1s`"),
            (Type::Number, Type::Duration, _) => problem.help("divide it by a duration, such as `1s`"),
            (Type::Truth, Type::Number, _) => problem.help("compare it with something, as in `> 0`"),
            (Type::Truth, Type::Entity, _) => problem.help("compare it with something, as in `!= none`"),
            (Type::Number, Type::Truth, _) => problem.help("write `if(..., 1, 0)`"),
            (Type::Number, Type::Dice, _) => problem.help("read dice with `sum`, `atleast` or `atmost`"),
            _ => problem,
        }
    }
}
