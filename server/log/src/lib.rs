//! The combat log: a room's events as JSON Lines, with names in place of ids. Batch runs and replays share it.

use std::collections::BTreeMap;
use std::io::{self, Write};

use ledger_lang::Catalog;
use ledger_lang::catalog::ArchetypeId;
use ledger_sim::{ActorId, Cause, Event, Hit, Removal, Sim, Target, Tick, from_micros};
use serde::Serialize;
use serde_json::{Value, json};

pub fn archetype_name(catalog: &Catalog, id: Option<ArchetypeId>) -> Option<String> {
    id.map(|id| catalog.archetypes[id].name.clone())
}

pub fn cause_name(catalog: &Catalog, cause: Cause) -> Option<String> {
    match cause {
        Cause::Ability(id) => Some(catalog.abilities[id].name.clone()),
        Cause::Effect(id) => Some(catalog.effects[id].name.clone()),
        Cause::Other => None,
    }
}

#[derive(Serialize)]
struct Line {
    tick: Tick,
    event: &'static str,
    #[serde(flatten)]
    fields: Value,
}

pub struct Log<'c, Out> {
    catalog: &'c Catalog,
    actors: BTreeMap<ActorId, String>,
    out: Out,
}

impl<'c, Out: Write> Log<'c, Out> {
    pub fn new(catalog: &'c Catalog, out: Out) -> Self {
        Self { catalog, actors: BTreeMap::new(), out }
    }

    /// Learns the names of the entities that were made before the log began.
    pub fn meet(&mut self, sim: &Sim) {
        sim.actors().for_each(|actor| self.name(actor.id(), actor.archetype()));
    }

    fn name(&mut self, actor: ActorId, archetype: Option<ArchetypeId>) {
        let archetype = archetype_name(self.catalog, archetype).unwrap_or_default();
        self.actors.insert(actor, format!("{archetype}#{}", actor.0));
    }

    pub fn get_ref(&self) -> &Out {
        &self.out
    }

    pub fn into_inner(self) -> Out {
        self.out
    }

    /// Writes the events that the room holds.
    pub fn observe(&mut self, sim: &Sim) -> io::Result<()> {
        for (tick, event) in &sim.output().events {
            if let Event::Made { actor, archetype, .. } = *event {
                self.name(actor, archetype);
            }
            if let Some((event, fields)) = self.describe(event) {
                self.line(*tick, event, fields)?;
            }
        }
        match sim.output().dropped_events {
            0 => Ok(()),
            count => self.line(sim.now().saturating_sub(1), "dropped", json!({"count": count})),
        }
    }

    pub fn line(&mut self, tick: Tick, event: &'static str, fields: Value) -> io::Result<()> {
        serde_json::to_writer(&mut self.out, &Line { tick, event, fields })?;
        self.out.write_all(b"\n")
    }

    fn describe(&self, event: &Event) -> Option<(&'static str, Value)> {
        let catalog = self.catalog;
        let (effect_name, ability_name) = (|id| &catalog.effects[id].name, |id| &catalog.abilities[id].name);
        let cast = |ability, caster, target| json!({"ability": ability_name(ability), "source": self.who(caster), "target": self.target(target)});
        Some(match *event {
            Event::Hit(ref hit) => (if hit.heal { "heal" } else { "damage" }, self.hit(hit)),
            Event::Applied { effect, holder, source, stacks, fresh, .. } => {
                let (effect, source, target) = (effect_name(effect), self.who(source), self.who(holder));
                let fields = json!({"effect": effect, "source": source, "target": target, "stacks": stacks});
                (if fresh { "applied" } else { "refreshed" }, fields)
            }
            Event::Removed { effect, holder, why, by, .. } => {
                let (effect, source, target) = (effect_name(effect), self.who(by), self.who(holder));
                ("removed", json!({"effect": effect, "source": source, "target": target, "reason": removal(why)}))
            }
            Event::Started { ability, caster, target } => ("started", cast(ability, caster, target)),
            Event::Finished { ability, caster, target } => ("finished", cast(ability, caster, target)),
            Event::Stopped { ability, caster, reason, by, .. } => {
                let (ability, source, by) = (ability_name(ability), self.who(caster), self.who(by));
                ("stopped", json!({"ability": ability, "source": source, "reason": reason.name(), "by": by}))
            }
            Event::Died { actor, by, cause } => {
                let cause = cause_name(catalog, cause);
                ("died", json!({"target": self.who(actor), "source": self.who(by), "cause": cause}))
            }
            Event::Revived { actor, by } => ("revived", json!({"target": self.who(actor), "source": self.who(by)})),
            Event::Made { actor, owner, .. } => ("made", json!({"target": self.who(actor), "seat": owner})),
            Event::Despawned { actor } => ("despawned", json!({"target": self.who(actor)})),
            Event::Cue { cue, actor, at } => {
                let at = at.map(|at| at.map(from_micros));
                ("cue", json!({"cue": catalog.cues[cue].name, "target": self.who(actor), "at": at}))
            }
            Event::Standing(standing) => ("standing", json!({"standing": standing.name()})),
            Event::Fault(fault) => {
                let place = catalog.sources.locate(fault.span).to_string();
                ("fault", json!({"place": place, "message": fault.kind.to_string()}))
            }
            _ => return None,
        })
    }

    fn hit(&self, hit: &Hit) -> Value {
        json!({
            "source": self.who(hit.source),
            "target": self.who(hit.target),
            "cause": cause_name(self.catalog, hit.cause),
            "tags": hit.tags.iter().map(|tag| &self.catalog.tags[tag].name).collect::<Vec<_>>(),
            "raw": from_micros(hit.raw),
            "amount": from_micros(hit.amount),
            "absorbed": from_micros(hit.absorbed),
            "landed": from_micros(hit.landed),
        })
    }

    /// `Archetype#id`
    pub fn who(&self, actor: impl Into<Option<ActorId>>) -> Option<String> {
        actor.into().map(|actor| self.actors.get(&actor).cloned().unwrap_or_else(|| format!("#{}", actor.0)))
    }

    fn target(&self, target: Target) -> Value {
        match target {
            Target::Point(spot) => json!(spot.map(from_micros)),
            _ => json!(self.who(target.actor())),
        }
    }
}

fn removal(why: Removal) -> &'static str {
    match why {
        Removal::Expired => "Expired",
        Removal::Removed => "Removed",
        Removal::Died => "Died",
    }
}
