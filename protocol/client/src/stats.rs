//! A client's counters.

use std::time::Duration;

/// Totals since the client was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// The bytes of messages that were sent.
    pub bytes_sent: u64,
    /// The bytes of messages that were received.
    pub bytes_received: u64,
    /// Those of them that a datagram brought before the stream did.
    pub bytes_repaired: u64,
    /// The UDP datagrams that were received.
    pub packets_received: u64,
    /// The bytes of those datagrams, which include QUIC's overhead.
    pub packet_bytes_received: u64,
    /// The messages that were applied to the replica.
    pub frames: u64,
    /// The snapshots that came: one on joining, and one for each resync or reconnection.
    pub snapshots: u64,
    /// The commands that were sent.
    pub commands: u64,
    /// The verdicts that came.
    pub verdicts: u64,
    /// The hashes that were checked.
    pub hash_checks: u64,
    /// Hashes that did not match, even if a resync followed.
    pub desyncs: u64,
    /// Lost connections that were replaced.
    pub reconnects: u64,
    /// QUIC's present estimate of the round-trip time.
    pub round_trip: Duration,
}
