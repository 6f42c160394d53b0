//! Where text comes from.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};

use unicode_normalization::UnicodeNormalization;

use crate::Sources;
use crate::limits::MAX_TOTAL_BYTES;

/// A place to read files from.
pub trait Files {
    fn read(&self, path: &str) -> io::Result<Vec<u8>>;

    /// Returns a key that is the same for every path to one file, so that `include` reads it once.
    fn identity(&self, path: &str) -> String {
        normalize_path(path)
    }
}

/// The file system.
#[derive(Clone, Copy, Debug, Default)]
pub struct Disk;

impl Files for Disk {
    /// Stops one byte past [`MAX_TOTAL_BYTES`], which is enough for the compiler to refuse the file.
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let path = &as_stored(path);
        // The type is checked before opening, since opening a FIFO waits for a writer.
        let kind = fs::metadata(path)?.file_type();
        if kind.is_dir() {
            return Err(io::Error::new(io::ErrorKind::IsADirectory, "it is a folder"));
        }
        if !kind.is_file() {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not an ordinary file"));
        }
        let mut bytes = Vec::new();
        File::open(path)?.take(MAX_TOTAL_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn identity(&self, path: &str) -> String {
        fs::canonicalize(as_stored(path))
            .map_or_else(|_| normalize_path(path), |real| real.to_string_lossy().into_owned())
    }
}

/// Paths in a catalog are normalized to NFC, but a file that came from a Mac may have its name stored in NFD.
fn as_stored(path: &str) -> String {
    let exists = |path: &str| fs::exists(path).unwrap_or(false);
    let decomposed = |(at, _)| path[..at].chars().chain(path[at..].nfd()).collect::<String>();
    if path.is_ascii() || exists(path) {
        return path.into();
    }
    let mut spellings = [(0, "")].into_iter().chain(path.rmatch_indices('/').take(1)).map(decomposed);
    spellings.find(|spelling| exists(spelling)).unwrap_or_else(|| path.into())
}

/// Files held in memory, by path.
#[derive(Clone, Debug, Default)]
pub struct Memory(BTreeMap<String, Vec<u8>>);

impl Memory {
    pub fn new(files: impl IntoIterator<Item = (impl Into<String>, impl Into<Vec<u8>>)>) -> Self {
        Self(files.into_iter().map(|(path, bytes)| (normalize_path(&path.into()), bytes.into())).collect())
    }
}

impl Files for Memory {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.0.get(&normalize_path(path)).cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}

impl Files for Sources {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let exact = self.files.iter().find(|file| file.path == path);
        let file = exact.or_else(|| self.files.iter().find(|file| normalize_path(&file.path) == normalize_path(path)));
        file.map(|file| file.text.clone().into_bytes()).ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}

const SEPARATORS: [char; 2] = ['/', '\\'];

/// Resolves the path `written` relative to the file at `from`.
pub(crate) fn resolve_path(from: &str, written: &str) -> String {
    let absolute = written.starts_with(SEPARATORS) || written.get(1..2) == Some(":");
    match from.rfind(SEPARATORS) {
        Some(end) if !absolute => normalize_path(&format!("{}/{written}", &from[..end])),
        _ => normalize_path(written),
    }
}

/// Returns the path with forward slashes, and without `.` or any `..` that can be cancelled.
pub(crate) fn normalize_path(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split(SEPARATORS) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    let root = if path.starts_with(SEPARATORS) { "/" } else { "" };
    format!("{root}{}", parts.join("/"))
}
