//! The metrics of results.

use ledger_host_common::metrics::register;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

#[derive(Clone)]
pub struct OutboxMetrics {
    pub(crate) pending: Gauge,
    pub(crate) delivered: Counter,
    pub(crate) failures: Counter,
    pub(crate) dropped: Counter,
}

impl OutboxMetrics {
    pub fn new(registry: &mut Registry) -> Self {
        Self {
            pending: register(registry, "results_pending", "Fights' results that the backend has yet to take"),
            delivered: register(registry, "results_delivered", "Results that the backend took"),
            failures: register(registry, "results_failures", "Times that a result could not be delivered or stored"),
            dropped: register(
                registry,
                "results_dropped",
                "Results given up undelivered, for their age, for space or for damage",
            ),
        }
    }
}
