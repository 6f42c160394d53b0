//! When an endpoint must next look at its connections.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::{Duration, Instant};

use tokio::sync::Notify;

/// A time, in microseconds since the endpoint opened.
pub(super) type Deadline = u64;
pub(super) const NEVER: Deadline = Deadline::MAX;

pub(super) struct Timers {
    opened: Instant,
    /// No connection is due before this.
    next: AtomicU64,
    wakeup: Notify,
}

impl Timers {
    pub(super) fn new() -> Self {
        Self { opened: Instant::now(), next: NEVER.into(), wakeup: Notify::new() }
    }

    pub(super) fn deadline_at(&self, time: Instant) -> Deadline {
        time.saturating_duration_since(self.opened).as_micros() as Deadline
    }

    /// Call this after storing a connection's new deadline.
    pub(super) fn note(&self, deadline: Deadline) {
        if deadline < self.next.load(SeqCst) {
            self.next.fetch_min(deadline, SeqCst);
            self.wakeup.notify_one();
        }
    }

    /// If a deadline has come, this forgets them all and returns the time. The caller must note those that remain.
    pub(super) fn take_due(&self) -> Option<Deadline> {
        let now = self.deadline_at(Instant::now());
        self.next.fetch_update(SeqCst, SeqCst, |next| (next <= now).then_some(NEVER)).ok().map(|_| now)
    }

    /// Completes when the next deadline comes, or an earlier one is noted.
    pub(super) async fn wait(&self) {
        let wait = self.next.load(SeqCst).saturating_sub(self.deadline_at(Instant::now()));
        tokio::time::timeout(Duration::from_micros(wait), self.wakeup.notified()).await.ok();
    }
}
