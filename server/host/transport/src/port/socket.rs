//! A UDP socket that the system watches only while it is quiet.
//!
//! A socket that is always watched wakes a thread for each packet that it receives or sends. This one is read by every
//! room that is about to step, and otherwise after a short delay.

use std::io::{self, ErrorKind, IoSliceMut};
use std::net::{SocketAddr, UdpSocket};
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker, ready};
use std::time::Duration;

use quinn::udp::{RecvMeta, Transmit, UdpSocketState};
use quinn::{AsyncUdpSocket, UdpPoller};
use tokio::io::Interest;
use tokio::time::{Instant, Sleep, sleep};

use super::sync::lock;

/// How long packets are left to gather, after some have been read.
const READ_DELAY: Duration = Duration::from_millis(2);
/// How long a connection waits after the system's buffer was found full.
const FULL_PAUSE: Duration = Duration::from_millis(1);

#[derive(Debug)]
pub(super) struct Socket {
    udp: UdpSocket,
    /// It is absent where the system refuses its socket options, as Wine does.
    state: Option<UdpSocketState>,
    read_state: Mutex<ReadState>,
    reader: Arc<Mutex<Option<Waker>>>,
    was_full: AtomicBool,
}

#[derive(Debug)]
struct ReadState {
    has_read: bool,
    delay: Pin<Box<Sleep>>,
    /// A second handle to the socket, registered with tokio. It exists from when a delay ends with nothing to read
    /// until a packet arrives.
    watch: Option<tokio::net::UdpSocket>,
}

impl Socket {
    pub(super) fn new(udp: UdpSocket, reader: Arc<Mutex<Option<Waker>>>) -> io::Result<Self> {
        udp.set_nonblocking(true)?;
        let state = UdpSocketState::new((&udp).into()).ok();
        let read_state = Mutex::new(ReadState { has_read: false, delay: Box::pin(sleep(Duration::ZERO)), watch: None });
        Ok(Self { udp, state, read_state, reader, was_full: false.into() })
    }

    fn receive(&self, buffers: &mut [IoSliceMut], meta: &mut [RecvMeta]) -> io::Result<usize> {
        let Some(state) = &self.state else {
            let (len, addr) = self.udp.recv_from(&mut buffers[0])?;
            meta[0] = RecvMeta { addr, len, stride: len, ..RecvMeta::default() };
            return Ok(1);
        };
        state.recv((&self.udp).into(), buffers, meta)
    }
}

impl ReadState {
    /// Returns `Ready` when the socket is worth reading again.
    fn poll_wait(&mut self, udp: &UdpSocket, cx: &mut Context) -> Poll<io::Result<()>> {
        if std::mem::take(&mut self.has_read) {
            self.delay.as_mut().reset(Instant::now() + READ_DELAY);
        }
        ready!(self.delay.as_mut().poll(cx));
        self.watch = self.watch.take().or_else(|| udp.try_clone().and_then(tokio::net::UdpSocket::from_std).ok());
        match &self.watch {
            Some(watch) => {
                ready!(watch.poll_recv_ready(cx))?;
                // This clears the readiness before the read that follows.
                watch.try_io(Interest::READABLE, || Err::<(), _>(ErrorKind::WouldBlock.into())).ok();
            }
            // The socket could not be registered, so it is polled after each delay instead.
            None => self.has_read = true,
        }
        Poll::Ready(Ok(()))
    }
}

impl AsyncUdpSocket for Socket {
    fn poll_recv(
        &self,
        cx: &mut Context,
        buffers: &mut [IoSliceMut],
        meta: &mut [RecvMeta],
    ) -> Poll<io::Result<usize>> {
        let mut read_state = lock(&self.read_state);
        loop {
            match self.receive(buffers, meta) {
                Ok(count) => {
                    (read_state.has_read, read_state.watch) = (true, None);
                    return Poll::Ready(Ok(count));
                }
                // Any other error is about one packet, and would end the endpoint.
                Err(error) => read_state.has_read |= error.kind() != ErrorKind::WouldBlock,
            }
            if read_state.poll_wait(&self.udp, cx)?.is_pending() {
                *lock(&self.reader) = Some(cx.waker().clone());
                return Poll::Pending;
            }
        }
    }

    /// The only error is a full buffer.
    fn try_send(&self, transmit: &Transmit) -> io::Result<()> {
        let sent = match &self.state {
            Some(state) => state.send((&self.udp).into(), transmit),
            None => match self.udp.send_to(transmit.contents, transmit.destination) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => Err(error),
                _ => Ok(()),
            },
        };
        sent.inspect_err(|_| self.was_full.store(true, Ordering::Relaxed))
    }

    fn create_io_poller(self: Arc<Self>) -> Pin<Box<dyn UdpPoller>> {
        Box::pin(Sender { socket: self, pause: None })
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.udp.local_addr()
    }

    /// A connection keeps a buffer for this many packets for life, and little but its snapshot would fill more than
    /// one.
    fn max_transmit_segments(&self) -> usize {
        1
    }

    fn max_receive_segments(&self) -> usize {
        self.state.as_ref().map_or(1, UdpSocketState::gro_segments)
    }

    fn may_fragment(&self) -> bool {
        self.state.as_ref().is_none_or(UdpSocketState::may_fragment)
    }
}

/// A connection polls this before it sends each packet.
#[derive(Debug)]
struct Sender {
    socket: Arc<Socket>,
    pause: Option<Pin<Box<Sleep>>>,
}

impl UdpPoller for Sender {
    fn poll_writable(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        let was_full = &self.socket.was_full;
        if was_full.load(Ordering::Relaxed) && was_full.swap(false, Ordering::Relaxed) {
            self.pause = Some(Box::pin(sleep(FULL_PAUSE)));
        }
        if let Some(pause) = &mut self.pause {
            ready!(pause.as_mut().poll(cx));
        }
        self.pause = None;
        Poll::Ready(Ok(()))
    }
}

#[cfg(test)]
mod tests {
    use std::future::poll_fn;

    use super::*;

    async fn receive(socket: &Socket) -> u8 {
        let (mut byte, mut meta) = ([0], [RecvMeta::default()]);
        poll_fn(|cx| socket.poll_recv(cx, &mut [IoSliceMut::new(&mut byte)], &mut meta)).await.unwrap();
        byte[0]
    }

    #[tokio::test]
    async fn it_is_watched_only_while_quiet_and_misses_nothing() {
        let [udp, peer] = [(); 2].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap());
        peer.connect(udp.local_addr().unwrap()).unwrap();
        let socket = Socket::new(udp, Arc::default()).unwrap();
        let is_watched = || lock(&socket.read_state).watch.is_some();
        for byte in [1, 3] {
            let once_quiet = async {
                while !is_watched() {
                    sleep(READ_DELAY).await;
                }
                peer.send(&[byte]).unwrap();
            };
            assert_eq!(tokio::join!(receive(&socket), once_quiet).0, byte);
            assert!(!is_watched());
            let during_the_delay = async { peer.send(&[byte + 1]).unwrap() };
            assert_eq!(tokio::join!(biased; receive(&socket), during_the_delay).0, byte + 1);
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_full_buffer_makes_a_sender_pause_once() {
        let socket = Arc::new(Socket::new(UdpSocket::bind("127.0.0.1:0").unwrap(), Arc::default()).unwrap());
        let (mut sender, began) = (socket.clone().create_io_poller(), Instant::now());
        socket.was_full.store(true, Ordering::Relaxed);
        for _ in 0..3 {
            poll_fn(|cx| sender.as_mut().poll_writable(cx)).await.unwrap();
        }
        assert!((FULL_PAUSE..=2 * FULL_PAUSE).contains(&began.elapsed()));
    }
}
