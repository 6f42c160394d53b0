//! Warns of a debuff that selects `enemies`, which finds the side that applied it.

use super::reachability::Reachability;
use crate::Catalog;
use crate::check::LintInfo;
use crate::diagnostics::{Report, warning};

pub(super) fn selectors(
    catalog: &Catalog,
    lint_info: &LintInfo,
    reachability: &Reachability,
) -> impl Iterator<Item = Report> {
    let in_debuffs = lint_info.bare_enemies.iter().filter(|(effect, ..)| reachability.is_debuff(*effect));
    in_debuffs.map(|&(effect, span, define)| {
        let name = &catalog.effects[effect].name;
        let message = format!("`{name}` is applied to enemies, so these are the enemies of its victim");
        let help = "write `enemies of source` for the victim's side, or `enemies of holder` if this is meant";
        Report { origin: define.map(|span| (span, "the define is used".into())), ..warning(span, message, help) }
    })
}
