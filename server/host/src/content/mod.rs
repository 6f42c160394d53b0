//! The catalog that new rooms take, and compiling it again.

mod watch;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ledger_lang::{Catalog, Disk, Files, compile};

pub(crate) use self::watch::watch;
use crate::Service;

pub(crate) struct Content {
    current: Mutex<Current>,
    /// Of two reloads at once, the one that read the files later must be the one that stands.
    reloading: Mutex<()>,
}

struct Current {
    catalog: Arc<Catalog>,
    hash: String,
    /// Why the last reload changed nothing.
    problem: Option<String>,
}

impl Content {
    pub fn new(catalog: Arc<Catalog>) -> Self {
        let current = Current { hash: catalog_hash(&catalog), catalog, problem: None };
        Self { current: Mutex::new(current), reloading: Mutex::default() }
    }

    fn current(&self) -> MutexGuard<'_, Current> {
        self.current.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) struct Reloaded {
    pub problem: Option<String>,
    /// Those that were looked for and not found included.
    paths: BTreeSet<String>,
}

impl Service {
    /// What a new room would run.
    pub(crate) fn catalog(&self) -> Arc<Catalog> {
        self.0.content.current().catalog.clone()
    }

    /// Its hash, and why the last reload did not replace it.
    pub(crate) fn catalog_state(&self) -> (String, Option<String>) {
        let current = self.0.content.current();
        (current.hash.clone(), current.problem.clone())
    }

    /// It blocks.
    pub(crate) fn reload_content(&self, path: &str) -> Reloaded {
        let _alone = self.0.content.reloading.lock();
        let files = Noting::default();
        let checked = compile(path, &files);
        if checked.value.is_some() && checked.diagnostics.warnings() > 0 {
            tracing::warn!("the catalog has warnings:\n{}", checked.diagnostics.render(false).trim_end());
        }
        let compiled = checked.into_result().map(|catalog| (catalog_hash(&catalog), catalog));
        let problem = compiled.as_ref().err().map(|diagnostics| diagnostics.render(false).trim_end().to_owned());
        let mut current = self.0.content.current();
        current.problem.clone_from(&problem);
        let replaced = compiled.ok().filter(|(hash, _)| *hash != current.hash).map(|(hash, catalog)| {
            (current.hash, current.catalog) = (hash.clone(), Arc::new(catalog));
            hash
        });
        drop(current);
        if let Some(catalog) = replaced {
            tracing::info!(catalog, "new rooms will take the new catalog");
        }
        if let Some(problem) = &problem {
            self.counters().failed_reloads.inc();
            tracing::error!("the catalog does not check, and new rooms keep the last that did:\n{problem}");
        }
        Reloaded { problem, paths: files.0.into_inner() }
    }
}

/// Names a catalog by its text.
pub(crate) fn catalog_hash(catalog: &Catalog) -> String {
    format!("{:016x}", ledger_sim::fingerprint(catalog))
}

/// The disk, with a note of every path that was asked for.
#[derive(Default)]
struct Noting(RefCell<BTreeSet<String>>);

impl Files for Noting {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.0.borrow_mut().insert(path.to_owned());
        Disk.read(path)
    }

    fn identity(&self, path: &str) -> String {
        Disk.identity(path)
    }
}
