//! Lists the rules that a change to a pool meets, in the order that they run.

use std::collections::{BTreeMap, BTreeSet};

use crate::catalog::*;
use crate::walk::walk;

/// When a rule runs, in running order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    Striking,
    Before(Option<StageId>),
    Leaving,
    Arriving,
    Death,
    After,
}

/// Lists the rules that a change to `pool` meets, in running order, and the archetypes that lack a stage which similar
/// ones have. Only the damage pool takes hits. Any other pool meets the rules that absorb into it or react to its
/// bounds.
pub fn pipeline(catalog: &Catalog, pool: PoolId) -> String {
    let mut rules: Vec<_> =
        catalog.rules.values().filter_map(|rule| Some((phase(catalog, rule, pool)?, rule))).collect();
    rules.sort_by_key(|(phase, rule)| (*phase, rule.pattern.party));
    let holders = holders(catalog);
    let name = &catalog.pools[pool].name;
    let mut lines = vec![match rules.len() {
        0 => format!("{name}: a change to it meets no rules"),
        1 => format!("{name}: a change to it meets 1 rule"),
        count => format!("{name}: a change to it meets {count} rules, in this order"),
    }];
    for group in rules.chunk_by(|a, b| a.0 == b.0) {
        lines.push(heading(catalog, group[0].0));
        for (phase, rule) in group {
            let header = catalog.sources.text(rule.span).split_once(' ').map_or("", |(_, event)| event.trim());
            let effect = &catalog.effects[rule.effect].name;
            lines.push(format!("  {effect}: {header} ({})", catalog.sources.locate(rule.span)));
            let held = match holders.get(&rule.effect) {
                Some(ids) => format!("held by {}", names(catalog, ids.iter().copied())),
                None if catalog.effects[rule.effect].is_of_encounter => "while its fight runs".into(),
                None => "held by no archetype, only when applied".into(),
            };
            lines.push(format!("    {}; {held}", summary(catalog, *phase, rule, pool)));
        }
    }
    lines.push(missing_stages(catalog, pool, &rules, &holders));
    lines.join("\n") + "\n"
}

fn phase(catalog: &Catalog, rule: &Rule, pool: PoolId) -> Option<Phase> {
    let takes_hits = catalog.damage == Some(pool);
    let of_pool = rule.pattern.name == Some(EventName::Pool(pool));
    let absorbs =
        |adjustment: &&Adjustment| matches!(adjustment, Adjustment::Absorb(Place::Pool(into)) if *into == pool);
    match rule.pattern.kind {
        EventKind::Damage | EventKind::Heal if rule.before => {
            (takes_hits || adjustments(&rule.body).iter().any(absorbs)).then_some(Phase::Before(rule.stage))
        }
        EventKind::Damage | EventKind::Heal => takes_hits.then_some(Phase::After),
        EventKind::LeftFull | EventKind::LeftEmpty => of_pool.then_some(Phase::Leaving),
        EventKind::Filled | EventKind::Emptied => of_pool.then_some(Phase::Arriving),
        EventKind::Struck => (takes_hits && rule.before).then_some(Phase::Striking),
        EventKind::Died => takes_hits.then_some(Phase::Death),
        EventKind::Applied
        | EventKind::Removed
        | EventKind::Started
        | EventKind::Finished
        | EventKind::Stopped
        | EventKind::Revived
        | EventKind::Despawned => None,
    }
}

fn heading(catalog: &Catalog, phase: Phase) -> String {
    match phase {
        Phase::Before(Some(stage)) => format!("before, at {}", catalog.stages[stage].name),
        Phase::Striking => "before its ability strikes".into(),
        Phase::Before(None) => "before, at no stage".into(),
        Phase::Leaving => "as it leaves a bound".into(),
        Phase::Arriving => "as it reaches a bound".into(),
        Phase::Death => "if it kills".into(),
        Phase::After => "after it lands".into(),
    }
}

fn adjustments(block: &Block) -> Vec<&Adjustment> {
    let mut found = Vec::new();
    walk(block, &mut |statement| {
        if let Action::Adjust(adjustment) = &statement.action {
            found.push(adjustment);
        }
    });
    found
}

fn summary(catalog: &Catalog, phase: Phase, rule: &Rule, pool: PoolId) -> String {
    let mut seen = BTreeSet::new();
    let mut descriptions: Vec<_> =
        adjustments(&rule.body).into_iter().map(|adjustment| describe(catalog, rule, adjustment, pool)).collect();
    descriptions.retain(|description| seen.insert(description.clone()));
    match phase {
        Phase::Striking | Phase::Before(_) if !descriptions.is_empty() => descriptions.join(", "),
        Phase::Striking | Phase::Before(_) => "hears it coming".into(),
        Phase::Leaving | Phase::Arriving => "hears the bound".into(),
        Phase::Death => "hears the death".into(),
        Phase::After => "hears what landed".into(),
    }
}

fn describe(catalog: &Catalog, rule: &Rule, adjustment: &Adjustment, pool: PoolId) -> String {
    let hit = if catalog.damage == Some(pool) { "it" } else { "a hit" };
    match adjustment {
        Adjustment::Scale(_) => format!("scales {hit}"),
        Adjustment::Add(_) => format!("adds to {hit}"),
        Adjustment::Set(_) => format!("sets the amount of {hit}"),
        Adjustment::Tag(Ref::Fixed(tag)) => format!("tags {hit} {}", catalog.tags[*tag].name),
        Adjustment::Tag(Ref::Computed(_)) => format!("tags {hit}"),
        Adjustment::Cancel => format!("cancels {hit}"),
        Adjustment::Absorb(place) => {
            let into = match place {
                Place::Pool(pool) => catalog.pools[*pool].name.clone(),
                Place::Base(stat) => format!("base {}", catalog.stats[*stat].name),
                Place::Keep(keep) => format!("self.{}", catalog.effects[rule.effect].keeps[*keep as usize].name),
                Place::Row(table, ..) => catalog.tables[*table].name.clone(),
                Place::OwnStacks | Place::Stacks(_) => "stacks".into(),
                Place::Link(_) | Place::Local(_) | Place::CastKeep(..) | Place::Remaining(_) | Place::Cooldown(..) => {
                    "a value of its own".into()
                }
            };
            format!("absorbs from {hit} into {into}")
        }
    }
}

type Holders = BTreeMap<EffectId, Vec<ArchetypeId>>;

fn holders(catalog: &Catalog) -> Holders {
    let mut holders = Holders::new();
    for (id, archetype) in catalog.archetypes.iter() {
        archetype.has.iter().for_each(|effect| holders.entry(*effect).or_default().push(id));
    }
    holders
}

fn names(catalog: &Catalog, ids: impl Iterator<Item = ArchetypeId>) -> String {
    ids.map(|id| catalog.archetypes[id].name.as_str()).collect::<Vec<_>>().join(", ")
}

/// Names each archetype that has no rule at a stage where most of those with the same pools have one.
fn missing_stages(catalog: &Catalog, pool: PoolId, rules: &[(Phase, &Rule)], holders: &Holders) -> String {
    let mut layers: BTreeMap<StageId, BTreeSet<ArchetypeId>> = BTreeMap::new();
    for (_, rule) in rules {
        if let Some(stage) = rule.stage.filter(|_| rule.pattern.kind != EventKind::Struck) {
            layers.entry(stage).or_default().extend(holders.get(&rule.effect).into_iter().flatten());
        }
    }
    let mut alike: BTreeMap<Vec<PoolId>, Vec<ArchetypeId>> = BTreeMap::new();
    for (id, archetype) in catalog.archetypes.iter() {
        alike.entry(archetype.pools.iter().map(|(pool, _)| *pool).collect()).or_default().push(id);
    }
    let mut findings = Vec::new();
    for (_, group) in alike.iter().filter(|(pools, _)| pools.contains(&pool)) {
        for (stage, layered) in &layers {
            let (with, without): (Vec<_>, Vec<_>) = group.iter().partition(|id| layered.contains(id));
            // An archetype is compared with the others, so a tie in the whole group means that most of those have the
            // stage.
            if with.len() >= without.len() && !without.is_empty() {
                let (verb, stage) = (if without.len() == 1 { "lacks" } else { "lack" }, &catalog.stages[*stage].name);
                let (with, without) = (names(catalog, with.into_iter()), names(catalog, without.into_iter()));
                findings.push(format!("{without} {verb} a rule at {stage}, unlike {with}"));
            }
        }
    }
    if findings.is_empty() { "no archetype lacks a layer its like hold".into() } else { findings.join("; ") }
}
