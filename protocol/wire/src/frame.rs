//! Writes a server's messages. A message is a series of records, each a varint tag, a varint length and a body.
//!
//! ```text
//! length  [Welcome Summary Extras]  Clock | Snapshot  [ForgetSide]  [Verdicts]  [Hash]    for this client alone
//!         [PublicFacts] [Events]                                                          for everyone
//!         [SideFacts] [Events] [Amends]                                                   for its side
//!         [SeatFacts] [Events] [Amends]                                                   for its seat
//! ```

use crate::fact::{Fields, Key, Scope};
use crate::fact_header::FactHeader;
use crate::number::{mask_of, put_fields, put_masked, put_varint, varint_length};
use crate::numbered::numbered;
use crate::{Event, Summary, Tick, Verdict, Welcome, codec, extras, framing};

numbered! {
    /// The kinds of record. 14 is never used, because the golden vectors have it as their unknown tag.
    Tag {
        Welcome = 1,
        Summary = 2,
        Close = 3,
        /// Sets the step and the tick, and makes the client forget all facts.
        Snapshot = 4,
        /// Says how many steps and ticks have passed. An empty body means one of each.
        Clock = 5,
        ForgetSide = 6,
        Verdicts = 7,
        /// The client checks it once the whole message has been applied.
        Hash = 8,
        PublicFacts = 9,
        SideFacts = 10,
        SeatFacts = 11,
        Events = 12,
        /// Replaces earlier events of this message with fuller forms.
        Amends = 13,
        /// Adds fields to the summary, whose own layout cannot change.
        Extras = 15,
    }

    /// The first field of a verdict.
    Outcome {
        Done = 0,
        Queued = 1,
        Refused = 2,
        Forgotten = 3,
    }
}

pub fn put_record(out: &mut Vec<u8>, tag: Tag, body: impl FnOnce(&mut Vec<u8>)) {
    put_varint(out, tag as u64);
    let start = out.len();
    body(out);
    framing::prefix_length(out, start);
}

/// Appends a record, unless its body is empty.
#[inline]
pub fn put_list(out: &mut Vec<u8>, tag: Tag, body: &[u8]) {
    if !body.is_empty() {
        put_varint(out, tag as u64);
        put_varint(out, body.len() as u64);
        out.extend_from_slice(body);
    }
}

/// Appends the length prefix of a message.
#[inline]
pub fn put_length(out: &mut Vec<u8>, length: usize) {
    put_varint(out, length as u64);
}

pub fn facts_tag(scope: Scope) -> Tag {
    match scope {
        Scope::Everyone => Tag::PublicFacts,
        Scope::Side => Tag::SideFacts,
        Scope::Seat => Tag::SeatFacts,
    }
}

pub fn put_welcome(out: &mut Vec<u8>, welcome: &Welcome) {
    put_record(out, Tag::Welcome, |out| codec::encode(welcome, out));
}

pub fn put_summary(out: &mut Vec<u8>, summary: &Summary) {
    put_record(out, Tag::Summary, |out| codec::encode(summary, out));
    put_list(out, Tag::Extras, &extras::encode(summary));
}

pub fn put_snapshot(out: &mut Vec<u8>, step: u64, tick: Tick) {
    put_record(out, Tag::Snapshot, |out| [step, tick].into_iter().for_each(|time| put_varint(out, time)));
}

#[inline]
pub fn put_clock(out: &mut Vec<u8>, steps: u64, ticks: Tick) {
    if (steps, ticks) == (1, 1) {
        return out.extend_from_slice(&[Tag::Clock as u8, 0]);
    }
    out.extend_from_slice(&[Tag::Clock as u8, varint_length(steps) + varint_length(ticks)]);
    put_varint(out, steps);
    put_varint(out, ticks);
}

pub fn put_hash(out: &mut Vec<u8>, hash: u64) {
    put_list(out, Tag::Hash, &hash.to_le_bytes());
}

/// Writes the body of one facts record.
#[derive(Debug, Default)]
pub struct FactWriter {
    last: Option<FactHeader>,
}

impl FactWriter {
    /// Adds a fact that is new, changed, or (with no `new`) gone. Nothing else may write to the body meanwhile.
    #[inline]
    pub fn put(&mut self, body: &mut Vec<u8>, key: &Key, old: Option<&Fields>, new: Option<&Fields>, now: Tick) {
        let old = old.unwrap_or(&[0; _]);
        let header = FactHeader { key: *key, mask: new.map(|new| mask_of(new, old)) };
        header.write(self.last.replace(header), body);
        if let Some((mask, new)) = header.mask.zip(new) {
            put_masked(body, mask, new, old, now);
        }
    }
}

/// Adds to the body of a verdicts record.
pub fn put_verdict(body: &mut Vec<u8>, number: u64, verdict: Verdict) {
    let (outcome, [reason, ability, line]) = match verdict {
        Verdict::Done => (Outcome::Done, [0; 3]),
        Verdict::Queued => (Outcome::Queued, [0; 3]),
        Verdict::Refused(refused) => (Outcome::Refused, refused.to_fields()),
        Verdict::Forgotten => (Outcome::Forgotten, [0; 3]),
    };
    put_varint(body, number);
    put_fields(body, &[outcome as i64, reason, ability, line], &[0; 4], 0);
}

/// Adds an event to the body of an amends record. It replaces the message's event at `position`, counting from 0.
pub fn put_amend(body: &mut Vec<u8>, position: usize, event: &Event, tick: Tick, now: Tick) {
    put_varint(body, position as u64);
    event.encode(tick, now, body);
}
