//! Writes the index's changes to the folder and evicts old results, on a thread that no room waits for.

use std::fs::{self, File};
use std::io;
use std::sync::Arc;
use std::time::Duration;

use ledger_host_common::lock;
use tokio::time::{Instant, timeout};

use super::name::ReportName;
use super::store::{CLAIM, DONE, Outbox, PENDING, now_millis};
use crate::folder::{remove, sync_folder};

const TRIM_INTERVAL: Duration = Duration::from_secs(60);
const RETRY_INTERVAL: Duration = Duration::from_secs(1);
const LOG_INTERVAL: Duration = Duration::from_secs(30);

/// Flushes the outbox whenever it changes, for as long as the server runs.
pub async fn run_flusher(outbox: Arc<Outbox>) {
    let (mut changes, mut logged) = (outbox.changes.subscribe(), None::<Instant>);
    loop {
        let Some(error) = flush_outbox(&outbox).await else {
            timeout(TRIM_INTERVAL, changes.changed()).await.ok();
            continue;
        };
        outbox.metrics.failures.inc();
        if logged.is_none_or(|time| time.elapsed() >= LOG_INTERVAL) {
            logged = Some(Instant::now());
            tracing::error!(%error, "cannot store a result: it is kept in memory, but a crash could lose it");
        }
        tokio::time::sleep(RETRY_INTERVAL).await;
    }
}

/// Flushes the outbox once. Returns the first error, if anything has to be tried again.
pub async fn flush_outbox(outbox: &Arc<Outbox>) -> Option<io::Error> {
    let outbox = outbox.clone();
    let flushing = tokio::task::spawn_blocking(move || {
        let _guard = lock(&outbox.flushing);
        trim(&outbox);
        let dirty = outbox.index().dirty.clone();
        let errors = dirty.iter().filter_map(|name| {
            let stored = store(&outbox, name);
            outbox.change(|index| index.release(name));
            stored.err()
        });
        errors.reduce(|first, _| first)
    });
    flushing.await.unwrap_or_else(|error| Some(error.into()))
}

fn store(outbox: &Outbox, name: &ReportName) -> io::Result<()> {
    let (unstored, is_pending) = {
        let index = outbox.index();
        let Some(entry) = index.entries.get(name) else { return Ok(()) };
        (entry.unstored.clone(), index.pending.contains(name))
    };
    let path = outbox.path(name, if is_pending { PENDING } else { DONE });
    if let Some(body) = unstored {
        outbox.config.writer.put(&path, &body, File::sync_data)?;
        sync_folder(&outbox.folder)?;
        remove(&outbox.path(name, CLAIM))?;
    } else if outbox.path(name, PENDING).exists() {
        // The rename is not synced, since at worst the result is sent again.
        fs::rename(outbox.path(name, PENDING), path)?;
    }
    let index = &mut *outbox.index();
    if let Some(entry) = index.entries.get_mut(name) {
        entry.unstored = None;
    }
    if index.pending.contains(name) == is_pending {
        index.dirty.remove(name);
    }
    Ok(())
}

fn trim(outbox: &Outbox) {
    let oldest_millis = now_millis().saturating_sub(outbox.config.age.as_millis().try_into().unwrap_or(u64::MAX));
    loop {
        let Some(name) = outbox.index().next_to_evict(oldest_millis, outbox.config.bytes) else { return };
        outbox.discard(&name, "it is past --results-age, or --results-space is full");
    }
}
