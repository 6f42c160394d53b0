//! Repeats a stream's last writes in datagrams while its link loses packets, so that a lost packet delays a client by a
//! step and not by a round trip.

use std::time::Duration;

use ledger_wire::put_datagram;
use tokio::time::Instant;

/// Repeating goes on for this long after the last loss.
const REPEAT_FOR: Duration = Duration::from_secs(30);
/// With one repeat, a link that loses 5% would still stall every seven seconds.
const REPEATS: usize = 2;
/// This fits a packet on any path.
const DATAGRAM_BYTES: usize = 1_100;
/// A larger write, such as a snapshot, is left to the stream.
const MAX_WRITE_BYTES: usize = 2 * DATAGRAM_BYTES;

#[derive(Default)]
pub(crate) struct Repeater {
    /// The length of the stream so far.
    written: u64,
    lossy: Option<Box<Lossy>>,
}

struct Lossy {
    until: Instant,
    /// The end of the stream, and the lengths of the writes that it is made of.
    recent: Vec<u8>,
    lengths: [usize; REPEATS],
}

impl Repeater {
    /// Takes the count of the packets that were lost since the last call.
    pub(crate) fn note_losses(&mut self, packets: u64, now: Instant) {
        if packets > 0 {
            let begin = || Box::new(Lossy { until: now, recent: Vec::new(), lengths: [0; REPEATS] });
            self.lossy.get_or_insert_with(begin).until = now + REPEAT_FOR;
        }
        self.lossy.take_if(|lossy| lossy.until <= now);
    }

    /// Whether a write has yet to be repeated.
    pub(crate) fn has_repeats(&self) -> bool {
        self.lossy.as_ref().is_some_and(|lossy| !lossy.recent.is_empty())
    }

    /// Takes a write, which may be empty, and returns the datagrams to send with it.
    ///
    /// A peer that can only read the stream in order needs this write in them too, since an earlier loss may still be
    /// holding the stream up. A stream that is full needs its bandwidth for itself.
    pub(crate) fn write(&mut self, bytes: &[u8], is_full: bool, peer_reads_in_order: bool) -> Vec<Vec<u8>> {
        self.written += bytes.len() as u64;
        let Some(Lossy { recent, lengths, .. }) = self.lossy.as_deref_mut() else { return Vec::new() };
        if is_full || bytes.len() > MAX_WRITE_BYTES {
            (*recent, *lengths) = Default::default();
            return Vec::new();
        }
        recent.extend_from_slice(bytes);
        let repeated = &recent[..recent.len() - if peer_reads_in_order { 0 } else { bytes.len() }];
        let offsets = (self.written - recent.len() as u64..).step_by(DATAGRAM_BYTES);
        let datagrams = repeated.chunks(DATAGRAM_BYTES).zip(offsets).map(|(part, offset)| {
            let mut datagram = Vec::new();
            put_datagram(&mut datagram, offset, part);
            datagram
        });
        let datagrams = datagrams.collect();
        recent.drain(..std::mem::replace(&mut lengths[0], bytes.len()));
        lengths.rotate_left(1);
        datagrams
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns a repeater that has written one byte and then lost a packet.
    fn lossy(now: Instant) -> Repeater {
        let mut repeater = Repeater::default();
        assert!(repeater.write(b"a", false, true).is_empty() && !repeater.has_repeats());
        repeater.note_losses(1, now);
        repeater
    }

    #[test]
    fn a_write_is_repeated_on_the_next_two_steps() {
        let sent = |in_order| {
            let mut repeater = lossy(Instant::now());
            let sent = [&b"bb"[..], b"c", b"", b""].map(|bytes| repeater.write(bytes, false, in_order).concat());
            assert!(!repeater.has_repeats());
            sent
        };
        assert_eq!(sent(false), [&b""[..], b"\x01bb", b"\x01bbc", b"\x03c"]);
        assert_eq!(sent(true), [&b"\x01bb"[..], b"\x01bbc", b"\x01bbc", b"\x03c"]);
    }

    #[test]
    fn nothing_is_repeated_of_a_snapshot_or_a_full_stream_or_once_the_losses_stop() {
        let now = Instant::now();
        let mut repeater = lossy(now);
        assert_eq!(repeater.write(&[0; MAX_WRITE_BYTES], false, true).len(), 2);
        assert!(repeater.write(&[0; MAX_WRITE_BYTES + 1], false, true).is_empty() && !repeater.has_repeats());
        assert!(repeater.write(b"b", true, true).is_empty() && !repeater.has_repeats());
        repeater.note_losses(0, now + REPEAT_FOR / 2);
        assert_eq!(repeater.write(b"c", false, true).len(), 1);
        repeater.note_losses(0, now + REPEAT_FOR);
        assert!(repeater.write(b"d", false, true).is_empty());
    }
}
