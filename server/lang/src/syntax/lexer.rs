//! Splits a line into tokens. Text that is no token becomes an invalid one, which is an error only if the parser
//! reaches it.

use unicode_ident::{is_xid_continue, is_xid_start};

use crate::Span;
use crate::limits::MAX_NAME_CHARS;
use crate::problem::Problem;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Unit {
    Ticks,
    Milliseconds,
    Seconds,
    Minutes,
    Hours,
}

impl Unit {
    pub fn ticks(self, amount: f64, rate: u32) -> f64 {
        let rate = f64::from(rate);
        match self {
            Self::Ticks => amount,
            Self::Milliseconds => amount * rate / 1000.0,
            Self::Seconds => amount * rate,
            Self::Minutes => amount * rate * 60.0,
            Self::Hours => amount * rate * 3600.0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Word,
    Number(f64),
    Duration(f64, Unit),
    Text,
    Symbol,
    Invalid(LexError),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum LexError {
    UnclosedText,
    LongName,
    Number,
    Character,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub kind: Kind,
    /// A quoted text includes its quotes.
    pub text: &'a str,
    pub span: Span,
}

pub(crate) struct Line<'a> {
    pub indented: bool,
    pub tokens: Vec<Token<'a>>,
    pub span: Span,
}

const SYMBOLS: [&str; 15] = ["!=", "<=", ">=", "=", "<", ">", "+", "-", "*", "/", "(", ")", ",", ".", ":"];
const CURLY_QUOTES: [char; 3] = ['“', '”', '„'];

/// After this many invalid tokens, the rest of a line is one more, so that a line of junk costs no memory.
const MAX_INVALID_TOKENS: usize = 16;

/// What people write out of habit from other languages, the help for each, and any text that can simply replace it.
const COMMON_MISTAKES: [(&str, &str, Option<&str>); 20] = [
    ("==", "write `=`", Some("=")),
    ("&&", "write `and`", Some("and")),
    ("||", "write `or`", Some("or")),
    ("<>", "write `!=`", Some("!=")),
    ("+=", "use `gain`, or `+` alone in a modifier", None),
    ("-=", "use `lose`, or `-` alone in a modifier", None),
    ("//", "a comment starts with `#`", Some("#")),
    ("!", "write `not`", Some("not ")),
    ("^", "write `pow(a, b)`", None),
    ("%", "a percentage has no space, as in `25%`; a remainder is `mod(a, b)`", None),
    ("×", "write `*`, or `x` in a modifier", None),
    ("≤", "write `<=`", Some("<=")),
    ("≥", "write `>=`", Some(">=")),
    ("≠", "write `!=`", Some("!=")),
    ("'", "text goes in double quotes", None),
    ("‘", "text goes in double quotes", None),
    ("«", "text goes in double quotes", None),
    ("「", "text goes in double quotes", None),
    ("＂", "text goes in plain double quotes: `\"`", None),
    (";", "each statement has a line of its own, and needs no mark at its end", Some("")),
];

impl<'a> Line<'a> {
    pub fn lex(text: &'a str, span: Span) -> Self {
        let (mut tokens, mut invalid) = (Vec::new(), 0);
        let mut rest = text.trim_start_matches(is_gap);
        while let Some(first) = rest.chars().next().filter(|&first| first != '#') {
            let (kind, length) = token(rest, first);
            invalid += usize::from(matches!(kind, Kind::Invalid(_)));
            let length = if invalid > MAX_INVALID_TOKENS { rest.trim_end().len() } else { length };
            let start = span.start + (text.len() - rest.len()) as u32;
            let written = if is_dash(first) { "-" } else { &rest[..length] };
            tokens.push(Token { kind, text: written, span: Span { start, end: start + length as u32, ..span } });
            rest = rest[length..].trim_start_matches(is_gap);
        }
        // Every line's tokens live to the end, and a large catalog's must fit the processor's cache.
        tokens.shrink_to_fit();
        Self { indented: text.starts_with(' '), tokens, span }
    }

    pub fn is_blank(&self) -> bool {
        self.tokens.is_empty()
    }
}

/// Reads text that is one number, percentage or duration and nothing else.
pub(crate) fn literal(text: &str) -> Option<(f64, Option<Unit>)> {
    match number(text) {
        (Kind::Number(value), length) if length == text.len() => Some((value, None)),
        (Kind::Duration(value, unit), length) if length == text.len() => Some((value, Some(unit))),
        _ => None,
    }
}

pub(crate) fn is_name(text: &str) -> bool {
    text.chars().next().is_some_and(|first| token(text, first) == (Kind::Word, text.len()))
}

/// Whether this is a space, or one of the invisible marks that editors put around right-to-left writing.
fn is_gap(c: char) -> bool {
    c.is_whitespace()
        || matches!(c, '\u{61C}' | '\u{200E}' | '\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// The minus signs that word processors put in.
fn is_dash(c: char) -> bool {
    matches!(c, '−' | '–')
}

fn token(rest: &str, first: char) -> (Kind, usize) {
    let digit_at = |at: usize| rest.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    if first == '_' || is_xid_start(first) {
        let length = word_length(rest);
        let too_long = rest[..length].chars().count() > MAX_NAME_CHARS;
        (if too_long { Kind::Invalid(LexError::LongName) } else { Kind::Word }, length)
    } else if digit_at(0) || first == '.' && digit_at(1) {
        number(rest)
    } else if first == '"' || CURLY_QUOTES.contains(&first) {
        text(rest, first)
    } else if is_dash(first) {
        (Kind::Symbol, first.len_utf8())
    } else if let Some((mistake, ..)) =
        COMMON_MISTAKES.iter().find(|(mistake, ..)| mistake.len() == 2 && rest.starts_with(mistake))
    {
        (Kind::Invalid(LexError::Character), mistake.len())
    } else if let Some(symbol) = SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)) {
        (Kind::Symbol, symbol.len())
    } else {
        (Kind::Invalid(LexError::Character), first.len_utf8())
    }
}

fn word_length(text: &str) -> usize {
    text.find(|c| !is_xid_continue(c)).unwrap_or(text.len())
}

fn number(rest: &str) -> (Kind, usize) {
    let digits = rest.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(rest.len());
    let length = digits + if rest[digits..].starts_with('%') { 1 } else { word_length(&rest[digits..]) };
    let kind = match (rest[..digits].parse::<f64>(), &rest[digits..length]) {
        (Ok(value), "") => Kind::Number(value),
        (Ok(value), "%") => Kind::Number(value / 100.0),
        (Ok(value), "t") => Kind::Duration(value, Unit::Ticks),
        (Ok(value), "ms") => Kind::Duration(value, Unit::Milliseconds),
        (Ok(value), "s") => Kind::Duration(value, Unit::Seconds),
        (Ok(value), "m") => Kind::Duration(value, Unit::Minutes),
        (Ok(value), "h") => Kind::Duration(value, Unit::Hours),
        _ => Kind::Invalid(LexError::Number),
    };
    (kind, length)
}

/// A text that opens with a straight quote may hold curly ones.
fn text(rest: &str, open: char) -> (Kind, usize) {
    let inside = &rest[open.len_utf8()..];
    let straight = if open == '"' { inside.find('"') } else { None };
    match straight.or_else(|| inside.find(|c| c == '"' || CURLY_QUOTES.contains(&c))) {
        Some(close) => (Kind::Text, open.len_utf8() + inside.ceil_char_boundary(close + 1)),
        None => (Kind::Invalid(LexError::UnclosedText), rest.len()),
    }
}

impl Token<'_> {
    /// Returns the token as a message shows it.
    pub fn quoted(&self) -> String {
        let shown = &self.text[..self.text.floor_char_boundary(MAX_NAME_CHARS)];
        let shown: String =
            shown.chars().map(|c| if c.is_control() { char::REPLACEMENT_CHARACTER } else { c }).collect();
        format!("`{shown}`")
    }

    pub fn error(&self) -> Option<Problem> {
        let Kind::Invalid(error) = self.kind else { return None };
        let problem = |message| Problem::new(self.span, message);
        Some(match error {
            LexError::UnclosedText => {
                problem("this text has no closing quote".into()).help("end it with `\"` on this line")
            }
            LexError::LongName => problem(format!("a name may have at most {MAX_NAME_CHARS} characters")),
            LexError::Number => problem(format!("{} is neither a number nor a duration", self.quoted()))
                .help("numbers look like 10, 0.5 or 25%, and durations like 60t, 250ms, 1.5s, 2m or 1h, in lower case"),
            LexError::Character => {
                let problem = problem(format!("{} has no meaning here", self.quoted()));
                match COMMON_MISTAKES.iter().find(|(mistake, ..)| *mistake == self.text) {
                    Some((_, help, Some(text))) => problem.help(*help).fix(self.span, *text),
                    Some((_, help, None)) => problem.help(*help),
                    None => problem,
                }
            }
        })
    }
}
