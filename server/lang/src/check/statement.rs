//! Checks one-line statements: their `as` and `when` clauses, `let`, and the statements that have no target.

use super::Checker;
use super::expr::point_of;
use super::keywords::{
    ABILITY_PROPERTIES, EFFECT_PROPERTIES, HEADERS, Keywords, PLAY_STEPS, STATEMENTS, STATEMENTS_WITH_RESULT,
};
use super::names::Kind;
use super::scope::{EventContext, SelfAccess};
use super::types::Type;
use crate::Span;
use crate::catalog::*;
use crate::problem::{CURSOR, Problem, Res, all, both};
use crate::syntax::{Cursor, Name, Node};

/// `Archetype [with link = E | Stat = EXPR, ...] [at P]`, not yet checked.
pub(super) struct SpawnSyntax<'a> {
    archetype: Node<'a>,
    assignments: Assignments<'a>,
    at: Option<Node<'a>>,
}

impl<'a> SpawnSyntax<'a> {
    pub fn read(c: &mut Cursor<'a>) -> Res<Self> {
        let archetype = c.reference("an archetype")?;
        let (at, assignments) = at_and_with(c)?;
        Ok(Self { archetype, assignments, at })
    }

    /// Returns the span at which a link is given `name` as its whole value.
    pub fn link_to(&self, name: &str) -> Option<Span> {
        self.assignments.iter().filter_map(|(_, node)| node.name()).find(|to| to.text == name).map(|to| to.span)
    }
}

pub(super) type Assignments<'a> = Vec<(Name<'a>, Node<'a>)>;

/// `[at P] [with name = EXPR, ...]`, in either order.
fn at_and_with<'a>(c: &mut Cursor<'a>) -> Res<(Option<Node<'a>>, Assignments<'a>)> {
    let (at, assignments) = (c.after("at", Cursor::position)?, assignments(c)?);
    Ok((if at.is_none() { c.after("at", Cursor::position)? } else { at }, assignments))
}

/// `[with name = EXPR, ...]`
pub(super) fn assignments<'a>(c: &mut Cursor<'a>) -> Res<Assignments<'a>> {
    let mut assignments = Assignments::new();
    let mut seen = std::collections::HashSet::new();
    while c.eat(if assignments.is_empty() { "with" } else { "," }) {
        let name = c.name("a name")?;
        if !seen.insert(name.text) {
            return Problem::new(name.span, format!("`{}` is given twice", name.text)).into();
        }
        assignments.push((name, c.expect("=").and_then(|()| c.expr())?));
    }
    Ok(assignments)
}

impl<'a> Checker<'a> {
    /// Whether the line starts with one of these keywords, and does not call a define of the same name.
    pub(super) fn starts_with(&self, line: &Cursor<'a>, keywords: &Keywords) -> bool {
        keywords.matches(line.word(), self.defines.is_statement(line.word()))
    }

    pub(super) fn is_statement(&self, c: &Cursor<'a>) -> bool {
        self.starts_with(c, &STATEMENTS) || self.names.index(Kind::Define, c.word()).is_some()
    }

    pub(super) fn statement(&mut self, c: &mut Cursor<'a>) -> Res<Statement> {
        if !self.is_statement(c) {
            return Err(self.unknown_statement(c));
        }
        if c.word() != "let" {
            return self.with_clauses(c, Self::action);
        }
        let span = c.span();
        c.skip();
        let name = c.name("a name")?;
        let assigned = c.expect("=");
        if let Some(of) = self.result_type(c.word()) {
            let statement = assigned.and_then(|()| self.with_clauses(c, Self::action));
            return both(statement, self.bind(name, Some(of))).and_then(|(statement, slot)| match statement.action {
                Action::RemoveSelf => Problem::new(span, "`remove self` has no result").into(),
                _ => Ok(Statement { result: Some(slot), span, ..statement }),
            });
        }
        let statement = assigned.and_then(|()| self.let_value(c));
        let of = statement.as_ref().ok().and_then(|statement| match &statement.action {
            Action::Let(_, value) => Some(Type::of(value)),
            _ => None,
        });
        let (mut statement, slot) = both(statement, self.bind(name, of))?;
        if let Action::Let(place, value) = &mut statement.action {
            *place = slot;
            self.note_origin(slot, value);
        }
        Ok(Statement { span, ..statement })
    }

    /// The type of the result, if `word` starts a statement that has one and is not a value's name.
    fn result_type(&self, word: &'a str) -> Option<Type> {
        let is_declared = self.names.kind_of(word).is_some();
        (STATEMENTS_WITH_RESULT.matches(word, is_declared) && !self.is_value(word)).then_some(match word {
            "deal" | "heal" => Type::Number,
            "spawn" => Type::Entity,
            _ => Type::Truth,
        })
    }

    /// Checks the value of a `let`, which is given its slot afterwards.
    fn let_value(&mut self, c: &mut Cursor<'a>) -> Res<Statement> {
        if let Some(when) = c.split_off("when") {
            return Problem::new(when.span(), "`let` takes no `when`").help("write `if(condition, a, b)`").into();
        }
        self.with_clauses(c, |this, c| Ok(Action::Let(0, this.value(&c.only(Cursor::expr)?)?)))
    }

    pub(super) fn is_value(&self, word: &'a str) -> bool {
        self.scope.locals.has(word)
            || self.choice(word).is_some()
            || self.member(word).is_some()
            || self.names.index(Kind::Define, word).is_some()
    }

    /// Cuts `when EXPR` off the end of a line.
    pub(super) fn condition(&mut self, c: &mut Cursor<'a>) -> Res<Option<Cond>> {
        c.split_off("when").map(|mut c| self.truth(&c.only(Cursor::expr)?)).transpose()
    }

    /// `ACTION [as E] [when EXPR]`
    fn with_clauses(
        &mut self,
        c: &mut Cursor<'a>,
        read: fn(&mut Self, &mut Cursor<'a>) -> Res<Action>,
    ) -> Res<Statement> {
        let span = c.span();
        let when = c.split_off("when");
        let written_source = c.split_off("as").map(|mut c| c.only(Cursor::expr)).transpose()?;
        let source = self.with_it(true, |this| this.optional(written_source.as_ref(), Self::entity))?;
        let outer = self.scope.holder.clone();
        self.scope.holder = outer.clone().or_else(|| source.clone().filter(is_fixed));
        let when = when.map(|mut c| self.truth(&c.only(Cursor::expr)?)).transpose();
        let action = c.only(|c| read(self, c));
        self.scope.holder = outer;
        let (action, when) = both(action, when)?;
        // Only now is it known whether there is an `it` for the source to read.
        if !matches!(action, Action::To(Who::Selected(_), _)) {
            self.optional(written_source.as_ref(), Self::entity)?;
        }
        if source.is_some() && matches!(action, Action::Call(_)) {
            return Problem::new(span, "a define takes no `as`").help("pass the source as an argument").into();
        }
        Ok(Statement { action, source, when, result: None, span })
    }

    fn action(&mut self, c: &mut Cursor<'a>) -> Res<Action> {
        if !self.starts_with(c, &STATEMENTS)
            && let Some(define) = self.names.index(Kind::Define, c.word())
        {
            let word = c.word();
            return self.use_statement_define(define, c).map_err(|problem| match STATEMENTS.contains(word) {
                true => problem.help(format!("the catalog's define `{word}` hides the built-in statement")),
                false => problem,
            });
        }
        let word = c.take();
        match word.text {
            "if" | "else" | "end" | "for" | "repeat" | "return"
                if self.scope.in_play && self.scope.block_depth == 0 =>
            {
                Err(self.misplaced(
                    word.span,
                    &format!("`{}`", word.text),
                    "each step is one line, and all of them run",
                ))
            }
            "return" => Ok(Action::Return),
            "finish" => self.own_cast(word).map(|()| Action::Finish),
            "fail" => self.own_cast(word).and_then(|()| Ok(Action::Fail(c.text("a reason in quotes")?.into()))),
            "remove" if c.word() == "self" && c.size() == 1 => self.remove_self(c.take()),
            "scale" | "add" | "tag" | "absorb" | "cancel" => self.adjustment(word, c).map(Action::Adjust),
            "act" | "plan" => {
                self.holder(word.span, "say who does it, with `as` and a name")?;
                self.ability_use(c).map(Box::new).map(if word.text == "act" { Action::Act } else { Action::Plan })
            }
            "spawn" => self.spawn(c),
            "launch" => self.launch(word, c),
            "open" | "close" => Ok(Action::Door { door: self.read_id(c)?, opens: word.text == "open" }),
            "cue" => {
                let cue = self.cue(c.name("a name for the cue")?, true);
                Ok(Action::Cue(cue, c.after("at", |c| self.position(&c.position()?))?))
            }
            _ => self.targeted_statement(word, c),
        }
    }

    /// Builds the error for a line that starts with no known word. The rest of its section is then checked leniently.
    pub(super) fn unknown_statement(&mut self, c: &Cursor<'a>) -> Problem {
        if c.word() == CURSOR {
            return self.first_words_that_fit(c.here());
        }
        self.scope.lenient = true;
        if c.is_word(1) && !self.is_value(c.peek(1)) && self.context_value(c.peek(1)).is_none() {
            self.names.broken.insert(c.peek(1));
        }
        if !c.is_word(0) {
            return c.unexpected("a statement");
        }
        let name = Name { text: c.word(), span: c.here() };
        let (noun, properties, other) =
            match self.scope.interface.map(|interface| self.interfaces[interface].is_effect()) {
                Some(true) => ("property or statement", EFFECT_PROPERTIES.all(), ABILITY_PROPERTIES.all()),
                Some(false) => ("property or statement", ABILITY_PROPERTIES.all(), EFFECT_PROPERTIES.all()),
                None if self.scope.in_play => ("step", PLAY_STEPS.all(), Vec::new()),
                None => ("statement", Vec::new(), Vec::new()),
            };
        if other.contains(&name.text) && !properties.contains(&name.text) {
            let owner = if EFFECT_PROPERTIES.contains(name.text) { "an effect" } else { "an ability" };
            return Problem::new(name.span, format!("only {owner} has `{}`", name.text));
        }
        if c.peek(1) == "=" && self.scope.locals.has(name.text) {
            return Problem::new(c.span(), "this is not a statement").help(format!("write `set {} ...`", name.text));
        }
        let words = [STATEMENTS.all(), properties, HEADERS.all()].concat();
        self.names.unknown(name, noun, &[Kind::Define], words)
    }

    fn own_cast(&self, word: Name) -> Res<()> {
        if self.scope.self_access >= SelfAccess::Running
            && self.scope.interface.is_some_and(|interface| !self.interfaces[interface].is_effect())
        {
            return Ok(());
        }
        let help = "it ends an ability's own cast while that runs; `return` leaves a section, and `remove self` ends an effect";
        Err(self.misplaced(word.span, &format!("`{}`", word.text), help))
    }

    fn remove_self(&self, word: Name) -> Res<Action> {
        if self.scope.interface.is_some_and(|interface| self.interfaces[interface].is_effect()) {
            return Ok(Action::RemoveSelf);
        }
        Err(self.misplaced(word.span, "`remove self`", "it ends an effect; a cast ends with `finish` or `fail`"))
    }

    fn adjustment(&mut self, word: Name<'a>, c: &mut Cursor<'a>) -> Res<Adjustment> {
        let of_hit = matches!(self.scope.event_context, EventContext::Before(EventKind::Damage | EventKind::Heal));
        let hits_only = matches!(word.text, "tag" | "absorb");
        let is_legal = match self.scope.event_context {
            EventContext::Before(EventKind::Applied) => !hits_only,
            EventContext::Before(EventKind::Struck) => word.text == "cancel",
            _ => of_hit,
        };
        if !is_legal {
            let help = if hits_only || self.scope.event_context == EventContext::Before(EventKind::Struck) {
                "it belongs in `before Damage` or `before Heal`"
            } else {
                "it belongs in a `before` rule"
            };
            return Err(self.misplaced(word.span, &format!("`{}`", word.text), help));
        }
        Ok(match word.text {
            "scale" => Adjustment::Scale(self.number(&c.expr()?)?),
            "add" => {
                let node = c.expr()?;
                self.note_percentage(self.catalog.damage.map(Quantity::Pool), word.span, &node, "scale");
                Adjustment::Add(self.amount_of(&node, if of_hit { Type::Number } else { Type::Duration })?)
            }
            "tag" => Adjustment::Tag(self.read_reference(c)?),
            "absorb" => Adjustment::Absorb(c.expect("into").and_then(|()| self.absorb_place(c))?),
            _ => Adjustment::Cancel,
        })
    }

    /// `Ability [at E|P] [with name = EXPR, ...]`
    pub(super) fn ability_use(&mut self, c: &mut Cursor<'a>) -> Res<Use> {
        let node = c.operand()?;
        let (at, assignments) = at_and_with(c)?;
        let (ability, aim) = both(self.ability_value(&node), self.optional(at.as_ref(), Self::aim))?;
        let AbilityExpr::Const(Some(id)) = ability else {
            return match assignments.first() {
                Some((name, _)) => Problem::new(name.span, "`with` needs an ability that is named outright").into(),
                None => Ok(Use { ability, aim, choices: Vec::new() }),
            };
        };
        let interface = &self.interfaces[id.index()];
        let aim = match aim {
            Some(Aim::Entity(who)) if interface.target == Some(Targeting::Point) => Some(Aim::Point(Point::Of(who))),
            aim => aim,
        };
        let (takes, noun) = (interface.takes.clone(), format!("choice of `{}`", interface.name.text));
        let mut choices = vec![None; takes.len()];
        all(assignments.iter().map(|(name, node)| {
            let position = takes.iter().position(|(taken, _)| *taken == name.text);
            let position =
                position.ok_or_else(|| self.names.unknown(*name, &noun, &[], takes.iter().map(|(n, _)| *n)))?;
            self.names.references.add(name.text, takes[position].0, "choice");
            choices[position] = Some(self.value_of(node, takes[position].1)?);
            Ok(())
        }))?;
        Ok(Use { ability, aim, choices })
    }

    fn aim(&mut self, node: &Node<'a>) -> Res<Aim> {
        match self.value(node)? {
            Expr::Entity(who) => Ok(Aim::Entity(who)),
            Expr::Point(point) => Ok(Aim::Point(point)),
            Expr::Number(x) => Ok(Aim::Point(point_of(vec![x]))),
            other => Err(self.mismatch(node, Type::Entity, Type::of(&other))),
        }
    }

    /// `named` runs after the position is checked and before the links are, so that only the links can read the new
    /// entity's name.
    pub(super) fn spawn_spec(&mut self, syntax: &SpawnSyntax<'a>, named: impl FnOnce(&mut Self)) -> Res<SpawnSpec> {
        let at = self.optional(syntax.at.as_ref(), Self::position);
        named(self);
        let (mut links, mut bases) = (Vec::new(), Vec::new());
        let assigned = all(syntax.assignments.iter().map(|(name, node)| match self.names.find::<StatId>(name.text) {
            Some(_) => both(self.plain_stat(*name), self.number(node)).map(|base| bases.push(base)),
            None => {
                let kinds = [Kind::Link, Kind::Stat];
                let link =
                    self.names.find(name.text).ok_or_else(|| self.names.unknown(*name, "link or stat", &kinds, []));
                link.and_then(|link| self.entity(node).map(|to| links.push((link, to))))
            }
        }));
        let (archetype, (_, at)) = both(self.reference(&syntax.archetype), both(assigned, at))?;
        Ok(SpawnSpec { archetype, links, bases, at })
    }

    fn spawn(&mut self, c: &mut Cursor<'a>) -> Res<Action> {
        let (syntax, length) = (SpawnSyntax::read(c)?, c.after("for", Cursor::expr)?);
        let (mut spec, length) =
            both(self.spawn_spec(&syntax, |_| {}), self.optional(length.as_ref(), Self::duration))?;
        // With no place and no holder, it is made at the origin.
        if spec.at.is_none() {
            spec.at = self.scope.holder.clone().filter(|it| !matches!(it, Ent::Holder | Ent::None)).map(Point::Of);
        }
        self.catalog.spawns = true;
        Ok(Action::Spawn(spec.into(), length))
    }
}

/// Whether reading it again gives the same entity, so that it can stand in for a holder.
fn is_fixed(entity: &Ent) -> bool {
    match entity {
        Ent::Named(_) => true,
        Ent::Generic(form) => matches!(**form, Generic::Local(_)),
        Ent::Link(owner, _) => matches!(**owner, Ent::Named(_) | Ent::Generic(_)) && is_fixed(owner),
        Ent::Seat(_, number) => matches!(**number, Num::Const(_)),
        _ => false,
    }
}
