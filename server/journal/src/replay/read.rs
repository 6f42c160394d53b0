//! Reads and verifies a replay.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use ledger_lang::Catalog;
use ledger_sim::save::{self, Decoder};
use ledger_sim::{RULES_VERSION, Sim};
use miniz_oxide::inflate::decompress_to_vec_with_limit;

use super::deaths::{self, Death};
use super::parts::{INPUTS, KEYFRAMES, LOG, MAX_CHUNK_BYTES, REPLAY, STREAM, SUMMARY, Start};
use super::render::render;
use super::stream::{self, Comparison};
use super::summary::Summary;
use crate::{Error, rerun};

/// It holds the file as it is, and inflates a chunk at a time.
#[derive(Clone, Debug, PartialEq)]
pub struct Replay {
    format: u32,
    summary: Summary,
    bytes: Vec<u8>,
    /// Each chunk's tag, and where its body lies.
    chunks: Vec<(u8, Range<usize>)>,
}

impl Replay {
    /// Checks every chunk of the file. It compiles and runs nothing, so it works across rules versions.
    pub fn from_bytes<'a>(bytes: impl Into<Cow<'a, [u8]>>) -> Result<Self, Error> {
        let bytes = bytes.into().into_owned();
        let broken = |at| Error::Damaged { at, why: "a record is missing, or fails its checksum" };
        let mut records = REPLAY.open(&bytes).map_err(|error| match error {
            Error::Unfinished => broken(bytes.len()),
            other => other,
        })?;
        let (mut summary, mut chunks) = (None, Vec::new());
        for record in records.by_ref() {
            let chunk = inflate(record.body).ok_or(record.malformed())?;
            match record.tag {
                SUMMARY if summary.is_none() => {
                    summary = Some(serde_json::from_slice(&chunk).map_err(|_| record.malformed())?);
                }
                LOG | KEYFRAMES => _ = str::from_utf8(&chunk).map_err(|_| record.malformed())?,
                STREAM | INPUTS => {}
                _ => return Err(record.misplaced()),
            }
            chunks.push((record.tag, record.body_range()));
        }
        let has = |tag| chunks.iter().any(|chunk| chunk.0 == tag);
        let is_whole = records.at == bytes.len() && [LOG, KEYFRAMES, STREAM, INPUTS].into_iter().all(has);
        let (format, summary) = (records.version, summary.filter(|_| is_whole).ok_or(broken(records.at))?);
        Ok(Self { format, summary, bytes, chunks })
    }

    fn part(&self, tag: u8) -> impl Iterator<Item = Vec<u8>> {
        let bodies = self.chunks.iter().filter(move |chunk| chunk.0 == tag).map(|chunk| &self.bytes[chunk.1.clone()]);
        bodies.map(|body| inflate(body).expect("every chunk was inflated when the file was opened"))
    }

    fn lines(&self, tag: u8) -> impl Iterator<Item = String> {
        self.part(tag).flat_map(|chunk| String::from_utf8_lossy(&chunk).lines().map(String::from).collect::<Vec<_>>())
    }

    /// Runs the fight again, and compares each recorded hash, the log, the keyframes, the stream's events and the
    /// summary. Returns how many hashes there were.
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
        let mut values = self.part(INPUTS).flat_map(|chunk| {
            let mut at = 0;
            std::iter::from_fn(move || {
                let mut rest = chunk.get(at..).filter(|rest| !rest.is_empty())?;
                let value = save::read_tree(&mut rest);
                at = chunk.len() - rest.len();
                Some(value)
            })
        });
        let start = values.next().unwrap_or(Err(save::Error::Malformed));
        let start: Start =
            start.and_then(|it| Decoder::new(Arc::<Catalog>::default()).decode(&it)).map_err(unreadable)?;
        rerun::guarded(|| {
            let decoder = Decoder::new(rerun::compile(&start.sources)?);
            let sim = Sim::restore(decoder.catalog().clone(), &start.state)?;
            let steps = values.map(|value| value.and_then(|it| decoder.decode(&it)).map_err(unreadable));
            let lines = |part, tag| Lines { part, recorded: self.lines(tag), compared: 0 };
            let (mut log, mut keyframes) = (lines("log", LOG), lines("list of keyframes", KEYFRAMES));
            let mut stream = Comparison::new(self.part(STREAM));
            let compare = |tag, chunk: &[u8]| match tag {
                LOG => log.compare(chunk),
                KEYFRAMES => keyframes.compare(chunk),
                _ => stream.compare(chunk),
            };
            let rendered = render(&self.summary.room, self.summary.attempt, sim, steps, compare)?;
            let mut summary = lines("summary", SUMMARY);
            summary.compare(rendered.summary.as_bytes())?;
            [log, keyframes, summary].into_iter().try_for_each(Lines::finish)?;
            stream.finish().map(|()| rendered.hashes)
        })
    }

    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// The lines of the combat log, each of them JSON.
    pub fn log(&self) -> impl Iterator<Item = String> {
        self.lines(LOG)
    }

    /// Every entity's state at the start, every five seconds and at the end, as a line of JSON each time.
    pub fn keyframes(&self) -> impl Iterator<Item = String> {
        self.lines(KEYFRAMES)
    }

    /// All that a spectator is sent of the fight: a server's messages, each with its length. They are first read
    /// through, and their hashes checked.
    pub fn into_stream(self) -> Result<Vec<u8>, Error> {
        stream::check(self.part(STREAM)).map(|()| self.part(STREAM).flatten().collect())
    }

    /// In the order in which they happened.
    pub fn deaths(&self) -> impl Iterator<Item = Death> {
        deaths::recap(self.log())
    }
}

fn inflate(body: &[u8]) -> Option<Vec<u8>> {
    decompress_to_vec_with_limit(body, MAX_CHUNK_BYTES).ok()
}

/// Compares a recorded part with the same part as it is made again.
struct Lines<I> {
    part: &'static str,
    recorded: I,
    compared: usize,
}

impl<I: Iterator<Item = String>> Lines<I> {
    fn compare(&mut self, chunk: &[u8]) -> Result<(), Error> {
        String::from_utf8_lossy(chunk).lines().try_for_each(|line| self.expect(Some(line)))
    }

    fn finish(mut self) -> Result<(), Error> {
        self.expect(None)
    }

    fn expect(&mut self, line: Option<&str>) -> Result<(), Error> {
        self.compared += 1;
        if self.recorded.next().as_deref() == line {
            Ok(())
        } else {
            Err(Error::Mismatch { part: self.part, line: self.compared })
        }
    }
}
