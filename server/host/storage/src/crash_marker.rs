//! Counts how often the process has ended in the middle of some work, which may then be the cause.

use std::path::PathBuf;

use crate::folder::{private_options, remove};

/// Work that has been under way at this many ends of the process is not tried again.
const MAX_CRASHES: u64 = 3;

/// A file that exists only during the work. The count is its length, which can be set even on a full disk.
pub(crate) struct CrashMarker {
    path: PathBuf,
    crashes: u64,
}

impl CrashMarker {
    /// `at_least` counts crashes that came while the work was not being marked.
    pub(crate) fn read(path: PathBuf, at_least: u64) -> Self {
        Self { crashes: path.metadata().map_or(0, |metadata| metadata.len()).max(at_least), path }
    }

    pub(crate) fn has_crashed(&self) -> bool {
        self.crashes > 0
    }

    pub(crate) fn is_last_try(&self) -> bool {
        self.crashes + 1 == MAX_CRASHES
    }

    pub(crate) fn is_given_up(&self) -> bool {
        self.crashes >= MAX_CRASHES
    }

    pub(crate) fn set(&self) {
        private_options().create(true).open(&self.path).and_then(|file| file.set_len(self.crashes + 1)).ok();
    }

    pub(crate) fn clear(&self) {
        remove(&self.path).ok();
    }
}
