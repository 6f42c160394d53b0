//! Syncs journals and their folder to the disk, on threads that no room waits for.

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{Arc, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use super::Store;
use super::file::RoomFile;
use super::folder::sync_folder;

/// A write waits at most this long for a round to begin, which leaves the round as long again to keep the promise.
const INTERVAL: Duration = Duration::from_millis(500);
/// A disk takes syncs together far faster than one by one.
const MAX_THREADS: usize = 16;
const MIN_FILES_PER_THREAD: usize = 8;

/// Ends, after one last round, when the sender is dropped.
pub(super) fn run(store: &Store, stop: &Receiver<()>) {
    let (mut took, mut was_slow) = (Duration::ZERO, false);
    loop {
        let is_last = stop.recv_timeout(INTERVAL.saturating_sub(took)) != Err(RecvTimeoutError::Timeout);
        let began = Instant::now();
        round(store);
        took = began.elapsed();
        if took > INTERVAL {
            store.metrics.slow_syncs.inc();
            if !was_slow {
                tracing::warn!(?took, "the disk is slow to sync: a power cut could lose more than a second");
            }
        }
        was_slow = took > INTERVAL;
        if is_last {
            return;
        }
    }
}

fn round(store: &Store) {
    let mut due = Vec::new();
    store.files.lock().unwrap_or_else(PoisonError::into_inner).retain(|file| {
        // Asked first: once its room has let go, nothing more can be written.
        let is_in_use = Arc::strong_count(file) > 1;
        due.extend(file.take_unsynced().then(|| file.clone()));
        is_in_use
    });
    if due.is_empty() {
        return;
    }
    let mut shares = due.chunks(due.len().div_ceil(MAX_THREADS).max(MIN_FILES_PER_THREAD));
    let own = shares.next().unwrap_or_default();
    thread::scope(|scope| {
        for share in shares {
            if thread::Builder::new().spawn_scoped(scope, || sync(store, share)).is_err() {
                sync(store, share);
            }
        }
        sync(store, own);
    });
    if let Err(error) = sync_folder(&store.folder.rooms) {
        store.metrics.journal_errors.inc();
        tracing::error!(%error, "cannot sync the folder of journals: a power cut could lose rooms");
    }
    store.metrics.syncs.inc();
}

fn sync(store: &Store, files: &[Arc<RoomFile>]) {
    for file in files {
        if let Err(error) = file.sync() {
            store.metrics.journal_errors.inc();
            tracing::error!(%error, path = %file.paths.journal.display(), "cannot sync a journal");
        }
    }
}
