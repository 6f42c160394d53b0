//! The charts that are tables: a name, a bar and a figure on each row.

use std::collections::BTreeSet;
use std::fmt::{self, Formatter};

use ledger_plot::escape;

use super::markup::{card, key};
use crate::format::{number, percent};
use crate::report::{Class, HitSource, Rates, Report};
use crate::statistics::ratio;

/// How many colours the style sheet has for classes.
const COLOURS: usize = 8;

/// `class_order` gives each class the same colour in every chart.
pub fn classes(f: &mut Formatter, title: &str, excess: &str, classes: &[Class], class_order: &[&str]) -> fmt::Result {
    if classes.is_empty() {
        return Ok(());
    }
    let longest = classes.iter().map(|class| class.rates.gross()).fold(0.0, f64::max);
    card(f, title, &format!("A second, for one member, with summons.{}", legend(excess)), |f| {
        writeln!(f, "<table class='bars'>")?;
        for class in classes {
            let colour = class_order.iter().position(|&name| name == class.class).unwrap_or(0) % COLOURS;
            writeln!(f, "<tbody class='class c{colour}'>")?;
            rates_row(f, &format!("{} ×{}", class.class, class.members), &class.rates, longest)?;
            for source in &class.abilities {
                rates_row(f, &source.label(Some(&class.class)), &source.rates, longest)?;
            }
            writeln!(f, "</tbody>")?;
        }
        writeln!(f, "</table>")
    })
}

pub fn sources(f: &mut Formatter, title: &str, note: &str, excess: &str, sources: &[HitSource]) -> fmt::Result {
    if sources.is_empty() {
        return Ok(());
    }
    let longest = sources.iter().map(|source| source.rates.gross()).fold(0.0, f64::max);
    card(f, title, &format!("{note}{}", legend(excess)), |f| {
        writeln!(f, "<table class='bars lost'>")?;
        sources.iter().try_for_each(|source| rates_row(f, &source.label(None), &source.rates, longest))?;
        writeln!(f, "</table>")
    })
}

fn legend(excess: &str) -> String {
    [key("landed", "landed"), key("absorbed", "absorbed"), key("excess", excess)].concat()
}

fn rates_row(f: &mut Formatter, label: &str, rates: &Rates, longest: f64) -> fmt::Result {
    let parts =
        [("landed", rates.per_second), ("absorbed", rates.absorbed_per_second), ("excess", rates.excess_per_second)];
    row(f, label, &parts, longest)?;
    writeln!(f, "<td class='share'>{}</td></tr>", percent(rates.share))
}

/// Writes a row with the first part's value, and leaves it open for a last cell.
fn row(f: &mut Formatter, label: &str, parts: &[(&str, f64)], longest: f64) -> fmt::Result {
    write!(f, "<tr><th>{}</th><td><div class='bar'>", escape(label))?;
    for &(class, value) in parts.iter().filter(|(_, value)| *value > 0.0) {
        write!(
            f,
            "<i class='{class}' style='width:{}' title='{}'></i>",
            percent(ratio(value, longest)),
            number(value)
        )?;
    }
    write!(f, "</div></td><td class='figure'>{}</td>", number(parts[0].1))
}

pub fn deaths(f: &mut Formatter, report: &Report) -> fmt::Result {
    let deaths_by_cause = report.deaths_by_cause(true);
    let Some(deadliest) = deaths_by_cause.first() else {
        return card(f, "What killed whom", "No seated actor died in any run.", |_| Ok(()));
    };
    card(f, "What killed whom", "Deaths in seats, a run, by the killing blow.", |f| {
        writeln!(f, "<table class='bars lost'>")?;
        for deaths in &deaths_by_cause {
            row(f, &deaths.origin, &[("landed", deaths.per_run)], deadliest.per_run)?;
            writeln!(f, "<td class='victims'>{}</td></tr>", escape(&deaths.victims))?;
        }
        writeln!(f, "</table>")
    })
}

pub fn uptimes(f: &mut Formatter, report: &Report) -> fmt::Result {
    let holders: BTreeSet<_> = report.uptimes.iter().map(|uptime| &uptime.holder).collect();
    if holders.is_empty() {
        return Ok(());
    }
    card(f, "Effect uptimes", "The share of its time in the room for which each kind of entity held the effect.", |f| {
        write!(f, "<table class='uptimes'><thead><tr><td></td>")?;
        holders.iter().try_for_each(|holder| write!(f, "<th>{}</th>", escape(holder)))?;
        writeln!(f, "</tr></thead>")?;
        for held in report.uptimes.chunk_by(|a, b| a.effect == b.effect) {
            write!(f, "<tr><th>{}</th>", escape(&held[0].effect))?;
            for &holder in &holders {
                match held.iter().find(|uptime| uptime.holder == *holder) {
                    Some(found) => write!(f, "<td style='--up:{0}'>{0}</td>", percent(found.uptime))?,
                    None => write!(f, "<td></td>")?,
                }
            }
            writeln!(f, "</tr>")?;
        }
        writeln!(f, "</table>")
    })
}
