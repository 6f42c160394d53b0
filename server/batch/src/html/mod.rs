//! The report as one page that needs nothing else: no script, and no link.

mod bars;
mod charts;
mod markup;
mod what_if;

use std::fmt::{self, Display, Formatter};

use ledger_plot::escape;

use self::markup::{card, head, problems};
use crate::format::{clock, interval, number, percent};
use crate::report::Report;

impl Report {
    pub fn html(&self) -> impl Display {
        fmt::from_fn(|f| page(f, self))
    }
}

fn page(f: &mut Formatter, report: &Report) -> fmt::Result {
    head(
        f,
        &report.encounter,
        &format!("{} · state hash <code>{}</code>", escape(&report.conditions()), report.state_hash),
    )?;
    headlines(f, report)?;
    problems(f, &report.problems())?;
    writeln!(f, "<div class='row'>")?;
    charts::lengths(f, report)?;
    charts::over_time(f, report)?;
    writeln!(f, "</div><div class='row wide'>")?;
    let class_order: Vec<_> = report.damage.iter().chain(&report.healing).map(|class| class.class.as_str()).collect();
    bars::classes(f, "Damage", "overkill", &report.damage, &class_order)?;
    writeln!(f, "<div class='stack'>")?;
    bars::classes(f, "Healing", "overhealing", &report.healing, &class_order)?;
    bars::sources(f, "Damage taken", "A second, by all seats together.", "overkill", &report.damage_taken)?;
    bars::sources(f, "Healing by others", "A second, by those of no seat.", "overhealing", &report.other_healing)?;
    writeln!(f, "</div></div>")?;
    bars::deaths(f, report)?;
    awards(f, report)?;
    bars::uptimes(f, report)?;
    writeln!(f, "</body></html>")
}

fn headlines(f: &mut Formatter, report: &Report) -> fmt::Result {
    let tile = |f: &mut Formatter, label: &str, value: String, note: String| {
        writeln!(f, "<section><h2>{label}</h2><strong>{value}</strong><p>{note}</p></section>")
    };
    writeln!(f, "<div class='tiles'>")?;
    tile(
        f,
        "Win rate",
        percent(report.win_rate),
        format!("{}<br>{}", interval(report.win_rate_interval), report.outcomes()),
    )?;
    for side in &report.sides {
        tile(f, &format!("Won by {}", escape(&side.side)), percent(side.win_rate), interval(side.win_rate_interval))?;
    }
    let left = report.focus_left_at_a_loss().map(|left| format!("<br>The focus had {} left", percent(left)));
    for (label, distribution, more) in
        [("A win takes", report.length.wins, None), ("A loss takes", report.length.losses, left)]
    {
        if let Some(distribution) = distribution {
            let (min, max, more) = (clock(distribution.min), clock(distribution.max), more.unwrap_or_default());
            tile(
                f,
                label,
                clock(distribution.mean),
                format!("± {:.1}s, from {min} to {max}{more}", distribution.deviation),
            )?;
        }
    }
    let counts = report.counts;
    let note = format!(
        "{:.1} entities, {:.1} of them moving<br>{:.1} effects held, {:.1} commands/s",
        counts.entities, counts.entities_moving, counts.effects_held, counts.commands_per_second
    );
    tile(f, "Hits a second", number(counts.hits_per_second), note)?;
    writeln!(f, "</div>")
}

fn awards(f: &mut Formatter, report: &Report) -> fmt::Result {
    if report.awards.is_empty() {
        return Ok(());
    }
    card(f, "Awards", "For one member in a run.", |f| {
        report.award_lines().iter().try_for_each(|line| writeln!(f, "<div>{}</div>", escape(line)))
    })
}
