//! Frames messages on a byte stream. Each is a varint length followed by that many bytes.
//!
//! On a link that loses packets, datagrams repeat parts of the stream. Each is a varint offset followed by the bytes.

use std::collections::BTreeMap;

use crate::WireError;
use crate::limits::{MAX_HELLO_BYTES, MAX_SERVER_MESSAGE_BYTES};
use crate::number::{Reader, put_varint};

const MAX_PREFIX_BYTES: usize = 4;
/// What keeping an early piece is taken to cost, beyond its bytes.
const PIECE_OVERHEAD: usize = 64;

/// Appends a datagram that repeats the stream's bytes from this offset.
pub fn put_datagram(out: &mut Vec<u8>, offset: u64, bytes: &[u8]) {
    put_varint(out, offset);
    out.extend_from_slice(bytes);
}

/// Puts the length of `out[start..]` in front of it.
pub(crate) fn prefix_length(out: &mut Vec<u8>, start: usize) {
    let end = out.len();
    put_varint(out, (end - start) as u64);
    let prefix = out.len() - end;
    out[start..].rotate_right(prefix);
}

/// Cuts a stream into messages. If it is drained after each push, it holds at most one message and one push.
#[derive(Debug)]
pub struct Splitter {
    buffer: Vec<u8>,
    taken: usize,
    limit: usize,
    /// How many bytes have come with no gap before them.
    received: u64,
    /// How many of them [`Self::push`] has been given.
    pushed: u64,
    /// The pieces that lie beyond a gap, by offset.
    early: BTreeMap<u64, Vec<u8>>,
    early_bytes: usize,
}

impl Splitter {
    /// Makes a splitter for what a client sends.
    #[doc(hidden)]
    pub fn for_client_messages() -> Self {
        Self::with_limit(MAX_HELLO_BYTES)
    }

    /// Makes a splitter for what a server sends.
    pub fn for_server_messages() -> Self {
        Self::with_limit(MAX_SERVER_MESSAGE_BYTES)
    }

    /// Makes a splitter that refuses messages longer than `limit` bytes.
    #[doc(hidden)]
    pub fn with_limit(limit: usize) -> Self {
        Self { buffer: Vec::new(), taken: 0, limit, received: 0, pushed: 0, early: BTreeMap::new(), early_bytes: 0 }
    }

    /// Lowers the limit for the messages to come, and frees the memory of those that were taken.
    #[doc(hidden)]
    pub fn lower_limit(&mut self, limit: usize) {
        self.buffer = self.buffer[std::mem::take(&mut self.taken)..].to_vec();
        self.limit = self.limit.min(limit);
    }

    /// Adds the next bytes of the stream. It skips those that a datagram has brought already.
    pub fn push(&mut self, bytes: &[u8]) {
        self.append(self.pushed, bytes);
        self.pushed += bytes.len() as u64;
    }

    /// Adds bytes of a stream that is read out of order. It fails if more than a message's worth lies beyond a gap.
    pub fn push_at(&mut self, offset: u64, bytes: &[u8]) -> Result<(), WireError> {
        if offset <= self.received {
            self.append(offset, bytes);
            return Ok(());
        }
        let held = self.early.get(&offset).map_or(0, |piece| piece.len() + PIECE_OVERHEAD);
        let more = (bytes.len() + PIECE_OVERHEAD).saturating_sub(held);
        if self.early_bytes + more > self.limit {
            return Err(WireError::Malformed("too much of the stream lies beyond a gap"));
        }
        if more > 0 {
            self.early_bytes += more;
            self.early.insert(offset, bytes.to_vec());
        }
        Ok(())
    }

    /// Adds a datagram. One that is of no use is ignored, since the stream brings the same bytes.
    pub fn push_datagram(&mut self, datagram: &[u8]) {
        let mut reader = Reader(datagram);
        reader.varint().and_then(|offset| self.push_at(offset, reader.0)).ok();
    }

    /// Takes a piece that leaves no gap, and the early ones that then follow on.
    fn append(&mut self, offset: u64, bytes: &[u8]) {
        self.buffer.drain(..std::mem::take(&mut self.taken));
        self.append_new(offset, bytes);
        while let Some(entry) = self.early.first_entry().filter(|entry| *entry.key() <= self.received) {
            let (offset, piece) = entry.remove_entry();
            self.early_bytes -= piece.len() + PIECE_OVERHEAD;
            self.append_new(offset, &piece);
        }
    }

    fn append_new(&mut self, offset: u64, bytes: &[u8]) {
        let new = &bytes[(self.received - offset).min(bytes.len() as u64) as usize..];
        self.buffer.extend_from_slice(new);
        self.received += new.len() as u64;
    }

    /// Returns how many bytes of the stream have come with no gap before them.
    pub fn received(&self) -> u64 {
        self.received
    }

    /// Returns the next whole message, without its length. One that is too long is refused as soon as its length is
    /// known.
    pub fn next_message(&mut self) -> Result<Option<&[u8]>, WireError> {
        let mut reader = Reader(&self.buffer[self.taken..]);
        if reader.0.iter().take(MAX_PREFIX_BYTES).all(|&byte| byte >= 0x80) {
            return match reader.0.len() {
                ..MAX_PREFIX_BYTES => Ok(None),
                _ => Err(WireError::TooLarge { length: reader.varint().unwrap_or(1 << 28), limit: self.limit }),
            };
        }
        let length = reader.varint()?;
        if length > self.limit as u64 {
            return Err(WireError::TooLarge { length, limit: self.limit });
        }
        let Ok(message) = reader.take(length) else { return Ok(None) };
        self.taken = self.buffer.len() - reader.0.len();
        Ok(Some(message))
    }

    /// How many bytes wait for the rest of their message.
    pub fn pending(&self) -> usize {
        self.buffer.len() - self.taken
    }
}
