//! What may be read and done in each place of a catalog.

use std::collections::HashMap;

use super::Checker;
use super::dependency::Dependency;
use super::names::unreserved;
use super::sheets::Cells;
use super::types::Type;
use crate::Span;
use crate::catalog::*;
use crate::problem::{Problem, Res};
use crate::syntax::{Cursor, Name, Node};

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Reads {
    #[default]
    Anything,
    /// Only the holder's stats and bases may be read.
    Stats,
    /// The effect instance's stacks and keeps may be read too.
    Modifier,
}

/// Which parts of `self` may be read. Each level allows all that the earlier ones do.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub(super) enum SelfAccess {
    #[default]
    Nothing,
    Keeps,
    /// An instance or a cast that is ending.
    Ending,
    Running,
    Periodic,
}

/// The event that `event` refers to, if any.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum EventContext {
    #[default]
    Nothing,
    Before(EventKind),
    After(EventKind),
    /// In `on remove` and `on stop`, only the reason and who caused it are known.
    Ending(EventKind),
}

#[derive(Default)]
pub(super) struct Scope<'a> {
    /// A description of this scope, which follows "in" in a message.
    pub place: &'static str,
    pub holder: Option<Ent>,
    /// The effect or ability that this is a part of.
    pub interface: Option<usize>,
    pub self_access: SelfAccess,
    /// How many of the ability's `takes` may be read.
    pub choices: usize,
    pub event_context: EventContext,
    pub reads: Reads,
    pub forbids_randomness: bool,
    /// It is a condition that the room watches.
    pub watched: bool,
    pub it: bool,
    pub answer: bool,
    /// `target` is whoever a missile or a dash has met, whatever the ability is aimed at.
    pub has_met_target: bool,
    pub in_play: bool,
    /// An earlier error left the context unknown, so nothing is reported as out of place.
    pub lenient: bool,
    pub locals: Locals<'a>,
    pub slots: Slot,
    /// For each local that holds a name from a sheet: that sheet, and the cells.
    pub origins: HashMap<Slot, (usize, Cells)>,
    pub expression_depth: usize,
    pub block_depth: usize,
    pub used: Usage,
}

/// What the expressions and statements of a scope have used so far.
#[derive(Default)]
pub(super) struct Usage {
    pub stats: Vec<Derived>,
    pub timed: bool,
    pub deals: bool,
    pub heals: bool,
}

impl Scope<'_> {
    pub fn holderless(place: &'static str) -> Self {
        Self { place, ..Self::default() }
    }

    pub fn held(place: &'static str) -> Self {
        Self { holder: Some(Ent::Holder), ..Self::holderless(place) }
    }

    pub fn formula(place: &'static str) -> Self {
        Self { reads: Reads::Stats, ..Self::held(place).without_randomness() }
    }

    pub fn part(interface: usize, self_access: SelfAccess, place: &'static str) -> Self {
        Self { interface: Some(interface), self_access, choices: MAX_CHOICES, ..Self::held(place) }
    }

    /// Returns this scope with random numbers forbidden.
    pub fn without_randomness(self) -> Self {
        Self { forbids_randomness: true, ..self }
    }

    pub fn slot(&mut self) -> Slot {
        self.slots += 1;
        self.slots - 1
    }
}

/// Each name's value is `None` if its expression had an error.
#[derive(Default)]
pub(super) struct Locals<'a> {
    values: HashMap<&'a str, Vec<(&'a str, Option<Expr>)>>,
    order: Vec<&'a str>,
}

impl<'a> Locals<'a> {
    pub fn bind(&mut self, name: &'a str, value: Option<Expr>) {
        self.values.entry(name).or_default().push((name, value));
        self.order.push(name);
    }

    pub fn has(&self, name: &str) -> bool {
        self.values.get(name).is_some_and(|shadows| !shadows.is_empty())
    }

    pub fn get(&self, name: &str) -> Option<Res<Expr>> {
        Some(self.values.get(name)?.last()?.1.clone().ok_or_else(Problem::reported))
    }

    pub fn names(&self) -> &[&'a str] {
        &self.order
    }

    /// Forgets all but the first `count`.
    pub fn truncate(&mut self, count: usize) {
        for name in self.order.drain(count..) {
            self.values.get_mut(name).and_then(Vec::pop);
        }
    }
}

impl<'a> Checker<'a> {
    /// The error for what cannot be read or done in this scope.
    pub(super) fn misplaced(&self, span: Span, what: &str, help: &str) -> Problem {
        if self.scope.lenient {
            return Problem::reported();
        }
        Problem::new(span, format!("{what} cannot be used in {}", self.scope.place)).help(help)
    }

    /// Returns the holder, for a line that does not say whom it means.
    pub(super) fn holder(&self, span: Span, help: &str) -> Res<Ent> {
        let problem = || Problem::new(span, format!("there is no holder in {}", self.scope.place)).help(help);
        self.scope.holder.clone().ok_or_else(problem)
    }

    pub(super) fn with_it<T>(&mut self, it: bool, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.it;
        self.scope.it |= it;
        let result = read(self);
        self.scope.it = outer;
        result
    }

    /// Reads a local, which counts as a reference to it.
    pub(super) fn local(&self, name: &str) -> Option<Res<Expr>> {
        let (declared, _) = self.scope.locals.values.get(name)?.last()?;
        self.names.references.add(name, declared, "local");
        self.scope.locals.get(name)
    }

    /// Gives `name` a new slot. Its type is `None` after an error.
    pub(super) fn bind(&mut self, name: Name<'a>, of: Option<Type>) -> Res<Slot> {
        if self.context_value(unreserved(name)?.text).is_some() || name.text == "it" {
            let problem = Problem::new(name.span, format!("`{}` already has a meaning here", name.text));
            return Err(problem.help("pick another name"));
        }
        let slot = self.scope.slot();
        self.names.references.declare(name.text, "local");
        self.scope.locals.bind(name.text, of.map(|of| of.wrap(Generic::Local(slot))));
        Ok(slot)
    }

    /// Checks an expression that stands outside any statement, in the current scope.
    pub(super) fn property<T>(
        &mut self,
        node: &Node<'a>,
        read: fn(&mut Self, &Node<'a>) -> Res<T>,
    ) -> Res<Property<T>> {
        Ok(Property { value: read(self, node)?, span: node.span })
    }

    pub(super) fn read_property<T>(
        &mut self,
        c: &mut Cursor<'a>,
        read: fn(&mut Self, &Node<'a>) -> Res<T>,
    ) -> Res<Property<T>> {
        self.property(&c.expr()?, read)
    }

    pub(super) fn optional<T>(
        &mut self,
        node: Option<&Node<'a>>,
        read: fn(&mut Self, &Node<'a>) -> Res<T>,
    ) -> Res<Option<T>> {
        node.map(|node| read(self, node)).transpose()
    }

    /// Checks that this scope may read the outermost node of an expression, and records what that node reads.
    pub(super) fn check_access(&mut self, value: Expr, span: Span) -> Res<Expr> {
        match Dependency::of(&value, &self.catalog) {
            Dependency::OwnStats => {}
            _ if self.scope.reads != Reads::Anything => return Err(self.formula_error(span)),
            Dependency::State => {}
            Dependency::Time => self.scope.used.timed = true,
            Dependency::Random => self.check_randomness(span)?,
        }
        if let Expr::Number(Num::Stat(_, stat)) = value {
            self.scope.used.stats.push(Derived::Value(stat));
        } else if let Expr::Number(Num::Base(_, stat)) = value {
            self.scope.used.stats.push(Derived::Base(stat));
        }
        Ok(value)
    }

    pub(super) fn check_randomness(&self, span: Span) -> Res<()> {
        let help = "it may be read any number of times: draw the number in a statement or a `keep`";
        if self.scope.forbids_randomness { Err(self.misplaced(span, "randomness", help)) } else { Ok(()) }
    }

    fn formula_error(&self, span: Span) -> Problem {
        let text = self.sources.text(span);
        let help = match self.scope.reads {
            Reads::Modifier => format!(
                "a modifier reads only the holder's stats, `self.stacks` and keeps: \
                 take a snapshot with `keep amount = {text}`, and read `self.amount`"
            ),
            _ => "only the holder's stats and bases can be read here".into(),
        };
        self.misplaced(span, &format!("`{text}`"), &help)
    }
}
