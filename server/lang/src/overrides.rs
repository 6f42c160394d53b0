//! Changes one value in a catalog's text, to try it out.

use crate::lines::Lexer;
use crate::load::lines_of;
use crate::problem::nearest;
use crate::syntax::{Cursor, Line, Paragraph, TokenKind, paragraphs};
use crate::{Sources, Span};

/// Returns the sources with `value` for a `define` that has no arguments, for a stat's default, or for
/// `Archetype.Stat`. Whether the value fits is found by compiling them.
pub fn with_override(sources: &Sources, name: &str, value: &str) -> Result<Sources, String> {
    let (name, value) = (crate::decode::normalize(name), crate::decode::normalize(value));
    let line = Line::lex(&value, Span::default());
    let is_valid = line.tokens.iter().all(|token| !matches!(token.kind, TokenKind::Invalid(_) | TokenKind::Text));
    if value.contains(['\n', '#']) || !is_valid || line.cursor().only(Cursor::expr).is_err() {
        return Err(format!("{value:?} is not a value such as 12, 25% or 1.5s"));
    }
    let spans = Vec::from_iter(sources.files.iter().zip(0..).flat_map(|(file, at)| lines_of(&file.text, at)));
    let lines = Lexer::new(sources, &spans).lex(&spans).lines;
    let (declared, stat) = name.split_once('.').map_or((&*name, None), |(archetype, stat)| (archetype, Some(stat)));
    let words: &[&str] = if stat.is_some() { &["archetype"] } else { &["define", "stat"] };
    let candidates = Vec::from_iter(paragraphs(&lines).flatten().filter(|found| words.contains(&found.head.word())));
    let Some(paragraph) = candidates.iter().find(|found| found.head.peek(1) == declared) else {
        let near = nearest(declared, candidates.iter().map(|found| found.head.peek(1)));
        let near = near.map(|(_, near)| format!("; did you mean `{near}`?")).unwrap_or_default();
        return Err(format!("the catalog has no {} named `{declared}`{near}", words.join(" or ")));
    };
    let (span, text) = match stat {
        Some(stat) => base(paragraph, stat, &value, sources)?,
        None => {
            constant(paragraph.head, &value).ok_or_else(|| format!("`{name}` is computed, and so cannot be set"))?
        }
    };
    let mut changed = sources.clone();
    changed.files[span.file as usize].text.replace_range(span.start as usize..span.end as usize, &text);
    Ok(changed)
}

/// The edit for `define Name = ...` or `stat Name ...`.
fn constant(mut c: Cursor, value: &str) -> Option<(Span, String)> {
    let (word, name) = (c.take().text, c.take().span);
    if word == "define" {
        return c.eat("=").then(|| (c.span(), value.into()));
    }
    if c.contains("=") {
        return None;
    }
    match c.split_off("default") {
        Some(mut rest) => {
            let start = rest.here();
            rest.expr().ok().map(|_| (rest.since(start), value.into()))
        }
        None => Some((Span { start: name.end, ..name }, format!(" default {value}"))),
    }
}

/// A later `base` overrides an earlier one. It takes the place of a blank line if it can, so that no line moves.
fn base(archetype: &Paragraph, stat: &str, value: &str, sources: &Sources) -> Result<(Span, String), String> {
    if !crate::syntax::is_name(stat) {
        return Err(format!("{stat:?} is not the name of a stat"));
    }
    let last = archetype.body.last().unwrap_or(&archetype.head).line;
    let has_gap = sources.files[last.file as usize].text[last.end as usize..].starts_with("\n\n");
    Ok((Span { start: last.end, end: last.end + u32::from(has_gap), ..last }, format!("\n  base {stat} {value}")))
}
