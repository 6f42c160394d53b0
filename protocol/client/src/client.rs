//! Drives a [`Core`] over connections that are opened in the background.

use std::future::poll_fn;
use std::task::{Context, Poll, Waker, ready};
use std::time::{Duration, Instant};

use ledger_wire::{Hello, Intent, Replica, Update, Verdict, View};
use tokio::io::{AsyncRead, AsyncWrite};

use crate::dialer::{Attempt, Dialer, Opened, Task};
use crate::transport::Transport;
use crate::{Action, Core, Error, Prediction, Stats, Status};

/// How many untaken updates [`Client::ask`] lets gather.
pub const MAX_QUEUED_UPDATES: usize = 1 << 16;

/// A player or a spectator. Its replica changes only within its own `&mut` methods, so reading takes no lock.
///
/// Every async method may be cancelled, as in `select!`, and loses no update.
pub struct Client {
    core: Core,
    link: Link,
    /// This is `None` for a client that has a single stream, and so cannot reconnect.
    dialer: Option<Dialer>,
    /// It fires at the core's deadline.
    timer: Option<Task<()>>,
    /// A stream that is not QUIC is kept until it has been replaced, because the server would take its end for leaving.
    abandoned: Option<Transport>,
}

enum Link {
    Opening(Task<Opened>),
    Open(Transport),
    Closed,
}

/// This follows tokio's clock, which a test may pause.
fn now() -> Instant {
    tokio::time::Instant::now().into_std()
}

impl Client {
    pub(crate) fn connecting(dialer: Dialer, hello: Hello) -> Self {
        let link = Link::Opening(dialer.open());
        Self { core: Core::new(hello, now()), link, dialer: Some(dialer), timer: None, abandoned: None }
    }

    /// Works as [`Client::over`] does, but calls `open` for its first stream and for each that replaces a lost one.
    pub fn over_streams<F, S>(open: impl Fn() -> F + Send + Sync + 'static, hello: Hello) -> Self
    where
        F: Future<Output = std::io::Result<S>> + Send + 'static,
        S: AsyncRead + AsyncWrite + Send + Sync + 'static,
    {
        let prepare = move |_| {
            let (opening, unreachable) = (open(), |error: std::io::Error| Error::Unreachable(error.to_string()));
            std::future::ready(Ok(Attempt::new(
                async move { opening.await.map(Transport::over).map_err(unreachable) },
                None,
            )))
        };
        Self::connecting(Dialer::new(prepare), hello)
    }

    /// Makes a client on any reliable, unbuffered byte stream, such as one in memory. It cannot reconnect.
    pub fn over(stream: impl AsyncRead + AsyncWrite + Send + Sync + 'static, hello: Hello) -> Self {
        let mut core = Core::new(hello, now());
        core.reconnect_for(Duration::ZERO);
        core.connected(now());
        Self { core, link: Link::Open(Transport::over(stream)), dialer: None, timer: None, abandoned: None }
    }

    /// Sets how long to keep trying after a loss. The default is a minute, and zero turns reconnection off.
    pub fn reconnect_for(&mut self, limit: Duration) {
        self.core.reconnect_for(if self.dialer.is_some() { limit } else { Duration::ZERO });
    }

    /// Sets the token for later connections. A reconnection needs one that has not expired.
    pub fn set_token(&mut self, token: impl Into<String>) {
        self.core.set_token(token);
    }

    /// Sets how much is predicted. The default is [`Prediction::State`].
    pub fn set_prediction(&mut self, prediction: Prediction) {
        self.core.set_prediction(prediction);
    }

    /// Loses the connection on purpose, with whatever was on its way, and keeps the seat. Does nothing unless live.
    pub fn drop_connection(&mut self) {
        self.core.drop_connection(now());
        self.carry_out(&mut Context::from_waker(Waker::noop()));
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
            if let Some(update) = self.core.next_update(now()) {
                return Poll::Ready(Ok(update));
            }
            // Ending may give last updates.
            if let Err(error) = ready!(self.poll_frame(cx)) {
                return Poll::Ready(self.core.updates.pop_front().ok_or(error));
            }
        }
    }

    /// Takes all untaken updates, or else waits for one frame and takes its own. A frame may change only state.
    pub async fn next_frame(&mut self) -> Result<Vec<Update>, Error> {
        self.core.announce(now());
        if self.core.updates.is_empty()
            && let Err(error) = poll_fn(|cx| self.poll_frame(cx)).await
            && self.core.updates.is_empty()
        {
            return Err(error);
        }
        Ok(self.core.updates.drain(..).collect())
    }

    /// Sends an intent without waiting, and returns the number that its [`Update::Verdict`] will bear.
    pub fn send(&mut self, intent: Intent) -> Result<u64, Error> {
        let number = self.core.send(intent, now())?;
        self.carry_out(&mut Context::from_waker(Waker::noop()));
        Ok(number)
    }

    /// Sends an intent and waits for its verdict. The other updates that come meanwhile stay to be taken.
    pub async fn ask(&mut self, intent: Intent) -> Result<Verdict, Error> {
        self.check_backlog()?;
        let asked = self.send(intent)?;
        loop {
            let seen = self.core.updates.len();
            poll_fn(|cx| self.poll_frame(cx)).await?;
            for at in seen..self.core.updates.len() {
                if let Update::Verdict { number, verdict } = self.core.updates[at]
                    && number == asked
                {
                    self.core.updates.remove(at);
                    return Ok(verdict);
                }
            }
            self.check_backlog()?;
        }
    }

    /// Gives up the seat, and waits until the server has let go or the connection is lost.
    pub async fn leave(&mut self) {
        self.core.leave();
        self.carry_out(&mut Context::from_waker(Waker::noop()));
        while self.status() != Status::Ended && self.next_frame().await.is_ok() {}
    }

    /// Ends the client at once, and leaves its seat held for a ticket.
    pub fn step_away(&mut self) {
        self.core.step_away();
        self.carry_out(&mut Context::from_waker(Waker::noop()));
    }

    /// Returns the room now: the last frame, extrapolated to this instant, with the player's commands predicted.
    pub fn view(&self) -> View<'_> {
        self.core.view(now())
    }

    /// Returns the room as of the last frame, with the catalog's summary and the welcome.
    pub fn replica(&self) -> &Replica {
        self.core.replica()
    }

    /// Returns the state of the connection.
    pub fn status(&self) -> Status {
        self.core.status()
    }

    /// Returns how many commands await their verdicts.
    pub fn unanswered(&self) -> usize {
        self.core.unanswered()
    }

    /// Returns the client's counters.
    pub fn stats(&self) -> Stats {
        let mut stats = self.core.stats();
        if let Link::Open(Transport::Quic(quic)) = &self.link {
            quic.add_stats(&mut stats);
        }
        stats
    }

    fn check_backlog(&self) -> Result<(), Error> {
        if self.core.updates.len() < MAX_QUEUED_UPDATES { Ok(()) } else { Err(Error::Backlog) }
    }

    /// Applies one message, or handles one lost connection.
    fn poll_frame(&mut self, cx: &mut Context) -> Poll<Result<(), Error>> {
        let was_live = self.status() == Status::Live;
        loop {
            if self.timer.take_if(|timer| timer.poll(cx).is_ready()).is_some() {
                self.core.give_up();
            }
            let has_applied = self.core.apply_next(now());
            self.carry_out(cx);
            if has_applied || (was_live && self.status() == Status::Reconnecting) {
                if let Link::Open(Transport::Quic(quic)) = &mut self.link
                    && self.core.unanswered() > 0
                {
                    quic.probe();
                }
                return Poll::Ready(Ok(()));
            }
            let outcome = match &mut self.link {
                Link::Opening(opening) => ready!(opening.poll(cx)).map(|(transport, token)| {
                    token.into_iter().for_each(|token| self.core.set_token(token));
                    self.link = Link::Open(transport);
                    self.core.connected(now());
                }),
                Link::Open(transport) => ready!(transport.poll_receive(cx, &mut self.core)),
                Link::Closed => {
                    return Poll::Ready(Err(self.core.ending().cloned().unwrap_or(Error::Connecting)));
                }
            };
            outcome.unwrap_or_else(|error| self.core.lost(error, now()));
        }
    }

    /// Does what the core asks for, and writes what it has to send.
    fn carry_out(&mut self, cx: &mut Context) {
        while let Some(action) = self.core.next_action() {
            match (action, std::mem::replace(&mut self.link, Link::Closed), &self.dialer) {
                (Action::Disconnect(close), Link::Open(Transport::Quic(quic)), _) => {
                    quic.add_stats(&mut self.core.stats);
                    close.inspect(|close| quic.close(close));
                }
                (Action::Disconnect(_), Link::Open(plain), _) => _ = self.abandoned.get_or_insert(plain),
                (Action::Dial { delay, timeout }, _, Some(dialer)) => {
                    self.link = Link::Opening(dialer.reopen(delay, timeout, self.core.stats.round_trip));
                    self.timer = self.timer.take().or_else(|| Some(dialer.timer(self.core.deadline()?)));
                }
                _ => {}
            }
        }
        if self.status() != Status::Reconnecting {
            (self.timer, self.abandoned) = (None, None);
        }
        if let Link::Open(transport) = &mut self.link {
            transport.flush(cx, &mut self.core);
        }
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let room = &self.core.hello.room;
        f.debug_struct("Client").field("room", room).field("status", &self.status()).finish_non_exhaustive()
    }
}
