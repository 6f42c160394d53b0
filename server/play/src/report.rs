//! How a run of plays turned out, and how that reads.

use std::fmt;
use std::time::Duration;

use ledger_lang::script::{Play, Script};
use ledger_lang::{Sources, Span};

use ledger_log::printer::{counted, source_line};

/// Displays as everything that `ledger play` prints.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    pub plays: Vec<Outcome>,
    pub unchecked: Vec<Unchecked>,
}

/// A play file that has errors, or whose catalog has.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Unchecked {
    pub path: String,
    pub errors: String,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    pub path: String,
    pub line: u32,
    /// Its id, if it has one, and its title.
    pub name: String,
    pub steps: usize,
    pub took: Duration,
    /// A play stops at its first failure.
    pub failure: Option<Failure>,
    pub trace: Vec<String>,
    /// What each `why` step said.
    pub answers: Vec<(Span, Vec<String>)>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Failure {
    /// The position of the step, as `path:line`.
    pub place: String,
    pub span: Span,
    /// The step as it was written, without its note.
    pub step: String,
    pub problems: Vec<String>,
    /// The text that follows `from`.
    pub note: Option<String>,
    /// The last things that happened, oldest first.
    pub events: Vec<String>,
}

impl Report {
    /// At least one play ran, and nothing went wrong.
    pub fn passed(&self) -> bool {
        !self.plays.is_empty() && self.unchecked.is_empty() && self.failures().next().is_none()
    }

    pub fn failures(&self) -> impl Iterator<Item = &Failure> {
        self.plays.iter().filter_map(|play| play.failure.as_ref())
    }

    pub fn append(&mut self, mut other: Self) {
        self.plays.append(&mut other.plays);
        self.unchecked.append(&mut other.unchecked);
    }

    pub fn closing_line(&self) -> String {
        let steps = self.plays.iter().map(|play| play.steps).sum();
        let ran = format!("{}, {}", counted(self.plays.len(), "play"), counted(steps, "step"));
        let failing = self.failures().count();
        match self.unchecked.len() {
            0 if self.passed() => format!("✓ {ran}, all passing"),
            0 if self.plays.is_empty() => "✗ no plays".into(),
            0 => format!("✗ {ran}, {failing} failing"),
            files => format!("✗ {ran}, {failing} failing, {} with errors", counted(files, "file")),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.unchecked.iter().try_for_each(|file| writeln!(f, "{}", file.errors.trim_end()))?;
        self.plays.iter().try_for_each(|play| write!(f, "{play}"))?;
        write!(f, "{}", self.closing_line())
    }
}

impl Outcome {
    pub(crate) fn new(script: &Script, play: &Play) -> Self {
        Self {
            path: script.sources.files[play.span.file as usize].path.clone(),
            line: play.span.line,
            name: play.id.as_ref().map_or_else(|| play.title.clone(), |id| format!("{id} {}", play.title)),
            steps: play.steps.len() + usize::from(play.encounter.is_some()),
            took: Duration::ZERO,
            failure: None,
            trace: Vec::new(),
            answers: Vec::new(),
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "  {} {}", if self.failure.is_some() { "FAIL" } else { "ok  " }, self.name)?;
        let failure = self.failure.as_ref().map(Failure::to_string).unwrap_or_default();
        // A trace has the answers in their places.
        let answers = self.answers.iter().flat_map(|(_, lines)| lines).filter(|_| self.trace.is_empty());
        let mut lines = self.trace.iter().chain(answers).map(String::as_str).chain(failure.lines());
        lines.try_for_each(|line| writeln!(f, "       {line}"))
    }
}

impl Failure {
    pub(crate) fn new(sources: &Sources, span: Span, problems: Vec<String>) -> Self {
        let (place, step) = (sources.locate(span).to_string(), source_line(sources, span).to_owned());
        Self { place, span, step, problems, note: None, events: Vec::new() }
    }

    /// Moves the note from the end of the step to a line of its own.
    pub(crate) fn set_note(&mut self, note: &str) {
        let before = self.step.rfind(note).and_then(|at| self.step[..at].trim_end().strip_suffix("from"));
        self.step.truncate(before.map_or(self.step.len(), |step| step.trim_end().len()));
        self.note = Some(note.to_owned());
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{}: {}", self.place, self.step)?;
        self.problems.iter().try_for_each(|problem| writeln!(f, "  {problem}"))?;
        self.note.iter().try_for_each(|note| writeln!(f, "  from {note}"))?;
        if !self.events.is_empty() {
            writeln!(f, "  last events:")?;
        }
        self.events.iter().try_for_each(|event| writeln!(f, "  {event}"))
    }
}
