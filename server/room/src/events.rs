//! Tells each audience what it may know of the simulation's events.

use ledger_lang::Catalog;
use ledger_lang::catalog::SeenBy;
use ledger_lang::reason::{Standing, StopReason};
use ledger_sim::{ActorId, Cause, Event, Hit, Removal, Sim, Target, Tick};
use ledger_wire::{self as wire, frame};

use crate::audience::Audience;
use crate::channel::Channels;
use crate::commands::refused;
use crate::facts::damage_seen_by;

pub(crate) fn entity(actor: ActorId) -> wire::EntityId {
    wire::EntityId(actor.0)
}

pub(crate) fn aim(target: Target) -> wire::Aim {
    match target {
        Target::Nothing => wire::Aim::Nothing,
        Target::Actor(actor) => wire::Aim::Entity(entity(actor)),
        Target::Point(point) => wire::Aim::Point(point),
    }
}

/// Maps an enum to the wire's of the same words, so that a word added to one and not the other does not compile.
macro_rules! same_words {
    ($value:expr, $from:ident => $to:ident: $($word:ident)*) => {
        match $value {
            $($from::$word => ledger_wire::$to::$word,)*
        }
    };
}
pub(crate) use same_words;

pub(crate) fn standing(standing: Standing) -> wire::Standing {
    same_words!(standing, Standing => Standing: Waiting Running Won Lost)
}

fn stop_reason(reason: StopReason) -> wire::StopReason {
    same_words!(reason, StopReason => StopReason:
        Interrupted Cancelled Moved Died TargetLost OutOfRange Unaffordable Requires Failed)
}

fn is_secret(catalog: &Catalog, cause: Cause) -> bool {
    matches!(cause, Cause::Effect(effect) if catalog.effects[effect].seen_by != SeenBy::All)
}

fn public_cause(catalog: &Catalog, cause: Cause) -> wire::Cause {
    match cause {
        Cause::Ability(ability) => wire::Cause::Ability(wire::AbilityId(ability.0)),
        Cause::Effect(effect) if !is_secret(catalog, cause) => wire::Cause::Effect(wire::EffectId(effect.0)),
        Cause::Effect(_) | Cause::Other => wire::Cause::Unknown,
    }
}

/// Writes one step's events.
pub(crate) struct Narrator<'a> {
    pub sim: &'a Sim,
    pub channels: &'a mut Channels,
    /// Lent to each hit in turn, so that none allocates.
    pub tags: &'a mut Vec<wire::TagId>,
    pub now: Tick,
    /// How many events everyone has been told.
    pub told: usize,
}

impl Narrator<'_> {
    pub fn tell_all(&mut self) {
        for (tick, event) in &self.sim.output().events {
            if let Event::Hit(hit) = event {
                self.tell_hit(*tick, hit);
            } else if let Some((audience, told)) = self.audience(event).zip(translate(self.sim.catalog(), event)) {
                self.tell(audience, *tick, &told);
            }
            self.mark_urgent(event);
        }
    }

    fn tell(&mut self, audience: Audience, tick: Tick, event: &wire::Event) {
        if let Some(channel) = self.channels.get_mut(audience) {
            event.encode(tick, self.now, &mut channel.events);
            self.told += usize::from(audience == Audience::Everyone);
        }
    }

    fn seeing(&self, seen_by: SeenBy, holder: ActorId) -> Option<Audience> {
        let holder = (seen_by != SeenBy::All).then(|| self.sim.actor(holder)).flatten();
        Audience::of(seen_by, holder.as_ref())
    }

    fn audience(&self, event: &Event) -> Option<Audience> {
        match *event {
            Event::Applied { effect, holder, .. } | Event::Removed { effect, holder, .. } => {
                self.seeing(self.sim.catalog().effects[effect].seen_by, holder)
            }
            Event::Fate { actor, .. } => self.seeing(SeenBy::Owner, actor),
            _ => Some(Audience::Everyone),
        }
    }

    /// Everyone hears of a hit. Its amounts go to those who see the pool that it changed.
    fn tell_hit(&mut self, tick: Tick, hit: &Hit) {
        let catalog = self.sim.catalog();
        let mut told = wire::Hit {
            heal: hit.heal,
            source: hit.source.map(entity),
            target: entity(hit.target),
            cause: public_cause(catalog, hit.cause),
            tags: std::mem::take(self.tags),
            ..Default::default()
        };
        told.tags.clear();
        if !is_secret(catalog, hit.cause) {
            told.tags.extend(hit.tags.iter().map(|tag| wire::TagId(tag.0)));
            told.triggered = hit.triggered;
        }
        let audience = self.seeing(damage_seen_by(catalog), hit.target);
        if audience != Some(Audience::Everyone) {
            told.hidden = true;
            let veiled = wire::Event::Hit(told);
            self.tell(Audience::Everyone, tick, &veiled);
            let wire::Event::Hit(lent) = veiled else { return };
            told = lent;
            told.hidden = false;
        }
        (told.raw, told.amount, told.absorbed, told.landed) = (hit.raw, hit.amount, hit.absorbed, hit.landed);
        let told = wire::Event::Hit(told);
        if audience == Some(Audience::Everyone) {
            self.tell(Audience::Everyone, tick, &told);
        } else if let Some(channel) = audience.and_then(|audience| self.channels.get_mut(audience)) {
            frame::put_amend(&mut channel.amends, self.told - 1, &told, tick, self.now);
        }
        if let wire::Event::Hit(told) = told {
            *self.tags = told.tags;
        }
    }

    /// A player should hear at once of its own casts, and of what hits it.
    fn mark_urgent(&mut self, event: &Event) {
        let concerned = match *event {
            Event::Hit(Hit { target, .. }) => target,
            Event::Started { caster, .. }
            | Event::Pushed { caster, .. }
            | Event::Finished { caster, .. }
            | Event::Stopped { caster, .. } => caster,
            Event::Fate { actor, .. } => actor,
            _ => return,
        };
        if let Some(channel) = self.channels.of_player(concerned) {
            channel.urgent = true;
        }
    }
}

/// None for what is not for clients, and for hits.
fn translate(catalog: &Catalog, event: &Event) -> Option<wire::Event> {
    use wire::Event as Told;
    let used = |ability: ledger_lang::catalog::AbilityId| wire::AbilityId(ability.0);
    Some(match *event {
        Event::Applied { effect, holder, source, stacks, fresh, .. } => {
            let (effect, holder) = (wire::EffectId(effect.0), entity(holder));
            Told::Applied { effect, holder, source: source.map(entity), stacks, fresh }
        }
        Event::Removed { effect, holder, why, by, .. } => {
            let why = same_words!(why, Removal => Removal: Expired Removed Died);
            Told::Removed { effect: wire::EffectId(effect.0), holder: entity(holder), why, by: by.map(entity) }
        }
        Event::Started { ability, caster, target } => {
            Told::Started { ability: used(ability), caster: entity(caster), aim: aim(target) }
        }
        Event::Pushed { ability, caster, by } => Told::Pushed { ability: used(ability), caster: entity(caster), by },
        Event::Finished { ability, caster, target } => {
            Told::Finished { ability: used(ability), caster: entity(caster), aim: aim(target) }
        }
        Event::Stopped { ability, caster, reason, by, ref message } => {
            let (reason, by, message) = (stop_reason(reason), by.map(entity), message.clone());
            Told::Stopped { ability: used(ability), caster: entity(caster), reason, by, message }
        }
        Event::Died { actor, by, cause } => {
            Told::Died { entity: entity(actor), by: by.map(entity), cause: public_cause(catalog, cause) }
        }
        Event::Revived { actor, by } => Told::Revived { entity: entity(actor), by: by.map(entity) },
        Event::Made { actor, archetype, owner } => {
            let archetype = archetype.map(|archetype| wire::ArchetypeId(archetype.0));
            Told::Made { entity: entity(actor), archetype, owner: owner.map(|seat| wire::SeatId(seat.0)) }
        }
        Event::Despawned { actor } => Told::Despawned { entity: entity(actor) },
        Event::Cue { cue, actor, at } => Told::Cue { cue: wire::CueId(cue.0), entity: actor.map(entity), at },
        Event::Fate { actor, number, ability, result } => {
            Told::Fate { entity: entity(actor), number, ability: used(ability), result: result.map_err(refused) }
        }
        Event::Standing(now) => Told::Standing(standing(now)),
        Event::Hit(_) | Event::Fault(_) | Event::Trace(_) => return None,
    })
}
