//! A server's log: named byte strings that change often, written as numbered segments that never do.
//!
//! Segment n builds on its base, which is n minus n's lowest set bit, as in a Fenwick tree. So a reader needs only a few
//! segments, and each byte is written only a few times. It repeats the changes that were new in its base, so that the
//! segment before the base can stand in for a damaged one.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

/// A segment whose number is a multiple of this holds everything.
pub(super) const SEGMENTS_PER_CHECKPOINT: u64 = 128;

/// A room's name, and one of its parts. What a lost server owed has an empty name.
pub(super) type Key = (String, Part);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Part {
    /// The number of the claim under which the other parts were written.
    Epoch,
    Journal,
    Fallback,
    Tokens,
    /// The ids of the running fight's chunks.
    Chunks,
    /// The running fight's records that are neither in a chunk nor in the journal.
    Rotated,
    /// A result or a departure that has yet to be delivered, by the stem of its file's name.
    Report(String),
    /// A recording whose replay has yet to be stored, by the replay's name.
    Recording(String),
}

impl Part {
    pub(super) fn is_owed(&self) -> bool {
        matches!(self, Self::Report(_) | Self::Recording(_))
    }
}

#[derive(Serialize, Deserialize)]
pub(super) enum Segment {
    /// Each key with an offset and the bytes that follow it, or with nothing if it was removed.
    Changes(Vec<(Key, Option<(u64, ByteBuf)>)>),
    /// The log ends here, since its server cannot create a segment that exists.
    Seal,
}

pub(super) type Contents = BTreeMap<Key, Vec<u8>>;

/// The segment that one builds on, if any.
fn base_of(number: u64) -> Option<u64> {
    (!number.is_multiple_of(SEGMENTS_PER_CHECKPOINT)).then(|| number & (number - 1))
}

/// The segments that make up the contents as of one, in the order to apply them.
pub(super) fn chain(last: u64) -> Vec<u64> {
    let mut chain = Vec::from_iter(std::iter::successors(Some(last), |&number| base_of(number)));
    chain.reverse();
    chain
}

/// Whether a segment may still be needed once `last` has been written.
pub(super) fn is_kept(number: u64, last: u64) -> bool {
    let checkpoint = last - last % SEGMENTS_PER_CHECKPOINT;
    number >= checkpoint || chain(checkpoint - 1).contains(&number)
}

/// Returns the contents as of segment `last`, or of the one before if `sound` lacks that. It fails if two in a row that
/// it needs are lacking.
pub(super) fn assemble(sound: &BTreeMap<u64, Segment>, last: u64) -> Option<Contents> {
    let (mut needed, mut next) = (Vec::new(), Some(last));
    // The first segment of a log is empty.
    while let Some(wanted) = next.filter(|&wanted| wanted > 0) {
        let (&number, segment) = sound.get_key_value(&wanted).or_else(|| sound.get_key_value(&(wanted - 1)))?;
        needed.push(segment);
        next = base_of(number);
    }
    Some(apply(needed.into_iter().rev()))
}

/// With gaps between the segments, only the parts that are always replaced whole are sound, and they may be old.
pub(super) fn apply<'a>(segments: impl Iterator<Item = &'a Segment>) -> Contents {
    let mut contents = Contents::new();
    for segment in segments {
        let Segment::Changes(changes) = segment else { continue };
        for (key, change) in changes {
            match change {
                Some((offset, bytes)) => {
                    let value = contents.entry(key.clone()).or_default();
                    value.truncate(*offset as usize);
                    value.extend_from_slice(bytes);
                }
                None => _ = contents.remove(key),
            }
        }
    }
    contents
}

#[derive(Default)]
struct Entry {
    /// It is `None` once the key has been removed.
    bytes: Option<Vec<u8>>,
    /// The segments from the last checkpoint on in which it changed, each with the first offset that did.
    changes: Vec<(u64, usize)>,
}

#[derive(Default)]
pub(super) struct LogWriter {
    entries: BTreeMap<Key, Entry>,
    /// The number of the next segment.
    pub next: u64,
    pub has_changes: bool,
}

impl LogWriter {
    pub(super) fn get(&self, key: &Key) -> &[u8] {
        self.entries.get(key).and_then(|entry| entry.bytes.as_deref()).unwrap_or_default()
    }

    pub(super) fn keys_of(&self, room: &str) -> Vec<Key> {
        let own = self.entries.range((room.to_owned(), Part::Epoch)..).take_while(|((own, _), _)| own == room);
        own.filter(|(_, entry)| entry.bytes.is_some()).map(|(key, _)| key.clone()).collect()
    }

    pub(super) fn append(&mut self, key: Key, bytes: &[u8]) {
        let offset = self.get(&key).len();
        self.change(key, offset).get_or_insert_default().extend_from_slice(bytes);
    }

    pub(super) fn set(&mut self, key: Key, bytes: Option<Vec<u8>>) {
        *self.change(key, 0) = bytes;
    }

    /// Removes a key, and returns its bytes.
    pub(super) fn take(&mut self, key: Key) -> Vec<u8> {
        if self.get(&key).is_empty() { Vec::new() } else { self.change(key, 0).take().unwrap_or_default() }
    }

    /// Has the next segment hold all of a room.
    pub(super) fn resend(&mut self, room: &str) {
        self.keys_of(room).into_iter().for_each(|key| _ = self.change(key, 0));
    }

    /// Goes on in a new log, whose first segment is empty.
    pub(super) fn restart(&mut self) {
        (self.next, self.has_changes) = (1, true);
        self.entries.values_mut().for_each(|entry| entry.changes = vec![(1, 0)]);
    }

    fn change(&mut self, key: Key, offset: usize) -> &mut Option<Vec<u8>> {
        self.has_changes = true;
        let entry = self.entries.entry(key).or_default();
        match entry.changes.last_mut() {
            Some((segment, first)) if *segment == self.next => *first = offset.min(*first),
            _ => entry.changes.push((self.next, offset)),
        }
        &mut entry.bytes
    }

    /// Returns the next segment. It has the keys that `is_wanted` accepts, and any other must be resent later.
    pub(super) fn cut(&mut self, is_wanted: impl Fn(&Key) -> bool) -> Segment {
        let base = base_of(self.next);
        if base.is_none() {
            self.entries.values_mut().for_each(|entry| entry.changes.retain(|(segment, _)| *segment == self.next));
            self.entries.retain(|_, entry| entry.bytes.is_some() || !entry.changes.is_empty());
        }
        let changes = self.entries.iter().filter(|(key, _)| is_wanted(key)).filter_map(|(key, entry)| {
            let since =
                |base| entry.changes.iter().filter(|(segment, _)| *segment >= base).map(|(_, offset)| *offset).min();
            let offset = base.map_or(Some(0), since)?;
            Some((key.clone(), entry.bytes.as_ref().map(|bytes| (offset as u64, bytes[offset..].to_vec().into()))))
        });
        let segment = Segment::Changes(changes.collect());
        (self.next, self.has_changes) = (self.next + 1, false);
        segment
    }
}

#[test]
fn a_few_segments_give_the_contents_at_any_moment_though_any_one_is_damaged() {
    let (mut random, mut log) = (fastrand::Rng::with_seed(18), LogWriter::default());
    let (mut wanted, mut segments) = (Contents::new(), BTreeMap::from([(0, log.cut(|_| true))]));
    for number in 1..3 * SEGMENTS_PER_CHECKPOINT {
        let before = wanted.clone();
        for _ in 0..random.u8(..4) {
            let (key, bytes) = ((random.u8(..5).to_string(), Part::Journal), vec![random.u8(..); random.usize(1..4)]);
            match random.u8(..20) {
                0..3 => (log.set(key.clone(), None), _ = wanted.remove(&key)),
                3 => (log.set(key.clone(), Some(bytes.clone())), _ = wanted.insert(key, bytes)),
                _ => (log.append(key.clone(), &bytes), wanted.entry(key).or_default().extend(bytes)),
            };
        }
        segments.insert(number, log.cut(|_| true));
        segments.retain(|&old, _| is_kept(old, number));
        let needed = chain(number);
        assert!(apply(needed.iter().map(|at| &segments[at])) == wanted && needed.len() <= 8, "{number}");
        for damaged in needed {
            let segment = segments.remove(&damaged).unwrap();
            let left = if damaged == number { &before } else { &wanted };
            assert_eq!(assemble(&segments, number).as_ref(), Some(left), "{damaged} of {number}");
            segments.insert(damaged, segment);
        }
    }
}
