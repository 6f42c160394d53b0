//! The interface between a link and whatever carries its bytes.

use std::io;
use std::net::SocketAddr;
use std::ops::{AddAssign, Sub};
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use ledger_wire::Close;
use tokio::io::ReadBuf;

use crate::endpoint::SendBatch;

/// A future that does not borrow its transport.
pub type Completion = Pin<Box<dyn Future<Output = ()> + Send>>;

/// One client's reliable, ordered byte stream, and the connection that carries it. Dropping it ends the connection.
///
/// A room calls these methods during its step, so none may block.
pub trait Transport: Send {
    /// Reads what has arrived. Reading nothing means that the client has finished its stream.
    fn poll_read(&mut self, cx: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>>;

    /// Takes as many of the bytes as it has room for.
    fn poll_write(&mut self, cx: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>>;

    /// Sends what has been written, along with the rest of the batch. One that sends as it is written to does nothing.
    fn send_with(&mut self, _batch: &mut SendBatch) {}

    /// Lets a transport that is taking no bytes send a probe, if one is due.
    fn probe(&mut self) {}

    /// Returns the connection's datagrams, if it has any.
    fn datagrams(&mut self) -> Option<&mut dyn Datagrams> {
        None
    }

    /// Ends the outgoing stream after the bytes already written.
    fn poll_finish(&mut self, cx: &mut Context) -> Poll<io::Result<()>>;

    /// Completes once [`Self::close`] could no longer discard bytes that are still on their way to the client.
    fn drained(&self) -> Completion;

    /// Closes the connection with a reason, if the protocol can carry one. It completes in a bounded time.
    fn close(&self, close: &Close) -> Completion;

    /// After a read or a write has failed, tells whether the client closed the connection in order to leave.
    fn peer_left(&self) -> bool;

    /// Describes the network path, if there is one.
    fn path(&self) -> Option<PathInfo>;

    /// Returns the traffic since the last sample and the round-trip time. It may take a lock, so it is called rarely.
    fn sample(&mut self) -> Option<(Traffic, Duration)>;
}

/// Small messages beside a stream, which may be lost or come in any order.
pub trait Datagrams {
    fn send(&mut self, datagram: &[u8]);

    fn poll_receive(&mut self, cx: &mut Context) -> Poll<Bytes>;

    /// Whether a gap in the stream hides from the client what follows it, as it does in a browser.
    fn peer_reads_in_order(&self) -> bool;
}

/// The network path to a client.
#[derive(Clone, Copy, Debug)]
pub struct PathInfo {
    pub address: SocketAddr,
    pub round_trip: Duration,
}

/// An amount of UDP traffic.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traffic {
    pub sent_bytes: u64,
    pub received_bytes: u64,
    pub sent_packets: u64,
    pub received_packets: u64,
    pub lost_packets: u64,
}

impl Traffic {
    fn combine(self, other: Self, operation: fn(u64, u64) -> u64) -> Self {
        Self {
            sent_bytes: operation(self.sent_bytes, other.sent_bytes),
            received_bytes: operation(self.received_bytes, other.received_bytes),
            sent_packets: operation(self.sent_packets, other.sent_packets),
            received_packets: operation(self.received_packets, other.received_packets),
            lost_packets: operation(self.lost_packets, other.lost_packets),
        }
    }
}

impl Sub for Traffic {
    type Output = Self;

    fn sub(self, earlier: Self) -> Self {
        self.combine(earlier, u64::saturating_sub)
    }
}

impl AddAssign for Traffic {
    fn add_assign(&mut self, more: Self) {
        *self = self.combine(more, u64::saturating_add);
    }
}
