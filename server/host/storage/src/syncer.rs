//! Syncs journals and their folder to the disk, on threads that no room waits for.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use ledger_host_common::lock;

use crate::folder::sync_folder;
use crate::journal_file::JournalFile;
use crate::store::JournalStore;

/// A write waits at most this long for a round of syncs. The round may take as long again before a power cut could lose
/// more than a second.
const INTERVAL: Duration = Duration::from_millis(500);
/// A disk completes concurrent syncs far faster than consecutive ones.
const MAX_THREADS: usize = 16;
const MIN_FILES_PER_THREAD: usize = 8;

/// Syncs in rounds. When the sender of `stop` is dropped, it runs one last round and returns.
pub(crate) fn run(store: &JournalStore, stop: &Receiver<()>) {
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

fn round(store: &JournalStore) {
    let mut due = Vec::new();
    let mut files = lock(&store.files);
    let unused = files.extract_if(.., |file| {
        // This is checked first, since nothing more can be written once the room has dropped the file.
        let is_in_use = Arc::strong_count(file) > 1;
        due.extend(file.take_unsynced().then(|| file.clone()));
        !is_in_use
    });
    // Closing a file may block, so they are dropped after the lock.
    let _unused: Vec<_> = unused.collect();
    drop(files);
    if due.is_empty() {
        return;
    }
    let mut batches = due.chunks(due.len().div_ceil(MAX_THREADS).max(MIN_FILES_PER_THREAD));
    let own = batches.next().unwrap_or_default();
    thread::scope(|scope| {
        for batch in batches {
            if thread::Builder::new().spawn_scoped(scope, || sync(store, batch)).is_err() {
                sync(store, batch);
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

fn sync(store: &JournalStore, files: &[Arc<JournalFile>]) {
    for file in files {
        if let Err(error) = file.sync() {
            store.metrics.journal_errors.inc();
            tracing::error!(%error, path = %file.paths.journal.display(), "cannot sync a journal");
        }
    }
}
