//! Turns files as people save them into one clean form. Decoding clean text changes nothing.

use unicode_normalization::UnicodeNormalization;

use crate::limits::MAX_FILE_BYTES;

pub(crate) struct Decoded {
    /// UTF-8 in NFC, with `\n` for every line end and a plain space for every other kind.
    pub text: String,
    /// Where in `text` the first byte stood that was not UTF-8.
    pub foreign_at: Option<usize>,
}

/// The error says why this is not a text that can be read.
pub(crate) fn decode(bytes: &[u8]) -> Result<Decoded, String> {
    check_size(bytes.len())?;
    let (raw, foreign_at) = match bytes {
        [0xFF, 0xFE, ..] | [1..=0x7F, 0, ..] => (utf16(bytes, u16::from_le_bytes)?, None),
        [0xFE, 0xFF, ..] | [0, 1..=0x7F, ..] => (utf16(bytes, u16::from_be_bytes)?, None),
        _ => utf8(bytes),
    };
    if raw.contains('\0') {
        return Err(NOT_TEXT.into());
    }
    let text = clean(&raw);
    check_size(text.len())?;
    let foreign_at = foreign_at.map(|at| text.floor_char_boundary(clean(&raw[..at]).len()));
    Ok(Decoded { text, foreign_at })
}

const NOT_TEXT: &str = "it is not plain text in UTF-8 or UTF-16";

fn check_size(bytes: usize) -> Result<(), String> {
    if bytes > MAX_FILE_BYTES {
        return Err(format!("it is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20));
    }
    Ok(())
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, String> {
    let (pairs, []) = bytes.as_chunks() else { return Err(NOT_TEXT.into()) };
    char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<_, _>>().map_err(|_| NOT_TEXT.into())
}

/// Reads stray bytes as Windows-1252 would, near enough that they cause no second error.
fn utf8(bytes: &[u8]) -> (String, Option<usize>) {
    let mut text = String::with_capacity(bytes.len());
    let mut foreign_at = None;
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        for &byte in chunk.invalid() {
            foreign_at.get_or_insert(text.len());
            text.push(match byte {
                0x93 | 0x94 => '"',
                0x96 | 0x97 => '-',
                0x80..=0x9F => '_',
                _ => char::from(byte),
            });
        }
    }
    (text, foreign_at)
}

fn clean(raw: &str) -> String {
    let text = raw.replace("\r\n", "\n");
    let plain = text.chars().filter_map(|c| match c {
        '\u{FEFF}' | '\u{200B}' | '\u{2060}' | '\u{AD}' => None,
        '\n' | '\r' | '\u{2028}' | '\u{2029}' => Some('\n'),
        _ if c.is_whitespace() => Some(' '),
        _ => Some(c),
    });
    if text.is_ascii() { plain.collect() } else { plain.nfc().collect() }
}
