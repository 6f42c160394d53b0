//! Errors on their way from where they are found to [`Diagnostics`].

use std::collections::HashSet;

use crate::diagnostics::Report;
use crate::limits::MAX_ERRORS;
use crate::{Diagnostic, Diagnostics, Fix, Severity, Sources, Span};

pub(crate) type Res<T> = Result<T, Problem>;

/// Completion puts this word at the cursor. The error that it causes lists the words that would have done.
pub(crate) const CURSOR: &str = "__cursor__";
/// The most errors that one line carries.
const MAX_PER_LINE: usize = 8;
/// A suggestion may differ from the word by one edit for this many letters.
const LETTERS_PER_EDIT: usize = 3;

/// Why something did not compile. It is empty if the cause has been reported already, which stops cascades.
#[derive(Debug)]
pub(crate) struct Problem(Vec<Report>);

impl Problem {
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self(vec![Report { span, message: message.into(), ..Report::default() }])
    }

    pub fn reported() -> Self {
        Self(Vec::new())
    }

    pub fn is_reported(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds help, unless the problem already has some.
    pub fn help(mut self, help: impl Into<String>) -> Self {
        if let Some(report) = self.0.last_mut() {
            report.help.get_or_insert(help.into());
        }
        self
    }

    /// Adds the edit that carries out the help: `text` in place of `span`.
    pub fn fix(mut self, span: Span, text: impl Into<String>) -> Self {
        if let Some(report) = self.0.last_mut() {
            report.fix.get_or_insert(Fix { span, text: text.into() });
        }
        self
    }

    pub fn choices<'k>(mut self, words: impl IntoIterator<Item = &'k str>) -> Self {
        if let Some(report) = self.0.last_mut() {
            report.choices.extend(words.into_iter().map(String::from));
        }
        self
    }

    /// Adds the place that led here, unless it has one.
    pub fn origin(mut self, span: Span, how: impl Fn() -> String) -> Self {
        for report in &mut self.0 {
            report.origin.get_or_insert_with(|| (span, how()));
        }
        self
    }

    /// Adds "did you mean", if any of `known` is near to `word`.
    pub fn suggest<'k>(self, word: &str, known: impl IntoIterator<Item = &'k str>) -> Self {
        if word == CURSOR {
            return self.choices(known);
        }
        let Some(report) = self.0.last().filter(|report| report.help.is_none()) else { return self };
        let Some((edits, name)) = nearest(word, known) else { return self };
        let (span, case) = (report.span, if edits == 0 { "upper and lower case differ: " } else { "" });
        let problem = self.help(format!("{case}did you mean `{name}`?"));
        if (span.end - span.start) as usize == word.len() { problem.fix(span, name) } else { problem }
    }
}

/// Finds the nearest of `known` to `word`, ignoring case, and its edit distance. Returns `None` if none is near enough.
pub(crate) fn nearest<'k>(word: &str, known: impl IntoIterator<Item = &'k str>) -> Option<(usize, &'k str)> {
    let (lower, length, own) = (word.to_lowercase(), word.chars().count(), letters(word));
    let mut reach = (length / LETTERS_PER_EDIT).max(usize::from(length > 1));
    let mut best = None;
    for name in known.into_iter().filter(|name| *name != word) {
        // Each letter that only one of them has costs an edit, which rules out most names cheaply.
        let other = letters(name);
        let at_least = (own & !other).count_ones().max((other & !own).count_ones()) as usize;
        if at_least.max(name.chars().count().abs_diff(length)) > reach {
            continue;
        }
        let edits = strsim::osa_distance(&lower, &name.to_lowercase());
        if edits <= reach && best.is_none_or(|best| (edits, name) < best) {
            (best, reach) = (Some((edits, name)), edits);
        }
    }
    best
}

/// Returns a bit for each ASCII character in a word, ignoring case.
fn letters(word: &str) -> u128 {
    word.bytes().filter(u8::is_ascii).fold(0, |set, byte| set | 1 << byte.to_ascii_lowercase())
}

impl<T> From<Problem> for Res<T> {
    fn from(problem: Problem) -> Self {
        Err(problem)
    }
}

/// Returns both values, or the errors of both.
pub(crate) fn both<A, B>(a: Res<A>, b: Res<B>) -> Res<(A, B)> {
    match (a, b) {
        (Ok(a), Ok(b)) => Ok((a, b)),
        (Err(mut first), Err(second)) => {
            first.0.extend(second.0);
            first.0.truncate(MAX_PER_LINE);
            Err(first)
        }
        (Err(problem), _) | (_, Err(problem)) => Err(problem),
    }
}

/// Returns all the values, or the errors of all.
pub(crate) fn all<T>(results: impl IntoIterator<Item = Res<T>>) -> Res<Vec<T>> {
    let mut gathered = Ok(Vec::new());
    for result in results {
        gathered = both(gathered, result).map(|(mut values, value)| {
            values.push(value);
            values
        });
    }
    gathered
}

/// The errors of one run, each once.
#[derive(Default)]
pub(crate) struct Reports {
    errors: Vec<Report>,
    seen: HashSet<(Span, String)>,
    truncated: bool,
    /// They are a play file's, and its catalog has errors.
    follows_errors: bool,
}

impl Reports {
    /// Returns the reports for a play file of this catalog.
    pub fn next(&self) -> Self {
        Self { follows_errors: !self.is_empty(), ..Self::default() }
    }

    pub fn error(&mut self, problem: Problem) {
        for report in problem.0 {
            if self.is_full() && !report.message.contains(CURSOR) {
                self.truncated = true;
            } else if self.seen.insert((report.span, report.message.clone())) {
                self.errors.push(report);
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.errors.is_empty() && !self.follows_errors
    }

    pub fn is_full(&self) -> bool {
        self.errors.len() >= MAX_ERRORS
    }

    pub fn finish(mut self, sources: &Sources) -> Diagnostics {
        self.errors.sort_by_key(|report| report.span);
        let items = self.errors.into_iter().map(|report| Diagnostic::locate(Severity::Error, report, sources));
        Diagnostics::new(items.collect(), self.truncated)
    }
}
