//! What follows a dot: the parts of an entity, a point, `self`, `event` and `cast(E)`.

use super::Checker;
use super::names::Kind;
use super::scope::{Hearing, Own};
use super::types::Type;
use crate::Span;
use crate::catalog::*;
use crate::problem::{Problem, Res};
use crate::syntax::{Form, Name, Node};

const AXES: [&str; 3] = ["x", "y", "z"];
pub(super) const OWN_FIELDS: [&str; 3] = ["beats", "stacks", "elapsed"];
const EVENT_FIELDS: [&str; 15] = [
    "source",
    "target",
    "by",
    "ability",
    "raw",
    "amount",
    "absorbed",
    "landed",
    "over",
    "length",
    "triggered",
    "expired",
    "removed",
    "died",
    "interrupted",
];

impl<'a> Checker<'a> {
    pub(super) fn field(&mut self, owner: &Node<'a>, field: Name<'a>, span: Span) -> Res<Expr> {
        match &owner.form {
            Form::Name("self") => self.own_field(field, span),
            Form::Name("event") => self.event_field(field, span),
            Form::Call(Name { text: "cast", .. }, arguments) => match arguments.as_slice() {
                [caster] => self.entity(caster).and_then(|caster| self.cast_keep(caster, field)),
                _ => Problem::new(owner.span, "`cast` takes one entity").help("write `cast(E).NAME`").into(),
            },
            _ => self.value(owner).and_then(|value| self.part_of(value, owner, field)),
        }
    }

    /// Returns a function that reads the stat, pool or link of this name from an entity.
    pub(super) fn member(&self, name: &'a str) -> Option<Box<dyn FnOnce(Ent) -> Expr>> {
        if let Some(stat) = self.names.find(name) {
            return Some(Box::new(move |who| Expr::Number(Num::Stat(who, stat))));
        }
        if let Some(pool) = self.names.find(name) {
            return Some(Box::new(move |who| Expr::Number(Num::Pool(who, pool))));
        }
        let link = self.names.find(name)?;
        Some(Box::new(move |who| Expr::Entity(Ent::Link(who.into(), link))))
    }

    fn part_of(&self, value: Expr, owner: &Node, field: Name<'a>) -> Res<Expr> {
        let axis = AXES.iter().position(|axis| *axis == field.text);
        let coordinate = |point: Point, axis| Expr::Number(Num::Coordinate(point.into(), axis as u8));
        match (value, self.member(field.text), axis) {
            (Expr::Entity(who), Some(read), _) => Ok(read(who)),
            (Expr::Entity(who), ..) if field.text == "dead" => Ok(Expr::Truth(Cond::Dead(who))),
            (Expr::Entity(who), ..) if field.text == "radius" => Ok(Expr::Number(Num::Radius(who))),
            (Expr::Entity(who), _, Some(axis)) => Ok(coordinate(Point::Of(who), axis)),
            (Expr::Point(point), _, Some(axis)) => Ok(coordinate(point, axis)),
            (Expr::Entity(_), ..) => {
                let kinds = [Kind::Stat, Kind::Pool, Kind::Link];
                Err(self.names.unknown(field, "stat, pool or link", &kinds, ["dead", "radius"]))
            }
            (other, ..) => Err(self.mismatch(owner, Type::Entity, Type::of(&other))),
        }
    }

    fn own_field(&mut self, field: Name<'a>, span: Span) -> Res<Expr> {
        let own = self.scope.own;
        let Some(index) = self.scope.shape.filter(|_| own != Own::Nothing) else {
            return Err(self.misplaced(span, "`self`", "`self` is an effect that is held, or a cast that has started"));
        };
        let shape = &self.shapes[index];
        if let Some(keep) = shape.keeps.position(field.text) {
            return Ok(self.keep_type(index, keep)?.wrap(Generic::Keep(keep as u32)));
        }
        let (legal, value, help) = match field.text {
            "stacks" => (shape.is_effect(), Expr::Number(Num::OwnStacks), "only an effect has stacks"),
            "elapsed" => (own > Own::Keeps, Expr::Duration(Num::Elapsed), "only keeps can be read from `self` here"),
            "beats" => (own > Own::Keeps, Expr::Number(Num::Beats), "only keeps can be read from `self` here"),
            "share" => (own == Own::Beating, Expr::Number(Num::Share), "it is known only in an `every` section"),
            _ => return Err(self.names.unknown(field, "keep", &[], shape.keeps.names().chain(OWN_FIELDS))),
        };
        if legal { Ok(value) } else { Err(self.misplaced(span, &format!("`self.{}`", field.text), help)) }
    }

    fn event_field(&self, field: Name<'a>, span: Span) -> Res<Expr> {
        if !EVENT_FIELDS.contains(&field.text) {
            let problem = Problem::new(field.span, format!("no event has a part named `{}`", field.text));
            return Err(problem.suggest(field.text, EVENT_FIELDS));
        }
        let hearing = self.scope.hearing;
        event_part(hearing, field.text).ok_or_else(|| {
            let known: Vec<_> = EVENT_FIELDS.into_iter().filter(|part| event_part(hearing, part).is_some()).collect();
            let help = match hearing {
                Hearing::Nothing => "only `before` and `after` rules, `on remove` and `on stop` have an event".into(),
                _ => format!("this event has: {}", known.join(", ")),
            };
            self.misplaced(span, &format!("`event.{}`", field.text), &help)
        })
    }
}

fn event_part(hearing: Hearing, part: &str) -> Option<Expr> {
    use EventKind::*;
    let (Hearing::Before(kind) | Hearing::After(kind) | Hearing::Own(kind)) = hearing else { return None };
    let (before, heard) = (hearing == Hearing::Before(kind), hearing != Hearing::Own(kind));
    let number = |which| Expr::Number(Num::Event(which));
    let flag = |which| Expr::Truth(Cond::Event(which));
    Some(match (part, kind) {
        ("source", _) if heard => Expr::Entity(Ent::EventSource),
        ("target", _) if heard => Expr::Entity(Ent::EventTarget),
        ("by", Removed | Stopped) => Expr::Entity(Ent::EventBy),
        ("ability", Damage | Heal | Started | Finished | Stopped) if heard => Expr::Ability(AbilityExpr::Event),
        ("raw", Damage | Heal) => number(EventNumber::Raw),
        ("amount", Damage | Heal) => number(EventNumber::Amount),
        ("absorbed", Damage | Heal) => number(EventNumber::Absorbed),
        ("landed", Damage | Heal) if !before => number(EventNumber::Landed),
        ("over", Damage | Heal) if !before => number(EventNumber::Over),
        ("length", Applied) if before => Expr::Duration(Num::Event(EventNumber::Amount)),
        ("triggered", Damage | Heal) => flag(EventFlag::Triggered),
        ("expired", Removed) => flag(EventFlag::Expired),
        ("removed", Removed) => flag(EventFlag::Removed),
        ("died", Removed | Stopped) => flag(EventFlag::Died),
        ("interrupted", Stopped) => flag(EventFlag::Interrupted),
        _ => return None,
    })
}
