//! The compiler's errors and warnings, as data and as text.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::limits::MAX_ERRORS;
use crate::{Sources, Span};

/// How much of a very long line is shown on each side of where an error starts, in bytes.
const EXCERPT_BYTES: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    Error,
    /// The text is legal, but almost certainly a mistake.
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub path: String,
    /// Lines count from 1. It is 0 if the message is about the whole file.
    pub line: u32,
    /// Columns count characters from 1. It is 0 if the message is about the whole file.
    pub column: u32,
    pub message: String,
    /// How to fix it.
    pub help: Option<String>,
    /// What led here, such as the use of a define.
    pub note: Option<String>,
    pub span: Span,
    pub fix: Option<Fix>,
    pub(crate) choices: Vec<String>,
    excerpt: String,
    caret: Range<usize>,
}

/// An edit that carries out a message's help.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    pub span: Span,
    pub text: String,
}

/// A message whose span has not yet been turned into a file, a line and a column.
#[derive(Clone, Debug, Default)]
pub(crate) struct Report {
    pub span: Span,
    pub message: String,
    pub help: Option<String>,
    /// A place that led here, and how.
    pub origin: Option<(Span, String)>,
    pub fix: Option<Fix>,
    /// For completion: the words that would do at the cursor, or at the end of a line that stops short.
    pub choices: Vec<String>,
}

pub(crate) fn warning(span: Span, message: String, help: impl Into<String>) -> Report {
    Report { span, message, help: Some(help.into()), ..Report::default() }
}

impl Diagnostic {
    pub(crate) fn locate(severity: Severity, report: Report, sources: &Sources) -> Self {
        let Report { span, message, help, origin, fix, choices } = report;
        let file = &sources.files[span.file as usize];
        let (before, after) = file.text.split_at(span.start as usize);
        let before = before.rsplit('\n').next().unwrap_or_default();
        let after = after.split('\n').next().unwrap_or_default();
        let column = before.chars().count() as u32 + 1;
        let before = &before[before.ceil_char_boundary(before.len().saturating_sub(EXCERPT_BYTES))..];
        let after = &after[..after.floor_char_boundary(EXCERPT_BYTES)];
        let caret = before.len()..before.len() + after.len().min((span.end - span.start) as usize);
        let note = origin.map(|(span, how)| format!("{how} at {}", sources.locate(span)));
        let (path, excerpt) = (file.path.clone(), format!("{before}{after}"));
        Self { severity, path, line: span.line, column, message, help, note, span, fix, choices, excerpt, caret }
    }

    fn render(&self, renderer: &Renderer) -> String {
        let level = if self.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
        let mut group = Group::with_title(level.primary_title(&self.message));
        if self.line > 0 {
            let snippet = Snippet::source(&self.excerpt).path(&self.path).line_start(self.line as usize);
            group = group.element(snippet.annotation(AnnotationKind::Primary.span(self.caret.clone())));
        }
        group = group.elements(self.help.iter().map(|help| Level::HELP.message(help)));
        renderer.render(&[group.elements(self.note.iter().map(|note| Level::NOTE.message(note)))])
    }
}

/// The errors and warnings of one run, by file and line.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diagnostics {
    items: Vec<Diagnostic>,
    truncated: bool,
}

impl Diagnostics {
    pub(crate) fn new(items: Vec<Diagnostic>, truncated: bool) -> Self {
        Self { items, truncated }
    }

    pub(crate) fn unreadable(path: &str, reason: &str) -> Self {
        let item = Diagnostic {
            severity: Severity::Error,
            path: path.into(),
            line: 0,
            column: 0,
            message: format!("cannot read {path}: {reason}"),
            help: None,
            note: None,
            span: Span::default(),
            fix: None,
            choices: Vec::new(),
            excerpt: String::new(),
            caret: 0..0,
        };
        Self::new(vec![item], false)
    }

    pub(crate) fn append(&mut self, other: Self) {
        self.items.extend(other.items);
        self.truncated |= other.truncated;
    }

    pub(crate) fn retain(&mut self, keep: impl FnMut(&Diagnostic) -> bool) {
        self.items.retain(keep);
    }

    pub fn errors(&self) -> usize {
        self.iter().filter(|item| item.severity == Severity::Error).count()
    }

    pub fn warnings(&self) -> usize {
        self.iter().filter(|item| item.severity == Severity::Warning).count()
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Diagnostic> {
        self.items.iter()
    }

    /// Renders each message with its position, its line, a caret and its help. The text ends in a newline unless it is
    /// empty.
    pub fn render(&self, colour: bool) -> String {
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        let mut parts: Vec<_> = self.iter().map(|item| item.render(&renderer) + "\n").collect();
        if self.truncated {
            let what = if self.warnings() > 0 { "warnings" } else { "errors" };
            parts.push(format!("only the first {MAX_ERRORS} {what} are shown\n"));
        }
        parts.join("\n")
    }
}

impl<'d> IntoIterator for &'d Diagnostics {
    type Item = &'d Diagnostic;
    type IntoIter = std::slice::Iter<'d, Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl std::error::Error for Diagnostics {}
