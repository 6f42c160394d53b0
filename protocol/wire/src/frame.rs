//! Writing a server's messages. A message is records, and a record is a varint tag, a varint length and a body.
//!
//! ```text
//! length  [WELCOME SUMMARY]  CLOCK | SNAPSHOT  [FORGET_SIDE]  [VERDICTS]  [HASH]     one client's own
//!         [FACTS] [EVENTS]                                                           everyone's
//!         [FACTS + 1] [EVENTS] [AMENDS]                                              its side's
//!         [FACTS + 2] [EVENTS] [AMENDS]                                              its seat's
//! ```

use crate::fact::{Fields, Key, Scope};
use crate::heading::Heading;
use crate::number::{mask_of, put_fields, put_masked, put_varint, varint_length};
use crate::{Event, Summary, Tick, Verdict, Welcome, codec, framing};

pub mod tag {
    pub const WELCOME: u64 = 1;
    pub const SUMMARY: u64 = 2;
    pub const CLOSE: u64 = 3;
    /// The step and the tick. All facts are forgotten.
    pub const SNAPSHOT: u64 = 4;
    /// How many steps and ticks have passed. Empty for one of each.
    pub const CLOCK: u64 = 5;
    pub const FORGET_SIDE: u64 = 6;
    pub const VERDICTS: u64 = 7;
    /// Checked once the whole message has been applied.
    pub const HASH: u64 = 8;
    /// Everyone's facts. The next two tags are the side's and the seat's.
    pub const FACTS: u64 = 9;
    pub const EVENTS: u64 = 12;
    /// Fuller forms of this message's earlier events.
    pub const AMENDS: u64 = 13;
}

pub fn put_record(out: &mut Vec<u8>, tag: u64, body: impl FnOnce(&mut Vec<u8>)) {
    put_varint(out, tag);
    let start = out.len();
    body(out);
    framing::prefix_length(out, start);
}

/// Appends a record, unless its body is empty.
#[inline]
pub fn put_list(out: &mut Vec<u8>, tag: u64, body: &[u8]) {
    if !body.is_empty() {
        put_varint(out, tag);
        put_varint(out, body.len() as u64);
        out.extend_from_slice(body);
    }
}

/// Appends what goes in front of a message of so many bytes.
#[inline]
pub fn put_length(out: &mut Vec<u8>, length: usize) {
    put_varint(out, length as u64);
}

pub fn facts_tag(scope: Scope) -> u64 {
    tag::FACTS + scope as u64
}

pub fn put_welcome(out: &mut Vec<u8>, welcome: &Welcome) {
    put_record(out, tag::WELCOME, |out| codec::encode(welcome, out));
}

pub fn put_summary(out: &mut Vec<u8>, summary: &Summary) {
    put_record(out, tag::SUMMARY, |out| codec::encode(summary, out));
}

pub fn put_snapshot(out: &mut Vec<u8>, step: u64, tick: Tick) {
    put_record(out, tag::SNAPSHOT, |out| [step, tick].into_iter().for_each(|time| put_varint(out, time)));
}

#[inline]
pub fn put_clock(out: &mut Vec<u8>, steps: u64, ticks: Tick) {
    if (steps, ticks) == (1, 1) {
        return out.extend_from_slice(&[tag::CLOCK as u8, 0]);
    }
    out.extend_from_slice(&[tag::CLOCK as u8, varint_length(steps) + varint_length(ticks)]);
    put_varint(out, steps);
    put_varint(out, ticks);
}

pub fn put_hash(out: &mut Vec<u8>, hash: u64) {
    put_list(out, tag::HASH, &hash.to_le_bytes());
}

/// Writes the body of one facts record.
#[derive(Debug, Default)]
pub struct FactWriter {
    last: Option<Heading>,
}

impl FactWriter {
    /// Adds a fact that is new, changed, or (with no `new`) gone. Nothing else may write to the body meanwhile.
    #[inline]
    pub fn put(&mut self, body: &mut Vec<u8>, key: &Key, old: Option<&Fields>, new: Option<&Fields>, now: Tick) {
        let old = old.unwrap_or(&[0; _]);
        let heading = Heading { key: *key, mask: new.map(|new| mask_of(new, old)) };
        heading.write(self.last.replace(heading), body);
        if let Some((mask, new)) = heading.mask.zip(new) {
            put_masked(body, mask, new, old, now);
        }
    }
}

/// The same as [`FactWriter::put`], but always with its heading in full.
pub fn put_fact(body: &mut Vec<u8>, key: &Key, old: Option<&Fields>, new: Option<&Fields>, now: Tick) {
    FactWriter::default().put(body, key, old, new, now);
}

/// Adds to the body of a verdicts record.
pub fn put_verdict(body: &mut Vec<u8>, number: u64, verdict: Verdict) {
    let (outcome, [reason, ability, line]) = match verdict {
        Verdict::Done => (0, [0; 3]),
        Verdict::Queued => (1, [0; 3]),
        Verdict::Refused(refused) => (2, refused.to_fields()),
        Verdict::Forgotten => (3, [0; 3]),
    };
    put_varint(body, number);
    put_fields(body, &[outcome, reason, ability, line], &[0; 4], 0);
}

/// Adds to the body of an amends record: what to read in place of the message's event at `position`, from 0.
pub fn put_amend(body: &mut Vec<u8>, position: usize, event: &Event, tick: Tick, now: Tick) {
    put_varint(body, position as u64);
    event.encode(tick, now, body);
}
