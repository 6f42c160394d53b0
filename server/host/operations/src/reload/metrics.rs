//! The metrics of reloads.

use ledger_host_common::metrics::register;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

#[derive(Clone)]
pub struct ReloadMetrics {
    pub(super) failures: Counter,
    pub(super) certificate_start: Gauge,
    pub(super) certificate_expiry: Gauge,
}

impl ReloadMetrics {
    pub fn new(registry: &mut Registry) -> Self {
        Self {
            failures: register(
                registry,
                "failed_reloads",
                "Catalogs, certificates and keys that a reload could not use",
            ),
            certificate_start: register(
                registry,
                "certificate_start_timestamp_seconds",
                "When the certificate file became valid",
            ),
            certificate_expiry: register(
                registry,
                "certificate_expiry_timestamp_seconds",
                "When the certificate file expires",
            ),
        }
    }

    /// Counts and logs a file that could not be used.
    pub(super) fn report_failure(&self, problem: &str) {
        self.failures.inc();
        tracing::error!("not reloaded: {problem}");
    }
}
