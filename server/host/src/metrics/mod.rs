//! What the server counts. Every label comes from a fixed set. `docs/operators/monitoring.md` is the manual.

mod process;
mod traffic;
mod verdicts;

use std::time::Duration;

use ledger_wire::CloseCode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};

use self::process::Process;
pub(crate) use self::traffic::{Traffic, Usage};
use self::verdicts::Verdicts;
use crate::Service;
use crate::lifecycle::Phase;
use crate::link::Ending;
use crate::results::ResultsMetrics;
use crate::storage::StorageMetrics;

const ROUND_TRIPS: [f64; 14] = [0.001, 0.005, 0.01, 0.02, 0.035, 0.05, 0.075, 0.1, 0.15, 0.25, 0.5, 1.0, 2.5, 5.0];
/// Timers count in milliseconds, so a healthy server's steps fall in the first few.
const LATENESSES: [f64; 17] = [
    0.0005, 0.001, 0.0015, 0.002, 0.0025, 0.003, 0.004, 0.005, 0.006, 0.008, 0.012, 0.016, 0.032, 0.064, 0.128, 0.256,
    0.512,
];

type Labelled<M> = Family<[(&'static str, &'static str); 1], M>;

pub(crate) struct Metrics {
    registry: Registry,
    process: Option<Process>,
    pub traffic: Traffic,
    pub commands: Verdicts,
    pub certificate_expiry: Gauge,
    pub backlog_bytes: Gauge,
    pub backlogged_clients: Gauge,
    pub round_trip_seconds: Histogram,
    connections: Gauge,
    max_connections: Gauge,
    max_rooms: Gauge,
    draining: Gauge,
    overloaded: Gauge,
    send_rate: Gauge,
    threads: Gauge,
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
    pub disconnects: Labelled<Counter>,
}

impl Metrics {
    pub fn new() -> Self {
        let mut registry = Registry::default();
        let process = Process::new(&mut registry);
        let all = registry.sub_registry_with_prefix("ledger");
        let build: Labelled<Gauge> = add(all, "build_info", "Always 1, with the server's version");
        build.get_or_create(&[("version", env!("CARGO_PKG_VERSION"))]).set(1);
        let disconnects: Labelled<Counter> = add(all, "disconnects", "Connections that ended, by reason");
        // A series that first appears at 1 shows no increase.
        for reason in CloseCode::ALL
            .iter()
            .map(|code| code.name())
            .chain([Ending::Lost.reason(), crate::webtransport::WRONG_ORIGIN])
        {
            disconnects.get_or_create(&[("reason", reason)]).inc_by(0);
        }
        Self {
            process,
            disconnects,
            traffic: Traffic::new(all),
            commands: Verdicts::new(all),
            certificate_expiry: add(all, "certificate_expiry_timestamp_seconds", "When the certificate file expires"),
            backlog_bytes: add(all, "send_backlog_bytes", "Bytes that wait for clients whose streams are full"),
            backlogged_clients: add(all, "backlogged_clients", "Clients whose streams are full"),
            round_trip_seconds: seconds(
                all,
                "round_trip_seconds",
                "Clients' round trips, about once a second",
                ROUND_TRIPS,
            ),
            connections: add(all, "connections", "Connections, in rooms or on their way in or out"),
            max_connections: add(all, "max_connections", "The most connections that there may be"),
            max_rooms: add(all, "max_rooms", "The most rooms that there may be"),
            draining: add(all, "draining", "1 once the server opens no more rooms"),
            overloaded: add(all, "overloaded", "1 while it refuses new rooms for their load"),
            send_rate: add(all, "send_rate", "Packets a second to a client, beside those that are urgent"),
            threads: add(all, "worker_threads", "Threads that run rooms"),
            rooms: add(all, "rooms", "Rooms that are open"),
            clients: add(all, "clients", "Players and spectators in rooms"),
            tasks: add(all, "tasks", "Tasks that are alive: of rooms, connections and the server itself"),
            tick_seconds: seconds(
                all,
                "tick_seconds",
                "How long a room took to read, run, journal and send a step",
                step_times(),
            ),
            lateness_seconds: seconds(
                all,
                "tick_lateness_seconds",
                "How long after its place on the clock a step began",
                LATENESSES,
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
    pub fn render(&self, service: &Service) -> String {
        let (runtime, limits) = (service.0.runtime.metrics(), service.limits());
        self.tasks.set(runtime.num_alive_tasks() as i64);
        self.threads.set(runtime.num_workers() as i64);
        self.connections.set(i64::from(limits.connections) - service.0.connections.available_permits() as i64);
        self.max_connections.set(limits.connections.into());
        self.max_rooms.set(limits.rooms.try_into().unwrap_or(i64::MAX));
        self.draining.set((service.phase() != Phase::Serving).into());
        self.overloaded.set(service.0.load.is_overloaded().into());
        self.send_rate.set(service.0.load.send_rate() as i64);
        if let Some(process) = &self.process {
            process.measure();
        }
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry).expect("a String takes any text");
        text
    }
}

fn step_times() -> impl Iterator<Item = f64> {
    exponential_buckets(0.000_062_5, 2.0, 14)
}

fn seconds(registry: &mut Registry, name: &str, help: &str, buckets: impl IntoIterator<Item = f64>) -> Histogram {
    let histogram = Histogram::new(buckets);
    registry.register(name, help, histogram.clone());
    histogram
}

pub(crate) fn add<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
    let metric = M::default();
    registry.register(name, help, metric.clone());
    metric
}
