//! All that a client knows and decides: its replica, its commands, prediction and reconnection. There is no I/O here.

mod frame_clock;
mod reconnection;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use ledger_wire::{ClientMessage, Hello, Intent, Predictor, Replica, Secret, Splitter, Time, Update, View, Welcome};

use self::frame_clock::FrameClock;
pub use self::reconnection::Action;
use self::reconnection::Outage;
pub(crate) use self::reconnection::RECONNECT_FOR;
use crate::{Error, Stats};

/// How many commands may await their verdicts. It is as many as a server remembers for a seat.
pub const MAX_UNANSWERED: usize = 64;
/// Most frames bring no more updates than this.
const TYPICAL_UPDATES: usize = 16;

/// A client with no socket, clock or thread, to drive over a transport of your own. [`crate::Client`] drives it over QUIC.
///
/// Open a connection and call [`Core::connected`]. Then send [`Core::outgoing`], give it what arrives, call
/// [`Core::apply_next`] until it returns false, and carry out each [`Core::next_action`].
pub struct Core {
    phase: Phase,
    reconnect_for: Duration,
    outage: Option<Outage>,
    actions: VecDeque<Action>,
    /// The hello that the next connection will send.
    pub(crate) hello: Hello,
    splitter: Splitter,
    /// Its size is bounded by how many commands may be unanswered.
    outgoing: Vec<u8>,
    replica: Replica,
    clock: FrameClock,
    predictor: Option<Predictor>,
    /// When the hello was sent, which is also where the predictor's clock starts.
    greeted: Instant,
    /// A hello may have waited for its room, so its round trip is used only until a command's is known.
    has_timed_command: bool,
    pub(crate) updates: VecDeque<Update>,
    last_number: u64,
    unanswered: VecDeque<Unanswered>,
    awaits_snapshot: bool,
    pub(crate) stats: Stats,
}

enum Phase {
    Dialing,
    Greeting,
    Live,
    Ended(Error),
}

struct Unanswered {
    number: u64,
    intent: Intent,
    /// This is `None` once it has been sent twice, when its answer times nothing.
    sent: Option<Instant>,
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

/// How much a client shows before the server has answered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Prediction {
    /// The view has only what the server said, which saves a bot or a tool some work.
    Off,
    /// The view shows the player's commands at once, and eases corrections.
    #[default]
    State,
    /// The client also gives [`Update::Predicted`], [`Update::Confirmed`] and [`Update::TakenBack`].
    StateAndEvents,
}

impl Core {
    /// Makes a client that waits for its first connection.
    pub fn new(hello: Hello, now: Instant) -> Self {
        Self {
            phase: Phase::Dialing,
            reconnect_for: RECONNECT_FOR,
            outage: None,
            actions: VecDeque::new(),
            hello,
            splitter: Splitter::for_server_messages(),
            outgoing: Vec::new(),
            replica: Replica::new(),
            clock: FrameClock::default(),
            predictor: Some(Predictor::default()),
            greeted: now,
            has_timed_command: false,
            updates: VecDeque::new(),
            last_number: 0,
            unanswered: VecDeque::new(),
            awaits_snapshot: false,
            stats: Stats::default(),
        }
    }

    /// Sets the token for later connections.
    pub fn set_token(&mut self, token: impl Into<String>) {
        self.hello.token = Some(Secret(token.into()));
    }

    /// Sets how much is predicted.
    pub fn set_prediction(&mut self, prediction: Prediction) {
        self.predictor = (prediction != Prediction::Off).then(|| self.predictor.take().unwrap_or_default());
        self.predictor.iter_mut().for_each(|it| it.announces = prediction == Prediction::StateAndEvents);
    }

    /// Starts on a new connection.
    pub fn connected(&mut self, now: Instant) {
        (self.phase, self.splitter, self.greeted) = (Phase::Greeting, Splitter::for_server_messages(), now);
        self.outgoing.clear();
        if self.queue(&self.hello.clone().into()).is_err() {
            self.end(Error::Setup("the hello is too large to send".into()), None);
        }
    }

    /// Returns the bytes that wait to be written to the stream.
    pub fn outgoing(&self) -> &[u8] {
        &self.outgoing
    }

    /// Drops the first bytes of [`Self::outgoing`], which the stream has taken.
    pub fn wrote(&mut self, bytes: usize) {
        self.stats.bytes_sent += self.outgoing.drain(..bytes).len() as u64;
    }

    /// Takes the next bytes of the stream.
    pub fn receive(&mut self, bytes: &[u8]) {
        self.count_received(|splitter| splitter.push(bytes));
    }

    /// Takes bytes of a stream that is read out of order. Pass an error to [`Self::lost`].
    pub fn receive_at(&mut self, offset: u64, bytes: &[u8]) -> Result<(), Error> {
        Ok(self.count_received(|splitter| splitter.push_at(offset, bytes))?)
    }

    /// Takes a datagram.
    pub fn receive_datagram(&mut self, datagram: &[u8]) {
        let before = self.stats.bytes_received;
        self.count_received(|splitter| splitter.push_datagram(datagram));
        self.stats.bytes_repaired += self.stats.bytes_received - before;
    }

    fn count_received<T>(&mut self, push: impl FnOnce(&mut Splitter) -> T) -> T {
        let before = self.splitter.received();
        let outcome = push(&mut self.splitter);
        self.stats.bytes_received += self.splitter.received() - before;
        outcome
    }

    /// Applies one message to the replica, and returns whether there was one.
    pub fn apply_next(&mut self, now: Instant) -> bool {
        let (time, mut updates) = (self.time(now), Vec::new());
        let applied = match self.splitter.next_message() {
            _ if !matches!(self.phase, Phase::Greeting | Phase::Live) => return false,
            Ok(None) => return false,
            Ok(Some(message)) => {
                self.predictor.iter_mut().for_each(|it| it.before_frame(&self.replica, time));
                updates.reserve(TYPICAL_UPDATES);
                self.replica.apply(message, &mut updates)
            }
            Err(error) => Err(error),
        };
        if let Err(error) = applied {
            self.lost(error.into(), now);
            return false;
        }
        self.stats.frames += 1;
        self.clock.observe(self.replica.step(), now);
        updates.iter().for_each(|update| self.time_answer(update, now));
        let time = self.time(now);
        self.predictor.iter_mut().for_each(|it| it.after_frame(&self.replica, &mut updates, time));
        updates.into_iter().for_each(|update| self.handle_update(update, now));
        self.announce(now);
        true
    }

    fn time_answer(&mut self, update: &Update, now: Instant) {
        let Some(predictor) = &mut self.predictor else { return };
        match *update {
            Update::Welcomed => {
                predictor.note_latency(now - self.greeted, false);
                self.has_timed_command = false;
            }
            Update::Verdict { number, .. } => {
                if let Some(sent) = self.unanswered.iter().find(|it| it.number == number).and_then(|it| it.sent) {
                    predictor.note_latency(now - sent, std::mem::replace(&mut self.has_timed_command, true));
                }
            }
            _ => {}
        }
    }

    fn handle_update(&mut self, update: Update, now: Instant) {
        match update {
            Update::Closed(close) => return self.lost(Error::Closed(close), now),
            Update::Welcomed => self.handle_welcome(),
            Update::Snapshot => {
                self.stats.snapshots += 1;
                self.awaits_snapshot = false;
            }
            Update::Verdict { number, .. } => {
                self.stats.verdicts += 1;
                self.unanswered.retain(|it| it.number != number);
            }
            Update::HashChecked { matched: false, .. } if !self.awaits_snapshot => {
                self.awaits_snapshot = self.write(&ClientMessage::Resync).is_ok();
            }
            _ => {}
        }
        self.updates.push_back(update);
    }

    fn handle_welcome(&mut self) {
        let welcome = self.replica.welcome();
        self.last_number = self.last_number.max(welcome.map_or(0, |it| it.last_number));
        // The next hello must never take a new seat, where the unanswered commands would run a second time.
        self.hello.resume = welcome.and_then(Welcome::resume);
        self.hello.watch = self.hello.resume.is_none();
        if !matches!(self.phase, Phase::Greeting) {
            return;
        }
        self.phase = Phase::Live;
        if self.outage.take().is_some() {
            self.stats.reconnects += 1;
            self.updates.push_back(Update::Reconnected);
            for Unanswered { number, intent, sent } in &mut self.unanswered {
                ClientMessage::Command { number: *number, intent: intent.clone() }.encode(&mut self.outgoing);
                *sent = None;
            }
        }
    }

    /// Takes the oldest update. A queued act's prediction comes due with time alone, so call this once a frame.
    pub fn next_update(&mut self, now: Instant) -> Option<Update> {
        self.announce(now);
        self.updates.pop_front()
    }

    pub(crate) fn announce(&mut self, now: Instant) {
        let time = self.time(now);
        if let Some(predictor) = &mut self.predictor {
            predictor.announce(&self.replica, time, |update| self.updates.push_back(update));
        }
    }

    /// Queues a command, and returns the number that its [`Update::Verdict`] will bear.
    pub fn send(&mut self, intent: Intent, now: Instant) -> Result<u64, Error> {
        if self.status() == Status::Live && self.unanswered.len() >= MAX_UNANSWERED {
            return Err(Error::Backlog);
        }
        let (number, time) = (self.last_number.wrapping_add(1), self.time(now));
        self.write(&ClientMessage::Command { number, intent: intent.clone() })?;
        self.predictor.iter_mut().for_each(|it| it.send(&self.replica, number, intent.clone(), time));
        self.announce(now);
        self.last_number = number;
        self.unanswered.push_back(Unanswered { number, intent, sent: Some(now) });
        self.stats.commands += 1;
        Ok(number)
    }

    fn write(&mut self, message: &ClientMessage) -> Result<(), Error> {
        match &self.phase {
            Phase::Live => self.queue(message),
            Phase::Ended(error) => Err(error.clone()),
            Phase::Dialing | Phase::Greeting => Err(Error::Connecting),
        }
    }

    fn queue(&mut self, message: &ClientMessage) -> Result<(), Error> {
        let start = self.outgoing.len();
        message.encode(&mut self.outgoing);
        if self.outgoing.len() - start > message.max_bytes() {
            self.outgoing.truncate(start);
            return Err(Error::TooLarge);
        }
        Ok(())
    }

    fn time(&self, now: Instant) -> Time {
        Time { now: now.saturating_duration_since(self.greeted), since_frame: self.clock.elapsed(now) }
    }

    /// Returns the room as the player should see it at this instant.
    pub fn view(&self, now: Instant) -> View<'_> {
        let time = self.time(now);
        self.predictor.as_ref().map_or_else(|| self.replica.after(time.since_frame), |it| it.view(&self.replica, time))
    }

    /// Returns the room as of the last frame.
    pub fn replica(&self) -> &Replica {
        &self.replica
    }

    /// Returns the state of the connection.
    pub fn status(&self) -> Status {
        match self.phase {
            _ if self.outage.is_some() => Status::Reconnecting,
            Phase::Dialing | Phase::Greeting => Status::Connecting,
            Phase::Live => Status::Live,
            Phase::Ended(_) => Status::Ended,
        }
    }

    /// Returns why it has ended, if it has.
    pub fn ending(&self) -> Option<&Error> {
        if let Phase::Ended(error) = &self.phase { Some(error) } else { None }
    }

    /// Returns how many commands await their verdicts.
    pub fn unanswered(&self) -> usize {
        self.unanswered.len()
    }

    /// Returns its counters. Those of packets and the round trip are a transport's, and stay 0.
    pub fn stats(&self) -> Stats {
        Stats { hash_checks: self.replica.hash_checks(), desyncs: self.replica.desyncs(), ..self.stats }
    }
}
