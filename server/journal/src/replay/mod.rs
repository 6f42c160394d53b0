//! A finished fight as one file: a proof that only the same rules can run, and a story that anything can read.

mod cut;
mod deaths;
mod story;
mod stream;
mod summary;

use ledger_lang::Sources;
use ledger_sim::{RULES_VERSION, STEPS_PER_SECOND, Sim};
use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::decompress_to_vec_with_limit;
use serde::{Deserialize, Serialize};

pub use self::deaths::{Blow, Death};
use self::story::Story;
pub use self::summary::{Outcome, SeatSummary, Summary};
use crate::frame::{self, Format, Frame};
use crate::record::Step;
use crate::{Error, rerun};

const REPLAY: Format = Format { name: "replay", magic: b"LEDGERRP", version: 1 };

const SUMMARY: u8 = b'M';
const LOG: u8 = b'L';
const KEYFRAMES: u8 = b'K';
const STREAM: u8 = b'V';
const PROOF: u8 = b'P';

/// Of each record, before it is compressed.
const MAX_PART_BYTES: usize = 256 << 20;
const MAX_FIGHT_STEPS: u64 = 6 * 3_600 * STEPS_PER_SECOND;
/// Of 10.
const COMPRESSION_LEVEL: u8 = 4;

#[derive(Clone, Debug, PartialEq)]
pub struct Replay {
    summary: Summary,
    story: Story,
    /// A [`Proof`], left encoded since inputs may change their layout with the rules.
    proof: Vec<u8>,
}

/// All that it takes to run the fight again.
#[derive(Serialize, Deserialize)]
struct Proof {
    sources: Sources,
    snapshot: Vec<u8>,
    steps: Vec<Step<'static>>,
}

impl Proof {
    fn tell(&self, room: &str, attempt: u64) -> Result<(Summary, Story), Error> {
        let sim = Sim::restore(rerun::compile(&self.sources)?, &self.snapshot)?;
        story::tell(room, attempt, sim, &self.steps)
    }
}

impl Replay {
    /// Cuts an attempt out of a journal and runs it again, so keep it away from a room's thread.
    pub fn from_journal(journal: &[u8], attempt: u64) -> Result<Self, Error> {
        rerun::guarded(|| {
            let (room, proof) = cut::cut(journal, attempt)?;
            let (summary, story) = proof.tell(&room, attempt)?;
            let mut replay = Self { summary, story, proof: Vec::new() };
            frame::encode(&proof, &mut replay.proof);
            if replay.parts().iter().any(|(_, part)| part.len() > MAX_PART_BYTES) {
                return Err(Error::TooLong);
            }
            Ok(replay)
        })
    }

    fn parts(&self) -> [(u8, &[u8]); 5] {
        let Story { summary, log, keyframes, stream } = &self.story;
        [
            (SUMMARY, summary.as_bytes()),
            (LOG, log.as_bytes()),
            (KEYFRAMES, keyframes.as_bytes()),
            (STREAM, stream),
            (PROOF, &self.proof),
        ]
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = Vec::new();
        REPLAY.begin(&mut out);
        for (tag, part) in self.parts() {
            frame::put(&mut out, tag, |out| out.extend(compress_to_vec(part, COMPRESSION_LEVEL)));
        }
        out
    }

    /// Checks the file's checksums. It compiles and runs nothing, so it works across rules versions.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let broken = |at| Error::Damaged { at, why: "a record is missing, or fails its checksum" };
        let mut frames = REPLAY.open(bytes).map_err(|error| match error {
            Error::Unfinished => broken(bytes.len()),
            other => other,
        })?;
        let mut next = |tag| {
            let at = frames.at;
            frames.next().filter(|frame| frame.tag == tag).ok_or(broken(at))
        };
        let (summary, log, keyframes) = (next(SUMMARY)?, next(LOG)?, next(KEYFRAMES)?);
        let (stream, proof) = (next(STREAM)?, next(PROOF)?);
        if frames.at != bytes.len() {
            return Err(Error::Damaged { at: frames.at, why: "it goes on after its last record" });
        }
        let story =
            Story { summary: text(summary)?, log: text(log)?, keyframes: text(keyframes)?, stream: inflate(stream)? };
        let summary = serde_json::from_str(&story.summary).map_err(|_| summary.malformed())?;
        Ok(Self { summary, story, proof: inflate(proof)? })
    }

    /// Runs the fight again, compares each recorded hash, and then the summary, the log, the keyframes and the
    /// stream's events. Tells how many hashes there were.
    pub fn verify(&self) -> Result<usize, Error> {
        if self.summary.rules_version != RULES_VERSION {
            return Err(Error::OtherRules(self.summary.rules_version));
        }
        let (proof, _) = frame::decode::<Proof>(&self.proof).ok_or(Error::BadProof("they cannot be decoded"))?;
        let (_, story) = rerun::guarded(|| proof.tell(&self.summary.room, self.summary.attempt))?;
        self.story.compare(&story)?;
        Ok(proof.steps.iter().filter(|step| step.hash.is_some()).count())
    }

    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// The combat log, as JSON Lines.
    pub fn log(&self) -> &str {
        &self.story.log
    }

    /// Every entity's state at the start, every five seconds and at the end, as JSON Lines.
    pub fn keyframes(&self) -> &str {
        &self.story.keyframes
    }

    /// All that a spectator is sent of the fight: a server's messages, each with its length. They are first read
    /// through, and their hashes checked.
    pub fn into_stream(self) -> Result<Vec<u8>, Error> {
        stream::check(&self.story.stream).map(|()| self.story.stream)
    }

    /// In the order in which they happened.
    pub fn deaths(&self) -> impl Iterator<Item = Death> {
        deaths::recap(self.log())
    }
}

fn inflate(frame: Frame) -> Result<Vec<u8>, Error> {
    decompress_to_vec_with_limit(frame.body, MAX_PART_BYTES).map_err(|_| frame.malformed())
}

fn text(frame: Frame) -> Result<String, Error> {
    String::from_utf8(inflate(frame)?).map_err(|_| frame.malformed())
}
