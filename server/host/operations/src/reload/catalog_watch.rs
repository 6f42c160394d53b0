//! Reloads the catalog when one of its files is saved.
//!
//! It reads the files again and again, since WSL, Docker Desktop and network drives give no event for a save.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use ledger_lang::{Disk, Files};

use super::catalog::CatalogReloader;
use super::poll::repeat;

const INTERVAL: Duration = Duration::from_millis(100);

/// A hash of each file's bytes, or `None` for one that cannot be read.
type Contents = BTreeMap<String, Option<u64>>;

/// Runs for as long as the server does.
pub async fn watch_catalog(reloader: Arc<CatalogReloader>) {
    // The files count as unread, since one may have been saved after the catalog was compiled.
    let mut loaded: Contents = reloader.current.get().sources.files.iter().map(|it| (it.path.clone(), None)).collect();
    let mut last = Contents::new();
    repeat(INTERVAL, move || {
        let now: Contents = loaded.keys().map(|path| (path.clone(), hash_of(path))).collect();
        // Two reads must agree, since a file may be empty or gone in the middle of a save.
        if now != loaded && now == last {
            loaded = reloader
                .reload()
                .paths
                .into_iter()
                .map(|path| (path.clone(), *now.get(&path).unwrap_or(&None)))
                .collect();
        }
        last = now;
    })
    .await;
}

fn hash_of(path: &str) -> Option<u64> {
    let mut hasher = DefaultHasher::new();
    Disk.read(path).ok()?.hash(&mut hasher);
    Some(hasher.finish())
}
