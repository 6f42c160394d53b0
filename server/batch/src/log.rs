//! One run's combat log, as JSON Lines.

use std::collections::BTreeMap;
use std::io::{self, Write};

use ledger_lang::Catalog;
use ledger_sim::{ActorId, Event, Hit, Removal, Sim, Target, Tick, from_micros};
use serde::Serialize;
use serde_json::{Value, json};

use crate::batch::{Batch, join, spawn};
use crate::names;

impl Batch {
    /// Plays one run, numbered from 1, just as [`Self::run`] does, and writes what happens in it.
    pub fn log(&self, run: u32, out: impl Write + Send) -> io::Result<()> {
        std::thread::scope(|scope| join(spawn(scope, move || self.write_log(run, out))?))
    }

    fn write_log(&self, run: u32, out: impl Write) -> io::Result<()> {
        let catalog = &*self.catalog;
        let mut log = Log { catalog, actors: BTreeMap::new(), out };
        let encounter = &catalog.encounters[self.encounter].name;
        log.line(
            0,
            "begin",
            json!({"encounter": encounter, "seed": self.setup.seed, "run": run, "rate": catalog.rate}),
        )?;
        let mut written = Ok(());
        let sim = self.play(self.set_up(run), |sim| {
            if written.is_ok() {
                written = log.observe(sim);
            }
        });
        written?;
        log.line(sim.now(), "end", json!({"state_hash": format!("{:016x}", sim.state_hash())}))?;
        log.out.flush()
    }
}

#[derive(Serialize)]
struct Line {
    tick: Tick,
    event: &'static str,
    #[serde(flatten)]
    fields: Value,
}

struct Log<'c, Out> {
    catalog: &'c Catalog,
    /// `Archetype#id`
    actors: BTreeMap<ActorId, String>,
    out: Out,
}

impl<Out: Write> Log<'_, Out> {
    fn observe(&mut self, sim: &Sim) -> io::Result<()> {
        for (tick, event) in &sim.output().events {
            if let Event::Made { actor, archetype, .. } = *event {
                let archetype = names::archetype(self.catalog, archetype).unwrap_or_default();
                self.actors.insert(actor, format!("{archetype}#{}", actor.0));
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

    fn line(&mut self, tick: Tick, event: &'static str, fields: Value) -> io::Result<()> {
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
                let cause = names::cause(catalog, cause);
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
            "cause": names::cause(self.catalog, hit.cause),
            "tags": hit.tags.iter().map(|tag| &self.catalog.tags[tag].name).collect::<Vec<_>>(),
            "raw": from_micros(hit.raw),
            "amount": from_micros(hit.amount),
            "absorbed": from_micros(hit.absorbed),
            "landed": from_micros(hit.landed),
        })
    }

    fn who(&self, actor: impl Into<Option<ActorId>>) -> Option<String> {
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
