//! The facts about one actor.

use ledger_lang::Catalog;
use ledger_lang::catalog::{AbilityId, Id, SeenBy, Stacking};
use ledger_sim::{ActorView, CooldownKey, Phase, SeatId, Sim};
use ledger_wire as wire;
use ledger_wire::fact::{ActorKind, Layout};

use super::figures;
use super::list::FactList;
use crate::convert::{aim, entity};
use crate::visibility::{ActorTopic, Topic};

/// `abilities` is scratch space.
pub(super) fn read(
    sim: &Sim,
    kind: ActorKind,
    actor: &ActorView,
    facts: &mut FactList,
    abilities: &mut Vec<AbilityId>,
) {
    let catalog = sim.catalog();
    let its = |topic| Topic::Actor(actor, topic);
    match kind {
        ActorKind::Entity => facts.put(sim, its(ActorTopic::Identity), 0, || identity(actor).to_fields()),
        ActorKind::Stat => {
            for (id, stat) in catalog.stats.iter() {
                let value = actor.stat(id);
                // A client reads a public stat that has no fact as 0.
                if value != 0 || stat.seen_by != SeenBy::All {
                    facts.put(sim, its(ActorTopic::Stat(id)), id.0.into(), || value.to_fields());
                }
            }
        }
        ActorKind::Pool => {
            for state in actor.pools() {
                let topic = its(ActorTopic::Pool(state.pool));
                facts.put(sim, topic, state.pool.0.into(), || pool(state, catalog.rate).to_fields());
            }
        }
        ActorKind::Link => {
            for (id, other) in catalog.links.iter().filter_map(|(id, _)| Some((id, actor.link(id)?))) {
                facts.put(sim, its(ActorTopic::Link), id.0.into(), || (other.0 as i64).to_fields());
            }
        }
        ActorKind::Effect => {
            for instance in actor.effects() {
                let topic = its(ActorTopic::Effect(instance.effect));
                facts.put(sim, topic, effect_item(catalog, instance), || effect(instance).to_fields());
            }
        }
        ActorKind::Grant => read_grants(sim, actor, facts, abilities),
        ActorKind::Figure => figures::read(sim, actor, facts, abilities),
        ActorKind::Cast => {
            if let Some(running) = actor.cast() {
                facts.put(sim, its(ActorTopic::Cast), 0, || cast(running).to_fields());
            }
        }
        ActorKind::Cooldown => read_cooldowns(sim, actor, facts),
        ActorKind::Plan => read_plans(sim, actor, facts),
        ActorKind::Cards => read_cards(sim, actor, facts, abilities),
        ActorKind::Prompt => {
            for prompt in actor.prompts() {
                let question = wire::QuestionId(prompt.question.0);
                let fact = wire::Prompt { question, low: prompt.low, high: prompt.high, due: prompt.due };
                facts.put(sim, its(ActorTopic::Prompts), 0, || fact.to_fields());
            }
        }
        ActorKind::Motion => facts.put(sim, its(ActorTopic::Motion), 0, || motion(actor.motion()).to_fields()),
        ActorKind::Row => {
            for &((table, other), value) in actor.rows() {
                let item = other.0 * catalog.tables.len() as u64 + u64::from(table.0);
                facts.put(sim, its(ActorTopic::Row(table)), item, || value.to_fields());
            }
        }
    }
}

fn read_grants(sim: &Sim, actor: &ActorView, facts: &mut FactList, seen: &mut Vec<AbilityId>) {
    let Some(mut facts) = facts.on(sim, Topic::Actor(actor, ActorTopic::Grants)) else { return };
    seen.clear();
    // The owner must know what it can use, but the order must not show which effect lent it. So what only an unseen
    // effect lends comes last, in the catalog's order.
    let effects = &sim.catalog().effects;
    let lent_by = |is_seen: bool| {
        let lenders = actor.effects().iter().map(|held| &effects[held.effect]);
        lenders
            .filter(move |effect| (effect.seen_by != SeenBy::None) == is_seen)
            .flat_map(|effect| effect.grants.iter().copied())
    };
    let mut unseen = Vec::from_iter(lent_by(false));
    unseen.sort_unstable();
    for ability in actor.own_grants().chain(lent_by(true)).chain(unseen).filter(|&ability| !actor.withholds(ability)) {
        if let Err(at) = seen.binary_search(&ability) {
            let position = seen.len() as i64;
            seen.insert(at, ability);
            facts.put(ability.0.into(), position.to_fields());
        }
    }
}

fn read_cooldowns(sim: &Sim, actor: &ActorView, facts: &mut FactList) {
    let Some(mut facts) = facts.on(sim, Topic::Actor(actor, ActorTopic::Cooldowns)) else { return };
    for charges in actor.cooldowns() {
        let key = match charges.key {
            CooldownKey::Ability(ability) => wire::CooldownKey::Ability(wire::AbilityId(ability.0)),
            CooldownKey::Group(group) => wire::CooldownKey::Group(wire::GroupId(group.0)),
        };
        for &returns in &charges.returns {
            facts.put(key.item(), wire::Charge { began: charges.began, returns }.to_fields());
        }
    }
}

/// Allies get every entry. Each other player gets as many as its foresight reaches, in less detail.
fn read_plans(sim: &Sim, actor: &ActorView, facts: &mut FactList) {
    let timeline = actor.timeline();
    if timeline.is_empty() {
        return;
    }
    if let Some(mut facts) = facts.on(sim, Topic::Actor(actor, ActorTopic::Plans)) {
        timeline.iter().for_each(|entry| facts.put(0, plan(entry, true).to_fields()));
    }
    if sim.catalog().foresight.is_none() {
        return;
    }
    for (id, seat) in (0..).map(SeatId).zip(sim.seats()).filter(|(_, seat)| seat.player.is_some()) {
        let Some(viewer) = seat.actor.and_then(|viewer| sim.actor(viewer)) else { continue };
        if let Some(mut facts) = facts.on(sim, Topic::Actor(actor, ActorTopic::ForeseenPlans(id, &viewer))) {
            viewer.foresees(actor).iter().for_each(|entry| facts.put(0, plan(entry, false).to_fields()));
        }
    }
}

fn read_cards(sim: &Sim, actor: &ActorView, facts: &mut FactList, cards: &mut Vec<AbilityId>) {
    let piles = &sim.catalog().piles;
    for (pile, _) in piles.iter() {
        let Some(mut facts) = facts.on(sim, Topic::Actor(actor, ActorTopic::Pile(pile))) else { continue };
        actor.pile_into(pile, cards);
        for copies in cards.chunk_by(PartialEq::eq) {
            let (card, count) = (wire::AbilityId(copies[0].0), copies.len() as u32);
            let item = card.index() * piles.len() + pile.index();
            facts.put(item as u64, wire::Cards { pile: wire::PileId(pile.0), card, count }.to_fields());
        }
    }
}

fn identity(actor: &ActorView) -> wire::Identity {
    wire::Identity {
        archetype: actor.archetype().map(|archetype| wire::ArchetypeId(archetype.0)),
        owner: actor.owner().map(|seat| wire::SeatId(seat.0)),
        dead: actor.is_dead(),
        controlled: actor.is_controlled(),
    }
}

fn pool(state: &ledger_sim::PoolState, rate: u32) -> wire::PoolState {
    wire::PoolState {
        pool: wire::PoolId(state.pool.0),
        value: state.scaled / i64::from(rate),
        remainder: state.scaled % i64::from(rate),
        since: if state.regen == 0 { 0 } else { state.since },
        regen: state.regen,
        max: state.max,
    }
}

/// An effect that can have many instances is keyed by source too, so that the end of one does not renumber the rest.
fn effect_item(catalog: &Catalog, instance: &ledger_sim::EffectInstance) -> u64 {
    let effect = &catalog.effects[instance.effect];
    let source = instance.source.filter(|_| effect.per_source || matches!(effect.stacking, Stacking::Separate));
    source.map_or(0, |source| source.0) * catalog.effects.len() as u64 + u64::from(instance.effect.0)
}

fn effect(instance: &ledger_sim::EffectInstance) -> wire::Effect {
    wire::Effect {
        effect: wire::EffectId(instance.effect.0),
        source: instance.source.map(entity),
        stacks: instance.stacks,
        began: instance.began,
        applied: instance.applied,
        ends: instance.ends,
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
    }
}

fn plan(entry: &ledger_sim::TimelineEntry, in_full: bool) -> wire::Plan {
    wire::Plan {
        ability: wire::AbilityId(entry.order.ability.0),
        aim: aim(entry.order.aim),
        length: entry.length,
        leeway: entry.shortest.filter(|_| in_full).map(|least| (least, entry.full)),
        from_hand: in_full && entry.from_hand,
    }
}

/// An actor that stands still has zeros for its walk, which cost no bytes.
fn motion(motion: &ledger_sim::Motion) -> wire::Motion {
    let walks = motion.until > motion.since;
    let (from, since, velocity, until) =
        if walks { (motion.from, motion.since, motion.velocity, motion.until) } else { Default::default() };
    wire::Motion { from, since, velocity, until, to: motion.to, facing: motion.facing }
}
