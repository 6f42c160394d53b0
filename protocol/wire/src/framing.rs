//! Frames messages on a byte stream. Each is a varint length followed by that many bytes.

use crate::WireError;
use crate::limits::{MAX_HELLO_BYTES, MAX_SERVER_MESSAGE_BYTES};
use crate::number::{Reader, put_varint};

const MAX_PREFIX_BYTES: usize = 4;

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
        Self { buffer: Vec::new(), taken: 0, limit }
    }

    /// Lowers the limit for the messages to come, and frees the memory of those that were taken.
    #[doc(hidden)]
    pub fn lower_limit(&mut self, limit: usize) {
        self.buffer = self.buffer[std::mem::take(&mut self.taken)..].to_vec();
        self.limit = self.limit.min(limit);
    }

    /// Adds bytes that were read from the stream.
    pub fn push(&mut self, bytes: &[u8]) {
        self.buffer.drain(..self.taken);
        self.taken = 0;
        self.buffer.extend_from_slice(bytes);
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
