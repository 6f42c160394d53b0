//! Decides who may see what. Every fact and every event gets its audience from [`audience`], so that one function
//! governs snapshots, frames, events and hashes. What is for everyone goes only to the views that show its subjects.

use ledger_lang::Catalog;
use ledger_lang::catalog::{EffectId, PileId, PoolId, SeenBy, StatId, TableId};
use ledger_sim::{ActorId, ActorView, Cause, Event, Hit, SeatId, Sim};
use ledger_wire::fact::{RoomKind, Scope};

use crate::facts::{Fact, FactList, Group};
use crate::secret_modifiers::SecretModifiers;

/// A set of clients that is sent the same bytes. A client belongs to everyone, to at most one side and to at most
/// one seat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Audience {
    Everyone,
    Side(ActorId),
    Seat(SeatId),
}

impl Audience {
    pub fn scope(self) -> Scope {
        match self {
            Self::Everyone => Scope::Everyone,
            Self::Side(_) => Scope::Side,
            Self::Seat(_) => Scope::Seat,
        }
    }
}

/// Something that clients may be told: a fact, an event, or fields of one that fewer clients may see than the rest.
#[derive(Clone, Copy)]
pub(crate) enum Topic<'a> {
    /// The pace, the doors and the state of the fight.
    Room,
    Named,
    Missile,
    Seat,
    Player,
    Meter,
    /// The damage, healing and taken fields of a meter.
    MeterAmounts,
    Actor(&'a ActorView<'a>, ActorTopic<'a>),
    Event(&'a Event),
    /// The four amounts of a hit.
    HitAmounts(&'a Hit),
    /// How a hit's size changed on its way: its `raw` and its `amount`, as against what was absorbed and what landed.
    HitModifiers(&'a Hit, SecretModifiers),
    /// A field that tells of something with this `seen by` and this holder.
    Held(SeenBy, ActorId),
    /// What caused a hit or a death. A hit's tags and its `triggered` flag would reveal it, so they go with it.
    Cause(Cause),
}

/// A part of one actor's state.
#[derive(Clone, Copy)]
pub(crate) enum ActorTopic<'a> {
    Identity,
    Stat(StatId),
    Pool(PoolId),
    Link,
    Effect(EffectId),
    /// What it may use, and the figures that those abilities have for it.
    Grants,
    Cast,
    Cooldowns,
    Plans,
    /// The plans that come within the foresight of the actor in this seat.
    ForeseenPlans(SeatId, &'a ActorView<'a>),
    Pile(PileId),
    Prompts,
    Motion,
    Row(TableId),
}

/// Returns who may be told of a topic, or `None` if nobody may.
// Each caller names one variant, so inlining leaves only that arm.
#[inline(always)]
pub(crate) fn audience(sim: &Sim, topic: Topic) -> Option<Audience> {
    const EVERYONE: Option<Audience> = Some(Audience::Everyone);
    let catalog = sim.catalog();
    match topic {
        Topic::Room | Topic::Named | Topic::Missile | Topic::Seat | Topic::Player | Topic::Meter => EVERYONE,
        // A meter adds up hits on many holders, so it has no narrower audience.
        Topic::MeterAmounts => for_holder(damage_seen_by(catalog), None),
        Topic::Actor(actor, topic) => {
            let seen_by = match topic {
                ActorTopic::Identity | ActorTopic::Link | ActorTopic::Cast | ActorTopic::Motion => SeenBy::All,
                ActorTopic::Grants | ActorTopic::Cooldowns | ActorTopic::Prompts => SeenBy::Owner,
                ActorTopic::Stat(stat) => catalog.stats[stat].seen_by,
                ActorTopic::Pool(pool) => catalog.pools[pool].seen_by,
                ActorTopic::Effect(effect) => catalog.effects[effect].seen_by,
                ActorTopic::Pile(pile) => catalog.piles[pile].seen_by,
                ActorTopic::Row(table) => catalog.tables[table].seen_by,
                ActorTopic::Plans => SeenBy::Allies,
                ActorTopic::ForeseenPlans(seat, viewer) => {
                    let allies = for_holder(SeenBy::Allies, Some(actor));
                    let has_them_all = allies.is_some_and(|allies| includes(allies, seat, viewer));
                    return (!has_them_all).then_some(Audience::Seat(seat));
                }
            };
            for_holder(seen_by, Some(actor))
        }
        Topic::Event(event) => match *event {
            Event::Hit(_)
            | Event::Started { .. }
            | Event::Pushed { .. }
            | Event::Finished { .. }
            | Event::Stopped { .. }
            | Event::Died { .. }
            | Event::Revived { .. }
            | Event::Made { .. }
            | Event::Despawned { .. }
            | Event::Cue { .. }
            | Event::Standing(_) => EVERYONE,
            Event::Applied { effect, holder, .. } | Event::Removed { effect, holder, .. } => {
                for_holder_id(sim, catalog.effects[effect].seen_by, holder)
            }
            Event::Fate { actor, .. } => for_holder_id(sim, SeenBy::Owner, actor),
            Event::Awarded { .. } | Event::Fault(_) | Event::Trace(_) => None,
        },
        Topic::HitAmounts(hit) => for_holder_id(sim, damage_seen_by(catalog), hit.target),
        Topic::HitModifiers(hit, secret) => match if hit.heal { secret.healing } else { secret.damage } {
            true => None,
            // What did not land would give away the figures of a secret cause.
            false => for_cause(catalog, hit.cause),
        },
        Topic::Held(seen_by, holder) => for_holder_id(sim, seen_by, holder),
        Topic::Cause(cause) => for_cause(catalog, cause),
    }
}

/// The entities that a client must see to be told of something.
pub(crate) type Subjects = [Option<ActorId>; 3];

/// The field of a Missile that names the entity that it was launched from.
pub(crate) const MISSILE_ORIGIN: usize = 10;

#[inline]
pub(crate) fn subjects_of_fact(group: Group, list: &FactList, fact: &Fact) -> Subjects {
    match group {
        Group::Actor(_, actor) => [Some(actor), None, None],
        // Its start tells where its caster or its origin is, and its time of flight how far off its target.
        Group::Room(RoomKind::Missile) => {
            let named = |field: usize| fact.fields.get(field).filter(|&&id| id > 0).map(|&id| ActorId(id as u64));
            [Some(ActorId(fact.item)), named(1), named(MISSILE_ORIGIN)]
        }
        Group::Room(_) | Group::Seat(..) => [list.owner, None, None],
    }
}

#[inline]
pub(crate) fn subjects_of_event(event: &Event) -> Subjects {
    match *event {
        Event::Hit(Hit { target: actor, .. })
        | Event::Applied { holder: actor, .. }
        | Event::Removed { holder: actor, .. }
        | Event::Started { caster: actor, .. }
        | Event::Pushed { caster: actor, .. }
        | Event::Finished { caster: actor, .. }
        | Event::Stopped { caster: actor, .. }
        | Event::Died { actor, .. }
        | Event::Revived { actor, .. }
        | Event::Made { actor, .. }
        | Event::Despawned { actor }
        | Event::Fate { actor, .. }
        | Event::Awarded { actor, .. } => [Some(actor), None, None],
        Event::Cue { actor, at_actor, .. } => [actor, at_actor, None],
        Event::Standing(_) | Event::Fault(_) | Event::Trace(_) => [None; 3],
    }
}

#[inline]
fn for_cause(catalog: &Catalog, cause: Cause) -> Option<Audience> {
    match cause {
        Cause::Ability(_) | Cause::Other => Some(Audience::Everyone),
        // An event does not say whose effect it was.
        Cause::Effect(effect) => for_holder(catalog.effects[effect].seen_by, None),
    }
}

/// Whether every one of these readers may be told of a topic.
#[inline(always)]
pub(crate) fn may_tell(sim: &Sim, readers: Audience, topic: Topic) -> bool {
    audience(sim, topic)
        .is_some_and(|told| told == Audience::Everyone || told == readers || told == wider(sim, readers))
}

/// Returns the next larger audience that holds all of this one.
pub(crate) fn wider(sim: &Sim, audience: Audience) -> Audience {
    let Audience::Seat(seat) = audience else { return Audience::Everyone };
    let side = || sim.actor(sim.seats().get(seat.0 as usize)?.actor?)?.side();
    side().map_or(Audience::Everyone, Audience::Side)
}

/// Whether everyone may be told of a topic.
#[inline(always)]
pub(crate) fn is_public(sim: &Sim, topic: Topic) -> bool {
    audience(sim, topic) == Some(Audience::Everyone)
}

/// Resolves a `seen by` for one holder. With no holder, as when it has despawned, only what is public is told.
#[inline]
fn for_holder(seen_by: SeenBy, holder: Option<&ActorView>) -> Option<Audience> {
    let owner = || holder?.owner().map(Audience::Seat);
    match seen_by {
        SeenBy::All => Some(Audience::Everyone),
        SeenBy::Allies => holder?.side().map(Audience::Side).or_else(owner),
        SeenBy::Owner => owner(),
        SeenBy::None => None,
    }
}

/// Looks the holder up only if the answer depends on it.
fn for_holder_id(sim: &Sim, seen_by: SeenBy, holder: ActorId) -> Option<Audience> {
    let holder = (seen_by != SeenBy::All).then(|| sim.actor(holder)).flatten();
    for_holder(seen_by, holder.as_ref())
}

/// Whether the player who has this seat and this actor belongs to an audience.
fn includes(audience: Audience, seat: SeatId, actor: &ActorView) -> bool {
    match audience {
        Audience::Everyone => true,
        Audience::Side(side) => actor.side() == Some(side),
        Audience::Seat(only) => only == seat,
    }
}

fn damage_seen_by(catalog: &Catalog) -> SeenBy {
    catalog.damage.map_or(SeenBy::All, |pool| catalog.pools[pool].seen_by)
}
