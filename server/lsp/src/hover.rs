//! Shows a name's declaration, or what the manual says of a word of the language.

use gen_lsp_types::{Contents, Hover, MarkupContent, MarkupKind};
use ledger_lang::editor::{Analysis, Class, Reference, first_words, function_usage, tokens};
use ledger_lang::is_play_file;

use crate::workspace::{Cursor, Workspace};

const LANGUAGE: &str = include_str!("../../../docs/designers/language.md");
const PLAYS: &str = include_str!("../../../docs/designers/plays.md");
const MAX_LINES: usize = 24;

pub fn hover(workspace: &Workspace, cursor: &Cursor) -> Option<Hover> {
    let text = &cursor.document.text;
    let is_here = |(at, class): &(std::ops::Range<u32>, Class)| {
        *class == Class::Word && (at.start..=at.end).contains(&cursor.offset)
    };
    let (word, _) = tokens(&text.normal).into_iter().find(is_here)?;
    let declared = workspace.projects_of(&cursor.identity).find_map(|(checked, file)| {
        Some(declaration(&checked.analysis, checked.analysis.references_at(file, cursor.offset).first()?))
    });
    let name = &text.normal[word.start as usize..word.end as usize];
    let value =
        declared.or_else(|| manual(name, &text.normal[word.end as usize..], is_play_file(&cursor.document.path)))?;
    let contents = Contents::MarkupContent(MarkupContent { kind: MarkupKind::Markdown, value });
    Some(Hover { contents, range: Some(text.range(word)) })
}

/// The declaration's line, with the comments above it and the lines under it.
fn declaration(analysis: &Analysis, Reference { declaration, noun, .. }: &Reference) -> String {
    let text = &analysis.sources.files[declaration.file as usize].text;
    let start = text[..declaration.start as usize].rfind('\n').map_or(0, |at| at + 1);
    let mut lines =
        Vec::from_iter(text[..start].lines().rev().take_while(|line| line.trim().starts_with('#')).take(MAX_LINES));
    lines.reverse();
    let mut below = text[start..].lines();
    let first = below.next().unwrap_or_default();
    lines.push(first.trim());
    lines.extend(below.take_while(|line| line.starts_with(' ') && !first.starts_with(' ')).take(MAX_LINES));
    let shown = lines.join("\n");
    // A longer fence than any in the text keeps the text from being read as Markdown.
    let fence = "`".repeat(shown.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    format!("{noun}\n{fence}ledger\n{shown}\n{fence}")
}

/// Finds the list item or paragraph that quotes the word with the next one, or else the one that quotes it soonest.
fn manual(word: &str, after: &str, in_play: bool) -> Option<String> {
    let usage = function_usage(word).filter(|_| after.starts_with('('));
    if usage.is_none() && first_words().all(|known| known != word) {
        return None;
    }
    let pages = [PLAYS, LANGUAGE].into_iter().skip(usize::from(!in_play || usage.is_some()));
    let prose = pages.flat_map(|page| page.split("```").step_by(2));
    let blocks = prose
        .flat_map(|text| text.split("\n\n"))
        .flat_map(|it| it.split("\n- "))
        .filter(|it| !it.starts_with(['|', '#']));
    let blocks = Vec::from_iter(blocks.map(|block| block.trim().trim_start_matches("- ")));
    let soonest = |phrase: &str| {
        let forms = [if usage.is_some() { '(' } else { ' ' }, '`'].map(|next| format!("`{phrase}{next}"));
        let quoting = blocks.iter().filter_map(|it| Some((forms.iter().filter_map(|form| it.find(form)).min()?, it)));
        quoting.min_by_key(|(at, _)| *at).map(|(_, block)| block)
    };
    let rest = Vec::from_iter(after.lines().next().unwrap_or_default().split_whitespace());
    let phrase = match (word, &rest[..]) {
        ("for", [_, "in", "all" | "nearest" | "farthest" | "random" | "lowest" | "highest", ..]) => "name in SELECTOR",
        _ => rest.first().copied().unwrap_or_default(),
    };
    let found = soonest(&format!("{word} {phrase}")).or_else(|| soonest(word));
    let parts =
        Vec::from_iter(usage.map(|usage| format!("`{usage}`")).into_iter().chain(found.map(|it| without_links(it))));
    (!parts.is_empty()).then(|| parts.join("\n\n"))
}

/// The manual's links are relative, and would lead nowhere from an editor.
fn without_links(text: &str) -> String {
    let mut pieces = text.split("](");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |mut text, piece| {
        text.rfind('[').map(|open| text.remove(open));
        text + piece.split_once(')').map_or(piece, |(_, rest)| rest)
    })
}
