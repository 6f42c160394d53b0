//! What both kinds of file share: eight bytes of magic and a format version, then checksummed records.
//!
//! A record is its body's length (4 bytes), a tag (1), a CRC-32 of those five (4), the body, and the body's CRC-32 (4).
//! Numbers are little-endian.

use std::io::{BufReader, Read, Seek, SeekFrom};
use std::ops::Range;

use ledger_sim::save::{self, Decoder};
use serde::de::DeserializeOwned;

use crate::Error;

const PREAMBLE_BYTES: u64 = 12;
const HEAD_BYTES: usize = 9;
const CHECK_BYTES: usize = 4;

pub struct Format {
    pub name: &'static str,
    pub magic: &'static [u8; 8],
    pub version: u32,
}

impl Format {
    pub fn begin(&self, out: &mut Vec<u8>) {
        out.extend(self.magic);
        out.extend(self.version.to_le_bytes());
    }

    pub fn open<'a>(&self, bytes: &'a [u8]) -> Result<Records<'a>, Error> {
        if !bytes.iter().zip(self.magic).all(|(found, wanted)| found == wanted) {
            return Err(Error::WrongKind(self.name));
        }
        let version = bytes.get(self.magic.len()..).and_then(<[u8]>::first_chunk).ok_or(Error::Unfinished)?;
        match u32::from_le_bytes(*version) {
            0 => Err(Error::Damaged { at: self.magic.len(), why: "there is no format 0" }),
            found if found > self.version => Err(Error::NewerFormat { found, known: self.version }),
            found => Ok(Records { bytes, version: found, at: self.magic.len() + version.len() }),
        }
    }

    /// The same for a file that is too large to hold.
    pub fn open_reader<R: Read + Seek>(&self, file: R) -> Result<RecordReader<R>, Error> {
        let (mut file, mut buffer) = (BufReader::new(file), Vec::new());
        file.rewind()?;
        file.by_ref().take(PREAMBLE_BYTES).read_to_end(&mut buffer)?;
        let Records { version, at, .. } = self.open(&buffer)?;
        Ok(RecordReader { file, buffer, version, at })
    }
}

/// Appends a record, whose body `fill` appends.
pub fn put(out: &mut Vec<u8>, tag: u8, fill: impl FnOnce(&mut Vec<u8>)) {
    let start = out.len();
    out.extend([0; HEAD_BYTES]);
    fill(out);
    let (head, body) = out[start..].split_at_mut(HEAD_BYTES);
    head[..4].copy_from_slice(&u32::try_from(body.len()).expect("a room's limits keep it below 4 GiB").to_le_bytes());
    head[4] = tag;
    let (head_check, body_check) = (check(&head[..5]), check(body));
    head[5..].copy_from_slice(&head_check);
    out.extend(body_check);
}

fn check(bytes: &[u8]) -> [u8; CHECK_BYTES] {
    crc32fast::hash(bytes).to_le_bytes()
}

/// The length and the tag, if the bytes begin with a sound head.
fn head(bytes: &[u8]) -> Option<(usize, u8)> {
    let head: &[u8; HEAD_BYTES] = bytes.first_chunk()?;
    let length = u32::from_le_bytes(*head.first_chunk()?);
    (head[5..] == check(&head[..5])).then_some((length as usize, head[4]))
}

#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub at: usize,
    pub tag: u8,
    pub body: &'a [u8],
}

impl Record<'_> {
    pub fn damaged(&self, why: &'static str) -> Error {
        Error::Damaged { at: self.at, why }
    }

    pub fn malformed(&self) -> Error {
        self.damaged("a record is malformed")
    }

    pub fn body_range(&self) -> Range<usize> {
        self.at + HEAD_BYTES..self.at + HEAD_BYTES + self.body.len()
    }

    pub fn misplaced(&self) -> Error {
        self.damaged("a record is out of place")
    }

    pub fn unreadable(&self, error: save::Error) -> Error {
        match error {
            save::Error::Malformed => self.malformed(),
            save::Error::Newer(_) | save::Error::UnknownName(_) => Error::Unreadable(error),
        }
    }

    /// Reads the body, which must be one value and no more.
    pub fn decode<T: DeserializeOwned>(&self, decoder: &Decoder) -> Result<T, Error> {
        let mut rest = self.body;
        let value = decoder.read(&mut rest).map_err(|error| self.unreadable(error))?;
        if rest.is_empty() { Ok(value) } else { Err(self.malformed()) }
    }
}

/// The sound records, up to the first that is not.
#[derive(Clone)]
pub struct Records<'a> {
    bytes: &'a [u8],
    /// The file's format.
    pub version: u32,
    /// Where the last record given ends.
    pub at: usize,
}

impl<'a> Iterator for Records<'a> {
    type Item = Record<'a>;

    fn next(&mut self) -> Option<Record<'a>> {
        let rest = &self.bytes[self.at..];
        let (length, tag) = head(rest)?;
        let (body, after) = rest[HEAD_BYTES..].split_at_checked(length)?;
        let record = after.starts_with(&check(body)).then_some(Record { at: self.at, tag, body })?;
        self.at += HEAD_BYTES + length + CHECK_BYTES;
        Some(record)
    }
}

impl Records<'_> {
    /// Once the sound records have run out: a tail may be torn, but then no record begins after it.
    pub fn check_tail(&self) -> Result<(), Error> {
        let rest = &self.bytes[self.at..];
        // A body is passed over if its length can be trusted, since a player's name in it may look like a head.
        let skipped = head(rest).map_or(0, |(length, _)| length.saturating_add(HEAD_BYTES));
        if (skipped..rest.len()).any(|at| head(&rest[at..]).is_some()) {
            return Err(Error::Damaged { at: self.at, why: "a record fails its checksum, and others follow it" });
        }
        Ok(())
    }
}

/// Reads the sound records one at a time, up to the first that is not.
pub struct RecordReader<R> {
    file: BufReader<R>,
    buffer: Vec<u8>,
    pub version: u32,
    /// Where the next record begins.
    pub at: usize,
}

impl<R: Read + Seek> RecordReader<R> {
    pub fn seek(&mut self, at: usize) -> Result<(), Error> {
        self.at = at;
        Ok(self.file.seek(SeekFrom::Start(at as u64)).map(drop)?)
    }

    pub fn next_record(&mut self) -> Result<Option<Record<'_>>, Error> {
        self.buffer.clear();
        self.file.by_ref().take(HEAD_BYTES as u64).read_to_end(&mut self.buffer)?;
        let rest = head(&self.buffer).map_or(0, |(length, _)| (length + CHECK_BYTES) as u64);
        self.file.by_ref().take(rest).read_to_end(&mut self.buffer)?;
        let Some(record) = (Records { bytes: &self.buffer, version: self.version, at: 0 }).next() else {
            self.file.seek(SeekFrom::Start(self.at as u64))?;
            return Ok(None);
        };
        let at = self.at;
        self.at += self.buffer.len();
        Ok(Some(Record { at, ..record }))
    }
}
