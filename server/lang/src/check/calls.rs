//! The built-in functions.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use super::Checker;
use super::constant::fold;
use super::names::{Declared, Kind};
use super::scope::{EventContext, SelfAccess};
use super::types::Type;
use crate::Span;
use crate::catalog::*;
use crate::problem::{CURSOR, Problem, Res, all, both};
use crate::syntax::{Form, Name, Node};

/// A function's name, its arguments as shown in help, how many it takes, and the code that compiles it.
type Function = (&'static str, &'static str, RangeInclusive<usize>, Compile);
type Compile = for<'a> fn(&mut Checker<'a>, &[Node<'a>]) -> Res<Expr>;

/// Builds a value of one type from arguments that are each read by the named method. The errors of all arguments are
/// reported.
macro_rules! reading {
    ($type:ident, |$($name:ident: $read:ident),*| $value:expr) => {
        |_this, nodes| {
            let [$($name),*] = nodes else { return Err(Problem::reported()) };
            let reading!(@pattern $($name)*) = reading!(@results $(_this.$read($name)),*)?;
            Ok(Expr::$type($value))
        }
    };
    (@pattern $only:ident) => { $only };
    (@pattern $first:ident $($rest:ident)+) => { ($first, reading!(@pattern $($rest)+)) };
    (@results $only:expr) => { $only };
    (@results $first:expr, $($rest:expr),+) => { both($first, reading!(@results $($rest),+)) };
}

#[rustfmt::skip]
const FUNCTIONS: &[Function] = &[
    ("if", "condition, a, b", 3..=3, |this, n| this.conditional(&n[0], &n[1], &n[2])),
    ("min", "a, b", 2..=usize::MAX, |this, n| this.min_max(&[Binary::Min], n)),
    ("max", "a, b", 2..=usize::MAX, |this, n| this.min_max(&[Binary::Max], n)),
    ("clamp", "x, low, high", 3..=3, |this, n| this.min_max(&[Binary::Max, Binary::Min], n)),
    ("abs", "x", 1..=1, |this, n| this.unary(Unary::Abs, &n[0])),
    ("floor", "x", 1..=1, |this, n| this.unary(Unary::Floor, &n[0])),
    ("ceil", "x", 1..=1, |this, n| this.unary(Unary::Ceil, &n[0])),
    ("round", "x", 1..=1, |this, n| this.unary(Unary::Round, &n[0])),
    ("sqrt", "x", 1..=1, reading!(Number, |x: number| Num::Unary(Unary::Sqrt, x.into()))),
    ("log", "x", 1..=1, reading!(Number, |x: number| Num::Unary(Unary::Log, x.into()))),
    ("exp", "x", 1..=1, reading!(Number, |x: number| Num::Unary(Unary::Exp, x.into()))),
    ("sin", "degrees", 1..=1, reading!(Number, |x: number| Num::Unary(Unary::Sin, x.into()))),
    ("cos", "degrees", 1..=1, reading!(Number, |x: number| Num::Unary(Unary::Cos, x.into()))),
    ("pow", "a, b", 2..=2, |this, n| this.arithmetic(Binary::Power, &n[0], &n[1])),
    ("mod", "a, b", 2..=2, |this, n| this.arithmetic(Binary::Modulo, &n[0], &n[1])),
    ("base", "E, Stat", 2..=2, reading!(Number, |who: entity, stat: argument| Num::Base(who, stat))),
    ("active", "E", 1..=1, reading!(Number, |who: entity| Num::Active(who))),
    ("planned", "E", 1..=1, reading!(Number, |who: entity| Num::Planned(who))),
    ("casting", "E, Tag", 2..=2, reading!(Truth, |who: entity, tag: reference| Cond::Casting(who, tag))),
    ("has", "E, Effect[, E]", 2..=3, |this, n| Ok(Expr::Truth(Cond::Has(this.instances(n)?)))),
    ("stacks", "E, Effect[, E]", 2..=3, |this, n| Ok(Expr::Number(Num::Stacks(this.instances(n)?)))),
    ("remaining", "E[, Effect[, E]]", 1..=3, |this, n| this.remaining(n).map(Expr::Duration)),
    ("cooldown", "E, Ability", 2..=2, reading!(Duration, |who: entity, of: ability_value| Num::Cooldown(who, of))),
    ("charges", "E, Ability", 2..=2, reading!(Number, |who: entity, of: ability_value| Num::Charges(who, of))),
    ("recharge", "E, Ability", 2..=2, reading!(Duration, |who: entity, of: ability_value| Num::Recharge(who, of))),
    ("rank", "E, Ability", 2..=2, reading!(Number, |who: entity, of: ability_value| Num::Rank(who, of))),
    ("paid", "Pool", 1..=1, |this, n| this.paid(&n[0])),
    ("awarded", "E, Name", 2..=2, |this, n| this.awarded(&n[0], &n[1])),
    ("having", "Tag", 1..=1, |this, n| this.having(&n[0])),
    ("archetype", "E", 1..=1, reading!(Name, |who: entity| Num::ArchetypeName(who))),
    ("winner", "", 0..=0, |_, _| Ok(Expr::Entity(Ent::Winner))),
    ("count", "SELECTOR", 1..=1, reading!(Number, |whom: selector| Num::Count(whom))),
    ("chance", "p", 1..=1, reading!(Truth, |p: number| Cond::Chance(p.into()))),
    ("random", "low, high", 2..=2, |this, n| this.random(&n[0], &n[1])),
    ("roll", "n, sides", 2..=2, reading!(Dice, |n: number, sides: number| Dice::Roll(n.into(), sides.into()))),
    ("sum", "dice", 1..=1, reading!(Number, |dice: dice| Num::Sum(dice))),
    ("atleast", "dice, n", 2..=2, reading!(Number, |dice: dice, n: number| Num::AtLeast(dice, n.into()))),
    ("atmost", "dice, n", 2..=2, reading!(Number, |dice: dice, n: number| Num::AtMost(dice, n.into()))),
    ("hand", "E", 1..=1, reading!(Number, |who: entity| Num::Cards(who, PileId::HAND, None))),
    ("drawpile", "E", 1..=1, reading!(Number, |who: entity| Num::Cards(who, PileId::DRAW, None))),
    ("discards", "E", 1..=1, reading!(Number, |who: entity| Num::Cards(who, PileId::DISCARDS, None))),
    ("inhand", "E, Ability", 2..=2,
        reading!(Number, |who: entity, card: ability_value| Num::Cards(who, PileId::HAND, Some(card)))),
    ("cards", "E, Pile[, Ability]", 2..=3, |this, n| this.cards(n)),
    ("anycard", "E, Pile", 2..=2, reading!(Ability, |who: entity, pile: argument| AbilityExpr::AnyCard(who, pile))),
    ("players", "", 0..=0, |_, _| Ok(Expr::Number(Num::Players))),
    ("seats", "", 0..=0, |_, _| Ok(Expr::Number(Num::Seats))),
    ("elapsed", "", 0..=0, |_, _| Ok(Expr::Duration(Num::EncounterElapsed))),
    ("seat", "Role, n", 2..=2, reading!(Entity, |role: argument, n: number| Ent::Seat(role, n.into()))),
    ("moving", "E", 1..=1, reading!(Truth, |who: entity| Cond::Moving(who))),
    ("asked", "E[, Question]", 1..=2, |this, n| this.asked(n)),
    ("is", "E, Archetype", 2..=2, reading!(Truth, |who: entity, kind: reference| Cond::Is(who, kind))),
    ("allied", "E, E", 2..=2, reading!(Truth, |a: entity, b: entity| Cond::Allied(a, b))),
    ("hostile", "E, E", 2..=2, reading!(Truth, |a: entity, b: entity| Cond::Hostile(a, b))),
    ("distance", "E, E", 2..=2, reading!(Number, |a: point, b: point| Num::Distance(a.into(), b.into()))),
    ("pathlength", "P, Q[, radius]", 2..=3, |this, n| this.path_length(n)),
    ("sees", "P, Q", 2..=2, reading!(Truth, |a: point, b: point| Cond::Sees([a, b].into()))),
    ("visible", "E, F", 2..=2, reading!(Truth, |a: entity, b: entity| Cond::Visible(a, b))),
    ("isopen", "Door", 1..=1, reading!(Truth, |door: argument| Cond::IsOpen(door))),
    ("mark", "Name", 1..=1, reading!(Point, |mark: mark| Point::Mark(mark))),
    ("point", "x, y[, z]", 2..=3, |this, n| this.coordinates(n).map(Expr::Point)),
    ("position", "E", 1..=1, reading!(Point, |who: entity| Point::Of(who))),
    ("toward", "P, Q, distance", 3..=3,
        reading!(Point, |p: point, q: point, d: number| Point::Toward(p.into(), q.into(), d.into()))),
    ("around", "P, distance, degrees", 3..=3,
        reading!(Point, |p: point, d: number, angle: number| Point::Around(p.into(), d.into(), angle.into()))),
    ("ahead", "E, distance", 2..=2, reading!(Point, |who: entity, d: number| Point::Ahead(who, d.into()))),
];

pub(super) fn function_names<'w>() -> impl Iterator<Item = &'w str> {
    FUNCTIONS.iter().map(|(name, ..)| -> &'w str { name })
}

/// How a built-in function is called, such as `clamp(x, low, high)`.
pub(crate) fn function_usage(name: &str) -> Option<String> {
    FUNCTIONS.iter().find(|(known, ..)| *known == name).map(|(_, usage, ..)| format!("{name}({usage})"))
}

impl<'a> Checker<'a> {
    /// Whether an editor asks what fits in a call whose later arguments are still to be typed.
    pub(super) fn is_being_typed(&self, nodes: &[Node], count: usize, span: Span) -> bool {
        nodes.len() < count && self.sources.text(span).contains(CURSOR)
    }

    fn padded<'n>(&self, nodes: &'n [Node<'a>], count: usize, span: Span) -> Cow<'n, [Node<'a>]> {
        let Some(last) = nodes.last().filter(|_| self.is_being_typed(nodes, count, span)) else { return nodes.into() };
        let mut zero = last.clone();
        (zero.form, zero.span) = (Form::Number(0.0), span);
        nodes.iter().cloned().chain(std::iter::repeat(zero)).take(count).collect()
    }

    /// Declared names come first, so that a new function never changes the meaning of a catalog.
    pub(super) fn call(&mut self, name: Name<'a>, nodes: &[Node<'a>], span: Span) -> Res<Expr> {
        let function = FUNCTIONS.iter().find(|(known, ..)| *known == name.text);
        if let Some(define) = self.names.index(Kind::Define, name.text) {
            self.use_value_define(define, nodes, span)
        } else if let Some(table) = self.names.find(name.text) {
            let nodes = &*self.padded(nodes, 2, span);
            check_arity(name, "holder, other", 2..=2, nodes, span)?;
            let (holder, other) = both(self.entity(&nodes[0]), self.entity(&nodes[1]))?;
            Ok(Expr::Number(Num::Row(table, holder, other)))
        } else if self.names.index(Kind::Sheet, name.text).is_some() {
            self.cell(name, nodes, None, span)
        } else if let Some((_, usage, arity, compile)) = function {
            let nodes = &*self.padded(nodes, *arity.start(), span);
            check_arity(name, usage, arity.clone(), nodes, span)?;
            compile(self, nodes)
        } else if name.text == "cast" {
            Problem::new(span, "a cast is not a value").help("read one of its keeps with `cast(E).NAME`").into()
        } else {
            Err(self.names.unknown(name, "function", &[Kind::Define, Kind::Table, Kind::Sheet], function_names()))
        }
    }

    fn argument<I: Declared>(&self, node: &Node<'a>) -> Res<I> {
        self.id(argument_name(node, I::KIND)?)
    }

    fn conditional(&mut self, test: &Node<'a>, yes: &Node<'a>, no: &Node<'a>) -> Res<Expr> {
        let (test, (yes, no)) = both(self.truth(test), self.same_type(yes, no))?;
        Ok(Type::of(&yes).wrap(Generic::If(test, yes, no)))
    }

    fn unary(&mut self, how: Unary, node: &Node<'a>) -> Res<Expr> {
        self.quantity(node).map(|(amount, of)| of.quantity(Num::Unary(how, amount.into())))
    }

    /// Checks that the nodes are all numbers or all durations.
    fn quantities(&mut self, nodes: &[&Node<'a>]) -> Res<(Vec<Num>, Type)> {
        let values = all(nodes.iter().map(|node| self.quantity(node)))?;
        let of = if values.iter().any(|(_, of)| *of == Type::Duration) { Type::Duration } else { Type::Number };
        let checked = values
            .into_iter()
            .zip(nodes)
            .map(|((amount, found), node)| if found == of { Ok(amount) } else { Err(self.mismatch(node, of, found)) });
        Ok((all(checked)?, of))
    }

    /// Folds the arguments from the left, applying each of `steps` in turn.
    fn min_max(&mut self, steps: &[Binary], nodes: &[Node<'a>]) -> Res<Expr> {
        if steps.len() == 1
            && let Some(comma) = tight_comma(nodes)
            && nodes.windows(2).any(|pair| pair[1].span.start > pair[0].span.end + 1)
        {
            return Err(Node::decimal_comma(comma));
        }
        let nodes: Vec<_> = nodes.iter().collect();
        let (amounts, of) = self.with_depth(nodes.len() - 2, nodes[0].span, |this| this.quantities(&nodes))?;
        let mut amounts = amounts.into_iter();
        let first = amounts.next().ok_or_else(Problem::reported)?;
        Ok(of.quantity(amounts.zip(steps.iter().cycle()).fold(first, |left, (right, how)| fold(*how, left, right))))
    }

    fn random(&mut self, low: &Node<'a>, high: &Node<'a>) -> Res<Expr> {
        let (bounds, of) = self.quantities(&[low, high])?;
        let [low, high] = <[Num; 2]>::try_from(bounds).map_err(|_| Problem::reported())?;
        Ok(of.quantity(Num::Random(low.into(), high.into())))
    }

    fn instances(&mut self, nodes: &[Node<'a>]) -> Res<Box<Instances>> {
        let what = match &nodes[1].form {
            Form::Tagged(tag) => self.reference(tag).map(What::Tagged),
            _ => self.reference(&nodes[1]).map(What::Effect),
        };
        let ((holder, what), source) =
            both(both(self.entity(&nodes[0]), what), self.optional(nodes.get(2), Self::entity))?;
        Ok(Box::new(Instances { holder, what, source }))
    }

    fn remaining(&mut self, nodes: &[Node<'a>]) -> Res<Num> {
        match nodes {
            [caster] => self.entity(caster).map(Num::CastRemaining),
            _ => self.instances(nodes).map(Num::Remaining),
        }
    }

    fn cards(&mut self, nodes: &[Node<'a>]) -> Res<Expr> {
        let (who, pile) = both(self.entity(&nodes[0]), self.argument(&nodes[1]))?;
        Ok(Expr::Number(Num::Cards(who, pile, self.optional(nodes.get(2), Self::ability_value)?)))
    }

    fn paid(&mut self, node: &Node<'a>) -> Res<Expr> {
        let in_ability = self.scope.interface.is_some_and(|interface| !self.interfaces[interface].is_effect());
        if !in_ability || self.scope.self_access == SelfAccess::Nothing {
            return Err(self.misplaced(node.span, "`paid`", "it is known only in an ability's sections"));
        }
        self.catalog.tracks_payments = true;
        self.argument(node).map(|pool| Expr::Number(Num::Paid(pool)))
    }

    fn awarded(&mut self, who: &Node<'a>, name: &Node<'a>) -> Res<Expr> {
        let (who, name) = both(self.entity(who), argument_name(name, Kind::Award))?;
        Ok(Expr::Number(Num::Awarded(who, self.award(name, false))))
    }

    fn having(&mut self, node: &Node<'a>) -> Res<Expr> {
        if self.scope.event_context == EventContext::Nothing {
            return Err(self.misplaced(node.span, "`having`", "it tests the tags of a rule's event"));
        }
        self.reference(node).map(|tag| Expr::Truth(Cond::Having(tag)))
    }

    fn asked(&mut self, nodes: &[Node<'a>]) -> Res<Expr> {
        let name = nodes.get(1).map(|node| argument_name(node, Kind::Question)).transpose()?;
        Ok(Expr::Truth(Cond::Asked(self.entity(&nodes[0])?, name.map(|name| self.question(name, false)))))
    }
}

fn argument_name<'a>(node: &Node<'a>, kind: Kind) -> Res<Name<'a>> {
    node.name().ok_or_else(|| Problem::new(node.span, format!("expected the name of {}", kind.a_noun())))
}

pub(super) fn check_arity(
    name: Name,
    usage: &str,
    arity: RangeInclusive<usize>,
    nodes: &[Node],
    span: Span,
) -> Res<()> {
    match tight_comma(nodes) {
        _ if arity.contains(&nodes.len()) => Ok(()),
        Some(comma) if nodes.len() > *arity.end() => Err(Node::decimal_comma(comma)),
        _ => {
            let quantity = if nodes.len() > *arity.end() { "many" } else { "few" };
            let problem = Problem::new(span, format!("`{}` is given too {quantity} values", name.text));
            Err(problem.help(format!("write `{}({usage})`", name.text)))
        }
    }
}

/// Finds a comma between two literals with no space after it, which may be a decimal comma.
fn tight_comma(nodes: &[Node]) -> Option<Span> {
    nodes.windows(2).find_map(|pair| {
        let literals =
            matches!((&pair[0].form, &pair[1].form), (Form::Number(_), Form::Number(_) | Form::Duration(..)));
        (literals && pair[1].span.start == pair[0].span.end + 1)
            .then_some(Span { end: pair[1].span.end, ..pair[0].span })
    })
}

#[cfg(test)]
mod tests {
    use super::FUNCTIONS;
    use crate::{Memory, compile};

    #[test]
    fn a_define_wins_over_every_function() {
        for (name, ..) in FUNCTIONS {
            let text = format!("define {name}(n) = n + 1\nstat S default {name}(2)");
            let catalog = compile("a.ledger", &Memory::new([("a.ledger", text)])).into_result().unwrap();
            assert_eq!(catalog.stats.values().next().unwrap().default, 3.0, "{name}");
        }
    }
}
