//! The journals and replays in the data folder, which the rooms and the storage threads share.

use std::error::Error as StdError;
use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc::SyncSender;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use ledger_lang::Catalog;
use ledger_room::Room;

use crate::config::Storage;
use crate::folder::{Folder, escape, private_options, remove, sync_folder, unused_path};
use crate::journal_file::{JournalFile, JournalPaths};
use crate::metrics::StorageMetrics;

/// A room that was loading this many times when the process died is assumed to be the cause.
const MAX_TRIES: u64 = 3;

/// A request to the thread that makes replays.
pub(crate) enum ReplayJob {
    Make(PathBuf),
    Stop,
}

pub struct JournalStore {
    pub(crate) config: Storage,
    pub(crate) folder: Folder,
    pub(crate) metrics: StorageMetrics,
    /// The files that the syncer looks after.
    pub(crate) files: Mutex<Vec<Arc<JournalFile>>>,
    pub(crate) replays: SyncSender<ReplayJob>,
    /// The time after which no more replays are begun, once the server is stopping.
    pub(crate) stop_by: OnceLock<Instant>,
}

impl JournalStore {
    pub(crate) fn new(
        config: Storage,
        folder: Folder,
        metrics: StorageMetrics,
        replays: SyncSender<ReplayJob>,
    ) -> Self {
        Self { config, folder, metrics, files: Mutex::default(), replays, stop_by: OnceLock::new() }
    }

    pub(crate) fn claim_replay(&self, file: &JournalFile, room: &Room, attempt: u64) -> Option<PathBuf> {
        if self.config.replay_bytes == 0 {
            return None;
        }
        let name = format!("{}.{attempt}", escape(room.name()));
        let pending = unused_path(&self.folder.replays, &name, &["pending", "replay"]);
        file.link(&pending).inspect_err(|error| self.lose_replay(&pending, error)).ok()?;
        Some(pending)
    }

    pub(crate) fn queue_replay(&self, pending: PathBuf) {
        if self.replays.try_send(ReplayJob::Make(pending.clone())).is_err() {
            self.lose_replay(&pending, "too many are waiting to be made");
            remove(&pending).ok();
        }
    }

    pub(crate) fn lose_replay(&self, pending: &Path, why: impl Display) {
        self.metrics.lost_replays.inc();
        tracing::error!(path = %pending.with_extension("replay").display(), "cannot write a replay: {why}");
    }

    /// Reads the newest of a room's files that can be used, and leaves it as the room's only journal.
    pub(crate) fn load(&self, paths: &JournalPaths, known: &Arc<Catalog>) -> Option<ledger_journal::Recovered> {
        let tries = paths.loading.metadata().map_or(0, |metadata| metadata.len());
        if tries >= MAX_TRIES {
            self.set_room_aside(paths, "the server has ended each time that it loaded this room");
            return None;
        }
        // The count is kept as the file's length, which works even on a full disk.
        private_options().create(true).open(&paths.loading).and_then(|file| file.set_len(tries + 1)).ok();
        let mut files = [&paths.next, &paths.journal].into_iter().filter(|path| path.exists());
        let room =
            files.find_map(|path| read(path, paths, known).inspect_err(|why| _ = self.set_aside(path, why)).ok());
        remove(&paths.loading).ok();
        if room.is_none() {
            remove(&paths.panicked).ok();
        }
        room
    }

    /// Moves a room's journals aside. Returns whether its name is now free of files.
    pub(crate) fn set_room_aside(&self, paths: &JournalPaths, why: &str) -> bool {
        let mut files = [&paths.journal, &paths.next].into_iter().filter(|path| path.exists());
        files.all(|path| self.set_aside(path, why)) && remove(&paths.panicked).and(remove(&paths.loading)).is_ok()
    }

    fn set_aside(&self, path: &Path, why: impl Display) -> bool {
        let moved = self.folder.set_aside(path);
        match &moved {
            Ok(to) => {
                self.metrics.set_aside.inc();
                tracing::error!(path = %path.display(), to = %to.display(), "a journal is set aside: {why}");
            }
            Err(error) => {
                tracing::error!(path = %path.display(), %error, "a journal can be neither used nor moved: {why}")
            }
        }
        moved.is_ok()
    }
}

fn read(
    path: &Path,
    paths: &JournalPaths,
    known: &Arc<Catalog>,
) -> Result<ledger_journal::Recovered, Box<dyn StdError>> {
    let bytes = fs::read(path)?;
    let room = ledger_journal::recover_sharing(&bytes, &ledger_journal::Catalogs::with(known.clone()))?;
    if room.good_bytes < bytes.len() {
        let torn_bytes = bytes.len() - room.good_bytes;
        tracing::warn!(path = %path.display(), bytes = torn_bytes, "cutting off a journal's torn tail");
    }
    if path == paths.next {
        private_options().open(path)?.sync_data()?;
        fs::rename(path, &paths.journal)?;
        path.parent().map(sync_folder);
    }
    Ok(room)
}
