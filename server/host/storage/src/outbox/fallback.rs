//! Gives the reports of a room that cannot be loaded to ask for them.
//!
//! `ROOM.running` holds the reports that the room would owe if it were abandoned, one on each line. A start publishes
//! each, unless the room comes back with that fight unfinished or that player seated.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::{fs, io};

use ledger_host_common::Error;

use super::claim::Claim;
use super::store::Outbox;
use crate::folder::{escape, list, remove, unescape};
use crate::report::{Report, ReportHeader, without_departed};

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

    pub(crate) fn encode(reports: &[Report]) -> Vec<u8> {
        Vec::from_iter(reports.iter().map(Report::to_bytes)).join(&b'\n')
    }

    /// Leaves out the reports that have been published, and the players who have been paid.
    pub(crate) fn without(lines: &[u8], is_published: impl Fn(&str) -> bool + Copy) -> Vec<u8> {
        let is_owed = |line: &&[u8]| ReportHeader::parse(line).is_some_and(|header| !is_published(&header.id));
        let owed = lines.split(|&byte| byte == b'\n').filter(is_owed);
        Vec::from_iter(owed.map(|line| without_departed(line, is_published).unwrap_or_else(|| line.into())))
            .join(&b'\n')
    }

    /// A disk error is ignored, since the journal reports the same and the file is soon written again.
    pub(crate) fn put(&self, lines: &[u8]) {
        if lines.is_empty() {
            self.remove().ok();
        } else {
            self.outbox.config.writer.put(&self.path, lines, |_| Ok(())).ok();
        }
    }

    pub(crate) fn remove(&self) -> io::Result<()> {
        remove(&self.path)
    }

    /// Claims each report that is not yet published, unless its subject `goes_on`. `claimed` has the ids of the
    /// room's own last reports.
    pub(crate) fn settle(&self, goes_on: impl Fn(&ReportHeader) -> bool, claimed: &BTreeSet<String>) -> Vec<Claim> {
        let Ok(lines) = fs::read(&self.path) else { return Vec::new() };
        let mut claims = Vec::new();
        let (is_published, mut is_needed) = (|id: &str| claimed.contains(id) || self.outbox.find(id).is_some(), false);
        for line in lines.split(|&byte| byte == b'\n') {
            match ReportHeader::parse(line) {
                Some(header) if goes_on(&header) => is_needed = true,
                Some(header) if is_published(&header.id) => {}
                Some(header) => {
                    // A player may have left, and been paid, since the file was written.
                    let body = without_departed(line, is_published).unwrap_or_else(|| line.to_vec());
                    claims.push(Claim::write(&self.outbox, &self.room, header, body));
                }
                None => tracing::error!(path = %self.path.display(), "a room's fallback report is damaged"),
            }
        }
        if !is_needed {
            self.remove().ok();
        }
        claims
    }
}
