//! One client in a room. Its link marks it ready and notifies the room's wakeup, which wakes only a sleeping room.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use ledger_host_transport::{Disconnect, Link, SendBatch};
use ledger_room::{ClientId, Outgoing, Room};
use ledger_wire::{ClientMessage, Close, CloseCode, Refusal, STEPS_PER_SECOND, Verdict};
use tokio::sync::Notify;

use super::metrics::SessionMetrics;
use super::pacer::{Pacer, SendSchedule};
use super::rate_limit::RateLimiter;

/// Any more messages wait for the next step in the stream, where flow control bounds them.
const MAX_MESSAGES_PER_STEP: usize = 64;
/// The same goes for a lagging client's messages past this many, since their verdicts must be kept for it.
const MAX_MESSAGES_WHILE_LAGGING: usize = 4_096;
/// A client whose stream has been full for this long misses frames, once its backlog is larger than a snapshot.
const MAX_LAG: Duration = Duration::from_secs(1);
/// A client whose stream has been full and has taken nothing for this long misses frames, whatever its backlog.
const MAX_STALL: Duration = Duration::from_millis(500);
/// A lagging client that reads nothing for this long is dropped.
const READ_TIMEOUT: Duration = Duration::from_secs(30);
/// A snapshot is costly to encode, so a client catches up no sooner than this after its last.
const CATCH_UP_INTERVAL_STEPS: u64 = STEPS_PER_SECOND / 4;

pub(super) struct Session {
    pub link: Link,
    /// The name is kept for the log.
    pub player: Option<String>,
    pacer: Pacer,
    signal: Arc<ReadySignal>,
    waker: Waker,
    rate_limiter: RateLimiter,
    /// How much of the backlog's front is a snapshot, which does not count against the backlog's limit.
    exempt_bytes: usize,
    /// The length of the last snapshot, and the slot in which it was queued.
    snapshot_bytes: usize,
    snapshot_slot: u64,
    /// While the client misses frames, how many messages it has sent since the first.
    lagging: Option<usize>,
    /// What this client currently adds to the backlog gauges.
    counted_backlog: usize,
}

struct ReadySignal {
    ready: AtomicBool,
    wakeup: Arc<Notify>,
}

impl Wake for ReadySignal {
    fn wake(self: Arc<Self>) {
        self.ready.store(true, Ordering::Release);
        self.wakeup.notify_one();
    }
}

impl Session {
    pub(super) fn new(link: Link, player: Option<String>, wakeup: Arc<Notify>, commands_per_second: u32) -> Self {
        let signal = Arc::new(ReadySignal { ready: AtomicBool::new(false), wakeup });
        let waker = Waker::from(signal.clone());
        // The stream has yet to be given this waker, and commands may have come with the hello.
        waker.wake_by_ref();
        let rate_limiter = RateLimiter::new(commands_per_second);
        Self {
            link,
            player,
            pacer: Pacer::default(),
            signal,
            waker,
            rate_limiter,
            exempt_bytes: 0,
            snapshot_bytes: 0,
            snapshot_slot: 0,
            lagging: None,
            counted_backlog: 0,
        }
    }

    /// Returns the bytes that wait because the client's stream is full.
    pub(super) fn blocked_bytes(&self) -> usize {
        self.link.backlog.len() - self.pacer.held_bytes()
    }

    pub(super) fn count_backlog(&mut self, bytes: usize, metrics: &SessionMetrics) {
        let before = std::mem::replace(&mut self.counted_backlog, bytes);
        if bytes != before {
            metrics.backlog_bytes.inc_by(bytes as i64 - before as i64);
            metrics.backlogged_clients.inc_by(i64::from(bytes > 0) - i64::from(before > 0));
        }
    }

    /// Takes the client out of the gauges.
    pub(super) fn uncount(&mut self, metrics: &SessionMetrics) {
        self.count_backlog(0, metrics);
        metrics.lagging_clients.dec_by(self.lagging.take().is_some().into());
    }

    /// Gives the room what the client has sent.
    pub(super) fn read(&mut self, id: ClientId, room: &mut Room, metrics: &SessionMetrics) -> Result<(), Disconnect> {
        if self.lagging >= Some(MAX_MESSAGES_WHILE_LAGGING) || !self.signal.ready.swap(false, Ordering::Acquire) {
            return Ok(());
        }
        for _ in 0..MAX_MESSAGES_PER_STEP {
            let Poll::Ready(message) = self.link.poll_message(&mut Context::from_waker(&self.waker)) else {
                return Ok(());
            };
            let (message, is_within_rate) = (message?, self.rate_limiter.check()?);
            self.lagging = self.lagging.map(|messages| messages + 1);
            match message {
                // A command that has already run keeps its true verdict, which costs the room nothing.
                ClientMessage::Command { number, .. } if !is_within_rate && !has_run(room, id, number) => {
                    room.refuse(id, number, Refusal::TooFast)?;
                    metrics.commands.count(Verdict::Refused(Refusal::TooFast.into()));
                }
                ClientMessage::Command { number, intent } => metrics.commands.count(room.submit(id, number, intent)?),
                ClientMessage::Resync => room.resync(id),
                ClientMessage::Leave => return Err(CloseCode::Left.into()),
                _ => return Err(Close::new(CloseCode::Unexpected, "a hello came after the first message").into()),
            }
        }
        self.waker.wake_by_ref();
        Ok(())
    }

    /// Queues this step's frame, and sends the backlog unless the pacer holds it. Returns how many bytes were sent.
    ///
    /// A client with no room for a frame misses it and all that follow, until it has read its backlog. A snapshot then
    /// brings it up to date.
    pub(super) fn write(
        &mut self,
        id: ClientId,
        room: &mut Room,
        schedule: SendSchedule,
        batch: &mut SendBatch,
        backlog_limit: usize,
        metrics: &SessionMetrics,
    ) -> Result<usize, Disconnect> {
        let (mut queued, mut is_urgent) = (0, self.blocked_bytes() > 0);
        match room.outgoing_to(id) {
            Some(frame) if self.has_room_for(&frame, backlog_limit) => {
                self.queue(&frame, schedule, metrics);
                (queued, is_urgent) = (frame.len(), is_urgent || frame.urgent);
            }
            Some(_) => {
                room.suspend(id);
                (self.lagging, is_urgent) = (Some(0), true);
                metrics.lagging_clients.inc();
            }
            None => {}
        }
        let should_send = self.pacer.should_send(queued, is_urgent || self.must_repeat(schedule), schedule);
        let sent = if should_send { self.link.flush(&mut Context::from_waker(&self.waker), batch)? } else { 0 };
        self.exempt_bytes = self.exempt_bytes.saturating_sub(sent);
        if self.lagging.is_some() && self.link.stalled_for() >= READ_TIMEOUT {
            return Err(CloseCode::TooSlow.into());
        }
        if self.steps_until_catch_up(schedule) == Some(0) {
            room.unsuspend(id);
            self.lagging = None;
            metrics.lagging_clients.dec();
            metrics.catch_ups.inc();
        }
        Ok(sent)
    }

    /// A server that paces its frames has no packets to spare, so its repeats wait for the next frame.
    fn must_repeat(&self, schedule: SendSchedule) -> bool {
        schedule.send_interval <= 1 && self.link.has_repeats()
    }

    fn has_room_for(&self, frame: &Outgoing, limit: usize) -> bool {
        if frame.snapshot {
            return self.blocked_bytes() == 0;
        }
        let bytes = self.link.backlog.len() - self.exempt_bytes + frame.len();
        let is_behind = bytes > self.snapshot_bytes && self.link.lag() >= MAX_LAG;
        bytes <= limit && !is_behind && self.link.stalled_for() < MAX_STALL
    }

    fn queue(&mut self, frame: &Outgoing, schedule: SendSchedule, metrics: &SessionMetrics) {
        frame.write_to(&mut self.link.backlog);
        if frame.snapshot {
            self.exempt_bytes = self.link.backlog.len();
            (self.snapshot_bytes, self.snapshot_slot) = (frame.len(), schedule.now);
            metrics.snapshots.inc();
        }
    }

    /// Returns `None` unless the client is lagging and has read its backlog.
    fn steps_until_catch_up(&self, schedule: SendSchedule) -> Option<u64> {
        let is_ready = self.lagging.is_some() && self.link.backlog.is_empty();
        is_ready.then(|| (self.snapshot_slot + CATCH_UP_INTERVAL_STEPS).saturating_sub(schedule.now))
    }

    /// Returns how many steps the room may sleep before this client has something to be sent.
    pub(super) fn max_sleep(&self, schedule: SendSchedule) -> u64 {
        let wait = self
            .must_repeat(schedule)
            .then_some(1)
            .or(self.pacer.wait(schedule))
            .or(self.steps_until_catch_up(schedule));
        wait.map_or(u64::MAX, |steps| steps.saturating_sub(1))
    }
}

fn has_run(room: &Room, id: ClientId, number: u64) -> bool {
    let seat = room.seat_of(id).and_then(|seat| room.sim().seats().get(seat.index()));
    seat.is_some_and(|seat| number <= seat.last_number)
}
