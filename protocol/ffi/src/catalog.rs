//! Lays a summary out for C.

use ledger_client::wire::*;

use crate::arena::{Arena, flat, id};
use crate::types::*;

pub(crate) fn lay_out(arena: &Arena, summary: &Summary) -> *const LedgerCatalog {
    let named = |name: &str, shown: &str, text: &str, icon: &str, tags: &[TagId]| {
        let shown = if shown.is_empty() { name } else { shown };
        let ([name, display_name, text, icon], (tags, tag_count)) =
            ([name, shown, text, icon].map(|it| arena.text(it)), arena.tags(tags));
        LedgerName { name, display_name, text, icon, tags, tag_count }
    };
    let list = |names: &mut dyn Iterator<Item = LedgerName>| {
        let (items, item_count) = arena.list(names);
        LedgerNames { items, item_count }
    };
    let plain = |names: &[String]| list(&mut names.iter().map(|name| named(name, "", "", "", &[])));
    let guarded = |names: &[Guarded]| list(&mut names.iter().map(|it| named(&it.name, "", "", "", &[])));
    let Summary { abilities, effects, archetypes, questions, .. } = summary;

    let no_map = MapInfo::default();
    let map = summary.map.as_ref().unwrap_or(&no_map);
    let (walls, wall_count) = arena.list(map.segments().map(segment));
    let pillar = |it: &Pillar| LedgerPillar { centre: flat(it.centre), radius: from_micros(it.radius) };
    let (pillars, pillar_count) = arena.list(map.pillars.iter().map(pillar));
    let door = |it: &DoorInfo| LedgerDoor { name: arena.text(&it.name), line: segment(it.ends) };
    let (doors, door_count) = arena.list(map.doors.iter().map(door));
    arena.one(LedgerCatalog {
        encounter: arena.optional_text(summary.encounter.as_deref()),
        abilities: list(
            &mut abilities.iter().map(|it| named(&it.name, &it.display_name, &it.text, &it.icon, &it.tags)),
        ),
        ability_details: arena.list(abilities.iter().map(|info| ability(arena, info))).0,
        effects: list(&mut effects.iter().map(|it| named(&it.name, &it.display_name, &it.text, &it.icon, &it.tags))),
        archetypes: list(&mut archetypes.iter().map(|it| named(&it.name, &it.display_name, &it.text, &it.icon, &[]))),
        pools: guarded(&summary.pools),
        stats: guarded(&summary.stats),
        links: plain(&summary.links),
        tables: guarded(&summary.tables),
        piles: guarded(&summary.piles),
        tags: plain(&summary.tags),
        cues: plain(&summary.cues),
        roles: plain(&summary.roles),
        questions: list(&mut questions.iter().map(|it| named(&it.name, "", &it.text, "", &[]))),
        sides: plain(&summary.sides),
        damage_pool: id(summary.damage.map(|pool| pool.0)),
        arena: summary.arena.or(map.edge).map_or(std::ptr::null(), |corners| arena.one(segment(corners))),
        walls,
        wall_count,
        pillars,
        pillar_count,
        doors,
        door_count,
    })
}

fn segment([from, to]: [[Micros; 2]; 2]) -> LedgerSegment {
    LedgerSegment { from: flat(from), to: flat(to) }
}

fn ability(arena: &Arena, info: &AbilityInfo) -> LedgerAbility {
    let (areas, area_count) = arena.list(info.areas.iter().map(|area| LedgerArea {
        shape: area.shape.code(),
        length: from_micros(area.length),
        breadth: from_micros(area.breadth),
        at_aim: area.at_aim,
        hostile: area.hostile,
    }));
    let (choices, choice_count) = arena.list(info.takes.iter().map(|choice| {
        let [low, high] = [choice.low, choice.high].map(|bound| bound.map_or(f64::NAN, |bound| bound as f64));
        LedgerChoice { name: arena.text(&choice.name), pile: id(choice.pile.map(|pile| pile.0)), low, high }
    }));
    LedgerAbility { targeting: info.targeting.code(), areas, area_count, choices, choice_count }
}
