//! Keeps a command's report from replacing a user's own file.
//!
//! Comparing an output with the inputs is not enough. In `--junit *.play` the shell makes the first play the flag's
//! value, so it is no input at all. A file is therefore replaced only by a report of its own format.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// A file with one of these extensions is a source even while it is empty or missing.
const SOURCE_EXTENSIONS: [&str; 2] = ["ledger", "play"];

/// A kind of report. A file is of this kind if it has the extension, or begins as such a report does.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    pub extension: &'static str,
    pub start: &'static str,
}

/// Checks that a report can be written here, and would replace none of `inputs` and no file of another kind. It leaves
/// every file as it was. Returns the full path, or `None` for a pipe or a device, which opening would disturb.
pub fn check<P: AsRef<Path>>(
    path: &Path,
    format: Format,
    inputs: impl IntoIterator<Item = P>,
) -> io::Result<Option<PathBuf>> {
    let found = fs::metadata(path).ok();
    if found.as_ref().is_some_and(|found| !found.is_file() && !found.is_dir()) {
        return Ok(None);
    }
    check_not_input(path, inputs)?;
    File::options().append(true).create(true).open(path)?;
    let file = fs::canonicalize(path)?;
    if found.is_none() {
        fs::remove_file(&file)?;
    }
    let has_extension = |path: &Path, wanted: &str| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(wanted));
    if SOURCE_EXTENSIONS.iter().any(|source| has_extension(path, source) || has_extension(&file, source)) {
        return Err(io::Error::other("that is the name of a catalog or a play; give the report a name of its own"));
    }
    if found.is_some_and(|found| found.len() > 0) && !has_extension(&file, format.extension) {
        let mut start = Vec::new();
        File::open(&file)?.take(format.start.len() as u64).read_to_end(&mut start)?;
        if start != format.start.as_bytes() {
            return Err(io::Error::other(
                "it holds something other than an earlier report; delete it or give another name",
            ));
        }
    }
    Ok(Some(file))
}

/// Checks that a path is none of `inputs`, under any spelling and through any kind of link.
pub fn check_not_input<P: AsRef<Path>>(path: &Path, inputs: impl IntoIterator<Item = P>) -> io::Result<()> {
    // Only ordinary files are compared, since comparing opens them.
    let is_same = |input: &Path| input.is_file() && same_file::is_same_file(path, input).unwrap_or(false);
    if path.is_file() && inputs.into_iter().any(|input| is_same(input.as_ref())) {
        return Err(io::Error::other("the command reads that file"));
    }
    Ok(())
}
