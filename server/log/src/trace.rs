//! Lays traced events out as lines, with each hit's stages indented under it.

use ledger_sim::{ActorId, Event, Tick, Trace};

use crate::printer::Printer;

#[derive(Default)]
pub struct TraceLines {
    /// How many hits have begun and not yet landed.
    open_hits: usize,
}

impl TraceLines {
    pub fn is_inside_hit(&self) -> bool {
        self.open_hits > 0
    }

    /// Returns the lines for the next event.
    pub fn of(&mut self, tick: Tick, event: &Event, printer: &Printer) -> Vec<String> {
        let (text, indent) = (printer.event(event), "  ".repeat(self.open_hits));
        match event {
            Event::Trace(Trace::Begun { .. }) => self.open_hits += 1,
            Event::Trace(Trace::Cancelled) | Event::Hit(_) => self.open_hits = self.open_hits.saturating_sub(1),
            _ => {}
        }
        let times = [format!("{tick}t")].into_iter().chain(std::iter::repeat(String::new()));
        times.zip(text.lines()).map(|(time, line)| format!("{time:>7}  {indent}{line}")).collect()
    }
}

/// Whether an event, or the hit that it begins, happens to an entity or is done by it.
pub fn involves(event: &Event, entity: ActorId) -> bool {
    let (first, second) = match *event {
        Event::Hit(ref hit) => (hit.target, hit.source),
        Event::Trace(Trace::Begun { target, source, .. }) => (target, source),
        Event::Trace(Trace::Struck { caster, target, .. }) => (caster, Some(target)),
        Event::Applied { holder, source: other, .. } | Event::Removed { holder, by: other, .. } => (holder, other),
        Event::Started { caster, target, .. } | Event::Finished { caster, target, .. } => (caster, target.actor()),
        Event::Stopped { caster: actor, by, .. } | Event::Died { actor, by, .. } | Event::Revived { actor, by } => {
            (actor, by)
        }
        Event::Pushed { caster: actor, .. }
        | Event::Made { actor, .. }
        | Event::Despawned { actor }
        | Event::Fate { actor, .. }
        | Event::Awarded { actor, .. }
        | Event::Cue { actor: Some(actor), .. } => (actor, None),
        Event::Cue { .. } | Event::Standing(_) | Event::Fault(_) | Event::Trace(_) => return false,
    };
    first == entity || second == Some(entity)
}
