//! The same batch for each of several values.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use crate::format::{clock, interval, percent};
use crate::report::Report;
use crate::text::widest;

const BAR_WIDTH: usize = 20;

/// It has two reports or more, which differ in their `changes`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Sweep {
    pub sweep: Vec<Report>,
}

/// How often the fight, or one side of a match, is won at each value.
pub(crate) struct Series {
    pub title: String,
    pub rates: Vec<(f64, Option<[f64; 2]>)>,
}

impl Sweep {
    /// The changes that tell each report from the others.
    pub(crate) fn labels(&self) -> Vec<String> {
        let varies = |change: &&String| self.sweep.iter().any(|report| !report.changes.contains(change));
        let label = |report: &Report| Vec::from_iter(report.changes.iter().filter(varies).cloned()).join(" ");
        self.sweep.iter().map(label).collect()
    }

    pub(crate) fn conditions(&self) -> String {
        let mut shared = self.sweep[0].clone();
        shared.changes.retain(|change| self.sweep.iter().all(|report| report.changes.contains(change)));
        shared.conditions()
    }

    pub(crate) fn series(&self) -> Vec<Series> {
        let won = self.sweep.iter().map(|report| (report.win_rate, report.win_rate_interval));
        let sides = self.sweep[0].sides.iter().enumerate().map(|(at, side)| {
            let rates = self.sweep.iter().map(|report| (report.sides[at].win_rate, report.sides[at].win_rate_interval));
            Series { title: format!("Won by {}", side.side), rates: rates.collect() }
        });
        [Series { title: "Won".into(), rates: won.collect() }].into_iter().chain(sides).collect()
    }

    pub(crate) fn seconds(&self) -> Vec<f64> {
        self.sweep.iter().map(|report| report.length.all.map_or(0.0, |all| all.mean)).collect()
    }

    pub(crate) fn problems(&self) -> Vec<String> {
        let each = self.sweep.iter().zip(self.labels());
        each.flat_map(|(report, label)| report.problems().into_iter().map(move |it| format!("{label}: {it}"))).collect()
    }
}

impl Display for Sweep {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "{}: {}", self.sweep[0].encounter, self.conditions())?;
        let (labels, seconds) = (self.labels(), self.seconds());
        let (width, longest) = (widest(labels.iter()), seconds.iter().copied().fold(f64::MIN_POSITIVE, f64::max));
        let bar = |share: f64| format!("{:·<BAR_WIDTH$}", "█".repeat((share * BAR_WIDTH as f64).round() as usize));
        for Series { title, rates } in self.series() {
            writeln!(f, "\n{title}")?;
            for (label, (rate, bounds)) in labels.iter().zip(rates) {
                writeln!(f, "  {label:width$}  {} {:>6} ({})", bar(rate), percent(rate), interval(bounds))?;
            }
        }
        writeln!(f, "\nMean length")?;
        for (label, seconds) in labels.iter().zip(seconds) {
            writeln!(f, "  {label:width$}  {} {:>6}", bar(seconds / longest), clock(seconds))?;
        }
        self.problems().iter().try_for_each(|problem| writeln!(f, "Fault: {problem}"))
    }
}
