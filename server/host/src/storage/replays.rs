//! Makes replays on a thread of its own, since each means running a fight again.
//!
//! A fight that awaits its replay is `NAME.ATTEMPT.pending`, a second name for its journal. That keeps the journal's
//! bytes when the room starts anew or ends, and through a crash.

use std::error::Error;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use ledger_journal::Replay;
use ledger_room::Room;

use super::Store;
use super::file::RoomFile;
use super::folder::{escape, list, remove, sync_folder, unused};
use super::retention::Shelf;

/// How many finished fights may wait for their replays.
pub(super) const MAX_WAITING: usize = 1_024;
const TRIM_INTERVAL: Duration = Duration::from_secs(60);

pub(super) enum Job {
    Make(PathBuf),
    Stop,
}

impl Store {
    pub(super) fn claim_replay(&self, file: &RoomFile, room: &Room, attempt: u64) -> Option<PathBuf> {
        if self.bounds.replay_bytes == 0 {
            return None;
        }
        let name = format!("{}.{attempt}", escape(room.name()));
        let pending = unused(&self.folder.replays, &name, &["pending", "replay"]);
        file.link(&pending).inspect_err(|error| self.lose_replay(&pending, error)).ok()?;
        Some(pending)
    }

    pub(super) fn order_replay(&self, pending: PathBuf) {
        if self.replays.try_send(Job::Make(pending.clone())).is_err() {
            self.lose_replay(&pending, "too many are waiting to be made");
            remove(&pending).ok();
        }
    }

    fn lose_replay(&self, pending: &Path, why: impl std::fmt::Display) {
        self.metrics.lost_replays.inc();
        tracing::error!(path = %pending.with_extension("replay").display(), "cannot write a replay: {why}");
    }
}

/// Begins with what an earlier process left `unmade`.
pub(super) fn run(store: &Store, mut shelf: Shelf, unmade: Vec<PathBuf>, jobs: &Receiver<Job>) {
    let mut unmade = unmade.into_iter();
    while store.stop_by.get().is_none_or(|deadline| Instant::now() < *deadline) {
        shelf.trim(&store.bounds, 0);
        let pending = match unmade.next().map_or_else(|| jobs.recv_timeout(TRIM_INTERVAL), |it| Ok(Job::Make(it))) {
            Ok(Job::Make(pending)) => pending,
            Err(RecvTimeoutError::Timeout) => continue,
            Ok(Job::Stop) | Err(RecvTimeoutError::Disconnected) => return,
        };
        let made = make(store, &mut shelf, &pending);
        remove(&pending).ok();
        match made {
            Ok(Some(path)) => {
                tracing::info!(path = %path.display(), "wrote a replay");
                store.metrics.replays.inc();
            }
            Ok(None) => {}
            Err(error) => store.lose_replay(&pending, error),
        }
    }
}

pub(super) fn unmade(store: &Store) -> std::io::Result<Vec<PathBuf>> {
    list(&store.folder.replays, "pending")
}

fn make(store: &Store, shelf: &mut Shelf, pending: &Path) -> Result<Option<PathBuf>, Box<dyn Error>> {
    let path = pending.with_extension("replay");
    if path.exists() {
        return Ok(None);
    }
    let attempt = attempt_of(pending).ok_or("its name holds no attempt")?;
    let bytes = Replay::from_journal(&fs::read(pending)?, attempt)?.to_bytes();
    if bytes.len() as u64 > store.bounds.replay_bytes {
        return Err("it is larger than all the space for replays".into());
    }
    shelf.trim(&store.bounds, bytes.len() as u64);
    store.folder.writer.put(&path, &bytes, File::sync_data)?;
    shelf.add(path.clone(), bytes.len() as u64);
    sync_folder(&store.folder.replays)?;
    Ok(Some(path))
}

fn attempt_of(pending: &Path) -> Option<u64> {
    Path::new(pending.file_stem()?).extension()?.to_str()?.parse().ok()
}
