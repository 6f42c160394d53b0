//! What follows a dot: the parts of an entity, a point, `self`, `event` and `cast(E)`.

use super::Checker;
use super::names::Kind;
use super::scope::{EventContext, SelfAccess};
use super::types::Type;
use crate::Span;
use crate::catalog::*;
use crate::problem::{Problem, Res};
use crate::syntax::{Form, Name, Node};

const AXES: [&str; 3] = ["x", "y", "z"];
pub(super) const SELF_FIELDS: [&str; 3] = ["beats", "stacks", "elapsed"];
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
            Form::Name("self") => self.self_field(field, span),
            Form::Name("event") => self.event_field(field, span),
            Form::Call(Name { text: "cast", .. }, arguments) if self.names.index(Kind::Sheet, "cast").is_none() => {
                match arguments.as_slice() {
                    [caster] => self.entity(caster).and_then(|caster| self.cast_keep(caster, field)),
                    _ => Problem::new(owner.span, "`cast` takes one entity").help("write `cast(E).NAME`").into(),
                }
            }
            Form::Call(name, arguments) if self.names.index(Kind::Sheet, name.text).is_some() => {
                self.cell(*name, arguments, Some(field), owner.span)
            }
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

    fn part_of(&self, value: Expr, owner: &Node<'a>, field: Name<'a>) -> Res<Expr> {
        let axis = AXES.iter().position(|axis| *axis == field.text);
        let coordinate = |point: Point, axis| Expr::Number(Num::Coordinate(point.into(), axis as u8));
        match (value, self.member(field.text), axis) {
            (Expr::Entity(who), Some(read), _) => Ok(read(who)),
            (Expr::Entity(who), ..) if field.text == "dead" => Ok(Expr::Truth(Cond::Dead(who))),
            (Expr::Entity(who), ..) if field.text == "radius" => Ok(Expr::Number(Num::Radius(who))),
            (Expr::Entity(who), ..) if field.text == "facing" => Ok(Expr::Number(Num::Facing(who))),
            (Expr::Entity(who), _, Some(axis)) => Ok(coordinate(Point::Of(who), axis)),
            (Expr::Point(point), _, Some(axis)) => Ok(coordinate(point, axis)),
            (Expr::Entity(_), ..) => {
                let kinds = [Kind::Stat, Kind::Pool, Kind::Link];
                Err(self.names.unknown(field, "stat, pool or link", &kinds, ["dead", "radius", "facing"]))
            }
            (other, ..) => Err(self.mismatch(owner, Type::Entity, Type::of(&other))),
        }
    }

    fn self_field(&mut self, field: Name<'a>, span: Span) -> Res<Expr> {
        let self_access = self.scope.self_access;
        let Some(index) = self.scope.interface.filter(|_| self_access != SelfAccess::Nothing) else {
            return Err(self.misplaced(span, "`self`", "`self` is an effect that is held, or a cast that has started"));
        };
        let interface = &self.interfaces[index];
        if let Some(keep) = self.keep_position(index, field.text) {
            return Ok(self.keep_type(index, keep)?.wrap(Generic::Keep(keep as u32)));
        }
        let (legal, value, help) = match field.text {
            "stacks" => (interface.is_effect(), Expr::Number(Num::OwnStacks), "only an effect has stacks"),
            "elapsed" => (
                self_access > SelfAccess::Keeps,
                Expr::Duration(Num::Elapsed),
                "only keeps can be read from `self` here",
            ),
            "beats" => {
                (self_access > SelfAccess::Keeps, Expr::Number(Num::Beats), "only keeps can be read from `self` here")
            }
            "share" => (
                self_access == SelfAccess::Periodic,
                Expr::Number(Num::Share),
                "it is known only in an `every` section",
            ),
            _ => return Err(self.names.unknown(field, "keep", &[], interface.keeps.names().chain(SELF_FIELDS))),
        };
        if legal { Ok(value) } else { Err(self.misplaced(span, &format!("`self.{}`", field.text), help)) }
    }

    fn event_field(&self, field: Name<'a>, span: Span) -> Res<Expr> {
        let event_context = self.scope.event_context;
        let known = || EVENT_FIELDS.into_iter().filter(move |part| event_part(event_context, part).is_some());
        if !EVENT_FIELDS.contains(&field.text) {
            let problem = Problem::new(field.span, format!("no event has a part named `{}`", field.text));
            return Err(problem.suggest(field.text, known()));
        }
        event_part(event_context, field.text).ok_or_else(|| {
            let help = match event_context {
                EventContext::Nothing => {
                    "only `before` and `after` rules, `on remove` and `on stop` have an event".into()
                }
                _ => format!("this event has: {}", Vec::from_iter(known()).join(", ")),
            };
            self.misplaced(span, &format!("`event.{}`", field.text), &help)
        })
    }
}

fn event_part(event_context: EventContext, part: &str) -> Option<Expr> {
    use EventKind::*;
    let (EventContext::Before(kind) | EventContext::After(kind) | EventContext::Ending(kind)) = event_context else {
        return None;
    };
    let (before, is_rule) = (event_context == EventContext::Before(kind), event_context != EventContext::Ending(kind));
    let number = |which| Expr::Number(Num::Event(which));
    let flag = |which| Expr::Truth(Cond::Event(which));
    Some(match (part, kind) {
        ("source", _) if is_rule => Expr::Entity(Ent::EventSource),
        ("target", _) if is_rule => Expr::Entity(Ent::EventTarget),
        ("by", Removed | Stopped) => Expr::Entity(Ent::EventBy),
        ("ability", Damage | Heal | Started | Finished | Stopped | Struck) if is_rule => {
            Expr::Ability(AbilityExpr::Event)
        }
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
