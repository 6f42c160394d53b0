//! The combat log: a room's events as JSON Lines, with names in place of ids. Batch runs and replays share it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, Write};

use ledger_lang::Catalog;
use ledger_lang::catalog::ArchetypeId;
use ledger_sim::{ActorId, Cause, Event, Removal, Sim, Target, Tick, from_micros};
use serde::Serialize;
use serde_json::{Value, json};

const SPARE_NAMES: usize = 4_096;

pub fn archetype_name(catalog: &Catalog, id: Option<ArchetypeId>) -> Option<String> {
    id.map(|id| catalog.archetypes[id].name.clone())
}

pub fn cause_name(catalog: &Catalog, cause: Cause) -> Option<String> {
    name_of_cause(catalog, cause).map(String::from)
}

fn name_of_cause(catalog: &Catalog, cause: Cause) -> Option<&str> {
    match cause {
        Cause::Ability(id) => Some(&catalog.abilities[id].name),
        Cause::Effect(id) => Some(&catalog.effects[id].name),
        Cause::Other => None,
    }
}

/// Writes an event straight out, since building a JSON value first costs more than the rules do.
macro_rules! write_line {
    ($log:expr, $tick:expr, $event:expr, { $($key:ident: $value:expr),* $(,)? }) => {{
        let out = &mut $log.out;
        write!(out, r#"{{"tick":{},"event":"{}""#, $tick, $event)?;
        $(
            out.write_all(concat!(",\"", stringify!($key), "\":").as_bytes())?;
            serde_json::to_writer(&mut *out, &$value)?;
        )*
        out.write_all(b"}\n")
    }};
}

#[derive(Serialize)]
struct Line {
    tick: Tick,
    event: &'static str,
    #[serde(flatten)]
    fields: Value,
}

/// `Archetype#id`, for each entity that has been met.
#[derive(Default)]
struct Names(BTreeMap<ActorId, String>);

impl Names {
    fn of(&self, actor: impl Into<Option<ActorId>>) -> Option<Cow<'_, str>> {
        actor.into().map(|actor| self.0.get(&actor).map_or_else(|| format!("#{}", actor.0).into(), Cow::from))
    }

    fn of_target(&self, target: Target) -> Aim<'_> {
        match target {
            Target::Point(spot) => Aim::Point(spot.map(from_micros)),
            _ => Aim::Actor(self.of(target.actor())),
        }
    }
}

#[derive(Serialize)]
#[serde(untagged)]
enum Aim<'a> {
    Point([f64; 3]),
    Actor(Option<Cow<'a, str>>),
}

pub struct Log<'c, Out> {
    catalog: &'c Catalog,
    actors: Names,
    /// With more names than this, those that no event can need are forgotten.
    most_names: usize,
    out: Out,
}

impl<'c, Out: Write> Log<'c, Out> {
    pub fn new(catalog: &'c Catalog, out: Out) -> Self {
        Self { catalog, actors: Names::default(), most_names: SPARE_NAMES, out }
    }

    /// Learns the names of the entities that were made before the log began.
    pub fn meet(&mut self, sim: &Sim) {
        sim.actors().for_each(|actor| self.name(actor.id(), actor.archetype()));
    }

    fn name(&mut self, actor: ActorId, archetype: Option<ArchetypeId>) {
        let archetype = archetype_name(self.catalog, archetype).unwrap_or_default();
        self.actors.0.insert(actor, format!("{archetype}#{}", actor.0));
    }

    pub fn get_mut(&mut self) -> &mut Out {
        &mut self.out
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
            self.describe(*tick, event)?;
        }
        if self.actors.0.len() > self.most_names {
            self.actors.0.retain(|&actor, _| sim.remembers(actor));
            self.most_names = 2 * self.actors.0.len() + SPARE_NAMES;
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

    fn describe(&mut self, tick: Tick, event: &Event) -> io::Result<()> {
        let (catalog, who) = (self.catalog, &self.actors);
        let (effect_name, ability_name) = (|id| &catalog.effects[id].name, |id| &catalog.abilities[id].name);
        match *event {
            Event::Hit(ref hit) => write_line!(self, tick, if hit.heal { "heal" } else { "damage" }, {
                absorbed: from_micros(hit.absorbed),
                amount: from_micros(hit.amount),
                cause: name_of_cause(catalog, hit.cause),
                landed: from_micros(hit.landed),
                raw: from_micros(hit.raw),
                source: who.of(hit.source),
                tags: Vec::from_iter(hit.tags.iter().map(|tag| &catalog.tags[tag].name)),
                target: who.of(hit.target),
            }),
            Event::Applied { effect, holder, source, stacks, fresh, .. } => {
                write_line!(self, tick, if fresh { "applied" } else { "refreshed" }, {
                    effect: effect_name(effect), source: who.of(source), stacks: stacks, target: who.of(holder),
                })
            }
            Event::Removed { effect, holder, why, by, .. } => write_line!(self, tick, "removed", {
                effect: effect_name(effect), reason: removal(why), source: who.of(by), target: who.of(holder),
            }),
            Event::Started { ability, caster, target } | Event::Finished { ability, caster, target } => {
                write_line!(self, tick, if matches!(event, Event::Started { .. }) { "started" } else { "finished" }, {
                    ability: ability_name(ability), source: who.of(caster), target: who.of_target(target),
                })
            }
            Event::Stopped { ability, caster, reason, by, .. } => write_line!(self, tick, "stopped", {
                ability: ability_name(ability), by: who.of(by), reason: reason.name(), source: who.of(caster),
            }),
            Event::Died { actor, by, cause } => write_line!(self, tick, "died", {
                cause: name_of_cause(catalog, cause), source: who.of(by), target: who.of(actor),
            }),
            Event::Revived { actor, by } => {
                write_line!(self, tick, "revived", { source: who.of(by), target: who.of(actor) })
            }
            Event::Made { actor, owner, .. } => write_line!(self, tick, "made", { seat: owner, target: who.of(actor) }),
            Event::Despawned { actor } => write_line!(self, tick, "despawned", { target: who.of(actor) }),
            Event::Cue { cue, actor, at, .. } => write_line!(self, tick, "cue", {
                at: at.map(|at| at.map(from_micros)), cue: catalog.cues[cue].name, target: who.of(actor),
            }),
            Event::Awarded { award, actor, amount } => write_line!(self, tick, "awarded", {
                amount: from_micros(amount),
                award: catalog.awards[award].name,
                target: who.of(actor),
            }),
            Event::Standing(standing) => write_line!(self, tick, "standing", { standing: standing.name() }),
            Event::Fault(fault) => write_line!(self, tick, "fault", {
                message: fault.kind.to_string(), place: catalog.sources.locate(fault.span).to_string(),
            }),
            _ => Ok(()),
        }
    }

    /// `Archetype#id`
    pub fn who(&self, actor: impl Into<Option<ActorId>>) -> Option<Cow<'_, str>> {
        self.actors.of(actor)
    }
}

fn removal(why: Removal) -> &'static str {
    match why {
        Removal::Expired => "Expired",
        Removal::Removed => "Removed",
        Removal::Died => "Died",
    }
}
