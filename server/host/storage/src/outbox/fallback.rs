//! Gives a result to a fight whose room cannot be loaded to ask for one.
//!
//! While a fight runs, `ROOM.running` holds the result that it would have if it were abandoned. A start publishes that
//! unless the room comes back with the fight still to be finished.

use std::path::PathBuf;
use std::sync::Arc;
use std::{fs, io};

use ledger_host_common::Error;

use super::claim::Claim;
use super::store::Outbox;
use crate::folder::{escape, list, remove, unescape};
use crate::result::{FightResult, StoredResult};

const RUNNING: &str = "running";

pub(crate) struct Fallback {
    outbox: Arc<Outbox>,
    room: String,
    path: PathBuf,
}

impl Fallback {
    /// It makes no file call.
    pub(crate) fn of(outbox: &Arc<Outbox>, room: &str) -> Self {
        let path = outbox.folder.join(format!("{}.{RUNNING}", escape(room)));
        Self { outbox: outbox.clone(), room: room.to_owned(), path }
    }

    /// Finds what an earlier process left, each with its room's escaped name.
    pub(crate) fn read_all(outbox: &Arc<Outbox>) -> Result<Vec<(String, Self)>, Error> {
        let paths =
            list(&outbox.folder, RUNNING).map_err(|cause| Error::Read { path: outbox.folder.clone(), cause })?;
        let stems = paths.iter().filter_map(|path| path.file_stem()?.to_str());
        Ok(stems.filter_map(|stem| Some((stem.to_owned(), Self::of(outbox, &unescape(stem)?)))).collect())
    }

    /// A disk error is ignored, since the journal reports the same and the file is soon written again.
    pub(crate) fn put(&self, result: &FightResult) {
        self.outbox.config.writer.put(&self.path, &result.to_bytes(), |_| Ok(())).ok();
    }

    pub(crate) fn remove(&self) -> io::Result<()> {
        remove(&self.path)
    }

    /// Publishes the result, unless its fight has one or `goes_on`, which is given the fight's id and attempt. The room's
    /// claims must have been settled.
    pub(crate) fn settle(&self, goes_on: impl FnOnce(&str, u64) -> bool) {
        let Ok(body) = fs::read(&self.path) else { return };
        match StoredResult::parse(&body) {
            Some(result) if goes_on(&result.fight, result.attempt) => return,
            Some(result) => Claim::write(&self.outbox, &self.room, result, body).confirm(|_| false),
            None => tracing::error!(path = %self.path.display(), "a fight's fallback result is damaged"),
        }
        self.remove().ok();
    }
}
