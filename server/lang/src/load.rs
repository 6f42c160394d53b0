//! Reads a file and those that it includes, and puts their lines in catalog order.

use std::collections::{HashMap, HashSet};
use std::io;

use crate::decode::decode;
use crate::files::{Files, normalize_path, resolve_path};
use crate::limits::{MAX_FILES, MAX_INCLUDE_DEPTH, MAX_TOTAL_BYTES};
use crate::problem::{Problem, Reports};
use crate::syntax::Line;
use crate::{SourceFile, Sources, Span};

pub(crate) struct Loader<'f> {
    files: &'f dyn Files,
    pub sources: Sources,
    pub reports: Reports,
    /// A file could not be read, so a name that is missing may well be declared there.
    pub incomplete: bool,
    /// The file of each sheet, by the span of its path.
    pub sheets: HashMap<Span, u32>,
    sheet_files: HashMap<String, u32>,
    identities: HashSet<String>,
    paths: HashSet<String>,
    bytes: usize,
}

impl<'f> Loader<'f> {
    pub fn new(files: &'f dyn Files) -> Self {
        let (sources, reports, sheets, sheet_files, identities, paths) = Default::default();
        Self { files, sources, reports, incomplete: false, sheets, sheet_files, identities, paths, bytes: 0 }
    }

    /// The error says why the file cannot be read.
    pub fn read(&self, path: &str) -> Result<String, String> {
        decode(&self.files.read(path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => "there is no such file".into(),
            io::ErrorKind::PermissionDenied => "permission is denied".into(),
            _ => error.to_string(),
        })?)
    }

    /// Returns the lines of a catalog, with each included file after its `include`.
    pub fn catalog(&mut self, path: &str) -> Result<Vec<Span>, String> {
        let mut lines = Vec::new();
        self.load(path, 0, &mut lines)?;
        Ok(lines)
    }

    /// Adds a file to the sources, and returns its lines.
    pub fn add(&mut self, path: &str, text: String) -> Vec<Span> {
        let lines = lines_of(&text, self.sources.files.len() as u32);
        self.sources.files.push(SourceFile { path: path.into(), text });
        lines
    }

    fn load(&mut self, path: &str, depth: usize, order: &mut Vec<Span>) -> Result<(), String> {
        if self.paths.contains(&normalize_path(path)) {
            return Ok(());
        }
        self.check_file_count()?;
        if depth > MAX_INCLUDE_DEPTH {
            return Err(format!("includes may nest at most {MAX_INCLUDE_DEPTH} deep"));
        }
        // A second path to a file is kept as an empty file, so that the sources alone compile to the same catalog.
        let identity = self.files.identity(path);
        let repeated = self.identities.contains(&identity);
        let text = if repeated { String::new() } else { self.read(path)? };
        self.count_bytes(text.len())?;
        self.identities.insert(identity);
        self.paths.insert(normalize_path(path));
        for line in self.add(path, text) {
            order.push(line);
            if ["include", "sheet"].iter().any(|word| self.sources.text(line).starts_with(word))
                && self.bytes <= MAX_TOTAL_BYTES
                && !self.reports.is_full()
                && let Err(problem) = self.include(path, line, depth, order)
            {
                self.incomplete = true;
                self.reports.error(problem);
            }
        }
        Ok(())
    }

    fn check_file_count(&self) -> Result<(), String> {
        if self.sources.files.len() >= MAX_FILES {
            return Err(format!("a catalog may have at most {MAX_FILES} files"));
        }
        Ok(())
    }

    fn count_bytes(&mut self, bytes: usize) -> Result<(), String> {
        self.bytes += bytes;
        if self.bytes > MAX_TOTAL_BYTES {
            return Err(format!("a catalog's files may come to at most {} MiB", MAX_TOTAL_BYTES >> 20));
        }
        Ok(())
    }

    /// Returns the number of a sheet's file. It is stored once, and counted for each sheet that is made of it.
    fn sheet(&mut self, path: &str) -> Result<u32, String> {
        let file = self.sheet_files.get(path).copied().unwrap_or(self.sources.files.len() as u32);
        if file as usize == self.sources.files.len() {
            self.check_file_count()?;
            self.sources.files.push(SourceFile { path: path.into(), text: self.read(path)? });
            self.sheet_files.insert(path.into(), file);
        }
        self.count_bytes(self.sources.files[file as usize].text.len()).map(|()| file)
    }

    /// Reads the file that an `include` or a `sheet` line names.
    fn include(&mut self, from: &str, line: Span, depth: usize, order: &mut Vec<Span>) -> Result<(), Problem> {
        let line = Line::lex(self.sources.text(line), line);
        let mut c = line.cursor();
        if c.word() == "sheet" && c.peek(2) == "from" {
            (0..3).for_each(|_| c.skip());
            // The checker reports a line that is malformed.
            let (span, Some(written)) = (c.here(), c.optional_text()) else { return Ok(()) };
            let path = resolve_path(from, written);
            let file =
                self.sheet(&path).map_err(|why| unreadable(span, &path, &why.replace("as UTF-8", "as CSV UTF-8")))?;
            self.sheets.insert(span, file);
            return Ok(());
        }
        if !c.eat("include") {
            return Ok(());
        }
        let span = c.here();
        let path = resolve_path(from, c.text("a path in quotes")?);
        c.end()?;
        self.load(&path, depth + 1, order).map_err(|why| unreadable(span, &path, &why))
    }
}

pub(crate) fn unreadable(span: Span, path: &str, why: &str) -> Problem {
    Problem::new(span, format!("cannot read {path}: {why}"))
}

/// Returns the span of each line that is not empty, without its line end.
pub(crate) fn lines_of(text: &str, file: u32) -> Vec<Span> {
    let mut start = 0;
    let spans = text.split('\n').zip(1..).map(|(text, line)| {
        let span = Span { file, line, start, end: start + text.len() as u32 };
        start = span.end + 1;
        span
    });
    spans.filter(|span| span.start < span.end).collect()
}
