//! The runtime that quinn runs on. Waking a thread costs more than a packet does, so a room does its own packets' work:
//! it reads the socket before it steps, and sends what it wrote before it gives up its thread.

mod driver;
mod socket;
mod sync;

use std::future::poll_fn;
use std::io;
use std::net::UdpSocket;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::Waker;
use std::time::Instant;

use quinn::{AsyncTimer, AsyncUdpSocket, Runtime, TokioRuntime};
use tokio::task::coop::unconstrained;

use self::socket::Socket;
use self::sync::lock;

/// Drives the players' UDP port from the rooms' tasks. It is all that a room knows of how packets are moved.
#[doc(hidden)]
#[derive(Clone, Debug, Default)]
pub struct Port {
    /// The waker of the endpoint's driver. It is `None` while that driver is reading.
    reader: Arc<Mutex<Option<Waker>>>,
}

impl Port {
    /// Wraps a room's task, so that each poll first receives the packets that have come, and afterwards sends what the
    /// room wrote.
    pub fn serve<F: Future>(self, room: F) -> impl Future<Output = F::Output> {
        // Otherwise the packets could spend the task's cooperative budget and delay the step.
        let mut room = Box::pin(unconstrained(room));
        poll_fn(move |cx| {
            let reader = lock(&self.reader).take();
            driver::run_woken_by(|| reader.map(Waker::wake));
            driver::run_woken_by(|| room.as_mut().poll(cx))
        })
    }
}

impl Runtime for Port {
    fn new_timer(&self, deadline: Instant) -> Pin<Box<dyn AsyncTimer>> {
        TokioRuntime.new_timer(deadline)
    }

    fn spawn(&self, future: Pin<Box<dyn Future<Output = ()> + Send>>) {
        driver::spawn(future);
    }

    fn wrap_udp_socket(&self, socket: UdpSocket) -> io::Result<Arc<dyn AsyncUdpSocket>> {
        Ok(Arc::new(Socket::new(socket, self.reader.clone())?))
    }
}
