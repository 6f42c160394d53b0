//! Merges the reports of runs that played at the same time.

use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::latency::Latency;
use crate::report::Report;

/// Merge the JSON reports of runs that played at the same time
#[derive(Clone, Debug, clap::Parser)]
#[non_exhaustive]
pub struct Merge {
    /// Files of one or more reports each, or - for standard input
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    /// Fail unless there are this many reports
    #[arg(long, value_name = "N")]
    pub expect: Option<usize>,
    /// Print the report as JSON
    #[arg(long)]
    pub json: bool,
}

/// These fields describe one room, so they are taken from the first report that has them.
const OF_ONE_ROOM: [&str; 2] = ["raid", "fight"];

impl Merge {
    /// An error names the file that could not be used.
    pub fn run(&self) -> Result<Report, String> {
        let mut reports = Vec::new();
        for path in &self.files {
            reports.extend(read(path).map_err(|error| format!("cannot use {}: {error}", path.display()))?);
        }
        let mut merged = merge(&reports)?;
        if let Some(expected) = self.expect.filter(|&expected| expected != reports.len()) {
            merged.failures.push(format!("reports: {} of {expected}", reports.len()));
        }
        Ok(merged)
    }
}

fn read(path: &Path) -> Result<Vec<Report>, Box<dyn std::error::Error>> {
    let mut bytes = Vec::new();
    match path == Path::new("-") {
        true => std::io::stdin().read_to_end(&mut bytes)?,
        false => std::fs::File::open(path)?.read_to_end(&mut bytes)?,
    };
    let text = ledger_text::decode(&bytes)?;
    let reports: Result<Vec<_>, _> = serde_json::Deserializer::from_str(&text).into_iter().collect();
    match reports.map_err(|error| format!("it is not what --json prints for a run: {error}"))? {
        reports if reports.is_empty() => Err("it is empty".into()),
        reports => Ok(reports),
    }
}

/// Counts are added, and percentiles are taken anew from all the samples.
fn merge(reports: &[Report]) -> Result<Report, String> {
    let mut sum = Value::Null;
    for report in reports {
        add(&mut sum, serde_json::to_value(report).map_err(|error| error.to_string())?);
    }
    let mut merged: Report = serde_json::from_value(sum).map_err(|error| error.to_string())?;
    merged.histograms = Default::default();
    reports.iter().for_each(|report| merged.histograms.add(&report.histograms));
    let bytes: f64 = reports.iter().map(|report| report.bytes_per_client_per_s * report.client_seconds).sum();
    let all_seconds: f64 = reports.iter().map(|report| report.client_seconds).sum();
    if let Some(raid) = &mut merged.raid {
        let parts = reports.iter().filter_map(|report| report.raid.as_ref()).filter(|part| part.room == raid.room);
        raid.commands_per_s = (parts.map(|part| part.commands_per_s).sum::<f64>() * 10.0).round() / 10.0;
    }
    Ok(Report {
        duration_s: reports.iter().map(|report| report.duration_s).fold(0.0, f64::max),
        client_seconds: all_seconds,
        bytes_per_client_per_s: if all_seconds > 0.0 { (bytes / all_seconds).round() } else { 0.0 },
        latency_ms: Latency::of(&merged.histograms.latency_us.0),
        staleness_ms: Latency::of(&merged.histograms.staleness_us.0),
        pause_ms: Latency::of_any(&merged.histograms.pause_us.0),
        ..merged
    })
}

/// Adds whole numbers and joins lists, field by field. Anything else keeps its first value.
fn add(sum: &mut Value, more: Value) {
    match (sum, more) {
        (sum @ Value::Null, more) => *sum = more,
        (Value::Object(sum), Value::Object(more)) => {
            for (name, more) in more {
                if !(OF_ONE_ROOM.contains(&&*name) && sum.contains_key(&name)) {
                    add(sum.entry(name).or_insert(Value::Null), more);
                }
            }
        }
        (Value::Array(sum), Value::Array(more)) => sum.extend(more),
        (sum, more) => {
            if let Some((own, more)) = sum.as_u64().zip(more.as_u64()) {
                *sum = own.saturating_add(more).into();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::counters::Counters;
    use crate::raid_counts::RaidCounts;

    /// A run whose every command took this long.
    fn report(clients: u64, commands: u64, millis: u64, seconds: u64) -> Report {
        let mut counters =
            Counters { clients, connected: clients, commands, verdicts: commands, bytes: 6_000, ..Counters::default() };
        counters.latency_us.record_n(millis * 1_000, commands).unwrap();
        counters.refusals.insert("Busy", 2);
        counters.desyncs = u64::from(millis > 100);
        let printed = serde_json::to_string_pretty(&Report::new(&counters, Duration::from_secs(seconds))).unwrap();
        serde_json::from_str(&printed).unwrap()
    }

    #[test]
    fn percentiles_are_those_of_all_the_samples_and_counts_add_up() {
        let merged = merge(&[report(10, 985, 2, 10), report(4, 10, 50, 20), report(1, 5, 900, 20)]).unwrap();
        let Latency { p50, p99, max } = merged.latency_ms;
        assert_eq!([p50, p99, max].map(f64::round), [2.0, 50.0, 900.0]);
        assert_eq!((merged.clients, merged.commands, merged.refusals["Busy"]), (15, 1_000, 6));
        assert_eq!((merged.duration_s, merged.bytes_per_client_per_s), (20.0, 90.0));
        assert_eq!((merged.desyncs, &merged.failures[..]), (1, &["desyncs: 1".to_owned()][..]));
    }

    #[test]
    fn the_commands_of_runs_that_share_the_first_room_add_up() {
        let in_room = |room: &str, commands_per_s| {
            let (room, entities, hits_per_s, effects_held, entities_moving) = (room.into(), 60.0, 250.0, 0.0, 0.0);
            let raid = RaidCounts { room, entities, hits_per_s, effects_held, entities_moving, commands_per_s };
            Report { raid: Some(raid), ..report(1, 1, 1, 1) }
        };
        let raid = merge(&[in_room("a", 10.1), in_room("b", 7.0), in_room("a", 20.2)]).unwrap().raid.unwrap();
        assert_eq!((&*raid.room, raid.hits_per_s, raid.commands_per_s), ("a", 250.0, 30.3));
    }

    #[test]
    fn a_merged_report_merges_as_its_parts_would() {
        let parts = [report(10, 985, 2, 10), report(5, 10, 50, 20), report(1, 5, 900, 40)];
        let in_two_goes = merge(&[merge(&parts[..2]).unwrap(), parts[2].clone()]).unwrap();
        assert_eq!(in_two_goes.to_string(), merge(&parts).unwrap().to_string());
    }
}
