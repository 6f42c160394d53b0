//! A client's transport over QUIC: one two-way stream and datagrams, bare or in a WebTransport session.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

use bytes::Bytes;
use ledger_wire::{Close, CloseCode};
use quinn_proto::{ConnectionError, ConnectionStats};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::congestion::{PROBE_INTERVAL, send_window};
use super::webtransport::Session;
use crate::endpoint::{Connection, SendBatch, Stream};
use crate::metrics::TransportMetrics;
use crate::transport::{Completion, Datagrams, PathInfo, Traffic, Transport};

/// A connection that adds whatever traffic has not been sampled to the metrics when it is dropped.
pub(super) struct MeteredConnection {
    pub connection: Connection,
    counted: Traffic,
    metrics: Arc<TransportMetrics>,
}

impl MeteredConnection {
    pub(super) fn new(connection: Connection, metrics: Arc<TransportMetrics>) -> Self {
        Self { connection, counted: Traffic::default(), metrics }
    }

    /// Returns the traffic since the last sample, which the caller must count, and the round-trip time. It also fits
    /// the send window to the path.
    fn sample(&mut self) -> (Traffic, Duration) {
        let ConnectionStats { udp_tx, udp_rx, path, .. } = self.connection.with(|quic| quic.stats());
        let window = send_window(path.cwnd, udp_rx.datagrams == self.counted.received_packets);
        self.connection.with(|quic| quic.set_send_window(window));
        let total = Traffic {
            sent_bytes: udp_tx.bytes,
            received_bytes: udp_rx.bytes,
            sent_packets: udp_tx.datagrams,
            received_packets: udp_rx.datagrams,
            lost_packets: path.lost_packets,
        };
        (total - std::mem::replace(&mut self.counted, total), path.rtt)
    }
}

impl Drop for MeteredConnection {
    fn drop(&mut self) {
        let (traffic, _) = self.sample();
        self.metrics.count_traffic(traffic);
    }
}

pub(super) struct QuicTransport {
    stream: Stream,
    metered: MeteredConnection,
    session: Option<Box<Session>>,
    last_probe: Instant,
}

impl QuicTransport {
    pub(super) fn new(stream: Stream, metered: MeteredConnection, session: Option<Session>) -> Self {
        Self { stream, metered, session: session.map(Box::new), last_probe: Instant::now() }
    }

    fn poll<T>(
        &mut self,
        cx: &mut Context,
        attempt: impl FnOnce(Pin<&mut Stream>, &mut Context) -> Poll<io::Result<T>>,
    ) -> Poll<io::Result<T>> {
        let stream = Pin::new(&mut self.stream);
        match &mut self.session {
            Some(session) => session.poll_stream(cx, |cx| attempt(stream, cx)),
            None => attempt(stream, cx),
        }
    }

    fn datagram_prefix(&self) -> &[u8] {
        self.session.as_ref().map_or(&[], |session| &session.datagram_prefix)
    }
}

impl Transport for QuicTransport {
    fn poll_read(&mut self, cx: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        self.poll(cx, |stream, cx| stream.poll_read(cx, buffer))
    }

    fn poll_write(&mut self, cx: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll(cx, |stream, cx| stream.poll_queue(cx, bytes))
    }

    fn send_with(&mut self, batch: &mut SendBatch) {
        self.stream.connection.send_with(batch);
    }

    /// Sends a packet that the client must acknowledge, unless one went lately, so that QUIC learns what a cut has lost.
    /// A full stream has nothing new to send, and each packet from the client puts off the keep-alive.
    fn probe(&mut self) {
        if self.last_probe.elapsed() >= PROBE_INTERVAL {
            self.stream.connection.with(|quic| quic.ping());
            self.last_probe = Instant::now();
        }
    }

    fn datagrams(&mut self) -> Option<&mut dyn Datagrams> {
        Some(self)
    }

    fn poll_finish(&mut self, cx: &mut Context) -> Poll<io::Result<()>> {
        self.poll(cx, |stream, cx| stream.poll_shutdown(cx))
    }

    /// Closing a QUIC connection discards what has not arrived, so this waits for the client to close it first.
    fn drained(&self) -> Completion {
        let connection = self.stream.connection.clone();
        Box::pin(async move { connection.closed().await })
    }

    fn close(&self, close: &Close) -> Completion {
        let Some(session) = &self.session else {
            self.stream.connection.close(close.code.code(), &close.text);
            return Box::pin(async {});
        };
        session.close(close)
    }

    fn peer_left(&self) -> bool {
        let code = match (&self.session, self.stream.connection.close_reason()) {
            (Some(session), _) => session.peer_code().map(u64::from),
            (None, Some(ConnectionError::ApplicationClosed(close))) => Some(close.error_code.into_inner()),
            (None, _) => None,
        };
        code == Some(CloseCode::Left.code().into())
    }

    fn path(&self) -> Option<PathInfo> {
        Some(self.stream.connection.with(|quic| PathInfo { address: quic.remote_address(), round_trip: quic.rtt() }))
    }

    fn sample(&mut self) -> Option<(Traffic, Duration)> {
        Some(self.metered.sample())
    }
}

impl Datagrams for QuicTransport {
    fn send(&mut self, datagram: &[u8]) {
        let datagram = [self.datagram_prefix(), datagram].concat().into();
        // It fails if the client takes no datagrams, and the stream then serves alone.
        self.stream.connection.with(|quic| quic.datagrams().send(datagram, true).ok());
    }

    fn poll_receive(&mut self, cx: &mut Context) -> Poll<Bytes> {
        let datagram = ready!(self.stream.connection.poll_datagram(cx));
        let rest = datagram.strip_prefix(self.datagram_prefix());
        Poll::Ready(rest.map_or_else(Bytes::new, |rest| datagram.slice_ref(rest)))
    }

    fn peer_reads_in_order(&self) -> bool {
        self.session.is_some()
    }
}
