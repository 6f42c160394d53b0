//! Makes replays on a thread of its own, since each means running a fight again.
//!
//! A fight that awaits its replay is a recording named `TIME-ROOM.ATTEMPT.pending`. Its result has named the replay, so
//! the recording is kept through a full disk or a crash, until the replay is made or proves impossible.

use std::collections::VecDeque;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use ledger_journal::{Error, write_replay};

use crate::crash_marker::CrashMarker;
use crate::folder::{remove_all, sync_folder};
use crate::outbox::Outbox;
use crate::recording;
use crate::retention::ReplayIndex;
use crate::store::{JournalStore, ReplayJob};

/// How often old replays are deleted, and those that the disk or the store refused are tried again.
const CHORES_INTERVAL: Duration = Duration::from_secs(5);

pub(crate) struct ReplayMaker<'a> {
    pub store: &'a JournalStore,
    pub outbox: &'a Outbox,
    pub index: ReplayIndex,
}

impl ReplayMaker<'_> {
    /// Makes replays until it is told to stop, which comes after every job that was queued before.
    pub(crate) fn run(mut self, jobs: &Receiver<ReplayJob>) {
        let (mut refused, mut retried) = (VecDeque::new(), Instant::now());
        loop {
            self.index.trim(&self.store.config, &self.store.metrics);
            match jobs.recv_timeout(CHORES_INTERVAL) {
                Ok(ReplayJob::Make(pending)) => {
                    if let Err(error) = self.finish(&pending) {
                        tracing::error!(%error, path = %pending.display(), "cannot write a replay yet");
                        refused.push_back(pending);
                    }
                }
                Err(RecvTimeoutError::Timeout) => {}
                Ok(ReplayJob::Stop) | Err(RecvTimeoutError::Disconnected) => return self.retry(&mut refused),
            }
            if retried.elapsed() >= CHORES_INTERVAL {
                self.retry(&mut refused);
                retried = Instant::now();
            }
        }
    }

    fn retry(&mut self, refused: &mut VecDeque<PathBuf>) {
        while let Some(pending) = refused.pop_front() {
            if self.finish(&pending).is_err() {
                return refused.push_back(pending);
            }
        }
    }

    /// Makes a replay or gives it up, unless the disk fails or the server is in a hurry to stop.
    fn finish(&mut self, pending: &Path) -> io::Result<()> {
        if self.store.is_hurrying.load(Ordering::Relaxed) {
            return Ok(());
        }
        let (path, marker) = (pending.with_extension("replay"), CrashMarker::read(pending.with_extension("making"), 0));
        let made = match attempt_of(pending) {
            _ if path.exists() => Ok(()),
            _ if marker.is_given_up() => Err("the server has ended each time that it ran this fight".into()),
            None => Err("its name holds no attempt".into()),
            Some(attempt) => {
                marker.set();
                self.make(pending, attempt, &path).inspect_err(|_| marker.clear())?
            }
        };
        if let Err(why) = &made {
            self.outbox.forget_replay(&path);
            self.store.lose_replay(pending, why);
        }
        marker.clear();
        remove_all(pending).ok();
        self.store.waiting_replays.fetch_sub(1, Ordering::Relaxed);
        if made.is_ok() {
            tracing::info!(path = %path.display(), "wrote a replay");
            self.store.metrics.replays.inc();
        }
        Ok(())
    }

    /// The outer error is the disk's or the store's, and may pass. The inner one says why there can never be a replay.
    fn make(&mut self, pending: &Path, attempt: u64, path: &Path) -> io::Result<Result<(), String>> {
        let journal = match recording::open(pending, |chunk| self.store.fetch_chunk(chunk)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Err(error.to_string())),
            opened => opened?,
        };
        let (writer, mut impossible) = (&self.store.folder.writer, None);
        let written = writer.put_with(path, |file| match write_replay(journal, attempt, writer.to(file)) {
            Ok(()) => file.sync_data(),
            Err(error) => {
                impossible = (!matches!(error, Error::Io(_))).then(|| error.to_string());
                Err(io::Error::other(error))
            }
        });
        if let Some(why) = impossible {
            return Ok(Err(why));
        }
        self.index.add(path.to_owned(), written?.metadata()?.len());
        self.index.trim(&self.store.config, &self.store.metrics);
        sync_folder(&self.store.folder.replays).map(Ok)
    }
}

fn attempt_of(pending: &Path) -> Option<u64> {
    Path::new(pending.file_stem()?).extension()?.to_str()?.parse().ok()
}
