//! A place in a room: its replica, its updates and its commands.

mod connection;

use std::collections::VecDeque;
use std::future::poll_fn;
use std::task::{Context, Poll, Waker, ready};
use std::time::{Duration, Instant};

use ledger_wire::{ClientMessage, CloseCode, Hello, Intent, Replica, Update, Verdict, View};
use tokio::io::{AsyncRead, AsyncWrite};

use self::connection::{Outage, Phase};
use crate::Error;
use crate::dialler::{Dialler, RECONNECT_FOR};
use crate::frame_clock::FrameClock;
use crate::link::Link;

/// How many commands may await their verdicts. It is as many as a server remembers for a seat.
pub const MAX_UNANSWERED: usize = 64;
/// How many untaken updates [`Client::ask`] lets gather.
pub const MAX_QUEUED_UPDATES: usize = 1 << 16;

/// A player or a spectator. Its replica changes only within its own `&mut` methods, so reading takes no lock.
///
/// Every async method may be cancelled, as in `select!`, and loses no update.
pub struct Client {
    phase: Phase,
    /// None where there is only the one stream.
    dialler: Option<Dialler>,
    reconnect_for: Duration,
    outage: Option<Outage>,
    /// What the next connection will say.
    hello: Hello,
    replica: Replica,
    clock: FrameClock,
    updates: VecDeque<Update>,
    /// One message's updates, kept for its capacity.
    fresh: Vec<Update>,
    last_number: u64,
    unanswered: VecDeque<(u64, Intent)>,
    awaits_snapshot: bool,
    stats: Stats,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    Connecting,
    /// The replica follows the room, and commands can be sent.
    Live,
    /// The connection was lost, and another is being made. The replica stands as it was.
    Reconnecting,
    /// For good. Once the last updates are taken, every call gives the reason.
    Ended,
}

/// Totals since the client was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Of messages.
    pub bytes_sent: u64,
    /// Of messages.
    pub bytes_received: u64,
    pub packets_received: u64,
    /// Of UDP payloads, so with QUIC's own bytes.
    pub packet_bytes_received: u64,
    pub frames: u64,
    /// One on joining, and one for each resync or reconnection.
    pub snapshots: u64,
    pub commands: u64,
    pub verdicts: u64,
    pub hash_checks: u64,
    /// Hashes that did not match, even if a resync followed.
    pub desyncs: u64,
    /// Lost connections that were replaced.
    pub reconnects: u64,
    /// QUIC's present estimate.
    pub round_trip: Duration,
}

impl Client {
    pub(crate) fn dialling(dialler: Dialler, hello: Hello) -> Self {
        let first = Self::new(Phase::Dialling(dialler.dial()), hello);
        Self { dialler: Some(dialler), ..first }
    }

    /// As [`Client::over`], but it calls `open` for its first stream and for each that replaces a lost one.
    pub fn over_streams<F, S>(open: impl Fn() -> F + Send + Sync + 'static, hello: Hello) -> Self
    where
        F: Future<Output = std::io::Result<S>> + Send + 'static,
        S: AsyncRead + AsyncWrite + Send + Sync + 'static,
    {
        let dial = move || {
            let opening = open();
            async move { opening.await.map(Link::over).map_err(|error| Error::Unreachable(error.to_string())) }
        };
        Self::dialling(Dialler::new(dial), hello)
    }

    /// A client on any reliable, unbuffered byte stream in place of QUIC, such as one in memory. It cannot reconnect.
    pub fn over(stream: impl AsyncRead + AsyncWrite + Send + Sync + 'static, hello: Hello) -> Self {
        Self::new(Phase::greet(Link::over(stream), &hello), hello)
    }

    fn new(phase: Phase, hello: Hello) -> Self {
        Self {
            phase,
            dialler: None,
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

    /// The next update that has come, if any. It never waits: call it until None once a frame.
    pub fn try_next(&mut self) -> Result<Option<Update>, Error> {
        match self.poll_next(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(update) => update.map(Some),
            Poll::Pending => Ok(None),
        }
    }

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

    /// Sends an intent without waiting, and tells the number that its one [`Update::Verdict`] will bear.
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

    /// The room now: the last frame, with pools, casts and movement carried forward to this instant.
    pub fn view(&self) -> View<'_> {
        self.replica.after(self.clock.elapsed(Instant::now()))
    }

    /// The room as of the last frame, with the catalog's summary and the welcome.
    pub fn replica(&self) -> &Replica {
        &self.replica
    }

    pub fn status(&self) -> Status {
        match self.phase {
            _ if self.outage.is_some() => Status::Reconnecting,
            Phase::Dialling(_) | Phase::Linked { welcomed: false, .. } => Status::Connecting,
            Phase::Linked { .. } => Status::Live,
            Phase::Ended(_) => Status::Ended,
        }
    }

    /// How many commands await their verdicts.
    pub fn unanswered(&self) -> usize {
        self.unanswered.len()
    }

    pub fn stats(&self) -> Stats {
        let mut stats =
            Stats { hash_checks: self.replica.hash_checks(), desyncs: self.replica.desyncs(), ..self.stats };
        if let Phase::Linked { link, .. } = &self.phase {
            link.measure(&mut stats);
        }
        stats
    }

    fn check_backlog(&self) -> Result<(), Error> {
        if self.updates.len() < MAX_QUEUED_UPDATES { Ok(()) } else { Err(Error::Backlog) }
    }

    fn write(&mut self, message: &ClientMessage) -> Result<(), Error> {
        match &mut self.phase {
            Phase::Linked { link, welcomed: true } => {
                link.queue(message)?;
                link.flush(&mut Context::from_waker(Waker::noop()), &mut self.stats);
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
