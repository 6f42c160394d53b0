//! Opens a client's connections in the background: its first, and those that replace a lost one.

use std::pin::Pin;
use std::sync::{Arc, LazyLock};
use std::task::{Context, Poll};
use std::time::Duration;

use ledger_wire::CloseCode;
use tokio::runtime::{self, Handle, Runtime};
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use crate::Error;
use crate::transport::Transport;

/// This outlasts a server's grace period, even if a restart begins that period again.
pub(crate) const RECONNECT_FOR: Duration = Duration::from_secs(60);
const FIRST_BACKOFF: Duration = Duration::from_millis(50);
const LONGEST_BACKOFF: Duration = Duration::from_secs(1);
/// A dead port never answers, so an attempt is abandoned after this long, plus a few of the last round trips.
const FIRST_ATTEMPT: Duration = Duration::from_millis(500);
const LONGEST_ATTEMPT: Duration = Duration::from_secs(2);
const ROUND_TRIPS_PER_ATTEMPT: u32 = 4;

/// Runs the connections of programs that have no tokio runtime.
static OWN_RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let mut builder = runtime::Builder::new_multi_thread();
    builder.worker_threads(1).thread_name("ledger-client").enable_all().build().expect("a thread can be started")
});

type Opening = Pin<Box<dyn Future<Output = Result<Transport, Error>> + Send>>;

pub(crate) struct TransportFactory {
    runtime: Handle,
    open: Arc<dyn Fn() -> Opening + Send + Sync>,
}

impl TransportFactory {
    pub(crate) fn new<F>(open: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Transport, Error>> + Send + 'static,
    {
        let runtime = Handle::try_current().unwrap_or_else(|_| OWN_RUNTIME.handle().clone());
        Self { runtime, open: Arc::new(move || Box::pin(open())) }
    }

    pub(crate) fn open(&self) -> Task<Transport> {
        let open = self.open.clone();
        Task(self.runtime.spawn(async move { open().await }))
    }

    /// Waits for the backoff, and then makes one short attempt.
    pub(crate) fn reopen(&self, failures: u32, round_trip: Duration) -> Task<Transport> {
        let open = self.open.clone();
        let limit = doubled(FIRST_ATTEMPT, failures, LONGEST_ATTEMPT) + round_trip * ROUND_TRIPS_PER_ATTEMPT;
        Task(self.runtime.spawn(async move {
            sleep(backoff(failures)).await;
            timeout(limit, open()).await.unwrap_or_else(|_| Err(Error::Unreachable("it does not answer".into())))
        }))
    }

    /// Starts a timer that can be polled from a thread with no runtime.
    pub(crate) fn timer(&self, after: Duration) -> Task<()> {
        Task(self.runtime.spawn(async move {
            sleep(after).await;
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

/// Whether another connection might succeed after this error.
pub(crate) fn is_retryable(error: &Error) -> bool {
    use CloseCode::*;
    matches!(error, Error::Lost(_) | Error::Unreachable(_))
        || matches!(error.close_code(), Some(ShuttingDown | TooSlow | Internal | ServerFull | HelloTimeout))
}

/// The delay is jittered, so that the players of a restarted server do not all come at once.
fn backoff(failures: u32) -> Duration {
    doubled(FIRST_BACKOFF, failures, LONGEST_BACKOFF).mul_f64(0.5 + fastrand::f64() / 2.0)
}

fn doubled(first: Duration, times: u32, most: Duration) -> Duration {
    first.saturating_mul(2u32.saturating_pow(times)).min(most)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backoffs_double_up_to_a_second_and_differ() {
        for (failures, most) in [(0, 50), (1, 100), (4, 800), (5, 1000), (u32::MAX, 1000)] {
            let backoffs: Vec<_> = (0..100).map(|_| backoff(failures)).collect();
            assert!(backoffs.iter().all(|backoff| (most / 2..=most).contains(&backoff.as_millis())));
            assert!(backoffs.iter().any(|&backoff| backoff != backoffs[0]));
        }
    }

    #[test]
    fn a_refusal_of_the_player_is_final() {
        use CloseCode::*;
        for code in [Left, Replaced, Kicked, Unauthorized, CannotResume, TooFast, RoomClosed, Malformed, Version]
            .into_iter()
            .chain([Displaced, Restarted])
        {
            assert!(!is_retryable(&Error::Closed(code.into())), "{code:?}");
        }
        assert!(!is_retryable(&Error::Untrusted(String::new())));
    }
}
