//! Keeps the replays within their bounds, by deleting the oldest.

use std::collections::VecDeque;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::Storage;
use super::folder::{list, remove};

/// The replays that there are, oldest first.
#[derive(Default)]
pub(super) struct Shelf {
    replays: VecDeque<(SystemTime, PathBuf, u64)>,
    bytes: u64,
}

impl Shelf {
    pub fn read(folder: &Path) -> io::Result<Self> {
        let describe = |path: PathBuf| {
            let about = path.metadata().ok().filter(|about| about.is_file())?;
            Some((about.modified().ok()?, path, about.len()))
        };
        let mut replays: Vec<_> = list(folder, "replay")?.into_iter().filter_map(describe).collect();
        replays.sort();
        Ok(Self { bytes: replays.iter().map(|(.., bytes)| bytes).sum(), replays: replays.into() })
    }

    pub fn add(&mut self, path: PathBuf, bytes: u64) {
        self.replays.push_back((SystemTime::now(), path, bytes));
        self.bytes += bytes;
    }

    /// Deletes what is too old, and then enough to leave space for so many more bytes.
    pub fn trim(&mut self, bounds: &Storage, space: u64) {
        while let Some((written, path, bytes)) = self.replays.front() {
            let is_old = written.elapsed().is_ok_and(|age| age > bounds.replay_age);
            if !is_old && self.bytes.saturating_add(space) <= bounds.replay_bytes {
                return;
            }
            if let Err(error) = remove(path) {
                tracing::error!(%error, path = %path.display(), "cannot delete an old replay");
            }
            self.bytes -= bytes;
            self.replays.pop_front();
        }
    }
}
