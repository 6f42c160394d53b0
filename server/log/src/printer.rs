//! Prints values and events in the words that a designer would write.

use std::collections::BTreeMap;

use ledger_lang::catalog::{AbilityId, ArchetypeId, TagSet};
use ledger_lang::reason::StopReason;
use ledger_lang::{Catalog, Sources, Span};
use ledger_sim::*;

/// Formats a count with its noun, such as `1 play` or `2 plays`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The whole line that a span starts on.
pub fn source_line(sources: &Sources, span: Span) -> &str {
    let text = sources.files.get(span.file as usize).map_or("", |file| &file.text);
    let before = text.get(..span.start as usize).unwrap_or_default();
    text[before.rfind('\n').map_or(0, |at| at + 1)..].lines().next().unwrap_or_default().trim()
}

pub fn number(value: Micros) -> String {
    let (sign, size) = (if value < 0 { "-" } else { "" }, value.unsigned_abs());
    let text = format!("{sign}{}.{:06}", size / MILLION as u64, size % MILLION as u64);
    text.trim_end_matches('0').trim_end_matches('.').to_owned()
}

pub fn list(items: impl IntoIterator<Item = String>, if_empty: &str) -> String {
    items.into_iter().reduce(|list, item| list + ", " + &item).unwrap_or_else(|| if_empty.to_owned())
}

/// A reason, with its message if it has one.
pub fn reason(name: &str, message: Option<&str>) -> String {
    message.map_or_else(|| name.to_owned(), |message| format!("{name} \"{message}\""))
}

pub struct Printer<'a> {
    pub catalog: &'a Catalog,
    pub sources: &'a Sources,
    names: BTreeMap<ActorId, String>,
    /// Unnamed entities are printed by archetype, which is kept here because they may have been despawned by then.
    archetypes: BTreeMap<ActorId, ArchetypeId>,
}

impl<'a> Printer<'a> {
    pub fn new(catalog: &'a Catalog, sources: &'a Sources) -> Self {
        Self { catalog, sources, names: BTreeMap::new(), archetypes: BTreeMap::new() }
    }

    /// An entity keeps the first name that it is given.
    pub fn name(&mut self, actor: ActorId, name: &str) {
        self.names.entry(actor).or_insert_with(|| name.to_owned());
    }

    pub fn note_archetype(&mut self, actor: ActorId, archetype: ArchetypeId) {
        self.archetypes.insert(actor, archetype);
    }

    pub fn actor(&self, actor: ActorId) -> String {
        self.names.get(&actor).cloned().unwrap_or_else(|| {
            let kind = self.archetypes.get(&actor).map_or("entity", |&id| &self.catalog.archetypes[id].name);
            format!("{kind}#{}", actor.0)
        })
    }

    pub fn ability(&self, ability: AbilityId) -> &'a str {
        &self.catalog.abilities[ability].name
    }

    /// Formats a duration in ticks, preceded by a larger unit if that is exact: `7t` or `1.5s (90t)`.
    pub fn duration(&self, ticks: Micros) -> String {
        let rate = Micros::from(self.catalog.rate);
        let seconds = ticks / rate;
        if ticks % (rate * 1_000) != 0 || seconds.abs() < MILLION / 2 {
            return format!("{}t", number(ticks));
        }
        let larger = [(3_600, "h"), (60, "m")].into_iter().find(|(size, _)| seconds % (size * MILLION) == 0);
        let (size, unit) = larger.unwrap_or((1, "s"));
        format!("{}{unit} ({}t)", number(seconds / size), number(ticks))
    }

    pub fn value(&self, value: &Value, is_duration: bool) -> String {
        match value {
            Value::Number(ticks) if is_duration => self.duration(to_micros(*ticks)),
            Value::Number(value) => number(to_micros(*value)),
            Value::Truth(truth) => truth.to_string(),
            Value::Entity(Some(actor)) => self.actor(*actor),
            Value::Ability(Some(ability)) => self.ability(*ability).to_owned(),
            Value::Name(name) => self.catalog.symbols[*name].name.clone(),
            Value::Unset | Value::Entity(None) | Value::Ability(None) => "none".into(),
            Value::Point(point) => position(point.map(to_micros)),
            Value::Dice(dice) => format!("dice {}", list(dice.iter().map(u32::to_string), "(none)")),
        }
    }

    pub fn refusal(&self, refused: Refused) -> String {
        format!("refused {}", reason(refused.reason.name(), refused.message(self.catalog)))
    }

    pub fn verdict(&self, verdict: Verdict) -> String {
        match verdict {
            Verdict::Done => "done".into(),
            Verdict::Queued => "queued".into(),
            Verdict::Refused(refused) => self.refusal(refused),
        }
    }

    pub fn ending(&self, ability: AbilityId, stopped: Option<StopReason>, message: Option<&str>) -> String {
        match stopped {
            None => format!("finished {}", self.ability(ability)),
            Some(why) => format!("stopped {} {}", self.ability(ability), reason(why.name(), message)),
        }
    }

    pub fn fault(&self, fault: Fault) -> String {
        format!("fault: {} {}", fault.kind, self.quote(fault.span))
    }

    /// The statement, and then a line for each of its callers and for the values inside it.
    fn provenance(&self, Provenance { span, callers, formula }: &Provenance) -> String {
        let callers = callers.iter().map(|&call| format!("called from {}", self.quote(call)));
        let details = callers.chain(formula.as_ref().and_then(|formula| self.formula(formula)));
        details.fold(self.quote(*span), |text, line| text + "\n  " + &line)
    }

    /// Formats the values inside a formula, such as `[Power 12] * 2 = 24`. A constant has none.
    pub fn formula(&self, Formula { pieces, value, .. }: &Formula) -> Option<String> {
        let written = pieces.iter().map(|piece| match piece {
            Piece::Text(text) => (*text).into(),
            Piece::Constant(value) => self.value(value, false),
            Piece::Input(of, name, value) => {
                let of = of.map(|actor| self.actor(actor) + ".").unwrap_or_default();
                format!("[{of}{name} {}]", self.value(value, false)).replace("[ ", "[")
            }
        });
        let result = value.map_or("a fault".into(), |value| number(to_micros(value)));
        (!matches!(pieces[..], [Piece::Constant(_)])).then(|| format!("{} = {result}", String::from_iter(written)))
    }

    pub fn quote(&self, span: Span) -> String {
        format!("({}: {})", self.sources.locate(span), source_line(self.sources, span))
    }

    /// Formats a phrase such as ` by a`, or nothing if there is no actor.
    pub fn party(&self, word: &str, actor: Option<ActorId>) -> String {
        actor.map_or_else(String::new, |actor| format!(" {word} {}", self.actor(actor)))
    }

    fn aim(&self, caster: ActorId, target: Target) -> String {
        match target {
            Target::Point(point) => format!(" at {}", position(point)),
            _ => self.party("at", target.actor().filter(|&actor| actor != caster)),
        }
    }

    fn tags(&self, tags: &TagSet) -> String {
        tags.iter().map(|tag| format!(" {}", self.catalog.tags[tag].name)).collect()
    }

    pub fn event(&self, event: &Event) -> String {
        let who = |actor: &ActorId| self.actor(*actor);
        match event {
            Event::Hit(hit) => self.hit(hit),
            Event::Applied { effect, holder, source, stacks, fresh, .. } => {
                let again = if *fresh { "" } else { " again" };
                let stacks = if *stacks > 1 { format!(", {stacks} stacks") } else { String::new() };
                let name = &self.catalog.effects[*effect].name;
                format!("{name} applied{again} to {}{}{stacks}", who(holder), self.party("by", *source))
            }
            Event::Removed { effect, holder, why, by, .. } => {
                let how = match why {
                    Removal::Expired => "expired on",
                    Removal::Removed => "removed from",
                    Removal::Died => "ended with the death of",
                };
                format!("{} {how} {}{}", self.catalog.effects[*effect].name, who(holder), self.party("by", *by))
            }
            Event::Started { ability, caster, target } => {
                format!("{} started {}{}", who(caster), self.ability(*ability), self.aim(*caster, *target))
            }
            Event::Pushed { ability, caster, by } => {
                format!("{}'s {} pushed back {}", who(caster), self.ability(*ability), self.duration(*by))
            }
            Event::Finished { ability, caster, .. } => format!("{} {}", who(caster), self.ending(*ability, None, None)),
            Event::Stopped { ability, caster, reason, by, message } => {
                let ending = self.ending(*ability, Some(*reason), message.as_deref());
                format!("{} {ending}{}", who(caster), self.party("by", *by))
            }
            Event::Died { actor, by, .. } => format!("{} died{}", who(actor), self.party("to", *by)),
            Event::Revived { actor, by } => format!("{} revived{}", who(actor), self.party("by", *by)),
            Event::Made { actor, .. } => format!("{} made", who(actor)),
            Event::Despawned { actor } => format!("{} despawned", who(actor)),
            Event::Cue { cue, actor, .. } => {
                format!("cue {}{}", self.catalog.cues[*cue].name, self.party("on", *actor))
            }
            Event::Fate { actor, ability, result, .. } => {
                let fate = result.map_or_else(|refused| self.refusal(refused), |()| "went ahead".into());
                format!("{}'s waiting {} {fate}", who(actor), self.ability(*ability))
            }
            Event::Awarded { award, actor, amount } => {
                format!("{} awarded {} {}", who(actor), number(*amount), self.catalog.awards[*award].name)
            }
            Event::Standing(standing) => format!("encounter {}", standing.name().to_lowercase()),
            Event::Fault(fault) => self.fault(*fault),
            Event::Trace(trace) => self.trace(trace),
        }
    }

    fn hit(&self, hit: &Hit) -> String {
        let cause = match hit.cause {
            Cause::Ability(ability) => format!(" with {}", self.ability(ability)),
            Cause::Effect(effect) => format!(" with {}", self.catalog.effects[effect].name),
            Cause::Other => String::new(),
        };
        let mut text = format!(
            "{} {} {}{}{}{cause}",
            self.actor(hit.target),
            if hit.heal { "healed" } else { "took" },
            number(hit.landed),
            self.tags(&hit.tags),
            self.party("from", hit.source),
        );
        let raw = if hit.raw == hit.landed { 0 } else { hit.raw };
        for (amount, word) in [(raw, "raw"), (hit.absorbed, "absorbed"), (hit.amount - hit.landed, "over")] {
            if amount != 0 {
                text += &format!(", {} {word}", number(amount));
            }
        }
        text
    }

    fn trace(&self, trace: &Trace) -> String {
        match trace {
            Trace::Begun { heal, source, target, amount, tags, provenance } => format!(
                "{} {}{} to {}{} {}",
                if *heal { "heal" } else { "deal" },
                number(*amount),
                self.tags(tags),
                self.actor(*target),
                self.party("from", *source),
                self.provenance(provenance),
            ),
            Trace::Adjusted { rule, holder, provenance, from, to } => {
                let rule = &self.catalog.rules[*rule];
                let stage = rule.stage.map_or("no stage", |stage| &self.catalog.stages[stage].name);
                let (effect, holder) = (&self.catalog.effects[rule.effect].name, self.actor(*holder));
                format!(
                    "{stage}: {} → {} by {effect} on {holder} {}",
                    number(*from),
                    number(*to),
                    self.provenance(provenance)
                )
            }
            Trace::Cancelled => "cancelled".into(),
            Trace::Struck { ability, caster, target, is_cancelled } => {
                let cancelled = if *is_cancelled { ", and a rule cancelled that" } else { "" };
                format!(
                    "{}'s {} struck {}{cancelled}",
                    self.actor(*caster),
                    self.ability(*ability),
                    self.actor(*target)
                )
            }
        }
    }
}

fn position(position: FixedPoint) -> String {
    let shown = if position[2] == 0 { &position[..2] } else { &position[..] };
    format!("point({})", list(shown.iter().copied().map(number), ""))
}
