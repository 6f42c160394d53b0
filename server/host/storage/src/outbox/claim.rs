//! Keeps a crash from losing a report, or from publishing one for a fight or a tenure that goes on.
//!
//! A room writes `NAME.claim` just before its journal says that the fight is over or the player has left, and like the
//! journal it is not synced. A start that finds one asks the recovered room whether that did happen.

use std::fs;
use std::sync::Arc;

use ledger_host_common::Error;

use super::name::ReportName;
use super::store::{CLAIM, Outbox, now_millis};
use crate::folder::{list, remove};
use crate::report::{ReportHeader, without_replay};

/// A report that is written but not yet published. If it is dropped, the next start settles it.
#[must_use]
pub(crate) struct Claim {
    outbox: Arc<Outbox>,
    name: ReportName,
    body: Vec<u8>,
    pub header: ReportHeader,
}

impl Claim {
    pub(crate) fn write(outbox: &Arc<Outbox>, room: &str, header: ReportHeader, body: Vec<u8>) -> Self {
        let millis = {
            let mut index = outbox.index();
            // Every timestamp is unique, so that fights which end together stay in order.
            index.last_millis = now_millis().max(index.last_millis + 1);
            index.last_millis
        };
        let name = ReportName::new(millis, header.kind, &header.id, room);
        // A disk error is ignored here. The flush that follows will meet it too, report it and try again.
        outbox.config.writer.put(&outbox.path(&name, CLAIM), &body, |_| Ok(())).ok();
        Self { outbox: outbox.clone(), name, body, header }
    }

    /// Reads what an earlier process claimed.
    pub(crate) fn read_all(outbox: &Arc<Outbox>) -> Result<Vec<Self>, Error> {
        let (unreadable, mut claims) = (|path| move |cause| Error::Read { path, cause }, Vec::new());
        for path in list(&outbox.folder, CLAIM).map_err(unreadable(outbox.folder.clone()))? {
            let Some(name) = ReportName::of_file(&path) else { continue };
            let body = fs::read(&path).map_err(unreadable(path.clone()))?;
            if let Some(header) = ReportHeader::parse(&body) {
                claims.push(Self { outbox: outbox.clone(), name, body, header });
                continue;
            }
            if outbox.find(name.id()).is_none() {
                outbox.note_lost(name.id(), "its file is damaged");
            }
            remove(&path).ok();
        }
        Ok(claims)
    }

    pub(crate) fn escaped_room(&self) -> &str {
        self.name.escaped_room()
    }

    pub(crate) fn replay(&self) -> Option<&str> {
        self.header.replay.as_deref()
    }

    /// Takes on a report that a lost server owed, by the stem of its file's name. Returns `None` if it is damaged.
    pub(crate) fn restore(outbox: &Arc<Outbox>, stem: &str, body: Vec<u8>) -> Option<Self> {
        let (name, header) = (ReportName::of_stem(stem)?, ReportHeader::parse(&body)?);
        Some(Self { outbox: outbox.clone(), name, body, header })
    }

    pub(crate) fn stem(&self) -> &str {
        &self.name.text
    }

    pub(crate) fn body(&self) -> &[u8] {
        &self.body
    }

    /// A report names its replay only if that will come.
    pub(crate) fn with_replay_if(self, will_have_replay: impl FnOnce(&str) -> bool) -> Self {
        let lost_replay = self.replay().filter(|name| !will_have_replay(name));
        let amended = lost_replay.and_then(|name| without_replay(&self.body, name));
        Self { body: amended.unwrap_or(self.body), ..self }
    }

    /// Publishes the report, unless there is one with its id.
    pub(crate) fn publish(self) {
        let (bytes, is_pending) = (self.body.len() as u64, self.outbox.config.has_backend);
        if !self.outbox.change(|index| index.add(&self.name, bytes, Some(self.body[..].into()), is_pending)) {
            self.withdraw();
        }
    }

    pub(crate) fn withdraw(self) {
        remove(&self.outbox.path(&self.name, CLAIM)).ok();
    }
}
