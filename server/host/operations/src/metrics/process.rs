//! The process's CPU time and memory, under Prometheus's standard names.

use std::fs;
use std::sync::atomic::{AtomicU64, Ordering};

use ledger_host_common::metrics::register;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

/// Linux reports CPU time at this rate, whatever the rate of its own timer.
const TICKS_PER_SECOND: f64 = 100.0;

pub(super) struct ProcessMetrics {
    cpu_seconds: Counter<f64, AtomicU64>,
    resident_bytes: Gauge,
}

impl ProcessMetrics {
    /// Returns `None` on a system with no `/proc`.
    pub(super) fn new(registry: &mut Registry) -> Option<Self> {
        usage().map(|_| Self {
            cpu_seconds: register(registry, "process_cpu_seconds", "CPU time, in the process and in the kernel for it"),
            resident_bytes: register(registry, "process_resident_memory_bytes", "Memory in use"),
        })
    }

    pub(super) fn update(&self) {
        if let Some((cpu_seconds, resident_bytes)) = usage() {
            self.cpu_seconds.inner().store(cpu_seconds.to_bits(), Ordering::Relaxed);
            self.resident_bytes.set(resident_bytes);
        }
    }
}

fn usage() -> Option<(f64, i64)> {
    let (stat, status) = (fs::read_to_string("/proc/self/stat").ok()?, fs::read_to_string("/proc/self/status").ok()?);
    Some((cpu_seconds(&stat)?, resident_bytes(&status)?))
}

/// Adds fields 14 and 15. They are counted from the end of field 2, the program's name, which may hold any character.
fn cpu_seconds(stat: &str) -> Option<f64> {
    let times = stat.rsplit_once(')')?.1.split_whitespace().skip(11).take(2);
    Some(times.map(|ticks| ticks.parse::<f64>().ok()).sum::<Option<f64>>()? / TICKS_PER_SECOND)
}

fn resident_bytes(status: &str) -> Option<i64> {
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?;
    Some(line.split_whitespace().next()?.parse::<i64>().ok()? * 1024)
}

#[test]
fn the_kernels_figures_are_read() {
    assert_eq!(cpu_seconds("7 (a) b) S 1 7 7 0 -1 4194304 900 0 3 0 250 75 11 13 20 0 4 0"), Some(3.25));
    assert_eq!(resident_bytes("VmHWM:\t  9000 kB\nVmRSS:\t  8000 kB\n"), Some(8_192_000));
}
