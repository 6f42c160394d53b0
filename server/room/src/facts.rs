//! Reads the World as facts, each with its audience. Nothing here remembers what was sent.

use std::collections::BTreeSet;

use ledger_lang::Catalog;
use ledger_lang::catalog::{AbilityId, Id, SeenBy, Stacking};
use ledger_sim::{ActorId, ActorView, CooldownKey, Micros, Phase, SeatId, Sim};
use ledger_wire::fact::{Key, Layout, kind};
use ledger_wire::{self as wire};

use crate::audience::Audience;
use crate::events::{aim, entity, standing};
use crate::fact_list::{Fact, FactList};
use crate::seating::Presence;

/// The facts of one kind about one subject, which are read and compared together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Group {
    pub kind: u8,
    pub subject: u64,
}

impl Group {
    pub const ROOM: Self = Self { kind: kind::ROOM, subject: 0 };
    pub const NAMED: Self = Self { kind: kind::NAMED, subject: 0 };
    pub const MISSILES: Self = Self { kind: kind::MISSILE, subject: 0 };

    pub fn of_seat(seat: SeatId) -> impl Iterator<Item = Self> {
        (kind::SEAT..=kind::METER).map(move |kind| Self { kind, subject: seat.0.into() })
    }

    pub fn of_actor(actor: ActorId) -> impl Iterator<Item = Self> {
        (kind::ENTITY..=kind::ROW).map(move |kind| Self { kind, subject: actor.0 })
    }

    /// Those that are not an entity's.
    fn of_room(sim: &Sim) -> impl Iterator<Item = Self> {
        let seats = (0..sim.seats().len() as u32).map(SeatId).flat_map(Self::of_seat);
        [Self::ROOM, Self::NAMED, Self::MISSILES].into_iter().chain(seats)
    }

    pub fn all(sim: &Sim) -> impl Iterator<Item = Self> {
        Self::of_room(sim).chain(sim.actors().flat_map(|actor| Self::of_actor(actor.id())))
    }

    pub fn key(self, fact: &Fact) -> Key {
        Key { kind: self.kind, subject: self.subject, item: fact.item, slot: fact.slot }
    }
}

/// All that facts are read from.
#[derive(Clone, Copy)]
pub(crate) struct Truth<'a> {
    pub sim: &'a Sim,
    pub pace: Micros,
    pub presences: &'a [Presence],
    pub stand_ins: &'a BTreeSet<SeatId>,
}

/// What a group is read into. It is kept between reads, so that none allocates.
#[derive(Debug, Default)]
pub(crate) struct Sink {
    pub facts: FactList,
    abilities: Vec<AbilityId>,
}

impl Sink {
    #[inline]
    fn public(&mut self, item: u64, fact: impl Layout) {
        self.facts.put(Some(Audience::Everyone), item, || fact.to_fields());
    }
}

impl Truth<'_> {
    /// Replaces the sink's facts with a group's, in [`Fact::order`].
    pub fn read(&self, group: Group, sink: &mut Sink) {
        sink.facts.clear();
        match group.kind {
            ..kind::SEAT => self.read_room(group.kind, sink),
            kind::SEAT..kind::ENTITY => self.read_seat(group, sink),
            _ => {
                if let Some(actor) = self.sim.actor(ActorId(group.subject)) {
                    self.read_actor(group.kind, &actor, sink);
                }
            }
        }
        sink.facts.number();
    }

    /// Reads every group in turn, and finds each entity only once.
    pub fn read_all(&self, sink: &mut Sink, mut visit: impl FnMut(Group, &FactList)) {
        for group in Group::of_room(self.sim) {
            self.read(group, sink);
            visit(group, &sink.facts);
        }
        for actor in self.sim.actors() {
            for group in Group::of_actor(actor.id()) {
                sink.facts.clear();
                self.read_actor(group.kind, &actor, sink);
                sink.facts.number();
                visit(group, &sink.facts);
            }
        }
    }

    fn read_room(&self, kind: u8, sink: &mut Sink) {
        let fight = self.sim.fight();
        match kind {
            kind::ROOM => {
                let fight = fight.map(|fight| wire::Fight {
                    attempt: fight.attempt,
                    standing: standing(fight.standing),
                    since: fight.since,
                    started: fight.started,
                    ..Default::default()
                });
                sink.public(0, wire::RoomState { pace: self.pace, fight, ..Default::default() });
            }
            kind::NAMED => {
                let Some(fight) = fight else { return };
                let focus = &self.sim.catalog().encounters[fight.encounter].focus;
                for (line, actor) in (0..).zip(&fight.named).filter_map(|(line, actor)| Some((line, (*actor)?))) {
                    let rank = focus.iter().position(|&named| named == line).map(|rank| rank as u32);
                    sink.public(line.into(), wire::Named { entity: entity(actor), focus: rank, ..Default::default() });
                }
            }
            _ => {
                for missile in self.sim.missiles() {
                    let fact = wire::Missile {
                        ability: wire::AbilityId(missile.cast.ability.0),
                        aim: aim(missile.cast.target),
                        from: missile.from,
                        launched: missile.launched,
                        lands: missile.lands,
                        ..Default::default()
                    };
                    sink.public(missile.caster.0, fact);
                }
            }
        }
    }

    fn read_seat(&self, group: Group, sink: &mut Sink) {
        let at = group.subject as usize;
        let Some(seat) = self.sim.seats().get(at) else { return };
        match (group.kind, &seat.player) {
            (kind::SEAT, _) => {
                let fact = wire::Seat {
                    role: seat.role.map(|role| wire::RoleId(role.0)),
                    archetype: wire::ArchetypeId(seat.archetype.0),
                    side: seat.side,
                    entity: seat.actor.map(entity),
                    ..Default::default()
                };
                sink.public(0, fact);
            }
            (kind::PLAYER, Some(name)) => {
                let connected = matches!(self.presences.get(at), Some(Presence::Connected(_)));
                let stand_in = connected && self.stand_ins.contains(&SeatId(at as u32));
                sink.facts.put(Some(Audience::Everyone), 0u64, || wire::Player::fields(name, connected, stand_in));
            }
            (kind::METER, _) => {
                let mut meter = wire::Meter { deaths: seat.meter.deaths, ..Default::default() };
                if damage_seen_by(self.sim.catalog()) == SeenBy::All {
                    (meter.damage, meter.healing, meter.taken) =
                        (seat.meter.damage, seat.meter.healing, seat.meter.taken);
                }
                sink.public(0, meter);
            }
            _ => {}
        }
    }

    fn read_actor(&self, kind: u8, actor: &ActorView, sink: &mut Sink) {
        let catalog = self.sim.catalog();
        let seen = |seen_by| Audience::of(seen_by, Some(actor));
        match kind {
            kind::ENTITY => sink.public(0, identity(actor)),
            kind::STAT => {
                for (id, stat) in catalog.stats.iter() {
                    let value = actor.stat(id);
                    if value != 0 || stat.seen_by != SeenBy::All {
                        sink.facts.put(seen(stat.seen_by), id.0, || value.to_fields());
                    }
                }
            }
            kind::POOL => {
                for state in actor.pools() {
                    let audience = seen(catalog.pools[state.pool].seen_by);
                    sink.facts.put(audience, state.pool.0, || pool(state, catalog.rate).to_fields());
                }
            }
            kind::LINK => {
                for (id, other) in catalog.links.iter().filter_map(|(id, _)| Some((id, actor.link(id)?))) {
                    sink.public(id.0.into(), other.0 as i64);
                }
            }
            kind::EFFECT => {
                for instance in actor.effects() {
                    let audience = seen(catalog.effects[instance.effect].seen_by);
                    sink.facts.put(audience, effect_item(catalog, instance), || effect(instance).to_fields());
                }
            }
            kind::CAST => actor.cast().into_iter().for_each(|running| sink.public(0, cast(running))),
            kind::PLAN => self.read_plans(actor, sink),
            kind::CARDS => read_cards(catalog, actor, sink),
            kind::MOTION => sink.public(0, motion(actor.motion())),
            kind::ROW => {
                for &((table, other), value) in actor.rows() {
                    let item = other.0 * catalog.tables.len() as u64 + u64::from(table.0);
                    sink.facts.put(seen(catalog.tables[table].seen_by), item, || value.to_fields());
                }
            }
            _ => read_owners(kind, actor, sink),
        }
    }

    /// Allies get every entry, and each other player as many as its foresight reaches.
    fn read_plans(&self, actor: &ActorView, sink: &mut Sink) {
        let allies = Audience::of(SeenBy::Allies, Some(actor));
        for entry in actor.timeline() {
            let mut whole = glimpse(entry);
            (whole.leeway, whole.from_hand) = (entry.shortest.map(|least| (least, entry.full)), entry.from_hand);
            sink.facts.put(allies, 0u64, || whole.to_fields());
        }
        if actor.timeline().is_empty() || self.sim.catalog().foresight.is_none() {
            return;
        }
        for (id, seat) in (0..).map(SeatId).zip(self.sim.seats()).filter(|(_, seat)| seat.player.is_some()) {
            let Some(viewer) = seat.actor.and_then(|viewer| self.sim.actor(viewer)) else { continue };
            if !allies.is_some_and(|allies| allies.includes(id, viewer.side())) {
                for entry in viewer.foresees(actor) {
                    sink.facts.put(Some(Audience::Seat(id)), 0u64, || glimpse(entry).to_fields());
                }
            }
        }
    }
}

pub(crate) fn damage_seen_by(catalog: &Catalog) -> SeenBy {
    catalog.damage.map_or(SeenBy::All, |pool| catalog.pools[pool].seen_by)
}

/// What only an entity's owner is told, whatever the catalog says.
fn read_owners(kind: u8, actor: &ActorView, sink: &mut Sink) {
    let owner = Audience::of(SeenBy::Owner, Some(actor));
    match kind {
        _ if owner.is_none() => {}
        kind::GRANT => {
            sink.abilities.clear();
            for ability in actor.grants_with_repeats() {
                if let Err(at) = sink.abilities.binary_search(&ability) {
                    let rank = sink.abilities.len() as i64;
                    sink.abilities.insert(at, ability);
                    sink.facts.put(owner, ability.0, || rank.to_fields());
                }
            }
        }
        kind::COOLDOWN => {
            for charges in actor.cooldowns() {
                let key = match charges.key {
                    CooldownKey::Ability(ability) => wire::CooldownKey::Ability(wire::AbilityId(ability.0)),
                    CooldownKey::Group(group) => wire::CooldownKey::Group(wire::GroupId(group.0)),
                };
                for &returns in &charges.returns {
                    let charge = wire::Charge { began: charges.began, returns, ..Default::default() };
                    sink.facts.put(owner, key.item(), || charge.to_fields());
                }
            }
        }
        _ => {
            for prompt in actor.prompts() {
                let question = wire::QuestionId(prompt.question.0);
                let fact = wire::Prompt {
                    question,
                    low: prompt.low,
                    high: prompt.high,
                    due: prompt.due,
                    ..Default::default()
                };
                sink.facts.put(owner, 0u64, || fact.to_fields());
            }
        }
    }
}

fn read_cards(catalog: &Catalog, actor: &ActorView, sink: &mut Sink) {
    for (pile, guarded) in catalog.piles.iter() {
        let Some(audience) = Audience::of(guarded.seen_by, Some(actor)) else { continue };
        actor.pile_into(pile, &mut sink.abilities);
        for copies in sink.abilities.chunk_by(PartialEq::eq) {
            let (card, count) = (wire::AbilityId(copies[0].0), copies.len() as u32);
            let item = card.index() * catalog.piles.len() + pile.index();
            let cards = wire::Cards { pile: wire::PileId(pile.0), card, count, ..Default::default() };
            sink.facts.put(Some(audience), item as u64, || cards.to_fields());
        }
    }
}

fn identity(actor: &ActorView) -> wire::Identity {
    wire::Identity {
        archetype: actor.archetype().map(|archetype| wire::ArchetypeId(archetype.0)),
        owner: actor.owner().map(|seat| wire::SeatId(seat.0)),
        dead: actor.is_dead(),
        controlled: actor.is_controlled(),
        ..Default::default()
    }
}

fn pool(state: &ledger_sim::PoolState, rate: u32) -> wire::PoolLine {
    wire::PoolLine {
        value: state.scaled / i64::from(rate),
        remainder: state.scaled % i64::from(rate),
        since: if state.regen == 0 { 0 } else { state.since },
        regen: state.regen,
        max: state.max,
        ..Default::default()
    }
}

/// Instances that may be many are told apart by their source, so that one's end does not renumber the rest.
fn effect_item(catalog: &Catalog, instance: &ledger_sim::Instance) -> u64 {
    let effect = &catalog.effects[instance.effect];
    let source = instance.source.filter(|_| effect.per_source || matches!(effect.stacking, Stacking::Separate));
    source.map_or(0, |source| source.0) * catalog.effects.len() as u64 + u64::from(instance.effect.0)
}

fn effect(instance: &ledger_sim::Instance) -> wire::Effect {
    wire::Effect {
        effect: wire::EffectId(instance.effect.0),
        source: instance.source.map(entity),
        stacks: instance.stacks,
        began: instance.began,
        applied: instance.applied,
        ends: instance.ends,
        ..Default::default()
    }
}

fn cast(running: &ledger_sim::Casting) -> wire::Cast {
    wire::Cast {
        ability: wire::AbilityId(running.ability.0),
        aim: aim(running.target),
        channelling: running.phase == Phase::Channel,
        elapsed: running.elapsed,
        since: running.since,
        clock: running.clock,
        length: running.length,
        then: running.channel.filter(|_| running.phase == Phase::Windup).unwrap_or(0),
        leeway: running.shortest.map(|least| (least, running.full_windup)),
        ..Default::default()
    }
}

/// What foresight shows of an entry.
fn glimpse(entry: &ledger_sim::Entry) -> wire::Plan {
    wire::Plan {
        ability: wire::AbilityId(entry.order.ability.0),
        aim: aim(entry.order.aim),
        length: entry.length,
        ..Default::default()
    }
}

fn motion(motion: &ledger_sim::Motion) -> wire::Motion {
    let mut fact = wire::Motion { to: motion.to, facing: motion.facing, ..Default::default() };
    if motion.until > motion.since {
        (fact.from, fact.since, fact.velocity, fact.until) = (motion.from, motion.since, motion.velocity, motion.until);
    }
    fact
}
