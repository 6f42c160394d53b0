//! Reloads the catalog when one of its files is saved.
//!
//! It watches folders and not files, since editors and Kubernetes save by putting a new file in the old one's place.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use ledger_host_common::Error;
use ledger_lang::{Disk, Files};
use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::Notify;

use super::catalog::CatalogReloader;

/// A save is several events, and between them the file may be empty or gone.
const DEBOUNCE: Duration = Duration::from_millis(50);

/// Starts watching, and returns a task that runs for as long as the server does.
pub fn watch_catalog(reloader: Arc<CatalogReloader>) -> Result<impl Future<Output = ()>, Error> {
    let changed = Arc::new(Notify::new());
    let notifier = changed.clone();
    let watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
        if !event.is_ok_and(|event| event.kind.is_access()) {
            notifier.notify_one();
        }
    });
    let watcher =
        watcher.map_err(|error| Error::Watch { path: reloader.path.clone().into(), problem: error.to_string() })?;
    let sources = reloader.current.get().sources.files.iter().map(|file| (file.path.clone(), None)).collect();
    let mut watch = Watch { reloader, watcher, folders: BTreeSet::new(), seen: sources };
    watch.watch_folders()?;
    // A file may have been saved since the catalog was compiled.
    changed.notify_one();
    Ok(async move {
        loop {
            changed.notified().await;
            tokio::time::sleep(DEBOUNCE).await;
            let reloading = tokio::task::spawn_blocking(move || (watch.reload_if_changed(), watch));
            let Ok((has_changed, same)) = reloading.await else { return };
            watch = same;
            if has_changed {
                // A file that was included only now may have been saved before its folder was watched.
                changed.notify_one();
            }
        }
    })
}

struct Watch {
    reloader: Arc<CatalogReloader>,
    watcher: RecommendedWatcher,
    folders: BTreeSet<PathBuf>,
    /// What each file held before the last reload, or `None` if it has not been read.
    seen: BTreeMap<String, Option<Vec<u8>>>,
}

impl Watch {
    fn reload_if_changed(&mut self) -> bool {
        let mut now: BTreeMap<_, _> = self.seen.keys().map(|path| (path.clone(), Disk.read(path).ok())).collect();
        let has_changed = now != self.seen;
        if has_changed {
            let paths = self.reloader.reload().paths.into_iter();
            self.seen = paths.map(|path| now.remove_entry(&path).unwrap_or((path, None))).collect();
        }
        if let Err(error) = self.watch_folders() {
            tracing::error!(%error, "a change to the catalog may go unnoticed");
        }
        has_changed
    }

    /// A folder that is already watched is added again, since it may have been removed and recreated.
    fn watch_folders(&mut self) -> Result<(), Error> {
        let wanted: BTreeSet<_> = self.seen.keys().flat_map(|path| folders_of(path.as_ref())).collect();
        for folder in self.folders.difference(&wanted) {
            self.watcher.unwatch(folder).ok();
        }
        self.folders = wanted;
        self.folders.iter().try_for_each(|folder| {
            let watched = self.watcher.watch(folder, RecursiveMode::NonRecursive);
            watched.map_err(|error| Error::Watch { path: folder.clone(), problem: error.to_string() })
        })
    }
}

/// Returns the nearest existing folder of the path as written, of its target, and of each symbolic link on the way.
fn folders_of(path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let written = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let links: Vec<_> = written.ancestors().filter(|part| part.is_symlink()).map(Path::to_owned).collect();
    let places = links.into_iter().chain(path.canonicalize()).chain([written]);
    places.filter_map(|place| place.ancestors().skip(1).find_map(|folder| folder.canonicalize().ok()))
}
