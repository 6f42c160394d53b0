//! One client's byte stream, as messages each way. Only its farewell ever waits, so it cannot delay a room.

use std::mem::MaybeUninit;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use ledger_wire::limits::MAX_CLIENT_MESSAGE_BYTES;
use ledger_wire::{ClientMessage, Close, CloseCode, Splitter};
use quinn::{Connection, ConnectionError};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, ReadBuf};

use crate::Service;
use crate::gate::Pass;
use crate::metrics::Usage;
use crate::service::Admission;
use crate::webtransport::Session;

const READ_BYTES: usize = 4 << 10;
/// An empty backlog keeps no more than this, so that a snapshot's worth is given back.
const SPARE_BYTES: usize = 1 << 10;
/// How long a client has to take its last messages.
pub(crate) const FAREWELL_TIMEOUT: Duration = Duration::from_secs(2);

trait Stream: AsyncRead + AsyncWrite + Send {}

impl<S: AsyncRead + AsyncWrite + Send> Stream for S {}

/// A connection whose traffic is counted: when it is sampled, and what remains when it is dropped.
pub(crate) struct Metered {
    pub connection: Connection,
    counted: Usage,
    service: Service,
}

impl Metered {
    pub fn new(connection: Connection, service: Service) -> Self {
        Self { connection, counted: Usage::default(), service }
    }

    /// Its traffic since the last sample, which is the caller's to count, and its round trip.
    fn sample(&mut self) -> (Usage, Duration) {
        let stats = self.connection.stats();
        let total = Usage::from(&stats);
        (total - std::mem::replace(&mut self.counted, total), stats.path.rtt)
    }
}

impl Drop for Metered {
    fn drop(&mut self) {
        let (usage, _) = self.sample();
        self.service.counters().traffic.count(usage);
    }
}

/// What carries a stream, where that has a way of its own to say why it ends.
pub(crate) enum Carrier {
    Plain,
    Quic(Metered),
    WebTransport(Metered, Session),
}

impl Carrier {
    /// It takes a bounded time.
    pub async fn close(&self, close: &Close) {
        match self {
            Self::Plain => {}
            Self::Quic(metered) => metered.connection.close(close.code.code().into(), close.text.as_bytes()),
            Self::WebTransport(_, session) => session.close(close).await,
        }
    }

    fn connection(&self) -> Option<&Connection> {
        if let Self::Quic(metered) | Self::WebTransport(metered, _) = self { Some(&metered.connection) } else { None }
    }

    /// Closing discards what has not arrived, so the client is given the time to do it first.
    async fn closed(&self) {
        if let Some(connection) = self.connection() {
            connection.closed().await;
        }
    }

    fn was_left(&self) -> bool {
        if let Self::WebTransport(_, session) = self {
            return session.was_left();
        }
        let Some(connection) = self.connection() else { return false };
        let left = CloseCode::Left.code().into();
        matches!(connection.close_reason(), Some(ConnectionError::ApplicationClosed(it)) if it.error_code == left)
    }
}

/// Why a link is over.
#[derive(Clone, Debug)]
pub(crate) enum Ending {
    Closed(Close),
    /// Without a word from either side.
    Lost,
}

impl Ending {
    /// For metrics and logs.
    pub fn reason(&self) -> &'static str {
        match self {
            Self::Closed(close) => close.code.name(),
            Self::Lost => "Lost",
        }
    }
}

impl<C: Into<Close>> From<C> for Ending {
    fn from(close: C) -> Self {
        Self::Closed(close.into())
    }
}

pub(crate) struct Link {
    stream: Pin<Box<dyn Stream>>,
    carrier: Carrier,
    splitter: Splitter,
    /// Whole messages that the stream has yet to take.
    pub backlog: Vec<u8>,
    pub admission: Admission,
    /// What its token proved, until it is seated.
    pub pass: Option<Pass>,
}

impl Link {
    pub fn new(stream: impl AsyncRead + AsyncWrite + Send + 'static, carrier: Carrier, admission: Admission) -> Self {
        let splitter = Splitter::with_limit(admission.message_bytes.min(MAX_CLIENT_MESSAGE_BYTES));
        Self { stream: Box::pin(stream), carrier, splitter, backlog: Vec::new(), admission, pass: None }
    }

    /// None for a stream that QUIC does not carry.
    pub fn connection(&self) -> Option<&Connection> {
        self.carrier.connection()
    }

    /// See [`Metered::sample`]. It takes the connection's lock, so it is not for every step.
    pub fn sample(&mut self) -> Option<(Usage, Duration)> {
        let (Carrier::Quic(metered) | Carrier::WebTransport(metered, _)) = &mut self.carrier else { return None };
        Some(metered.sample())
    }

    pub fn poll_message(&mut self, cx: &mut Context) -> Poll<Result<ClientMessage, Ending>> {
        let mut space = [MaybeUninit::uninit(); READ_BYTES];
        loop {
            if let Some(message) = self.splitter.next_message()? {
                return Poll::Ready(Ok(ClientMessage::decode(message)?));
            }
            let mut read = ReadBuf::uninit(&mut space);
            match ready!(self.stream.as_mut().poll_read(cx, &mut read)) {
                Ok(()) if !read.filled().is_empty() => self.splitter.push(read.filled()),
                outcome => return Poll::Ready(Err(self.ending(outcome.is_ok()))),
            }
        }
    }

    /// Gives the stream what it will take of the backlog, at once so that it shares a packet. Tells how much.
    pub fn flush(&mut self, cx: &mut Context) -> Result<usize, Ending> {
        let mut sent = 0;
        while sent < self.backlog.len() {
            match self.stream.as_mut().poll_write(cx, &self.backlog[sent..]) {
                Poll::Ready(Ok(written @ 1..)) => sent += written,
                Poll::Ready(_) => return Err(self.ending(false)),
                Poll::Pending => break,
            }
        }
        self.backlog.drain(..sent);
        if self.backlog.is_empty() {
            self.backlog.shrink_to(SPARE_BYTES);
        }
        Ok(sent)
    }

    fn ending(&self, finished: bool) -> Ending {
        if finished || self.carrier.was_left() { CloseCode::Left.into() } else { Ending::Lost }
    }

    /// Sends the backlog and then the reason. A client that takes neither still gets the reason from its carrier.
    pub async fn farewell(mut self, close: Close) {
        close.encode(&mut self.backlog);
        let last_words = async {
            self.stream.write_all(&self.backlog).await?;
            self.stream.shutdown().await?;
            self.carrier.closed().await;
            std::io::Result::Ok(())
        };
        tokio::time::timeout(FAREWELL_TIMEOUT, last_words).await.ok();
        self.carrier.close(&close).await;
    }
}
