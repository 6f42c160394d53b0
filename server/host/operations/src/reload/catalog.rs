//! Compiles the catalog again.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use ledger_host_rooms::CurrentCatalog;
use ledger_lang::{RecordingDisk, compile};

use super::metrics::ReloadMetrics;

pub struct CatalogReloader {
    pub(super) path: String,
    pub(super) current: Arc<CurrentCatalog>,
    metrics: ReloadMetrics,
    /// Reloads run one at a time, so that the one that read the files last is the one that stands.
    reloading: Mutex<()>,
}

pub(super) struct Reloaded {
    pub problem: Option<String>,
    /// Every file that the compiler asked for, whether or not it was found.
    pub paths: BTreeSet<String>,
}

impl CatalogReloader {
    pub fn new(path: String, current: Arc<CurrentCatalog>, metrics: ReloadMetrics) -> Self {
        Self { path, current, metrics, reloading: Mutex::default() }
    }

    /// Compiles the catalog, and gives it to new rooms if it has no errors. It blocks.
    pub(super) fn reload(&self) -> Reloaded {
        let _guard = self.reloading.lock();
        let files = RecordingDisk::default();
        let checked = compile(&self.path, &files);
        if checked.value.is_some() && checked.diagnostics.warnings() > 0 {
            tracing::warn!("the catalog has warnings:\n{}", checked.diagnostics.render(false).trim_end());
        }
        let replaced = checked.into_result().map(|catalog| self.current.replace(catalog));
        let problem = replaced.err().map(|diagnostics| diagnostics.render(false).trim_end().to_owned());
        if let Some(problem) = &problem {
            self.current.set_problem(problem.clone());
            self.metrics.failures.inc();
            tracing::error!("the catalog does not check, and new rooms keep the last that did:\n{problem}");
        }
        Reloaded { problem, paths: files.into_paths() }
    }
}
