//! Reads a replay's stream as a client would.

use ledger_wire::{Replica, Splitter, Update};

use crate::Error;

/// So that a splitter holds a message or so, and not a second copy of the stream.
const CHUNK_BYTES: usize = 64 << 10;

struct Playback<'a> {
    unread: &'a [u8],
    splitter: Splitter,
    replica: Replica,
    /// What is left of the last message's updates.
    updates: std::vec::IntoIter<Update>,
}

impl<'a> Playback<'a> {
    fn new(unread: &'a [u8]) -> Self {
        Self { unread, splitter: Splitter::for_server_messages(), replica: Replica::new(), updates: Default::default() }
    }

    /// None at the end of a sound stream.
    fn next_event(&mut self) -> Result<Option<Update>, Error> {
        let malformed = |_| Error::BadStream("a message is malformed");
        loop {
            if let Some(event) = self.updates.find(|update| matches!(update, Update::Event { .. })) {
                return Ok(Some(event));
            }
            if let Some(message) = self.splitter.next_message().map_err(malformed)? {
                let mut updates = Vec::new();
                self.replica.apply(message, &mut updates).map_err(malformed)?;
                self.updates = updates.into_iter();
            } else if self.unread.is_empty() {
                return self.check_end().map(|()| None);
            } else {
                let (chunk, rest) = self.unread.split_at(self.unread.len().min(CHUNK_BYTES));
                self.splitter.push(chunk);
                self.unread = rest;
            }
        }
    }

    fn check_end(&self) -> Result<(), Error> {
        if self.splitter.pending() > 0 || self.replica.welcome().is_none() || self.replica.hash_checks() == 0 {
            return Err(Error::BadStream("it is cut short"));
        }
        if self.replica.desyncs() > 0 { Err(Error::BadStream("a hash in it is wrong")) } else { Ok(()) }
    }
}

pub fn check(stream: &[u8]) -> Result<(), Error> {
    let mut playback = Playback::new(stream);
    while playback.next_event()?.is_some() {}
    Ok(())
}

/// By events and not by bytes, since a later build may add facts, or spell them otherwise, under the same rules.
pub fn compare(recorded: &[u8], rerun: &[u8]) -> Result<(), Error> {
    let (mut recorded, mut rerun) = (Playback::new(recorded), Playback::new(rerun));
    loop {
        match (recorded.next_event()?, rerun.next_event()?) {
            (None, None) => return Ok(()),
            (one, other) if one != other => return Err(Error::BadStream("its events are not what the inputs give")),
            _ => {}
        }
    }
}
