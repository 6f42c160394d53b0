//! Counts a QUIC connection's traffic.

use std::sync::Arc;
use std::time::Duration;

use quinn::{Connection, ConnectionStats};

use super::congestion::{MAX_SEND_WINDOW_BYTES, send_window};
use crate::metrics::TransportMetrics;
use crate::transport::{Completion, PathInfo, Traffic};

/// A connection that adds whatever traffic has not been sampled to the metrics when it is dropped.
pub(super) struct MeteredConnection {
    pub connection: Connection,
    counted: Traffic,
    send_window: u64,
    metrics: Arc<TransportMetrics>,
}

impl MeteredConnection {
    pub(super) fn new(connection: Connection, metrics: Arc<TransportMetrics>) -> Self {
        Self { connection, counted: Traffic::default(), send_window: MAX_SEND_WINDOW_BYTES, metrics }
    }

    /// Returns the traffic since the last sample, which the caller must count, and the round-trip time. It also fits
    /// the send window to the path.
    pub(super) fn sample(&mut self) -> (Traffic, Duration) {
        let ConnectionStats { udp_tx, udp_rx, path, .. } = self.connection.stats();
        self.send_window = send_window(path.cwnd, udp_rx.datagrams == self.counted.received_packets);
        self.connection.set_send_window(self.send_window);
        let total = Traffic {
            sent_bytes: udp_tx.bytes,
            received_bytes: udp_rx.bytes,
            sent_packets: udp_tx.datagrams,
            received_packets: udp_rx.datagrams,
            lost_packets: path.lost_packets,
        };
        (total - std::mem::replace(&mut self.counted, total), path.rtt)
    }

    /// quinn consults the congestion window only when something wakes it. A refused write does not, but a setting does.
    pub(super) fn probe(&self) {
        self.connection.set_send_window(self.send_window);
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
