//! The public summary of a catalog: names, tags and plain figures, but no rules, bases or decks.

use ledger_lang::Catalog;
use ledger_lang::catalog::*;
use ledger_sim::{Micros, Mode, Sim, to_micros};
use ledger_wire::{self as wire, Summary};

use crate::convert::same_variants;
use crate::{areas, certainties, hints};

pub(crate) fn summarise(sim: &Sim) -> Summary {
    let catalog = sim.catalog();
    let encounter = if let Mode::Encounter(id) = sim.setup().mode { catalog.encounters.get(id) } else { None };
    let arena = encounter.and_then(|encounter| encounter.arena).or(catalog.arena);
    let cancellable = catalog.abilities.values().any(|ability| ability.cancellable.is_some());
    let question = |asked: &QuestionText| wire::QuestionInfo { name: asked.name.clone(), text: asked.text.clone() };
    Summary {
        rate: catalog.rate,
        encounter: encounter.map(|encounter| encounter.name.clone()),
        arena: arena.map(|arena| [arena.min, arena.max].map(|corner| corner.map(to_micros))),
        damage: catalog.damage.map(|pool| wire::PoolId(pool.0)),
        allegiance: catalog.allegiance.map(|link| wire::LinkId(link.0)),
        movement: catalog.movement.map(|stat| wire::StatId(stat.0)),
        slot_all: catalog.slot_all,
        queue: catalog.queue,
        plans: catalog.foresight.is_some() || cancellable,
        stats: catalog.stats.values().map(|stat| guarded(&stat.name, stat.seen_by)).collect(),
        pools: catalog.pools.values().map(|pool| guarded(&pool.name, pool.seen_by)).collect(),
        tables: catalog.tables.values().map(|table| guarded(&table.name, table.seen_by)).collect(),
        piles: catalog.piles.values().map(|pile| guarded(&pile.name, pile.seen_by)).collect(),
        links: names(&catalog.links),
        tags: names(&catalog.tags),
        groups: names(&catalog.groups),
        cues: names(&catalog.cues),
        roles: names(&catalog.roles),
        questions: catalog.questions.values().map(question).collect(),
        effects: catalog.effects.values().map(|each| effect(catalog, each)).collect(),
        abilities: catalog.abilities.values().map(|each| ability(catalog, each)).collect(),
        archetypes: catalog.archetypes.values().map(archetype).collect(),
        map: sim.map().map(|map| map_info(catalog, map)),
        vision: catalog.vision.map(|stat| wire::StatId(stat.0)),
        clock: catalog.clock.map(|stat| wire::StatId(stat.0)),
        sides: encounter
            .into_iter()
            .flat_map(|it| (0..).map_while(|side| it.side_name(side)))
            .map(str::to_owned)
            .collect(),
    }
}

fn map_info(catalog: &Catalog, map: &Map) -> wire::MapInfo {
    let shapes = map.geometry.shapes();
    let door =
        |((door, _), &ends): (&(DoorId, bool), _)| wire::DoorInfo { name: catalog.doors[*door].name.clone(), ends };
    wire::MapInfo {
        name: map.name.clone(),
        edge: shapes.edge,
        walls: shapes.walls.clone(),
        blocks: shapes.blocks.clone(),
        pillars: shapes.pillars.iter().map(|&(centre, radius)| wire::Pillar { centre, radius }).collect(),
        doors: map.doors.iter().zip(&shapes.doors).map(door).collect(),
    }
}

fn names<I: Id>(table: &Table<I, Named>) -> Vec<String> {
    table.values().map(|named| named.name.clone()).collect()
}

fn tags(set: &TagSet) -> Vec<wire::TagId> {
    set.iter().map(|tag| wire::TagId(tag.0)).collect()
}

fn seen_by(seen_by: SeenBy) -> wire::SeenBy {
    same_variants!(seen_by, SeenBy => SeenBy: None Owner Allies All)
}

fn guarded(name: &str, seen: SeenBy) -> wire::Guarded {
    let name = if seen == SeenBy::None { "" } else { name };
    wire::Guarded { name: name.to_owned(), seen_by: seen_by(seen) }
}

pub(crate) fn constant(property: &Property<Num>) -> Option<Micros> {
    if let Num::Const(value) = property.value { Some(to_micros(value)) } else { None }
}

fn effect(catalog: &Catalog, effect: &Effect) -> wire::EffectInfo {
    // Every field is named, so that the compiler asks whether clients are told of a new one.
    let Effect {
        name,
        seen_by: visibility,
        tags: own_tags,
        blocks,
        stuns_except,
        roots,
        persists,
        presentation,
        drives,
        untargetable,
        hidden: _,
        reveals: _,
        thinks: _,
        auras: _,
        is_of_aura: _,
        link_modifiers: _,
        span: _,
        carried: _,
        lasts: _,
        stacking: _,
        per_source: _,
        keeps: _,
        immune: _,
        grants: _,
        modifiers: _,
        beats: _,
        on_apply: _,
        on_expire: _,
        on_remove: _,
        questions: _,
        rules: _,
        ranks: _,
        ability_modifiers: _,
        is_of_encounter: _,
    } = effect;
    if *visibility == SeenBy::None {
        return wire::EffectInfo::default();
    }
    wire::EffectInfo {
        name: name.clone(),
        seen_by: seen_by(*visibility),
        tags: tags(own_tags),
        blocks: tags(blocks),
        stuns_except: stuns_except.as_ref().map(tags),
        roots: *roots,
        hints: hints::of_effect(catalog, effect),
        persists: *persists,
        drives: *drives,
        untargetable: *untargetable,
        display_name: presentation.name.clone(),
        text: presentation.text.clone(),
        icon: presentation.icon.clone(),
    }
}

fn ability(catalog: &Catalog, ability: &Ability) -> wire::AbilityInfo {
    let is_shown = |cost: &&Cost| catalog.pools[cost.pool].seen_by != SeenBy::None;
    let cost = |cost: &Cost| wire::Cost { pool: wire::PoolId(cost.pool.0), amount: constant(&cost.amount) };
    wire::AbilityInfo {
        name: ability.name.clone(),
        tags: tags(&ability.tags),
        targeting: same_variants!(ability.target, Targeting => Targeting: Own Enemy Ally Any DeadAlly Point),
        range: ability.range.as_ref().and_then(constant),
        takes: ability.takes.iter().map(choice).collect(),
        costs: ability.own_costs().filter(is_shown).map(cost).collect(),
        requires: ability.requires.iter().map(|(_, message)| message.clone()).collect(),
        cooldown: ability.cooldown.as_ref().and_then(|cooldown| constant(&cooldown.length)),
        charges: ability.cooldown.as_ref().map_or(0, |cooldown| cooldown.charges),
        shares: ability.shares.iter().map(|(group, _)| wire::GroupId(group.0)).collect(),
        windup: ability.windup.as_ref().and_then(constant),
        channel: ability.timed_channel().and_then(constant),
        instant: ability.is_instant(),
        open: matches!(ability.channel, Some(Channel::Open)),
        off_cast: ability.off_cast,
        interrupted_by_moving: ability.interrupted_by_moving,
        uninterruptible: ability.uninterruptible,
        releasable: ability.releasable,
        cancellable: ability.cancellable.is_some(),
        flies: ability.flies.is_some(),
        hints: hints::of_ability(catalog, ability),
        needs_sight: ability.needs_sight,
        areas: areas::of_ability(catalog, ability),
        holds_facing: ability.holds_facing,
        cooldown_from_start: ability.cooldown.as_ref().is_some_and(|cooldown| cooldown.from_start),
        share_lengths: ability.shares.iter().map(|(_, length)| constant(length)).collect(),
        paid_at_start: ability.own_costs().filter(is_shown).filter(|it| it.at_start).map(|it| cost(it).pool).collect(),
        computes_windup: ability.windup.as_ref().is_some_and(|windup| constant(windup).is_none()),
        computes_channel: ability.timed_channel().is_some_and(|channel| constant(channel).is_none()),
        may_fail: certainties::may_fail(ability),
        dash: certainties::dash(ability),
        missile_speed: certainties::missile_speed(ability),
        display_name: ability.presentation.name.clone(),
        text: ability.presentation.text.clone(),
        icon: ability.presentation.icon.clone(),
    }
}

fn choice(takes: &Takes) -> wire::Choice {
    let (pile, low, high) = match &takes.from {
        Choices::Pile(pile) => (Some(wire::PileId(pile.0)), None, None),
        Choices::Range(low, high) => (
            None,
            constant(low).map(|low| wire::from_micros(low).ceil() as i64),
            constant(high).map(|high| wire::from_micros(high).floor() as i64),
        ),
    };
    wire::Choice { name: takes.name.clone(), pile, low, high }
}

fn archetype(archetype: &Archetype) -> wire::ArchetypeInfo {
    wire::ArchetypeInfo {
        name: archetype.name.clone(),
        parent: archetype.parent.map(|parent| wire::ArchetypeId(parent.0)),
        radius: to_micros(archetype.radius),
        grants: archetype.grants.iter().map(|ability| wire::AbilityId(ability.0)).collect(),
        playable: !(archetype.grants.is_empty() && archetype.cards.is_empty()),
        display_name: archetype.presentation.name.clone(),
        text: archetype.presentation.text.clone(),
        icon: archetype.presentation.icon.clone(),
    }
}
