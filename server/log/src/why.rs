//! Says why a stat or a pool has its value.

use ledger_lang::catalog::{Operation, PoolId, Quantity, StatId};
use ledger_sim::{ActorId, Formula, Micros, Sim, to_micros};

use crate::printer::{Printer, number};

/// Returns the lines of the answer, or `None` if the entity is gone or has no such pool.
pub fn why(sim: &mut Sim, actor: ActorId, quantity: Quantity, printer: &Printer) -> Option<Vec<String>> {
    let mut answer = Answer { printer, lines: Vec::new() };
    match quantity {
        Quantity::Stat(stat) => answer.stat(sim, actor, stat)?,
        Quantity::Pool(pool) => answer.pool(sim, actor, pool)?,
    }
    Some(answer.lines)
}

struct Answer<'p> {
    printer: &'p Printer<'p>,
    lines: Vec<String>,
}

impl Answer<'_> {
    /// Adds a line that has a formula's value between two phrases, and a line for the values inside it.
    fn formula(&mut self, before: &str, formula: &Formula, after: &str) {
        let value = number(to_micros(formula.value.unwrap_or(0.0)));
        self.lines.push(format!("  {before} {value}{after} {}", self.printer.quote(formula.span)));
        self.lines.extend(self.printer.formula(formula).map(|inside| format!("    {inside}")));
    }

    fn stat(&mut self, sim: &mut Sim, actor: ActorId, id: StatId) -> Option<()> {
        let (found, printer) = (sim.explain_stat(actor, id)?, self.printer);
        self.lines.push(format!(
            "{}.{} is {}",
            printer.actor(actor),
            printer.catalog.stats[id].name,
            number(found.value)
        ));
        match &found.formula {
            Some(formula) => self.formula("base", formula, ""),
            None => self.stored_base(sim, actor, id, found.stored),
        }
        if found.formula.as_ref().map_or(found.stored, |it| to_micros(it.value.unwrap_or(0.0))) != found.base {
            self.lines.push(format!("    which its bounds make {}", number(found.base)));
        }
        let newest = found.modifiers.iter().rposition(|modifier| modifier.operation == Operation::Replace);
        // The order is that of the arithmetic: sums, then factors, then replacements.
        let mut modifiers = Vec::from_iter(found.modifiers.iter().enumerate().map(|(at, it)| match it.operation {
            Operation::Add => (0, "+", at, it),
            Operation::Subtract => (0, "-", at, it),
            Operation::Multiply => (1, "x", at, it),
            Operation::Replace => (2, "=", at, it),
        }));
        modifiers.sort_by_key(|modifier| modifier.0);
        for (_, sign, at, modifier) in modifiers {
            let (effect, source) =
                (&printer.catalog.effects[modifier.effect].name, printer.party("by", modifier.source));
            let overridden = if newest.is_some_and(|newest| newest != at) { ", overridden" } else { "" };
            self.formula(sign, &modifier.formula, &format!(" from {effect}{source}{overridden}"));
        }
        for (word, bound) in [("min", &found.min), ("max", &found.max)] {
            let Some(bound) = bound else { continue };
            self.formula(word, bound, if bound.value.map(to_micros) == Some(found.value) { ", reached" } else { "" });
        }
        Some(())
    }

    fn stored_base(&mut self, sim: &Sim, actor: ActorId, id: StatId, stored: Micros) {
        let (catalog, stat) = (self.printer.catalog, &self.printer.catalog.stats[id]);
        let archetype = sim.actor(actor).and_then(|actor| actor.archetype()).map(|it| &catalog.archetypes[it]);
        let lineage = std::iter::successors(archetype, |it| it.parent.map(|parent| &catalog.archetypes[parent]));
        let bases = lineage.map_while(|it| Some((it, it.bases.iter().find(|(stat, _)| *stat == id)?.1)));
        // An inherited base is written in the ancestor.
        let given = bases.clone().take_while(|(_, base)| bases.clone().next().is_some_and(|own| own.1 == *base)).last();
        let (start, origin) = match given {
            Some((it, base)) => (base, format!("from {} ({})", it.name, self.printer.sources.locate(it.span))),
            None => (stat.default, format!("by default {}", self.printer.quote(stat.span))),
        };
        self.lines.push(match to_micros(start) {
            start if start == stored => format!("  base {} {origin}", number(stored)),
            start => format!("  base {}, changed from {} {origin}", number(stored), number(start)),
        });
    }

    fn pool(&mut self, sim: &mut Sim, actor: ActorId, id: PoolId) -> Option<()> {
        let (found, printer) = (sim.explain_pool(actor, id)?, self.printer);
        self.lines.push(format!(
            "{}.{} is {}",
            printer.actor(actor),
            printer.catalog.pools[id].name,
            number(found.value)
        ));
        self.formula("max", &found.max, "");
        found.regen.iter().for_each(|regen| self.formula("regen", regen, " a second"));
        Some(())
    }
}
