//! Making a client's connections in the background: its first, and those that replace a lost one.

use std::pin::Pin;
use std::sync::{Arc, LazyLock};
use std::task::{Context, Poll};
use std::time::Duration;

use ledger_wire::CloseCode;
use tokio::runtime::{self, Handle, Runtime};
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use crate::Error;
use crate::link::Link;

/// Longer than a server's grace period, which a restart begins anew.
pub(crate) const RECONNECT_FOR: Duration = Duration::from_secs(60);
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
/// A dead port says nothing, so a try is cut short: after this, and some of the last connection's round trips.
const FIRST_TRY: Duration = Duration::from_millis(500);
const LONGEST_TRY: Duration = Duration::from_secs(2);
const ROUND_TRIPS_A_TRY: u32 = 4;

/// Runs the connections of programs that have no tokio runtime.
static OWN_RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let mut builder = runtime::Builder::new_multi_thread();
    builder.worker_threads(1).thread_name("ledger-client").enable_all().build().expect("a thread can be started")
});

type Dial = Pin<Box<dyn Future<Output = Result<Link, Error>> + Send>>;

pub(crate) struct Dialler {
    runtime: Handle,
    dial: Arc<dyn Fn() -> Dial + Send + Sync>,
}

impl Dialler {
    pub fn new<F>(dial: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Link, Error>> + Send + 'static,
    {
        let runtime = Handle::try_current().unwrap_or_else(|_| OWN_RUNTIME.handle().clone());
        Self { runtime, dial: Arc::new(move || Box::pin(dial())) }
    }

    pub fn dial(&self) -> Task<Link> {
        let dial = self.dial.clone();
        Task(self.runtime.spawn(async move { dial().await }))
    }

    /// Pauses, and makes one short try.
    pub fn redial(&self, failures: u32, round_trip: Duration) -> Task<Link> {
        let dial = self.dial.clone();
        let patience = doubled(FIRST_TRY, failures, LONGEST_TRY) + round_trip * ROUND_TRIPS_A_TRY;
        Task(self.runtime.spawn(async move {
            sleep(pause(failures)).await;
            timeout(patience, dial()).await.unwrap_or_else(|_| Err(Error::Unreachable("it does not answer".into())))
        }))
    }

    /// A timer that can be polled from a thread with no runtime.
    pub fn alarm(&self, after: Duration) -> Task<()> {
        Task(self.runtime.spawn(async move {
            sleep(after).await;
            Ok(())
        }))
    }
}

/// Work that stops when it is dropped.
pub(crate) struct Task<T>(JoinHandle<Result<T, Error>>);

impl<T> Task<T> {
    pub fn poll(&mut self, cx: &mut Context) -> Poll<Result<T, Error>> {
        Pin::new(&mut self.0).poll(cx).map(|done| done.unwrap_or(Err(Error::Lost("its runtime has stopped".into()))))
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// Whether another connection may fare better.
pub(crate) fn may_pass(error: &Error) -> bool {
    use CloseCode::*;
    matches!(error, Error::Lost(_) | Error::Unreachable(_))
        || matches!(error.close_code(), Some(ShuttingDown | TooSlow | Internal | ServerFull | HelloTimeout))
}

/// Jittered, so that the players of a restarted server do not all come at once.
fn pause(failures: u32) -> Duration {
    doubled(FIRST_PAUSE, failures, LONGEST_PAUSE).mul_f64(0.5 + fastrand::f64() / 2.0)
}

fn doubled(first: Duration, times: u32, most: Duration) -> Duration {
    first.saturating_mul(2u32.saturating_pow(times)).min(most)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_double_up_to_a_second_and_differ() {
        for (failures, most) in [(0, 50), (1, 100), (4, 800), (5, 1000), (u32::MAX, 1000)] {
            let pauses: Vec<_> = (0..100).map(|_| pause(failures)).collect();
            assert!(pauses.iter().all(|pause| (most / 2..=most).contains(&pause.as_millis())));
            assert!(pauses.iter().any(|&pause| pause != pauses[0]));
        }
    }

    #[test]
    fn a_refusal_of_the_player_is_final() {
        use CloseCode::*;
        for code in [Left, Replaced, Kicked, Unauthorized, CannotResume, TooFast, RoomClosed, Malformed, Version]
            .into_iter()
            .chain([Displaced, Restarted])
        {
            assert!(!may_pass(&Error::Closed(code.into())), "{code:?}");
        }
        assert!(!may_pass(&Error::Untrusted(String::new())));
    }
}
