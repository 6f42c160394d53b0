//! Cuts the lines of a catalog or a play file into tokens.

use std::collections::HashSet;

use crate::check::first_words;
use crate::limits::MAX_ERRORS;
use crate::syntax::{Line, join_continued};
use crate::{Sources, Span};

/// Each line that starts with an unknown word is an error, so more than this many would never be shown.
const MAX_UNKNOWN_LINES: usize = 10 * MAX_ERRORS;
/// A parenthesis that stays open for more lines than this no longer excuses their first words.
const MAX_CONTINUED_LINES: usize = 1_000;

pub(crate) struct Lines<'a> {
    pub lines: Vec<Line<'a>>,
    /// The first line that was left out, so that a large file of some other text takes no memory.
    pub dropped: Option<Span>,
}

pub(crate) struct Lexer<'a> {
    sources: &'a Sources,
    /// The words that can start a line.
    known: HashSet<&'a str>,
}

impl<'a> Lexer<'a> {
    pub fn new(sources: &'a Sources, catalog_lines: &[Span]) -> Self {
        let declares = |span: &&Span| {
            let text = sources.text(**span);
            !text.starts_with(' ') && ["stat", "link", "define"].iter().any(|word| text.contains(word))
        };
        let names = catalog_lines.iter().filter(declares);
        let names = names.filter_map(|&span| Some(Line::lex(sources.text(span), span).tokens.get(1)?.text));
        Self { sources, known: first_words().map(|word| -> &'a str { word }).chain(names).collect() }
    }

    pub fn lex(&self, spans: &[Span]) -> Lines<'a> {
        let (mut lines, mut dropped) = (Vec::new(), None);
        let (mut unknown, mut open, mut continued) = (0, 0_usize, 0);
        for line in spans.iter().map(|&span| Line::lex(self.sources.text(span), span)).filter(|line| !line.is_blank()) {
            let is_known = self.known.contains(line.tokens[0].text);
            open = if is_known && !line.indented { 0 } else { open };
            continued = if open > 0 { continued + 1 } else { 0 };
            let is_unknown = !is_known && !(1..=MAX_CONTINUED_LINES).contains(&continued);
            for token in &line.tokens {
                open = (open + usize::from(token.text == "(")).saturating_sub(usize::from(token.text == ")"));
            }
            unknown += usize::from(is_unknown);
            if is_unknown && unknown > MAX_UNKNOWN_LINES {
                dropped.get_or_insert(line.span);
            } else {
                lines.push(line);
            }
        }
        Lines { lines: join_continued(lines), dropped }
    }
}
