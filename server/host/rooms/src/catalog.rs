//! The catalog that new rooms run. A room keeps the one that it began with.

use std::sync::{Arc, Mutex, MutexGuard};

use ledger_host_common::lock;
use ledger_host_storage::catalog_hash;
use ledger_lang::Catalog;

pub struct CurrentCatalog(Mutex<State>);

struct State {
    catalog: Arc<Catalog>,
    hash: String,
    /// Why the last reload changed nothing.
    problem: Option<String>,
}

impl CurrentCatalog {
    pub fn new(catalog: Arc<Catalog>) -> Self {
        catalog.prepare_terrains();
        Self(Mutex::new(State { hash: catalog_hash(&catalog), catalog, problem: None }))
    }

    pub fn get(&self) -> Arc<Catalog> {
        self.state().catalog.clone()
    }

    /// Returns the catalog's hash, and the reason if the last reload failed.
    pub fn status(&self) -> (String, Option<String>) {
        let state = self.state();
        (state.hash.clone(), state.problem.clone())
    }

    /// Takes a reloaded catalog, unless its text is the same as the current one's.
    pub fn replace(&self, catalog: Catalog) {
        catalog.prepare_terrains();
        let (hash, mut state) = (catalog_hash(&catalog), self.state());
        let was_broken = state.problem.take().is_some();
        if hash != state.hash {
            (state.hash, state.catalog) = (hash.clone(), Arc::new(catalog));
            drop(state);
            tracing::info!(catalog = hash, "new rooms will take the new catalog");
        } else if was_broken {
            tracing::info!(catalog = hash, "the catalog checks again");
        }
    }

    /// Records why a reload failed. The current catalog stays.
    pub fn set_problem(&self, problem: String) {
        self.state().problem = Some(problem);
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.0)
    }
}
