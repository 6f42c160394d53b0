//! Reloads everything at once, on a signal or a request to the admin API, and keys and secrets as they change.

use std::path::PathBuf;
use std::sync::Arc;

use ledger_host_common::Error;
use ledger_host_rooms::Authenticator;
use ledger_host_transport::tls::Certificates;

use super::catalog::CatalogReloader;
use super::metrics::ReloadMetrics;
use super::poll::poll_files;
use crate::credentials::{AdminSecret, CredentialFiles, read_secrets};

#[derive(Clone)]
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
            self.reload_token_keys(),
            self.reload_admin_secret(),
            self.check_results_secret(),
        ];
        let mut problems: Vec<_> = keys.into_iter().filter_map(|part| Some(part.err()?.to_string())).collect();
        for problem in &problems {
            self.metrics.report_failure(problem);
        }
        problems.extend(self.catalog.as_ref().and_then(|catalog| catalog.reload().problem));
        tracing::info!(failures = problems.len(), "reloaded");
        problems
    }

    /// Returns a task that takes up each changed key or secret, for as long as the server runs.
    pub fn watch_credentials(&self) -> impl Future<Output = ()> + use<> {
        let files = self.credentials.clone();
        let keys = self.watch(files.token_keys, Self::reload_token_keys);
        let admin = self.watch(Vec::from_iter(files.admin_secret), Self::reload_admin_secret);
        let results = self.watch(Vec::from_iter(files.results_secret), Self::check_results_secret);
        async move { _ = tokio::join!(keys, admin, results) }
    }

    fn watch(&self, paths: Vec<PathBuf>, reload: fn(&Self) -> Result<(), Error>) -> impl Future<Output = ()> + use<> {
        let this = self.clone();
        poll_files(paths.clone(), move || match reload(&this) {
            Ok(()) => tracing::info!(?paths, "read the current keys or secrets"),
            Err(problem) => this.metrics.report_failure(&problem.to_string()),
        })
    }

    fn reload_token_keys(&self) -> Result<(), Error> {
        self.credentials.read_verifier().map(|verifier| self.authenticator.set_verifier(verifier))
    }

    fn reload_admin_secret(&self) -> Result<(), Error> {
        self.credentials.read_admin_secret().map(|secrets| self.admin_secret.set(secrets))
    }

    /// Delivery reads this file for each request, so all that is left to do is to report a bad one.
    fn check_results_secret(&self) -> Result<(), Error> {
        let file = self.credentials.results_secret.as_deref().filter(|path| path.is_file() || !path.exists());
        file.map(read_secrets).transpose().map(drop)
    }
}
