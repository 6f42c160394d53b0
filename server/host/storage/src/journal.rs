//! Writes one room's journal. No failure here stops the room.

use std::io;
use std::path::PathBuf;
use std::sync::{Arc, PoisonError};
use std::time::Duration;

use ledger_journal::{Recorder, Recovered};
use ledger_lang::Catalog;
use ledger_room::Room;
use ledger_sim::Sim;
use tokio::time::Instant;

use crate::folder::{private_options, remove};
use crate::journal_file::{JournalFile, JournalPaths};
use crate::store::JournalStore;

/// A replay needs its whole fight in one journal, so a fight may take a journal this many times past its bound.
const MID_FIGHT_ALLOWANCE: u64 = 16;
const RETRY_INTERVAL: Duration = Duration::from_secs(1);
const LOG_INTERVAL: Duration = Duration::from_secs(30);
/// The buffer shrinks to this after a write, so that a room does not keep the memory of a snapshot.
const SPARE_BYTES: usize = 4 << 10;

pub struct Journal {
    pub(crate) store: Arc<JournalStore>,
    pub(crate) file: Arc<JournalFile>,
    /// It is present while the file is up to date and may be appended to.
    recorder: Option<Recorder>,
    /// Whether the files with this room's name belong to this room, and not to an earlier one.
    owns_files: bool,
    has_panicked: bool,
    grown_bytes: u64,
    outage: Option<Outage>,
    bytes: Vec<u8>,
    /// The attempts that the prepared step ends, and the claims to their replays.
    replays: Vec<(u64, PathBuf)>,
}

struct Outage {
    tried: Instant,
    logged: Instant,
}

impl Journal {
    /// Nothing is written until [`Self::start`].
    pub fn new(store: Arc<JournalStore>, room: &str) -> Self {
        let file = Arc::new(JournalFile::new(JournalPaths::of(&store.folder, room)));
        store.files.lock().unwrap_or_else(PoisonError::into_inner).push(file.clone());
        let (recorder, outage, bytes, replays) = (None, None, Vec::new(), Vec::new());
        Self { store, file, recorder, owns_files: false, has_panicked: false, grown_bytes: 0, outage, bytes, replays }
    }

    /// Continues the file that a room was recovered from, without its torn tail and in the present format.
    pub(crate) fn resume(&mut self, room: &Recovered) {
        let good_bytes = room.migrated.as_ref().map_or(room.good_bytes, Vec::len) as u64;
        (self.owns_files, self.grown_bytes) = (true, good_bytes);
        self.has_panicked |= self.file.paths.panicked.exists();
        self.bytes.clear();
        self.recorder = Some(Recorder::resume(&room.sim, &mut self.bytes));
        let opened = match &room.migrated {
            Some(migrated) => self.file.begin(&self.store.folder, migrated),
            None => self.file.reopen(good_bytes),
        };
        let resumed = opened.and_then(|()| self.append());
        self.handle_outcome(resumed);
    }

    /// Starts the journal with a snapshot, unless it has started. The room must have no unpublished input.
    pub fn start(&mut self, room: &Room) {
        if self.recorder.is_none() && self.outage.as_ref().is_none_or(|it| it.tried.elapsed() >= RETRY_INTERVAL) {
            let begun = self.begin(room);
            self.handle_outcome(begun);
        }
    }

    /// Encodes the step that has just run. [`Self::write`] must be called next.
    pub fn prepare(&mut self, room: &Room) {
        let Some(recorder) = &mut self.recorder else { return };
        let finished = recorder.record(room.sim(), room.inputs(), &mut self.bytes).into_iter();
        // Replays are claimed before the write, so that no crash can come between a fight's end and its claim.
        self.replays = finished.filter_map(|it| Some((it, self.store.claim_replay(&self.file, room, it)?))).collect();
    }

    /// Returns the name that an attempt's replay will have, if the prepared step ends that attempt.
    pub fn replay_name(&self, attempt: u64) -> Option<String> {
        let (_, pending) = self.replays.iter().find(|(claimed, _)| *claimed == attempt)?;
        Some(pending.with_extension("replay").file_name()?.to_str()?.to_owned())
    }

    /// Writes the prepared step. Call it before any of that step's bytes are sent to a client.
    pub fn write(&mut self, room: &Room) {
        let Some(recorder) = &self.recorder else { return self.start(room) };
        let allowance = if recorder.is_mid_fight() { MID_FIGHT_ALLOWANCE } else { 1 };
        let mut written = self.append();
        self.replays.drain(..).for_each(|(_, claim)| self.store.queue_replay(claim));
        if written.is_ok() && self.grown_bytes > self.store.config.journal_bytes.saturating_mul(allowance) {
            written = self.begin(room);
        }
        self.handle_outcome(written);
    }

    /// Appends a snapshot, so that the next start need not run any step again. The last step must have been written.
    pub fn finish(&mut self, room: &Room) {
        let written = match &mut self.recorder {
            Some(recorder) => {
                recorder.snapshot(room.sim(), &mut self.bytes);
                self.append()
            }
            None => self.begin(room),
        };
        self.handle_outcome(written);
    }

    pub fn is_failing(&self) -> bool {
        self.outage.is_some()
    }

    /// Deletes the journal of a room that is over for good.
    pub fn remove(&mut self) {
        self.close();
        if std::mem::take(&mut self.owns_files) {
            let JournalPaths { journal, next, panicked, .. } = &self.file.paths;
            if let Err(error) = [journal, next, panicked].into_iter().try_for_each(|path| remove(path)) {
                self.store.metrics.journal_errors.inc();
                tracing::error!(%error, "cannot remove the journal of a room that is over");
            }
        }
    }

    /// Records a panic, and recovers the room if that was its first. It blocks, and needs a stack that can run rules.
    pub fn recover_from_panic(&mut self, known: &Arc<Catalog>) -> Option<Sim> {
        self.close();
        if !std::mem::take(&mut self.owns_files) {
            return None;
        }
        if std::mem::replace(&mut self.has_panicked, true) {
            self.store.set_room_aside(&self.file.paths, "the room has panicked twice");
            return None;
        }
        if let Err(error) = private_options().create(true).open(&self.file.paths.panicked) {
            tracing::error!(%error, "cannot note the panic for the next start");
        }
        let recovered = self.store.load(&self.file.paths, known)?;
        self.resume(&recovered);
        self.store.metrics.recovered_rooms.inc();
        Some(recovered.sim)
    }

    fn close(&mut self) {
        self.recorder = None;
        self.file.close();
    }

    fn begin(&mut self, room: &Room) -> io::Result<()> {
        if !self.owns_files && !self.store.set_room_aside(&self.file.paths, "a new room has its name") {
            return Err(io::Error::other("an earlier room's journal is in the way"));
        }
        let mut bytes = Vec::new();
        let recorder = Recorder::begin(room.name(), room.sim(), &mut bytes);
        self.file.begin(&self.store.folder, &bytes)?;
        self.store.metrics.journal_bytes.inc_by(bytes.len() as u64);
        (self.recorder, self.owns_files, self.grown_bytes) = (Some(recorder), true, 0);
        Ok(())
    }

    fn append(&mut self) -> io::Result<()> {
        if !self.bytes.is_empty() {
            self.file.append(&self.store.folder, &self.bytes)?;
            self.grown_bytes += self.bytes.len() as u64;
            self.store.metrics.journal_bytes.inc_by(self.bytes.len() as u64);
        }
        Ok(())
    }

    fn handle_outcome(&mut self, outcome: io::Result<()>) {
        self.bytes.clear();
        self.bytes.shrink_to(SPARE_BYTES);
        match outcome {
            Ok(()) if self.end_outage() => tracing::warn!("the journal is being written again"),
            Ok(()) => {}
            Err(error) => self.fail(&error),
        }
    }

    /// Stops writing to the file, which still holds a valid earlier state of the room. A new file will replace it.
    fn fail(&mut self, error: &io::Error) {
        self.recorder = None;
        self.store.metrics.journal_errors.inc();
        let now = Instant::now();
        let recently = self.outage.as_ref().map(|it| it.logged).filter(|logged| now - *logged < LOG_INTERVAL);
        if recently.is_none() {
            tracing::error!(%error, "cannot write the journal: the room goes on, but a crash would lose what follows");
        }
        if self.outage.replace(Outage { tried: now, logged: recently.unwrap_or(now) }).is_none() {
            self.store.metrics.unjournalled_rooms.inc();
        }
    }

    fn end_outage(&mut self) -> bool {
        self.outage.take().inspect(|_| _ = self.store.metrics.unjournalled_rooms.dec()).is_some()
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        self.end_outage();
    }
}
