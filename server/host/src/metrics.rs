//! What the server counts. Every label comes from a fixed set.

use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};
use tokio::runtime::Handle;

use crate::results::ResultsMetrics;
use crate::storage::StorageMetrics;

pub(crate) struct Metrics {
    registry: Registry,
    pub storage: StorageMetrics,
    pub results: ResultsMetrics,
    pub rooms: Gauge,
    pub clients: Gauge,
    tasks: Gauge,
    tick_seconds: Histogram,
    lateness_seconds: Histogram,
    pub steps: Counter,
    pub overruns: Counter,
    pub skipped_steps: Counter,
    pub sent_bytes: Counter,
    pub snapshots: Counter,
    pub content_faults: Counter,
    pub room_panics: Counter,
    pub failed_reloads: Counter,
    pub retries: Counter,
    pub limited_commands: Counter,
    pub disconnects: Family<[(&'static str, &'static str); 1], Counter>,
}

impl Metrics {
    pub fn new() -> Self {
        let mut registry = Registry::with_prefix("ledger");
        let all = &mut registry;
        Self {
            rooms: add(all, "rooms", "Rooms that are open"),
            clients: add(all, "clients", "Players and spectators in rooms"),
            tasks: add(all, "tasks", "Tasks that are alive: of rooms, connections and the server itself"),
            tick_seconds: seconds(all, "tick_seconds", "How long a room took to read, run, journal and send a step"),
            lateness_seconds: seconds(
                all,
                "tick_lateness_seconds",
                "How long after its place on the clock a step began",
            ),
            steps: add(all, "steps", "Steps that rooms woke to run"),
            overruns: add(all, "tick_overruns", "Times that a room fell a whole step behind the clock"),
            skipped_steps: add(all, "skipped_steps", "Steps given up after a stall too long to catch up on"),
            sent_bytes: add(all, "sent_bytes", "Bytes written to clients, without QUIC's own"),
            snapshots: add(all, "snapshots", "Snapshots sent, to clients that entered or asked for one"),
            content_faults: add(all, "content_faults", "Faults that content's rules ran into"),
            room_panics: add(all, "room_panics", "Times that a room met a fault in the server"),
            failed_reloads: add(all, "failed_reloads", "Catalogs, certificates and keys that a reload could not use"),
            retries: add(all, "quic_retries", "Handshakes that were asked to prove their address first"),
            limited_commands: add(all, "limited_commands", "Commands refused for coming too fast"),
            disconnects: add(all, "disconnects", "Connections that ended, by reason"),
            storage: StorageMetrics::new(all),
            results: ResultsMetrics::new(all),
            registry,
        }
    }

    pub fn observe_step(&self, lateness: Duration, took: Duration) {
        self.lateness_seconds.observe(lateness.as_secs_f64());
        self.tick_seconds.observe(took.as_secs_f64());
    }

    /// In the OpenMetrics text format.
    pub fn render(&self, runtime: &Handle) -> String {
        self.tasks.set(runtime.metrics().num_alive_tasks() as i64);
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry).expect("a String takes any text");
        text
    }
}

fn seconds(registry: &mut Registry, name: &str, help: &str) -> Histogram {
    let histogram = Histogram::new(exponential_buckets(0.000_062_5, 2.0, 14));
    registry.register(name, help, histogram.clone());
    histogram
}

pub(crate) fn add<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
    let metric = M::default();
    registry.register(name, help, metric.clone());
    metric
}
