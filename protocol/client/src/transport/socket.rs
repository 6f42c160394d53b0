//! A plain UDP socket for quinn. Its own needs socket options that Wine and Proton refuse, and they gain a client nothing.

use std::io::{self, IoSliceMut};
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use quinn::udp::{RecvMeta, Transmit};
use quinn::{AsyncUdpSocket, Endpoint, EndpointConfig, TokioRuntime, UdpPoller};
use tokio::io::ReadBuf;
use tokio::net::UdpSocket;

/// How Windows reports an oversized packet, which anyone can send.
const WSAEMSGSIZE: i32 = 10_040;

/// The endpoint must have only one connection, since the socket wakes only one sender.
pub(crate) async fn bind_endpoint(local: SocketAddr) -> io::Result<Endpoint> {
    let socket = Arc::new(Socket(UdpSocket::bind(local).await?));
    Endpoint::new_with_abstract_socket(EndpointConfig::default(), None, socket, Arc::new(TokioRuntime))
}

#[derive(Debug)]
struct Socket(UdpSocket);

#[derive(Debug)]
struct Poller(Arc<Socket>);

impl AsyncUdpSocket for Socket {
    fn create_io_poller(self: Arc<Self>) -> Pin<Box<dyn UdpPoller>> {
        Box::pin(Poller(self))
    }

    /// Any other failure counts as a lost packet, so that a connection outlasts a network that is down for a moment.
    fn try_send(&self, transmit: &Transmit) -> io::Result<()> {
        match self.0.try_send_to(transmit.contents, transmit.destination) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Err(error),
            _ => Ok(()),
        }
    }

    fn poll_recv(
        &self,
        cx: &mut Context,
        buffers: &mut [IoSliceMut],
        meta: &mut [RecvMeta],
    ) -> Poll<io::Result<usize>> {
        loop {
            let mut buffer = ReadBuf::new(&mut buffers[0]);
            match ready!(self.0.poll_recv_from(cx, &mut buffer)) {
                Ok(addr) => {
                    let len = buffer.filled().len();
                    meta[0] = RecvMeta { addr, len, stride: len, ..RecvMeta::default() };
                    return Poll::Ready(Ok(1));
                }
                Err(error) if error.raw_os_error() == Some(WSAEMSGSIZE) => {}
                Err(error) => return Poll::Ready(Err(error)),
            }
        }
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.0.local_addr()
    }
}

impl UdpPoller for Poller {
    fn poll_writable(self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        self.0.0.poll_send_ready(cx)
    }
}
