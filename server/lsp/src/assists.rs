//! What the server writes for a designer: completions, quick fixes and formatting.

use std::collections::HashMap;

use gen_lsp_types::{
    CodeAction, CodeActionKind, CompletionItem, CompletionItemKind, Position, Range, TextEdit, WorkspaceEdit,
};
use ledger_lang::editor::{complete, function_usage};
use ledger_lang::{Files, Fix};

use crate::documents::Document;
use crate::workspace::{Cursor, Workspace, is_source};

/// The catalog's own names come before the language's words.
pub fn completions(workspace: &Workspace, Cursor { document, identity, offset }: &Cursor) -> Vec<CompletionItem> {
    let Some((checked, _)) = workspace.projects_of(identity).next() else { return Vec::new() };
    let declarations = checked.analysis.references.iter().filter(|it| it.word == it.declaration);
    let nouns: HashMap<_, _> = declarations.map(|it| (checked.analysis.text(it.word), it.noun)).collect();
    let words =
        complete(&checked.project, &workspace.documents, &document.path, &document.text.normal, *offset as usize);
    let line = document.text.normal[..*offset as usize].rsplit('\n').next().unwrap_or_default();
    let is_first_word = line.trim_start().chars().all(char::is_alphanumeric);
    let item = |label: String| {
        let (rank, kind, detail) = match (nouns.get(&*label), function_usage(&label)) {
            (Some(noun), _) => (0, CompletionItemKind::Value, Some(noun.to_string())),
            (_, Some(usage)) if !is_first_word => (2, CompletionItemKind::Function, Some(usage)),
            _ => (1, CompletionItemKind::Keyword, None),
        };
        CompletionItem {
            sort_text: Some(format!("{rank}{label}")),
            label,
            kind: Some(kind),
            detail,
            ..Default::default()
        }
    };
    words.into_iter().map(item).collect()
}

/// Returns the fixes for the messages on the lines of a range.
pub fn quick_fixes(workspace: &Workspace, document: &Document, range: Range) -> Vec<CodeAction> {
    let (identity, mut actions) = (workspace.documents.identity(&document.path), Vec::new());
    for (checked, file) in workspace.projects_of(&identity) {
        for found in checked.analysis.diagnostics.iter().filter(|found| found.span.file == file) {
            let Some(Fix { span, text }) = &found.fix else { continue };
            let edit = TextEdit { range: document.text.range(span.start..span.end), new_text: text.clone() };
            let is_near = (range.start.line..=range.end.line).contains(&document.text.position(found.span.start).line);
            let changes = HashMap::from([(document.uri.clone(), vec![edit])]);
            let action = CodeAction {
                title: found.help.clone().unwrap_or_else(|| format!("write `{text}`")),
                kind: Some(CodeActionKind::QuickFix),
                is_preferred: Some(true),
                edit: Some(WorkspaceEdit { changes: Some(changes), ..WorkspaceEdit::default() }),
                ..CodeAction::default()
            };
            actions.extend((is_near && !actions.contains(&action)).then_some(action));
        }
    }
    actions
}

pub fn formatting(Document { text, path, .. }: &Document) -> Vec<TextEdit> {
    if !is_source(path.as_ref()) {
        return Vec::new();
    }
    let new_text = ledger_lang::format(&text.raw);
    let range = Range { start: Position::default(), end: text.position(text.normal.len() as u32) };
    Vec::from_iter((new_text != text.raw).then_some(TextEdit { range, new_text }))
}
