//! Histograms of delays, and the percentiles that reports show of them.

use std::fmt;
use std::time::Duration;

use hdrhistogram::Histogram;
use serde::{Deserialize, Serialize};

/// Percentiles of a delay, in milliseconds.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Latency {
    pub p50: f64,
    pub p99: f64,
    pub max: f64,
}

impl Latency {
    pub(crate) fn of(micros: &Histogram<u64>) -> Self {
        let quantile = |quantile| micros.value_at_quantile(quantile) as f64 / 1e3;
        Self { p50: quantile(0.5), p99: quantile(0.99), max: quantile(1.0) }
    }

    pub(crate) fn of_any(micros: &Histogram<u64>) -> Option<Self> {
        (!micros.is_empty()).then(|| Self::of(micros))
    }
}

impl fmt::Display for Latency {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "p50 {:.1} ms, p99 {:.1} ms, max {:.1} ms", self.p50, self.p99, self.max)
    }
}

/// The samples behind a report's percentiles, by which reports can be merged.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Histograms {
    pub latency_us: Samples,
    pub staleness_us: Samples,
    pub pause_us: Samples,
}

impl Histograms {
    pub fn add(&mut self, other: &Self) {
        let own = [&mut self.latency_us, &mut self.staleness_us, &mut self.pause_us];
        for (own, other) in own.into_iter().zip([&other.latency_us, &other.staleness_us, &other.pause_us]) {
            other.counts().for_each(|(micros, count)| own.0.saturating_record_n(micros, count));
        }
    }
}

/// It is written as one line of `value:count` pairs.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(crate) struct Samples(pub Histogram<u64>);

impl Samples {
    fn counts(&self) -> impl Iterator<Item = (u64, u64)> {
        self.0.iter_recorded().map(|bucket| (bucket.value_iterated_to(), bucket.count_at_value()))
    }
}

impl Default for Samples {
    fn default() -> Self {
        Self(histogram())
    }
}

impl From<Samples> for String {
    fn from(samples: Samples) -> Self {
        Vec::from_iter(samples.counts().map(|(micros, count)| format!("{micros}:{count}"))).join(" ")
    }
}

impl TryFrom<String> for Samples {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let mut samples = Self::default();
        for pair in text.split_whitespace() {
            let numbers = pair.split_once(':').and_then(|(micros, count)| micros.parse().ok().zip(count.parse().ok()));
            let (micros, count) = numbers.ok_or("a histogram is a list of value:count")?;
            samples.0.saturating_record_n(micros, count);
        }
        Ok(samples)
    }
}

pub fn histogram() -> Histogram<u64> {
    Histogram::new_with_max(3_600_000_000, 3).expect("the bounds are valid")
}

pub fn micros(duration: Duration) -> u64 {
    duration.as_micros().try_into().unwrap_or(u64::MAX)
}
