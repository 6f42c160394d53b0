//! The one place that knows bincode: little-endian, with variable-length integers.

use bincode::config;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Why bytes could not be read. The connection that carried them cannot go on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum WireError {
    /// A message is longer than its limit.
    #[error("a message of {length} bytes is over the limit of {limit}")]
    TooLarge {
        /// The length that the message declared, in bytes.
        length: u64,
        /// The most that is allowed, in bytes.
        limit: usize,
    },
    /// A message does not follow the protocol.
    #[error("a message is malformed: {0}")]
    Malformed(&'static str),
    /// The other side speaks this version of the protocol.
    #[error("protocol version {0} is not supported: this side speaks version {ours}", ours = crate::PROTOCOL_VERSION)]
    Version(u32),
}

pub(crate) fn encode(value: &impl Serialize, out: &mut Vec<u8>) {
    bincode::serde::encode_into_std_write(value, out, config::standard()).expect("wire types encode into memory");
}

/// Reads a value from the start of `bytes`, and returns it with its length. `LIMIT` counts decoded bytes.
pub(crate) fn decode_prefix<T: DeserializeOwned, const LIMIT: usize>(bytes: &[u8]) -> Result<(T, usize), WireError> {
    bincode::serde::decode_from_slice(bytes, config::standard().with_limit::<LIMIT>())
        .map_err(|_| WireError::Malformed("its fields do not fit its type"))
}

pub(crate) fn decode<T: DeserializeOwned, const LIMIT: usize>(bytes: &[u8]) -> Result<T, WireError> {
    match decode_prefix::<T, LIMIT>(bytes)? {
        (value, length) if length == bytes.len() => Ok(value),
        _ => Err(WireError::Malformed("bytes follow its last field")),
    }
}
