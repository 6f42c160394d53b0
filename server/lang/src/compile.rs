//! The two ways in: a catalog, and a play file with its catalog.

use std::sync::Arc;

use crate::check::Checker;
use crate::files::beside;
use crate::load::{Loader, lines_of, unreadable};
use crate::problem::{Problem, Reports, Res};
use crate::syntax::Line;
use crate::{Catalog, Diagnostics, Files, Script, Sources, Span};

/// The outcome of compiling.
#[derive(Clone, Debug)]
#[must_use]
pub struct Checked<T> {
    /// `None` if there is any error.
    pub value: Option<T>,
    pub diagnostics: Diagnostics,
}

impl<T> Checked<T> {
    /// For callers that have no use for warnings.
    pub fn into_result(self) -> Result<T, Diagnostics> {
        self.value.ok_or(self.diagnostics)
    }

    fn failed(diagnostics: Diagnostics) -> Self {
        Self { value: None, diagnostics }
    }

    fn new(reports: Reports, sources: Sources, value: impl FnOnce(Sources) -> T) -> Self {
        let diagnostics = reports.finish(&sources);
        Self { value: (diagnostics.errors() == 0).then(|| value(sources)), diagnostics }
    }
}

/// Compiles the catalog at `path`, with all that it includes.
pub fn compile(path: &str, files: &dyn Files) -> Checked<Catalog> {
    let mut loader = Loader::new(files);
    let lines = match loader.catalog(path) {
        Ok(lines) => lines,
        Err(why) => return Checked::failed(Diagnostics::unreadable(path, &why)),
    };
    let Loader { sources, reports, incomplete, .. } = loader;
    let lines = lex(&sources, &lines);
    let mut checker = Checker::new(&sources, reports, incomplete);
    checker.read_catalog(&lines);
    let (catalog, reports) = checker.finish();
    Checked::new(reports, sources, |sources| Catalog { sources, ..catalog })
}

/// Compiles the play file at `path`, and the catalog that it names.
pub fn compile_plays(path: &str, files: &dyn Files) -> Checked<Script> {
    let mut loader = Loader::new(files);
    let decoded = match loader.read(path) {
        Ok(decoded) => decoded,
        Err(why) => return Checked::failed(Diagnostics::unreadable(path, &why)),
    };
    // Whenever this fails no file has been numbered, so the play file will be number 0.
    let catalog_lines = catalog_path(&decoded.text).and_then(|(written, span)| {
        let catalog = beside(path, &written);
        loader.catalog(&catalog).map_err(|why| unreadable(span, &catalog, &why))
    });
    let catalog_files = loader.sources.files.len();
    let play_lines = loader.add(path, decoded);
    let Loader { sources, mut reports, incomplete, .. } = loader;
    let catalog_lines = match catalog_lines {
        Ok(lines) => lex(&sources, &lines),
        Err(problem) => {
            reports.error(problem);
            return Checked::failed(reports.finish(&sources));
        }
    };
    let play_lines = lex(&sources, &play_lines);
    let mut checker = Checker::new(&sources, reports, incomplete);
    checker.read_catalog(&catalog_lines);
    let plays = checker.read_plays(&play_lines);
    let (mut catalog, reports) = checker.finish();
    Checked::new(reports, sources, |sources| {
        catalog.sources.files = sources.files[..catalog_files].to_vec();
        Script { catalog: Arc::new(catalog), sources, plays }
    })
}

fn lex<'a>(sources: &'a Sources, lines: &[Span]) -> Vec<Line<'a>> {
    lines.iter().map(|&span| Line::lex(sources.text(span), span)).filter(|line| !line.is_blank()).collect()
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
