//! Makes the built-in raid over among 200 obstacles, with team vision and with `needs sight` on every aimed skill.

use std::fmt::Write;
use std::sync::Arc;

use ledger_lang::{Catalog, Memory};

use crate::Outcome;

/// The obstacles stand on a grid of 15 by 15 over the whole arena, less the 5 by 5 in which the boss is fought.
const SPACING: f64 = 4.6;

pub fn raid() -> Outcome<Arc<Catalog>> {
    let mut map = "stat Eyesight default Sight\nvision Eyesight\nterrain Clutter\nmap Clutter\n".to_owned();
    let cells = (-7..=7).flat_map(|column| (-7..=7).map(move |row: i32| (column, row)));
    for (column, row) in cells.filter(|&(column, row): &(i32, _)| column.abs().max(row.abs()) > 2) {
        // Each is moved off the grid, so that no lane stays open.
        let shift = |a: i32, b: i32| f64::from((a * 7 + b * b * 3).rem_euclid(5) - 2) / 2.0;
        let (x, y) = (f64::from(column) * SPACING + shift(column, row), f64::from(row) * SPACING + shift(row, column));
        let [left, right, bottom, top] = [x - 0.5, x + 0.5, y - 0.5, y + 0.5];
        match (column + row) % 2 {
            0 => writeln!(map, "  pillar {x:.1}, {y:.1} radius 0.5")?,
            _ => writeln!(
                map,
                "  block {left:.1}, {bottom:.1} to {right:.1}, {bottom:.1} to {right:.1}, {top:.1} to {left:.1}, {top:.1}"
            )?,
        }
    }
    let files = ledger_content::FILES.iter().map(|&(path, text)| {
        let sighted = text.replace("\n  range ", "\n  needs sight\n  range ");
        (path, if path == ledger_content::RAID { sighted + &map } else { sighted })
    });
    let compiled = ledger_lang::compile(ledger_content::RAID, &Memory::new(files));
    Ok(Arc::new(compiled.into_result().map_err(|diagnostics| diagnostics.to_string())?))
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_has_what_the_benchmark_claims() {
        let catalog = super::raid().unwrap();
        let shapes = catalog.maps.values().next().unwrap().geometry.shapes();
        assert_eq!((shapes.pillars.len() + shapes.blocks.len(), catalog.vision.is_some()), (200, true));
        assert!(catalog.abilities.values().all(|ability| ability.needs_sight == ability.range.is_some()));
    }
}
