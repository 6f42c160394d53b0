//! One QUIC connection: quinn-proto's state behind a lock, and the tasks that wait on it.

use std::future::poll_fn;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::time::Instant;

use bytes::Bytes;
use ledger_host_common::lock;
use quinn_proto::{
    Connection as Quic, ConnectionError, ConnectionEvent, ConnectionHandle, EndpointEvent, Event, StreamEvent, StreamId,
};

use super::socket::Output;
use super::timers::{Deadline, NEVER, Timers};

/// A connection as both its users and its endpoint hold it.
pub(crate) struct SharedConnection {
    /// When it must next be driven.
    deadline: AtomicU64,
    timers: Arc<Timers>,
    handle: ConnectionHandle,
    state: Mutex<State>,
}

struct State {
    quic: Quic,
    /// The latest time that it has been given. Threads read the clock before they lock, and time must not run back.
    now: Instant,
    /// Why it has ended.
    error: Option<ConnectionError>,
    /// The endpoint has let it go, and may have given its handle to another.
    is_removed: bool,
    /// One task at a time may wait for each of these.
    waiting: Vec<(Awaited, Waker)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Awaited {
    Stream(StreamId),
    Datagram,
    /// The end of the handshake, or a stream to accept or to open.
    Change,
    End,
}

impl State {
    fn wake(&mut self, awaited: Awaited) {
        self.waiting.extract_if(.., |it| it.0 == awaited).for_each(|(_, waker)| waker.wake());
    }

    fn end(&mut self, error: ConnectionError) {
        self.error.get_or_insert(error);
        self.waiting.drain(..).for_each(|(_, waker)| waker.wake());
    }

    fn wake_for_events(&mut self) {
        while let Some(event) = self.quic.poll() {
            use StreamEvent::*;
            match event {
                Event::Stream(Readable { id } | Writable { id } | Stopped { id, .. }) => self.wake(Awaited::Stream(id)),
                Event::Connected | Event::Stream(Opened { .. } | Available { .. }) => self.wake(Awaited::Change),
                Event::DatagramReceived => self.wake(Awaited::Datagram),
                Event::ConnectionLost { reason } => self.end(reason),
                Event::HandshakeDataReady | Event::DatagramsUnblocked | Event::Stream(Finished { .. }) => {}
            }
        }
    }
}

impl SharedConnection {
    pub(super) fn new(timers: Arc<Timers>, handle: ConnectionHandle, quic: Quic) -> Arc<Self> {
        let state =
            Mutex::new(State { quic, now: Instant::now(), error: None, is_removed: false, waiting: Vec::new() });
        Arc::new(Self { deadline: NEVER.into(), timers, handle, state })
    }

    pub(super) fn deadline(&self) -> Deadline {
        self.deadline.load(SeqCst)
    }

    /// Takes a packet if one is given, runs the timers that are due, and makes the packets that can be sent. A panic in
    /// there ends this connection alone.
    pub(super) fn drive(
        &self,
        packet: Option<ConnectionEvent>,
        now: Instant,
        output: &mut Output,
        tell_endpoint: impl Fn(ConnectionHandle, EndpointEvent) -> Option<ConnectionEvent>,
    ) {
        let state = &mut *lock(&self.state);
        if state.is_removed {
            return;
        }
        let now = now.max(state.now);
        state.now = now;
        let driven = catch_unwind(AssertUnwindSafe(|| {
            // The timer that ends a closing connection must not run before its last packet has been made.
            while state.quic.is_closed() && output.add(|bytes| state.quic.poll_transmit(now, 1, bytes)) {}
            match packet {
                Some(packet) => state.quic.handle_event(packet),
                // Acknowledgements that were read together must all be seen before anything is taken for lost.
                None => state.quic.handle_timeout(now),
            }
            loop {
                while output.add(|bytes| state.quic.poll_transmit(now, 1, bytes)) {}
                let Some(event) = state.quic.poll_endpoint_events().filter(|_| !state.is_removed) else { break };
                state.is_removed = event.is_drained();
                tell_endpoint(self.handle, event).into_iter().for_each(|it| state.quic.handle_event(it));
            }
            state.wake_for_events();
            state.quic.poll_timeout().map_or(NEVER, |time| self.timers.deadline_at(time) + 1)
        }));
        if driven.is_err() {
            if !std::mem::replace(&mut state.is_removed, true) {
                tell_endpoint(self.handle, EndpointEvent::drained());
            }
            state.end(ConnectionError::Reset);
        }
        let deadline = driven.unwrap_or(NEVER);
        self.deadline.store(deadline, SeqCst);
        self.timers.note(deadline);
    }

    /// Has the endpoint's task send what there is to send, within a few milliseconds.
    pub(super) fn send_soon(&self) {
        self.deadline.store(0, SeqCst);
        self.timers.note(0);
    }

    /// Reads or changes its state. Whatever that gives it to send waits until it is next driven.
    pub(crate) fn with<T>(&self, action: impl FnOnce(&mut Quic) -> T) -> T {
        action(&mut lock(&self.state).quic)
    }

    pub(crate) fn close(&self, code: u32, reason: &str) {
        let mut state = lock(&self.state);
        if state.error.is_none() {
            state.quic.close(Instant::now(), code.into(), Bytes::copy_from_slice(reason.as_bytes()));
            state.end(ConnectionError::LocallyClosed);
            self.send_soon();
        }
    }

    pub(crate) fn close_reason(&self) -> Option<ConnectionError> {
        lock(&self.state).error.clone()
    }

    /// Makes an attempt. If that gives nothing, it waits, or fails if the connection has ended.
    pub(super) fn poll<T>(
        &self,
        cx: &mut Context,
        awaited: Awaited,
        attempt: impl FnOnce(&mut Quic) -> Option<io::Result<T>>,
    ) -> Poll<io::Result<T>> {
        let state = &mut *lock(&self.state);
        if let Some(outcome) = attempt(&mut state.quic).or_else(|| Some(Err(state.error.clone()?.into()))) {
            return Poll::Ready(outcome);
        }
        match state.waiting.iter_mut().find(|it| it.0 == awaited) {
            Some((_, waker)) => waker.clone_from(cx.waker()),
            None => state.waiting.push((awaited, cx.waker().clone())),
        }
        Poll::Pending
    }

    pub(super) async fn until<T>(&self, attempt: impl Fn(&mut Quic) -> Option<T>) -> io::Result<T> {
        poll_fn(|cx| self.poll(cx, Awaited::Change, |quic| attempt(quic).map(Ok))).await
    }

    /// Completes when the handshake is over.
    pub(crate) async fn connected(&self) -> io::Result<()> {
        self.until(|quic| (!quic.is_handshaking() && !quic.is_closed()).then_some(())).await
    }

    pub(crate) async fn closed(&self) {
        poll_fn(|cx| self.poll::<()>(cx, Awaited::End, |_| None)).await.ok();
    }

    /// It stays pending once the connection has ended, which its streams report.
    pub(crate) fn poll_datagram(&self, cx: &mut Context) -> Poll<Bytes> {
        match self.poll(cx, Awaited::Datagram, |quic| quic.datagrams().recv().map(Ok)) {
            Poll::Ready(Ok(datagram)) => Poll::Ready(datagram),
            _ => Poll::Pending,
        }
    }
}
