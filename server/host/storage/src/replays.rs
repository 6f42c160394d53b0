//! Makes replays on a thread of its own, since each means running a fight again.
//!
//! A fight that awaits its replay is `NAME.ATTEMPT.pending`, a second name for its journal. That keeps the journal's
//! bytes when the room starts anew or ends, and through a crash.

use std::error::Error;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use crate::folder::{list, remove, sync_folder};
use crate::retention::ReplayIndex;
use crate::store::{JournalStore, ReplayJob};

/// How many finished fights may wait for their replays.
pub(crate) const MAX_WAITING: usize = 1_024;
const TRIM_INTERVAL: Duration = Duration::from_secs(60);

/// Makes replays until it is told to stop, beginning with those that an earlier process left `unmade`.
pub(crate) fn run(store: &JournalStore, mut index: ReplayIndex, unmade: Vec<PathBuf>, jobs: &Receiver<ReplayJob>) {
    let mut unmade = unmade.into_iter();
    while store.stop_by.get().is_none_or(|deadline| Instant::now() < *deadline) {
        index.trim(&store.config, 0);
        let pending = match unmade.next().map_or_else(|| jobs.recv_timeout(TRIM_INTERVAL), |it| Ok(ReplayJob::Make(it)))
        {
            Ok(ReplayJob::Make(pending)) => pending,
            Err(RecvTimeoutError::Timeout) => continue,
            Ok(ReplayJob::Stop) | Err(RecvTimeoutError::Disconnected) => return,
        };
        let made = make(store, &mut index, &pending);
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

pub(crate) fn unmade(store: &JournalStore) -> std::io::Result<Vec<PathBuf>> {
    list(&store.folder.replays, "pending")
}

fn make(store: &JournalStore, index: &mut ReplayIndex, pending: &Path) -> Result<Option<PathBuf>, Box<dyn Error>> {
    let path = pending.with_extension("replay");
    if path.exists() {
        return Ok(None);
    }
    let attempt = attempt_of(pending).ok_or("its name holds no attempt")?;
    let mut bytes = Vec::new();
    ledger_journal::write_replay(File::open(pending)?, attempt, &mut bytes)?;
    if bytes.len() as u64 > store.config.replay_bytes {
        return Err("it is larger than all the space for replays".into());
    }
    index.trim(&store.config, bytes.len() as u64);
    store.folder.writer.put(&path, &bytes, File::sync_data)?;
    index.add(path.clone(), bytes.len() as u64);
    sync_folder(&store.folder.replays)?;
    Ok(Some(path))
}

fn attempt_of(pending: &Path) -> Option<u64> {
    Path::new(pending.file_stem()?).extension()?.to_str()?.parse().ok()
}
