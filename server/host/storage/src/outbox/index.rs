//! The index of all results, in memory.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::name::ReportName;

/// Sizes are rounded up to a disk block, so that the limit on space also limits the count.
const BLOCK_BYTES: u64 = 4 << 10;

pub(super) struct Entry {
    bytes: u64,
    /// The body is held here until it has been synced to the disk.
    pub unstored: Option<Arc<[u8]>>,
    /// Nobody is given a result until the disk has taken or refused it, or a power cut could take it back.
    pub is_released: bool,
}

#[derive(Default)]
pub(super) struct Index {
    pub entries: BTreeMap<ReportName, Entry>,
    pub by_id: HashMap<Box<str>, ReportName>,
    /// The results that the backend has yet to take.
    pub pending: BTreeSet<ReportName>,
    /// The pending results that delivery has not been told of.
    pub newly_pending: BTreeSet<ReportName>,
    /// The results whose files do not yet match the index.
    pub dirty: BTreeSet<ReportName>,
    pub bytes: u64,
    pub last_millis: u64,
}

impl Index {
    /// Returns false, and adds nothing, if there is a report with its id.
    pub(super) fn add(&mut self, name: &ReportName, bytes: u64, unstored: Option<Arc<[u8]>>, is_pending: bool) -> bool {
        if self.by_id.contains_key(name.id()) {
            return false;
        }
        self.by_id.insert(name.id().into(), name.clone());
        self.dirty.extend(unstored.is_some().then(|| name.clone()));
        self.pending.extend(is_pending.then(|| name.clone()));
        let bytes = bytes.max(1).next_multiple_of(BLOCK_BYTES);
        self.entries.insert(name.clone(), Entry { bytes, unstored, is_released: false });
        self.bytes += bytes;
        if !self.dirty.contains(name) {
            self.release(name);
        }
        true
    }

    pub(super) fn release(&mut self, name: &ReportName) {
        if self.entries.get_mut(name).is_some_and(|entry| !std::mem::replace(&mut entry.is_released, true)) {
            self.newly_pending.extend(self.pending.get(name).cloned());
        }
    }

    /// Returns whether the result was pending.
    pub(super) fn remove(&mut self, name: &ReportName) -> bool {
        let Some(entry) = self.entries.remove(name) else { return false };
        self.bytes -= entry.bytes;
        self.by_id.remove(name.id());
        self.newly_pending.remove(name);
        self.dirty.remove(name);
        self.pending.remove(name)
    }

    /// Returns a result that is too old or, if space is short, the oldest. A pending result is evicted for space only
    /// when no other is left.
    pub(super) fn next_to_evict(&self, oldest_millis: u64, space: u64) -> Option<ReportName> {
        let oldest = self.entries.keys().next()?;
        if oldest.millis < oldest_millis || (self.bytes > space && self.pending.len() == self.entries.len()) {
            return Some(oldest.clone());
        }
        (self.bytes > space).then(|| self.entries.keys().find(|name| !self.pending.contains(name)).cloned())?
    }
}
