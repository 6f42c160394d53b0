//! Checks several files together, and warns of what is legal but almost certainly a mistake.

mod dead_rules;
mod debuffs;
mod percentages;
mod reachability;
mod unused;

use std::collections::{HashMap, HashSet};

use crate::compile::Compiled;
use crate::diagnostics::Report;
use crate::limits::MAX_ERRORS;
use crate::{Diagnostic, Diagnostics, Files, Project, Severity, Sources};
use reachability::Reachability;

/// A place that is the same in every compilation: the number of a file's identity, and a byte of that file.
type Location = (usize, u32);

struct Candidate {
    report: Report,
    /// The compilation whose sources the report points into.
    compilation: usize,
    /// How many compilations gave this warning. It is `None` if no other compilation could cancel it.
    count: Option<usize>,
}

/// Checks catalogs and play files together. A declaration that any of them uses gets no warning.
pub struct Linter<'f> {
    files: &'f dyn Files,
    identities: HashMap<String, usize>,
    /// How many compilations read each file.
    readers: HashMap<usize, usize>,
    sources: Vec<Sources>,
    candidates: HashMap<Location, Candidate>,
    errors_reported: HashSet<(String, u32, u32, String)>,
}

impl<'f> Linter<'f> {
    pub fn new(files: &'f dyn Files) -> Self {
        let (identities, readers, sources, candidates, errors_reported) = Default::default();
        Self { files, identities, readers, sources, candidates, errors_reported }
    }

    /// Checks a catalog, and returns the errors that no earlier file had.
    pub fn catalog(&mut self, path: &str) -> Diagnostics {
        self.project(&Project::of_catalog(path))
    }

    /// Checks a play file with its catalog, and returns the errors that no earlier file had.
    pub fn plays(&mut self, path: &str) -> Diagnostics {
        self.project(&Project::of_play_file(path, self.files))
    }

    /// Returns the warnings of all the files, by file and line. A catalog that had an error gets none.
    pub fn warnings(self) -> Diagnostics {
        let is_confirmed =
            |((file, _), found): &(Location, Candidate)| found.count.is_none_or(|n| n == self.readers[file]);
        let mut confirmed: Vec<_> = self.candidates.into_iter().filter(is_confirmed).collect();
        confirmed.sort_unstable_by_key(|(location, _)| *location);
        let truncated = confirmed.len() > MAX_ERRORS;
        let locate = |(_, found): (_, Candidate)| {
            Diagnostic::locate(Severity::Warning, found.report, &self.sources[found.compilation])
        };
        Diagnostics::new(confirmed.into_iter().take(MAX_ERRORS).map(locate).collect(), truncated)
    }

    /// Checks a catalog with its play files, and returns the errors that no earlier file had.
    pub fn project(&mut self, project: &Project) -> Diagnostics {
        let compiled = Compiled::new(project, self.files, false);
        let mut diagnostics = compiled.errors();
        let numbers: Vec<_> = compiled.sources.files.iter().map(|file| self.number(&file.path)).collect();
        for &number in numbers.iter().collect::<HashSet<_>>() {
            *self.readers.entry(number).or_default() += 1;
        }
        if diagnostics.is_empty() {
            self.collect_candidates(&compiled, &numbers);
            self.sources.push(compiled.sources);
        }
        diagnostics.retain(|error| {
            self.errors_reported.insert((
                self.files.identity(&error.path),
                error.line,
                error.column,
                error.message.clone(),
            ))
        });
        diagnostics
    }

    fn number(&mut self, path: &str) -> usize {
        let next = self.identities.len();
        *self.identities.entry(self.files.identity(path)).or_insert(next)
    }

    fn collect_candidates(&mut self, compiled: &Compiled, numbers: &[usize]) {
        let compilation = self.sources.len();
        for (report, is_certain) in warnings(compiled) {
            let (location, count) =
                ((numbers[report.span.file as usize], report.span.start), (!is_certain).then_some(0));
            let found = self.candidates.entry(location).or_insert(Candidate { report, compilation, count });
            found.count = found.count.map(|count| count + 1);
        }
    }
}

/// Returns the warnings of a project that has no errors, each with whether it stands whatever other projects do.
pub(crate) fn warnings(compiled: &Compiled) -> Vec<(Report, bool)> {
    let Compiled { catalog, lint_info, sources, .. } = compiled;
    let reachability = Reachability::of(catalog, compiled.plays());
    let dead = dead_rules::rules(catalog, &reachability, &lint_info.carried_tags);
    let clearable = unused::declarations(catalog, lint_info, sources).chain(dead);
    let certain = debuffs::selectors(catalog, lint_info, &reachability);
    let certain = certain.chain(percentages::amounts(catalog, &lint_info.percentages, sources));
    let all = clearable.map(|report| (report, false)).chain(certain.map(|report| (report, true)));
    // An inherited line is seen once for each child, but must count only once.
    let mut seen = HashSet::new();
    all.filter(|(report, _)| seen.insert((report.span.file, report.span.start))).collect()
}
