//! A room's files, which its journal writes and the syncer makes durable.
//!
//! `NAME.journal` is the journal. One that starts anew is `NAME.next` until it has been synced, and only then takes
//! the old one's name. So a kill finds the newest bytes, and a power cut finds one of the two whole.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use ledger_host_common::lock;

use crate::folder::{self, Folder};

#[derive(Clone)]
pub(crate) struct JournalPaths {
    pub journal: PathBuf,
    pub next: PathBuf,
    /// This file exists if the room has panicked.
    pub panicked: PathBuf,
    /// The room's crash marker, for its loading and its first turns.
    pub loading: PathBuf,
    /// The running fight's recording.
    pub recording: PathBuf,
}

impl JournalPaths {
    pub(crate) fn of(folder: &Folder, room: &str) -> Self {
        Self::with_stem(folder, &folder::escape(room))
    }

    pub(crate) fn with_stem(folder: &Folder, stem: &str) -> Self {
        let [journal, next, panicked, loading] = ["journal", "next", "panicked", "loading"]
            .map(|extension| folder.rooms.join(format!("{stem}.{extension}")));
        Self { journal, next, panicked, loading, recording: folder.replays.join(format!("{stem}.recording")) }
    }
}

pub(crate) struct JournalFile {
    pub paths: JournalPaths,
    open: Mutex<Option<Open>>,
    unsynced: AtomicBool,
    /// After a failed sync nothing is known of what the file holds.
    sync_failed: AtomicBool,
}

#[derive(Clone)]
struct Open {
    file: Arc<File>,
    is_next: bool,
}

impl JournalFile {
    pub(crate) fn new(paths: JournalPaths) -> Self {
        Self { paths, open: Mutex::new(None), unsynced: false.into(), sync_failed: false.into() }
    }

    /// Starts a new file with these bytes. If it fails, the files are as they were.
    pub(crate) fn begin(&self, folder: &Folder, bytes: &[u8]) -> io::Result<()> {
        let mut open = self.open();
        let is_next = self.paths.journal.exists() || self.paths.next.exists();
        let file =
            folder.writer.put(if is_next { &self.paths.next } else { &self.paths.journal }, bytes, |_| Ok(()))?;
        *open = Some(Open { file: Arc::new(file), is_next });
        self.sync_failed.store(false, Ordering::Release);
        self.unsynced.store(true, Ordering::Release);
        Ok(())
    }

    /// Reopens the existing journal for appending, cut to this length.
    pub(crate) fn reopen(&self, good_bytes: u64) -> io::Result<()> {
        folder::private_options().open(&self.paths.journal)?.set_len(good_bytes)?;
        let file = Arc::new(folder::private_options().append(true).open(&self.paths.journal)?);
        *self.open() = Some(Open { file, is_next: false });
        Ok(())
    }

    /// Opens the file that is being written, to read it.
    pub(crate) fn read(&self) -> io::Result<File> {
        let open = self.open();
        let is_next = open.as_ref().is_some_and(|open| open.is_next);
        File::open(if is_next { &self.paths.next } else { &self.paths.journal })
    }

    /// After an error the file ends in a torn record at worst, and must get nothing more.
    pub(crate) fn append(&self, folder: &Folder, bytes: &[u8]) -> io::Result<()> {
        let file = self.open().as_ref().map(|open| open.file.clone());
        match file {
            Some(file) if !self.sync_failed.load(Ordering::Acquire) => folder.append(&file, bytes)?,
            _ => return Err(io::Error::other("the file could not be synced")),
        }
        self.unsynced.store(true, Ordering::Release);
        Ok(())
    }

    /// Returns whether a sync is due, which the caller must then do.
    pub(crate) fn take_unsynced(&self) -> bool {
        self.unsynced.swap(false, Ordering::AcqRel)
    }

    pub(crate) fn sync(&self) -> io::Result<()> {
        let Some(Open { file, .. }) = self.open().clone() else { return Ok(()) };
        let synced = file.sync_data().and_then(|()| match &mut *self.open() {
            Some(open) if open.is_next && Arc::ptr_eq(&open.file, &file) => {
                fs::rename(&self.paths.next, &self.paths.journal).map(|()| open.is_next = false)
            }
            _ => Ok(()),
        });
        synced.inspect_err(|_| self.sync_failed.store(true, Ordering::Release))
    }

    /// Closes the file, after which the syncer renames nothing.
    pub(crate) fn close(&self) {
        *self.open() = None;
        self.unsynced.store(true, Ordering::Release);
    }

    fn open(&self) -> MutexGuard<'_, Option<Open>> {
        lock(&self.open)
    }
}
