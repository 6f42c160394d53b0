//! Gathers the metrics that each part has registered. `docs/operators/monitoring.md` is the manual.

mod process;

use std::sync::{Arc, LazyLock};

use ledger_host_common::metrics::{Labelled, register};
use ledger_host_rooms::RoomRegistry;
use ledger_host_transport::Connections;
use prometheus_client::encoding::text::{encode, encode_registry};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use self::process::ProcessMetrics;

/// The log belongs to the process, and not to any one host in it.
static DROPPED_LOG_LINES: LazyLock<Counter> = LazyLock::new(Counter::default);

/// Counts a line that the process could not log.
pub fn count_dropped_log_line() {
    DROPPED_LOG_LINES.inc();
}

pub struct MetricsExporter {
    registry: Registry,
    /// The process's metrics are apart from the others, since their standard names have no prefix.
    process_registry: Registry,
    process: Option<ProcessMetrics>,
    threads: Gauge,
    tasks: Gauge,
    rooms: Arc<RoomRegistry>,
    connections: Arc<Connections>,
}

impl MetricsExporter {
    /// Makes the registry in which each part registers its metrics.
    pub fn registry() -> Registry {
        Registry::with_prefix("ledger")
    }

    /// Takes the registry once every part has been built.
    pub fn new(mut registry: Registry, rooms: Arc<RoomRegistry>, connections: Arc<Connections>) -> Self {
        let build: Labelled<Gauge> = register(&mut registry, "build_info", "Always 1, with the server's version");
        build.get_or_create(&[("version", env!("CARGO_PKG_VERSION"))]).set(1);
        registry.register(
            "log_lines_dropped",
            "Log lines that were dropped because nothing read them",
            DROPPED_LOG_LINES.clone(),
        );
        let mut process_registry = Registry::default();
        Self {
            process: ProcessMetrics::new(&mut process_registry),
            threads: register(&mut registry, "worker_threads", "Threads that run rooms"),
            tasks: register(
                &mut registry,
                "tasks",
                "Tasks that are alive: of rooms, connections and the server itself",
            ),
            registry,
            process_registry,
            rooms,
            connections,
        }
    }

    /// Returns every metric in the OpenMetrics text format.
    pub fn render(&self) -> String {
        let runtime = self.rooms.runtime().metrics();
        self.tasks.set(runtime.num_alive_tasks() as i64);
        self.threads.set(runtime.num_workers() as i64);
        self.rooms.update_gauges();
        self.connections.update_gauges();
        if let Some(process) = &self.process {
            process.update();
        }
        let mut text = String::new();
        let encoded =
            encode_registry(&mut text, &self.process_registry).and_then(|()| encode(&mut text, &self.registry));
        encoded.expect("a String takes any text");
        text
    }
}
