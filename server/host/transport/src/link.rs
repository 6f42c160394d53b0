//! One client's connection, as messages in each direction. Only closing it ever waits, so it cannot delay a room.

use std::future::poll_fn;
use std::mem::MaybeUninit;
use std::net::IpAddr;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use ledger_wire::limits::{MAX_CLIENT_MESSAGE_BYTES, MAX_HELLO_BYTES};
use ledger_wire::{ClientMessage, Close, CloseCode, Splitter};
use tokio::io::ReadBuf;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::Instant;

use crate::addresses::AddressPermit;
use crate::endpoint::SendBatch;
use crate::repeater::Repeater;
use crate::transport::{PathInfo, Traffic, Transport};

const READ_BYTES: usize = 4 << 10;
/// An empty backlog keeps at most this capacity, so that the memory of a snapshot is freed.
const SPARE_BYTES: usize = 512;
/// How long a client has to read its last messages.
pub(crate) const CLOSE_TIMEOUT: Duration = Duration::from_secs(2);

/// Counts a connection against the server's limits until it is dropped.
pub(crate) struct ConnectionPermit {
    pub _total: OwnedSemaphorePermit,
    pub address: Option<AddressPermit>,
}

/// Why a link is over.
#[derive(Clone, Debug)]
pub enum Disconnect {
    Closed(Close),
    /// The connection ended without a reason from either side.
    Lost,
}

impl Disconnect {
    /// Returns the name that metrics and logs use.
    pub fn reason(&self) -> &'static str {
        match self {
            Self::Closed(close) => close.code.name(),
            Self::Lost => "Lost",
        }
    }
}

impl<C: Into<Close>> From<C> for Disconnect {
    fn from(close: C) -> Self {
        Self::Closed(close.into())
    }
}

/// A client's connection.
pub struct Link {
    transport: Box<dyn Transport>,
    splitter: Splitter,
    /// Whole messages that the transport has yet to take.
    pub backlog: Vec<u8>,
    blocked: Option<Blocked>,
    repeater: Repeater,
    permit: ConnectionPermit,
}

/// A time in which the transport has not taken the whole backlog.
#[derive(Clone, Copy)]
struct Blocked {
    since: Instant,
    last_progress: Instant,
}

impl Link {
    pub(crate) fn new(transport: Box<dyn Transport>, permit: ConnectionPermit, message_bytes: usize) -> Self {
        let splitter = Splitter::with_limit(message_bytes.min(MAX_HELLO_BYTES));
        Self { transport, splitter, backlog: Vec::new(), blocked: None, repeater: Repeater::default(), permit }
    }

    /// Describes the network path, if there is one.
    pub fn path(&self) -> Option<PathInfo> {
        self.transport.path()
    }

    /// Returns the IPv4 address or IPv6 network that the connection counts against.
    pub fn network(&self) -> Option<IpAddr> {
        self.permit.address.as_ref().map(|permit| permit.network)
    }

    /// Returns for how long the client's stream has been full, which is zero for a client that keeps up.
    pub fn lag(&self) -> Duration {
        self.blocked.map_or(Duration::ZERO, |blocked| blocked.since.elapsed())
    }

    /// Returns for how long the client's stream has been full and has taken nothing.
    pub fn stalled_for(&self) -> Duration {
        self.blocked.map_or(Duration::ZERO, |blocked| blocked.last_progress.elapsed())
    }

    /// Whether the next flush would repeat something, even with an empty backlog.
    pub fn has_repeats(&self) -> bool {
        self.repeater.has_repeats()
    }

    pub(crate) fn sample(&mut self) -> Option<(Traffic, Duration)> {
        self.transport.sample().inspect(|(traffic, _)| self.repeater.note_losses(traffic.lost_packets, Instant::now()))
    }

    /// Reads the client's next message.
    pub fn poll_message(&mut self, cx: &mut Context) -> Poll<Result<ClientMessage, Disconnect>> {
        let mut space = [MaybeUninit::uninit(); READ_BYTES];
        loop {
            if let Some(message) = self.splitter.next_message()? {
                let message = ClientMessage::decode(message)?;
                if let ClientMessage::Hello(_) = message {
                    self.splitter.lower_limit(MAX_CLIENT_MESSAGE_BYTES);
                }
                return Poll::Ready(Ok(message));
            }
            let mut read = ReadBuf::uninit(&mut space);
            match self.transport.poll_read(cx, &mut read) {
                Poll::Ready(Ok(())) if !read.filled().is_empty() => self.splitter.push(read.filled()),
                Poll::Ready(outcome) => return Poll::Ready(Err(self.disconnect_cause(outcome.is_ok()))),
                Poll::Pending => {
                    let Some(datagrams) = self.transport.datagrams() else { return Poll::Pending };
                    self.splitter.push_datagram(&ready!(datagrams.poll_receive(cx)));
                }
            }
        }
    }

    /// Writes as much of the backlog as the transport will take, in one go so that it shares a packet. Returns how many
    /// bytes it took.
    pub fn flush(&mut self, cx: &mut Context, batch: &mut SendBatch) -> Result<usize, Disconnect> {
        let mut sent = 0;
        while sent < self.backlog.len() {
            match self.transport.poll_write(cx, &self.backlog[sent..]) {
                Poll::Ready(Ok(written @ 1..)) => sent += written,
                Poll::Ready(_) => return Err(self.disconnect_cause(false)),
                Poll::Pending => break,
            }
        }
        if let Some(datagrams) = self.transport.datagrams() {
            let (is_full, in_order) = (sent < self.backlog.len(), datagrams.peer_reads_in_order());
            self.repeater.write(&self.backlog[..sent], is_full, in_order).iter().for_each(|it| datagrams.send(it));
        }
        self.backlog.drain(..sent);
        if self.backlog.is_empty() {
            self.backlog.shrink_to(SPARE_BYTES);
            self.blocked = None;
        } else if sent > 0 || self.blocked.is_none() {
            let now = Instant::now();
            self.blocked = Some(Blocked { since: self.blocked.map_or(now, |it| it.since), last_progress: now });
        } else {
            self.transport.probe();
        }
        self.transport.send_with(batch);
        Ok(sent)
    }

    fn disconnect_cause(&self, finished: bool) -> Disconnect {
        if finished || self.transport.peer_left() { CloseCode::Left.into() } else { Disconnect::Lost }
    }

    /// Sends the backlog and then the reason. A client that reads neither still gets the reason from its transport.
    pub(crate) async fn close_gracefully(mut self, close: Close) {
        close.encode(&mut self.backlog);
        let send_the_rest = async {
            poll_fn(|cx| match self.flush(cx, &mut SendBatch::default()) {
                Ok(_) if !self.backlog.is_empty() => Poll::Pending,
                flushed => Poll::Ready(flushed.ok()),
            })
            .await?;
            poll_fn(|cx| self.transport.poll_finish(cx)).await.ok()?;
            self.transport.drained().await;
            Some(())
        };
        tokio::time::timeout(CLOSE_TIMEOUT, send_the_rest).await.ok();
        self.transport.close(&close).await;
    }
}
