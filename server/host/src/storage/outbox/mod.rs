//! Fights' results, a file each in `results/`, whose extension tells how far it has come.

mod claim;
mod index;
mod keeping;
mod name;

use std::io::{self, ErrorKind};
use std::ops::Bound;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, UNIX_EPOCH};

use tokio::sync::watch;

pub(crate) use self::claim::Claim;
use self::index::Index;
pub(crate) use self::name::ResultName;
use super::Writer;
use super::folder::{escape, list, prepare, remove, sync_folder};
use crate::results::ResultsMetrics;
use crate::{Config, Error};

const CLAIM: &str = "claim";
const PENDING: &str = "pending";
/// Delivered, or never meant to be.
const DONE: &str = "json";
const MIN_SPACE: u64 = 64 << 10;

pub(crate) struct Outbox {
    folder: PathBuf,
    writer: Writer,
    space: u64,
    age: Duration,
    has_backend: bool,
    metrics: ResultsMetrics,
    /// Rooms take this lock, so it is never held over a file's use.
    index: Mutex<Index>,
    changes: watch::Sender<()>,
    tidying: Mutex<()>,
}

impl Outbox {
    /// [`Self::settle_claims`] must follow.
    pub fn open(config: &Config, metrics: ResultsMetrics) -> Result<Arc<Self>, Error> {
        if config.results.bytes < MIN_SPACE {
            return Err(Error::Needs { flag: "--results-space", needs: "at least 64KiB" });
        }
        if config.results.age.is_zero() {
            return Err(Error::Needs { flag: "--results-age", needs: "a time above 0" });
        }
        let outbox = Self {
            folder: config.data.join("results"),
            writer: config.storage.writer.clone(),
            space: config.results.bytes,
            age: config.results.age,
            has_backend: config.results.url.is_some(),
            metrics,
            index: Mutex::default(),
            changes: watch::Sender::default(),
            tidying: Mutex::default(),
        };
        let loaded = prepare(&outbox.folder).and_then(|()| sync_folder(&config.data)).and_then(|()| outbox.load());
        loaded.map_err(|cause| Error::DataFolder { path: outbox.folder.clone(), cause })?;
        Ok(Arc::new(outbox))
    }

    fn load(&self) -> io::Result<()> {
        for extension in [DONE, PENDING] {
            for path in list(&self.folder, extension)? {
                let Some(name) = ResultName::of_file(&path) else { continue };
                let bytes = path.metadata()?.len();
                if !self.change(|index| index.add(&name, bytes, None, extension == PENDING)) {
                    remove(&path)?;
                }
            }
        }
        Ok(())
    }

    pub fn find(&self, fight: &str) -> Option<ResultName> {
        self.index().by_fight.get(fight).cloned()
    }

    pub fn newest(&self, room: Option<&str>, before: Option<&ResultName>, limit: usize) -> Vec<ResultName> {
        let (room, end) = (room.map(escape), before.map_or(Bound::Unbounded, Bound::Excluded));
        let is_wanted = |name: &&ResultName| room.as_ref().is_none_or(|room| room == name.escaped_room());
        let index = self.index();
        let names = index.entries.range::<ResultName, _>((Bound::Unbounded, end)).rev().map(|(name, _)| name);
        names.filter(is_wanted).take(limit).cloned().collect()
    }

    /// As it was written, whatever its version. One whose file is missing or damaged is discarded, and not found.
    pub async fn read(self: &Arc<Self>, name: &ResultName) -> io::Result<Vec<u8>> {
        if let Some(body) = &self.index().entries.get(name).ok_or(ErrorKind::NotFound)?.unstored {
            return Ok(body.to_vec());
        }
        let (outbox, name) = (self.clone(), name.clone());
        let reading = tokio::task::spawn_blocking(move || {
            // In the order of its names, since it may be renamed meanwhile.
            for extension in [PENDING, DONE] {
                match std::fs::read(outbox.path(&name, extension)) {
                    Ok(body) if is_result(&body) => return Ok(body),
                    Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
                    _ => {}
                }
            }
            outbox.discard(&name, "its file is missing or damaged");
            Err(ErrorKind::NotFound.into())
        });
        reading.await?
    }

    pub fn pending(&self) -> Vec<ResultName> {
        self.index().pending.iter().cloned().collect()
    }

    pub fn is_pending(&self, name: &ResultName) -> bool {
        self.index().pending.contains(name)
    }

    pub fn is_stored(&self, name: &ResultName) -> bool {
        self.index().entries.get(name).is_some_and(|entry| entry.unstored.is_none())
    }

    /// Waits for pending results that it has not told of before.
    pub async fn arrivals(&self) -> Vec<ResultName> {
        self.until(|index| !index.arrivals.is_empty()).await;
        std::mem::take(&mut self.index().arrivals).into_iter().collect()
    }

    pub async fn all_delivered(&self) {
        self.until(|index| index.pending.is_empty()).await;
    }

    pub fn note_delivered(&self, name: &ResultName) {
        self.change(|index| {
            if index.pending.remove(name) {
                index.untidy.insert(name.clone());
                self.metrics.delivered.inc();
            }
        });
    }

    async fn until(&self, holds: impl Fn(&Index) -> bool) {
        let mut changes = self.changes.subscribe();
        while !holds(&self.index()) {
            changes.changed().await.ok();
        }
    }

    fn change<T>(&self, change: impl FnOnce(&mut Index) -> T) -> T {
        let mut index = self.index();
        let outcome = change(&mut index);
        self.metrics.pending.set(index.pending.len() as i64);
        self.changes.send_replace(());
        outcome
    }

    fn index(&self) -> MutexGuard<'_, Index> {
        self.index.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn path(&self, name: &ResultName, extension: &str) -> PathBuf {
        self.folder.join(format!("{}.{extension}", name.text))
    }
}

fn is_result(body: &[u8]) -> bool {
    serde_json::from_slice::<serde_json::Value>(body).is_ok_and(|result| result["fight"].is_string())
}

fn now_millis() -> u64 {
    UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as u64)
}
