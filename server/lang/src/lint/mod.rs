//! Checks several files together, and warns of what is legal but almost certainly a mistake.

mod dead_rules;
mod debuffs;
mod reachability;
mod unused;

use std::collections::{HashMap, HashSet};

use crate::check::LintInfo;
use crate::compile::{Compiled, compile_catalog, compile_script};
use crate::diagnostics::Report;
use crate::limits::MAX_ERRORS;
use crate::load::Loader;
use crate::script::Play;
use crate::{Catalog, Diagnostic, Diagnostics, Files, Severity, Sources};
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

    /// Returns those of `catalogs` that another of them includes. They need no check of their own, and may not pass
    /// one.
    pub fn parts<'p>(&self, catalogs: &[&'p str]) -> HashSet<&'p str> {
        let mut read = HashMap::<String, HashSet<String>>::new();
        for path in catalogs {
            let mut loader = Loader::new(self.files);
            if loader.catalog(path).is_ok() {
                let identities = loader.sources.files.iter().map(|file| self.files.identity(&file.path));
                read.insert(self.files.identity(path), identities.collect());
            }
        }
        // Of two files that include each other, neither is a part.
        let is_part = |path: &&str| {
            let identity = self.files.identity(path);
            let Some(own) = read.get(&identity) else { return false };
            read.iter().any(|(other, files)| files.contains(&identity) && !own.contains(other))
        };
        catalogs.iter().copied().filter(is_part).collect()
    }

    /// Checks a catalog, and returns the errors that no earlier file had.
    pub fn catalog(&mut self, path: &str) -> Diagnostics {
        self.add(compile_catalog(path, self.files))
    }

    /// Checks a play file with its catalog, and returns the errors that no earlier file had.
    pub fn plays(&mut self, path: &str) -> Diagnostics {
        self.add(compile_script(path, self.files))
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

    fn add(&mut self, Compiled { sources, mut diagnostics, catalog, plays, lint_info, .. }: Compiled) -> Diagnostics {
        let numbers: Vec<_> = sources.files.iter().map(|file| self.number(&file.path)).collect();
        for &number in numbers.iter().collect::<HashSet<_>>() {
            *self.readers.entry(number).or_default() += 1;
        }
        if diagnostics.is_empty() {
            self.collect_candidates(&catalog, &plays, &lint_info, &sources, &numbers);
            self.sources.push(sources);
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

    fn collect_candidates(
        &mut self,
        catalog: &Catalog,
        plays: &[Play],
        lint_info: &LintInfo,
        sources: &Sources,
        numbers: &[usize],
    ) {
        let reachability = Reachability::of(catalog, plays);
        let clearable =
            unused::declarations(catalog, lint_info, sources).chain(dead_rules::rules(catalog, &reachability));
        let certain = debuffs::selectors(catalog, lint_info, &reachability);
        let compilation = self.sources.len();
        // An inherited line is seen once for each child, but must count only once.
        let mut seen = HashSet::new();
        for (report, count) in clearable.map(|report| (report, Some(0))).chain(certain.map(|report| (report, None))) {
            let location = (numbers[report.span.file as usize], report.span.start);
            if seen.insert(location) {
                let found = self.candidates.entry(location).or_insert(Candidate { report, compilation, count });
                found.count = found.count.map(|count| count + 1);
            }
        }
    }
}
