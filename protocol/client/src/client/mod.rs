//! A player's or a spectator's client: its replica, its updates and its commands.

mod connection;

use std::collections::VecDeque;
use std::future::poll_fn;
use std::task::{Context, Poll, Waker, ready};
use std::time::{Duration, Instant};

use ledger_wire::{ClientMessage, CloseCode, Hello, Intent, Replica, Update, Verdict, View};
use tokio::io::{AsyncRead, AsyncWrite};

use self::connection::{Outage, Phase};
use crate::frame_clock::FrameClock;
use crate::transport::Transport;
use crate::transport_factory::{RECONNECT_FOR, TransportFactory};
use crate::{Error, Stats};

/// How many commands may await their verdicts. It is as many as a server remembers for a seat.
pub const MAX_UNANSWERED: usize = 64;
/// How many untaken updates [`Client::ask`] lets gather.
pub const MAX_QUEUED_UPDATES: usize = 1 << 16;

/// A player or a spectator. Its replica changes only within its own `&mut` methods, so reading takes no lock.
///
/// Every async method may be cancelled, as in `select!`, and loses no update.
pub struct Client {
    phase: Phase,
    /// This is `None` for a client that has a single stream, and so cannot reconnect.
    factory: Option<TransportFactory>,
    reconnect_for: Duration,
    outage: Option<Outage>,
    /// The hello that the next connection will send.
    hello: Hello,
    replica: Replica,
    clock: FrameClock,
    updates: VecDeque<Update>,
    /// The updates of one message. The buffer is reused.
    fresh: Vec<Update>,
    last_number: u64,
    unanswered: VecDeque<(u64, Intent)>,
    awaits_snapshot: bool,
    stats: Stats,
}

/// The state of a client's connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// The first connection is being made.
    Connecting,
    /// The replica follows the room, and commands can be sent.
    Live,
    /// The connection was lost, and another is being made. The replica stands as it was.
    Reconnecting,
    /// The client has ended for good. Once the last updates are taken, every call returns the reason.
    Ended,
}

impl Client {
    pub(crate) fn connecting(factory: TransportFactory, hello: Hello) -> Self {
        let first = Self::new(Phase::Connecting(factory.open()), hello);
        Self { factory: Some(factory), ..first }
    }

    /// Works as [`Client::over`] does, but calls `open` for its first stream and for each that replaces a lost one.
    pub fn over_streams<F, S>(open: impl Fn() -> F + Send + Sync + 'static, hello: Hello) -> Self
    where
        F: Future<Output = std::io::Result<S>> + Send + 'static,
        S: AsyncRead + AsyncWrite + Send + Sync + 'static,
    {
        let open_transport = move || {
            let opening = open();
            async move { opening.await.map(Transport::over).map_err(|error| Error::Unreachable(error.to_string())) }
        };
        Self::connecting(TransportFactory::new(open_transport), hello)
    }

    /// Makes a client on any reliable, unbuffered byte stream, such as one in memory. It cannot reconnect.
    pub fn over(stream: impl AsyncRead + AsyncWrite + Send + Sync + 'static, hello: Hello) -> Self {
        Self::new(Phase::send_hello(Transport::over(stream), &hello), hello)
    }

    fn new(phase: Phase, hello: Hello) -> Self {
        Self {
            phase,
            factory: None,
            reconnect_for: RECONNECT_FOR,
            outage: None,
            hello,
            replica: Replica::new(),
            clock: FrameClock::default(),
            updates: VecDeque::new(),
            fresh: Vec::new(),
            last_number: 0,
            unanswered: VecDeque::new(),
            awaits_snapshot: false,
            stats: Stats::default(),
        }
    }

    /// Waits until the client is [`Status::Live`].
    pub async fn ready(&mut self) -> Result<(), Error> {
        while self.status() != Status::Live {
            poll_fn(|cx| self.poll_frame(cx)).await?;
        }
        Ok(())
    }

    /// Waits for the next event, verdict or notice.
    pub async fn next(&mut self) -> Result<Update, Error> {
        poll_fn(|cx| self.poll_next(cx)).await
    }

    /// Returns the next update, if one has come. It never waits, so call it once a frame until it returns `None`.
    pub fn try_next(&mut self) -> Result<Option<Update>, Error> {
        match self.poll_next(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(update) => update.map(Some),
            Poll::Pending => Ok(None),
        }
    }

    /// Polls for the next update, for use in a hand-written future or stream.
    pub fn poll_next(&mut self, cx: &mut Context) -> Poll<Result<Update, Error>> {
        loop {
            if let Some(update) = self.updates.pop_front() {
                return Poll::Ready(Ok(update));
            }
            ready!(self.poll_frame(cx))?;
        }
    }

    /// Takes all untaken updates, or else waits for one frame and takes its own. A frame may change only state.
    pub async fn next_frame(&mut self) -> Result<Vec<Update>, Error> {
        if self.updates.is_empty() {
            poll_fn(|cx| self.poll_frame(cx)).await?;
        }
        Ok(self.updates.drain(..).collect())
    }

    /// Sends an intent without waiting, and returns the number that its [`Update::Verdict`] will bear.
    pub fn send(&mut self, intent: Intent) -> Result<u64, Error> {
        if self.status() == Status::Live && self.unanswered.len() >= MAX_UNANSWERED {
            return Err(Error::Backlog);
        }
        let number = self.last_number.wrapping_add(1);
        self.write(&ClientMessage::Command { number, intent: intent.clone() })?;
        self.last_number = number;
        self.unanswered.push_back((number, intent));
        self.stats.commands += 1;
        Ok(number)
    }

    /// Sends an intent and waits for its verdict. The other updates that come meanwhile stay to be taken.
    pub async fn ask(&mut self, intent: Intent) -> Result<Verdict, Error> {
        self.check_backlog()?;
        let asked = self.send(intent)?;
        loop {
            let seen = self.updates.len();
            poll_fn(|cx| self.poll_frame(cx)).await?;
            for at in seen..self.updates.len() {
                if let Update::Verdict { number, verdict } = self.updates[at]
                    && number == asked
                {
                    self.updates.remove(at);
                    return Ok(verdict);
                }
            }
            self.check_backlog()?;
        }
    }

    /// Gives up the seat, and waits until the server has let go or the connection is lost.
    pub async fn leave(&mut self) {
        self.reconnect_for = Duration::ZERO;
        match self.write(&ClientMessage::Leave) {
            Ok(()) => while self.next_frame().await.is_ok() {},
            Err(Error::Connecting) => self.end(Error::Closed(CloseCode::Left.into())),
            Err(_) => {}
        }
    }

    /// Returns the room now: the last frame, with pools, casts and movement extrapolated to this instant.
    pub fn view(&self) -> View<'_> {
        self.replica.after(self.clock.elapsed(Instant::now()))
    }

    /// Returns the room as of the last frame, with the catalog's summary and the welcome.
    pub fn replica(&self) -> &Replica {
        &self.replica
    }

    /// Returns the state of the connection.
    pub fn status(&self) -> Status {
        match self.phase {
            _ if self.outage.is_some() => Status::Reconnecting,
            Phase::Connecting(_) | Phase::Connected { welcomed: false, .. } => Status::Connecting,
            Phase::Connected { .. } => Status::Live,
            Phase::Ended(_) => Status::Ended,
        }
    }

    /// Returns how many commands await their verdicts.
    pub fn unanswered(&self) -> usize {
        self.unanswered.len()
    }

    /// Returns the client's counters.
    pub fn stats(&self) -> Stats {
        let mut stats =
            Stats { hash_checks: self.replica.hash_checks(), desyncs: self.replica.desyncs(), ..self.stats };
        if let Phase::Connected { transport, .. } = &self.phase {
            transport.add_quic_stats(&mut stats);
        }
        stats
    }

    fn check_backlog(&self) -> Result<(), Error> {
        if self.updates.len() < MAX_QUEUED_UPDATES { Ok(()) } else { Err(Error::Backlog) }
    }

    fn write(&mut self, message: &ClientMessage) -> Result<(), Error> {
        match &mut self.phase {
            Phase::Connected { transport, welcomed: true } => {
                transport.queue(message)?;
                transport.flush(&mut Context::from_waker(Waker::noop()), &mut self.stats);
                Ok(())
            }
            Phase::Ended(error) => Err(error.clone()),
            _ => Err(Error::Connecting),
        }
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Client").field("room", &self.hello.room).field("status", &self.status()).finish_non_exhaustive()
    }
}
