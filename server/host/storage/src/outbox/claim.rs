//! Keeps a crash from losing a result, or from publishing one for a fight that goes on.
//!
//! A room writes `NAME.claim` just before its journal says that the fight is over, and like the journal it is not
//! synced. A start that finds one asks the recovered room whether the fight did end.

use std::fs;
use std::sync::Arc;

use ledger_host_common::Error;

use super::name::ResultName;
use super::store::{CLAIM, Outbox, now_millis};
use crate::folder::{list, remove};
use crate::result::{FightResult, StoredResult, without_replay};

/// A result that is written but not yet published. If it is dropped, the next start settles it.
#[must_use]
pub(crate) struct Claim {
    outbox: Arc<Outbox>,
    name: ResultName,
    body: Vec<u8>,
    attempt: u64,
    replay: Option<String>,
}

impl Claim {
    pub(crate) fn new(outbox: &Arc<Outbox>, result: &FightResult) -> Self {
        let stored =
            StoredResult { fight: result.fight.clone(), attempt: result.attempt, replay: result.replay.clone() };
        Self::write(outbox, &result.room, stored, result.to_bytes())
    }

    pub(super) fn write(outbox: &Arc<Outbox>, room: &str, result: StoredResult, body: Vec<u8>) -> Self {
        let millis = {
            let mut index = outbox.index();
            // Every timestamp is unique, so that fights which end together stay in order.
            index.last_millis = now_millis().max(index.last_millis + 1);
            index.last_millis
        };
        let name = ResultName::new(millis, &result.fight, room);
        // A disk error is ignored here. The flush that follows will meet it too, report it and try again.
        outbox.config.writer.put(&outbox.path(&name, CLAIM), &body, |_| Ok(())).ok();
        Self { outbox: outbox.clone(), name, body, attempt: result.attempt, replay: result.replay }
    }

    /// Reads what an earlier process claimed.
    pub(crate) fn read_all(outbox: &Arc<Outbox>) -> Result<Vec<Self>, Error> {
        let (unreadable, mut claims) = (|path| move |cause| Error::Read { path, cause }, Vec::new());
        for path in list(&outbox.folder, CLAIM).map_err(unreadable(outbox.folder.clone()))? {
            let Some(name) = ResultName::of_file(&path) else { continue };
            let body = fs::read(&path).map_err(unreadable(path.clone()))?;
            if let Some(StoredResult { attempt, replay, .. }) = StoredResult::parse(&body) {
                claims.push(Self { outbox: outbox.clone(), name, body, attempt, replay });
                continue;
            }
            if outbox.find(name.fight()).is_none() {
                outbox.note_lost(name.fight(), "its file is damaged");
            }
            remove(&path).ok();
        }
        Ok(claims)
    }

    pub(crate) fn fight(&self) -> &str {
        self.name.fight()
    }

    pub(crate) fn escaped_room(&self) -> &str {
        self.name.escaped_room()
    }

    pub(crate) fn attempt(&self) -> u64 {
        self.attempt
    }

    pub(crate) fn replay(&self) -> Option<&str> {
        self.replay.as_deref()
    }

    /// Publishes the result, unless its fight has one. It names its replay only if that will come.
    pub(crate) fn confirm(self, will_have_replay: impl FnOnce(&str) -> bool) {
        let lost_replay = self.replay().filter(|name| !will_have_replay(name));
        let amended = lost_replay.and_then(|name| without_replay(&self.body, name));
        let body = amended.as_deref().unwrap_or(&self.body);
        let (bytes, is_pending) = (body.len() as u64, self.outbox.config.has_backend);
        if !self.outbox.change(|index| index.add(&self.name, bytes, Some(body.into()), is_pending)) {
            self.withdraw();
        }
    }

    pub(crate) fn withdraw(self) {
        remove(&self.outbox.path(&self.name, CLAIM)).ok();
    }
}
