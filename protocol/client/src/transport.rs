//! One connection, as messages in each direction. Nothing here blocks, so a game's frame loop can drive it as well as a
//! task can.

use std::mem::MaybeUninit;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use ledger_wire::limits::MAX_CLIENT_MESSAGE_BYTES;
use ledger_wire::{ClientMessage, Close, Splitter};
use quinn::Connection;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use crate::{Error, Stats};

const READ_BYTES: usize = 16 << 10;

trait Stream: AsyncRead + AsyncWrite + Send + Sync {}

impl<S: AsyncRead + AsyncWrite + Send + Sync> Stream for S {}

pub(crate) struct Transport {
    stream: Pin<Box<dyn Stream>>,
    quic: Option<Connection>,
    pub splitter: Splitter,
    /// Its size is bounded by how many commands may be unanswered.
    unsent: Vec<u8>,
}

impl Transport {
    pub(crate) fn over(stream: impl AsyncRead + AsyncWrite + Send + Sync + 'static) -> Self {
        Self { stream: Box::pin(stream), quic: None, splitter: Splitter::for_server_messages(), unsent: Vec::new() }
    }

    pub(crate) async fn open(connection: Connection) -> Result<Self, Error> {
        let (send, receive) = connection.open_bi().await.map_err(Error::from_quic)?;
        Ok(Self { quic: Some(connection), ..Self::over(tokio::io::join(receive, send)) })
    }

    pub(crate) fn queue(&mut self, message: &ClientMessage) -> Result<(), Error> {
        let start = self.unsent.len();
        message.encode(&mut self.unsent);
        if self.unsent.len() - start > MAX_CLIENT_MESSAGE_BYTES {
            self.unsent.truncate(start);
            return Err(Error::TooLarge);
        }
        Ok(())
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
