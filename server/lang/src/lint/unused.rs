//! Warns of declarations that nothing refers to.

use crate::Sources;
use crate::catalog::*;
use crate::check::{Declaration, Kind, LintInfo};
use crate::diagnostics::{Report, warning};

pub(super) fn declarations(catalog: &Catalog, lint_info: &LintInfo, sources: &Sources) -> impl Iterator<Item = Report> {
    lint_info.unused.iter().filter_map(|&Declaration { kind, index, span }| {
        let help = match kind {
            Kind::Stat if informs_clients(&catalog.stats[StatId::from_index(index)]) => return None,
            Kind::Stat => "read it, or give an archetype a `base` for it",
            Kind::Pool => "give it to an archetype with `full` or `pools`",
            Kind::Effect => "`apply` it, or give it to an archetype with `has`",
            Kind::Ability => "give it to an archetype with `grants` or `deck`",
            Kind::Tag => "put it on a hit or a `tagged` line",
            Kind::Stage => "put a `before` rule `at` it",
            Kind::Pile => "`stock` it, or move cards to it",
            Kind::Link | Kind::Table => "`set` it",
            Kind::Define | Kind::Sheet => "use it",
            Kind::Map => "name it in a `terrain` line",
            // These are either entry points of a catalog, or declared by their first use.
            Kind::Archetype
            | Kind::Encounter
            | Kind::Group
            | Kind::Cue
            | Kind::Question
            | Kind::Role
            | Kind::Award
            | Kind::Door => {
                return None;
            }
        };
        let message = format!("the {} `{}` is never used", kind.noun(), sources.text(span));
        Some(warning(span, message, format!("{help}, or delete it")))
    })
}

/// A stat with a value of its own may be there only to be shown.
fn informs_clients(stat: &Stat) -> bool {
    stat.seen_by != SeenBy::None && (stat.formula.is_some() || stat.min.is_some() || stat.default != 0.0)
}
