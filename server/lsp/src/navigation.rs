//! Go to definition, references and rename.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use gen_lsp_types::{Location, Position, Range, TextEdit, Uri, WorkspaceEdit};
use ledger_lang::Files;
use ledger_lang::editor::{self, Reference, can_be_in_sheet, is_name, normalize};

use crate::workspace::{Checked, Cursor, Workspace};

/// It also opens the file that an `include`, a `sheet`, a `map` or a `catalog` line names.
pub fn definition(workspace: &Workspace, cursor: &Cursor) -> Vec<Location> {
    let mut found = Vec::new();
    for (checked, file) in workspace.projects_of(&cursor.identity) {
        let references = checked.analysis.references_at(file, cursor.offset);
        found.extend(references.iter().filter_map(|reference| checked.locate(reference.declaration)));
    }
    if found.is_empty() {
        let path =
            editor::path_at(&cursor.document.path, &cursor.document.text.normal, cursor.offset, &workspace.documents);
        let document = path.and_then(|path| workspace.documents.get(&path).ok());
        found.extend(document.map(|document| Location { uri: document.uri, range: Range::default() }));
    }
    distinct(found)
}

fn distinct(mut locations: Vec<Location>) -> Vec<Location> {
    locations.sort_by(|a, b| (&a.uri, a.range).cmp(&(&b.uri, b.range)));
    locations.dedup();
    locations
}

/// Returns every word that means what the cursor's does, in each project that has its declaration.
fn namesakes<'w>(workspace: &'w Workspace, cursor: &Cursor) -> Vec<(&'w Checked, Vec<Reference>)> {
    let own = workspace.projects_of(&cursor.identity).flat_map(|(checked, file)| {
        let declarations = checked.analysis.references_like(file, cursor.offset).into_iter().map(|it| it.declaration);
        declarations.map(|declaration| (&checked.identities[declaration.file as usize], declaration.start))
    });
    let declarations = BTreeSet::from_iter(own);
    let found = workspace.projects.iter().map(|checked| {
        let mut found = BTreeSet::new();
        for &(identity, start) in &declarations {
            let file = checked.file(identity);
            let is_new = |file: &u32| checked.analysis.references_at(*file, start).iter().any(|it| !found.contains(it));
            found
                .extend(file.filter(is_new).into_iter().flat_map(|file| checked.analysis.references_like(file, start)));
        }
        (checked, Vec::from_iter(found))
    });
    found.filter(|(_, found)| !found.is_empty()).collect()
}

pub fn references(workspace: &Workspace, cursor: &Cursor, has_declaration: bool) -> Vec<Location> {
    let mut locations = Vec::new();
    for (checked, found) in namesakes(workspace, cursor) {
        let words = found.iter().filter(|it| has_declaration || it.word != it.declaration).map(|it| it.word);
        let named = found.iter().find(|it| can_be_in_sheet(it.noun)).map(|it| checked.analysis.text(it.word));
        let cells = named.into_iter().flat_map(|name| cells(workspace, checked, name));
        locations.extend(words.chain(cells).filter_map(|word| checked.locate(word)));
    }
    distinct(locations)
}

/// Finds the cells of the project's sheets that hold a name.
fn cells(workspace: &Workspace, checked: &Checked, name: &str) -> impl Iterator<Item = editor::Location> {
    let (files, documents) = (&checked.analysis.sources.files, &workspace.documents);
    let declarations = checked.analysis.references.iter().filter(|it| it.noun == "sheet" && it.word == it.declaration);
    let sheets = declarations.filter_map(move |Reference { word, .. }| {
        let source = &files[word.file as usize];
        checked.file(&documents.identity(&editor::path_at(&source.path, &source.text, word.start, documents)?))
    });
    sheets.flat_map(move |file| {
        let sheet = &files[file as usize];
        let is_edge = |c: Option<char>| c.is_none_or(|c| matches!(c, ',' | ';' | '\n' | '"'));
        let is_whole = move |&start: &usize| {
            is_edge(sheet.text[..start].trim_end_matches(' ').chars().next_back())
                && is_edge(sheet.text[start + name.len()..].trim_start_matches(' ').chars().next())
        };
        let starts = sheet.text.match_indices(name).map(|(start, _)| start).filter(is_whole);
        starts.map(move |start| editor::Location { file, start: start as u32, end: (start + name.len()) as u32 })
    })
}

pub fn renamable(workspace: &Workspace, cursor: &Cursor) -> Option<Range> {
    let mut projects = workspace.projects_of(&cursor.identity);
    let word =
        projects.find_map(|(checked, file)| Some(checked.analysis.references_at(file, cursor.offset).first()?.word))?;
    Some(cursor.document.text.range(word.start..word.end))
}

/// It tries the new name out first, and refuses one that would break the catalog or change what any word means.
pub fn rename(workspace: &Workspace, cursor: &Cursor, name: &str) -> Result<WorkspaceEdit, String> {
    let (name, projects) = (normalize(name.trim()), namesakes(workspace, cursor));
    if projects.is_empty() {
        return Err("there is no name here that can be changed".into());
    } else if !is_name(&name) {
        return Err(format!("{name:?} is not a name: it must be one word that starts with a letter"));
    } else if projects.iter().any(|(checked, _)| checked.analysis.has_errors()) {
        return Err("mend the errors first, since a use on a line with an error could be missed".into());
    }
    projects.iter().try_for_each(|(checked, found)| check_cells(workspace, checked, found, &name))?;
    let mut changes = BTreeMap::<Uri, Vec<TextEdit>>::new();
    for Location { uri, range } in references(workspace, cursor, true) {
        changes.entry(uri).or_default().push(TextEdit { range, new_text: name.clone() });
    }
    let mut trial = workspace.documents.clone();
    for (uri, edits) in &changes {
        let Some(document) = workspace.document(uri) else { continue };
        let (text, mut renamed, mut from) = (&document.text, String::new(), Position::default());
        for edit in edits {
            renamed.extend([&text.raw[text.raw_offset(from)..text.raw_offset(edit.range.start)], &name]);
            from = edit.range.end;
        }
        trial.set(uri.clone(), renamed + &text.raw[text.raw_offset(from)..]);
    }
    for (before, _) in projects {
        let after = Checked::new(before.project.clone(), &trial);
        if let Some(error) = after.analysis.diagnostics.first().filter(|_| after.analysis.has_errors()) {
            return Err(format!("that would break {}:{}: {}", error.path, error.line, error.message));
        } else if meanings(&after) != meanings(before) {
            return Err(format!("`{name}` already means something where this name is used"));
        }
    }
    Ok(WorkspaceEdit { changes: Some(changes.into_iter().collect()), ..WorkspaceEdit::default() })
}

/// A cell is only a name, which means whichever declaration has it.
fn check_cells(workspace: &Workspace, checked: &Checked, renamed: &[Reference], new: &str) -> Result<(), String> {
    let Some(first) = renamed.iter().find(|it| can_be_in_sheet(it.noun)) else { return Ok(()) };
    let (analysis, is_cell) = (&checked.analysis, |name: &str| cells(workspace, checked, name).next().is_some());
    let old = analysis.text(first.word);
    let mut declarations = analysis.references.iter().filter(|it| it.word == it.declaration);
    match declarations.find(|it| analysis.text(it.word) == old && can_be_in_sheet(it.noun) && !renamed.contains(it)) {
        Some(other) if is_cell(old) => Err(format!("a sheet has `{old}`, which may mean the {} too", other.noun)),
        _ if new != old && is_cell(new) => Err(format!("a sheet already has `{new}`, which would then mean this")),
        _ => Ok(()),
    }
}

/// Numbers the declarations in order of first use, so that the result does not depend on the length of any name.
fn meanings(checked: &Checked) -> Vec<usize> {
    let mut numbers = HashMap::new();
    let number = |reference: &Reference| {
        let next = numbers.len();
        *numbers.entry(reference.declaration).or_insert(next)
    };
    checked.analysis.references.iter().map(number).collect()
}
