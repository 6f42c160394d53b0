//! Makes the folder agree with the index, and keeps both within their bounds, where no room waits for it.

use std::fs::{self, File};
use std::io;
use std::sync::{Arc, PoisonError};
use std::time::Duration;

use tokio::time::{Instant, timeout};

use super::{CLAIM, DONE, Outbox, PENDING, ResultName, now_millis};
use crate::storage::folder::{remove, sync_folder};

const TRIM_INTERVAL: Duration = Duration::from_secs(60);
const RETRY_TIME: Duration = Duration::from_secs(1);
const REMINDER_TIME: Duration = Duration::from_secs(30);

impl Outbox {
    /// Runs for as long as the server does.
    pub async fn keep(self: Arc<Self>) {
        let (mut changes, mut logged) = (self.changes.subscribe(), None::<Instant>);
        loop {
            let Some(error) = self.tidy().await else {
                timeout(TRIM_INTERVAL, changes.changed()).await.ok();
                continue;
            };
            self.metrics.failures.inc();
            if logged.is_none_or(|time| time.elapsed() >= REMINDER_TIME) {
                logged = Some(Instant::now());
                tracing::error!(%error, "cannot store a result: it is kept in memory, but a crash could lose it");
            }
            tokio::time::sleep(RETRY_TIME).await;
        }
    }

    /// Tells why, if something has to be tried again.
    pub async fn tidy(self: &Arc<Self>) -> Option<io::Error> {
        let outbox = self.clone();
        let tidying = tokio::task::spawn_blocking(move || {
            let _alone = outbox.tidying.lock().unwrap_or_else(PoisonError::into_inner);
            outbox.trim();
            let untidy = outbox.index().untidy.clone();
            untidy.iter().filter_map(|name| outbox.store(name).err()).reduce(|first, _| first)
        });
        tidying.await.unwrap_or_else(|error| Some(error.into()))
    }

    fn store(&self, name: &ResultName) -> io::Result<()> {
        let (unstored, is_pending) = {
            let index = self.index();
            let Some(entry) = index.entries.get(name) else { return Ok(()) };
            (entry.unstored.clone(), index.pending.contains(name))
        };
        let path = self.path(name, if is_pending { PENDING } else { DONE });
        if let Some(body) = unstored {
            self.writer.put(&path, &body, File::sync_data)?;
            sync_folder(&self.folder)?;
            remove(&self.path(name, CLAIM))?;
        } else if self.path(name, PENDING).exists() {
            // Not synced: at worst it is sent again.
            fs::rename(self.path(name, PENDING), path)?;
        }
        let index = &mut *self.index();
        if let Some(entry) = index.entries.get_mut(name) {
            entry.unstored = None;
        }
        if index.pending.contains(name) == is_pending {
            index.untidy.remove(name);
        }
        Ok(())
    }

    fn trim(&self) {
        let oldest_millis = now_millis().saturating_sub(self.age.as_millis().try_into().unwrap_or(u64::MAX));
        loop {
            let Some(name) = self.index().next_to_go(oldest_millis, self.space) else { return };
            self.discard(&name, "it is past --results-age, or --results-space is full");
        }
    }

    pub(super) fn discard(&self, name: &ResultName, why: &str) {
        if let Err(error) = [CLAIM, PENDING, DONE].into_iter().try_for_each(|it| remove(&self.path(name, it))) {
            tracing::error!(%error, fight = name.fight(), "cannot delete a result");
        }
        if self.change(|index| index.remove(name)) {
            self.metrics.dropped.inc();
            tracing::error!(fight = name.fight(), "an undelivered result is dropped: {why}");
        }
    }
}
