//! Makes a room again from its journal.

use std::sync::Arc;

use ledger_lang::Catalog;
use ledger_sim::Sim;

use crate::record::Journal;
use crate::stage::Stage;
use crate::{Error, rerun};

#[non_exhaustive]
pub struct Recovered {
    pub name: String,
    /// As it was at the last whole record, on the catalog that it began with.
    pub sim: Sim,
    /// Whatever lies beyond is a torn tail, to be cut off before [`crate::Recorder::resume`].
    pub good_bytes: usize,
    /// That of the build that last wrote to it.
    pub rules_version: u32,
    /// The attempts that finished in this journal, whose replays a crash may have kept from being written.
    pub finished: Vec<u64>,
}

/// Checks every record, restores the last snapshot and runs the steps after it, stopping at the first wrong hash.
pub fn recover(bytes: &[u8]) -> Result<Recovered, Error> {
    recover_with(bytes, None)
}

/// The same, but a room that began with this catalog shares it, and nothing is compiled.
pub fn recover_sharing(bytes: &[u8], known: &Arc<Catalog>) -> Result<Recovered, Error> {
    recover_with(bytes, Some(known))
}

fn recover_with(bytes: &[u8], known: Option<&Arc<Catalog>>) -> Result<Recovered, Error> {
    let Journal { header, snapshots, good_bytes } = Journal::read(bytes)?;
    let last = snapshots.last().ok_or(Error::Unfinished)?;
    let sim = rerun::guarded(|| {
        // A snapshot refuses any catalog but its own.
        let shared = known.and_then(|known| rerun::restore(known, last).ok());
        let mut sim = shared.map_or_else(|| rerun::restore(&rerun::compile(&header.sources)?, last), Ok)?;
        last.steps().try_for_each(|step| rerun::run(&mut sim, &step?, |_| {}))?;
        Ok(sim)
    })?;
    let stages: Vec<_> = snapshots.iter().map(|snapshot| snapshot.label.stage).chain([Stage::of(&sim)]).collect();
    let finished = stages.windows(2).flat_map(|pair| pair[0].finished_by(pair[1])).collect();
    Ok(Recovered { name: header.room.into_owned(), sim, good_bytes, rules_version: last.label.rules_version, finished })
}
