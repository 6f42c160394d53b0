//! Expands each use of a `define`, which stands for an expression or for statements.

use std::collections::HashSet;
use std::rc::Rc;

use super::Checker;
use super::calls::check_arity;
use super::constant::{evaluate, evaluate_condition};
use super::keywords::STATEMENTS;
use super::names::unreserved;
use super::scope::{Locals, Scope};
use super::types::Type;
use crate::Span;
use crate::catalog::*;
use crate::limits::{MAX_TOTAL_EXPANSION, MAX_USE_EXPANSION};
use crate::problem::{Problem, Res};
use crate::syntax::{Cursor, Form, Name, Node, Paragraph};

struct Define<'a> {
    name: Name<'a>,
    parameters: Vec<Name<'a>>,
    body: Body<'a>,
    /// The number of tokens in the define.
    size: usize,
}

enum Body<'a> {
    Value(Node<'a>),
    Statements(Vec<Cursor<'a>>),
}

#[derive(Default)]
pub(super) struct Defines<'a> {
    /// An entry is `None` if its define could not be parsed.
    all: Vec<Option<Rc<Define<'a>>>>,
    used: Vec<bool>,
    /// The names of the defines that are made of statements.
    statements: HashSet<&'a str>,
    /// The uses that are being expanded, outermost first.
    open: Vec<Name<'a>>,
    expanded_in_use: usize,
    expanded: usize,
}

impl<'a> Defines<'a> {
    /// Adds the next define, whose name has been taken from the paragraph's head.
    pub fn add(&mut self, name: Name<'a>, paragraph: Paragraph<'a>) -> Res<()> {
        let define = Define::read(name, paragraph).map(Rc::new);
        self.all.push(define.as_ref().ok().cloned());
        self.used.push(false);
        if matches!(define?.body, Body::Statements(_)) {
            self.statements.insert(name.text);
        }
        Ok(())
    }

    pub fn is_statement(&self, name: &str) -> bool {
        self.statements.contains(name)
    }

    pub fn outermost(&self) -> Option<Span> {
        self.open.first().map(|name| name.span)
    }

    pub fn with_origin(&self, problem: Problem) -> Problem {
        match self.open.first() {
            Some(name) => problem.origin(name.span, || format!("`{}` is used", name.text)),
            None => problem,
        }
    }

    pub fn expanded(&self) -> usize {
        self.expanded
    }

    pub fn refund_to(&mut self, expanded: usize) {
        self.expanded = expanded;
    }

    /// The expression of a define that has no arguments.
    pub fn value(&self, index: usize) -> Option<&Node<'a>> {
        let define = self.all[index].as_deref().filter(|define| define.parameters.is_empty())?;
        if let Body::Value(node) = &define.body { Some(node) } else { None }
    }

    /// Charges tokens that a define or an `is` expands to the limit on total expansion.
    pub fn charge(&mut self, tokens: usize, span: Span) -> Res<()> {
        if self.expanded > MAX_TOTAL_EXPANSION {
            return Err(Problem::reported());
        }
        self.expanded += tokens;
        if self.expanded > MAX_TOTAL_EXPANSION {
            let message =
                format!("defines and `is` write out more than {MAX_TOTAL_EXPANSION} words and symbols in all");
            return Problem::new(span, message).into();
        }
        Ok(())
    }

    fn enter(&mut self, define: &Define<'a>, span: Span) -> Res<()> {
        let text = define.name.text;
        if let Some(first) = self.open.iter().position(|open| open.text == text) {
            let cycle: Vec<_> = self.open[first..].iter().map(|open| open.text).chain([text]).collect();
            return Problem::new(span, format!("`{text}` uses itself: {}", cycle.join(" -> "))).into();
        }
        let outermost = self.outermost().unwrap_or(span);
        self.expanded_in_use = define.size + if self.open.is_empty() { 0 } else { self.expanded_in_use };
        if self.expanded_in_use > MAX_USE_EXPANSION {
            let message = format!("this writes out more than {MAX_USE_EXPANSION} words and symbols");
            return Problem::new(outermost, message).into();
        }
        self.charge(define.size, outermost)?;
        self.open.push(Name { text, span });
        Ok(())
    }
}

impl<'a> Define<'a> {
    fn read(name: Name<'a>, Paragraph { head: mut c, body: lines }: Paragraph<'a>) -> Res<Self> {
        let size = c.size() + lines.iter().map(Cursor::size).sum::<usize>();
        let parameters = if c.eat("(") { parameters(&mut c)? } else { Vec::new() };
        let body = match lines.first() {
            Some(line) if c.word() == "=" => {
                return Problem::new(line.span(), "a define with `=` has no indented lines").into();
            }
            Some(_) if STATEMENTS.matches(name.text, true) => {
                return Problem::new(name.span, format!("`{}` is already a statement", name.text)).into();
            }
            Some(_) => c.end().map(|()| Body::Statements(lines))?,
            None => c.expect("=").and_then(|()| c.only(Cursor::expr)).map(Body::Value)?,
        };
        Ok(Self { name, parameters, body, size })
    }
}

fn parameters<'a>(c: &mut Cursor<'a>) -> Res<Vec<Name<'a>>> {
    let mut names = Vec::new();
    let mut seen = HashSet::new();
    while !c.eat(")") {
        if !names.is_empty() {
            c.expect(",")?;
        }
        let name = unreserved(c.name("the name of an argument")?)?;
        if !seen.insert(name.text) {
            return Problem::new(name.span, format!("there are two arguments named `{}`", name.text)).into();
        }
        names.push(name);
    }
    Ok(names)
}

impl<'a> Checker<'a> {
    pub(super) fn use_value_define(&mut self, index: usize, nodes: &[Node<'a>], span: Span) -> Res<Expr> {
        let define = self.define(index, nodes, span)?;
        let Body::Value(body) = &define.body else {
            let problem = Problem::new(span, format!("`{}` is made of statements, and has no value", define.name.text));
            return Err(problem.help("put it on a line of its own"));
        };
        self.with_depth(nodes.len(), span, |this| {
            let (locals, lets) = this.arguments(&define, nodes, inlined);
            let value = this.expand(&define, locals, span, |this| this.value(body))?;
            Ok(lets
                .into_iter()
                .rfold(value, |body, (slot, value)| Type::of(&body).wrap(Generic::Bind { slot, value, body })))
        })
    }

    pub(super) fn use_statement_define(&mut self, index: usize, c: &mut Cursor<'a>) -> Res<Action> {
        let Node { form, span, .. } = c.only(Cursor::operand)?;
        let nodes = match form {
            Form::Call(_, nodes) => nodes,
            Form::Name(_) => Vec::new(),
            _ => return Problem::new(span, "this is a value, not a statement").into(),
        };
        let define = self.define(index, &nodes, span)?;
        let Body::Statements(lines) = &define.body else {
            return Problem::new(span, format!("`{}` is a value, not a statement", define.name.text)).into();
        };
        let (locals, lets) = self.arguments(&define, &nodes, |_| None);
        let body = self.expand(&define, locals, span, |this| this.called_block(lines, span))?;
        let lets = lets.into_iter().map(|(slot, value)| Statement::plain(Action::Let(slot, value), span));
        Ok(Action::Call(lets.chain(body).collect()))
    }

    /// A define that nothing uses still has its spelling and its names checked.
    pub(super) fn check_unused_defines(&mut self) {
        for index in 0..self.defines.all.len() {
            let Some(define) = self.defines.all[index].clone().filter(|_| !self.defines.used[index]) else { continue };
            self.scope = Scope { lenient: true, ..Scope::held("a define") };
            let mut locals = Locals::default();
            define.parameters.iter().for_each(|parameter| locals.bind(parameter.text, None));
            let span = define.name.span;
            let result = self.expand(&define, locals, span, |this| match &define.body {
                Body::Value(node) => this.value(node).map(drop),
                Body::Statements(lines) => this.called_block(lines, span).map(drop),
            });
            self.recover(span, result);
        }
    }

    fn define(&mut self, index: usize, nodes: &[Node], span: Span) -> Res<Rc<Define<'a>>> {
        self.defines.used[index] = true;
        let define = self.defines.all[index].clone().ok_or_else(Problem::reported)?;
        let count = define.parameters.len();
        if count != nodes.len() && !self.is_being_typed(nodes, count, span) {
            let usage: Vec<_> = define.parameters.iter().take(MAX_SHOWN_PARAMETERS).map(|name| name.text).collect();
            check_arity(define.name, &usage.join(", "), count..=count, nodes, span)?;
        }
        Ok(define)
    }

    /// Returns the define's locals, and the values to store in their slots. An argument that `inline` accepts needs no
    /// slot.
    fn arguments(
        &mut self,
        define: &Define<'a>,
        nodes: &[Node<'a>],
        inline: fn(&Expr) -> Option<Expr>,
    ) -> (Locals<'a>, Vec<(Slot, Expr)>) {
        let (mut locals, mut lets) = (Locals::default(), Vec::new());
        for (parameter, node) in define.parameters.iter().zip(nodes) {
            let value = self.value(node);
            let local = self.recover(node.span, value).map(|value| {
                inline(&value).unwrap_or_else(|| {
                    let (slot, of) = (self.scope.slot(), Type::of(&value));
                    self.note_origin(slot, &value);
                    lets.push((slot, value));
                    of.wrap(Generic::Local(slot))
                })
            });
            locals.bind(parameter.text, local);
        }
        (locals, lets)
    }

    /// Runs `read` with the define's own locals in place of those of its use.
    fn expand<T>(
        &mut self,
        define: &Define<'a>,
        locals: Locals<'a>,
        span: Span,
        read: impl FnOnce(&mut Self) -> Res<T>,
    ) -> Res<T> {
        self.defines.enter(define, span)?;
        define.parameters.iter().for_each(|name| self.names.references.declare(name.text, "local"));
        let outer = (std::mem::replace(&mut self.scope.locals, locals), std::mem::take(&mut self.scope.choices));
        let result = read(self).map_err(|problem| self.defines.with_origin(problem));
        (self.scope.locals, self.scope.choices) = outer;
        self.defines.open.pop();
        result
    }
}

const MAX_SHOWN_PARAMETERS: usize = 16;

/// Returns an argument that is the same wherever it is read, so that constants stay constant through a define.
fn inlined(value: &Expr) -> Option<Expr> {
    match value {
        Expr::Number(num) | Expr::Duration(num) | Expr::Name(num) => {
            Some(Type::of(value).quantity(Num::Const(evaluate(num)?)))
        }
        Expr::Truth(test) => Some(Expr::Truth(Cond::Const(evaluate_condition(test)?))),
        Expr::Entity(Ent::None | Ent::Holder) | Expr::Ability(AbilityExpr::Const(_)) => Some(value.clone()),
        _ => None,
    }
}
