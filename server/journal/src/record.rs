//! A journal's records, and reading them without running anything.

use std::borrow::Cow;

use ledger_lang::{Catalog, Sources};
use ledger_sim::save::{self, Decoder};
use ledger_sim::{Input, RULES_VERSION, STEPS_PER_SECOND, Sim};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::framing::{self, Format, Records};
use crate::progress::Progress;

pub const JOURNAL: Format = Format { name: "journal", magic: b"LEDGERJN", version: 2 };

pub const HEADER: u8 = b'H';
pub const SNAPSHOT: u8 = b'S';
pub const STEP: u8 = b'T';

/// No step record is further than this from the snapshot before it, which bounds the work of a recovery.
pub const MAX_RERUN_STEPS: u64 = 3_600 * STEPS_PER_SECOND;

#[derive(Serialize, Deserialize)]
pub struct Header<'a> {
    pub room: Cow<'a, str>,
    pub sources: Cow<'a, Sources>,
}

/// The room reached this step. Each input since the record before comes with the step at which it was applied.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step<'a> {
    pub step: u64,
    pub inputs: Cow<'a, [(u64, Input)]>,
    pub hash: Option<u64>,
}

impl Step<'_> {
    /// Refuses a record that goes back in time, or so far on that running it might never end.
    pub fn check_follows(&self, reached: u64) -> Result<(), Error> {
        let is_sound = self.follows(reached) && self.step - reached <= MAX_RERUN_STEPS;
        if is_sound { Ok(()) } else { Err(Error::BadInputs("a step is out of order")) }
    }

    fn follows(&self, reached: u64) -> bool {
        [reached].into_iter().chain(self.inputs.iter().map(|(step, _)| *step)).chain([self.step]).is_sorted()
    }
}

#[derive(Serialize, Deserialize)]
pub struct Snapshot {
    /// That of the build that wrote it and the step records after it, since an upgraded server goes on with a journal.
    pub rules_version: u32,
    pub step: u64,
    pub progress: Progress,
    /// What [`Sim::save`] gave.
    #[serde(with = "serde_bytes")]
    pub state: Vec<u8>,
}

pub fn put(out: &mut Vec<u8>, tag: u8, body: &impl Serialize, catalog: &Catalog) {
    framing::put(out, tag, |out| save::write(body, catalog, out));
}

pub fn put_snapshot(sim: &Sim, out: &mut Vec<u8>) {
    let snapshot =
        Snapshot { rules_version: RULES_VERSION, step: sim.steps(), progress: Progress::of(sim), state: sim.save() };
    put(out, SNAPSHOT, &snapshot, sim.catalog());
}

/// A snapshot, and the step records between it and the next.
pub struct Segment<'a> {
    pub snapshot: Snapshot,
    after: Records<'a>,
}

impl Segment<'_> {
    pub fn steps(&self, decoder: &Decoder) -> impl Iterator<Item = Result<Step<'static>, Error>> {
        let (mut reached, last) = (self.snapshot.step, self.snapshot.step.saturating_add(MAX_RERUN_STEPS));
        self.after.clone().take_while(|record| record.tag == STEP).map(move |record| {
            let step: Step = record.decode(decoder)?;
            if !step.follows(reached) || step.step > last {
                return Err(record.damaged("a step is out of order"));
            }
            reached = step.step;
            Ok(step)
        })
    }
}

/// A journal in the present format, whose checksums have all been checked.
pub struct Journal<'a> {
    pub header: Header<'static>,
    /// There is at least one.
    pub segments: Vec<Segment<'a>>,
    pub good_bytes: usize,
}

impl<'a> Journal<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self, Error> {
        let mut records = JOURNAL.open(bytes)?;
        let (mut header, mut segments) = (None, Vec::new());
        // These records hold no catalog ids.
        let decoder = Decoder::new(Default::default());
        while let Some(record) = records.next() {
            match record.tag {
                HEADER if header.is_none() => header = Some(record.decode(&decoder)?),
                SNAPSHOT if header.is_some() => {
                    segments.push(Segment { snapshot: record.decode(&decoder)?, after: records.clone() });
                }
                STEP if !segments.is_empty() => {}
                _ => return Err(record.misplaced()),
            }
        }
        records.check_tail()?;
        let header = header.filter(|_| !segments.is_empty()).ok_or(Error::Unfinished)?;
        Ok(Self { header, segments, good_bytes: records.at })
    }
}
