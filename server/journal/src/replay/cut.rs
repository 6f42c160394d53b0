//! Finds one fight in a journal, by the progress that its snapshots record.

use ledger_sim::save::Decoder;
use ledger_sim::{RULES_VERSION, Sim};

use crate::migrate::migrate;
use crate::progress::{Phase, Progress};
use crate::record::{Journal, Segment, Step};
use crate::{Error, rerun};

/// A fight, from the record before its start to that of its end.
pub struct Cut {
    pub room: String,
    pub sim: Sim,
    pub steps: Vec<Step<'static>>,
}

pub fn cut(journal: &[u8], attempt: u64) -> Result<Cut, Error> {
    let migrated = migrate(journal)?;
    let Journal { header, segments, .. } = Journal::read(migrated.as_ref().map_or(journal, |it| &it.bytes))?;
    let segments = spanning(&segments, attempt)?;
    let first = segments.first().ok_or(Error::NoSuchFight(attempt))?;
    let catalog = rerun::compile(&header.sources)?;
    let (mut sim, decoder) = (rerun::restore(&catalog, &first.snapshot)?, Decoder::new(&catalog));

    let mut steps = Vec::new();
    if first.snapshot.progress < (Progress { attempt, phase: Phase::During }) {
        // A snapshot follows each change of phase, so the fight starts in the last of these records.
        for step in first.steps(&decoder) {
            for earlier in steps.drain(..) {
                rerun::run(&mut sim, &earlier, |_| {});
                rerun::check(&sim, &earlier)?;
            }
            steps.push(step?);
        }
    }
    for step in segments[steps.len()..].iter().flat_map(|segment| segment.steps(&decoder)) {
        // A record with neither inputs nor a hash says nothing that the next does not.
        steps.pop_if(|earlier| earlier.hash.is_none() && earlier.inputs.is_empty());
        steps.push(step?);
    }
    Ok(Cut { room: header.room.into_owned(), sim, steps })
}

/// The segments that hold the fight, or as much of its end as these rules can run.
fn spanning<'s, 'a>(all: &'s [Segment<'a>], attempt: u64) -> Result<&'s [Segment<'a>], Error> {
    let count_before =
        |phase| all.iter().take_while(|each| each.snapshot.progress < Progress { attempt, phase }).count();
    let span = &all[count_before(Phase::During).saturating_sub(1)..count_before(Phase::After)];
    match span.iter().rposition(|segment| segment.snapshot.rules_version != RULES_VERSION) {
        Some(last) if last + 1 == span.len() => Err(Error::OtherRules(span[last].snapshot.rules_version)),
        Some(foreign) => Ok(&span[foreign + 1..]),
        None => Ok(span),
    }
}
