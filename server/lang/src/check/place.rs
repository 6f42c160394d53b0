//! Checks places, which are the things that can be assigned to, and the statements that change them.

use super::Checker;
use super::expr::negate;
use super::names::Kind;
use super::scope::EventContext;
use super::selector::is_selector;
use super::targeted::who_after;
use super::types::Type;
use crate::catalog::*;
use crate::problem::{Problem, Res, both};
use crate::syntax::{Cursor, Form, Name, Node};

const PLACES: &str =
    "a place is a pool, `base Stat`, a link, a `let`, a keep, a table's row, or `stacks`, `remaining` or `cooldown`";

/// A place as written.
enum PlaceSyntax<'a> {
    Base(Name<'a>),
    Value(Node<'a>),
}

impl<'a> Checker<'a> {
    /// `gain`, `lose` and `set`.
    pub(super) fn change(&mut self, word: Name<'a>, c: &mut Cursor<'a>) -> Res<Action> {
        if word.text == "set" && c.word() == "event" && matches!(c.peek(2), "amount" | "length") {
            return self.set_amount(c).map(Action::Adjust);
        }
        let (written, value) = (self.place_syntax(c)?, c.expr()?);
        let preposition = match word.text {
            "gain" => "to",
            "lose" => "from",
            _ => "on",
        };
        let who = who_after(preposition, c)?;
        let targeted = self.with_it(is_selector(who.as_ref()), |this| this.assignment(word.text, &written, &value));
        if who.is_none()
            && self.scope.holder.is_none()
            && let Some(action) = targeted.as_ref().ok().and_then(without_holder)
        {
            return Ok(action);
        }
        let targeted = targeted?;
        self.with_target(word, who, |_| Ok(targeted))
    }

    /// `event.amount EXPR` or `event.length EXPR`
    fn set_amount(&mut self, c: &mut Cursor<'a>) -> Res<Adjustment> {
        let (field, node) = (c.operand()?, c.expr()?);
        let of = Type::of(&self.value(&field)?);
        if !matches!(self.scope.event_context, EventContext::Before(_)) {
            return Err(self.misplaced(field.span, "setting this", "it belongs in a `before` rule"));
        }
        self.amount_of(&node, of).map(Adjustment::Set)
    }

    fn assignment(&mut self, verb: &str, written: &PlaceSyntax<'a>, node: &Node<'a>) -> Res<TargetedAction> {
        let (place, of) = match self.place(written) {
            Ok(place) => place,
            Err(problem) => return both(Err(problem), self.value(node)).map(|(targeted, _)| targeted),
        };
        if verb == "set" {
            return Ok(TargetedAction::Set(place, self.value_of(node, of)?));
        }
        if !matches!(of, Type::Number | Type::Duration) {
            let problem = Problem::new(node.span, format!("`{verb}` cannot change what holds {}", of.noun()));
            return Err(problem.help("use `set`"));
        }
        let amount = self.amount_of(node, of)?;
        if let Place::Pool(pool) = place {
            self.note_share(Some(pool), node);
        }
        Ok(TargetedAction::Gain(place, if verb == "lose" { negate(amount) } else { amount }))
    }

    /// Reads what follows `absorb into`.
    pub(super) fn absorb_place(&mut self, c: &mut Cursor<'a>) -> Res<Place> {
        let span = c.span();
        match self.place_syntax(c).and_then(|written| self.place(&written))? {
            (place, Type::Number) => Ok(place),
            (_, of) => {
                Problem::new(span, format!("a hit is absorbed into a number, but this holds {}", of.noun())).into()
            }
        }
    }

    /// A parenthesis after a pool's name opens the amount, not a call.
    fn place_syntax(&self, c: &mut Cursor<'a>) -> Res<PlaceSyntax<'a>> {
        let word = c.word();
        let declared = self.scope.locals.has(word) || self.member(word).is_some();
        if c.is_word(1) && (!declared || self.names.find::<StatId>(c.peek(1)).is_some()) && c.eat("base") {
            return Ok(PlaceSyntax::Base(c.take()));
        }
        let compound = c.peek(1) == "." || c.peek(1) == "(" && !declared && self.is_place_function(word);
        if compound { c.operand() } else { c.bare("a place, such as a pool") }.map(PlaceSyntax::Value)
    }

    fn is_place_function(&self, word: &'a str) -> bool {
        matches!(word, "stacks" | "remaining" | "cooldown" | "cast" | "base")
            || self.names.find::<TableId>(word).is_some()
    }

    /// Resolves a stat that has no formula, so that its base can be set.
    pub(super) fn plain_stat(&self, name: Name<'a>) -> Res<StatId> {
        let stat = self.id::<StatId>(name)?;
        if self.catalog.stats[stat].formula.is_some() {
            let problem = Problem::new(name.span, format!("`{}` is a formula, so it takes no base", name.text));
            return Err(problem.help("change what its formula reads, or use an effect's modifier"));
        }
        Ok(stat)
    }

    fn place(&mut self, written: &PlaceSyntax<'a>) -> Res<(Place, Type)> {
        let node = match written {
            PlaceSyntax::Base(name) => return Ok((Place::Base(self.plain_stat(*name)?), Type::Number)),
            PlaceSyntax::Value(node) => node,
        };
        if let Some(name) = node.name().filter(|name| !self.scope.locals.has(name.text)) {
            return self.named_place(name);
        }
        let value = self.value(node)?;
        let of = Type::of(&value);
        as_place(value).map(|place| (place, of)).ok_or_else(|| {
            let help = "to change someone else's, name them at the end, as in `gain Pool 5 to target`";
            let problem = Problem::new(node.span, "this cannot be changed");
            problem.help(if matches!(node.form, Form::Field(..)) { help } else { PLACES })
        })
    }

    fn named_place(&self, name: Name<'a>) -> Res<(Place, Type)> {
        let Name { text, span } = name;
        let keeps = self.scope.interface.map(|interface| &self.interfaces[interface].keeps);
        if let Some(pool) = self.names.find(text) {
            Ok((Place::Pool(pool), Type::Number))
        } else if let Some(link) = self.names.find(text) {
            Ok((Place::Link(link), Type::Entity))
        } else if self.names.find::<StatId>(text).is_some() {
            let problem = Problem::new(span, format!("`{text}` is a stat, and only its base can be changed"));
            Err(problem.help(format!("write `base {text}`")).fix(span, format!("base {text}")))
        } else if keeps.is_some_and(|keeps| keeps.position(text).is_some()) {
            Problem::new(span, format!("`{text}` is a keep"))
                .help(format!("write `self.{text}`"))
                .fix(span, format!("self.{text}"))
                .into()
        } else {
            let locals = self.scope.locals.names().iter().copied();
            Err(self.names.unknown(name, "place", &[Kind::Pool, Kind::Link], locals).help(PLACES))
        }
    }
}

pub(super) fn as_place(value: Expr) -> Option<Place> {
    let form = match value {
        Expr::Number(num) | Expr::Duration(num) | Expr::Name(num) => match num {
            Num::Generic(form) => form,
            Num::OwnStacks => return Some(Place::OwnStacks),
            Num::Stacks(instances) => return Some(Place::Stacks(instances)),
            Num::Remaining(instances) => return Some(Place::Remaining(instances)),
            Num::Cooldown(who, ability) => return Some(Place::Cooldown(who, ability)),
            Num::Row(table, holder, other) => return Some(Place::Row(table, holder, other)),
            _ => return None,
        },
        Expr::Truth(Cond::Generic(form))
        | Expr::Entity(Ent::Generic(form))
        | Expr::Point(Point::Generic(form))
        | Expr::Ability(AbilityExpr::Generic(form))
        | Expr::Dice(Dice::Generic(form)) => form,
        _ => return None,
    };
    match *form {
        Generic::Local(slot) => Some(Place::Local(slot)),
        Generic::Keep(keep) => Some(Place::Keep(keep)),
        Generic::CastKeep(caster, name) => Some(Place::CastKeep(caster, name)),
        _ => None,
    }
}

/// Where there is no holder, a change to a place that names its own owner still needs no WHO.
fn without_holder(targeted: &TargetedAction) -> Option<Action> {
    let owner = match targeted {
        TargetedAction::Set(Place::Local(slot), value) => return Some(Action::Let(*slot, value.clone())),
        TargetedAction::Gain(Place::Local(slot), amount) => {
            let current = Num::Generic(Generic::Local(*slot).into());
            return Some(Action::Let(
                *slot,
                Expr::Number(Num::Binary(Binary::Add, current.into(), amount.clone().into())),
            ));
        }
        TargetedAction::Set(place, _) | TargetedAction::Gain(place, _) => match place {
            Place::CastKeep(owner, _) | Place::Cooldown(owner, _) | Place::Row(_, owner, _) => owner,
            Place::Stacks(instances) | Place::Remaining(instances) => &instances.holder,
            Place::Pool(_) | Place::Base(_) | Place::Link(_) | Place::Local(_) | Place::Keep(_) | Place::OwnStacks => {
                return None;
            }
        },
        _ => return None,
    };
    Some(Action::To(Who::One(owner.clone()), targeted.clone()))
}
