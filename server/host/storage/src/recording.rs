//! Copies a fight out of its room's journal, so that its replay can be made after the journal has been rotated or
//! removed.
//!
//! A recording is a folder of `NUMBER-OFFSET.part` files which, end to end, are one journal. The first is the journal's
//! header. One more is added each time that the journal is rotated in mid-fight, and the last when the fight ends.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use crate::folder::{Writer, list, make_folder, remove_all};

const PART: &str = "part";
/// A journal's magic and format version come before its first record, which is its header.
const PREAMBLE_BYTES: u64 = 12;
/// What a record takes beside its body, whose length is its first four bytes.
const FRAMING_BYTES: u64 = 13;
const COPY_BUFFER_BYTES: usize = 256 << 10;

pub(crate) struct Recording {
    folder: PathBuf,
    /// The offset of a snapshot before which the journal has nothing of the present fight, or 0.
    start: u64,
}

impl Recording {
    pub(crate) fn new(folder: PathBuf) -> Self {
        Self { folder, start: 0 }
    }

    /// Adds the rest of a journal, unless the recording would then be larger than `max_bytes`.
    pub(crate) fn add(&self, mut journal: File, writer: &Writer, max_bytes: u64) -> io::Result<()> {
        make_folder(&self.folder)?;
        let (parts, mut length) = (list(&self.folder, PART)?, [0; 4]);
        journal.seek(SeekFrom::Start(PREAMBLE_BYTES))?;
        journal.read_exact(&mut length)?;
        let header = 0..PREAMBLE_BYTES + record_bytes(length);
        let rest = self.start.max(header.end)..journal.metadata()?.len();
        let mut bytes = parts.iter().map(|part| Ok(part.metadata()?.len())).sum::<io::Result<u64>>()?;
        for (number, range) in (parts.len()..).zip(parts.is_empty().then_some(header).into_iter().chain([rest])) {
            let length = range.end.saturating_sub(range.start);
            bytes += length;
            if bytes > max_bytes {
                return Err(io::Error::other("the fight is larger than all the space for replays"));
            }
            journal.seek(SeekFrom::Start(range.start))?;
            let mut source = BufReader::with_capacity(COPY_BUFFER_BYTES, (&journal).take(length));
            let path = self.folder.join(format!("{number:06}-{}.{PART}", range.start));
            writer.put_with(&path, |file| io::copy(&mut source, &mut writer.to(file)).map(drop))?;
        }
        Ok(())
    }

    /// Hands the recording over. The next part begins a new one.
    pub(crate) fn move_to(&self, pending: &Path) -> io::Result<()> {
        fs::rename(&self.folder, pending)
    }

    pub(crate) fn clear(&self) {
        if let Err(error) = remove_all(&self.folder) {
            tracing::error!(%error, path = %self.folder.display(), "cannot delete a fight's recording");
        }
    }

    /// Notes that the journal has begun anew.
    pub(crate) fn rewind(&mut self) {
        self.start = 0;
    }

    /// Notes that a fight ended in these records, which were written at this offset. The last of them is a snapshot.
    pub(crate) fn skip_past(&mut self, offset: u64, records: &[u8]) {
        let mut at = 0;
        while let Some(length) = records.get(at..).and_then(<[u8]>::first_chunk) {
            self.start = offset + at as u64;
            at += record_bytes(*length) as usize;
        }
    }

    /// Removes the last part if it was copied from this journal, since a crash kept the journal from moving on.
    pub(crate) fn drop_part_of(&self, mut journal: File) -> io::Result<()> {
        let Some(part) = list(&self.folder, PART).unwrap_or_default().pop() else { return Ok(()) };
        let offset = part.file_stem().and_then(|stem| stem.to_str()?.split_once('-')?.1.parse().ok());
        let Some(offset) = offset.filter(|&offset| offset > 0) else { return Ok(()) };
        let (copied, mut found) = (fs::read(&part)?, Vec::new());
        journal.seek(SeekFrom::Start(offset))?;
        journal.take(copied.len() as u64).read_to_end(&mut found)?;
        if !found.is_empty() && copied.starts_with(&found) { fs::remove_file(part) } else { Ok(()) }
    }
}

/// Opens a recording as one journal, in a file that has no name. A recording of release 1 is a journal already.
pub(crate) fn open(recording: &Path) -> io::Result<File> {
    if recording.is_file() {
        return File::open(recording);
    }
    let mut whole = tempfile::tempfile_in(recording)?;
    for part in list(recording, PART)? {
        io::copy(&mut File::open(part)?, &mut whole)?;
    }
    whole.rewind()?;
    Ok(whole)
}

fn record_bytes(length: [u8; 4]) -> u64 {
    FRAMING_BYTES + u64::from(u32::from_le_bytes(length))
}
