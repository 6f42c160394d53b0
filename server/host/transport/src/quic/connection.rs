//! One QUIC connection: quinn-proto's state behind a lock, and the tasks that wait on it.

use std::future::poll_fn;
use std::io::{self, ErrorKind};
use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex, Weak};
use std::task::{Context, Poll, Waker};
use std::time::Instant;

use bytes::Bytes;
use quinn_proto::{
    Connection as Quic, ConnectionError, ConnectionEvent, ConnectionHandle, Dir, EndpointEvent, Event, ReadError,
    StreamEvent, StreamId, WriteError,
};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::endpoint::{Deadline, Endpoint, NEVER, Output, SendBatch};
use super::lock;

/// A connection as both its users and its endpoint hold it.
pub(super) struct SharedConnection {
    /// When it must next be driven.
    deadline: AtomicU64,
    endpoint: Weak<Endpoint>,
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
enum Awaited {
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
    pub(super) fn new(endpoint: Weak<Endpoint>, handle: ConnectionHandle, quic: Quic) -> Arc<Self> {
        let state =
            Mutex::new(State { quic, now: Instant::now(), error: None, is_removed: false, waiting: Vec::new() });
        Arc::new(Self { deadline: NEVER.into(), endpoint, handle, state })
    }

    pub(super) fn endpoint(&self) -> Option<Arc<Endpoint>> {
        self.endpoint.upgrade()
    }

    pub(super) fn deadline(&self) -> Deadline {
        self.deadline.load(SeqCst)
    }

    /// Takes a packet if one is given, runs the timers that are due, and makes the packets that can be sent. A panic in
    /// there ends this connection alone.
    pub(super) fn drive(
        &self,
        endpoint: &Endpoint,
        packet: Option<ConnectionEvent>,
        now: Instant,
        output: &mut Output,
    ) {
        let state = &mut *lock(&self.state);
        if state.is_removed {
            return;
        }
        let now = now.max(state.now);
        state.now = now;
        let driven = catch_unwind(AssertUnwindSafe(|| {
            match packet {
                Some(packet) => state.quic.handle_event(packet),
                // Acknowledgements that were read together must all be seen before anything is taken for lost.
                None => state.quic.handle_timeout(now),
            }
            loop {
                while output.add(|bytes| state.quic.poll_transmit(now, 1, bytes)) {}
                let Some(event) = state.quic.poll_endpoint_events().filter(|_| !state.is_removed) else { break };
                state.is_removed = event.is_drained();
                endpoint.handle_event(self.handle, event).into_iter().for_each(|it| state.quic.handle_event(it));
            }
            state.wake_for_events();
            state.quic.poll_timeout().map_or(NEVER, |time| endpoint.deadline_at(time) + 1)
        }));
        if driven.is_err() {
            if !std::mem::replace(&mut state.is_removed, true) {
                endpoint.handle_event(self.handle, EndpointEvent::drained());
            }
            state.end(ConnectionError::Reset);
        }
        let deadline = driven.unwrap_or(NEVER);
        self.deadline.store(deadline, SeqCst);
        endpoint.note_deadline(deadline);
    }

    /// Has the endpoint's task send what there is to send, within a few milliseconds.
    pub(super) fn send_soon(&self) {
        self.deadline.store(0, SeqCst);
        self.endpoint().inspect(|endpoint| endpoint.note_deadline(0));
    }

    /// Reads or changes its state. Whatever that gives it to send waits until it is next driven.
    pub(super) fn with<T>(&self, action: impl FnOnce(&mut Quic) -> T) -> T {
        action(&mut lock(&self.state).quic)
    }

    pub(super) fn close(&self, code: u32, reason: &str) {
        let mut state = lock(&self.state);
        if state.error.is_none() {
            state.quic.close(Instant::now(), code.into(), Bytes::copy_from_slice(reason.as_bytes()));
            state.end(ConnectionError::LocallyClosed);
            self.send_soon();
        }
    }

    pub(super) fn close_reason(&self) -> Option<ConnectionError> {
        lock(&self.state).error.clone()
    }

    /// Makes an attempt. If that gives nothing, it waits, or fails if the connection has ended.
    fn poll<T>(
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

    async fn until<T>(&self, attempt: impl Fn(&mut Quic) -> Option<T>) -> io::Result<T> {
        poll_fn(|cx| self.poll(cx, Awaited::Change, |quic| attempt(quic).map(Ok))).await
    }

    /// Completes when the handshake is over.
    pub(super) async fn connected(&self) -> io::Result<()> {
        self.until(|quic| (!quic.is_handshaking() && !quic.is_closed()).then_some(())).await
    }

    pub(super) async fn closed(&self) {
        poll_fn(|cx| self.poll::<()>(cx, Awaited::End, |_| None)).await.ok();
    }

    /// It stays pending once the connection has ended, which its streams report.
    pub(super) fn poll_datagram(&self, cx: &mut Context) -> Poll<Bytes> {
        match self.poll(cx, Awaited::Datagram, |quic| quic.datagrams().recv().map(Ok)) {
            Poll::Ready(Ok(datagram)) => Poll::Ready(datagram),
            _ => Poll::Pending,
        }
    }
}

/// A user's hold on a connection, which is closed when the last clone is dropped.
#[derive(Clone)]
pub(super) struct Connection(Arc<CloseOnDrop>);

struct CloseOnDrop(Arc<SharedConnection>);

impl Drop for CloseOnDrop {
    fn drop(&mut self) {
        self.0.close(0, "");
    }
}

impl Deref for Connection {
    type Target = SharedConnection;

    fn deref(&self) -> &SharedConnection {
        &self.0.0
    }
}

impl Connection {
    pub(super) fn new(shared: Arc<SharedConnection>) -> Self {
        Self(Arc::new(CloseOnDrop(shared)))
    }

    pub(super) fn send_with(&self, batch: &mut SendBatch) {
        batch.push(self.0.0.clone());
    }

    pub(super) async fn accept(&self, direction: Dir) -> io::Result<Stream> {
        Ok(Stream { id: self.until(|quic| quic.streams().accept(direction)).await?, connection: self.clone() })
    }

    pub(super) async fn open(&self, direction: Dir) -> io::Result<Stream> {
        Ok(Stream { id: self.until(|quic| quic.streams().open(direction)).await?, connection: self.clone() })
    }
}

/// A stream, in whichever directions it has. Dropping it does not end it.
#[derive(Clone)]
pub(super) struct Stream {
    pub connection: Connection,
    pub id: StreamId,
}

impl Stream {
    /// Takes what there is room for. It is sent when the connection is next driven.
    pub(super) fn poll_queue(&self, cx: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.connection.poll(cx, Awaited::Stream(self.id), |quic| match quic.send_stream(self.id).write(bytes) {
            Err(WriteError::Blocked) => None,
            written => Some(written.map_err(io::Error::other)),
        })
    }
}

impl AsyncRead for Stream {
    fn poll_read(self: Pin<&mut Self>, cx: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        self.connection.poll(cx, Awaited::Stream(self.id), |quic| {
            let mut stream = quic.recv_stream(self.id);
            // Its state is freed once its end has been read.
            let Ok(mut chunks) = stream.read(true) else { return Some(Ok(())) };
            let chunk = chunks.next(buffer.remaining());
            if chunks.finalize().should_transmit() {
                self.connection.send_soon();
            }
            match chunk {
                Ok(chunk) => {
                    buffer.put_slice(chunk.as_ref().map_or(&[], |chunk| &chunk.bytes));
                    Some(Ok(()))
                }
                Err(ReadError::Blocked) => None,
                Err(ReadError::Reset(_)) => Some(Err(ErrorKind::ConnectionReset.into())),
            }
        })
    }
}

impl AsyncWrite for Stream {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let written = self.poll_queue(cx, bytes);
        self.connection.send_soon();
        written
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        let finished = self.connection.with(|quic| quic.send_stream(self.id).finish());
        self.connection.send_soon();
        Poll::Ready(finished.map_err(io::Error::other))
    }
}
