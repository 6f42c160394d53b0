//! One measurement of Ledger beside its baseline, over several rounds.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use cpu_time::ThreadTime;
use serde_json::{Map, Value, json};

pub struct Figure {
    name: &'static str,
    unit: &'static str,
    /// The ratio that it should not exceed.
    target: Option<f64>,
    ours: Vec<f64>,
    baseline: Vec<f64>,
    /// Other values from the same rounds. Each name includes its unit.
    extras: BTreeMap<String, Vec<f64>>,
}

impl Figure {
    pub fn new(name: &'static str, unit: &'static str, target: impl Into<Option<f64>>) -> Self {
        Self { name, unit, target: target.into(), ours: Vec::new(), baseline: Vec::new(), extras: BTreeMap::new() }
    }

    pub fn add_round(&mut self, ours: f64, baseline: f64) {
        self.ours.push(ours);
        self.baseline.push(baseline);
    }

    pub fn add_extra(&mut self, name: &str, value: f64) {
        self.extras.entry(name.to_owned()).or_default().push(value);
    }

    fn ratio(&self) -> f64 {
        Summary::of(&self.ours).median / Summary::of(&self.baseline).median
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { name, unit, target, .. } = self;
        let (ratio, ours, baseline) = (self.ratio(), Summary::of(&self.ours), Summary::of(&self.baseline));
        let verdict = |target| format!(", target {target}x {}", if ratio <= target { "met" } else { "MISSED" });
        let verdict = target.map(verdict).unwrap_or_default();
        write!(f, "{name:<16}{ratio:.3}x{verdict}: ours {ours}, baseline {baseline} {unit}")?;
        self.extras.iter().try_for_each(|(name, values)| write!(f, "\n{:16}{name} {}", "", Summary::of(values)))
    }
}

pub fn json(figures: &[Figure]) -> String {
    let range = |values| json!([Summary::of(values).least, Summary::of(values).most]);
    let entries = figures.iter().map(|figure| {
        let Figure { name, unit, target, ours, baseline, extras } = figure;
        let extras: Map<_, _> =
            extras.iter().map(|(name, all)| (name.clone(), Summary::of(all).median.into())).collect();
        let entry = json!({
            "ours": Summary::of(ours).median, "baseline": Summary::of(baseline).median, "ratio": figure.ratio(),
            "unit": unit, "target": target, "rounds": ours.len(),
            "ours_range": range(ours), "baseline_range": range(baseline), "beside": extras,
        });
        (name.to_string(), entry)
    });
    format!("{:#}\n", Value::Object(entries.collect()))
}

/// Returns the CPU time that this thread spends on `work`.
pub fn cpu(work: impl FnOnce()) -> Duration {
    let began = ThreadTime::now();
    work();
    began.elapsed()
}

struct Summary {
    least: f64,
    median: f64,
    most: f64,
}

impl Summary {
    fn of(values: &[f64]) -> Self {
        let mut sorted = values.to_vec();
        sorted.sort_by(f64::total_cmp);
        let (at, last) = (|at: usize| sorted.get(at).copied().unwrap_or(f64::NAN), sorted.len().saturating_sub(1));
        Self { least: at(0), median: at(last / 2).midpoint(at(last.div_ceil(2))), most: at(last) }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let places = if self.median < 1.0 { 3 } else { 2 };
        write!(f, "{:.places$} ({:.places$} to {:.places$})", self.median, self.least, self.most)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ratio_is_of_the_medians_and_a_miss_is_named() {
        let mut figure = Figure::new("tick", "µs", 1.0);
        for (ours, baseline) in [(9.0, 1.0), (2.0, 2.0), (4.0, 50.0), (1.0, 2.0)] {
            figure.add_round(ours, baseline);
        }
        let line =
            "tick            1.500x, target 1x MISSED: ours 3.00 (1.00 to 9.00), baseline 2.00 (1.00 to 50.00) µs";
        assert_eq!(figure.to_string(), line);
        let written: Value = serde_json::from_str(&json(&[figure])).unwrap();
        assert_eq!(["ours", "baseline", "ratio"].map(|key| written["tick"][key].as_f64().unwrap()), [3.0, 2.0, 1.5]);
    }
}
