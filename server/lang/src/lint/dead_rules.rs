//! Warns of rules that wait for an event that nothing can raise.

use std::collections::HashSet;

use super::reachability::Reachability;
use crate::catalog::*;
use crate::diagnostics::{Report, warning};

/// An effect that more archetypes than this have is assumed to meet every pool, which keeps the cost linear.
const MAX_HOLDERS_SEARCHED: usize = 64;

/// Why an event never happens, and how to fix that.
type Cause = (String, String);

pub(super) fn rules(
    catalog: &Catalog,
    reachability: &Reachability,
    carried: &HashSet<TagId>,
) -> impl Iterator<Item = Report> {
    let rules = catalog.rules.values().filter_map(|rule| {
        let (cause, help) = cause(catalog, reachability, carried, &rule.pattern)
            .or_else(|| missing_pool(catalog, reachability, rule))?;
        Some(warning(rule.span, format!("this rule never runs: {cause}"), help))
    });
    let casts = catalog.abilities.values().filter_map(|ability| {
        let interrupts = ability.interrupts.iter().map(|pattern| ("interrupted by", pattern));
        let mut lines = interrupts.chain(ability.pushes.iter().map(|push| ("pushed back", &push.pattern)));
        let (line, (cause, help)) =
            lines.find_map(|(line, pattern)| Some((line, cause(catalog, reachability, carried, pattern)?)))?;
        Some(warning(ability.span, format!("`{}` waits in vain in its `{line}`: {cause}", ability.name), help))
    });
    rules.chain(casts)
}

fn cause(catalog: &Catalog, reachability: &Reachability, carried: &HashSet<TagId>, pattern: &Pattern) -> Option<Cause> {
    use EventKind::*;
    let Pattern { kind, name, .. } = *pattern;
    let shown = name.map(|name| format!("`{}`", name_of(catalog, name)));
    let follows_hits = matches!(kind, Filled | LeftFull | Emptied | LeftEmpty | Died | Revived | Despawned);
    if let Some(EventName::Pool(pool)) = name
        && !reachability.held_pools.contains(&pool)
    {
        return Some((format!("no archetype holds {}", shown?), "give it to one with `full` or `pools`".into()));
    }
    if !follows_hits && !reachability.can_raise(kind, name, None) {
        return Some(never_raised(kind, shown));
    }
    if let Some(tag) = pattern.having.iter().find(|&tag| pattern.without.contains(tag)) {
        let cause = format!("`{}` is in both `having` and `without`", catalog.tags[tag].name);
        return Some((cause, "take it out of one".into()));
    }
    let occurs = |&tag: &TagId| match follows_hits {
        true => reachability.hit_tags.contains(&tag),
        false => reachability.can_raise(kind, name, Some(tag)),
    };
    let missing = pattern.having.iter().find(|tag| !occurs(tag))?;
    let tag = &catalog.tags[missing].name;
    let on_hit = match carried.contains(&missing) {
        true => {
            format!("name `{tag}` on a `deal` or a `heal`, or add `tagged {tag}` to an ability or effect that has one")
        }
        false => {
            format!("name `{tag}` on a `deal` or a `heal`: a `tagged` line reaches hits only if the tag is `carried`")
        }
    };
    let on_declaration = format!("add `tagged {tag}`, or take it out of `having`");
    Some(match (kind, shown) {
        (Damage | Heal, Some(name)) => (format!("no `{kind:?}` from {name} carries `{tag}`"), on_hit),
        (Damage | Heal, None) => (format!("no `{kind:?}` carries `{tag}`"), on_hit),
        _ if follows_hits => (format!("no hit carries `{tag}`"), on_hit),
        (_, Some(name)) => (format!("{name} is not tagged `{tag}`"), on_declaration),
        (Applied | Removed, None) => (format!("no effect that is applied is tagged `{tag}`"), on_declaration),
        (_, None) => (format!("no ability that anyone has is tagged `{tag}`"), on_declaration),
    })
}

fn never_raised(kind: EventKind, name: Option<String>) -> Cause {
    let dealer = "name the ability or effect in which the statement itself stands";
    let (cause, help) = match (kind, name) {
        (EventKind::Damage, Some(name)) => (format!("{name} has no `deal`"), dealer),
        (EventKind::Heal, Some(name)) => (format!("{name} has no `heal`"), dealer),
        (EventKind::Damage, None) => ("nothing deals damage".into(), "add a `deal`: `lose` is not a hit"),
        (EventKind::Heal, None) => ("nothing heals".into(), "add a `heal`: `gain` and `regen` are not hits"),
        (EventKind::Applied | EventKind::Removed, name) => (
            format!("nothing applies {}", name.as_deref().unwrap_or("an effect")),
            "`apply` it somewhere; an archetype's `has` raises no `Applied`",
        ),
        (_, name) => (
            format!("nobody has {}", name.as_deref().unwrap_or("an ability")),
            "give it to an archetype with `grants` or `deck`",
        ),
    };
    (cause, help.into())
}

/// Finds a rule on the holder's pool, in an effect that only archetypes without that pool have.
fn missing_pool(catalog: &Catalog, reachability: &Reachability, rule: &Rule) -> Option<Cause> {
    let Pattern { name: Some(EventName::Pool(pool)), party: Party::Of, subject: Subject::Holder, .. } = rule.pattern
    else {
        return None;
    };
    let holders = reachability.holders.get(&rule.effect)?;
    let holds = |&id: &ArchetypeId| catalog.archetypes[id].pools.binary_search_by_key(&pool, |held| held.0).is_ok();
    if reachability.is_applied(rule.effect) || holders.len() > MAX_HOLDERS_SEARCHED || holders.iter().any(holds) {
        return None;
    }
    let (effect, pool) = (&catalog.effects[rule.effect].name, &catalog.pools[pool].name);
    let help = format!("add `pools {pool}` or `full {pool}` to `{}`", catalog.archetypes[holders[0]].name);
    Some((format!("no archetype that has `{effect}` holds `{pool}`"), help))
}

fn name_of(catalog: &Catalog, name: EventName) -> &str {
    match name {
        EventName::Ability(id) | EventName::Either(id, _) => &catalog.abilities[id].name,
        EventName::Effect(id) => &catalog.effects[id].name,
        EventName::Pool(id) => &catalog.pools[id].name,
        EventName::Stat(id) => &catalog.stats[id].name,
    }
}
