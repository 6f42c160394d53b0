//! The shape of the text: tokens, lines, and expressions before their names mean anything.

mod continuation;
mod cursor;
mod expr;
mod lexer;

pub(crate) use continuation::join_continued;
pub(crate) use cursor::{Cursor, Name};
pub(crate) use expr::{Clause, Form, Node, Operator, RELATIONS, Rank, Selection};
pub(crate) use lexer::{Line, Unit, is_name, literal};

use crate::problem::{Problem, Reports};

/// An unindented line, and the indented ones that belong to it.
pub(crate) struct Paragraph<'a> {
    pub head: Cursor<'a>,
    pub body: Vec<Cursor<'a>>,
}

pub(crate) fn paragraphs<'a>(lines: &'a [Line<'a>], reports: &mut Reports) -> Vec<Paragraph<'a>> {
    let mut paragraphs: Vec<Paragraph> = Vec::new();
    let mut orphaned_file = None;
    for line in lines {
        let c = line.cursor();
        let file = c.here().file;
        match paragraphs.last_mut() {
            _ if !line.indented => paragraphs.push(Paragraph { head: c, body: Vec::new() }),
            Some(last) if last.head.here().file == file => last.body.push(c),
            _ if orphaned_file.replace(file) == Some(file) => {}
            _ => {
                let problem = Problem::new(c.span(), "this line is indented, but no declaration is open above it");
                reports.error(problem.help("a declaration starts at the very beginning of its line"));
            }
        }
    }
    paragraphs
}
