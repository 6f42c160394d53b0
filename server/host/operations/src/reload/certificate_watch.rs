//! Loads the certificate files whenever they change.

use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use ledger_host_transport::tls::{CertificatePoller, Certificates};

use super::metrics::ReloadMetrics;

const INTERVAL: Duration = Duration::from_secs(1);

/// Sets the expiry gauge at once, and returns a task that runs for as long as the server does.
pub fn watch_certificates(certificates: Arc<Certificates>, metrics: ReloadMetrics) -> impl Future<Output = ()> {
    let mut poller = CertificatePoller::new(certificates.clone());
    set_expiry(&certificates, &metrics);
    async move {
        loop {
            tokio::time::sleep(INTERVAL).await;
            let Ok((polled, same)) = tokio::task::spawn_blocking(move || (poller.poll(), poller)).await else { return };
            poller = same;
            if let Err(problem) = polled {
                metrics.report_failure(&problem);
            }
            set_expiry(&certificates, &metrics);
        }
    }
}

fn set_expiry(certificates: &Certificates, metrics: &ReloadMetrics) {
    let expiry = certificates.expiry().duration_since(UNIX_EPOCH).unwrap_or_default();
    metrics.certificate_expiry.set(expiry.as_secs() as i64);
}
