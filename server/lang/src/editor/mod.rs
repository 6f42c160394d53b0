//! What an editor needs of the compiler. Places are in the text that [`normalize`] gives.

mod completion;
mod tokens;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

pub use self::completion::complete;
pub use self::tokens::{Class, Section, outline, tokens};
pub use crate::check::{Location, Reference};
use crate::compile::Compiled;
pub use crate::decode::normalize;
use crate::files::resolve_path;
use crate::limits::MAX_ERRORS;
use crate::load::lines_of;
use crate::project::catalog_line;
use crate::{Diagnostic, Files, Project, Script, Severity, Sources, check, lint, syntax};

/// How a built-in function is called, such as `clamp(x, low, high)`.
pub fn function_usage(name: &str) -> Option<String> {
    check::function_usage(name)
}

/// Every word of the language that can start a line.
pub fn first_words() -> impl Iterator<Item = &'static str> {
    check::first_words()
}

/// Whether a sheet's cell can name a declaration of this kind.
pub fn can_be_in_sheet(noun: &str) -> bool {
    check::Kind::VALUES.iter().any(|kind| kind.noun() == noun)
}

pub fn is_name(text: &str) -> bool {
    syntax::is_name(text)
}

/// Returns the path that the line at an offset names, if it is an `include`, a `sheet`, a `map` or a `catalog` line.
pub fn path_at(from: &str, text: &str, offset: u32, files: &dyn Files) -> Option<String> {
    let span = lines_of(text, 0).find(|line| (line.start..=line.end).contains(&offset))?;
    let line = &text[span.start as usize..span.end as usize];
    let tokens = syntax::Line::lex(line, span);
    let mut c = tokens.cursor();
    let written = match c.take().text {
        "catalog" => catalog_line(line, 0).ok()?.0,
        "include" => c.optional_text()?.into(),
        "sheet" | "map" => c.split_off("from")?.optional_text()?.into(),
        _ => return None,
    };
    Some(resolve_path(from, &written, files))
}

/// A checked project. An error costs only the references on its own line.
pub struct Analysis {
    pub sources: Arc<Sources>,
    /// The errors, or the warnings if there are no errors.
    pub diagnostics: Vec<Diagnostic>,
    /// In the order of the text.
    pub references: Vec<Reference>,
    /// The play files that can be run.
    pub scripts: Vec<Script>,
}

impl Analysis {
    pub fn new(project: &Project, files: &dyn Files) -> Self {
        let mut compiled = Compiled::new(project, files, true);
        let mut diagnostics = Vec::from_iter(compiled.errors().iter().cloned());
        if diagnostics.is_empty() {
            let mut warnings = lint::warnings(&compiled);
            warnings.sort_by_key(|(report, _)| report.span);
            let locate = |(report, _)| Diagnostic::locate(Severity::Warning, report, &compiled.sources);
            // The limit is for each file, so that the one being edited has its own.
            let files = warnings.chunk_by(|(a, _), (b, _)| a.span.file == b.span.file);
            diagnostics.extend(files.flat_map(|file| file.iter().take(MAX_ERRORS).cloned()).map(locate));
        }
        let references = std::mem::take(&mut compiled.references);
        let (sources, scripts) = compiled.into_scripts();
        Self { sources, diagnostics, references, scripts: scripts.into_iter().filter_map(|it| it.value).collect() }
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    }

    pub fn text(&self, Location { file, start, end }: Location) -> &str {
        &self.sources.files[file as usize].text[start as usize..end as usize]
    }

    /// The meanings of the word that touches an offset.
    pub fn references_at(&self, file: u32, offset: u32) -> &[Reference] {
        let rest =
            &self.references[self.references.partition_point(|it| (it.word.file, it.word.end) < (file, offset))..];
        &rest[..rest.partition_point(|it| (it.word.file, it.word.start) <= (file, offset))]
    }

    /// Returns every reference to what the word at an offset means. Where one word means two declarations, such as an
    /// effect and an ability, both count.
    pub fn references_like(&self, file: u32, offset: u32) -> Vec<Reference> {
        let Some(first) = self.references_at(file, offset).first() else { return Vec::new() };
        let mut namesakes = self.references.clone();
        namesakes.retain(|it| self.text(it.word) == self.text(first.word));
        let mut linked = HashMap::<_, Vec<_>>::new();
        for Reference { word, declaration, .. } in &namesakes {
            linked.entry(word).or_default().push(*declaration);
            linked.entry(declaration).or_default().push(*word);
        }
        let (mut reached, mut pending) = (HashSet::new(), vec![first.word]);
        while let Some(next) = pending.pop() {
            if reached.insert(next) {
                pending.extend(&linked[&next]);
            }
        }
        namesakes.iter().copied().filter(|it| reached.contains(&it.word)).collect()
    }
}
