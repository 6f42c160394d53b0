//! Encodes the simulation's events for the audiences that may see them.

use std::borrow::Cow;

use ledger_lang::catalog::{AbilityId, Ent, SeenBy};
use ledger_lang::reason::StopReason;
use ledger_sim::{ActorId, Cause, Event, Hit, HitSecret, Removal, Sim, Tick};
use ledger_wire::{self as wire, frame};
use smallvec::SmallVec;

use crate::channel::Channels;
use crate::convert::{aim, entity, refused, same_variants, standing, stop_reason};
use crate::secret_modifiers::SecretModifiers;
use crate::view::View;
use crate::visibility::{self, Audience, Topic};

/// Writes one step's events to their channels.
pub(crate) struct EventEncoder<'a> {
    pub sim: &'a Sim,
    pub channels: &'a mut Channels,
    /// A buffer that each hit borrows in turn, so that none allocates.
    pub tags: &'a mut Vec<wire::TagId>,
    pub secret_modifiers: SecretModifiers,
    pub now: Tick,
}

impl EventEncoder<'_> {
    pub fn encode_all(&mut self) {
        for (tick, event) in &self.sim.output().events {
            self.mark_urgent(event);
            let Some(audience) = visibility::audience(self.sim, Topic::Event(event)) else { continue };
            let tags = if let Event::Hit(_) = event { std::mem::take(self.tags) } else { Vec::new() };
            let Some(told) = self.translate(event, audience, tags) else { continue };
            let (sim, now) = (self.sim, self.now);
            self.channels.write_to(
                audience,
                || visibility::subjects_of_event(event)[0],
                |view, channel| {
                    if let Some(told) = as_seen(sim, view, event, &told) {
                        told.encode(*tick, now, &mut channel.events);
                        channel.event_count += 1;
                    }
                },
            );
            if let wire::Event::Hit(hit) = told {
                *self.tags = hit.tags;
            }
            if audience == Audience::Everyone {
                self.amend(*tick, event);
            }
        }
    }

    /// Sends a fuller form of a public event to each audience that may see more of it than the next wider one.
    fn amend(&mut self, tick: Tick, event: &Event) {
        let sim = self.sim;
        let mut audiences = SmallVec::<[Audience; 4]>::new();
        let mut note = |topic: Topic| {
            let narrower =
                visibility::audience(sim, topic).filter(|it| *it != Audience::Everyone && !audiences.contains(it));
            audiences.extend(narrower);
        };
        match *event {
            Event::Hit(ref hit) => {
                note(Topic::HitAmounts(hit));
                hit.secrets.iter().flat_map(topics_of).for_each(note);
            }
            Event::Stopped { ability, caster, reason: StopReason::Unaffordable, .. } => {
                costs_of(sim, ability, caster).for_each(note)
            }
            _ => return,
        }
        // A seat's form must follow its side's, where both go by the seat's channel.
        audiences.sort_unstable();
        for audience in audiences {
            let told = self.translate(event, audience, Vec::new());
            let is_fuller = told != self.translate(event, visibility::wider(sim, audience), Vec::new());
            let Some(told) = told.filter(|_| is_fuller) else { continue };
            for (id, view) in self.channels.by_view(audience, visibility::subjects_of_event(event)[0]) {
                let count = self.channels[Channels::id_of_view(view)].event_count;
                if let Some((told, channel)) =
                    as_seen(sim, Some(&self.channels.views[view]), event, &told).zip(self.channels.get_mut(id))
                {
                    frame::put_amend(&mut channel.amends, count - 1, &told, tick, self.now);
                }
            }
        }
    }

    /// Returns an event with only what these readers may see. A hit's tags are written over `tags`.
    #[inline]
    fn translate(&self, event: &Event, readers: Audience, tags: Vec<wire::TagId>) -> Option<wire::Event> {
        match event {
            Event::Hit(hit) => Some(wire::Event::Hit(self.translate_hit(hit, readers, tags))),
            other => translate(self.sim, other, readers),
        }
    }

    /// What the readers may not see is left out in such a way that the hit looks like one with no secret to it.
    #[inline]
    fn translate_hit(&self, hit: &Hit, readers: Audience, mut tags: Vec<wire::TagId>) -> wire::Hit {
        let may_tell = |topic| visibility::may_tell(self.sim, readers, topic);
        let is_seen = |secret: &HitSecret| topics_of(secret).into_iter().all(may_tell);
        let cause = public_cause(self.sim, hit.cause);
        tags.clear();
        if cause.is_some() {
            let shown = hit.tags.iter().filter(|&tag| {
                let mut givers = hit.secrets.iter().filter(|secret| secret.tag == Some(tag)).peekable();
                givers.peek().is_none() || givers.any(is_seen)
            });
            tags.extend(shown.map(|tag| wire::TagId(tag.0)));
        }
        let unseen = hit.secrets.iter().filter(|secret| !is_seen(secret));
        let absorbed = unseen.fold(hit.absorbed, |absorbed, secret| absorbed.saturating_sub(secret.absorbed));
        let hidden = !may_tell(Topic::HitAmounts(hit));
        let [raw, amount, absorbed, landed] = if hidden {
            [0; 4]
        } else if may_tell(Topic::HitModifiers(hit, self.secret_modifiers)) {
            [hit.raw, hit.amount, absorbed, hit.landed]
        } else {
            [hit.landed.saturating_add(absorbed), hit.landed, absorbed, hit.landed]
        };
        wire::Hit {
            heal: hit.heal,
            source: hit.source.map(entity),
            target: entity(hit.target),
            cause: cause.unwrap_or_default(),
            tags,
            triggered: hit.triggered && cause.is_some(),
            hidden,
            raw,
            amount,
            absorbed,
            landed,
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
            | Event::Awarded { .. }
            | Event::Standing(_)
            | Event::Fault(_)
            | Event::Trace(_) => return,
        };
        if let Some(channel) = self.channels.of_player(concerned) {
            channel.urgent = true;
        }
    }
}

/// Returns an event without the entities that a view does not show, or `None` if it is about one of them.
#[inline]
fn as_seen<'e>(sim: &Sim, view: Option<&View>, event: &Event, told: &'e wire::Event) -> Option<Cow<'e, wire::Event>> {
    let Some(view) = view.filter(|view| !view.is_all_seeing()) else { return Some(Cow::Borrowed(told)) };
    visibility::subjects_of_event(event).into_iter().flatten().all(|actor| view.may_name(sim, actor)).then_some(())?;
    let other = match *event {
        Event::Hit(Hit { source, .. }) | Event::Applied { source, .. } => source,
        Event::Removed { by, .. } | Event::Stopped { by, .. } | Event::Died { by, .. } | Event::Revived { by, .. } => {
            by
        }
        Event::Started { target, .. } | Event::Finished { target, .. } => target.actor(),
        _ => None,
    };
    if other.is_none_or(|other| view.may_name(sim, other)) {
        return Some(Cow::Borrowed(told));
    }
    let mut masked = told.clone();
    match &mut masked {
        wire::Event::Hit(wire::Hit { source: other, .. })
        | wire::Event::Applied { source: other, .. }
        | wire::Event::Removed { by: other, .. }
        | wire::Event::Stopped { by: other, .. }
        | wire::Event::Died { by: other, .. }
        | wire::Event::Revived { by: other, .. } => *other = None,
        wire::Event::Started { aim, .. } | wire::Event::Finished { aim, .. } => *aim = wire::Aim::Nothing,
        _ => {}
    }
    Some(Cow::Owned(masked))
}

fn topics_of(secret: &HitSecret) -> [Topic<'static>; 2] {
    secret.seen_by.map(|(seen_by, holder)| Topic::Held(seen_by, holder))
}

/// The pools that an ability is paid from. An event does not say who else paid, so only public pools of theirs count as seen.
fn costs_of(sim: &Sim, ability: AbilityId, caster: ActorId) -> impl Iterator<Item = Topic<'static>> {
    let catalog = sim.catalog();
    catalog.abilities[ability].costs.iter().map(move |cost| {
        let seen_by = catalog.pools[cost.pool].seen_by;
        let is_known = seen_by == SeenBy::All || matches!(cost.payer, Ent::Holder);
        Topic::Held(if is_known { seen_by } else { SeenBy::None }, caster)
    })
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
fn translate(sim: &Sim, event: &Event, readers: Audience) -> Option<wire::Event> {
    let ability_id = |ability: AbilityId| wire::AbilityId(ability.0);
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
            let is_secret = reason == StopReason::Unaffordable
                && !costs_of(sim, ability, caster).all(|pool| visibility::may_tell(sim, readers, pool));
            let reason = if is_secret { StopReason::Failed } else { reason };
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
        Event::Cue { cue, actor, at, .. } => {
            wire::Event::Cue { cue: wire::CueId(cue.0), entity: actor.map(entity), at }
        }
        Event::Fate { actor, number, ability, result } => wire::Event::Fate {
            entity: entity(actor),
            number,
            ability: ability_id(ability),
            result: result.map_err(refused),
        },
        Event::Standing(now) => wire::Event::Standing(standing(now)),
        Event::Hit(_) | Event::Awarded { .. } | Event::Fault(_) | Event::Trace(_) => return None,
    })
}
