//! How quinn is run. Waking a thread costs more than a packet does, so a room does its own packets' work: it reads the
//! socket before it steps, and sends what it wrote before it gives up its thread.

mod driver;
mod socket;

use std::future::poll_fn;
use std::io;
use std::net::UdpSocket;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Waker;
use std::time::Instant;

use quinn::{AsyncTimer, AsyncUdpSocket, Runtime, TokioRuntime};
use tokio::task::coop::unconstrained;

use self::socket::Socket;

/// It is public for the benchmarks alone.
#[doc(hidden)]
#[derive(Clone, Debug, Default)]
pub struct Port {
    /// Wakes the endpoint's driver. None while that is reading.
    reader: Arc<Mutex<Option<Waker>>>,
}

impl Port {
    /// Each time that the room runs, it first takes in what has come, and afterwards sends what it wrote.
    pub fn serve<F: Future>(self, room: F) -> impl Future<Output = F::Output> {
        // Or the packets, by spending the task's budget, would put off the step.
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

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
