//! A QUIC connection's stream, and the datagrams that repeat parts of it while the link loses packets.

use std::io;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

use bytes::Bytes;
use ledger_wire::{Close, put_datagram};
use quinn::{Connection, ConnectionError, RecvStream, SendStream};
use tokio::io::AsyncWrite;
use tokio::runtime::Handle;

use crate::{Core, Error, Stats};

/// How long a command goes unanswered before the client probes for its loss.
const PROBE_INTERVAL: Duration = Duration::from_millis(200);
/// Repeating goes on for this long after the last sign of loss.
const REPEAT_FOR: Duration = Duration::from_secs(30);
/// Each write is sent in this many datagrams, this far apart. The first shares the write's packet, and gets past a gap
/// that an earlier loss has left in the stream.
const REPEATS: (usize, Duration) = (3, Duration::from_millis(12));
/// A larger write is left to the stream.
const MAX_REPEATED_BYTES: usize = 256;

type Reading = Pin<Box<dyn Future<Output = Result<Bytes, ConnectionError>> + Send + Sync>>;

pub(crate) struct Quic {
    connection: Connection,
    send: SendStream,
    receive: RecvStream,
    reading: Reading,
    runtime: Handle,
    written: u64,
    lost_packets: u64,
    last_loss: Option<Instant>,
    /// When the last message or probe was sent.
    last_sent: Instant,
}

fn read_datagram(connection: Connection) -> Reading {
    Box::pin(async move { connection.read_datagram().await })
}

impl Quic {
    pub(crate) async fn open(connection: Connection) -> Result<Self, Error> {
        let (send, receive) = connection.open_bi().await.map_err(Error::from_quic)?;
        let (reading, runtime, last_sent) = (read_datagram(connection.clone()), Handle::current(), Instant::now());
        Ok(Self {
            connection,
            send,
            receive,
            reading,
            runtime,
            written: 0,
            lost_packets: 0,
            last_loss: None,
            last_sent,
        })
    }

    pub(super) fn poll_write(&mut self, cx: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let written = ready!(AsyncWrite::poll_write(Pin::new(&mut self.send), cx, bytes))?;
        if written <= MAX_REPEATED_BYTES && self.is_lossy() {
            self.repeat(&bytes[..written]);
        }
        (self.written, self.last_sent) = (self.written + written as u64, Instant::now());
        Poll::Ready(Ok(written))
    }

    fn is_lossy(&mut self) -> bool {
        let lost = self.connection.stats().path.lost_packets;
        if lost > std::mem::replace(&mut self.lost_packets, lost) {
            self.last_loss = Some(Instant::now());
        }
        // A server that offers only tiny datagrams does not read them.
        self.last_loss.is_some_and(|loss| loss.elapsed() < REPEAT_FOR)
            && self.connection.max_datagram_size() > Some(MAX_REPEATED_BYTES)
    }

    fn repeat(&self, bytes: &[u8]) {
        let mut datagram = Vec::new();
        put_datagram(&mut datagram, self.written, bytes);
        let (datagram, connection, (copies, interval)) = (Bytes::from(datagram), self.connection.clone(), REPEATS);
        connection.send_datagram(datagram.clone()).ok();
        self.runtime.spawn(async move {
            for _ in 1..copies {
                tokio::time::sleep(interval).await;
                connection.send_datagram(datagram.clone()).ok();
            }
        });
    }

    /// The stream is read out of order, so that a datagram need only fill a gap and not also carry what follows it.
    pub(super) fn poll_receive(&mut self, cx: &mut Context, core: &mut Core) -> Poll<Result<(), Error>> {
        let problem = match pin!(self.receive.read_chunk(usize::MAX, false)).poll(cx) {
            Poll::Ready(Ok(Some(chunk))) => return Poll::Ready(core.receive_at(chunk.offset, &chunk.bytes)),
            Poll::Ready(Ok(None)) => "the stream ended".to_owned(),
            Poll::Ready(Err(error)) => error.to_string(),
            Poll::Pending => {
                let datagram = ready!(self.reading.as_mut().poll(cx));
                (self.reading, self.last_loss) = (read_datagram(self.connection.clone()), Some(Instant::now()));
                // If the connection has ended, the stream says so after its last bytes.
                core.receive_datagram(&datagram.unwrap_or_default());
                return Poll::Ready(Ok(()));
            }
        };
        Poll::Ready(Err(self.connection.close_reason().map_or(Error::Lost(problem), Error::from_quic)))
    }

    /// Sends a packet that the server must acknowledge, unless one went lately. QUIC learns from the answer what was
    /// lost in a cut, and need not wait for its own probe, whose delay has doubled all through the cut.
    pub(crate) fn probe(&mut self) {
        if self.last_sent.elapsed() >= PROBE_INTERVAL {
            // quinn offers no ping, but it announces a window that has grown. The stream's own window is what binds.
            self.connection.set_receive_window((u32::MAX - 1).into());
            self.connection.set_receive_window(u32::MAX.into());
            self.last_sent = Instant::now();
        }
    }

    pub(crate) fn add_stats(&self, stats: &mut Stats) {
        let quic = self.connection.stats();
        stats.round_trip = quic.path.rtt;
        stats.packets_received += quic.udp_rx.datagrams;
        stats.packet_bytes_received += quic.udp_rx.bytes;
    }

    pub(crate) fn close(&self, close: &Close) {
        self.connection.close(close.code.code().into(), close.text.as_bytes());
    }
}
