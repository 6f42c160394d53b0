//! Converts between an editor's positions and offsets in the compiler's normalized text.

use std::ops;

use gen_lsp_types::{Position, Range};
use ledger_lang::editor::normalize;

/// A file as the editor has it, and as the compiler reads it.
pub struct Text {
    pub raw: String,
    pub normal: String,
    lines: Vec<Line>,
}

/// One of the compiler's lines. It may start within an editor's line, since only the compiler ends one at U+2028.
struct Line {
    start: Position,
    raw: ops::Range<usize>,
    normal_start: usize,
}

fn width(text: &str) -> u32 {
    if text.is_ascii() { text.len() as u32 } else { text.encode_utf16().count() as u32 }
}

impl Text {
    pub fn new(raw: String) -> Self {
        let normal = normalize(&raw);
        let (mut lines, mut start, mut at) = (Vec::new(), Position::default(), 0);
        for normal_start in [0].into_iter().chain(normal.match_indices('\n').map(|(at, _)| at + 1)) {
            let end = raw[at..].find(['\n', '\r', '\u{2028}', '\u{2029}']).map_or(raw.len(), |length| at + length);
            lines.push(Line { start, raw: at..end, normal_start });
            let ending =
                raw[end..].chars().next().map_or(0, char::len_utf8) + usize::from(raw[end..].starts_with("\r\n"));
            start = match ending {
                3 => Position { character: start.character + width(&raw[at..end]) + 1, ..start },
                _ => Position { line: start.line + 1, character: 0 },
            };
            at = end + ending;
        }
        Self { raw, normal, lines }
    }

    pub fn position(&self, offset: u32) -> Position {
        let line = &self.lines[self.lines.partition_point(|line| line.normal_start <= offset as usize) - 1];
        let (raw, length) = (&self.raw[line.raw.clone()], offset as usize - line.normal_start);
        let before = match raw.is_ascii() {
            true => &raw[..length.min(raw.len())],
            false => {
                // This is the longest start of the line that the offset covers, so it takes in a letter's accents.
                let ends = Vec::from_iter(raw.char_indices().map(|(at, _)| at).chain([raw.len()]));
                &raw[..ends[ends.partition_point(|&end| normalize(&raw[..end]).len() <= length) - 1]]
            }
        };
        Position { character: line.start.character + width(before), ..line.start }
    }

    pub fn range(&self, offsets: ops::Range<u32>) -> Range {
        Range { start: self.position(offsets.start), end: self.position(offsets.end) }
    }

    /// A position beyond the end of its line, or of the file, counts as that end.
    pub fn offset(&self, position: Position) -> u32 {
        let (line, end) = self.locate(position);
        self.normal.floor_char_boundary(line.normal_start + normalize(&self.raw[line.raw.start..end]).len()) as u32
    }

    pub fn raw_offset(&self, position: Position) -> usize {
        self.locate(position).1
    }

    fn locate(&self, position: Position) -> (&Line, usize) {
        let line = &self.lines[self.lines.partition_point(|line| line.start <= position) - 1];
        let mut character = line.start.character;
        let reached = self.raw[line.raw.clone()].char_indices().find(|(_, c)| {
            character += c.len_utf16() as u32;
            line.start.line == position.line && character > position.character
        });
        (line, reached.map_or(line.raw.end, |(at, _)| line.raw.start + at))
    }
}

#[test]
fn a_word_is_found_however_the_text_before_it_is_saved() {
    for (before, line, character) in
        [("a\r\n\t", 1, 1), ("\r\r", 2, 0), ("e\u{301}\u{A0}", 0, 3), ("😀\u{200B} ", 0, 4), ("\n#\u{2028}é ", 1, 4)]
    {
        let text = Text::new(format!("{before}Word\n"));
        let (offset, position) = (text.normal.find("Word").unwrap() as u32, Position { line, character });
        assert_eq!((text.position(offset), text.offset(position)), (position, offset), "{before:?}");
    }
}
