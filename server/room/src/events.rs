//! Encodes the simulation's events for the audiences that may see them.

use ledger_sim::{Cause, Event, Hit, Removal, Sim, Tick};
use ledger_wire::{self as wire, frame};

use crate::channel::Channels;
use crate::convert::{aim, entity, refused, same_variants, standing, stop_reason};
use crate::visibility::{self, Audience, Topic};

/// Writes one step's events to their channels.
pub(crate) struct EventEncoder<'a> {
    pub sim: &'a Sim,
    pub channels: &'a mut Channels,
    /// A buffer that each hit borrows in turn, so that none allocates.
    pub tags: &'a mut Vec<wire::TagId>,
    pub now: Tick,
    /// How many events have been written for everyone. An amendment names its event by this count.
    pub public_events: usize,
}

impl EventEncoder<'_> {
    pub fn encode_all(&mut self) {
        for (tick, event) in &self.sim.output().events {
            self.mark_urgent(event);
            let Some(audience) = visibility::audience(self.sim, Topic::Event(event)) else { continue };
            if let Event::Hit(hit) = event {
                self.write_hit(audience, *tick, hit);
            } else if let Some(event) = translate(self.sim, event) {
                self.write(audience, *tick, &event);
            }
        }
    }

    fn write(&mut self, audience: Audience, tick: Tick, event: &wire::Event) {
        if let Some(channel) = self.channels.get_mut(audience) {
            event.encode(tick, self.now, &mut channel.events);
            self.public_events += usize::from(audience == Audience::Everyone);
        }
    }

    /// If fewer clients may see a hit's amounts than the hit, it goes out without them, and those clients also get
    /// an amendment that has them.
    fn write_hit(&mut self, audience: Audience, tick: Tick, hit: &Hit) {
        let amounts_audience = visibility::audience(self.sim, Topic::HitAmounts(hit));
        if amounts_audience == Some(audience) {
            return self.with_hit(hit, true, |encoder, event| encoder.write(audience, tick, event));
        }
        debug_assert_eq!(audience, Audience::Everyone, "only a public event has one position for every client");
        let position = self.public_events;
        self.with_hit(hit, false, |encoder, event| encoder.write(audience, tick, event));
        self.with_hit(hit, true, |encoder, event| {
            if let Some(channel) = amounts_audience.and_then(|audience| encoder.channels.get_mut(audience)) {
                frame::put_amend(&mut channel.amends, position, event, tick, encoder.now);
            }
        });
    }

    /// Passes `write` the wire's form of a hit, and then takes the tags' buffer back.
    #[inline]
    fn with_hit(&mut self, hit: &Hit, has_amounts: bool, write: impl FnOnce(&mut Self, &wire::Event)) {
        let cause = public_cause(self.sim, hit.cause);
        let mut tags = std::mem::take(self.tags);
        tags.clear();
        if cause.is_some() {
            tags.extend(hit.tags.iter().map(|tag| wire::TagId(tag.0)));
        }
        let shown = |amount| if has_amounts { amount } else { 0 };
        let event = wire::Event::Hit(wire::Hit {
            heal: hit.heal,
            source: hit.source.map(entity),
            target: entity(hit.target),
            cause: cause.unwrap_or_default(),
            tags,
            triggered: hit.triggered && cause.is_some(),
            hidden: !has_amounts,
            raw: shown(hit.raw),
            amount: shown(hit.amount),
            absorbed: shown(hit.absorbed),
            landed: shown(hit.landed),
        });
        write(self, &event);
        if let wire::Event::Hit(hit) = event {
            *self.tags = hit.tags;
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
            Event::Applied { .. }
            | Event::Removed { .. }
            | Event::Died { .. }
            | Event::Revived { .. }
            | Event::Made { .. }
            | Event::Despawned { .. }
            | Event::Cue { .. }
            | Event::Standing(_)
            | Event::Fault(_)
            | Event::Trace(_) => return,
        };
        if let Some(channel) = self.channels.of_player(concerned) {
            channel.urgent = true;
        }
    }
}

/// Returns `None` if the cause is a secret.
fn public_cause(sim: &Sim, cause: Cause) -> Option<wire::Cause> {
    visibility::is_public(sim, Topic::Cause(cause)).then_some(match cause {
        Cause::Ability(ability) => wire::Cause::Ability(wire::AbilityId(ability.0)),
        Cause::Effect(effect) => wire::Cause::Effect(wire::EffectId(effect.0)),
        Cause::Other => wire::Cause::Unknown,
    })
}

/// Returns `None` for hits, which are encoded apart, and for events that have no form on the wire.
fn translate(sim: &Sim, event: &Event) -> Option<wire::Event> {
    let ability_id = |ability: ledger_lang::catalog::AbilityId| wire::AbilityId(ability.0);
    Some(match *event {
        Event::Applied { effect, holder, source, stacks, fresh, .. } => {
            let (effect, holder) = (wire::EffectId(effect.0), entity(holder));
            wire::Event::Applied { effect, holder, source: source.map(entity), stacks, fresh }
        }
        Event::Removed { effect, holder, why, by, .. } => {
            let why = same_variants!(why, Removal => Removal: Expired Removed Died);
            wire::Event::Removed { effect: wire::EffectId(effect.0), holder: entity(holder), why, by: by.map(entity) }
        }
        Event::Started { ability, caster, target } => {
            wire::Event::Started { ability: ability_id(ability), caster: entity(caster), aim: aim(target) }
        }
        Event::Pushed { ability, caster, by } => {
            wire::Event::Pushed { ability: ability_id(ability), caster: entity(caster), by }
        }
        Event::Finished { ability, caster, target } => {
            wire::Event::Finished { ability: ability_id(ability), caster: entity(caster), aim: aim(target) }
        }
        Event::Stopped { ability, caster, reason, by, ref message } => {
            let (reason, by, message) = (stop_reason(reason), by.map(entity), message.clone());
            wire::Event::Stopped { ability: ability_id(ability), caster: entity(caster), reason, by, message }
        }
        Event::Died { actor, by, cause } => wire::Event::Died {
            entity: entity(actor),
            by: by.map(entity),
            cause: public_cause(sim, cause).unwrap_or_default(),
        },
        Event::Revived { actor, by } => wire::Event::Revived { entity: entity(actor), by: by.map(entity) },
        Event::Made { actor, archetype, owner } => {
            let archetype = archetype.map(|archetype| wire::ArchetypeId(archetype.0));
            wire::Event::Made { entity: entity(actor), archetype, owner: owner.map(|seat| wire::SeatId(seat.0)) }
        }
        Event::Despawned { actor } => wire::Event::Despawned { entity: entity(actor) },
        Event::Cue { cue, actor, at } => wire::Event::Cue { cue: wire::CueId(cue.0), entity: actor.map(entity), at },
        Event::Fate { actor, number, ability, result } => wire::Event::Fate {
            entity: entity(actor),
            number,
            ability: ability_id(ability),
            result: result.map_err(refused),
        },
        Event::Standing(now) => wire::Event::Standing(standing(now)),
        Event::Hit(_) | Event::Fault(_) | Event::Trace(_) => return None,
    })
}
