//! A replay's layout. Each part is stored in compressed chunks, so that no reader or writer holds a whole one.

use std::io::Write;

use ledger_lang::Sources;
use miniz_oxide::deflate::compress_to_vec;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::framing::{self, Format};

pub const REPLAY: Format = Format { name: "replay", magic: b"LEDGERRP", version: 2 };

/// It is one record, and the last, so a file that is cut short has none.
pub const SUMMARY: u8 = b'M';
pub const LOG: u8 = b'L';
pub const KEYFRAMES: u8 = b'K';
pub const STREAM: u8 = b'V';
/// A [`Start`], and then step records.
pub const INPUTS: u8 = b'P';

/// A chunk ends with the first whole line, message or value that takes it past this.
pub const CHUNK_BYTES: usize = 1 << 20;
/// The most that a chunk may hold. Format 1 has each part in a single chunk.
pub const MAX_CHUNK_BYTES: usize = 256 << 20;
/// The highest level is 10.
const COMPRESSION_LEVEL: u8 = 4;

/// Where the fight's inputs begin.
#[derive(Serialize, Deserialize)]
pub struct Start {
    pub sources: Sources,
    #[serde(with = "serde_bytes")]
    pub state: Vec<u8>,
}

pub fn write_chunk(out: &mut impl Write, tag: u8, chunk: &[u8]) -> Result<(), Error> {
    let mut record = Vec::new();
    framing::put(&mut record, tag, |record| record.extend(compress_to_vec(chunk, COMPRESSION_LEVEL)));
    Ok(out.write_all(&record)?)
}
