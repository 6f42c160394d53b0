//! What a play remembers of the room's events.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use ledger_lang::Span;
use ledger_lang::catalog::{AbilityId, CueId};
use ledger_log::TraceLines;
use ledger_sim::{ActorId, Event, Fault, Refused, Tick};

use ledger_log::printer::{Printer, source_line};

/// How many events a failure shows.
const LAST_EVENTS: usize = 10;
/// How many different faults of one step are shown.
const MAX_FAULTS: usize = 5;
/// A play's trace is cut off here.
const MAX_TRACE_LINES: usize = 100_000;

#[derive(Default)]
pub(crate) struct History {
    last: VecDeque<(Tick, Event)>,
    /// The faults of the step that is being checked.
    pub faults: Vec<Fault>,
    /// The cues raised since the start of the last step that was not an `expect`.
    pub cues: BTreeSet<CueId>,
    /// Each actor's last planned or queued act that came to nothing.
    pub dropped: BTreeMap<ActorId, (AbilityId, Refused)>,
    trace: Option<Vec<String>>,
    lines: TraceLines,
}

impl History {
    pub fn new(trace: bool) -> Self {
        Self { trace: trace.then(Vec::new), ..Self::default() }
    }

    pub fn is_tracing(&self) -> bool {
        self.trace.is_some()
    }

    pub fn begin_step(&mut self, span: Span, printer: &Printer) {
        self.lines = TraceLines::default();
        if self.is_tracing() {
            self.add_to_trace([format!("{}: {}", printer.sources.locate(span), source_line(printer.sources, span))]);
        }
    }

    pub fn record(&mut self, tick: Tick, event: &Event, printer: &mut Printer) {
        match event {
            Event::Fault(fault) if self.faults.len() < MAX_FAULTS && !self.faults.contains(fault) => {
                self.faults.push(*fault);
            }
            Event::Cue { cue, .. } => drop(self.cues.insert(*cue)),
            Event::Fate { actor, ability, result: Err(refused), .. } => {
                self.dropped.insert(*actor, (*ability, *refused));
            }
            Event::Made { actor, archetype: Some(archetype), .. } => printer.note_archetype(*actor, *archetype),
            _ => {}
        }
        if self.trace.as_ref().is_some_and(|trace| trace.len() <= MAX_TRACE_LINES) {
            let lines = self.lines.of(tick, event, printer);
            self.add_to_trace(lines);
        }
        if !matches!(event, Event::Trace(_) | Event::Made { .. }) {
            if self.last.len() == LAST_EVENTS {
                self.last.pop_front();
            }
            self.last.push_back((tick, event.clone()));
        }
    }

    pub fn add_to_trace(&mut self, lines: impl IntoIterator<Item = String>) {
        let Some(trace) = self.trace.as_mut().filter(|trace| trace.len() <= MAX_TRACE_LINES) else { return };
        trace.extend(lines);
        if trace.len() > MAX_TRACE_LINES {
            trace.truncate(MAX_TRACE_LINES);
            trace.push(format!("(the trace stops after {MAX_TRACE_LINES} lines)"));
        }
    }

    pub fn last_events(&self, printer: &Printer) -> Vec<String> {
        self.last.iter().flat_map(|(tick, event)| TraceLines::default().of(*tick, event, printer)).collect()
    }

    pub fn into_trace(self) -> Vec<String> {
        self.trace.unwrap_or_default()
    }
}
