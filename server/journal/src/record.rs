//! A journal's records, and reading them without running anything.

use std::borrow::Cow;

use ledger_lang::Sources;
use ledger_sim::{Input, RULES_VERSION, STEPS_PER_SECOND, Sim};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::frame::{self, Format, Frame, Frames};
use crate::stage::Stage;

pub const JOURNAL: Format = Format { name: "journal", magic: b"LEDGERJN", version: 1 };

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

/// The room came to this step, and had these inputs since the record before, each after so many steps.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step<'a> {
    pub step: u64,
    pub inputs: Cow<'a, [(u64, Input)]>,
    pub hash: Option<u64>,
}

/// What precedes the state in a snapshot record.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Label {
    /// Of the build that wrote it and the step records after it: an upgraded server goes on with the same journal.
    pub rules_version: u32,
    pub step: u64,
    pub stage: Stage,
}

pub fn put_snapshot(sim: &Sim, out: &mut Vec<u8>) {
    let label = Label { rules_version: RULES_VERSION, step: sim.steps(), stage: Stage::of(sim) };
    frame::put(out, SNAPSHOT, |out| {
        frame::encode(&label, out);
        out.extend(sim.save());
    });
}

pub struct Snapshot<'a> {
    pub label: Label,
    pub state: &'a [u8],
    after: Frames<'a>,
}

impl<'a> Snapshot<'a> {
    /// The step records between it and the next snapshot.
    pub fn steps(&self) -> impl Iterator<Item = Result<Step<'static>, Error>> + use<'a> {
        let (mut reached, last) = (self.label.step, self.label.step.saturating_add(MAX_RERUN_STEPS));
        self.after.clone().take_while(|frame| frame.tag == STEP).map(move |frame| {
            let step: Step = frame.decode()?;
            if !step.follows(reached) || step.step > last {
                return Err(frame.damaged("a step is out of order"));
            }
            reached = step.step;
            Ok(step)
        })
    }
}

impl Step<'_> {
    pub fn follows(&self, reached: u64) -> bool {
        [reached].into_iter().chain(self.inputs.iter().map(|(step, _)| *step)).chain([self.step]).is_sorted()
    }
}

/// A journal whose checksums have all been checked.
pub struct Journal<'a> {
    pub header: Header<'static>,
    /// At least one.
    pub snapshots: Vec<Snapshot<'a>>,
    pub good_bytes: usize,
}

impl<'a> Journal<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self, Error> {
        let mut frames = JOURNAL.open(bytes)?;
        let (mut header, mut snapshots) = (None, Vec::new());
        while let Some(frame) = frames.next() {
            match frame.tag {
                HEADER if header.is_none() => header = Some(frame.decode()?),
                SNAPSHOT if header.is_some() => snapshots.push(snapshot(frame, frames.clone())?),
                STEP if !snapshots.is_empty() => {}
                _ => return Err(frame.damaged("a record is out of place")),
            }
        }
        frames.check_tail()?;
        let header = header.filter(|_| !snapshots.is_empty()).ok_or(Error::Unfinished)?;
        Ok(Self { header, snapshots, good_bytes: frames.at })
    }
}

fn snapshot<'a>(frame: Frame<'a>, after: Frames<'a>) -> Result<Snapshot<'a>, Error> {
    let (label, state) = frame::decode(frame.body).ok_or(frame.malformed())?;
    Ok(Snapshot { label, state, after })
}
