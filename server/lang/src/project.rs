//! Groups files by the catalog that they belong to, so that each catalog is compiled once.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use crate::files::resolve_path;
use crate::load::{Loader, lines_of};
use crate::problem::{Problem, Res};
use crate::syntax::Line;
use crate::{Files, Span};

pub fn is_play_file(path: impl AsRef<Path>) -> bool {
    path.as_ref().extension().is_some_and(|extension| extension.eq_ignore_ascii_case("play"))
}

/// A catalog, and the play files that name it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Project {
    /// It is absent for a play file that names none.
    pub catalog: Option<String>,
    pub plays: Vec<String>,
}

impl Project {
    pub fn of_catalog(path: &str) -> Self {
        Self { catalog: Some(path.into()), plays: Vec::new() }
    }

    pub fn of_play_file(path: &str, files: &dyn Files) -> Self {
        let written = Loader::new(files).read(path).ok().and_then(|text| catalog_line(&text, 0).ok());
        Self { catalog: written.map(|(written, _)| resolve_path(path, &written, files)), plays: vec![path.into()] }
    }

    /// Groups catalogs and play files. A catalog that another of them includes is only a part of that one.
    pub fn group(paths: &[impl AsRef<str>], files: &dyn Files) -> Vec<Self> {
        let (plays, catalogs): (Vec<_>, Vec<_>) = paths.iter().map(AsRef::as_ref).partition(|path| is_play_file(path));
        let catalogs = whole_catalogs(catalogs, files).into_iter().map(Self::of_catalog);
        Self::merge(catalogs.chain(plays.into_iter().map(|path| Self::of_play_file(path, files))), files)
    }

    /// Joins those that have the same catalog.
    pub(crate) fn merge(projects: impl Iterator<Item = Self>, files: &dyn Files) -> Vec<Self> {
        let (mut merged, mut positions) = (Vec::<Self>::new(), HashMap::new());
        for project in projects {
            let identity = project.catalog.as_ref().map(|path| files.identity(path));
            match *positions.entry(identity).or_insert(merged.len()) {
                at if at == merged.len() => merged.push(project),
                at => merged[at].plays.extend(project.plays),
            }
        }
        merged
    }

    /// The identities of all its files that can be read.
    pub fn identities(&self, files: &dyn Files) -> HashSet<String> {
        let mut loader = Loader::new(files);
        self.catalog.iter().for_each(|path| _ = loader.catalog(path));
        let paths = loader.sources.files.iter().map(|file| &file.path);
        paths.chain(&self.plays).map(|path| files.identity(path)).collect()
    }
}

/// Of two files that include each other, both are whole.
fn whole_catalogs<'p>(mut catalogs: Vec<&'p str>, files: &dyn Files) -> Vec<&'p str> {
    let read = catalogs.iter().map(|path| (files.identity(path), Project::of_catalog(path).identities(files)));
    let read: HashMap<_, _> = read.collect();
    let included = read.iter().flat_map(|(whole, parts)| parts.iter().map(move |part| (whole, part)));
    let parts = included.filter(|(whole, part)| read.get(*part).is_some_and(|own| !own.contains(*whole)));
    let parts: HashSet<_> = parts.map(|(_, part)| part).collect();
    catalogs.retain(|path| !parts.contains(&files.identity(path)));
    catalogs
}

/// Finds a play file's `catalog path`, where the path may be in quotes.
pub(crate) fn catalog_line(text: &str, file: u32) -> Res<(String, Span)> {
    for span in lines_of(text, file) {
        let line = Line::lex(&text[span.start as usize..span.end as usize], span);
        let mut c = line.cursor();
        if !c.word().eq_ignore_ascii_case("catalog") {
            continue;
        }
        c.expect("catalog")?;
        if c.is_done() {
            return Err(c.unexpected("the path of a catalog"));
        }
        let span = c.span();
        return match c.optional_text() {
            Some(path) => c.end().map(|()| (path.into(), span)),
            None => Ok((text[span.start as usize..span.end as usize].into(), span)),
        };
    }
    let problem = Problem::new(Span { file, line: 1, ..Span::default() }, "this play file names no catalog");
    Err(problem.help("begin it with a line such as `catalog rules.ledger`"))
}
