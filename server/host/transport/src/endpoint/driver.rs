//! Moves packets between the socket and the connections, and runs their timers.
//!
//! Waking a thread costs more than a packet does. So no connection has a task: a room reads the socket before it steps,
//! and sends for its clients afterwards. The endpoint's one task does whatever the rooms leave.

use std::io::{self, ErrorKind, IoSliceMut};
use std::net::UdpSocket;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard, TryLockError};
use std::time::{Duration, Instant};

use bytes::BytesMut;
use ledger_host_common::lock;
use quinn::udp::{BATCH_SIZE, RecvMeta};
use quinn_proto::{
    ConnectionError, ConnectionEvent, ConnectionHandle, DatagramEvent, EcnCodepoint, EndpointConfig, EndpointEvent,
    Incoming, ServerConfig, Transmit,
};
use tokio::sync::mpsc;
use tokio::time::sleep;

use super::connection::SharedConnection;
use super::socket::{Output, PACKETS_PER_SEND, Packets, Socket};
use super::timers::{NEVER, Timers};

/// While packets keep coming, the task looks for them this often.
const POLL_INTERVAL: Duration = Duration::from_millis(3);
/// After this long a reader leaves the rest to the task, so that a flood delays no step.
const MAX_READ_TIME: Duration = Duration::from_millis(1);
/// The system may join many packets from one sender, up to this size.
const READ_BYTES: usize = 64 << 10;
/// This much may wait for room in the system's buffer. More is lost, as at any full queue, and QUIC sends it again.
const MAX_HELD_BYTES: usize = 4 << 20;

pub(crate) struct Endpoint {
    socket: Socket,
    /// No connection is locked while this is held.
    router: Mutex<Router>,
    /// The packets that the socket has had no room for. While there are any, later ones queue behind them.
    held: Mutex<Packets>,
    is_holding: AtomicBool,
    timers: Arc<Timers>,
    has_read: AtomicBool,
}

struct Router {
    quic: quinn_proto::Endpoint,
    /// This is indexed by handle.
    connections: Vec<Option<Arc<SharedConnection>>>,
    /// The server's `max_incoming` bounds this queue.
    incoming: mpsc::UnboundedSender<Incoming>,
    buffers: Box<[u8]>,
}

impl Endpoint {
    /// Starts its task on the current runtime. Returns it with the handshakes that clients begin.
    pub(crate) fn open(
        udp: UdpSocket,
        config: EndpointConfig,
        server: ServerConfig,
    ) -> io::Result<(Arc<Self>, mpsc::UnboundedReceiver<Incoming>)> {
        let (socket, (incoming, handshakes)) = (Socket::new(udp)?, mpsc::unbounded_channel());
        let quic = quinn_proto::Endpoint::new(config.into(), Some(server.into()), !socket.may_fragment(), None);
        let buffers = vec![0; READ_BYTES * BATCH_SIZE].into();
        let endpoint = Arc::new(Self {
            socket,
            router: Mutex::new(Router { quic, connections: Vec::new(), incoming, buffers }),
            held: Mutex::default(),
            is_holding: false.into(),
            timers: Arc::new(Timers::new()),
            has_read: false.into(),
        });
        tokio::spawn(endpoint.clone().run());
        Ok((endpoint, handshakes))
    }

    async fn run(self: Arc<Self>) {
        loop {
            let is_empty = self.receive_with(|| Some(lock(&self.router)));
            let is_busy = self.run_timers() | self.send_held() | self.has_read.swap(false, SeqCst);
            if !is_empty {
                tokio::task::yield_now().await;
            } else if is_busy {
                sleep(POLL_INTERVAL).await;
            } else {
                tokio::select! {
                    readable = self.socket.readable() => if readable.is_err() {
                        sleep(POLL_INTERVAL).await;
                    },
                    () = self.timers.wait() => {}
                }
            }
        }
    }

    /// Takes the packets that have come, unless another thread is doing so.
    pub(crate) fn receive(&self) {
        self.receive_with(|| match self.router.try_lock() {
            Ok(router) => Some(router),
            Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => None,
        });
    }

    /// Returns whether it has emptied the socket. Packets are decrypted with the router unlocked, so threads share that.
    fn receive_with<'a>(&'a self, router: impl Fn() -> Option<MutexGuard<'a, Router>>) -> bool {
        let (began, mut output, mut routed) = (Instant::now(), Output::default(), Vec::new());
        let (mut now, mut is_empty) = (began, false);
        while !is_empty && now - began < MAX_READ_TIME {
            let Some(read) = router().map(|mut it| it.read(&self.socket, &mut routed, &mut output)) else { break };
            // Any other error is about one packet.
            is_empty = read.is_err_and(|error| error.kind() == ErrorKind::WouldBlock);
            self.has_read.fetch_or(!is_empty, SeqCst);
            now = Instant::now();
            for (connection, event) in routed.drain(..) {
                connection.drive(Some(event), now, &mut output, |handle, event| self.handle_event(handle, event));
            }
        }
        self.send(&mut output);
        is_empty
    }

    /// Runs these connections' timers, and sends all that they have to send.
    fn drive(&self, connections: &[Arc<SharedConnection>]) {
        let (mut now, mut output) = (Instant::now(), Output::default());
        for connection in connections {
            connection.drive(None, now, &mut output, |handle, event| self.handle_event(handle, event));
            if output.packets.len() >= PACKETS_PER_SEND {
                self.send(&mut output);
                now = Instant::now();
            }
        }
        self.send(&mut output);
    }

    fn send(&self, Output { packets, .. }: &mut Output) {
        if !self.is_holding.load(SeqCst) {
            self.socket.send(packets);
        }
        if packets.len() > 0 {
            let mut held = lock(&self.held);
            // The queue may have emptied while this waited for it, and must not be filled again needlessly.
            if held.len() == 0 {
                self.socket.send(packets);
            }
            held.take_from(packets, MAX_HELD_BYTES);
            self.is_holding.store(held.len() > 0, SeqCst);
            self.timers.note(0);
        }
    }

    /// Returns whether some are still held.
    fn send_held(&self) -> bool {
        let mut held = lock(&self.held);
        let mut packets = std::mem::take(&mut *held);
        self.socket.send(&mut packets);
        held.take_from(&mut packets, usize::MAX);
        self.is_holding.store(held.len() > 0, SeqCst);
        held.len() > 0
    }

    /// Returns whether any was due. A busy connection's deadline moves with every step and seldom comes, so looking at
    /// them all now and then costs less than keeping them in a queue.
    fn run_timers(self: &Arc<Self>) -> bool {
        let Some(now) = self.timers.take_due() else { return false };
        let (mut due, mut next) = (Vec::new(), NEVER);
        for connection in lock(&self.router).connections.iter().flatten() {
            match connection.deadline() {
                deadline if deadline <= now => due.push(connection.clone()),
                deadline => next = next.min(deadline),
            }
        }
        self.timers.note(next);
        // A batch may drive its connections at any push, so the router must be unlocked by now.
        let mut batch = SendBatch::default();
        due.into_iter().for_each(|connection| batch.push(self, connection));
        batch.endpoint.is_some()
    }

    /// Passes on what a connection has to tell the endpoint, and returns the answer.
    fn handle_event(&self, handle: ConnectionHandle, event: EndpointEvent) -> Option<ConnectionEvent> {
        let mut router = lock(&self.router);
        if event.is_drained() {
            router.connections[handle.0] = None;
        }
        router.quic.handle_event(handle, event)
    }

    pub(super) fn accept(&self, incoming: Incoming) -> Result<Arc<SharedConnection>, ConnectionError> {
        let mut accepted = Err(ConnectionError::LocallyClosed);
        self.respond(|router, bytes| match router.quic.accept(incoming, Instant::now(), bytes, None) {
            Ok((handle, quic)) => {
                let connection = SharedConnection::new(self.timers.clone(), handle, quic);
                router.connections.resize(router.connections.len().max(handle.0 + 1), None);
                router.connections[handle.0] = Some(connection.clone());
                accepted = Ok(connection);
                None
            }
            Err(error) => {
                accepted = Err(error.cause);
                error.response
            }
        });
        accepted.inspect(|connection| self.drive(std::slice::from_ref(connection)))
    }

    pub(crate) fn refuse(&self, incoming: Incoming) {
        self.respond(|router, bytes| Some(router.quic.refuse(incoming, bytes)));
    }

    /// Asks the client to prove its address first.
    pub(crate) fn retry(&self, incoming: Incoming) {
        self.respond(|Router { quic, .. }, bytes| {
            Some(quic.retry(incoming, bytes).unwrap_or_else(|error| quic.refuse(error.into_incoming(), bytes)))
        });
    }

    fn respond(&self, make: impl FnOnce(&mut Router, &mut Vec<u8>) -> Option<Transmit>) {
        let mut output = Output::default();
        output.add(|bytes| make(&mut lock(&self.router), bytes));
        self.send(&mut output);
    }

    pub(crate) fn close_all(&self, code: u32, reason: &str) {
        let connections = Vec::from_iter(lock(&self.router).connections.iter().flatten().cloned());
        connections.iter().for_each(|connection| connection.close(code, reason));
    }

    /// Completes when no connection is left.
    pub(crate) async fn emptied(&self) {
        while lock(&self.router).quic.open_connections() > 0 {
            sleep(POLL_INTERVAL).await;
        }
    }
}

impl Router {
    /// Reads the socket once, and finds each packet's connection.
    fn read(
        &mut self,
        socket: &Socket,
        routed: &mut Vec<(Arc<SharedConnection>, ConnectionEvent)>,
        output: &mut Output,
    ) -> io::Result<()> {
        let (mut chunks, mut metas) = (self.buffers.chunks_mut(READ_BYTES), [RecvMeta::default(); BATCH_SIZE]);
        let mut buffers: [_; BATCH_SIZE] = std::array::from_fn(|_| IoSliceMut::new(chunks.next().unwrap_or_default()));
        let (count, now) = (socket.receive(&mut buffers, &mut metas)?, Instant::now());
        for (meta, buffer) in metas.iter().zip(&buffers).take(count) {
            let ecn = meta.ecn.and_then(|ecn| EcnCodepoint::from_bits(ecn as u8));
            for packet in buffer[..meta.len].chunks(meta.stride.max(1)) {
                output.add(|bytes| {
                    match self.quic.handle(now, meta.addr, meta.dst_ip, ecn, BytesMut::from(packet), bytes)? {
                        DatagramEvent::ConnectionEvent(handle, event) => {
                            routed.push((self.connections.get(handle.0)?.clone()?, event));
                        }
                        DatagramEvent::NewConnection(incoming) => {
                            self.quic.ignore(self.incoming.send(incoming).err()?.0)
                        }
                        DatagramEvent::Response(response) => return Some(response),
                    }
                    None
                });
            }
        }
        Ok(())
    }
}

/// Connections that have something to send. Their packets leave together, at the latest when it is dropped.
#[derive(Default)]
pub struct SendBatch {
    endpoint: Option<Arc<Endpoint>>,
    connections: Vec<Arc<SharedConnection>>,
}

impl SendBatch {
    /// A full batch goes to a task, so that the threads share a crowd, and other rooms can step in between.
    pub(super) fn push(&mut self, endpoint: &Arc<Endpoint>, connection: Arc<SharedConnection>) {
        if self.connections.len() == PACKETS_PER_SEND {
            let full = std::mem::take(self);
            tokio::spawn(async move { drop(full) });
        }
        self.endpoint.get_or_insert_with(|| endpoint.clone());
        self.connections.push(connection);
    }
}

impl Drop for SendBatch {
    fn drop(&mut self) {
        self.endpoint.iter().for_each(|endpoint| endpoint.drive(&self.connections));
    }
}
