//! Keeps the replays within their limits, by deleting the oldest.

use std::collections::VecDeque;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::config::Storage;
use crate::folder::{list, remove};
use crate::metrics::StorageMetrics;

/// The stored replays, oldest first.
#[derive(Default)]
pub(crate) struct ReplayIndex {
    replays: VecDeque<(SystemTime, PathBuf, u64)>,
    bytes: u64,
}

impl ReplayIndex {
    pub(crate) fn read(folder: &Path) -> io::Result<Self> {
        let describe = |path: PathBuf| {
            let metadata = path.metadata().ok().filter(|metadata| metadata.is_file())?;
            Some((metadata.modified().ok()?, path, metadata.len()))
        };
        let mut replays: Vec<_> = list(folder, "replay")?.into_iter().filter_map(describe).collect();
        replays.sort();
        Ok(Self { bytes: replays.iter().map(|(.., bytes)| bytes).sum(), replays: replays.into() })
    }

    pub(crate) fn add(&mut self, path: PathBuf, bytes: u64) {
        self.replays.push_back((SystemTime::now(), path, bytes));
        self.bytes += bytes;
    }

    /// Deletes the replays that are too old, and then enough others to fit the space. The newest stays even if it alone
    /// is larger than the space, since a result has only just named it.
    pub(crate) fn trim(&mut self, config: &Storage, metrics: &StorageMetrics) {
        while let Some((written, path, bytes)) = self.replays.front() {
            if !written.elapsed().is_ok_and(|age| age > config.replay_age) {
                if self.bytes <= config.replay_bytes || (self.replays.len() == 1 && config.replay_bytes > 0) {
                    return;
                }
                metrics.evicted_replays.inc();
                tracing::warn!(path = %path.display(), "a replay is deleted early, since --replay-space is full");
            }
            if let Err(error) = remove(path) {
                tracing::error!(%error, path = %path.display(), "cannot delete an old replay");
            }
            self.bytes -= bytes;
            self.replays.pop_front();
        }
    }
}
