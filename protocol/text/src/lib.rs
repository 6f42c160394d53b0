//! Turns the bytes of a user's file into text. Catalogs, plays, certificates, keys and secrets are all read this way.

pub mod output;

use std::borrow::Cow;
use std::io;
use std::path::Path;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("it is not UTF-8 text; save it as UTF-8")]
pub struct NotText;

/// Reads UTF-8, or the encoding that a byte-order mark names. The mark is not part of the text.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, NotText> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    // No text file holds a NUL, though a binary file or unmarked UTF-16 can be valid UTF-8.
    if malformed || text.contains('\0') { Err(NotText) } else { Ok(text) }
}

/// Reads a whole file, and decodes it as [`decode`] does.
pub fn read(path: impl AsRef<Path>) -> io::Result<String> {
    let bytes = std::fs::read(path)?;
    decode(&bytes).map(Cow::into_owned).map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn utf16(text: &str, bytes_of: fn(u16) -> [u8; 2]) -> Vec<u8> {
        text.encode_utf16().flat_map(bytes_of).collect()
    }

    #[test]
    fn a_byte_order_mark_names_the_encoding_and_is_dropped() {
        let marked = "\u{feff}Zoë";
        for bytes in ["Zoë".into(), marked.into(), utf16(marked, u16::to_le_bytes), utf16(marked, u16::to_be_bytes)] {
            assert_eq!(decode(&bytes).unwrap(), "Zoë");
        }
    }

    #[test]
    fn nothing_else_is_guessed_at() {
        for bytes in [b"Zo\xeb".to_vec(), utf16("Zoe", u16::to_le_bytes), b"\xff\xfeZ".to_vec()] {
            assert_eq!(decode(&bytes), Err(NotText));
        }
    }
}
