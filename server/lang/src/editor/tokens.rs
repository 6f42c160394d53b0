//! The tokens and the outline of one file, which need no other file and survive any error.

use std::ops::Range;

use crate::check::keywords::HEADERS;
use crate::load::lines_of;
use crate::syntax::{Line, TokenKind, join_continued};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Word,
    Number,
    Text,
    Operator,
    Comment,
}

fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    lines_of(text, 0).map(|span| Line::lex(&text[span.start as usize..span.end as usize], span))
}

/// Returns the tokens and comments in order, by their bytes. A play's note counts as a comment, and a path as text.
pub fn tokens(text: &str) -> Vec<(Range<u32>, Class)> {
    let mut found = Vec::new();
    for line in lines(text) {
        let (first, mut end, mut rest) = (line.cursor().word(), line.span.start, None);
        for token in &line.tokens {
            let class = match token.kind {
                TokenKind::Word => Some(Class::Word),
                TokenKind::Number(_) | TokenKind::Duration(..) => Some(Class::Number),
                TokenKind::Text => Some(Class::Text),
                TokenKind::Symbol => Some(Class::Operator),
                TokenKind::Invalid(_) => None,
            };
            found.extend(class.map(|class| (token.span.start..token.span.end, class)));
            end = token.span.end;
            rest = match (first, token.text) {
                ("expect", "from") => Some(Class::Comment),
                ("catalog", _) if !line.indented => Some(Class::Text),
                _ => continue,
            };
            break;
        }
        let start = line.span.end - text[end as usize..line.span.end as usize].trim_start().len() as u32;
        found.extend((start < line.span.end).then_some((start..line.span.end, rest.unwrap_or(Class::Comment))));
    }
    found
}

/// A declaration, a play, or a section of a declaration.
#[derive(Debug)]
pub struct Section<'t> {
    /// Its first word, such as `effect` or `every`.
    pub word: &'t str,
    /// A declaration's name, a play's title, or else the whole line.
    pub name: Range<u32>,
    pub whole: Range<u32>,
    pub sections: Vec<Section<'t>>,
}

pub fn outline(text: &str) -> Vec<Section<'_>> {
    let mut declarations = Vec::<Section>::new();
    for line in join_continued(lines(text).filter(|line| !line.is_blank()).collect()) {
        let (word, all) = (line.tokens[0].text, line.cursor().span());
        let name = match (word, &line.tokens[1..]) {
            ("play", [.., title]) => title.span,
            ("tags" | "stages" | "saves", _) | (_, []) => all,
            (_, [name, ..]) if !line.indented && crate::check::declares(word) => name.span,
            _ => all,
        };
        let section = Section { word, name: name.start..name.end, whole: all.start..all.end, sections: Vec::new() };
        match declarations.last_mut().filter(|_| line.indented) {
            Some(open) => {
                open.sections.extend(HEADERS.contains(word).then_some(section));
                open.sections.last_mut().into_iter().for_each(|section| section.whole.end = all.end);
                open.whole.end = all.end;
            }
            None => declarations.push(section),
        }
    }
    declarations
}
