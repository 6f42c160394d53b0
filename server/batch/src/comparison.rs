//! Compares two batches that ran on the same seeds, run by run.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use crate::format::{number, percent};
use crate::report::{Report, Samples};
use crate::statistics::{mean, mean_interval, paired_share_interval};
use crate::text::widest;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    pub differences: Vec<Difference>,
    pub report: Report,
    pub against: Report,
}

/// Each value is a mean over the runs.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Difference {
    pub figure: String,
    pub value: f64,
    pub against: f64,
    pub difference: f64,
    /// At 95% confidence. There is none for a single run, or if each batch's runs are identical.
    pub interval: Option<[f64; 2]>,
    #[serde(skip)]
    is_share: bool,
}

impl Comparison {
    /// It leaves out a figure that only one batch has, or that is always 0 and is no share.
    pub fn new(report: Report, against: Report) -> Self {
        let has_interval = report.runs > 1 && !(report.identical && against.identical);
        let compare = |Samples { figure, is_share, values }: &Samples| {
            let others = &against.samples.iter().find(|other| other.figure == *figure)?.values;
            let differences = Vec::from_iter(values.iter().zip(others).map(|(ours, theirs)| ours - theirs));
            let interval = if *is_share { paired_share_interval } else { mean_interval };
            (*is_share || values.iter().chain(others).any(|&value| value != 0.0)).then(|| Difference {
                figure: figure.clone(),
                value: mean(values),
                against: mean(others),
                difference: mean(&differences),
                interval: has_interval.then(|| interval(&differences)),
                is_share: *is_share,
            })
        };
        Self { differences: report.samples.iter().filter_map(compare).collect(), report, against }
    }

    pub(crate) const COLUMNS: [&str; 4] = ["this", "the other", "difference", "95% interval"];

    pub(crate) fn note(&self) -> &'static str {
        match (self.report.identical && self.against.identical, self.report.runs) {
            (true, _) => "All runs of each catalog are identical, so there are no intervals.",
            (_, 1) => "One run gives no interval.",
            _ => "A * marks an interval that leaves out 0.",
        }
    }

    pub(crate) fn problems(&self) -> Vec<String> {
        [self.report.problems(), self.against.problems()].concat()
    }
}

impl Difference {
    pub(crate) fn cells(&self) -> [String; 4] {
        let plain = if self.is_share { percent } else { number };
        let signed = |value: f64| format!("{}{}", if value < 0.0 { '-' } else { '+' }, plain(value.abs()));
        let interval = self.interval.map_or(String::new(), |[low, high]| {
            format!("{} to {}{}", signed(low), signed(high), if low > 0.0 || high < 0.0 { " *" } else { "" })
        });
        [plain(self.value), plain(self.against), signed(self.difference), interval]
    }
}

impl Display for Comparison {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "{}: {}\n", self.report.encounter, self.report.conditions())?;
        let width = widest(self.differences.iter().map(|difference| &difference.figure));
        let rows = self.differences.iter().map(|difference| (&*difference.figure, difference.cells()));
        for (figure, [value, against, difference, interval]) in
            [("", Self::COLUMNS.map(String::from))].into_iter().chain(rows)
        {
            writeln!(
                f,
                "{}",
                format!("{figure:width$}{value:>11}{against:>11}{difference:>12}   {interval}").trim_end()
            )?;
        }
        writeln!(f, "\n{}", self.note())?;
        self.problems().iter().try_for_each(|problem| writeln!(f, "Fault: {problem}"))
    }
}
