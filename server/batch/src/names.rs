//! Names and figures as a reader sees them.

use ledger_lang::Catalog;
use ledger_lang::catalog::ArchetypeId;
use ledger_sim::Cause;

pub fn archetype(catalog: &Catalog, id: Option<ArchetypeId>) -> Option<String> {
    id.map(|id| catalog.archetypes[id].name.clone())
}

pub fn cause(catalog: &Catalog, cause: Cause) -> Option<String> {
    match cause {
        Cause::Ability(id) => Some(catalog.abilities[id].name.clone()),
        Cause::Effect(id) => Some(catalog.effects[id].name.clone()),
        Cause::Other => None,
    }
}

/// `Cause (Source)`, leaving out a source that is `implied`.
pub fn origin(cause: Option<&str>, source: Option<&str>, implied: Option<&str>) -> String {
    let cause = cause.unwrap_or("other");
    source.filter(|_| source != implied).map_or_else(|| cause.into(), |source| format!("{cause} ({source})"))
}

/// `m:ss`
pub fn clock(seconds: f64) -> String {
    let seconds = seconds.round() as u64;
    format!("{}:{:02}", seconds / 60, seconds % 60)
}

pub fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

/// With fewer decimals the larger it is.
pub fn figure(value: f64) -> String {
    let decimals = [10.0, 100.0].iter().filter(|&&bound| value < bound).count();
    format!("{value:.decimals$}")
}
