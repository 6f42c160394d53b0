//! One connection, as messages in each direction. Nothing here blocks, so a game's frame loop can drive it as well as a
//! task can.

use std::mem::MaybeUninit;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

use ledger_wire::{ClientMessage, Close, Splitter};
use quinn::Connection;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use crate::{Error, Stats};

const READ_BYTES: usize = 16 << 10;
/// How long a command goes unanswered before the client probes for its loss.
const PROBE_INTERVAL: Duration = Duration::from_millis(200);

trait Stream: AsyncRead + AsyncWrite + Send + Sync {}

impl<S: AsyncRead + AsyncWrite + Send + Sync> Stream for S {}

pub(crate) struct Transport {
    stream: Pin<Box<dyn Stream>>,
    quic: Option<Connection>,
    pub splitter: Splitter,
    /// Its size is bounded by how many commands may be unanswered.
    unsent: Vec<u8>,
    /// When the last message or probe was sent.
    last_sent: Instant,
}

impl Transport {
    pub(crate) fn over(stream: impl AsyncRead + AsyncWrite + Send + Sync + 'static) -> Self {
        let splitter = Splitter::for_server_messages();
        Self { stream: Box::pin(stream), quic: None, splitter, unsent: Vec::new(), last_sent: Instant::now() }
    }

    pub(crate) async fn open(connection: Connection) -> Result<Self, Error> {
        let (send, receive) = connection.open_bi().await.map_err(Error::from_quic)?;
        Ok(Self { quic: Some(connection), ..Self::over(tokio::io::join(receive, send)) })
    }

    pub(crate) fn queue(&mut self, message: &ClientMessage) -> Result<(), Error> {
        let start = self.unsent.len();
        message.encode(&mut self.unsent);
        if self.unsent.len() - start > message.max_bytes() {
            self.unsent.truncate(start);
            return Err(Error::TooLarge);
        }
        self.last_sent = Instant::now();
        Ok(())
    }

    /// Sends a packet that the server must acknowledge, unless one went lately. QUIC learns from the answer what was
    /// lost in a cut, and need not wait for its own probe, whose delay has doubled all through the cut.
    pub(crate) fn probe(&mut self, now: Instant) {
        if let Some(connection) = self.quic.as_ref().filter(|_| now >= self.last_sent + PROBE_INTERVAL) {
            // quinn offers no ping, but it announces a window that has grown. The stream's own window is what binds.
            connection.set_receive_window((u32::MAX - 1).into());
            connection.set_receive_window(u32::MAX.into());
            self.last_sent = now;
        }
    }

    /// Writes what the stream will take. A failure is left for the reader to find, after the server's last message.
    pub(crate) fn flush(&mut self, cx: &mut Context, stats: &mut Stats) {
        while !self.unsent.is_empty() {
            let Poll::Ready(Ok(written @ 1..)) = self.stream.as_mut().poll_write(cx, &self.unsent) else { return };
            self.unsent.drain(..written);
            stats.bytes_sent += written as u64;
        }
    }

    /// Reads more bytes into the splitter.
    pub(crate) fn poll_fill(&mut self, cx: &mut Context, stats: &mut Stats) -> Poll<Result<(), Error>> {
        let mut space = [MaybeUninit::uninit(); READ_BYTES];
        let mut buffer = ReadBuf::uninit(&mut space);
        let problem = match ready!(self.stream.as_mut().poll_read(cx, &mut buffer)) {
            Ok(()) if !buffer.filled().is_empty() => {
                stats.bytes_received += buffer.filled().len() as u64;
                self.splitter.push(buffer.filled());
                return Poll::Ready(Ok(()));
            }
            Ok(()) => "the stream ended".to_owned(),
            Err(error) => error.to_string(),
        };
        let reason = self.quic.as_ref().and_then(Connection::close_reason);
        Poll::Ready(Err(reason.map_or(Error::Lost(problem), Error::from_quic)))
    }

    pub(crate) fn add_quic_stats(&self, stats: &mut Stats) {
        if let Some(quic) = self.quic.as_ref().map(Connection::stats) {
            stats.round_trip = quic.path.rtt;
            stats.packets_received += quic.udp_rx.datagrams;
            stats.packet_bytes_received += quic.udp_rx.bytes;
        }
    }

    /// Returns the transport unless it is QUIC.
    pub(crate) fn into_plain(self) -> Option<Self> {
        self.quic.is_none().then_some(self)
    }

    pub(crate) fn close(&self, close: &Close) {
        if let Some(connection) = &self.quic {
            connection.close(close.code.code().into(), close.text.as_bytes());
        }
    }
}
