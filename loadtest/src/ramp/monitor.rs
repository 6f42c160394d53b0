//! How hard the load generator and its machine are working.

use std::fs::read_to_string;
use std::time::Instant;

use cpu_time::ProcessTime;
use serde::Serialize;
use tokio::runtime::Handle;

use crate::latency::Latency;

/// `docs/operators/loadtest.md` says what each field means.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct GeneratorLoad {
    pub threads: usize,
    pub busy: f64,
    pub lag_ms: Latency,
    pub machine_busy: Option<f64>,
}

pub(super) struct LoadMonitor {
    began: Instant,
    cpu: ProcessTime,
    cores: Option<CoreTimes>,
}

impl LoadMonitor {
    pub fn start() -> Self {
        Self { began: Instant::now(), cpu: ProcessTime::now(), cores: CoreTimes::read() }
    }

    pub fn read(&self, lag_ms: Latency) -> GeneratorLoad {
        let threads = Handle::current().metrics().num_workers();
        let busy = self.cpu.elapsed().div_duration_f64(self.began.elapsed()) / threads as f64;
        let machine_busy = self.cores.zip(CoreTimes::read()).and_then(|(before, now)| now.busy_since(before));
        GeneratorLoad { threads, busy: rounded(busy), lag_ms, machine_busy: machine_busy.map(rounded) }
    }
}

pub(super) fn rounded(figure: f64) -> f64 {
    (figure * 1e3).round() / 1e3
}

/// Linux's time counters for the cores on which this process may run. A server that is pinned to other cores does not
/// count.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct CoreTimes {
    idle: u64,
    total: u64,
}

impl CoreTimes {
    fn read() -> Option<Self> {
        Self::parse(&read_to_string("/proc/stat").ok()?, &read_to_string("/proc/self/status").ok()?)
    }

    fn parse(stat: &str, status: &str) -> Option<Self> {
        let allowed = status.lines().find_map(|line| line.strip_prefix("Cpus_allowed_list:"))?;
        let span = |text: &str| {
            let (first, last) = text.split_once('-').unwrap_or((text, text));
            Some(first.parse::<u32>().ok()?..=last.parse().ok()?)
        };
        let allowed: Vec<_> = allowed.trim().split(',').map(span).collect::<Option<_>>()?;
        let mut times = Self::default();
        for (core, counts) in stat.lines().filter_map(|line| line.strip_prefix("cpu")?.split_once(' ')) {
            if core.parse().is_ok_and(|core| allowed.iter().any(|span| span.contains(&core))) {
                // The columns are user, nice, system, idle, iowait, irq, softirq and steal.
                let counts = counts.split_whitespace().take(8).map(|count| count.parse().ok());
                let counts: Vec<u64> = counts.collect::<Option<_>>()?;
                times.idle += counts.get(3)? + counts.get(4)?;
                times.total += counts.iter().sum::<u64>();
            }
        }
        Some(times)
    }

    fn busy_since(self, before: Self) -> Option<f64> {
        let total = self.total.checked_sub(before.total).filter(|&total| total > 0)?;
        Some(1.0 - self.idle.saturating_sub(before.idle).min(total) as f64 / total as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_cores_that_it_may_use_count() {
        let stat = "cpu  9 9 9 9 9 9 9 9 0 0\ncpu0 10 0 0 90 0 0 0 0 7 0\ncpu1 100 0 0 0 0 0 0 0 0 0\n\
                    cpu2 20 5 5 50 10 0 5 5 0 0\nintr 5";
        let busy = |list| {
            let times = CoreTimes::parse(stat, &format!("Name:\tx\nCpus_allowed_list:\t{list}\n"))?;
            times.busy_since(CoreTimes::default()).map(rounded)
        };
        assert_eq!(["0-2", "0,2", "1", "5", "?"].map(busy), [Some(0.5), Some(0.25), Some(1.0), None, None]);
    }
}
