//! A file's outline, and its semantic colours.

use std::collections::HashMap;

use gen_lsp_types::{DocumentSymbol, Position, SemanticToken, SemanticTokens, SymbolKind};
use ledger_lang::Files;
use ledger_lang::editor::{self, Class, Section, function_usage};

use crate::documents::Document;
use crate::positions::Text;
use crate::workspace::Workspace;

pub const TOKEN_TYPES: [&str; 12] = [
    "keyword",
    "number",
    "string",
    "operator",
    "comment",
    "function",
    "variable",
    "property",
    "macro",
    "class",
    "enumMember",
    "parameter",
];

/// Gives a kind of declaration the nearest of the protocol's token types and symbol kinds.
fn look_of(noun: &str) -> (&'static str, SymbolKind) {
    match noun {
        "stat" | "pool" | "link" | "table" | "keep" => ("property", SymbolKind::Property),
        "local" => ("variable", SymbolKind::Variable),
        "choice" => ("parameter", SymbolKind::Variable),
        "define" => ("macro", SymbolKind::Constant),
        "ability" | "sheet" | "play" => ("function", SymbolKind::Function),
        "effect" | "archetype" | "encounter" | "map" => ("class", SymbolKind::Class),
        "before" | "after" | "on" | "every" | "think" => ("keyword", SymbolKind::Event),
        _ => ("enumMember", SymbolKind::Key),
    }
}

pub fn outline(text: &Text) -> Vec<DocumentSymbol> {
    editor::outline(&text.normal).into_iter().map(|section| symbol(text, section)).collect()
}

#[expect(deprecated, reason = "the struct has no default for that field")]
fn symbol(text: &Text, Section { word, name, whole, sections }: Section) -> DocumentSymbol {
    DocumentSymbol {
        name: text.normal[name.start as usize..name.end as usize].into(),
        detail: (name.start != whole.start).then(|| word.into()),
        kind: look_of(word).1,
        tags: None,
        deprecated: None,
        range: text.range(whole),
        selection_range: text.range(name),
        children: Some(sections.into_iter().map(|section| symbol(text, section)).collect()),
    }
}

pub fn semantic_tokens(workspace: &Workspace, Document { path, text, .. }: &Document) -> SemanticTokens {
    let identity = workspace.documents.identity(path);
    let project = workspace.projects_of(&identity).next();
    // On a line with an error, a name keeps the colour that it has elsewhere.
    let mut elsewhere = HashMap::new();
    if let Some((checked, _)) = project {
        elsewhere.extend(checked.analysis.references.iter().map(|it| (checked.analysis.text(it.word), it.noun)));
    }
    let (mut data, mut last) = (Vec::new(), Position::default());
    for (offsets, class) in editor::tokens(&text.normal) {
        let (before, rest) = text.normal.split_at(offsets.start as usize);
        let (word, after) = rest.split_at(offsets.len());
        let known = project.and_then(|(checked, file)| checked.analysis.references_at(file, offsets.start).first());
        let is_lowercase = word.starts_with(char::is_lowercase);
        let kind = match (class, known) {
            (Class::Number, _) => "number",
            (Class::Text, _) => "string",
            (Class::Operator, _) => "operator",
            (Class::Comment, _) => "comment",
            (Class::Word, Some(reference)) => look_of(reference.noun).0,
            _ if after.starts_with('(') && function_usage(word).is_some() => "function",
            _ if before.ends_with('.') => "property",
            _ if is_lowercase => "keyword",
            _ => elsewhere.get(word).map_or("enumMember", |noun| look_of(noun).0),
        };
        let range = text.range(offsets);
        let delta_line = range.start.line - last.line;
        data.push(SemanticToken {
            delta_line,
            delta_start: range.start.character.saturating_sub(if delta_line == 0 { last.character } else { 0 }),
            length: range.end.character.saturating_sub(range.start.character),
            token_type: TOKEN_TYPES.iter().position(|known| *known == kind).unwrap_or(0) as u32,
            token_modifiers_bitset: 0,
        });
        last = range.start;
    }
    SemanticTokens { result_id: None, data }
}
