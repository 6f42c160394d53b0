//! Finds what fits at a cursor by checking the project with a stand-in word there, so that the grammar stays in one place.

use std::collections::BTreeSet;
use std::io;

use unicode_ident::is_xid_continue;

use crate::compile::Compiled;
use crate::problem::CURSOR;
use crate::syntax::Line;
use crate::{Diagnostic, Files, Project, Span};

/// How many missing words may be made up to finish the cursor's line.
const MAX_REPAIRS: usize = 4;

/// Returns the words that fit at `offset` in `text`, which is the normalized text of one of the project's files.
pub fn complete(project: &Project, files: &dyn Files, path: &str, text: &str, offset: usize) -> BTreeSet<String> {
    let start = text[..offset].trim_end_matches(is_xid_continue).len();
    let (before, after) = (&text[..start], text[offset..].trim_start_matches(is_xid_continue));
    let (rest, later_lines) = after.split_at(after.find('\n').unwrap_or(after.len()));
    let line = format!("{}{CURSOR}", before.rsplit('\n').next().unwrap_or_default());
    let is_code = Line::lex(&line, Span::default()).tokens.last().is_some_and(|token| token.text == CURSOR);
    if !is_code || text[start..].starts_with(|c: char| c.is_ascii_digit()) {
        return BTreeSet::new();
    }
    let identity = files.identity(path);
    let attempt = |rest: &str| {
        let mut rest = rest.split('#').next().unwrap_or_default().trim_end().to_owned();
        for _ in 0..=MAX_REPAIRS {
            let text = format!("{before}{CURSOR}{rest}{later_lines}");
            let errors = Compiled::new(project, &Edited { files, identity: &identity, text }, false).errors();
            let at = |offset: usize| -> Vec<&Diagnostic> {
                let here = errors.iter().filter(|error| error.span.start as usize == offset);
                here.filter(|error| !error.choices.is_empty() && files.identity(&error.path) == identity).collect()
            };
            match (&at(start)[..], at(start + CURSOR.len() + rest.len()).first()) {
                ([], Some(unfinished)) => rest = format!("{rest} {}", unfinished.choices[0]),
                (found, _) => return found.iter().flat_map(|error| error.choices.clone()).collect(),
            }
        }
        BTreeSet::new()
    };
    let mut choices = attempt(rest);
    if choices.is_empty() && !rest.trim().is_empty() {
        choices = attempt("");
    }
    // An event's name is known by the `of` that follows it.
    if choices.contains("of") && choices.contains("by") && rest.trim().is_empty() {
        choices.extend(attempt(" of anyone"));
    }
    choices.remove(CURSOR);
    choices
}

struct Edited<'f> {
    files: &'f dyn Files,
    identity: &'f str,
    text: String,
}

impl Files for Edited<'_> {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        if self.identity(path) == self.identity { Ok(self.text.clone().into()) } else { self.files.read(path) }
    }

    fn identity(&self, path: &str) -> String {
        self.files.identity(path)
    }

    fn is_link(&self, folder: &str) -> bool {
        self.files.is_link(folder)
    }
}
