//! Counts a QUIC connection's traffic.

use std::sync::Arc;
use std::time::{Duration, Instant};

use quinn::{Connection, ConnectionStats};

use super::congestion::{PROBE_INTERVAL, RECEIVE_WINDOW_BYTES, send_window};
use crate::metrics::TransportMetrics;
use crate::transport::{Completion, PathInfo, Traffic};

/// A connection that adds whatever traffic has not been sampled to the metrics when it is dropped.
pub(super) struct MeteredConnection {
    pub connection: Connection,
    counted: Traffic,
    last_probe: Instant,
    metrics: Arc<TransportMetrics>,
}

impl MeteredConnection {
    pub(super) fn new(connection: Connection, metrics: Arc<TransportMetrics>) -> Self {
        Self { connection, counted: Traffic::default(), last_probe: Instant::now(), metrics }
    }

    /// Returns the traffic since the last sample, which the caller must count, and the round-trip time. It also fits
    /// the send window to the path.
    pub(super) fn sample(&mut self) -> (Traffic, Duration) {
        let ConnectionStats { udp_tx, udp_rx, path, .. } = self.connection.stats();
        self.connection.set_send_window(send_window(path.cwnd, udp_rx.datagrams == self.counted.received_packets));
        let total = Traffic {
            sent_bytes: udp_tx.bytes,
            received_bytes: udp_rx.bytes,
            sent_packets: udp_tx.datagrams,
            received_packets: udp_rx.datagrams,
            lost_packets: path.lost_packets,
        };
        (total - std::mem::replace(&mut self.counted, total), path.rtt)
    }

    /// Sends a packet that the client must acknowledge, unless one went lately, so that quinn learns what a cut has lost.
    /// A full stream has nothing new to send, and each packet from the client puts off the keep-alive.
    pub(super) fn probe(&mut self) {
        if self.last_probe.elapsed() >= PROBE_INTERVAL {
            // quinn offers no ping, but it announces a window that has grown.
            self.connection.set_receive_window((RECEIVE_WINDOW_BYTES - 1).into());
            self.connection.set_receive_window(RECEIVE_WINDOW_BYTES.into());
            self.last_probe = Instant::now();
        }
    }

    pub(super) fn path(&self) -> PathInfo {
        PathInfo { address: self.connection.remote_address(), round_trip: self.connection.rtt() }
    }

    /// Closing a QUIC connection discards what has not arrived, so this waits for the client to close it first.
    pub(super) fn drained(&self) -> Completion {
        let connection = self.connection.clone();
        Box::pin(async move { _ = connection.closed().await })
    }
}

impl Drop for MeteredConnection {
    fn drop(&mut self) {
        let (traffic, _) = self.sample();
        self.metrics.count_traffic(traffic);
    }
}
