//! Gathers each file's errors, warnings, failing plays and answers to `why`.

use std::collections::{BTreeMap, HashSet};

use gen_lsp_types::{Diagnostic, DiagnosticSeverity, Location, Message, Range, Uri};
use ledger_lang::{Severity, Span};

use crate::workspace::{Checked, Workspace};

fn diagnostic(range: Range, severity: DiagnosticSeverity, message: String) -> Diagnostic {
    let source = Some("ledger".into());
    Diagnostic { range, severity: Some(severity), source, message: Message::String(message), ..Diagnostic::default() }
}

/// Every open file has an entry, so that the editor hears that it is clean.
pub fn by_file(workspace: &Workspace) -> BTreeMap<Uri, Vec<Diagnostic>> {
    let mut files: BTreeMap<_, _> = workspace.documents.open.values().map(|it| (it.uri.clone(), Vec::new())).collect();
    let mut seen = HashSet::new();
    for checked in &workspace.projects {
        for (Location { uri, range }, severity, message) in of_compiler(workspace, checked).chain(of_plays(checked)) {
            if seen.insert((uri.clone(), range, message.clone())) {
                files.entry(uri).or_default().push(diagnostic(range, severity, message));
            }
        }
    }
    files
}

type Found = (Location, DiagnosticSeverity, String);

fn of_compiler(workspace: &Workspace, checked: &Checked) -> impl Iterator<Item = Found> {
    checked.analysis.diagnostics.iter().filter(|found| is_confirmed(workspace, checked, found)).filter_map(|found| {
        let whole_file =
            || Some(Location { uri: workspace.documents.get(&found.path).ok()?.uri, range: Range::default() });
        let location = if found.line == 0 { whole_file() } else { checked.locate(found.span) }?;
        let severity =
            if found.severity == Severity::Error { DiagnosticSeverity::Error } else { DiagnosticSeverity::Warning };
        let notes = [("help", &found.help), ("note", &found.note)].into_iter();
        let notes = notes.filter_map(|(label, text)| Some(format!("\n{label}: {}", text.as_ref()?)));
        Some((location, severity, found.message.clone() + &String::from_iter(notes)))
    })
}

/// What one catalog leaves unused, another that shares the file may use.
fn is_confirmed(workspace: &Workspace, checked: &Checked, found: &ledger_lang::Diagnostic) -> bool {
    let Some(identity) = checked.identities.get(found.span.file as usize) else { return true };
    let agrees = |(other, file): (&Checked, u32)| {
        std::ptr::eq(other, checked)
            || other.analysis.diagnostics.iter().any(|it| it.span == Span { file, ..found.span })
    };
    found.severity == Severity::Error || workspace.projects_of(identity).all(agrees)
}

fn of_plays(checked: &Checked) -> impl Iterator<Item = Found> {
    let failures = checked.outcomes.iter().filter_map(|outcome| outcome.failure.as_ref());
    let failures = failures.map(|failure| (failure.span, DiagnosticSeverity::Error, &failure.problems));
    let answers = checked.outcomes.iter().flat_map(|outcome| &outcome.answers);
    let answers = answers.map(|(span, lines)| (*span, DiagnosticSeverity::Information, lines));
    failures
        .chain(answers)
        .filter_map(|(span, severity, lines)| Some((checked.locate(span)?, severity, lines.join("\n"))))
}
