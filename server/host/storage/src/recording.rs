//! Copies a fight out of its room's journal, so that its replay can be made after the journal has been rotated or
//! removed.
//!
//! A recording is a folder of `NUMBER-OFFSET.part` files which, end to end, are one journal. The first is the journal's
//! header. One more is added each time that the journal is rotated in mid-fight, and the last when the fight ends.
//! In a recording that came from another server, an empty `NUMBER-0.ID.part` stands for a chunk in the shared store.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::folder::{Writer, list, make_folder, remove_all};

const PART: &str = "part";
/// A journal's magic and format version come before its first record, which is its header.
const PREAMBLE_BYTES: u64 = 12;
/// What a record takes beside its body, whose length is its first four bytes.
const FRAMING_BYTES: u64 = 13;
const COPY_BUFFER_BYTES: usize = 256 << 10;

/// A recording as the shared store keeps it, without its header.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct StoredRecording {
    /// The ids of the objects that hold its first records, 16 bytes each. Each object begins with a snapshot.
    #[serde(with = "serde_bytes")]
    pub chunks: Vec<u8>,
    /// The records that follow those.
    #[serde(with = "serde_bytes")]
    pub records: Vec<u8>,
}

impl StoredRecording {
    pub(crate) fn is_empty(&self) -> bool {
        self.chunks.is_empty() && self.records.is_empty()
    }

    pub(crate) fn chunk_names(&self) -> impl Iterator<Item = String> {
        self.chunks.as_chunks().0.iter().map(chunk_name)
    }
}

pub(crate) fn chunk_name(id: &[u8; 16]) -> String {
    format!("{:032x}", u128::from_be_bytes(*id))
}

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
        let (parts, [header, rest]) = (list(&self.folder, PART)?, self.ranges_in(&mut journal)?);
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

    /// Returns where a journal has its header, and where the rest that may be of the present fight.
    fn ranges_in(&self, journal: &mut (impl Read + Seek)) -> io::Result<[Range<u64>; 2]> {
        let mut length = [0; 4];
        journal.seek(SeekFrom::Start(PREAMBLE_BYTES))?;
        journal.read_exact(&mut length)?;
        let header_end = PREAMBLE_BYTES + record_bytes(length);
        Ok([0..header_end, self.start.max(header_end)..journal.seek(SeekFrom::End(0))?])
    }

    /// Reads a journal's header, and the records that [`Self::add`] would add.
    pub(crate) fn excerpt(&self, mut journal: impl Read + Seek) -> io::Result<(Vec<u8>, Vec<u8>)> {
        let [header, rest] = self.ranges_in(&mut journal)?.map(|range| {
            let mut bytes = Vec::new();
            journal.seek(SeekFrom::Start(range.start))?;
            journal.by_ref().take(range.end.saturating_sub(range.start)).read_to_end(&mut bytes).map(|_| bytes)
        });
        Ok((header?, rest?))
    }

    /// Reads the records that have been added, from the part with this number on. The header is part 0.
    pub(crate) fn records_from(&self, first: usize) -> io::Result<Vec<u8>> {
        let parts = list(&self.folder, PART).unwrap_or_default();
        Ok(parts.iter().skip(first).map(fs::read).collect::<io::Result<Vec<_>>>()?.concat())
    }

    /// Returns the number of the part that was copied from this journal, or from one that went on from it.
    pub(crate) fn find_part_of(&self, journal: &[u8]) -> io::Result<Option<usize>> {
        for (number, part) in list(&self.folder, PART).unwrap_or_default().iter().enumerate().rev() {
            if is_part_of(part, io::Cursor::new(journal))? {
                return Ok(Some(number));
            }
        }
        Ok(None)
    }

    /// Replaces the recording with one from the shared store, of a room that has this journal or this header.
    pub(crate) fn restore(&self, journal: &[u8], stored: &StoredRecording, writer: &Writer) -> io::Result<()> {
        remove_all(&self.folder)?;
        make_folder(&self.folder)?;
        let (header, _) = self.excerpt(io::Cursor::new(journal))?;
        let chunks = stored.chunk_names().map(|name| (format!("0.{name}"), &[][..]));
        let parts = [("0".into(), &*header)].into_iter().chain(chunks).chain([("0".into(), &*stored.records)]);
        parts.enumerate().try_for_each(|(number, (name, bytes))| {
            writer.put(&self.folder.join(format!("{number:06}-{name}.{PART}")), bytes, |_| Ok(())).map(drop)
        })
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
    pub(crate) fn drop_part_of(&self, journal: File) -> io::Result<()> {
        let Some(part) = list(&self.folder, PART).unwrap_or_default().pop() else { return Ok(()) };
        if is_part_of(&part, journal)? { fs::remove_file(part) } else { Ok(()) }
    }
}

fn is_part_of(part: &Path, mut journal: impl Read + Seek) -> io::Result<bool> {
    let offset = part.file_stem().and_then(|stem| stem.to_str()?.split_once('-')?.1.parse().ok());
    let Some(offset) = offset.filter(|&offset| offset > 0) else { return Ok(false) };
    let (copied, mut found) = (fs::read(part)?, Vec::new());
    journal.seek(SeekFrom::Start(offset))?;
    journal.take(copied.len() as u64).read_to_end(&mut found)?;
    Ok(!found.is_empty() && copied.starts_with(&found))
}

/// Opens a recording as one journal, in a file that has no name. A recording of release 1 is a journal already.
/// `fetch` gives a chunk by its name, unless the shared store no longer has it whole.
pub(crate) fn open(recording: &Path, fetch: impl Fn(&str) -> io::Result<Option<Vec<u8>>>) -> io::Result<File> {
    if recording.is_file() {
        return File::open(recording);
    }
    let (mut whole, mut header_end) = (tempfile::tempfile_in(recording)?, None);
    for part in list(recording, PART)? {
        let chunk = part.file_stem().and_then(|stem| Path::new(stem).extension()?.to_str());
        match chunk.map(&fetch).transpose()? {
            None => _ = io::copy(&mut File::open(&part)?, &mut whole)?,
            Some(Some(records)) => whole.write_all(&records)?,
            Some(None) => {
                tracing::error!(chunk, "the store has lost a part of a fight, so its replay starts after that");
                whole.set_len(header_end.unwrap_or(0))?;
                whole.seek(SeekFrom::End(0))?;
            }
        }
        header_end.get_or_insert(whole.stream_position()?);
    }
    whole.rewind()?;
    Ok(whole)
}

fn record_bytes(length: [u8; 4]) -> u64 {
    FRAMING_BYTES + u64::from(u32::from_le_bytes(length))
}
