//! Reloads the catalog when one of its files is saved.
//!
//! Folders are watched and not files, since editors and Kubernetes save by putting a new file in the old one's place.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use ledger_lang::{Disk, Files};
use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::Notify;

use crate::{Error, Service};

/// A save is several events, and between them the file may be empty or gone.
const SETTLING_TIME: Duration = Duration::from_millis(50);

pub(crate) fn watch(service: Service, path: Option<String>) -> Result<impl Future<Output = ()>, Error> {
    let path = path.ok_or(Error::Needs { flag: "--watch", needs: "--content FILE" })?;
    let stirred = Arc::new(Notify::new());
    let stir = stirred.clone();
    let watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
        if !event.is_ok_and(|event| event.kind.is_access()) {
            stir.notify_one();
        }
    });
    let watcher = watcher.map_err(|error| Error::Watch { path: path.clone().into(), problem: error.to_string() })?;
    let sources = service.catalog().sources.files.iter().map(|file| (file.path.clone(), None)).collect();
    let mut watch = Watch { service, path, watcher, folders: BTreeSet::new(), seen: sources };
    watch.follow_folders()?;
    // A file may have been saved since the catalog was compiled.
    stirred.notify_one();
    Ok(async move {
        loop {
            stirred.notified().await;
            tokio::time::sleep(SETTLING_TIME).await;
            let looking = tokio::task::spawn_blocking(move || (watch.reload_if_changed(), watch));
            let Ok((has_changed, same)) = looking.await else { return };
            watch = same;
            if has_changed {
                // A file that was included only now may have been saved before its folder was watched.
                stirred.notify_one();
            }
        }
    })
}

struct Watch {
    service: Service,
    path: String,
    watcher: RecommendedWatcher,
    folders: BTreeSet<PathBuf>,
    /// What each file held before the last reload. None if it could not be read, or has yet to be.
    seen: BTreeMap<String, Option<Vec<u8>>>,
}

impl Watch {
    fn reload_if_changed(&mut self) -> bool {
        let mut now: BTreeMap<_, _> = self.seen.keys().map(|path| (path.clone(), Disk.read(path).ok())).collect();
        let has_changed = now != self.seen;
        if has_changed {
            let paths = self.service.reload_content(&self.path).paths.into_iter();
            self.seen = paths.map(|path| now.remove_entry(&path).unwrap_or((path, None))).collect();
        }
        if let Err(error) = self.follow_folders() {
            tracing::error!(%error, "a change to the catalog may go unnoticed");
        }
        has_changed
    }

    /// A folder that is watched already is asked for again, since it may have been removed and made anew.
    fn follow_folders(&mut self) -> Result<(), Error> {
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

/// The nearest folder that exists: of the path as it is written, of what it links to, and of each link on the way.
fn folders_of(path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let written = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let links: Vec<_> = written.ancestors().filter(|part| part.is_symlink()).map(Path::to_owned).collect();
    let places = links.into_iter().chain(path.canonicalize()).chain([written]);
    places.filter_map(|place| place.ancestors().skip(1).find_map(|folder| folder.canonicalize().ok()))
}
