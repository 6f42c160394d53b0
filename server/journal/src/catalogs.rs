//! Lets the rooms that began on the same text share one catalog.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use ledger_lang::{Catalog, Sources};

use crate::{Error, rerun};

/// None once it has failed to compile.
type Compiled = OnceLock<Option<Arc<Catalog>>>;

/// Catalogs by the text of their files, each compiled once. It keeps them all until it is dropped.
#[derive(Default)]
pub struct Catalogs(Mutex<BTreeMap<Vec<String>, Arc<Compiled>>>);

impl Catalogs {
    /// Begins with one that is compiled already.
    pub fn with(known: Arc<Catalog>) -> Self {
        Self(Mutex::new(BTreeMap::from([(texts(&known.sources), Arc::new(Some(known).into()))])))
    }

    pub(crate) fn get(&self, sources: &Sources) -> Result<Arc<Catalog>, Error> {
        // The map is not locked while a catalog compiles, so only those who need that one wait.
        let compiled = self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(texts(sources)).or_default().clone();
        compiled.get_or_init(|| rerun::compile(sources).ok()).clone().ok_or(Error::Catalog)
    }
}

fn texts(sources: &Sources) -> Vec<String> {
    sources.files.iter().map(|file| file.text.clone()).collect()
}
