//! Steps through the tokens of one line.

use super::lexer::{Kind, LexError, Line, Token};
use crate::Span;
use crate::problem::{Problem, Res};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Name<'a> {
    pub text: &'a str,
    pub span: Span,
}

/// The rest of a line, or of a part of one. Copy it to come back to a position.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    /// The tokens of the whole line, of which `at..stop` are left.
    tokens: &'a [Token<'a>],
    at: usize,
    stop: usize,
    /// The whole line, comment included.
    pub line: Span,
    /// The words that would have been accepted here, which an error may suggest.
    tried: [&'static str; 6],
}

impl Line<'_> {
    pub fn cursor(&self) -> Cursor<'_> {
        Cursor { tokens: &self.tokens, at: 0, stop: self.tokens.len(), line: self.span, tried: Default::default() }
    }
}

impl<'a> Cursor<'a> {
    pub(super) fn left(&self) -> &'a [Token<'a>] {
        &self.tokens[self.at..self.stop]
    }

    pub(super) fn kind(&self, ahead: usize) -> Option<Kind> {
        self.left().get(ahead).map(|token| token.kind)
    }

    /// How many tokens are left.
    pub fn size(&self) -> usize {
        self.stop - self.at
    }

    pub fn is_done(&self) -> bool {
        self.at == self.stop
    }

    /// Returns the text of a coming token, or an empty string.
    pub fn peek(&self, ahead: usize) -> &'a str {
        self.left().get(ahead).map_or("", |token| token.text)
    }

    pub fn word(&self) -> &'a str {
        self.peek(0)
    }

    pub fn is_word(&self, ahead: usize) -> bool {
        self.kind(ahead) == Some(Kind::Word)
    }

    /// Returns the span of the next token, or the position just after the last.
    pub fn here(&self) -> Span {
        self.tokens.get(self.at).map(|token| token.span).unwrap_or_else(|| {
            let end = self.tokens.last().map_or(self.line.end, |token| token.span.end);
            Span { start: end, end, ..self.line }
        })
    }

    /// Returns the span of all that is left.
    pub fn span(&self) -> Span {
        self.left().last().map_or(self.here(), |last| Span { end: last.span.end, ..self.here() })
    }

    /// Returns the number of the last line of text, which is a later one if the line goes on inside parentheses.
    pub fn last_line(&self) -> u32 {
        self.tokens.last().map_or(self.line.line, |token| token.span.line)
    }

    /// Returns the span from `start` to the last token taken.
    pub fn since(&self, start: Span) -> Span {
        let end = self.tokens[..self.at].last().map_or(start.end, |token| token.span.end);
        Span { end: end.max(start.end), ..start }
    }

    pub fn skip(&mut self) {
        self.at = self.stop.min(self.at + 1);
        self.tried = Default::default();
    }

    pub fn skip_rest(&mut self) {
        self.at = self.stop;
    }

    /// Takes the next token, whatever it is.
    pub fn take(&mut self) -> Name<'a> {
        let name = Name { text: self.word(), span: self.here() };
        self.skip();
        name
    }

    pub fn eat(&mut self, text: &'static str) -> bool {
        let found = self.word() == text;
        if found {
            self.skip();
        } else if text.starts_with(char::is_alphabetic) {
            self.tried.rotate_right(1);
            self.tried[0] = text;
        }
        found
    }

    /// Takes `first` if it is next, and then requires `second`.
    pub fn eat_pair(&mut self, first: &'static str, second: &'static str) -> Res<bool> {
        if self.eat(first) { self.expect(second).map(|()| true) } else { Ok(false) }
    }

    pub fn expect(&mut self, text: &'static str) -> Res<()> {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected(&format!("`{text}`"))) }
    }

    /// If `word` is next, takes it and runs `rule`.
    pub fn after<T>(&mut self, word: &'static str, rule: impl FnOnce(&mut Self) -> Res<T>) -> Res<Option<T>> {
        if self.eat(word) { rule(self).map(Some) } else { Ok(None) }
    }

    /// Runs `rule`, which must read all that is left.
    pub fn only<T>(&mut self, rule: impl FnOnce(&mut Self) -> Res<T>) -> Res<T> {
        let value = rule(self)?;
        self.end().map(|()| value)
    }

    pub fn name(&mut self, what: &str) -> Res<Name<'a>> {
        if self.is_word(0) { Ok(self.take()) } else { Err(self.unexpected(what)) }
    }

    /// Reads one name or more, up to the end of the line or to any of `until`.
    pub fn names(&mut self, what: &str, until: &[&str]) -> Res<Vec<Name<'a>>> {
        let mut names = vec![self.name(what)?];
        while self.is_word(0) && !until.contains(&self.word()) {
            names.push(self.take());
        }
        if self.word() == "," {
            return Err(self.unexpected(what).help("write the names with only spaces between them"));
        }
        Ok(names)
    }

    pub fn at_text(&self) -> bool {
        matches!(self.kind(0), Some(Kind::Text | Kind::Invalid(LexError::UnclosedText)))
    }

    pub fn optional_text(&mut self) -> Option<&'a str> {
        (self.kind(0) == Some(Kind::Text)).then(|| {
            let mut inside = self.take().text.chars();
            inside.next();
            inside.next_back();
            inside.as_str()
        })
    }

    pub fn text(&mut self, what: &str) -> Res<&'a str> {
        self.optional_text().ok_or_else(|| self.unexpected(what))
    }

    pub fn one_of<T: Copy>(&mut self, choices: &[(&str, T)]) -> Res<T> {
        if let Some(&(_, choice)) = choices.iter().find(|(word, _)| *word == self.word()) {
            self.skip();
            return Ok(choice);
        }
        let words = || choices.iter().map(|(word, _)| *word);
        let mut listed = words().map(|word| format!("`{word}`")).collect::<Vec<_>>().join(", ");
        if let Some(comma) = listed.rfind(',') {
            listed.replace_range(comma..=comma, " or");
        }
        Err(self.unexpected(&listed).suggest(self.suggestible(), words()))
    }

    pub fn keyword(&mut self, words: &[&'static str]) -> Res<&'static str> {
        self.one_of(&words.iter().map(|word| (*word, *word)).collect::<Vec<_>>())
    }

    /// Cuts the line at the last `word` outside parentheses, and returns what follows it.
    pub fn split_off(&mut self, word: &str) -> Option<Self> {
        let mut depth = 0;
        let cut = (self.at..self.stop).rev().find(|&at| {
            let text = self.tokens[at].text;
            depth += i32::from(text == ")") - i32::from(text == "(");
            depth <= 0 && text == word && self.tokens[..at].last().is_none_or(|before| before.text != ".")
        })?;
        let tail = Self { at: cut + 1, ..*self };
        self.stop = cut;
        Some(tail)
    }

    /// Cuts the line at the first `word`, and returns that word's span.
    pub fn truncate_at(&mut self, word: &str) -> Option<Span> {
        self.stop = self.at + self.left().iter().position(|token| token.text == word)?;
        Some(self.tokens[self.stop].span)
    }

    pub fn contains(mut self, word: &str) -> bool {
        self.split_off(word).is_some()
    }

    pub fn end(&self) -> Res<()> {
        match self.word() {
            "" => Ok(()),
            "by" => Err(self.unexpected("the end of the line").help("only `lowest` and `highest` take `by`")),
            _ => Err(self.unexpected("the end of the line")),
        }
    }

    pub fn unexpected(&self, expected: &str) -> Problem {
        let Some(token) = self.tokens.get(self.at) else {
            let stand_in = if expected.contains("in quotes") { "\"\"" } else { "holder" };
            let problem = Problem::new(self.here(), format!("expected {expected}, but the line ends"));
            return problem.choices([expected.split('`').nth(1).unwrap_or(stand_in)]);
        };
        token.error().unwrap_or_else(|| {
            let problem = Problem::new(token.span, format!("expected {expected}, found {}", token.quoted()));
            let others =
                ["and", "or", "as", "when", "from"].into_iter().filter(|word| word.eq_ignore_ascii_case(token.text));
            problem.suggest(self.suggestible(), self.tried.into_iter().filter(|word| !word.is_empty()).chain(others))
        })
    }

    fn suggestible(&self) -> &'a str {
        if self.is_word(0) { self.word() } else { "" }
    }
}
