//! Formats names and numbers for the reports.

pub use ledger_log::{archetype_name as archetype, cause_name as cause};

/// `Cause (Source)`, leaving out a source that is `implied`.
pub fn origin(cause: Option<&str>, source: Option<&str>, implied: Option<&str>) -> String {
    let cause = cause.unwrap_or("other");
    source.filter(|_| source != implied).map_or_else(|| cause.into(), |source| format!("{cause} ({source})"))
}

/// `m:ss`
pub fn clock(seconds: f64) -> String {
    let seconds = seconds.round() as u64;
    format!("{}:{:02}", seconds / 60, seconds % 60)
}

pub fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

/// Formats a number, with fewer decimals the larger it is.
pub fn number(value: f64) -> String {
    let decimals = [10.0, 100.0].iter().filter(|&&bound| value.abs() < bound).count();
    format!("{value:.decimals$}")
}

pub fn interval(shares: Option<[f64; 2]>) -> String {
    let Some(shares) = shares else { return "no interval, since all runs are identical".into() };
    let [low, high] = shares.map(percent);
    format!("95% interval {low} to {high}")
}
