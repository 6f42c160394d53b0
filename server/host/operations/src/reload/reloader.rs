//! Reloads everything at once, on a signal or a request to the admin API.

use std::sync::Arc;

use ledger_host_rooms::Authenticator;
use ledger_host_transport::tls::Certificates;

use super::catalog::CatalogReloader;
use super::metrics::ReloadMetrics;
use crate::credentials::{AdminSecret, CredentialFiles};

pub struct Reloader {
    pub certificates: Arc<Certificates>,
    pub credentials: CredentialFiles,
    pub authenticator: Arc<Authenticator>,
    pub admin_secret: Arc<AdminSecret>,
    /// It is absent when the catalog did not come from a file.
    pub catalog: Option<Arc<CatalogReloader>>,
    pub metrics: ReloadMetrics,
}

impl Reloader {
    /// Reloads each part on its own, and returns the problems of those that were left as they were. It blocks.
    pub fn reload(&self) -> Vec<String> {
        let keys = [
            self.certificates.reload(),
            self.credentials.read_verifier().map(|verifier| self.authenticator.set_verifier(verifier)),
            self.credentials.read_admin_secret().map(|secret| self.admin_secret.set(secret)),
        ];
        let mut problems: Vec<_> = keys.into_iter().filter_map(|part| Some(part.err()?.to_string())).collect();
        for problem in &problems {
            self.metrics.report_failure(problem);
        }
        problems.extend(self.catalog.as_ref().and_then(|catalog| catalog.reload().problem));
        tracing::info!(failures = problems.len(), "reloaded");
        problems
    }
}
