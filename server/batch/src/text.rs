//! The report as text, and the wording that the page shares with it.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use crate::format::{self, clock, interval, number, percent};
use crate::report::*;
use crate::statistics::ratio;
use crate::tally::add;

impl Display for Report {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "{}: {}\n", self.encounter, self.conditions())?;
        writeln!(f, "Won      {} ({}); {}", percent(self.win_rate), interval(self.win_rate_interval), self.outcomes())?;
        for side in &self.sides {
            writeln!(f, "  by {} {} ({})", side.side, percent(side.win_rate), interval(side.win_rate_interval))?;
        }
        for (label, distribution) in
            [("Length", self.length.all), ("  wins", self.length.wins), ("  losses", self.length.losses)]
        {
            if let Some(Distribution { mean, deviation, min, median, max }) = distribution {
                let [mean, min, median, max] = [mean, min, median, max].map(clock);
                writeln!(f, "{label:8} {mean} ± {deviation:.1}s, median {median}, from {min} to {max}")?;
            }
        }
        if let Some(left) = self.focus_left_at_a_loss() {
            writeln!(f, "Losses   left the focus at {} on average", percent(left))?;
        }
        writeln!(f, "Counts   {}", self.counts)?;
        writeln!(f, "Hash     {} after {} ticks", self.state_hash, self.ticks)?;
        table(f, "Damage, for one member", "overkill", class_rows(&self.damage))?;
        table(f, "Healing, for one member", "overheal", class_rows(&self.healing))?;
        table(f, "Damage taken, by all seats", "overkill", source_rows(&self.damage_taken))?;
        table(f, "Healing by others", "overheal", source_rows(&self.other_healing))?;
        self.write_uptimes(f)?;
        self.write_deaths(f, "Deaths in seats, a run", true)?;
        self.write_deaths(f, "Other deaths, a run", false)?;
        list(f, "Awards, for one member in a run", self.award_lines())?;
        list(f, "Faults", self.problems())
    }
}

/// The deaths from one cause.
pub(crate) struct DeathsByCause {
    pub origin: String,
    pub per_run: f64,
    pub victims: String,
}

impl Report {
    pub(crate) fn conditions(&self) -> String {
        let without =
            if self.without.is_empty() { String::new() } else { format!(" (no {})", self.without.join(", ")) };
        let plural = |count: u32| if count == 1 { "" } else { "s" };
        let (runs, seats) = (self.runs, self.seats);
        let changes = String::from_iter(self.changes.iter().map(|change| format!(", {change}")));
        format!("{runs} run{} with {seats} seat{}{without}, seed {}{changes}", plural(runs), plural(seats), self.seed)
    }

    pub(crate) fn award_lines(&self) -> Vec<String> {
        let lines = self.awards.chunk_by(|a, b| a.award == b.award).map(|classes| {
            let each = Vec::from_iter(classes.iter().map(|it| format!("{} {}", it.class, number(it.mean))));
            format!("{}: {}", classes[0].award, each.join(", "))
        });
        lines.collect()
    }

    pub(crate) fn outcomes(&self) -> String {
        let drawn = if self.draws > 0 { format!("{} drawn, ", self.draws) } else { String::new() };
        format!("{} won, {} lost, {drawn}{} undecided", self.wins, self.losses, self.undecided)
    }

    pub(crate) fn focus_left_at_a_loss(&self) -> Option<f64> {
        let lost = self.results.iter().filter(|run| run.outcome == Outcome::Lost);
        let left: Vec<_> = lost.filter_map(|run| run.focus_health).collect();
        (!left.is_empty()).then(|| left.iter().sum::<f64>() / left.len() as f64)
    }

    /// Groups the deaths by cause, with the deadliest first.
    pub(crate) fn deaths_by_cause(&self, seated: bool) -> Vec<DeathsByCause> {
        let mut by_origin = BTreeMap::<_, BTreeMap<_, u64>>::new();
        for death in self.deaths.iter().filter(|death| death.seated == seated) {
            let origin = format::origin(death.cause.as_deref(), death.killer.as_deref(), None);
            add(by_origin.entry(origin).or_default(), death.victim.as_deref().unwrap_or("other"), death.count);
        }
        let per_run = |count: u64| count as f64 / f64::from(self.runs);
        let deaths_by_cause = by_origin.into_iter().map(|(origin, victims)| {
            let mut victims: Vec<_> = victims.into_iter().collect();
            victims.sort_by_key(|&(_, count)| Reverse(count));
            let each: Vec<_> =
                victims.iter().map(|&(name, count)| format!("{name} {}", number(per_run(count)))).collect();
            DeathsByCause {
                origin,
                per_run: per_run(victims.iter().map(|(_, count)| count).sum()),
                victims: each.join(", "),
            }
        });
        let mut deaths_by_cause: Vec<_> = deaths_by_cause.collect();
        deaths_by_cause.sort_by(|a, b| b.per_run.total_cmp(&a.per_run));
        deaths_by_cause
    }

    /// Returns a line for each fault, and one more if events were dropped.
    pub(crate) fn problems(&self) -> Vec<String> {
        let faults = self.faults.iter().map(|fault| format!("{}: {} (×{})", fault.place, fault.message, fault.count));
        let dropped = (self.dropped_events > 0)
            .then(|| format!("the figures miss {} events, as a tick had too many", self.dropped_events));
        faults.chain(dropped).collect()
    }

    fn write_uptimes(&self, f: &mut Formatter) -> fmt::Result {
        let width = widest(self.uptimes.iter().map(|uptime| &uptime.effect));
        let lines = self.uptimes.chunk_by(|a, b| a.effect == b.effect).map(|holders| {
            let each: Vec<_> = holders.iter().map(|held| format!("{} {}", held.holder, percent(held.uptime))).collect();
            format!("{:width$}  {}", holders[0].effect, each.join(", "))
        });
        list(f, "Uptimes", lines.collect())
    }

    fn write_deaths(&self, f: &mut Formatter, title: &str, seated: bool) -> fmt::Result {
        let deaths_by_cause = self.deaths_by_cause(seated);
        let width = widest(deaths_by_cause.iter().map(|deaths| &deaths.origin));
        let line = |deaths: &DeathsByCause| {
            format!("{:width$}  {:>6}  {}", deaths.origin, number(deaths.per_run), deaths.victims)
        };
        list(f, title, deaths_by_cause.iter().map(line).collect())
    }
}

impl HitSource {
    pub(crate) fn label(&self, class: Option<&str>) -> String {
        format::origin(self.cause.as_deref(), self.source.as_deref(), class)
    }
}

impl Rates {
    /// Returns the sum of what landed, was in excess and was absorbed.
    pub(crate) fn gross(&self) -> f64 {
        self.per_second + self.excess_per_second + self.absorbed_per_second
    }
}

fn class_rows(classes: &[Class]) -> Vec<(String, Rates)> {
    let rows = classes.iter().flat_map(|class| {
        let sources =
            class.abilities.iter().map(|source| (format!("  {}", source.label(Some(&class.class))), source.rates));
        [(format!("{} ×{}", class.class, class.members), class.rates)].into_iter().chain(sources)
    });
    rows.collect()
}

fn source_rows(sources: &[HitSource]) -> Vec<(String, Rates)> {
    sources.iter().map(|source| (source.label(None), source.rates)).collect()
}

fn table(f: &mut Formatter, title: &str, excess: &str, rows: Vec<(String, Rates)>) -> fmt::Result {
    let width = widest(rows.iter().map(|(label, _)| label)).max(28);
    let aligned = |cells: [&str; 5]| cells.map(|cell| format!("{cell:>11}")).concat();
    let lines = rows.iter().map(|(label, rates)| {
        let part = |rate| if rate == 0.0 { "-".into() } else { percent(ratio(rate, rates.gross())) };
        let (excess, absorbed) = (part(rates.excess_per_second), part(rates.absorbed_per_second));
        let (rate, hits) = (number(rates.per_second), number(rates.hits_per_second * 60.0));
        format!("{label:width$}{}", aligned([&rate, &percent(rates.share), &hits, &excess, &absorbed]))
    });
    let columns = aligned(["a second", "share", "hits a min", excess, "absorbed"]);
    list(f, &format!("{title:width$}  {columns}"), lines.collect())
}

/// Writes a titled list, or nothing if there are no lines.
fn list(f: &mut Formatter, title: &str, lines: Vec<String>) -> fmt::Result {
    if !lines.is_empty() {
        writeln!(f, "\n{title}")?;
    }
    lines.iter().try_for_each(|line| writeln!(f, "  {line}"))
}

pub(crate) fn widest<'a>(labels: impl Iterator<Item = &'a String>) -> usize {
    labels.map(|label| label.chars().count()).max().unwrap_or(0)
}
