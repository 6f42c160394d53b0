//! Reads the files that an operator supplies, and creates the server's own keys.

use std::io::{self, Write};
use std::path::Path;

use crate::error::Error;

/// Reads a certificate, a key or a secret.
pub fn read_text(path: &Path) -> Result<String, Error> {
    ledger_text::read(path).map_err(|cause| Error::Read { path: path.to_owned(), cause })
}

/// Creates a file atomically. If another process has created it first, that file is kept.
pub fn create_once(
    folder: &Path,
    path: &Path,
    bytes: &[u8],
    #[cfg_attr(not(unix), expect(unused))] mode: u32,
) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    #[cfg(unix)]
    std::fs::set_permissions(&file, std::os::unix::fs::PermissionsExt::from_mode(mode))?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    match file.persist_noclobber(path) {
        Err(failed) if failed.error.kind() != io::ErrorKind::AlreadyExists => Err(failed.error),
        _ => Ok(()),
    }
}
