//! Finds one fight in a journal, by its snapshots' labels.

use ledger_sim::RULES_VERSION;

use super::Proof;
use crate::record::{Journal, Snapshot};
use crate::stage::{Part, Stage};
use crate::{Error, rerun};

/// The room's name, and the fight from the record before its start to that of its end.
pub fn cut(journal: &[u8], attempt: u64) -> Result<(String, Proof), Error> {
    let Journal { header, snapshots, .. } = Journal::read(journal)?;
    let snapshots = spanning(&snapshots, attempt)?;
    let first = snapshots.first().ok_or(Error::NoSuchFight(attempt))?;
    let mut sim = rerun::restore(&rerun::compile(&header.sources)?, first)?;

    let mut steps = Vec::new();
    if first.label.stage < (Stage { attempt, part: Part::During }) {
        // A snapshot follows each change of stage, so the fight starts in the last of these records.
        for step in first.steps() {
            steps.drain(..).try_for_each(|earlier| rerun::run(&mut sim, &earlier, |_| {}))?;
            steps.push(step?);
        }
    }
    for step in snapshots[steps.len()..].iter().flat_map(Snapshot::steps) {
        let step = step?;
        if step.hash.is_some() || !step.inputs.is_empty() {
            steps.push(step);
        }
    }
    Ok((header.room.into_owned(), Proof { sources: header.sources.into_owned(), snapshot: sim.save(), steps }))
}

/// The snapshots whose steps hold the fight, or as much of its end as these rules can run.
fn spanning<'s, 'a>(all: &'s [Snapshot<'a>], attempt: u64) -> Result<&'s [Snapshot<'a>], Error> {
    let count_before = |part| all.iter().take_while(|each| each.label.stage < Stage { attempt, part }).count();
    let span = &all[count_before(Part::During).saturating_sub(1)..count_before(Part::After)];
    match span.iter().rposition(|snapshot| snapshot.label.rules_version != RULES_VERSION) {
        Some(last) if last + 1 == span.len() => Err(Error::OtherRules(span[last].label.rules_version)),
        Some(foreign) => Ok(&span[foreign + 1..]),
        None => Ok(span),
    }
}
