//! Disks that fill up or stall, and what a kill would leave on them.

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use ledger_host::Writer;

use crate::support::data_folder::*;

pub fn contains(bytes: &[u8], text: &str) -> bool {
    bytes.windows(text.len()).any(|window| window == text.as_bytes())
}

pub fn is_result(bytes: &[u8]) -> bool {
    bytes.starts_with(br#"{"version""#)
}

pub fn is_replay(bytes: &[u8]) -> bool {
    bytes.starts_with(b"LEDGERRP")
}

/// While the flag is set, each of the chosen writes stops halfway.
pub fn fillable(folder: &mut DataFolder, fails: fn(&[u8]) -> bool) -> Arc<AtomicBool> {
    let flag = Arc::new(AtomicBool::new(false));
    let is_full = flag.clone();
    folder.config.storage.writer = Writer(Arc::new(move |mut file, bytes| {
        if is_full.load(Ordering::SeqCst) && fails(bytes) {
            return file.write_all(&bytes[..bytes.len() / 2]).and(Err(io::ErrorKind::StorageFull.into()));
        }
        file.write_all(bytes)
    }));
    flag
}

/// Blocks the chosen writes until it is dropped. It must be dropped before the host, which waits for its writes.
pub struct Stall(Arc<AtomicBool>);

impl Stall {
    pub fn install(folder: &mut DataFolder, stalls: fn(&[u8]) -> bool) -> Self {
        let is_reached = Arc::new(AtomicBool::new(false));
        let stall = Arc::downgrade(&is_reached);
        folder.config.storage.writer = Writer(Arc::new(move |mut file, bytes| {
            while stalls(bytes) && stall.upgrade().map(|is_reached| is_reached.store(true, Ordering::SeqCst)).is_some()
            {
                std::thread::sleep(Duration::from_millis(1));
            }
            file.write_all(bytes)
        }));
        Self(is_reached)
    }

    pub async fn reached(&self) {
        eventually(|| self.0.load(Ordering::SeqCst)).await;
    }
}

/// Leaves in `to` what a kill now would leave in `from`. A file that goes meanwhile is left out.
pub fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).into_iter().flatten().flatten() {
        match entry.path().is_dir() {
            true => copy_folder(&entry.path(), &to.join(entry.file_name())),
            false => _ = fs::copy(entry.path(), to.join(entry.file_name())),
        }
    }
}
