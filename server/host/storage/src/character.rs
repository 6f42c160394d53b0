//! Converts a character between a token's names and a catalog's ids.

use ledger_lang::Catalog;
use ledger_lang::catalog::{AbilityId, Expr, Keep};
use ledger_sim::limits::MAX_CHARACTER_ITEMS;
use ledger_sim::{Character, Micros, SavedInstance, Value, from_micros, to_micros};
use ledger_token as claim;
use serde_json::json;

/// The language's word for no ability.
const NONE: &str = "none";

/// Resolves a character's names. The error says which part the catalog cannot take, since none may be dropped.
pub fn resolve_character(named: &claim::Character, catalog: &Catalog) -> Result<Character, String> {
    let archetype = find("archetype", &named.archetype, |name| catalog.archetype_named(name))?;
    let charges = named.cooldowns.values().map(Vec::len).sum();
    if [named.effects.len() + named.instances.len(), named.lacks.len(), named.grants.len(), charges]
        .iter()
        .any(|&it| it > MAX_CHARACTER_ITEMS)
    {
        return Err(format!("a character may have {MAX_CHARACTER_ITEMS} each of effects, grants and spent charges"));
    }
    let base = |(name, &value): (&String, &f64)| match find("stat", name, |name| catalog.stat_named(name))? {
        stat if catalog.stats[stat].formula.is_some() => Err(format!("{name:?} has a formula, and takes no base")),
        stat => Ok((stat, to_micros(value))),
    };
    let pool = |(name, &value): (&String, &f64)| match find("pool", name, |name| catalog.pool_named(name))? {
        pool if catalog.archetypes[archetype].pools.iter().any(|held| held.0 == pool) => Ok((pool, to_micros(value))),
        _ => Err(format!("the archetype {:?} has no pool {name:?}", named.archetype)),
    };
    let cooldown = |(name, seconds): (&String, &Vec<f64>)| {
        let mut returns = Vec::from_iter(seconds.iter().map(|&seconds| to_time(seconds, catalog)));
        returns.sort_unstable();
        find_ability(name, catalog).map(|ability| (ability, returns))
    };
    let effect = |name: &String| find("effect", name, |name| catalog.effect_named(name));
    Ok(Character {
        archetype,
        bases: named.bases.iter().map(base).collect::<Result<_, _>>()?,
        effects: named.effects.iter().map(effect).collect::<Result<_, _>>()?,
        lacks: named.lacks.iter().map(effect).collect::<Result<_, _>>()?,
        grants: named.grants.iter().map(|name| find_ability(name, catalog)).collect::<Result<_, _>>()?,
        instances: named.instances.iter().map(|it| resolve_instance(it, catalog)).collect::<Result<_, _>>()?,
        pools: named.pools.iter().map(pool).collect::<Result<_, _>>()?,
        cooldowns: named.cooldowns.iter().map(cooldown).collect::<Result<_, _>>()?,
        revision: named.revision.as_ref().map(ToString::to_string).unwrap_or_default(),
    })
}

fn resolve_instance(named: &claim::Instance, catalog: &Catalog) -> Result<SavedInstance, String> {
    let effect = find("effect", &named.effect, |name| catalog.effect_named(name))?;
    let (kind, keeps) = (format!("`keep` of {} named", named.effect), &catalog.effects[effect].keeps);
    let keep = |(name, value): (&String, &serde_json::Value)| {
        let at = find(&kind, name, |name| keeps.iter().position(|keep| keep.name == name))?;
        let wrong_type = || format!("the {kind} {name:?} has another type in the room's catalog");
        Ok((at as u32, resolve_value(value, &keeps[at], catalog).ok_or_else(wrong_type)??))
    };
    if named.seconds.is_some_and(|seconds| seconds < 0.0) {
        return Err(format!("an instance of {} has negative `seconds`", catalog.effects[effect].name));
    }
    // Go writes a number that is not set as 0.
    Ok(SavedInstance {
        effect,
        stacks: named.stacks.unwrap_or(1).max(1),
        remaining: named.seconds.filter(|&seconds| seconds != 0.0).map(|seconds| to_time(seconds, catalog)),
        keeps: named.keeps.iter().map(keep).collect::<Result<_, String>>()?,
        innate: named.innate,
    })
}

/// Returns `None` for a value that is not of the `keep`'s type.
fn resolve_value(value: &serde_json::Value, keep: &Keep, catalog: &Catalog) -> Option<Result<Value, String>> {
    Some(match keep.value.value {
        Expr::Number(_) => Ok(Value::Number(value.as_f64()?).rounded()),
        Expr::Duration(_) => Ok(Value::Number(value.as_f64()? * f64::from(catalog.rate)).rounded()),
        Expr::Truth(_) => Ok(Value::Truth(value.as_bool()?)),
        Expr::Point(_) => Ok(Value::Point(serde_json::from_value(value.clone()).ok()?).rounded()),
        Expr::Ability(_) if value == NONE => Ok(Value::Ability(None)),
        Expr::Ability(_) => find_ability(value.as_str()?, catalog).map(|ability| Value::Ability(Some(ability))),
        Expr::Name(_) => find("name", value.as_str()?, |name| catalog.symbol_named(name)).map(Value::Name),
        Expr::Entity(_) | Expr::Dice(_) => return None,
    })
}

fn find_ability(name: &str, catalog: &Catalog) -> Result<AbilityId, String> {
    find("ability", name, |name| catalog.ability_named(name))
}

fn find<Id>(kind: &str, name: &str, look_up: impl Fn(&str) -> Option<Id>) -> Result<Id, String> {
    const MAX_QUOTED_CHARS: usize = 64;
    look_up(name).ok_or_else(|| {
        let name: String = name.chars().take(MAX_QUOTED_CHARS).collect();
        format!("the room's catalog has no {kind} {name:?}")
    })
}

/// A claim has seconds and not ticks, so that it outlasts a change of `rate`.
fn to_time(seconds: f64, catalog: &Catalog) -> Micros {
    to_micros(seconds * f64::from(catalog.rate))
}

fn to_seconds(time: Micros, catalog: &Catalog) -> f64 {
    from_micros(time) / f64::from(catalog.rate)
}

/// Returns the claim that [`resolve_character`] turns into this character.
pub(crate) fn name_character(character: &Character, catalog: &Catalog) -> claim::Character {
    let Character { archetype, bases, effects, lacks, grants, instances, pools, cooldowns, revision } = character;
    let ability = |&ability: &AbilityId| catalog.abilities[ability].name.clone();
    let seconds = |returns: &[Micros]| returns.iter().map(|&time| to_seconds(time, catalog)).collect();
    let mut named = claim::Character::new(&catalog.archetypes[*archetype].name);
    named.revision = serde_json::from_str(revision).ok();
    named.bases.extend(bases.iter().map(|&(stat, base)| (catalog.stats[stat].name.clone(), from_micros(base))));
    named.effects.extend(effects.iter().map(|&effect| catalog.effects[effect].name.clone()));
    named.lacks.extend(lacks.iter().map(|&effect| catalog.effects[effect].name.clone()));
    named.grants.extend(grants.iter().map(ability));
    named.pools.extend(pools.iter().map(|&(pool, value)| (catalog.pools[pool].name.clone(), from_micros(value))));
    named.cooldowns.extend(cooldowns.iter().map(|(id, returns)| (ability(id), seconds(returns))));
    named.instances.extend(instances.iter().map(|instance| name_instance(instance, catalog)));
    named
}

fn name_instance(instance: &SavedInstance, catalog: &Catalog) -> claim::Instance {
    let effect = &catalog.effects[instance.effect];
    let keep = |(at, value): &(u32, Value)| {
        let Keep { name, value: expr, .. } = &effect.keeps[*at as usize];
        let value = match (value, &expr.value) {
            (Value::Number(ticks), Expr::Duration(_)) => json!(ticks / f64::from(catalog.rate)),
            (Value::Number(number), _) => json!(number),
            (Value::Truth(truth), _) => json!(truth),
            (Value::Point(point), _) => json!(point),
            (Value::Ability(ability), _) => json!(ability.map_or(NONE, |ability| &catalog.abilities[ability].name)),
            (Value::Name(name), _) => json!(catalog.symbols[*name].name),
            (Value::Unset | Value::Entity(_) | Value::Dice(_), _) => return None,
        };
        Some((name.clone(), value))
    };
    let mut named = claim::Instance::new(&effect.name);
    (named.stacks, named.innate) = (Some(instance.stacks).filter(|&stacks| stacks != 1), instance.innate);
    named.seconds = instance.remaining.map(|time| to_seconds(time, catalog));
    named.keeps.extend(instance.keeps.iter().filter_map(keep));
    named
}
