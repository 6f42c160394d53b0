//! Reads a file and those that it includes, and puts their lines in catalog order.

use std::collections::{HashMap, HashSet};
use std::io;

use ledger_geometry::tmx;

use crate::decode::decode;
use crate::files::{Files, resolve_path};
use crate::limits::{MAX_FILE_BYTES, MAX_FILES, MAX_INCLUDE_DEPTH, MAX_TOTAL_BYTES};
use crate::problem::{Problem, Reports};
use crate::syntax::Line;
use crate::{SourceFile, Sources, Span};

pub(crate) struct Loader<'f> {
    files: &'f dyn Files,
    pub sources: Sources,
    pub reports: Reports,
    /// A file could not be read, so a name that is missing may well be declared there.
    pub incomplete: bool,
    /// The file of each sheet and map, by the span of its path.
    pub data_files: HashMap<Span, u32>,
    data_paths: HashMap<String, u32>,
    identities: HashSet<String>,
    paths: HashSet<String>,
    bytes: usize,
}

impl<'f> Loader<'f> {
    pub fn new(files: &'f dyn Files) -> Self {
        let (sources, reports, data_files, data_paths, identities, paths) = Default::default();
        Self { files, sources, reports, incomplete: false, data_files, data_paths, identities, paths, bytes: 0 }
    }

    /// The error says why the file cannot be read.
    pub fn read(&self, path: &str) -> Result<String, String> {
        self.read_up_to(path, MAX_FILE_BYTES)
    }

    fn read_up_to(&self, path: &str, limit: usize) -> Result<String, String> {
        decode(
            &self.files.read(path).map_err(|error| match error.kind() {
                io::ErrorKind::NotFound => "there is no such file".into(),
                io::ErrorKind::PermissionDenied => "permission is denied".into(),
                _ => error.to_string(),
            })?,
            limit,
        )
    }

    /// Returns the lines of a catalog, with each included file after its `include`.
    pub fn catalog(&mut self, path: &str) -> Result<Vec<Span>, String> {
        let mut lines = Vec::new();
        self.load(path, 0, &mut lines)?;
        Ok(lines)
    }

    /// Adds a file to the sources, and returns its lines.
    pub fn add(&mut self, path: &str, text: String) -> Vec<Span> {
        let mut lines = Vec::with_capacity(lines_of(&text, 0).count());
        lines.extend(lines_of(&text, self.sources.files.len() as u32));
        self.sources.files.push(SourceFile { path: path.into(), text });
        lines
    }

    fn load(&mut self, path: &str, depth: usize, order: &mut Vec<Span>) -> Result<(), String> {
        let normal = resolve_path("", path, self.files);
        if self.paths.contains(&normal) {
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
        self.paths.insert(normal);
        let lines = self.add(path, text);
        order.reserve(lines.len());
        for line in lines {
            order.push(line);
            if ["include", "sheet", "map"].iter().any(|word| self.sources.text(line).starts_with(word))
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

    /// Returns the number of a sheet's or a map's file. It is stored once, and counted for each use.
    fn data_file(&mut self, path: &str, limit: usize) -> Result<u32, String> {
        let file = self.data_paths.get(path).copied().unwrap_or(self.sources.files.len() as u32);
        if file as usize == self.sources.files.len() {
            self.check_file_count()?;
            self.sources.files.push(SourceFile { path: path.into(), text: self.read_up_to(path, limit)? });
            self.data_paths.insert(path.into(), file);
        }
        self.count_bytes(self.sources.files[file as usize].text.len()).map(|()| file)
    }

    /// Adds a map's templates and tilesets, and theirs. The checker reports one that is missing, if the map needs it.
    fn map_dependencies(&mut self, file: u32, levels: usize) {
        let SourceFile { path: from, text } = &self.sources.files[file as usize];
        let paths =
            Vec::from_iter(tmx::dependencies(text).iter().map(|written| resolve_path(from, written, self.files)));
        for path in paths {
            if self.bytes <= MAX_TOTAL_BYTES
                && let (Ok(file), 2..) = (self.data_file(&path, MAX_FILE_BYTES), levels)
            {
                self.map_dependencies(file, levels - 1);
            }
        }
    }

    /// Reads the file that an `include`, a `sheet` or a `map` line names.
    fn include(&mut self, from: &str, line: Span, depth: usize, order: &mut Vec<Span>) -> Result<(), Problem> {
        let line = Line::lex(self.sources.text(line), line);
        let mut c = line.cursor();
        if let (kind @ ("sheet" | "map"), "from") = (c.word(), c.peek(2)) {
            (0..3).for_each(|_| c.skip());
            // The checker reports a line that is malformed.
            let (span, Some(written)) = (c.here(), c.optional_text()) else { return Ok(()) };
            let (path, is_map) = (resolve_path(from, written, self.files), kind == "map");
            let file = match is_map {
                true => self.data_file(&path, MAX_TOTAL_BYTES).inspect(|&file| self.map_dependencies(file, 2)),
                false => self.data_file(&path, MAX_FILE_BYTES).map_err(|why| why.replace("as UTF-8", "as CSV UTF-8")),
            };
            self.data_files.insert(span, file.map_err(|why| unreadable(span, &path, &why))?);
            return Ok(());
        }
        if !c.eat("include") {
            return Ok(());
        }
        let span = c.here();
        let path = resolve_path(from, c.text("a path in quotes")?, self.files);
        c.end()?;
        self.load(&path, depth + 1, order).map_err(|why| unreadable(span, &path, &why))
    }
}

pub(crate) fn unreadable(span: Span, path: &str, why: &str) -> Problem {
    Problem::new(span, format!("cannot read {path}: {why}"))
}

/// Returns the span of each line that is not empty, without its line end.
pub(crate) fn lines_of(text: &str, file: u32) -> impl Iterator<Item = Span> {
    let mut start = 0;
    let spans = text.split('\n').zip(1..).map(move |(text, line)| {
        let span = Span { file, line, start, end: start + text.len() as u32 };
        start = span.end + 1;
        span
    });
    spans.filter(|span| span.start < span.end)
}
