//! A finished fight as one file: its inputs, which only the same rules can run, and a rendering that anything can read.

mod cut;
mod deaths;
mod render;
mod stream;
mod summary;

use ledger_lang::{Catalog, Sources};
use ledger_sim::save::{self, Decoder};
use ledger_sim::{RULES_VERSION, STEPS_PER_SECOND, Sim};
use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::decompress_to_vec_with_limit;
use serde::{Deserialize, Serialize};

use self::cut::Cut;
pub use self::deaths::{Death, RecapHit};
use self::render::Rendering;
pub use self::summary::{Outcome, SeatSummary, Summary};
use crate::framing::{self, Format, Record};
use crate::record::Step;
use crate::{Error, rerun};

const REPLAY: Format = Format { name: "replay", magic: b"LEDGERRP", version: 2 };

const SUMMARY: u8 = b'M';
const LOG: u8 = b'L';
const KEYFRAMES: u8 = b'K';
const STREAM: u8 = b'V';
const INPUTS: u8 = b'P';

/// The most that a record may hold before it is compressed.
const MAX_PART_BYTES: usize = 256 << 20;
const MAX_FIGHT_STEPS: u64 = 6 * 3_600 * STEPS_PER_SECOND;
/// The highest level is 10.
const COMPRESSION_LEVEL: u8 = 4;

#[derive(Clone, Debug, PartialEq)]
pub struct Replay {
    format: u32,
    summary: Summary,
    rendering: Rendering,
    /// A [`Start`] and then step records. They stay encoded, since only verifying needs them.
    inputs: Vec<u8>,
}

/// Where the fight's inputs begin.
#[derive(Serialize, Deserialize)]
struct Start {
    sources: Sources,
    #[serde(with = "serde_bytes")]
    state: Vec<u8>,
}

impl Replay {
    /// Cuts an attempt out of a journal and runs it again, so keep it away from a room's thread.
    pub fn from_journal(journal: &[u8], attempt: u64) -> Result<Self, Error> {
        rerun::guarded(|| {
            let Cut { room, sim, steps } = cut::cut(journal, attempt)?;
            let (catalog, mut inputs) = (sim.catalog().clone(), Vec::new());
            let start = Start { sources: catalog.sources.clone(), state: sim.save_for_replay(attempt) };
            save::write(&start, &catalog, &mut inputs);
            steps.iter().for_each(|step| save::write(step, &catalog, &mut inputs));
            // From the stored state, so that it is rendered exactly as verifying will render it.
            let (summary, rendering) = render::render(&room, attempt, Sim::restore(catalog, &start.state)?, &steps)?;
            let replay = Self { format: REPLAY.version, summary, rendering, inputs };
            if replay.parts().iter().any(|(_, part)| part.len() > MAX_PART_BYTES) {
                return Err(Error::TooLong);
            }
            Ok(replay)
        })
    }

    fn parts(&self) -> [(u8, &[u8]); 5] {
        let Rendering { summary, log, keyframes, stream } = &self.rendering;
        [
            (SUMMARY, summary.as_bytes()),
            (LOG, log.as_bytes()),
            (KEYFRAMES, keyframes.as_bytes()),
            (STREAM, stream),
            (INPUTS, &self.inputs),
        ]
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = Vec::new();
        Format { version: self.format, ..REPLAY }.begin(&mut out);
        for (tag, part) in self.parts() {
            framing::put(&mut out, tag, |out| out.extend(compress_to_vec(part, COMPRESSION_LEVEL)));
        }
        out
    }

    /// Checks the file's checksums. It compiles and runs nothing, so it works across rules versions.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let broken = |at| Error::Damaged { at, why: "a record is missing, or fails its checksum" };
        let mut records = REPLAY.open(bytes).map_err(|error| match error {
            Error::Unfinished => broken(bytes.len()),
            other => other,
        })?;
        let mut next = |tag| {
            let at = records.at;
            records.next().filter(|record| record.tag == tag).ok_or(broken(at))
        };
        let (summary, log, keyframes) = (next(SUMMARY)?, next(LOG)?, next(KEYFRAMES)?);
        let (stream, inputs) = (next(STREAM)?, next(INPUTS)?);
        if records.at != bytes.len() {
            return Err(Error::Damaged { at: records.at, why: "it goes on after its last record" });
        }
        let rendering = Rendering {
            summary: text(summary)?,
            log: text(log)?,
            keyframes: text(keyframes)?,
            stream: inflate(stream)?,
        };
        let summary = serde_json::from_str(&rendering.summary).map_err(|_| summary.malformed())?;
        Ok(Self { format: records.version, summary, rendering, inputs: inflate(inputs)? })
    }

    /// Runs the fight again, compares each recorded hash, and then the summary, the log, the keyframes and the
    /// stream's events. Returns how many hashes there were.
    pub fn verify(&self) -> Result<usize, Error> {
        if self.format != REPLAY.version {
            return Err(Error::EarlierFormat(self.format));
        }
        if self.summary.rules_version != RULES_VERSION {
            return Err(Error::OtherRules(self.summary.rules_version));
        }
        let unreadable = |error| match error {
            save::Error::Malformed => Error::BadInputs("they cannot be decoded"),
            other => Error::Unreadable(other),
        };
        let mut rest = &self.inputs[..];
        let start: Start = Decoder::new(&Catalog::default()).read(&mut rest).map_err(unreadable)?;
        rerun::guarded(|| {
            let catalog = rerun::compile(&start.sources)?;
            let (sim, decoder) = (Sim::restore(catalog.clone(), &start.state)?, Decoder::new(&catalog));
            let steps = std::iter::from_fn(|| (!rest.is_empty()).then(|| decoder.read(&mut rest)));
            let steps: Vec<Step> = steps.collect::<Result<_, _>>().map_err(unreadable)?;
            let (_, rendering) = render::render(&self.summary.room, self.summary.attempt, sim, &steps)?;
            self.rendering.compare(&rendering)?;
            Ok(steps.iter().filter(|step| step.hash.is_some()).count())
        })
    }

    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// The combat log, as JSON Lines.
    pub fn log(&self) -> &str {
        &self.rendering.log
    }

    /// Every entity's state at the start, every five seconds and at the end, as JSON Lines.
    pub fn keyframes(&self) -> &str {
        &self.rendering.keyframes
    }

    /// All that a spectator is sent of the fight: a server's messages, each with its length. They are first read
    /// through, and their hashes checked.
    pub fn into_stream(self) -> Result<Vec<u8>, Error> {
        stream::check(&self.rendering.stream).map(|()| self.rendering.stream)
    }

    /// In the order in which they happened.
    pub fn deaths(&self) -> impl Iterator<Item = Death> {
        deaths::recap(self.log())
    }
}

fn inflate(record: Record) -> Result<Vec<u8>, Error> {
    decompress_to_vec_with_limit(record.body, MAX_PART_BYTES).map_err(|_| record.malformed())
}

fn text(record: Record) -> Result<String, Error> {
    String::from_utf8(inflate(record)?).map_err(|_| record.malformed())
}
