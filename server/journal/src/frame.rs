//! What both kinds of file share: eight bytes of magic and a format version, then checksummed records.
//!
//! A record is its body's length (4 bytes), a tag (1), a CRC-32 of those five (4), the body, and the body's CRC-32 (4).
//! Numbers are little-endian.

use bincode::config::standard;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Error;

const HEAD_BYTES: usize = 9;
const CHECK_BYTES: usize = 4;

/// A body up to this size may decode to at most [`SMALL_DECODED_BYTES`], so a false length in it reserves little.
const SMALL_BODY_BYTES: usize = 64 << 10;
const SMALL_DECODED_BYTES: usize = 16 * SMALL_BODY_BYTES;
const MAX_DECODED_BYTES: usize = 256 << 20;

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

    pub fn open<'a>(&self, bytes: &'a [u8]) -> Result<Frames<'a>, Error> {
        if !bytes.iter().zip(self.magic).all(|(found, wanted)| found == wanted) {
            return Err(Error::WrongKind(self.name));
        }
        let version = bytes.get(self.magic.len()..).and_then(<[u8]>::first_chunk).ok_or(Error::Unfinished)?;
        match u32::from_le_bytes(*version) {
            0 => Err(Error::Damaged { at: self.magic.len(), why: "there is no format 0" }),
            found if found > self.version => Err(Error::NewerFormat { found, known: self.version }),
            _ => Ok(Frames { bytes, at: self.magic.len() + version.len() }),
        }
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

pub fn encode(value: &impl Serialize, out: &mut Vec<u8>) {
    bincode::serde::encode_into_std_write(value, out, standard()).expect("a record holds nothing that cannot be saved");
}

/// A value, and the bytes after it.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<(T, &[u8])> {
    let decoded = if bytes.len() <= SMALL_BODY_BYTES {
        bincode::serde::decode_from_slice(bytes, standard().with_limit::<SMALL_DECODED_BYTES>())
    } else {
        bincode::serde::decode_from_slice(bytes, standard().with_limit::<MAX_DECODED_BYTES>())
    };
    decoded.ok().map(|(value, read)| (value, &bytes[read..]))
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
pub struct Frame<'a> {
    pub at: usize,
    pub tag: u8,
    pub body: &'a [u8],
}

impl Frame<'_> {
    pub fn damaged(&self, why: &'static str) -> Error {
        Error::Damaged { at: self.at, why }
    }

    pub fn malformed(&self) -> Error {
        self.damaged("a record is malformed")
    }

    pub fn decode<T: DeserializeOwned>(&self) -> Result<T, Error> {
        decode(self.body).filter(|(_, rest)| rest.is_empty()).map(|(value, _)| value).ok_or(self.malformed())
    }
}

/// The sound records, up to the first that is not.
#[derive(Clone)]
pub struct Frames<'a> {
    bytes: &'a [u8],
    /// Where the last record given ends.
    pub at: usize,
}

impl<'a> Iterator for Frames<'a> {
    type Item = Frame<'a>;

    fn next(&mut self) -> Option<Frame<'a>> {
        let rest = &self.bytes[self.at..];
        let (length, tag) = head(rest)?;
        let (body, after) = rest[HEAD_BYTES..].split_at_checked(length)?;
        let frame = after.starts_with(&check(body)).then_some(Frame { at: self.at, tag, body })?;
        self.at += HEAD_BYTES + length + CHECK_BYTES;
        Some(frame)
    }
}

impl Frames<'_> {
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
