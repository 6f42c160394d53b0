//! Opens a client's connections in the background: its first, and those that replace a lost one.

use std::pin::Pin;
use std::sync::{Arc, LazyLock};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use tokio::runtime::{self, Handle, Runtime};
use tokio::task::JoinHandle;
use tokio::time::{sleep, sleep_until, timeout};

use crate::Error;
use crate::transport::Transport;

/// An attempt is given this many of the last round trips beyond its timeout.
const ROUND_TRIPS_PER_ATTEMPT: u32 = 4;

/// Runs the connections of programs that have no tokio runtime.
static OWN_RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let mut builder = runtime::Builder::new_multi_thread();
    builder.worker_threads(1).thread_name("ledger-client").enable_all().build().expect("a thread can be started")
});

type Boxed<T> = Pin<Box<dyn Future<Output = Result<T, Error>> + Send>>;

/// One attempt at a connection, which has not begun.
pub(crate) struct Attempt {
    open: Boxed<Transport>,
    token: Option<String>,
}

impl Attempt {
    pub(crate) fn new(
        open: impl Future<Output = Result<Transport, Error>> + Send + 'static,
        token: Option<String>,
    ) -> Self {
        Self { open: Box::pin(open), token }
    }
}

/// A connection, and any fresh token for its hello.
pub(crate) type Opened = (Transport, Option<String>);

pub(crate) struct Dialer {
    runtime: Handle,
    prepare: Arc<dyn Fn(bool) -> Boxed<Attempt> + Send + Sync>,
}

impl Dialer {
    /// `prepare` is told whether an earlier connection was lost. Its time does not count against the attempt.
    pub(crate) fn new<F>(prepare: impl Fn(bool) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Attempt, Error>> + Send + 'static,
    {
        let runtime = Handle::try_current().unwrap_or_else(|_| OWN_RUNTIME.handle().clone());
        Self { runtime, prepare: Arc::new(move |is_again| Box::pin(prepare(is_again))) }
    }

    pub(crate) fn open(&self) -> Task<Opened> {
        let prepare = self.prepare.clone();
        Task(self.runtime.spawn(async move {
            let Attempt { open, token } = prepare(false).await?;
            Ok((open.await?, token))
        }))
    }

    /// Waits, and then makes one short attempt.
    pub(crate) fn reopen(&self, delay: Duration, limit: Duration, round_trip: Duration) -> Task<Opened> {
        let prepare = self.prepare.clone();
        let limit = limit + round_trip * ROUND_TRIPS_PER_ATTEMPT;
        Task(self.runtime.spawn(async move {
            sleep(delay).await;
            let Attempt { open, token } = prepare(true).await?;
            let opened = timeout(limit, open).await.map_err(|_| Error::Unreachable("it does not answer".into()))?;
            Ok((opened?, token))
        }))
    }

    /// Starts a timer that can be polled from a thread with no runtime.
    pub(crate) fn timer(&self, deadline: Instant) -> Task<()> {
        Task(self.runtime.spawn(async move {
            sleep_until(deadline.into()).await;
            Ok(())
        }))
    }
}

/// Work that stops when it is dropped.
pub(crate) struct Task<T>(JoinHandle<Result<T, Error>>);

impl<T> Task<T> {
    pub(crate) fn poll(&mut self, cx: &mut Context) -> Poll<Result<T, Error>> {
        Pin::new(&mut self.0).poll(cx).map(|done| done.unwrap_or(Err(Error::Lost("its runtime has stopped".into()))))
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.0.abort();
    }
}
