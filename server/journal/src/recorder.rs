//! Writes a journal.

use std::borrow::Cow;

use ledger_sim::{Input, STEPS_PER_SECOND, Sim};

use crate::frame;
use crate::record::{self, HEADER, Header, JOURNAL, MAX_RERUN_STEPS, STEP, Step};
use crate::stage::{Part, Stage};

/// A hash costs as much as a snapshot does to make.
const STEPS_PER_HASH: u64 = STEPS_PER_SECOND;
const STEPS_PER_SNAPSHOT: u64 = 60 * STEPS_PER_SECOND;

/// Appends whole records to a buffer, which the caller appends to the journal.
#[derive(Clone, Debug)]
pub struct Recorder {
    step: u64,
    hashed_step: u64,
    saved_step: u64,
    stage: Stage,
}

impl Recorder {
    /// Begins a new journal, with the catalog's source and a snapshot. Inputs that `sim` has already taken are in
    /// the snapshot, and must not be recorded after it.
    pub fn begin(room: &str, sim: &Sim, out: &mut Vec<u8>) -> Self {
        let header = Header { room: room.into(), sources: Cow::Borrowed(&sim.catalog().sources) };
        JOURNAL.begin(out);
        frame::put(out, HEADER, |out| frame::encode(&header, out));
        Self::resume(sim, out)
    }

    /// Goes on with a recovered journal, once it has been cut to its good bytes. It appends a snapshot.
    pub fn resume(sim: &Sim, out: &mut Vec<u8>) -> Self {
        record::put_snapshot(sim, out);
        Self { step: sim.steps(), hashed_step: sim.steps(), saved_step: sim.steps(), stage: Stage::of(sim) }
    }

    /// Records where the room has come to, and the inputs since the last call, each with how many steps had been run
    /// when it was applied. Appends nothing if neither is new.
    ///
    /// Tells which attempts finished: the journal now holds all that their replays need.
    pub fn record(&mut self, sim: &Sim, inputs: &[(u64, Input)], out: &mut Vec<u8>) -> Vec<u64> {
        let (step, stage) = (sim.steps(), Stage::of(sim));
        if step == self.step && inputs.is_empty() {
            return Vec::new();
        }
        let finished = self.stage.finished_by(stage).collect();
        let unsaved_steps = step.saturating_sub(self.saved_step);
        if unsaved_steps <= MAX_RERUN_STEPS {
            let is_hashed = stage != self.stage || step.saturating_sub(self.hashed_step) >= STEPS_PER_HASH;
            let record = Step { step, inputs: inputs.into(), hash: is_hashed.then(|| sim.state_hash()) };
            frame::put(out, STEP, |out| frame::encode(&record, out));
            self.step = step;
            if is_hashed {
                self.hashed_step = step;
            }
        }
        // A snapshot at each change of stage lets a reader find the fights without running them.
        if stage != self.stage || unsaved_steps >= STEPS_PER_SNAPSHOT {
            self.snapshot(sim, out);
        }
        finished
    }

    /// Appends a snapshot of a room that has been recorded up to now. A journal that ends so is recovered without
    /// running anything, under any rules version.
    pub fn snapshot(&mut self, sim: &Sim, out: &mut Vec<u8>) {
        *self = Self::resume(sim, out);
    }

    /// Whether a journal begun now would lack the start of a fight. Never, in an open arena.
    pub fn is_mid_fight(&self) -> bool {
        self.stage.part == Part::During
    }
}
