//! Makes a room again from its journal.

use ledger_sim::save::Decoder;
use ledger_sim::{RULES_VERSION, Sim};

use crate::catalogs::Catalogs;
use crate::migrate::migrate;
use crate::progress::Progress;
use crate::record::Journal;
use crate::{Error, rerun};

#[non_exhaustive]
pub struct Recovered {
    pub name: String,
    /// As it was at the last whole record, on the catalog that it began with.
    pub sim: Sim,
    /// Whatever lies beyond is a torn tail, to be cut off before [`crate::Recorder::resume`].
    pub good_bytes: usize,
    /// If the journal is in an earlier format, the same in the present one. It must replace the file before a resume.
    pub migrated: Option<Vec<u8>>,
    /// The rules version of the build that last wrote to it.
    pub rules_version: u32,
    /// The attempts that finished in this journal, whose replays a crash may have kept from being written.
    pub finished: Vec<u64>,
}

/// Returns the step at which a sound journal in the present format begins, without running anything.
pub fn first_step(bytes: &[u8]) -> Option<u64> {
    Some(Journal::read(bytes).ok()?.segments.first()?.snapshot.step)
}

/// Checks every record, restores the last snapshot and runs the steps after it, stopping at the first wrong hash.
pub fn recover(bytes: &[u8]) -> Result<Recovered, Error> {
    recover_sharing(bytes, &Catalogs::default())
}

/// The same, but rooms that began on the same text share one catalog.
pub fn recover_sharing(bytes: &[u8], catalogs: &Catalogs) -> Result<Recovered, Error> {
    let migrated = migrate(bytes)?;
    let Journal { header, segments, good_bytes } = Journal::read(migrated.as_ref().map_or(bytes, |it| &it.bytes))?;
    let last = segments.last().ok_or(Error::Unfinished)?;
    let sim = rerun::guarded(|| {
        let decoder = Decoder::new(catalogs.get(&header.sources)?);
        let mut sim = rerun::restore(decoder.catalog(), &last.snapshot)?;
        for step in last.steps(&decoder) {
            let step = step?;
            rerun::run(&mut sim, &step, |_| {});
            // Other rules gave other states, so their hashes say nothing of these.
            if last.snapshot.rules_version == RULES_VERSION {
                rerun::check(&sim, &step)?;
            }
        }
        Ok(sim)
    })?;
    let progress: Vec<_> =
        segments.iter().map(|segment| segment.snapshot.progress).chain([Progress::of(&sim)]).collect();
    let finished = progress.windows(2).flat_map(|pair| pair[0].finished_by(pair[1])).collect();
    let (name, rules_version) = (header.room.into_owned(), last.snapshot.rules_version);
    let (good_bytes, migrated) = migrated.map_or((good_bytes, None), |it| (it.good_bytes, Some(it.bytes)));
    Ok(Recovered { name, sim, good_bytes, migrated, rules_version, finished })
}
