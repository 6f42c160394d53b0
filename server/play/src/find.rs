//! Finds catalogs and play files on disk.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

/// Returns the files named and the play files under the folders named.
pub fn find_play_files(paths: &[PathBuf]) -> io::Result<Vec<PathBuf>> {
    find_files(paths, &["play"])
}

/// Returns the files named, and those with one of these extensions under the folders named, each once. Hidden files and
/// folders are skipped. An error names its path, and a folder that holds no such file is an error.
pub fn find_files(paths: &[PathBuf], extensions: &[&str]) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        let before = files.len();
        if path.metadata().map_err(unreadable(path))?.is_dir() {
            search(path, extensions, &mut BTreeSet::new(), &mut files)?;
        } else {
            files.push(path.clone());
        }
        if files.len() == before {
            return Err(io::Error::new(
                io::ErrorKind::NotFound,
                format!("no .{} file is under {}", extensions.join(" or ."), path.display()),
            ));
        }
    }
    let mut seen = BTreeSet::new();
    files.retain(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())));
    Ok(files)
}

fn search(
    folder: &Path,
    extensions: &[&str],
    visited: &mut BTreeSet<PathBuf>,
    files: &mut Vec<PathBuf>,
) -> io::Result<()> {
    // Links can lead back to a folder.
    if !visited.insert(folder.canonicalize().map_err(unreadable(folder))?) {
        return Ok(());
    }
    let entries = folder.read_dir().and_then(Iterator::collect::<io::Result<Vec<_>>>).map_err(unreadable(folder))?;
    let shown = entries.iter().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    for path in shown.map(|entry| entry.path()).collect::<BTreeSet<_>>() {
        if path.is_dir() {
            search(&path, extensions, visited, files)?;
        } else if path.extension().is_some_and(|own| extensions.iter().any(|wanted| own.eq_ignore_ascii_case(wanted))) {
            files.push(path);
        }
    }
    Ok(())
}

fn unreadable(path: &Path) -> impl FnOnce(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("cannot read {}: {error}", path.display()))
}
