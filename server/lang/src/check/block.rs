//! Sections, and the blocks that nest in them.

use std::slice::Iter;

use super::Checker;
use super::names::Kind;
use super::sheets::Cells;
use super::types::Type;
use crate::Span;
use crate::catalog::*;
use crate::limits::MAX_BLOCK_DEPTH;
use crate::problem::{Problem, Res};
use crate::syntax::{Cursor, Name};

type Lines<'l, 'a> = Iter<'l, Cursor<'a>>;

/// The line that ended a block.
enum Terminator<'a> {
    End,
    /// The cursor holds the rest of the `else` line.
    Else(Cursor<'a>),
    NoMoreLines,
    /// The rest of the section was skipped.
    TooDeep,
}

impl Statement {
    pub(super) fn plain(action: Action, span: Span) -> Self {
        Self { action, source: None, when: None, result: None, span }
    }
}

impl<'a> Checker<'a> {
    pub(super) fn section(&mut self, lines: &[Cursor<'a>]) -> Block {
        let mut lines = lines.iter();
        let mut block = Block::new();
        while let Some(terminator) = self.statements(&mut lines, &mut block) {
            if !self.scope.lenient {
                let problem =
                    Problem::new(terminator.here(), format!("this `{}` has no block to close", terminator.word()));
                self.recover::<()>(terminator.here(), Err(problem));
            }
        }
        block
    }

    /// Checks the statements of a define.
    pub(super) fn called_block(&mut self, lines: &[Cursor<'a>], span: Span) -> Res<Block> {
        self.nested(span, |this| this.section(lines))
    }

    fn nested<T>(&mut self, span: Span, read: impl FnOnce(&mut Self) -> T) -> Res<T> {
        if self.scope.block_depth >= MAX_BLOCK_DEPTH {
            return Problem::new(span, format!("blocks and defines may nest at most {MAX_BLOCK_DEPTH} deep")).into();
        }
        let locals = self.scope.locals.names().len();
        self.scope.block_depth += 1;
        let value = read(self);
        self.scope.block_depth -= 1;
        self.scope.locals.truncate(locals);
        Ok(value)
    }

    /// Reads up to an `end` or an `else`, and returns that line.
    fn statements(&mut self, lines: &mut Lines<'_, 'a>, block: &mut Block) -> Option<Cursor<'a>> {
        while let Some(&line) = lines.next() {
            block.extend(match line.word() {
                _ if self.defines.is_statement(line.word()) => self.line(line, Self::statement),
                "end" | "else" => return Some(line),
                "if" => self.branch(line, lines),
                "for" | "repeat" => self.repetition(line, lines),
                _ => self.line(line, Self::statement),
            });
        }
        None
    }

    /// Reads the block that `header` opens. `open` reads the header first, in the block's own scope.
    fn block<T>(
        &mut self,
        header: Span,
        lines: &mut Lines<'_, 'a>,
        open: impl FnOnce(&mut Self) -> Option<T>,
    ) -> (Option<T>, Block, Terminator<'a>) {
        let mut block = Block::new();
        let inner = self.nested(header, |this| (open(this), this.statements(lines, &mut block)));
        let Some((opened, terminator)) = self.recover(header, inner) else {
            lines.for_each(drop);
            self.scope.lenient = true;
            return (None, block, Terminator::TooDeep);
        };
        let terminator = terminator.map_or(Terminator::NoMoreLines, |mut c| match c.take().text {
            "else" => Terminator::Else(c),
            _ => self.line(c, |_, _| Ok(Terminator::End)).unwrap_or(Terminator::End),
        });
        (opened, block, terminator)
    }

    /// Reports a block that did not finish with `end`.
    fn close(&mut self, header: Span, mut terminator: Terminator<'a>, lines: &mut Lines<'_, 'a>) {
        while let Terminator::Else(c) = terminator {
            let span = Span { start: c.line.start + self.indent(c.line), end: c.line.end, ..c.line };
            self.recover::<()>(span, Problem::new(span, "this `else` has no `if` of its own").into());
            terminator = self.block(header, lines, |_| Some(())).2;
        }
        if matches!(terminator, Terminator::NoMoreLines) && !self.scope.lenient {
            let problem = Problem::new(header, "this block is never closed").help("put `end` on a line after it");
            self.recover::<()>(header, Err(problem));
        }
    }

    fn indent(&self, line: Span) -> u32 {
        let text = self.sources.text(line);
        (text.len() - text.trim_start().len()) as u32
    }

    /// `if EXPR ... [else ...] end`, where `else if` shares the one `end`.
    fn branch(&mut self, header: Cursor<'a>, lines: &mut Lines<'_, 'a>) -> Option<Statement> {
        let span = header.span();
        let test = self.line(header, |this, c| {
            c.skip();
            this.truth(&c.only(Cursor::expr)?)
        });
        let (_, yes, terminator) = self.block(span, lines, |_| Some(()));
        let no = match terminator {
            Terminator::Else(c) if c.word() == "if" => {
                let chained = self.nested(span, |this| this.branch(c, lines));
                let chained = self.recover(span, chained);
                self.scope.lenient |= chained.is_none();
                chained.flatten().into_iter().collect()
            }
            Terminator::Else(c) => {
                let (_, no, terminator) = self.block(span, lines, |this| this.line(c, |_, _| Ok(())));
                self.close(span, terminator, lines);
                no
            }
            _ => {
                self.close(span, terminator, lines);
                Block::new()
            }
        };
        Some(Statement::plain(Action::If(test?, yes, no), span))
    }

    /// `for name in SELECTOR|Sheet ... end` and `repeat EXPR ... end`.
    fn repetition(&mut self, header: Cursor<'a>, lines: &mut Lines<'_, 'a>) -> Option<Statement> {
        let span = header.span();
        let (statement, body, terminator) = self.block(span, lines, |this| this.line(header, Self::loop_header));
        self.close(span, terminator, lines);
        statement.map(|mut statement| {
            match &mut statement.action {
                Action::For(_, _, block) | Action::Repeat(_, block) => *block = body,
                Action::ForKeys(_, _, filter) => {
                    if let [Statement { action: Action::If(_, block, _), .. }] = &mut filter[..] {
                        *block = body;
                    }
                }
                _ => {}
            }
            statement
        })
    }

    /// `in Sheet [where EXPR]`. The loop's one statement is an `if`, which is to hold its body.
    fn keys_loop(&mut self, name: Name<'a>, c: &mut Cursor<'a>) -> Res<Action> {
        let span = c.span();
        c.skip();
        let sheet = self.sheet(c.take());
        let slot = self.bind(name, sheet.as_ref().ok().map(|(_, sheet)| sheet.rows.kind.into()))?;
        let (index, sheet) = sheet?;
        self.scope.origins.insert(slot, (index, Cells::Keys));
        let filter = c.after("where", |c| self.truth(&c.expr()?))?.unwrap_or(Cond::Const(true));
        Ok(Action::ForKeys(slot, sheet, vec![Statement::plain(Action::If(filter, Block::new(), Block::new()), span)]))
    }

    fn loop_header(&mut self, c: &mut Cursor<'a>) -> Res<Statement> {
        let span = c.span();
        let when = self.condition(c);
        let action = if c.take().text == "repeat" {
            Action::Repeat(self.number(&c.only(Cursor::expr)?)?, Block::new())
        } else {
            let name = c.name("a name for each one")?;
            if c.word() == "in"
                && matches!(c.peek(2), "" | "where")
                && self.names.index(Kind::Sheet, c.peek(1)).is_some()
            {
                let action = self.keys_loop(name, c)?;
                return Ok(Statement { when: when?, ..Statement::plain(action, span) });
            }
            let selector = c.expect("in").and_then(|()| c.only(Cursor::expr)).and_then(|node| self.selector(&node));
            Action::For(self.bind(name, Some(Type::Entity))?, selector?, Block::new())
        };
        Ok(Statement { when: when?, ..Statement::plain(action, span) })
    }
}
