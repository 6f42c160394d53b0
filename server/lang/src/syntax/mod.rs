//! The shape of the text: tokens, lines, and expressions before their names mean anything.

mod continuation;
mod cursor;
mod expr;
mod lexer;

pub(crate) use continuation::{continuations, join_continued};
pub(crate) use cursor::{Cursor, Name};
pub(crate) use expr::{Clause, Form, Node, Operator, RELATIONS, Rank, Selection};
pub(crate) use lexer::{Kind as TokenKind, Line, Token, Unit, is_name, literal};

use crate::problem::{Problem, Res};

/// An unindented line, and the indented ones that belong to it.
pub(crate) struct Paragraph<'a> {
    pub head: Cursor<'a>,
    pub body: Vec<Cursor<'a>>,
}

/// Indented lines at the top of a file give one error.
pub(crate) fn paragraphs<'a>(lines: &'a [Line<'a>]) -> impl Iterator<Item = Res<Paragraph<'a>>> {
    lines.chunk_by(|line, next| next.indented && next.span.file == line.span.file).map(|lines| {
        let head = lines[0].cursor();
        if lines[0].indented {
            let problem = Problem::new(head.span(), "this line is indented, but no declaration is open above it");
            return Err(problem.help("a declaration starts at the very beginning of its line"));
        }
        Ok(Paragraph { head, body: lines[1..].iter().map(Line::cursor).collect() })
    })
}
