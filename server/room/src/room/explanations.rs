//! Answers a designer's questions about a live room. The answers hide nothing, so they are not for players.

use ledger_lang::Catalog;
use ledger_lang::catalog::Quantity;
use ledger_log::printer::Printer;
use ledger_log::{TraceLines, involves};
use ledger_sim::{ActorId, Event, Tick};

use super::Room;

const MAX_TRACED_EVENTS: usize = 100_000;

impl Room {
    /// Traces every hit from now on, and keeps the latest events for [`Self::explain_tick`].
    pub fn start_tracing(&mut self) {
        self.sim.trace(true);
        self.traced.get_or_insert_default();
    }

    pub(super) fn keep_traced_events(&mut self) {
        if let Some(traced) = &mut self.traced {
            traced.extend(self.sim.output().events.iter().cloned());
            traced.drain(..traced.len().saturating_sub(MAX_TRACED_EVENTS));
        }
    }

    /// Returns `None` if the entity is gone, or has no such stat or pool.
    pub fn explain_quantity(&mut self, actor: ActorId, quantity: Quantity) -> Option<Vec<String>> {
        let catalog = self.sim.catalog().clone();
        let printer = self.printer(&catalog);
        ledger_log::why(&mut self.sim, actor, quantity, &printer)
    }

    /// Returns the trace of the events of one tick that involve all these entities, or `None` if none is remembered.
    pub fn explain_tick(&self, tick: Tick, entities: &[ActorId]) -> Option<Vec<String>> {
        let (printer, mut layout, mut lines) = (self.printer(self.sim.catalog()), TraceLines::default(), Vec::new());
        for (_, event) in self.traced.as_ref()?.iter().filter(|(at, _)| *at == tick) {
            if layout.is_inside_hit() || entities.iter().all(|&entity| involves(event, entity)) {
                lines.extend(layout.of(tick, event, &printer));
            }
        }
        (!lines.is_empty()).then_some(lines)
    }

    fn printer<'c>(&self, catalog: &'c Catalog) -> Printer<'c> {
        let mut printer = Printer::new(catalog, &catalog.sources);
        let made = self.traced.iter().flatten().filter_map(|(_, event)| match *event {
            Event::Made { actor, archetype, .. } => Some((actor, archetype?)),
            _ => None,
        });
        let present = self.sim.actors().filter_map(|actor| Some((actor.id(), actor.archetype()?)));
        made.chain(present).for_each(|(actor, archetype)| printer.note_archetype(actor, archetype));
        let players = self.sim.seats().iter().filter_map(|seat| seat.actor.zip(seat.player.as_ref()));
        players.for_each(|(actor, player)| printer.name(actor, player));
        printer
    }
}
