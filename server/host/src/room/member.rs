//! One client in a room. Its stream marks it ready and rings the room's bell, which wakes only a room that sleeps.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};

use ledger_room::{ClientId, Outgoing, Room};
use ledger_wire::{ClientMessage, Close, CloseCode};
use tokio::sync::Notify;

use crate::link::{Ending, Link};

/// More than this waits in the stream for the next step, where flow control bounds it.
const MAX_MESSAGES_PER_STEP: usize = 64;

pub(super) struct Member {
    pub link: Link,
    signal: Arc<Signal>,
    waker: Waker,
    /// The length of a snapshot that is in the backlog, and is not held against the client.
    snapshot_bytes: usize,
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
    pub fn new(link: Link, bell: Arc<Notify>) -> Self {
        let signal = Arc::new(Signal { ready: AtomicBool::new(false), bell });
        let waker = Waker::from(signal.clone());
        // The stream has yet to be given this waker, and commands may have come with the hello.
        waker.wake_by_ref();
        Self { link, signal, waker, snapshot_bytes: 0 }
    }

    /// Gives the room what the client has sent.
    pub fn read(&mut self, id: ClientId, room: &mut Room) -> Result<(), Ending> {
        if !self.signal.ready.swap(false, Ordering::Acquire) {
            return Ok(());
        }
        for _ in 0..MAX_MESSAGES_PER_STEP {
            let Poll::Ready(message) = self.link.poll_message(&mut Context::from_waker(&self.waker)) else {
                return Ok(());
            };
            match message? {
                ClientMessage::Command { number, intent } => room.submit(id, number, intent)?,
                ClientMessage::Resync => room.resync(id),
                ClientMessage::Leave => return Err(CloseCode::Left.into()),
                _ => return Err(Close::new(CloseCode::Unexpected, "a hello came after the first message").into()),
            }
        }
        self.waker.wake_by_ref();
        Ok(())
    }

    /// Sends this step's frame behind whatever is waiting. Tells how many bytes left.
    pub fn write(&mut self, frame: Option<Outgoing>, backlog_limit: usize) -> Result<usize, Ending> {
        if let Some(frame) = frame {
            frame.write_to(&mut self.link.backlog);
            if frame.snapshot {
                self.snapshot_bytes = frame.len();
            }
        }
        let sent = self.link.flush(&mut Context::from_waker(&self.waker))?;
        self.snapshot_bytes = self.snapshot_bytes.min(self.link.backlog.len());
        if self.link.backlog.len() - self.snapshot_bytes > backlog_limit {
            return Err(CloseCode::TooSlow.into());
        }
        Ok(sent)
    }
}
