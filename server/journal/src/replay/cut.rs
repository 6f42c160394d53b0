//! Finds one fight in a journal, by the progress that its snapshots record. It holds one record at a time.

use std::io::{Read, Seek};
use std::sync::Arc;

use ledger_lang::Catalog;
use ledger_sim::save::Decoder;
use ledger_sim::{RULES_VERSION, Sim};

use crate::framing::RecordReader;
use crate::progress::{Phase, Progress};
use crate::record::{HEADER, Header, JOURNAL, SNAPSHOT, STEP, Snapshot, Step};
use crate::{Error, rerun};

/// A fight, from the record before its start to that of its end.
pub struct Cut<R> {
    pub room: String,
    pub sim: Sim,
    pub steps: Steps<R>,
}

/// Where a snapshot lies, and what it says of the steps after it.
struct Label {
    at: usize,
    rules_version: u32,
    progress: Progress,
}

pub fn cut<R: Read + Seek>(journal: R, attempt: u64) -> Result<Cut<R>, Error> {
    let mut records = JOURNAL.open_reader(journal)?;
    if records.version != JOURNAL.version {
        // Format 1 was written only under the first rules.
        return Err(Error::OtherRules(1));
    }
    let (header, labels) = survey(&mut records)?;
    let (span, end) = spanning(&labels, attempt)?;
    let first = span.first().ok_or(Error::NoSuchFight(attempt))?;
    let decoder = Decoder::new(rerun::compile(&header.sources)?);
    records.seek(first.at)?;
    let snapshot = records.next_record()?.ok_or(Error::Unfinished)?.decode(&decoder)?;
    let mut sim = rerun::restore(decoder.catalog(), &snapshot)?;

    let mut steps = Steps { records, decoder, end, next: None };
    if first.progress < (Progress { attempt, phase: Phase::During }) {
        // A snapshot follows each change of phase, so the fight starts in the last record before the next one.
        let started_by = span.get(1).map_or(end, |next| next.at);
        while let Some(step) = steps.read_before(started_by)? {
            if let Some(earlier) = steps.next.replace(step) {
                earlier.check_follows(sim.steps())?;
                rerun::run(&mut sim, &earlier, |_| {});
                rerun::check(&sim, &earlier)?;
            }
        }
    }
    Ok(Cut { room: header.room.into_owned(), sim, steps })
}

fn survey(records: &mut RecordReader<impl Read + Seek>) -> Result<(Header<'static>, Vec<Label>), Error> {
    let (decoder, mut header, mut labels) = (Decoder::new(Arc::<Catalog>::default()), None, Vec::new());
    while let Some(record) = records.next_record()? {
        match record.tag {
            HEADER if header.is_none() => header = Some(record.decode(&decoder)?),
            SNAPSHOT if header.is_some() => {
                let Snapshot { rules_version, progress, .. } = record.decode(&decoder)?;
                labels.push(Label { at: record.at, rules_version, progress });
            }
            STEP if !labels.is_empty() => {}
            _ => return Err(record.misplaced()),
        }
    }
    Ok((header.ok_or(Error::Unfinished)?, labels))
}

/// The snapshots whose steps hold the fight, or as much of its end as these rules can run, and where those steps end.
fn spanning(all: &[Label], attempt: u64) -> Result<(&[Label], usize), Error> {
    let count_before = |phase| all.iter().take_while(|each| each.progress < Progress { attempt, phase }).count();
    let (first, after) = (count_before(Phase::During).saturating_sub(1), count_before(Phase::After));
    let (span, end) = (&all[first..after], all.get(after).map_or(usize::MAX, |label| label.at));
    match span.iter().rposition(|label| label.rules_version != RULES_VERSION) {
        Some(last) if last + 1 == span.len() => Err(Error::OtherRules(span[last].rules_version)),
        Some(foreign) => Ok((&span[foreign + 1..], end)),
        None => Ok((span, end)),
    }
}

/// The fight's step records, but for those that say nothing that the next does not.
pub struct Steps<R> {
    records: RecordReader<R>,
    decoder: Decoder,
    end: usize,
    next: Option<Step<'static>>,
}

impl<R: Read + Seek> Steps<R> {
    fn read_before(&mut self, end: usize) -> Result<Option<Step<'static>>, Error> {
        while self.records.at < end
            && let Some(record) = self.records.next_record()?
        {
            if record.tag == STEP {
                return record.decode(&self.decoder).map(Some);
            }
        }
        Ok(None)
    }
}

impl<R: Read + Seek> Iterator for Steps<R> {
    type Item = Result<Step<'static>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let step = match self.read_before(self.end) {
                Ok(Some(step)) => step,
                Ok(None) => return self.next.take().map(Ok),
                Err(error) => return Some(Err(error)),
            };
            if let Some(earlier) = self.next.replace(step).filter(|it| it.hash.is_some() || !it.inputs.is_empty()) {
                return Some(Ok(earlier));
            }
        }
    }
}
