//! The results that there are, in memory.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::ResultName;

/// What a small file takes on a disk. It makes the bound on space a bound on the count.
const BLOCK_BYTES: u64 = 4 << 10;

pub(super) struct Entry {
    bytes: u64,
    /// Held until the disk is sure to have it.
    pub unstored: Option<Arc<[u8]>>,
}

#[derive(Default)]
pub(super) struct Index {
    pub entries: BTreeMap<ResultName, Entry>,
    pub by_fight: HashMap<Box<str>, ResultName>,
    /// Those that the backend has yet to take.
    pub pending: BTreeSet<ResultName>,
    /// The pending that the courier has yet to hear of.
    pub arrivals: BTreeSet<ResultName>,
    /// Those whose files are not yet as they should be.
    pub untidy: BTreeSet<ResultName>,
    pub bytes: u64,
    pub last_millis: u64,
}

impl Index {
    /// Tells whether it is the fight's first result, which is the one that stands.
    pub fn add(&mut self, name: &ResultName, bytes: u64, unstored: Option<Arc<[u8]>>, is_pending: bool) -> bool {
        if self.by_fight.contains_key(name.fight()) {
            return false;
        }
        self.by_fight.insert(name.fight().into(), name.clone());
        self.untidy.extend(unstored.is_some().then(|| name.clone()));
        self.pending.extend(is_pending.then(|| name.clone()));
        self.arrivals.extend(is_pending.then(|| name.clone()));
        let bytes = bytes.max(1).next_multiple_of(BLOCK_BYTES);
        self.entries.insert(name.clone(), Entry { bytes, unstored });
        self.bytes += bytes;
        true
    }

    /// Tells whether it was pending.
    pub fn remove(&mut self, name: &ResultName) -> bool {
        let Some(entry) = self.entries.remove(name) else { return false };
        self.bytes -= entry.bytes;
        self.by_fight.remove(name.fight());
        self.arrivals.remove(name);
        self.untidy.remove(name);
        self.pending.remove(name)
    }

    /// One that is too old or, if space is short, the oldest: but a pending one only when no other is left.
    pub fn next_to_go(&self, oldest_millis: u64, space: u64) -> Option<ResultName> {
        let oldest = self.entries.keys().next()?;
        if oldest.millis < oldest_millis || (self.bytes > space && self.pending.len() == self.entries.len()) {
            return Some(oldest.clone());
        }
        (self.bytes > space).then(|| self.entries.keys().find(|name| !self.pending.contains(name)).cloned())?
    }
}
