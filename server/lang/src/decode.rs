//! Turns the bytes of a file into normalized text.

use unicode_normalization::UnicodeNormalization;

/// Returns text in NFC, with `\n` for every line end and a plain space for every other kind of space.
///
/// Journals store the result and compile it again, so decoding it a second time must change nothing.
pub(crate) fn decode(bytes: &[u8], limit: usize) -> Result<String, String> {
    check_size(bytes.len(), limit)?;
    let text = normalize(&ledger_text::decode(bytes).map_err(|error| error.to_string())?);
    check_size(text.len(), limit)?;
    Ok(text)
}

fn check_size(bytes: usize, limit: usize) -> Result<(), String> {
    if bytes > limit {
        return Err(format!("it is larger than the limit of {} MiB", limit >> 20));
    }
    Ok(())
}

/// Returns text as the compiler reads it, and as spans count it.
pub fn normalize(raw: &str) -> String {
    let text = raw.replace("\r\n", "\n");
    let plain = text.chars().filter_map(|c| match c {
        '\u{FEFF}' | '\u{200B}' | '\u{2060}' | '\u{AD}' => None,
        '\n' | '\r' | '\u{2028}' | '\u{2029}' => Some('\n'),
        _ if c.is_whitespace() => Some(' '),
        _ => Some(c),
    });
    if text.is_ascii() { plain.collect() } else { plain.nfc().collect() }
}
