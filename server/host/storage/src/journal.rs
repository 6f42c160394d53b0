//! Writes one room's journal. No failure here stops the room.
//!
//! The methods whose names begin with `encode` make no file call, and all the others may block.

use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ledger_journal::{Recorder, Recovered};
use ledger_room::Room;

use crate::folder::{private_options, remove};
use crate::journal_file::{JournalFile, JournalPaths};
use crate::recording::Recording;
use crate::remote::{Bundle, RecordingChange, Update};
use crate::store::JournalStore;

/// A rotation in mid-fight copies the journal, so a fight may first take it this many times past its bound. It is
/// small, since a room that moves takes its whole journal along while its players wait.
const MID_FIGHT_ALLOWANCE: u64 = 2;
const RETRY_INTERVAL: Duration = Duration::from_secs(1);
const LOG_INTERVAL: Duration = Duration::from_secs(30);
/// The buffer shrinks to this after a write, so that a room does not keep the memory of a snapshot.
const SPARE_BYTES: usize = 4 << 10;

pub(crate) struct Journal {
    pub store: Arc<JournalStore>,
    pub file: Arc<JournalFile>,
    /// It is present while the file is up to date and may be appended to.
    recorder: Option<Recorder>,
    /// Whether the files with this room's name belong to this room, and not to an earlier one.
    owns_files: bool,
    has_panicked: bool,
    file_bytes: u64,
    /// How much of the file came after its first snapshot.
    grown_bytes: u64,
    outage: Option<Outage>,
    /// The records that wait to be appended, and the attempts that they finish.
    records: Vec<u8>,
    finished: Vec<u64>,
    /// The start of a new journal, which waits to take the place of this one.
    replacement: Option<(Recorder, Vec<u8>)>,
    recording: Recording,
    /// Why the running fight can have no replay.
    recording_error: Option<io::Error>,
    /// What the shared store has yet to be given, if there is one.
    pub update: Option<Update>,
}

struct Outage {
    tried: Instant,
    logged: Instant,
}

impl Journal {
    /// It makes no file call.
    pub(crate) fn new(store: Arc<JournalStore>, room: &str, is_shared: bool) -> Self {
        let file = store.track(JournalFile::new(JournalPaths::of(&store.folder, room)));
        Self {
            recording: Recording::new(file.paths.recording.clone()),
            store,
            file,
            recorder: None,
            owns_files: false,
            has_panicked: false,
            file_bytes: 0,
            grown_bytes: 0,
            outage: None,
            records: Vec::new(),
            finished: Vec::new(),
            replacement: None,
            recording_error: None,
            update: is_shared.then(Update::default),
        }
    }

    /// Encodes the step that has just run, or a new journal if none is being written.
    pub(crate) fn encode_step(&mut self, room: &Room) {
        let is_new_due = match &mut self.recorder {
            Some(recorder) => {
                self.finished = recorder.record(room.sim(), room.inputs(), &mut self.records);
                let allowance = if recorder.is_mid_fight() { MID_FIGHT_ALLOWANCE } else { 1 };
                self.grown_bytes + self.records.len() as u64 > self.store.config.journal_bytes.saturating_mul(allowance)
            }
            None => self.outage.as_ref().is_none_or(|outage| outage.tried.elapsed() >= RETRY_INTERVAL),
        };
        if is_new_due {
            self.encode_replacement(room);
        }
    }

    /// Adds a snapshot to the encoded step, so that the next start need not run any step again.
    pub(crate) fn encode_snapshot(&mut self, room: &Room) {
        match &mut self.recorder {
            Some(recorder) => recorder.snapshot(room.sim(), &mut self.records),
            None => self.encode_replacement(room),
        }
    }

    fn encode_replacement(&mut self, room: &Room) {
        let mut bytes = Vec::new();
        self.replacement = Some((Recorder::begin(room.name(), room.sim(), &mut bytes), bytes));
    }

    pub(crate) fn has_encoded(&self) -> bool {
        !self.records.is_empty() || self.replacement.is_some()
    }

    /// Whether the encoded step ends this attempt in a way that a replay can be cut from.
    pub(crate) fn finishes(&self, attempt: u64) -> bool {
        self.finished.contains(&attempt)
    }

    pub(crate) fn is_mid_fight(&self) -> bool {
        self.recorder.as_ref().is_some_and(Recorder::is_mid_fight)
    }

    pub(crate) fn is_failing(&self) -> bool {
        self.outage.is_some()
    }

    /// Writes what has been encoded, and returns whether the journal is up to date. `once_appended` runs in between, if
    /// the step has been appended, while the file still holds the fights that the step ended.
    pub(crate) fn write(&mut self, once_appended: impl FnOnce(&mut Self)) -> bool {
        let is_appended = self.recorder.is_some() && self.append().inspect_err(|error| self.fail(error)).is_ok();
        if is_appended {
            once_appended(self);
        }
        if !std::mem::take(&mut self.finished).is_empty() {
            self.clear_recording();
            self.recording.skip_past(self.file_bytes.saturating_sub(self.records.len() as u64), &self.records);
        }
        self.records.clear();
        self.records.shrink_to(SPARE_BYTES);
        if let Some((recorder, bytes)) = self.replacement.take() {
            match self.replace(recorder, &bytes) {
                Ok(()) if self.end_outage() => tracing::warn!("the journal is being written again"),
                Ok(()) => {}
                Err(error) => self.fail(&error),
            }
        }
        is_appended || self.recorder.is_some()
    }

    /// Leaves at `pending` all that the replay of the fight that has just ended will need.
    pub(crate) fn hand_over_recording(&mut self, pending: &Path) -> io::Result<()> {
        let handed = self.recording_error.take().map_or_else(|| self.extend_recording(), Err);
        handed.and_then(|()| self.recording.move_to(pending)).inspect_err(|_| self.clear_recording())
    }

    /// Has the shared store keep the replay of the fight that has just ended, and its recording until then.
    pub(crate) fn share_replay(&mut self, replay: &str) {
        match self.excerpt_to_share() {
            Ok(None) => {}
            Ok(Some((header, records))) => {
                self.share(RecordingChange::Extend(records));
                self.share(RecordingChange::Finish { replay: replay.into(), header });
            }
            Err(error) => tracing::error!(%error, replay, "cannot read the journal, so the store will lack a replay"),
        }
    }

    /// Gives the shared store what it lacks of a recovered room's recording. `stored` is the journal that follows the
    /// store's own recording, if it has one.
    pub(crate) fn share_recording(&mut self, stored: Option<&[u8]>) {
        if let Err(error) = self.try_share_recording(stored) {
            self.recording_error = Some(error);
        }
    }

    fn try_share_recording(&mut self, stored: Option<&[u8]>) -> io::Result<()> {
        let first_lacking = match stored {
            Some(stored) if self.file.read().and_then(read_whole)?.starts_with(stored) => return Ok(()),
            // The journal has been rotated since the store last heard of it.
            Some(stored) => self.recording.find_part_of(stored)?,
            None => None,
        };
        if first_lacking.is_none() {
            self.share(RecordingChange::Clear);
        }
        let records = self.recording.records_from(first_lacking.unwrap_or(1))?;
        self.share(RecordingChange::Extend(records));
        Ok(())
    }

    /// Writes the files of a room that has come from the shared store, for [`Self::resume`] to go on with.
    pub(crate) fn receive(&self, Bundle { journal, recording, .. }: &Bundle) -> io::Result<()> {
        let writer = &self.store.folder.writer;
        self.store.set_room_aside(&self.file.paths, "a room from the store has its name");
        if !recording.is_empty() {
            self.recording.restore(journal, recording, writer)?;
        }
        writer.put(&self.file.paths.journal, journal, |_| Ok(())).map(drop)
    }

    /// Continues the file that a room was recovered from, without its torn tail and in the present format.
    pub(crate) fn resume(&mut self, room: &Recovered) {
        let good_bytes = room.migrated.as_ref().map_or(room.good_bytes, Vec::len) as u64;
        (self.owns_files, self.file_bytes, self.grown_bytes) = (true, good_bytes, good_bytes);
        self.has_panicked |= self.file.paths.panicked.exists();
        self.recording.rewind();
        let opened = match &room.migrated {
            Some(migrated) => self.file.begin(&self.store.folder, migrated),
            None => self.file.reopen(good_bytes),
        };
        match opened.and_then(|()| self.recording.drop_part_of(self.file.read()?)) {
            Ok(()) => {
                self.end_outage();
                if self.update.is_some() {
                    match self.file.read().and_then(read_whole) {
                        Ok(bytes) => self.restart_update(&bytes),
                        Err(error) => return self.fail(&error),
                    }
                }
                self.recorder = Some(Recorder::resume(&room.sim, &mut self.records));
                self.write(|_| {});
            }
            Err(error) => self.fail(&error),
        }
    }

    pub(crate) fn clear_recording(&mut self) {
        self.recording.clear();
        self.recording_error = None;
        self.share(RecordingChange::Clear);
    }

    /// Deletes the journal. Returns whether the next start will find none.
    pub(crate) fn remove(&mut self) -> bool {
        self.close();
        self.restart_update(&[]);
        self.share(RecordingChange::Clear);
        if self.owns_files {
            self.clear_recording();
            let JournalPaths { journal, next, panicked, .. } = &self.file.paths;
            match [journal, next, panicked].into_iter().try_for_each(|path| remove(path)) {
                Ok(()) => self.owns_files = false,
                Err(error) => {
                    self.store.metrics.journal_errors.inc();
                    tracing::error!(%error, "cannot remove a journal, so the results of its fights are held back");
                }
            }
        }
        !self.owns_files
    }

    /// Records a panic. Returns whether the room may be loaded again, which is so only after its first.
    pub(crate) fn note_panic(&mut self) -> bool {
        self.close();
        if !std::mem::take(&mut self.owns_files) {
            return false;
        }
        if std::mem::replace(&mut self.has_panicked, true) {
            self.store.set_room_aside(&self.file.paths, "the room has panicked twice");
            return false;
        }
        if let Err(error) = private_options().create(true).open(&self.file.paths.panicked) {
            tracing::error!(%error, "cannot note the panic for the next start");
        }
        true
    }

    fn restart_update(&mut self, journal: &[u8]) {
        self.update.iter_mut().for_each(|update| (update.is_journal_new, update.journal) = (true, journal.into()));
    }

    fn share(&mut self, change: RecordingChange) {
        if let Some(update) = &mut self.update {
            update.recording.push(change);
        }
    }

    /// Returns the journal's header and its records of the present fight, if there is a shared store.
    fn excerpt_to_share(&self) -> io::Result<Option<(Vec<u8>, Vec<u8>)>> {
        self.update.as_ref().map(|_| self.recording.excerpt(self.file.read()?)).transpose()
    }

    fn close(&mut self) {
        (self.recorder, self.replacement) = (None, None);
        self.records.clear();
        self.finished.clear();
        self.file.close();
    }

    fn replace(&mut self, recorder: Recorder, bytes: &[u8]) -> io::Result<()> {
        if !self.owns_files && !self.store.set_room_aside(&self.file.paths, "a new room has its name") {
            return Err(io::Error::other("an earlier room's journal is in the way"));
        }
        let mut excerpt = None;
        // After an outage the old file lacks some steps, so nothing in it leads up to the new one.
        if self.recorder.is_none() || !recorder.is_mid_fight() {
            self.clear_recording();
        } else if self.recording_error.is_none() && self.store.config.replay_bytes > 0 {
            match self.extend_recording().and_then(|()| self.excerpt_to_share()) {
                Ok(copied) => excerpt = copied,
                Err(error) => {
                    self.clear_recording();
                    self.recording_error = Some(error);
                }
            }
        }
        self.file.begin(&self.store.folder, bytes)?;
        // The stored recording gains the records just when the stored journal loses them.
        excerpt.into_iter().for_each(|(_, records)| self.share(RecordingChange::Extend(records)));
        self.restart_update(bytes);
        self.recording.rewind();
        self.store.metrics.journal_bytes.inc_by(bytes.len() as u64);
        (self.recorder, self.owns_files) = (Some(recorder), true);
        (self.file_bytes, self.grown_bytes) = (bytes.len() as u64, 0);
        Ok(())
    }

    fn extend_recording(&self) -> io::Result<()> {
        self.recording.add(self.file.read()?, &self.store.folder.writer, self.store.config.replay_bytes)
    }

    fn append(&mut self) -> io::Result<()> {
        if !self.records.is_empty() {
            self.file.append(&self.store.folder, &self.records)?;
            self.update.iter_mut().for_each(|update| update.journal.extend(&self.records));
            let bytes = self.records.len() as u64;
            (self.file_bytes, self.grown_bytes) = (self.file_bytes + bytes, self.grown_bytes + bytes);
            self.store.metrics.journal_bytes.inc_by(bytes);
        }
        Ok(())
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

fn read_whole(mut file: std::fs::File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).map(|_| bytes)
}

impl Drop for Journal {
    fn drop(&mut self) {
        self.end_outage();
    }
}
