//! Loads the certificate files whenever they change.

use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use ledger_host_transport::tls::Certificates;

use super::metrics::ReloadMetrics;
use super::poll::poll_files;

/// Sets the certificate's gauges at once, and returns a task that runs for as long as the server does.
pub fn watch_certificates(certificates: Arc<Certificates>, metrics: ReloadMetrics) -> impl Future<Output = ()> {
    set_validity(&certificates, &metrics);
    poll_files(certificates.paths(), move || {
        if let Err(problem) = certificates.reload() {
            metrics.report_failure(&problem.to_string());
        }
        set_validity(&certificates, &metrics);
    })
}

fn set_validity(certificates: &Certificates, metrics: &ReloadMetrics) {
    let seconds = |time: SystemTime| time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs() as i64;
    let validity = certificates.validity();
    metrics.certificate_start.set(seconds(validity.start));
    metrics.certificate_expiry.set(seconds(validity.end));
}
