//! The outbox itself: which results there are, and which the backend has yet to take.

use std::io::{self, ErrorKind};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, UNIX_EPOCH};

use ledger_host_common::{Error, lock};
use tokio::sync::watch;

use super::index::Index;
use super::metrics::OutboxMetrics;
use super::name::ReportName;
use crate::folder::{Writer, escape, list, prepare, remove, sync_folder, unescape};
use crate::report::{ReportHeader, ReportKind, without_replay};

pub(super) const CLAIM: &str = "claim";
pub(super) const PENDING: &str = "pending";
/// This extension marks a result that was delivered, or had no backend to go to.
pub(super) const DONE: &str = "json";
const MIN_SPACE: u64 = 64 << 10;

/// How many results are kept, and whether they wait for delivery.
pub struct OutboxConfig {
    pub bytes: u64,
    pub age: Duration,
    pub has_backend: bool,
    pub writer: Writer,
}

pub struct Outbox {
    pub(super) folder: PathBuf,
    pub(super) config: OutboxConfig,
    pub(super) metrics: OutboxMetrics,
    /// Rooms take this lock, so it is never held while a file is read or written.
    index: Mutex<Index>,
    pub(super) changes: watch::Sender<()>,
    pub(super) flushing: Mutex<()>,
}

impl Outbox {
    /// Reads the results in a data folder, whose lock must be held. A [`crate::Recovery`] must follow.
    pub fn open(data: &Path, config: OutboxConfig, metrics: OutboxMetrics) -> Result<Arc<Self>, Error> {
        if config.bytes < MIN_SPACE {
            return Err(Error::Needs { flag: "--results-space", needs: "at least 64KiB" });
        }
        if config.age.is_zero() {
            return Err(Error::Needs { flag: "--results-age", needs: "a time above 0" });
        }
        let outbox = Self {
            folder: data.join("results"),
            config,
            metrics,
            index: Mutex::default(),
            changes: watch::Sender::default(),
            flushing: Mutex::default(),
        };
        let loaded = prepare(&outbox.folder).and_then(|()| sync_folder(data)).and_then(|()| outbox.load());
        loaded.map_err(|cause| Error::DataFolder { path: outbox.folder.clone(), cause })?;
        Ok(Arc::new(outbox))
    }

    fn load(&self) -> io::Result<()> {
        for extension in [DONE, PENDING] {
            for path in list(&self.folder, extension)? {
                let Some(name) = ReportName::of_file(&path) else { continue };
                let bytes = path.metadata()?.len();
                if !self.change(|index| index.add(&name, bytes, None, extension == PENDING)) {
                    remove(&path)?;
                }
            }
        }
        Ok(())
    }

    pub fn find(&self, id: &str) -> Option<ReportName> {
        self.index().by_id.get(id).cloned()
    }

    pub fn newest(
        &self,
        kind: ReportKind,
        room: Option<&str>,
        before: Option<&ReportName>,
        limit: usize,
    ) -> Vec<ReportName> {
        let (room, end) = (room.map(escape), before.map_or(Bound::Unbounded, Bound::Excluded));
        let is_wanted =
            |name: &&ReportName| name.kind() == kind && room.as_ref().is_none_or(|room| room == name.escaped_room());
        let index = self.index();
        let names = index.entries.range::<ReportName, _>((Bound::Unbounded, end)).rev().map(|(name, _)| name);
        names.filter(is_wanted).take(limit).cloned().collect()
    }

    /// Returns a result's bytes as they were written. One whose file is missing or damaged is discarded, and is not
    /// found.
    pub async fn read(self: &Arc<Self>, name: &ReportName) -> io::Result<Vec<u8>> {
        self.until(|index| index.entries.get(name).is_none_or(|entry| entry.is_released)).await;
        if let Some(body) = &self.index().entries.get(name).ok_or(ErrorKind::NotFound)?.unstored {
            return Ok(body.to_vec());
        }
        let (outbox, name) = (self.clone(), name.clone());
        let reading = tokio::task::spawn_blocking(move || {
            // The pending name is tried first, since the file may be renamed meanwhile.
            for extension in [PENDING, DONE] {
                match std::fs::read(outbox.path(&name, extension)) {
                    Ok(body) if ReportHeader::parse(&body).is_some() => return Ok(body),
                    Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
                    _ => {}
                }
            }
            outbox.discard(&name, "its file is missing or damaged");
            Err(ErrorKind::NotFound.into())
        });
        reading.await?
    }

    pub fn pending(&self) -> Vec<ReportName> {
        self.index().pending.iter().cloned().collect()
    }

    pub fn pending_count(&self) -> usize {
        self.metrics.pending.get() as usize
    }

    pub fn is_pending(&self, name: &ReportName) -> bool {
        self.index().pending.contains(name)
    }

    /// Whether the backend has yet to take the report with the id that this file's stem has.
    pub(crate) fn is_undelivered(&self, stem: &str) -> bool {
        ReportName::of_stem(stem).and_then(|name| self.find(name.id())).is_some_and(|name| self.is_pending(&name))
    }

    /// The space that results may take, and their greatest age.
    pub(crate) fn limits(&self) -> (u64, Duration) {
        (self.config.bytes, self.config.age)
    }

    pub fn is_stored(&self, name: &ReportName) -> bool {
        self.index().entries.get(name).is_some_and(|entry| entry.unstored.is_none())
    }

    /// Waits for pending results that it has not returned before.
    pub async fn newly_pending(&self) -> Vec<ReportName> {
        self.until(|index| !index.newly_pending.is_empty()).await;
        std::mem::take(&mut self.index().newly_pending).into_iter().collect()
    }

    pub async fn all_delivered(&self) {
        self.until(|index| index.pending.is_empty()).await;
    }

    pub fn note_delivered(&self, name: &ReportName) {
        self.change(|index| {
            if index.pending.remove(name) {
                index.dirty.insert(name.clone());
                self.metrics.delivered.inc();
            }
        });
    }

    /// Counts a delivery that failed and will be tried again.
    pub fn note_delivery_failed(&self) {
        self.metrics.failures.inc();
    }

    pub(crate) fn note_lost(&self, fight: &str, why: &str) {
        self.metrics.dropped.inc();
        tracing::error!(fight, "a result is lost: {why}");
    }

    /// Takes a replay that has proved impossible out of the result that names it.
    pub(crate) fn forget_replay(&self, replay: &Path) {
        let Some(replay) = replay.file_name().and_then(|name| name.to_str()) else { return };
        let room = replay.split_once('-').and_then(|(_, rest)| unescape(rest.split('.').next()?));
        let _guard = lock(&self.flushing);
        let amended = self.newest(ReportKind::Result, room.as_deref(), None, usize::MAX).into_iter().find_map(|name| {
            let unstored = self.index().entries.get(&name)?.unstored.as_deref().map(<[u8]>::to_vec);
            let stored = || [PENDING, DONE].into_iter().find_map(|it| std::fs::read(self.path(&name, it)).ok());
            Some((without_replay(&unstored.or_else(stored)?, replay)?, name))
        });
        let Some((body, name)) = amended else { return };
        self.change(|index| {
            if let Some(entry) = index.entries.get_mut(&name) {
                entry.unstored = Some(body.into());
                index.dirty.insert(name);
            }
        });
    }

    pub(super) fn discard(&self, name: &ReportName, why: &str) {
        if let Err(error) = [CLAIM, PENDING, DONE].into_iter().try_for_each(|it| remove(&self.path(name, it))) {
            tracing::error!(%error, fight = name.id(), "cannot delete a result");
        }
        if self.change(|index| index.remove(name)) {
            self.metrics.dropped.inc();
            tracing::error!(fight = name.id(), "an undelivered result is dropped: {why}");
        }
    }

    async fn until(&self, holds: impl Fn(&Index) -> bool) {
        let mut changes = self.changes.subscribe();
        while !holds(&self.index()) {
            changes.changed().await.ok();
        }
    }

    pub(super) fn change<T>(&self, change: impl FnOnce(&mut Index) -> T) -> T {
        let mut index = self.index();
        let outcome = change(&mut index);
        self.metrics.pending.set(index.pending.len() as i64);
        self.changes.send_replace(());
        outcome
    }

    pub(super) fn index(&self) -> MutexGuard<'_, Index> {
        lock(&self.index)
    }

    pub(super) fn path(&self, name: &ReportName, extension: &str) -> PathBuf {
        self.folder.join(format!("{}.{extension}", name.text))
    }
}

pub(super) fn now_millis() -> u64 {
    UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as u64)
}
