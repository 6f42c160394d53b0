//! Writes a journal.

use std::borrow::Cow;

use ledger_sim::{Input, STEPS_PER_SECOND, Sim};

use crate::progress::{Phase, Progress};
use crate::record::{self, HEADER, Header, JOURNAL, MAX_RERUN_STEPS, STEP, Step};

/// A hash walks the whole state, so it is not taken at every step.
const STEPS_PER_HASH: u64 = STEPS_PER_SECOND;
/// A room is hashed less often for each time that it is this large.
const HASHED_BYTES: u64 = 4 << 20;
const STEPS_PER_SNAPSHOT: u64 = 60 * STEPS_PER_SECOND;

/// Appends whole records to a buffer, which the caller appends to the journal.
#[derive(Clone, Debug)]
pub struct Recorder {
    step: u64,
    hashed_step: u64,
    saved_step: u64,
    progress: Progress,
}

impl Recorder {
    /// Begins a new journal, with the catalog's source and a snapshot. Inputs that `sim` has already taken are in
    /// the snapshot, and must not be recorded after it.
    pub fn begin(room: &str, sim: &Sim, out: &mut Vec<u8>) -> Self {
        let header = Header { room: room.into(), sources: Cow::Borrowed(&sim.catalog().sources) };
        JOURNAL.begin(out);
        record::put(out, HEADER, &header, sim.catalog());
        Self::resume(sim, out)
    }

    /// Goes on with a recovered journal, once it has been cut to its good bytes. It appends a snapshot.
    pub fn resume(sim: &Sim, out: &mut Vec<u8>) -> Self {
        record::put_snapshot(sim, out);
        Self { step: sim.steps(), hashed_step: sim.steps(), saved_step: sim.steps(), progress: Progress::of(sim) }
    }

    /// Records where the room has come to, and the inputs since the last call, each with how many steps had been run
    /// when it was applied. Appends nothing if neither is new.
    ///
    /// Returns which attempts finished: the journal now holds all that their replays need.
    pub fn record(&mut self, sim: &Sim, inputs: &[(u64, Input)], out: &mut Vec<u8>) -> Vec<u64> {
        let (step, progress) = (sim.steps(), Progress::of(sim));
        if step == self.step && inputs.is_empty() {
            return Vec::new();
        }
        let finished = self.progress.finished_by(progress).collect();
        let unsaved_steps = step.saturating_sub(self.saved_step);
        if unsaved_steps <= MAX_RERUN_STEPS {
            let steps_per_hash = STEPS_PER_HASH * (sim.size() / HASHED_BYTES).max(1);
            let is_hashed = progress != self.progress || step.saturating_sub(self.hashed_step) >= steps_per_hash;
            let record = Step { step, inputs: inputs.into(), hash: is_hashed.then(|| sim.state_hash()) };
            record::put(out, STEP, &record, sim.catalog());
            self.step = step;
            if is_hashed {
                self.hashed_step = step;
            }
        }
        // A snapshot at each change of phase lets a reader find the fights without running them.
        if progress != self.progress || unsaved_steps >= STEPS_PER_SNAPSHOT {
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
        self.progress.phase == Phase::During
    }
}
