//! Checks several files together, and warns of what is legal but almost certainly a mistake.

mod debuffs;
mod survey;
mod unheard;
mod unused;

use std::collections::{HashMap, HashSet};

use crate::check::Remarks;
use crate::compile::{Compiled, compile_catalog, compile_script};
use crate::diagnostics::Report;
use crate::limits::MAX_ERRORS;
use crate::load::Loader;
use crate::script::Play;
use crate::{Catalog, Diagnostic, Diagnostics, Files, Severity, Sources};
use survey::Survey;

/// A place that is the same in every compilation: the number of a file's identity, and a byte of that file.
type Spot = (usize, u32);

struct Suspicion {
    report: Report,
    /// The compilation whose sources the report points into.
    compilation: usize,
    /// How many compilations gave this warning. It is `None` if no other compilation could cancel it.
    votes: Option<usize>,
}

/// Checks catalogs and play files together. A declaration that any of them uses gets no warning.
pub struct Review<'f> {
    files: &'f dyn Files,
    identities: HashMap<String, usize>,
    /// How many compilations read each file.
    readers: HashMap<usize, usize>,
    sources: Vec<Sources>,
    suspicions: HashMap<Spot, Suspicion>,
    errors_told: HashSet<(String, u32, u32, String)>,
}

impl<'f> Review<'f> {
    pub fn new(files: &'f dyn Files) -> Self {
        let (identities, readers, sources, suspicions, errors_told) = Default::default();
        Self { files, identities, readers, sources, suspicions, errors_told }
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
        let stands = |((file, _), found): &(Spot, Suspicion)| found.votes.is_none_or(|n| n == self.readers[file]);
        let mut standing: Vec<_> = self.suspicions.into_iter().filter(stands).collect();
        standing.sort_unstable_by_key(|(spot, _)| *spot);
        let truncated = standing.len() > MAX_ERRORS;
        let locate = |(_, found): (_, Suspicion)| {
            Diagnostic::locate(Severity::Warning, found.report, &self.sources[found.compilation])
        };
        Diagnostics::new(standing.into_iter().take(MAX_ERRORS).map(locate).collect(), truncated)
    }

    fn add(&mut self, Compiled { sources, mut diagnostics, catalog, plays, remarks, .. }: Compiled) -> Diagnostics {
        let numbers: Vec<_> = sources.files.iter().map(|file| self.number(&file.path)).collect();
        for &number in numbers.iter().collect::<HashSet<_>>() {
            *self.readers.entry(number).or_default() += 1;
        }
        if diagnostics.is_empty() {
            self.suspect(&catalog, &plays, &remarks, &sources, &numbers);
            self.sources.push(sources);
        }
        diagnostics.retain(|error| {
            self.errors_told.insert((self.files.identity(&error.path), error.line, error.column, error.message.clone()))
        });
        diagnostics
    }

    fn number(&mut self, path: &str) -> usize {
        let next = self.identities.len();
        *self.identities.entry(self.files.identity(path)).or_insert(next)
    }

    fn suspect(&mut self, catalog: &Catalog, plays: &[Play], remarks: &Remarks, sources: &Sources, numbers: &[usize]) {
        let survey = Survey::of(catalog, plays);
        let clearable = unused::declarations(catalog, remarks, sources).chain(unheard::rules(catalog, &survey));
        let certain = debuffs::selectors(catalog, remarks, &survey);
        let compilation = self.sources.len();
        // An inherited line is seen once for each child, but must count only once.
        let mut met = HashSet::new();
        for (report, votes) in clearable.map(|report| (report, Some(0))).chain(certain.map(|report| (report, None))) {
            let spot = (numbers[report.span.file as usize], report.span.start);
            if met.insert(spot) {
                let found = self.suspicions.entry(spot).or_insert(Suspicion { report, compilation, votes });
                found.votes = found.votes.map(|votes| votes + 1);
            }
        }
    }
}
