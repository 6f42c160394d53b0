//! Expressions: literals, names and operators.

use super::Checker;
use super::constant::fold;
use super::names::Kind;
use super::types::Type;
use crate::Span;
use crate::catalog::*;
use crate::limits::{MAX_EXPRESSION_DEPTH, MAX_MAGNITUDE};
use crate::problem::{CURSOR, Problem, Res, all, both};
use crate::syntax::{Form, Name, Node, Operator};

/// The words whose meaning depends on context, each with the help to show where it has none.
const CONTEXT_WORDS: [(&str, &str); 7] = [
    ("holder", "name whom you mean"),
    ("target", "only an ability has a target; a rule has `event.target`, and an effect its `holder`"),
    ("source", "only an effect has a source; a rule has `event.source`, and an ability its `holder`"),
    ("it", "`it` is the entity that a selector is looking at"),
    ("answer", "it is known only in `on answer`"),
    ("self", "read a part of it, such as `self.stacks`"),
    ("event", "read a part of it, such as `event.source`"),
];

impl<'a> Checker<'a> {
    pub(super) fn value(&mut self, node: &Node<'a>) -> Res<Expr> {
        let value = self.with_depth(1, node.span, |this| this.unchecked_value(node))?;
        self.check_access(value, node.span)
    }

    /// Runs `read` for a node that is `levels` deeper in the compiled tree, and enforces the depth limit.
    pub(super) fn with_depth<T>(
        &mut self,
        levels: usize,
        span: Span,
        read: impl FnOnce(&mut Self) -> Res<T>,
    ) -> Res<T> {
        if self.scope.expression_depth + levels > MAX_EXPRESSION_DEPTH {
            return Err(Node::too_deep(self.defines.outermost().unwrap_or(span)));
        }
        self.scope.expression_depth += levels;
        let result = read(self);
        self.scope.expression_depth -= levels;
        result
    }

    fn unchecked_value(&mut self, node: &Node<'a>) -> Res<Expr> {
        let span = node.span;
        match &node.form {
            Form::Number(value) => literal(*value, Type::Number, span),
            Form::Duration(amount, unit) => literal(unit.ticks(*amount, self.catalog.rate), Type::Duration, span),
            Form::Name(text) => self.bare_name(Name { text, span }),
            Form::Field(owner, field) => self.field(owner, *field, span),
            Form::Call(name, arguments) => self.call(*name, arguments, span),
            Form::Tagged(_) => Problem::new(span, "`tagged` belongs in `has`, `stacks` or `remaining`").into(),
            Form::Pick(sheet, column) => self.pick_row(*sheet, column),
            Form::Negate(operand) => self.quantity(operand).map(|(amount, of)| of.quantity(negate(amount))),
            Form::Not(operand) => self.truth(operand).map(|test| Expr::Truth(Cond::Not(test.into()))),
            Form::Binary(Operator::And, left, right) => self.logic(Cond::And, left, right),
            Form::Binary(Operator::Or, left, right) => self.logic(Cond::Or, left, right),
            Form::Binary(Operator::Compare(how), left, right) => self.comparison(*how, left, right),
            Form::Binary(Operator::Arithmetic(how), left, right) => self.arithmetic(*how, left, right),
            Form::Selector(selection) => self.single_selector(selection, span),
            Form::Coordinates(nodes) => self.coordinates(nodes).map(Expr::Point),
        }
    }

    /// Returns the value of a word such as `holder` in this context. These words hide a catalog's own names, so none
    /// may be added: make a new built-in value a function.
    pub(super) fn context_value(&self, word: &str) -> Option<Expr> {
        let interface = self.scope.interface.map(|interface| &self.interfaces[interface]);
        match word {
            "true" | "false" => Some(Expr::Truth(Cond::Const(word == "true"))),
            "none" => Some(Expr::Entity(Ent::None)),
            "holder" => self.scope.holder.clone().map(Expr::Entity),
            "target" => interface?.target.map(|target| match target {
                Targeting::Point if !self.scope.has_met_target => Expr::Point(Point::Target),
                _ => Expr::Entity(Ent::Target),
            }),
            "source" => interface?.is_effect().then_some(Expr::Entity(Ent::Source)),
            "it" => self.scope.it.then_some(Expr::Entity(Ent::It)),
            "answer" => self.scope.answer.then_some(Expr::Number(Num::Answer)),
            _ => None,
        }
    }

    pub(super) fn choice(&self, name: &str) -> Option<Expr> {
        let takes = self.interfaces[self.scope.interface?].takes.iter().take(self.scope.choices);
        let (index, (declared, of)) = takes.enumerate().find(|(_, (taken, _))| *taken == name)?;
        self.names.references.add(name, declared, "choice");
        Some(of.wrap(Generic::Choice(index as u32)))
    }

    fn bare_name(&mut self, name: Name<'a>) -> Res<Expr> {
        let Name { text, span } = name;
        if let Some(value) = self.local(text).or_else(|| self.context_value(text).map(Ok)) {
            return value;
        }
        if let Some(choice) = self.choice(text) {
            return Ok(choice);
        }
        if let Some(define) = self.names.index(Kind::Define, text) {
            return self.use_value_define(define, &[], span);
        }
        if let Some(read) = self.member(text) {
            return Ok(read(self.holder(span, &format!("say whose, as in `someone.{text}`"))?));
        }
        if let Some(ability) = self.names.find(text) {
            return Ok(Expr::Ability(AbilityExpr::Const(Some(ability))));
        }
        self.literal_name(text).ok_or_else(|| self.unknown_value(name))
    }

    pub(super) fn unknown_value(&self, name: Name<'a>) -> Problem {
        if name.text == CURSOR {
            return self.values_that_fit(name, None);
        }
        if let Some((word, help)) = CONTEXT_WORDS.iter().find(|(word, _)| *word == name.text) {
            return self.misplaced(name.span, &format!("`{word}`"), help);
        }
        let interface = self.scope.interface.map(|interface| &self.interfaces[interface]);
        if interface.is_some_and(|interface| interface.keeps.position(name.text).is_some()) {
            let problem = Problem::new(name.span, format!("`{}` is a keep", name.text));
            return problem.help(format!("write `self.{}`", name.text)).fix(name.span, format!("self.{}", name.text));
        }
        let takes = interface.into_iter().flat_map(|interface| &interface.takes).map(|(name, _)| *name);
        let words = CONTEXT_WORDS.iter().map(|(word, _)| *word).chain(["true", "false", "none", "not"]);
        let others = words.chain(takes).chain(self.scope.locals.names().iter().copied());
        self.names.unknown(name, "value", &[Kind::Stat, Kind::Pool, Kind::Link, Kind::Define, Kind::Ability], others)
    }

    fn logic(&mut self, join: fn(Box<Cond>, Box<Cond>) -> Cond, left: &Node<'a>, right: &Node<'a>) -> Res<Expr> {
        let (left, right) = both(self.clause(left), self.clause(right))?;
        Ok(Expr::Truth(join(left.into(), right.into())))
    }

    /// Checks a condition. In a watched condition, each smallest clause that time can change is marked as timed.
    pub(super) fn clause(&mut self, node: &Node<'a>) -> Res<Cond> {
        let was_timed = std::mem::take(&mut self.scope.used.timed);
        let (test, is_timed) = (self.truth(node), self.scope.used.timed);
        self.scope.used.timed |= was_timed;
        let has_clauses = matches!(node.form, Form::Binary(Operator::And | Operator::Or, ..));
        test.map(|test| if self.scope.watched && is_timed && !has_clauses { Cond::Timed(test.into()) } else { test })
    }

    /// Checks two values that must have the same type.
    pub(super) fn same_type(&mut self, left: &Node<'a>, right: &Node<'a>) -> Res<(Expr, Expr)> {
        let first = self.value(left);
        let second = match &first {
            Ok(first) => self.value_for(right, Type::of(first)),
            Err(_) => self.value(right),
        };
        let (first, second) = both(first, second)?;
        self.unify([left, right], first, second)
    }

    fn comparison(&mut self, how: Comparison, left: &Node<'a>, right: &Node<'a>) -> Res<Expr> {
        let (first, second) = self.same_type(left, right)?;
        let of = Type::of(&first);
        let ordered = !matches!(how, Comparison::Equal | Comparison::NotEqual);
        if of == Type::Dice || ordered && !matches!(of, Type::Number | Type::Duration) {
            return Err(self.mismatch(left, Type::Number, of));
        }
        self.scope.used.timed |= of == Type::Point;
        Ok(Expr::Truth(Cond::Compare(how, first.into(), second.into())))
    }

    pub(super) fn arithmetic(&mut self, how: Binary, left: &Node<'a>, right: &Node<'a>) -> Res<Expr> {
        use Type::{Duration, Number};
        let ((first, a), (second, b)) = both(self.quantity(left), self.quantity(right))?;
        let of = match (how, a, b) {
            (_, Number, Number) | (Binary::Divide, Duration, Duration) => Number,
            (Binary::Power, Duration, _) => return Err(self.mismatch(left, Number, Duration)),
            (Binary::Multiply, Duration, Duration) | (Binary::Divide | Binary::Power, Number, _) => {
                return Err(self.mismatch(right, Number, Duration));
            }
            (Binary::Multiply | Binary::Divide, ..) | (_, Duration, Duration) => Duration,
            _ => return Err(self.mismatch(if a == Number { left } else { right }, Duration, Number)),
        };
        self.note_sum(&first, left.span, right);
        Ok(of.quantity(fold(how, first, second)))
    }

    /// Checks one to three numbers as a point.
    pub(super) fn coordinates(&mut self, nodes: &[Node<'a>]) -> Res<Point> {
        // `1,5, 2` would pass for three coordinates, but whoever wrote one comma with a space meant two.
        let tight = |pair: &&[Node]| {
            let digit = |text: &str| text.starts_with(|c: char| c.is_ascii_digit());
            let (left, right) = (pair[0].span, pair[1].span);
            let ends_in_digit = self.sources.text(left).ends_with(|c: char| c.is_ascii_digit());
            right.start == left.end + 1 && ends_in_digit && digit(self.sources.text(right))
        };
        if let Some(pair) = nodes.windows(2).find(tight)
            && nodes.windows(2).any(|pair| pair[1].span.start > pair[0].span.end + 1)
        {
            return Err(Node::decimal_comma(Span { end: pair[1].span.end, ..pair[0].span }));
        }
        if let Some(extra) = nodes.get(3) {
            return Problem::new(extra.span, "a point has at most three coordinates").into();
        }
        Ok(point_of(all(nodes.iter().map(|node| self.number(node)))?))
    }

    /// What follows `at` or `to`: a point, an entity, or `X[, Y[, Z]]`.
    pub(super) fn position(&mut self, node: &Node<'a>) -> Res<Point> {
        match self.value_for(node, Type::Point)? {
            Expr::Point(point) => Ok(point),
            Expr::Number(x) => Ok(point_of(vec![x])),
            other => Err(self.mismatch(node, Type::Point, Type::of(&other))),
        }
    }
}

/// Coordinates that are left out are 0.
pub(super) fn point_of(coordinates: Vec<Num>) -> Point {
    let mut given = coordinates.into_iter();
    Point::Coordinates(Box::new(std::array::from_fn(|_| given.next().unwrap_or(Num::Const(0.0)))))
}

pub(super) fn negate(amount: Num) -> Num {
    match amount {
        Num::Const(value) => Num::Const(-value),
        _ => Num::Unary(Unary::Negate, amount.into()),
    }
}

fn literal(value: f64, of: Type, span: Span) -> Res<Expr> {
    if value > MAX_MAGNITUDE {
        return Problem::new(span, format!("this is more than {MAX_MAGNITUDE}, the most that a value can be")).into();
    }
    Ok(of.quantity(Num::Const(value)))
}
