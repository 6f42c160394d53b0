//! The journals and replays in the data folder, which the rooms and the storage threads share.

use std::error::Error as StdError;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, OnceLock};
use std::{fs, io};

use ledger_host_common::lock;
use ledger_journal::{Catalogs, Recovered};
use ledger_sim::{RULES_VERSION, Secret};

use crate::config::Storage;
use crate::crash_marker::CrashMarker;
use crate::folder::{Folder, escape, private_options, remove, remove_all, sync_folder, unused_path};
use crate::journal_file::{JournalFile, JournalPaths};
use crate::metrics::StorageMetrics;

/// A fight that ends while this many wait for their replays gets none.
const MAX_WAITING_REPLAYS: usize = 1_024;
/// The rolls of this rules version give away its generator's state.
const PREDICTABLE_RULES: u32 = 1;

/// A request to the thread that makes replays.
pub(crate) enum ReplayJob {
    Make(PathBuf),
    Stop,
}

type FetchChunk = dyn Fn(&str) -> io::Result<Option<Vec<u8>>> + Send + Sync;

pub(crate) struct JournalStore {
    pub config: Storage,
    pub folder: Folder,
    pub metrics: StorageMetrics,
    /// The files that the syncer looks after. Rooms take this lock, so it is never held during a file call.
    pub files: Mutex<Vec<Arc<JournalFile>>>,
    pub replays: Sender<ReplayJob>,
    pub waiting_replays: AtomicUsize,
    /// Once this is set, no more replays are begun.
    pub is_hurrying: AtomicBool,
    /// It is set once the shared store has been reached.
    pub chunk_source: OnceLock<Box<FetchChunk>>,
}

impl JournalStore {
    pub(crate) fn new(config: Storage, folder: Folder, metrics: StorageMetrics, replays: Sender<ReplayJob>) -> Self {
        let (files, waiting_replays, is_hurrying, chunk_source) = Default::default();
        Self { config, folder, metrics, files, replays, waiting_replays, is_hurrying, chunk_source }
    }

    /// Has the syncer look after a file.
    pub(crate) fn track(&self, file: JournalFile) -> Arc<JournalFile> {
        let file = Arc::new(file);
        lock(&self.files).push(file.clone());
        file
    }

    /// Chooses the file name of a fight's replay, if it can have one.
    pub(crate) fn name_replay(&self, room: &str, attempt: u64) -> Option<String> {
        if self.config.replay_bytes == 0 {
            return None;
        }
        let path = unused_path(&self.folder.replays, &format!("{}.{attempt}", escape(room)), &["replay", "pending"]);
        if self.waiting_replays.load(Ordering::Relaxed) >= MAX_WAITING_REPLAYS {
            self.lose_replay(&path, "too many are waiting to be made");
            return None;
        }
        Some(path.file_name()?.to_str()?.to_owned())
    }

    /// Returns where the recording for a replay waits.
    pub(crate) fn pending_path(&self, replay: &str) -> PathBuf {
        self.folder.replays.join(replay).with_extension("pending")
    }

    pub(crate) fn will_have_replay(&self, replay: &str) -> bool {
        // The recording is looked for first, since it may become the replay meanwhile.
        self.pending_path(replay).exists() || self.folder.replays.join(replay).exists()
    }

    pub(crate) fn queue_replay(&self, pending: PathBuf) {
        self.waiting_replays.fetch_add(1, Ordering::Relaxed);
        self.replays.send(ReplayJob::Make(pending)).ok();
    }

    /// Reads a chunk of a recording from the shared store. It blocks.
    pub(crate) fn fetch_chunk(&self, name: &str) -> io::Result<Option<Vec<u8>>> {
        match self.chunk_source.get() {
            Some(fetch) => fetch(name),
            None if self.config.store.is_some() => Err(io::Error::other("the store has yet to be reached")),
            None => Ok(None),
        }
    }

    pub(crate) fn lose_replay(&self, pending: &Path, why: impl Display) {
        self.metrics.lost_replays.inc();
        tracing::error!(path = %pending.with_extension("replay").display(), "cannot write a replay: {why}");
    }

    /// Reads the newest of a room's files that can be used, and leaves it as the room's only journal.
    pub(crate) fn load(&self, paths: &JournalPaths, marker: &CrashMarker, catalogs: &Catalogs) -> Option<Recovered> {
        if marker.is_given_up() {
            self.set_room_aside(paths, "the server has ended each time that it ran this room");
            return None;
        }
        marker.set();
        let mut files = [&paths.next, &paths.journal].into_iter().filter(|path| path.exists());
        let room =
            files.find_map(|path| read(path, paths, catalogs).inspect_err(|why| _ = self.set_aside(path, why)).ok());
        marker.clear();
        if room.is_none() {
            remove_leftovers(paths);
        }
        room
    }

    /// Moves a room's journals aside. Returns whether its name is now free of files.
    pub(crate) fn set_room_aside(&self, paths: &JournalPaths, why: &str) -> bool {
        let mut files = [&paths.journal, &paths.next].into_iter().filter(|path| path.exists());
        files.all(|path| self.set_aside(path, why)) && remove_leftovers(paths)
    }

    fn set_aside(&self, path: &Path, why: impl Display) -> bool {
        let moved = self.folder.set_aside(path);
        match &moved {
            Ok(to) => {
                self.metrics.set_aside.inc();
                tracing::error!(path = %path.display(), to = %to.display(), "a journal is set aside: {why}");
            }
            Err(error) => {
                tracing::error!(path = %path.display(), %error, "a journal can be neither used nor moved: {why}")
            }
        }
        moved.is_ok()
    }
}

fn remove_leftovers(paths: &JournalPaths) -> bool {
    remove(&paths.panicked).and(remove(&paths.loading)).and(remove_all(&paths.recording)).is_ok()
}

fn read(path: &Path, paths: &JournalPaths, catalogs: &Catalogs) -> Result<Recovered, Box<dyn StdError>> {
    let bytes = fs::read(path)?;
    let mut room = ledger_journal::recover_sharing(&bytes, catalogs)?;
    if room.rules_version != RULES_VERSION {
        let (from, to) = (room.rules_version, RULES_VERSION);
        tracing::warn!(path = %path.display(), from, to, "a journal of other rules is run on under these");
    }
    if room.rules_version == PREDICTABLE_RULES {
        let mut secret = [0; _];
        getrandom::fill(&mut secret).map_err(|error| format!("the system gave no random bytes: {error}"))?;
        room.sim.replace_secret(Secret::new(secret));
    }
    if room.good_bytes < bytes.len() {
        let torn_bytes = bytes.len() - room.good_bytes;
        tracing::warn!(path = %path.display(), bytes = torn_bytes, "cutting off a journal's torn tail");
    }
    if path == paths.next {
        private_options().open(path)?.sync_data()?;
        fs::rename(path, &paths.journal)?;
        path.parent().map(sync_folder);
    }
    Ok(room)
}
