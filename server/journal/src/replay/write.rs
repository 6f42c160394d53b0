//! Makes a replay from a journal.

use std::cell::RefCell;
use std::io::{Read, Seek, Write};

use ledger_sim::{Sim, save};

use super::cut::{self, Cut};
use super::parts::{CHUNK_BYTES, INPUTS, REPLAY, SUMMARY, Start, write_chunk};
use super::render::render;
use crate::{Error, rerun};

/// Cuts an attempt out of a journal and runs it again, so keep it away from a room's thread. Its memory does not grow
/// with the length of the fight.
pub fn write_replay(journal: impl Read + Seek, attempt: u64, mut out: impl Write) -> Result<(), Error> {
    rerun::guarded(|| {
        let Cut { room, sim, steps } = cut::cut(journal, attempt)?;
        let (catalog, mut inputs) = (sim.catalog().clone(), Vec::new());
        REPLAY.begin(&mut inputs);
        out.write_all(&std::mem::take(&mut inputs))?;

        let out = RefCell::new(out);
        let write = |tag, chunk: &[u8]| write_chunk(&mut *out.borrow_mut(), tag, chunk);
        let start = Start { sources: catalog.sources.clone(), state: sim.save_for_replay(attempt) };
        save::write(&start, &catalog, &mut inputs);
        let steps = steps.map(|step| {
            let step = step?;
            if inputs.len() > CHUNK_BYTES {
                write(INPUTS, &std::mem::take(&mut inputs))?;
            }
            save::write(&step, &catalog, &mut inputs);
            Ok(step)
        });
        // It is run from the stored state, exactly as verifying will run it.
        let rendered = render(&room, attempt, Sim::restore(catalog.clone(), &start.state)?, steps, write)?;
        write(INPUTS, &inputs)?;
        write(SUMMARY, rendered.summary.as_bytes())
    })
}
