//! Warns of a percentage that is added to something far larger than a fraction, where multiplying was surely meant.

use crate::Sources;
use crate::catalog::*;
use crate::check::Percentage;
use crate::diagnostics::{Report, warning};

/// A stat or a pool that is ever this large is no fraction and no factor.
const PLAINLY_WHOLE: f64 = 5.0;

pub(super) fn amounts(catalog: &Catalog, percentages: &[Percentage], sources: &Sources) -> Vec<Report> {
    let sizes = if percentages.is_empty() { Vec::new() } else { stat_sizes(catalog) };
    let warn = |Percentage { span, value, of, fix }: &Percentage| {
        let what = match *of {
            Some(Quantity::Stat(id)) => {
                let stat = &catalog.stats[id];
                let declaration = &sources.files[stat.span.file as usize].text[stat.span.start as usize..];
                let is_percentage = declaration.split(['\n', '#']).next()?.contains('%') && stat.formula.is_none();
                (sizes[id.index()] >= PLAINLY_WHOLE && !is_percentage).then(|| format!("`{}`", stat.name))?
            }
            Some(Quantity::Pool(id)) => {
                let pool = &catalog.pools[id];
                (size_of(&pool.max.value, &sizes) >= PLAINLY_WHOLE).then(|| format!("`{}`", pool.name))?
            }
            None => "the figure".into(),
        };
        let help = match fix {
            Some(fix) => format!("write `{}`", fix.text),
            None => format!("multiply it by the whole that you mean, or write {value}"),
        };
        let message = format!("this is the amount {}, and not a share of {what}", millionths(*value));
        Some(Report { fix: fix.clone(), ..warning(*span, message, help) })
    };
    percentages.iter().filter_map(warn).collect()
}

/// The largest base that each stat is given.
fn stat_sizes(catalog: &Catalog) -> Vec<f64> {
    let mut sizes = Vec::from_iter(catalog.stats.values().map(|stat| stat.default.abs()));
    for (stat, base) in catalog.archetypes.values().flat_map(|archetype| &archetype.bases) {
        sizes[stat.index()] = sizes[stat.index()].max(base.abs());
    }
    for derivation in &catalog.derivations {
        if let Derived::Base(stat) = derivation.what
            && let Some(formula) = &catalog.stats[stat].formula
        {
            sizes[stat.index()] = size_of(&formula.value, &sizes);
        }
    }
    sizes
}

fn size_of(formula: &Num, sizes: &[f64]) -> f64 {
    let read = |leaf: &Num| match leaf {
        Num::Stat(_, stat) | Num::Base(_, stat) => Some(sizes[stat.index()]),
        _ => None,
    };
    Evaluator::new(&read).number(formula).map_or(0.0, f64::abs)
}
