//! The compiler's entry points: one for a catalog, and one for a play file with its catalog.

use std::sync::Arc;

use crate::check::{Checker, LintInfo};
use crate::files::resolve_path;
use crate::load::{Loader, lines_of, unreadable};
use crate::problem::{Problem, Res};

use crate::script::Play;
use crate::syntax::{Line, join_continued};
use crate::{Catalog, Diagnostics, Files, Script, Sources, Span};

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

/// The full result of one compilation. If there are errors, only the sources are complete.
#[derive(Default)]
pub(crate) struct Compiled {
    pub sources: Sources,
    pub diagnostics: Diagnostics,
    /// The catalog's own `sources` field is still empty.
    pub catalog: Catalog,
    pub plays: Vec<Play>,
    pub lint_info: LintInfo,
}

impl Compiled {
    fn failed(diagnostics: Diagnostics) -> Self {
        Self { diagnostics, ..Self::default() }
    }
}

/// Compiles the catalog at `path`, with all that it includes. Warnings come from a [`Linter`](crate::Linter).
pub fn compile(path: &str, files: &dyn Files) -> Checked<Catalog> {
    let Compiled { sources, diagnostics, catalog, .. } = compile_catalog(path, files);
    Checked::new(diagnostics, || Catalog { sources, ..catalog })
}

/// Compiles the play file at `path`, and the catalog that it names.
pub fn compile_plays(path: &str, files: &dyn Files) -> Checked<Script> {
    let Compiled { sources, diagnostics, mut catalog, plays, .. } = compile_script(path, files);
    Checked::new(diagnostics, || {
        catalog.sources.files = sources.files[..sources.files.len() - 1].to_vec();
        Script { catalog: Arc::new(catalog), sources, plays }
    })
}

pub(crate) fn compile_catalog(path: &str, files: &dyn Files) -> Compiled {
    let mut loader = Loader::new(files);
    match loader.catalog(path) {
        Ok(lines) => check(loader, &lines, &[]),
        Err(why) => Compiled::failed(Diagnostics::unreadable(path, &why)),
    }
}

pub(crate) fn compile_script(path: &str, files: &dyn Files) -> Compiled {
    let mut loader = Loader::new(files);
    let text = match loader.read(path) {
        Ok(text) => text,
        Err(why) => return Compiled::failed(Diagnostics::unreadable(path, &why)),
    };
    // If this fails, no file has been numbered yet, so the play file will be number 0.
    let catalog_lines = catalog_path(&text).and_then(|(written, span)| {
        let catalog = resolve_path(path, &written);
        loader.catalog(&catalog).map_err(|why| unreadable(span, &catalog, &why))
    });
    let play_lines = loader.add(path, text);
    match catalog_lines {
        Ok(lines) => check(loader, &lines, &play_lines),
        Err(problem) => {
            loader.reports.error(problem);
            Compiled::failed(loader.reports.finish(&loader.sources))
        }
    }
}

fn check(
    Loader { sources, reports, incomplete, data_files, .. }: Loader,
    catalog_lines: &[Span],
    play_lines: &[Span],
) -> Compiled {
    let (catalog_lines, play_lines) = (lex(&sources, catalog_lines), lex(&sources, play_lines));
    let mut checker = Checker::new(&sources, data_files, reports, incomplete);
    checker.read_catalog(&catalog_lines);
    let plays = checker.read_plays(&play_lines);
    let (catalog, reports, lint_info) = checker.finish();
    Compiled { diagnostics: reports.finish(&sources), sources, catalog, plays, lint_info }
}

fn lex<'a>(sources: &'a Sources, lines: &[Span]) -> Vec<Line<'a>> {
    let lines = lines.iter().map(|&span| Line::lex(sources.text(span), span));
    join_continued(lines.filter(|line| !line.is_blank()).collect())
}

/// `catalog path`, where the path may be in quotes.
fn catalog_path(text: &str) -> Res<(String, Span)> {
    for span in lines_of(text, 0) {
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
    let problem = Problem::new(Span { line: 1, ..Span::default() }, "this play file names no catalog");
    Err(problem.help("begin it with a line such as `catalog rules.ledger`"))
}
