//! Reads a replay's stream as a client would.

use ledger_wire::{Replica, Splitter, Update};

use crate::Error;

struct Playback {
    splitter: Splitter,
    replica: Replica,
    /// What is left of the last message's updates.
    updates: std::vec::IntoIter<Update>,
}

impl Playback {
    fn new() -> Self {
        Self { splitter: Splitter::for_server_messages(), replica: Replica::new(), updates: Default::default() }
    }

    /// None once the chunks have run out.
    fn next_event(&mut self, mut chunks: impl Iterator<Item: AsRef<[u8]>>) -> Result<Option<Update>, Error> {
        let malformed = |_| Error::BadStream("a message is malformed");
        loop {
            if let Some(event) = self.updates.find(|update| matches!(update, Update::Event { .. })) {
                return Ok(Some(event));
            }
            if let Some(message) = self.splitter.next_message().map_err(malformed)? {
                let mut updates = Vec::new();
                self.replica.apply(message, &mut updates).map_err(malformed)?;
                self.updates = updates.into_iter();
            } else if let Some(chunk) = chunks.next() {
                self.splitter.push(chunk.as_ref());
            } else {
                return Ok(None);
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

pub fn check(mut chunks: impl Iterator<Item = Vec<u8>>) -> Result<(), Error> {
    let mut playback = Playback::new();
    while playback.next_event(&mut chunks)?.is_some() {}
    playback.check_end()
}

/// Compares by events and not by bytes, since a later build may add facts, or encode them otherwise.
pub struct Comparison<I> {
    chunks: I,
    recorded: Playback,
    rerun: Playback,
}

impl<I: Iterator<Item = Vec<u8>>> Comparison<I> {
    pub fn new(chunks: I) -> Self {
        Self { chunks, recorded: Playback::new(), rerun: Playback::new() }
    }

    /// Takes the next chunk of the stream as it is made again.
    pub fn compare(&mut self, chunk: &[u8]) -> Result<(), Error> {
        let mut chunk = std::iter::once(chunk);
        while let Some(event) = self.rerun.next_event(&mut chunk)? {
            self.expect(Some(event))?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<(), Error> {
        self.expect(None)
    }

    fn expect(&mut self, event: Option<Update>) -> Result<(), Error> {
        let recorded = self.recorded.next_event(&mut self.chunks)?;
        if recorded.is_none() {
            self.recorded.check_end()?;
        }
        if recorded == event { Ok(()) } else { Err(Error::BadStream("its events are not what the inputs give")) }
    }
}
