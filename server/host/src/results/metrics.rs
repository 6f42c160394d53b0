//! What is counted of results.

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use crate::metrics::add;

#[derive(Clone)]
pub(crate) struct ResultsMetrics {
    pub pending: Gauge,
    pub delivered: Counter,
    pub failures: Counter,
    pub dropped: Counter,
}

impl ResultsMetrics {
    pub fn new(all: &mut Registry) -> Self {
        Self {
            pending: add(all, "results_pending", "Fights' results that the backend has yet to take"),
            delivered: add(all, "results_delivered", "Results that the backend took"),
            failures: add(all, "results_failures", "Times that a result could not be delivered or stored"),
            dropped: add(
                all,
                "results_dropped",
                "Results given up undelivered, for their age, for space or for damage",
            ),
        }
    }
}
