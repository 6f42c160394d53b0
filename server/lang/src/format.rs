//! Lays out a catalog or a play file. It changes only spaces and blank lines, and needs no other file.

use crate::Span;
use crate::check::keywords::*;
use crate::check::{declaration_words, is_ability_modifier};
use crate::decode::normalize;
use crate::limits::MAX_BLOCK_DEPTH;
use crate::syntax::{Line, Token, TokenKind, continuations};

const INDENT: &str = "  ";

/// Returns the text with standard indentation and spacing. It keeps its line ends if they are CRLF.
pub fn format(text: &str) -> String {
    let unified = text.replace("\r\n", "\n");
    let raw = Vec::from_iter(unified.split(['\n', '\r', '\u{2028}', '\u{2029}']));
    let normal = Vec::from_iter(raw.iter().map(|line| normalize(line)));
    let lines = Vec::from_iter(normal.iter().map(|text| Line::lex(text, Span::default())));
    let (mut laid_out, mut after_blank) = (String::new(), false);
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    for ((raw, normal), level) in raw.iter().zip(&normal).zip(levels(&lines)) {
        if normal.trim().is_empty() {
            after_blank = !laid_out.is_empty();
            continue;
        }
        let gap = if std::mem::take(&mut after_blank) { line_end } else { "" };
        // A space behind an invisible character would indent the line.
        let raw = raw.trim_start_matches(|c: char| normalize(c.encode_utf8(&mut [0; 4])).trim().is_empty()).trim_end();
        // A line with unusual characters is only indented, so that none of them is lost.
        let spaced = (raw.replace('\t', " ") == normalize(raw)).then(|| respaced(raw)).flatten();
        laid_out.extend([gap, &INDENT.repeat(level), spaced.as_deref().unwrap_or(raw), line_end]);
    }
    laid_out
}

/// Returns each line's level of indentation. An indented comment goes with the code below it.
fn levels(lines: &[Line]) -> Vec<usize> {
    let (mut levels, mut layout) = (Vec::with_capacity(lines.len()), Layout::default());
    for (line, is_continuation) in lines.iter().zip(continuations(lines)) {
        // Two stray parentheses make one line of all that is between them, and its layout must outlast that error.
        let starts_paragraph = || declaration_words().chain(["play"]).any(|word| word == line.cursor().word());
        levels.push(match is_continuation && (line.indented || !starts_paragraph()) {
            true => layout.level + 1,
            false if line.is_blank() => layout.level.max(1) * usize::from(line.indented),
            false => layout.level_of(line),
        });
    }
    let mut below = 0;
    for (line, level) in lines.iter().zip(&mut levels).rev() {
        if !line.is_blank() {
            below = *level + usize::from(*level > 0 && matches!(line.tokens[0].text, "end" | "else"));
        } else if line.indented && below > 0 {
            *level = below;
        }
    }
    levels
}

#[derive(Default)]
struct Layout<'a> {
    declaration: &'a str,
    in_section: bool,
    open_blocks: usize,
    level: usize,
}

impl<'a> Layout<'a> {
    fn level_of(&mut self, line: &Line<'a>) -> usize {
        let (c, word) = (line.cursor(), line.tokens[0].text);
        let is_modifier = matches!(c.peek(1), "+" | "-" | "x" | "=") && !STATEMENTS.contains(word);
        let is_property = match self.declaration {
            "effect" => EFFECT_PROPERTIES.contains(word) || is_modifier || is_ability_modifier(&c),
            "ability" => ABILITY_PROPERTIES.contains(word),
            "archetype" => ARCHETYPE_PROPERTIES.contains(word),
            "encounter" => ENCOUNTER_PROPERTIES.contains(word),
            _ => false,
        };
        let has_sections = matches!(self.declaration, "effect" | "ability" | "archetype" | "encounter");
        self.level = if !line.indented {
            *self = Self { declaration: word, ..Self::default() };
            0
        } else if has_sections && HEADERS.contains(word) {
            (self.in_section, self.open_blocks) = (true, 0);
            1
        } else if is_property || has_sections && word == "is" {
            1
        } else {
            let outer = self.open_blocks.saturating_sub(usize::from(matches!(word, "end" | "else")));
            self.open_blocks = outer + usize::from(matches!(word, "if" | "for" | "repeat" | "else"));
            1 + usize::from(self.in_section) + outer.min(MAX_BLOCK_DEPTH)
        };
        self.level
    }
}

/// Returns a line with standard spaces between its tokens, unless that would change how it reads.
fn respaced(text: &str) -> Option<String> {
    let line = &Line::lex(text, Span::default());
    let first = line.tokens.first()?.text;
    let note = line.tokens.iter().position(|token| token.text == "from" && first == "expect");
    let tokens = &line.tokens[..note.map_or(line.tokens.len(), |from| from + 1)];
    // Paths and ids are free text, and so is the note that may end a continued `expect`.
    let has_note = note.is_none() && tokens.iter().any(|token| token.text == ":");
    if PLAY_FILE_LINES.contains(&first) || has_note || tokens.iter().any(|it| matches!(it.kind, TokenKind::Invalid(_)))
    {
        return None;
    }
    let mut spaced = String::new();
    for (at, token) in tokens.iter().enumerate() {
        let gap = match at.checked_sub(1).map(|before| &tokens[before]) {
            // A wide gap groups the numbers of a list, such as the dice of one roll.
            Some(before) if is_number(before) && is_number(token) && token.span.start > before.span.end + 1 => "  ",
            Some(_) if has_space_before(tokens, at) => " ",
            _ => "",
        };
        spaced.extend([gap, &text[token.span.start as usize..token.span.end as usize]]);
    }
    let rest = text[tokens.last()?.span.end as usize..].trim_end();
    spaced.extend([if rest.starts_with('#') { " " } else { "" }, rest]);
    let texts = |line: &Line| Vec::from_iter(line.tokens.iter().map(|token| token.text.to_owned()));
    (texts(&Line::lex(&spaced, Span::default())) == texts(line)).then_some(spaced)
}

fn is_number(token: &Token) -> bool {
    matches!(token.kind, TokenKind::Number(_) | TokenKind::Duration(..))
}

fn has_space_before(tokens: &[Token], at: usize) -> bool {
    let had_space = |at: usize| tokens[at - 1].span.end < tokens[at].span.start;
    let before = at.checked_sub(2).map(|at| &tokens[at]);
    match (tokens[at - 1].text, tokens[at].text) {
        ("(" | ".", _) | (_, ")" | "," | ".") => false,
        // It may be a decimal comma, whose error must stay.
        (",", _) if before.is_some_and(is_number) && is_number(&tokens[at]) => had_space(at),
        ("-", _) => match before {
            Some(before) if before.kind == TokenKind::Symbol => before.text == ")",
            Some(before) if before.kind != TokenKind::Word || !had_space(at - 1) => true,
            _ => had_space(at),
        },
        (_, "(") if tokens[at - 1].kind == TokenKind::Word => had_space(at),
        _ => true,
    }
}
