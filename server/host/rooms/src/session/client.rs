//! One client in a room. Its link marks it ready and notifies the room's wakeup, which wakes only a sleeping room.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};

use ledger_host_transport::{Disconnect, Link};
use ledger_room::{ClientId, Outgoing, Room};
use ledger_wire::{ClientMessage, Close, CloseCode, Refusal, Verdict};
use tokio::sync::Notify;

use super::metrics::SessionMetrics;
use super::pacer::{Pacer, SendSchedule};
use super::rate_limit::RateLimiter;

/// Any more messages wait for the next step in the stream, where flow control bounds them.
const MAX_MESSAGES_PER_STEP: usize = 64;

pub(super) struct Session {
    pub link: Link,
    /// The name is kept for the log.
    pub player: Option<String>,
    pub pacer: Pacer,
    signal: Arc<ReadySignal>,
    waker: Waker,
    rate_limiter: RateLimiter,
    /// The length of a snapshot in the backlog, which does not count against the backlog's limit.
    snapshot_bytes: usize,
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
            snapshot_bytes: 0,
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

    /// Gives the room what the client has sent.
    pub(super) fn read(&mut self, id: ClientId, room: &mut Room, metrics: &SessionMetrics) -> Result<(), Disconnect> {
        if !self.signal.ready.swap(false, Ordering::Acquire) {
            return Ok(());
        }
        for _ in 0..MAX_MESSAGES_PER_STEP {
            let Poll::Ready(message) = self.link.poll_message(&mut Context::from_waker(&self.waker)) else {
                return Ok(());
            };
            let (message, is_within_rate) = (message?, self.rate_limiter.check()?);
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
    pub(super) fn write(
        &mut self,
        frame: Option<Outgoing>,
        schedule: SendSchedule,
        backlog_limit: usize,
    ) -> Result<usize, Disconnect> {
        let is_urgent = self.blocked_bytes() > 0 || frame.is_some_and(|frame| frame.urgent);
        if let Some(frame) = frame {
            frame.write_to(&mut self.link.backlog);
            if frame.snapshot {
                self.snapshot_bytes = frame.len();
            }
        }
        if !self.pacer.should_send(frame.map_or(0, |frame| frame.len()), is_urgent, schedule) {
            return Ok(0);
        }
        let sent = self.link.flush(&mut Context::from_waker(&self.waker))?;
        self.snapshot_bytes = self.snapshot_bytes.min(self.link.backlog.len());
        if self.link.backlog.len() - self.snapshot_bytes > backlog_limit {
            return Err(CloseCode::TooSlow.into());
        }
        Ok(sent)
    }
}

fn has_run(room: &Room, id: ClientId, number: u64) -> bool {
    let seat = room.seat_of(id).and_then(|seat| room.sim().seats().get(seat.index()));
    seat.is_some_and(|seat| number <= seat.last_number)
}
