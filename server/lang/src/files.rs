//! Where text comes from.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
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
        normalize_path(path, |folder| self.is_link(folder))
    }

    /// Whether a folder is a link to another, so that `..` after it does not lead back.
    fn is_link(&self, _folder: &str) -> bool {
        false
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
        fs::canonicalize(as_stored(path)).map_or_else(|_| plain_path(path), |real| real.to_string_lossy().into_owned())
    }

    /// Windows cancels `..` by its text, whatever the folder is.
    fn is_link(&self, folder: &str) -> bool {
        cfg!(unix) && fs::symlink_metadata(as_stored(folder)).is_ok_and(|found| found.is_symlink())
    }
}

/// The file system, with a list of the paths that were asked for.
#[derive(Default)]
pub struct RecordingDisk(RefCell<BTreeSet<String>>);

impl RecordingDisk {
    pub fn into_paths(self) -> BTreeSet<String> {
        self.0.into_inner()
    }
}

impl Files for RecordingDisk {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.0.borrow_mut().insert(path.into());
        Disk.read(path)
    }

    fn identity(&self, path: &str) -> String {
        Disk.identity(path)
    }

    fn is_link(&self, folder: &str) -> bool {
        Disk.is_link(folder)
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
        Self(files.into_iter().map(|(path, bytes)| (plain_path(&path.into()), bytes.into())).collect())
    }
}

impl Files for Memory {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.0.get(&plain_path(path)).cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}

impl Files for Sources {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let exact = self.files.iter().find(|file| file.path == path);
        let key = |path| plain_path(path).replace("//", "/");
        let file = exact.or_else(|| self.files.iter().find(|file| key(&file.path) == key(path)));
        file.map(|file| file.text.clone().into_bytes()).ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    /// The first file's path is as it was typed, and so shows nothing.
    fn is_link(&self, folder: &str) -> bool {
        self.files
            .iter()
            .skip(1)
            .any(|file| file.path.strip_prefix(folder).is_some_and(|rest| rest.starts_with("/../")))
    }
}

const SEPARATORS: [char; 2] = ['/', '\\'];

/// Resolves the path `written` relative to the file at `from`.
pub(crate) fn resolve_path(from: &str, written: &str, files: &dyn Files) -> String {
    let absolute = written.starts_with(SEPARATORS) || written.get(1..2) == Some(":");
    let folder = from.rfind(SEPARATORS).filter(|_| !absolute).map_or("", |end| &from[..=end]);
    normalize_path(&format!("{folder}{written}"), |folder| files.is_link(folder))
}

fn plain_path(path: &str) -> String {
    normalize_path(path, |_| false)
}

/// Returns the path with forward slashes, and without `.` or any `..` that can be cancelled. A path on a Windows share
/// keeps both of its leading slashes.
fn normalize_path(path: &str, is_link: impl Fn(&str) -> bool) -> String {
    let root = match path.len() - path.trim_start_matches(SEPARATORS).len() {
        0 => "",
        2 => "//",
        _ => "/",
    };
    let mut normal = root.to_owned();
    for part in path.split(SEPARATORS).filter(|part| !matches!(*part, "" | ".")) {
        let last = normal.rfind('/').map_or(0, |at| at + 1);
        if part == ".." && !matches!(&normal[last..], "" | "..") && !is_link(&normal) {
            normal.truncate(last.saturating_sub(1).max(root.len()));
        } else {
            normal.extend([if normal.len() > root.len() { "/" } else { "" }, part]);
        }
    }
    normal
}

#[test]
fn a_path_keeps_its_root() {
    for (from, written, resolved) in [
        (r"\\nas\share\a.ledger", "b.ledger", "//nas/share/b.ledger"),
        ("//wsl$/Debian/game/a.ledger", r"..\b.ledger", "//wsl$/Debian/b.ledger"),
        (r"C:\game\a.ledger", "./parts//b.ledger", "C:/game/parts/b.ledger"),
        ("/a.ledger", "b.ledger", "/b.ledger"),
        ("/game/a.ledger", "../b.ledger", "/b.ledger"),
        ("game/a.ledger", "../../b.ledger", "../b.ledger"),
    ] {
        assert_eq!(resolve_path(from, written, &Memory::default()), resolved);
    }
}
