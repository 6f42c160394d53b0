//! Tells a message's events from its state, and counts both.

use std::hash::{DefaultHasher, Hasher};

use ledger_room::Outgoing;
use ledger_wire::frame::Tag;

#[derive(Default)]
pub struct Traffic {
    /// All that is not events: lengths, clocks, hashes and facts. Snapshots are in none of the counts.
    pub state_bytes: u64,
    pub event_bytes: u64,
    pub messages: u64,
    pub urgent: u64,
    digest: DefaultHasher,
}

impl Traffic {
    pub fn count(&mut self, message: &Outgoing) {
        self.digest.write(&message.pieces.concat());
        if !message.snapshot {
            let events: usize = records_of(message).into_iter().map(|piece| events_in(piece).len()).sum();
            self.state_bytes += (message.len() - events) as u64;
            self.event_bytes += events as u64;
            self.messages += 1;
            self.urgent += u64::from(message.urgent);
        }
    }

    /// Of every byte, to show that a change to the room left them as they were.
    pub fn digest(&self) -> u64 {
        self.digest.finish()
    }
}

/// A message's pieces, without the length in front of the first.
pub fn records_of<'a>(message: &Outgoing<'a>) -> [&'a [u8]; 4] {
    let mut pieces = message.pieces;
    take_varint(&mut pieces[0]);
    pieces
}

/// The whole records of events, amendments and verdicts.
pub fn events_in(mut records: &[u8]) -> Vec<u8> {
    let mut events = Vec::new();
    while !records.is_empty() {
        let from = records;
        let (tag, length) = (take_varint(&mut records), take_varint(&mut records));
        records = &records[length as usize..];
        if matches!(Tag::from_code(tag), Some(Tag::Events | Tag::Amends | Tag::Verdicts)) {
            events.extend_from_slice(&from[..from.len() - records.len()]);
        }
    }
    events
}

fn take_varint(bytes: &mut &[u8]) -> u64 {
    let (taken, rest) = bytes.split_at(bytes.iter().take_while(|&&byte| byte >= 0x80).count() + 1);
    *bytes = rest;
    taken.iter().rev().fold(0, |value, byte| value << 7 | u64::from(byte & 0x7f))
}

#[cfg(test)]
mod tests {
    use ledger_wire::frame;

    use super::*;

    #[test]
    fn only_events_and_verdicts_are_not_state() {
        let (mut own, mut shared) = (Vec::new(), Vec::new());
        frame::put_length(&mut own, 216);
        frame::put_clock(&mut own, 1, 1);
        frame::put_list(&mut own, Tag::Verdicts, &[1, 0]);
        frame::put_list(&mut shared, Tag::PublicFacts, &[Tag::Events as u8; 200]);
        frame::put_list(&mut shared, Tag::Events, &[7; 3]);
        let mut traffic = Traffic::default();
        for snapshot in [true, false] {
            traffic.count(&Outgoing { pieces: [&own, &shared, &[], &[]], urgent: true, snapshot });
        }
        assert_eq!((traffic.state_bytes, traffic.event_bytes, traffic.messages), (2 + 2 + 203, 4 + 5, 1));
    }
}
