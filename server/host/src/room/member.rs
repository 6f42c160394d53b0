//! One client in a room. Its stream marks it ready and rings the room's bell, which wakes only a room that sleeps.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};

use ledger_room::{ClientId, Outgoing, Room};
use ledger_wire::{ClientMessage, Close, CloseCode, Refusal, Verdict};
use tokio::sync::Notify;

use super::pacer::{Beat, Pacer};
use crate::budget::Budget;
use crate::link::{Ending, Link};
use crate::metrics::Metrics;

/// More than this waits in the stream for the next step, where flow control bounds it.
const MAX_MESSAGES_PER_STEP: usize = 64;

pub(super) struct Member {
    pub link: Link,
    /// For the log.
    pub player: Option<String>,
    pub pacer: Pacer,
    signal: Arc<Signal>,
    waker: Waker,
    budget: Budget,
    /// The length of a snapshot that is in the backlog, and is not held against the client.
    snapshot_bytes: usize,
    /// Its part in the server's gauges.
    counted_backlog: usize,
}

struct Signal {
    ready: AtomicBool,
    bell: Arc<Notify>,
}

impl Wake for Signal {
    fn wake(self: Arc<Self>) {
        self.ready.store(true, Ordering::Release);
        self.bell.notify_one();
    }
}

impl Member {
    pub fn new(link: Link, player: Option<String>, bell: Arc<Notify>, commands_per_second: u32) -> Self {
        let signal = Arc::new(Signal { ready: AtomicBool::new(false), bell });
        let waker = Waker::from(signal.clone());
        // The stream has yet to be given this waker, and commands may have come with the hello.
        waker.wake_by_ref();
        let budget = Budget::new(commands_per_second);
        Self { link, player, pacer: Pacer::default(), signal, waker, budget, snapshot_bytes: 0, counted_backlog: 0 }
    }

    /// What its stream would not take.
    pub fn stuck_bytes(&self) -> usize {
        self.link.backlog.len() - self.pacer.held_bytes()
    }

    pub fn count_backlog(&mut self, bytes: usize, counters: &Metrics) {
        let before = std::mem::replace(&mut self.counted_backlog, bytes);
        if bytes != before {
            counters.backlog_bytes.inc_by(bytes as i64 - before as i64);
            counters.backlogged_clients.inc_by(i64::from(bytes > 0) - i64::from(before > 0));
        }
    }

    /// Gives the room what the client has sent.
    pub fn read(&mut self, id: ClientId, room: &mut Room, counters: &Metrics) -> Result<(), Ending> {
        if !self.signal.ready.swap(false, Ordering::Acquire) {
            return Ok(());
        }
        for _ in 0..MAX_MESSAGES_PER_STEP {
            let Poll::Ready(message) = self.link.poll_message(&mut Context::from_waker(&self.waker)) else {
                return Ok(());
            };
            let (message, is_within_rate) = (message?, self.budget.spend()?);
            match message {
                // One that has already been run keeps its true verdict, which costs the room nothing.
                ClientMessage::Command { number, .. } if !is_within_rate && !has_run(room, id, number) => {
                    room.refuse(id, number, Refusal::TooFast)?;
                    counters.commands.count(Verdict::Refused(Refusal::TooFast.into()));
                }
                ClientMessage::Command { number, intent } => counters.commands.count(room.submit(id, number, intent)?),
                ClientMessage::Resync => room.resync(id),
                ClientMessage::Leave => return Err(CloseCode::Left.into()),
                _ => return Err(Close::new(CloseCode::Unexpected, "a hello came after the first message").into()),
            }
        }
        self.waker.wake_by_ref();
        Ok(())
    }

    /// Sends this step's frame behind whatever is waiting, unless both may wait. Tells how many bytes left.
    pub fn write(&mut self, frame: Option<Outgoing>, beat: Beat, backlog_limit: usize) -> Result<usize, Ending> {
        let is_urgent = self.stuck_bytes() > 0 || frame.is_some_and(|frame| frame.urgent);
        if let Some(frame) = frame {
            frame.write_to(&mut self.link.backlog);
            if frame.snapshot {
                self.snapshot_bytes = frame.len();
            }
        }
        if !self.pacer.releases(frame.map_or(0, |frame| frame.len()), is_urgent, beat) {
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
