//! The compiler's entry points: one for a catalog, and one for play files with their catalogs.

use std::collections::HashMap;
use std::sync::Arc;

use crate::check::{Checker, LintInfo, Reference};
use crate::lines::Lexer;
use crate::load::{Loader, unreadable};
use crate::problem::Reports;
use crate::project::catalog_line;
use crate::script::Play;
use crate::{Catalog, Diagnostics, Files, Project, Script, Sources, Span};

/// The outcome of compiling.
#[derive(Clone, Debug)]
#[must_use]
pub struct Checked<T> {
    /// This is `None` if there is any error.
    pub value: Option<T>,
    pub diagnostics: Diagnostics,
}

impl<T> Checked<T> {
    pub fn into_result(self) -> Result<T, Diagnostics> {
        self.value.ok_or(self.diagnostics)
    }

    fn new(diagnostics: Diagnostics, value: impl FnOnce() -> T) -> Self {
        Self { value: diagnostics.is_empty().then(value), diagnostics }
    }
}

/// Compiles the catalog at `path`, with all that it includes. Warnings come from a [`Linter`](crate::Linter).
pub fn compile(path: &str, files: &dyn Files) -> Checked<Catalog> {
    let Compiled { sources, diagnostics, catalog, .. } = Compiled::new(&Project::of_catalog(path), files, false);
    Checked::new(diagnostics, || Catalog { sources, ..catalog })
}

/// Compiles the play file at `path`, and the catalog that it names.
pub fn compile_plays(path: &str, files: &dyn Files) -> Checked<Script> {
    Compiled::new(&Project::of_play_file(path, files), files, false).into_scripts().1.remove(0)
}

/// Compiles play files, and each of their catalogs once. The results are in the order of the paths.
pub fn compile_play_files(paths: &[String], files: &dyn Files) -> Vec<Checked<Script>> {
    let mut scripts = HashMap::new();
    for project in Project::merge(paths.iter().map(|path| Project::of_play_file(path, files)), files) {
        let (_, compiled) = Compiled::new(&project, files, false).into_scripts();
        scripts.extend(project.plays.into_iter().zip(compiled));
    }
    paths.iter().map(|path| scripts.remove(path).unwrap_or_else(|| compile_plays(path, files))).collect()
}

/// The full result of compiling a project. If there are errors, only the sources are complete.
#[derive(Default)]
pub(crate) struct Compiled {
    /// The catalog's files, and then the play files.
    pub sources: Sources,
    catalog_files: usize,
    /// The catalog's errors.
    diagnostics: Diagnostics,
    /// The catalog's own `sources` field is still empty.
    pub catalog: Catalog,
    play_files: Vec<(Vec<Play>, Diagnostics)>,
    pub lint_info: LintInfo,
    pub references: Vec<Reference>,
}

impl Compiled {
    pub fn new(project: &Project, files: &dyn Files, finds_references: bool) -> Self {
        let mut loader = Loader::new(files);
        let path = project.catalog.as_deref().unwrap_or_default();
        let catalog_lines = project.catalog.as_ref().map_or(Err(String::new()), |path| loader.catalog(path));
        let catalog_files = loader.sources.files.len();
        let read_play_file = |play_file: &String| {
            let text = loader.read(play_file).map_err(|why| Diagnostics::unreadable(play_file, &why))?;
            let named = catalog_line(&text, loader.sources.files.len() as u32);
            let lines = loader.add(play_file, text);
            let named = named.and_then(|(_, span)| catalog_lines.as_ref().map_err(|why| unreadable(span, path, why)));
            named.map(|_| lines).map_err(|problem| {
                let mut reports = Reports::default();
                reports.error(problem);
                reports.finish(&loader.sources)
            })
        };
        let play_files = Vec::from_iter(project.plays.iter().map(read_play_file));
        let mut compiled = Self::check(loader, catalog_lines.as_deref().unwrap_or(&[]), play_files, finds_references);
        if let (Err(why), []) = (&catalog_lines, &project.plays[..]) {
            compiled.diagnostics = Diagnostics::unreadable(path, why);
        }
        Self { catalog_files, ..compiled }
    }

    fn check(
        Loader { sources, reports, incomplete, data_files, .. }: Loader,
        catalog_lines: &[Span],
        play_files: Vec<Result<Vec<Span>, Diagnostics>>,
        finds_references: bool,
    ) -> Self {
        let lexer = Lexer::new(&sources, catalog_lines);
        let catalog_lines = lexer.lex(catalog_lines);
        let play_files = Vec::from_iter(play_files.into_iter().map(|lines| lines.map(|lines| lexer.lex(&lines))));
        let mut checker = Checker::new(&sources, data_files, reports, incomplete, finds_references);
        checker.read_catalog(&catalog_lines);
        let play_files = Vec::from_iter(play_files.iter().map(|lines| match lines {
            Ok(lines) => checker.read_play_file(lines),
            Err(diagnostics) => (Vec::new(), diagnostics.clone()),
        }));
        let (catalog, diagnostics, lint_info, references) = checker.finish();
        Self { sources, catalog_files: 0, diagnostics, catalog, play_files, lint_info, references }
    }

    /// The errors of the catalog, and then those of each play file.
    pub fn errors(&self) -> Diagnostics {
        let mut all = self.diagnostics.clone();
        self.play_files.iter().for_each(|(_, own)| all.append(own.clone()));
        all
    }

    pub fn plays(&self) -> impl Iterator<Item = &Play> {
        self.play_files.iter().flat_map(|(plays, _)| plays)
    }

    /// Returns the sources, and a script for each play file.
    pub fn into_scripts(self) -> (Arc<Sources>, Vec<Checked<Script>>) {
        let own_sources = Sources { files: self.sources.files[..self.catalog_files].to_vec() };
        let (catalog, sources) = (Arc::new(Catalog { sources: own_sources, ..self.catalog }), Arc::new(self.sources));
        let scripts = Vec::from_iter(self.play_files.into_iter().map(|(plays, own)| {
            let mut diagnostics = self.diagnostics.clone();
            diagnostics.append(own);
            Checked::new(diagnostics, || Script { catalog: catalog.clone(), sources: sources.clone(), plays })
        }));
        (sources, scripts)
    }
}
