//! Chooses the result to send next. Those that have failed least go first, so that none can hold up the others.

use std::collections::BTreeSet;
use std::time::Duration;

use ledger_host_storage::ReportName;
use tokio::time::Instant;

const FIRST_DELAY: Duration = Duration::from_millis(250);
const MAX_DELAY: Duration = Duration::from_secs(60);
/// This replaces `MAX_DELAY` once the server is stopping.
const MAX_STOPPING_DELAY: Duration = Duration::from_secs(15);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct QueuedResult {
    pub failures: u32,
    pub name: ReportName,
    /// How many times its delay has doubled.
    doublings: u32,
}

#[derive(Default)]
pub(super) struct Schedule {
    ready: BTreeSet<QueuedResult>,
    waiting: BTreeSet<(Instant, QueuedResult)>,
    pub is_stopping: bool,
}

impl Schedule {
    pub(super) fn add(&mut self, name: ReportName) {
        self.ready.insert(QueuedResult { failures: 0, name, doublings: 0 });
    }

    pub(super) fn retry(&mut self, QueuedResult { failures, name, doublings }: QueuedResult) {
        let cap = if self.is_stopping { MAX_STOPPING_DELAY } else { MAX_DELAY };
        let queued =
            QueuedResult { failures: failures.saturating_add(1), name, doublings: doublings.saturating_add(1) };
        self.waiting.insert((Instant::now() + delay(doublings, cap), queued));
    }

    /// Makes every result ready now, and starts its delays again from the shortest.
    pub(super) fn begin_stopping(&mut self) {
        self.is_stopping = true;
        let waiting = std::mem::take(&mut self.waiting).into_iter().map(|(_, queued)| queued);
        let all = std::mem::take(&mut self.ready).into_iter().chain(waiting);
        self.ready = all.map(|queued| QueuedResult { doublings: 0, ..queued }).collect();
    }

    pub(super) fn take_ready(&mut self) -> Option<QueuedResult> {
        while self.next_time().is_some_and(|time| time <= Instant::now()) {
            self.ready.extend(self.waiting.pop_first().map(|(_, queued)| queued));
        }
        self.ready.pop_first()
    }

    /// Returns when the next waiting result will be ready.
    pub(super) fn next_time(&self) -> Option<Instant> {
        self.waiting.first().map(|(time, _)| *time)
    }

    pub(super) fn len(&self) -> usize {
        self.ready.len() + self.waiting.len()
    }

    pub(super) fn retain(&mut self, is_wanted: impl Fn(&ReportName) -> bool) {
        self.ready.retain(|queued| is_wanted(&queued.name));
        self.waiting.retain(|(_, queued)| is_wanted(&queued.name));
    }
}

/// A random part of up to half is taken off, so that results that failed together are not tried together again.
fn delay(doublings: u32, cap: Duration) -> Duration {
    FIRST_DELAY.saturating_mul(2u32.saturating_pow(doublings)).min(cap).mul_f64(1.0 - fastrand::f64() / 2.0)
}

#[test]
fn delays_double_up_to_the_cap_and_are_spread() {
    for (doublings, most) in [(0, FIRST_DELAY), (3, 8 * FIRST_DELAY), (u32::MAX, MAX_DELAY)] {
        let delays = BTreeSet::from_iter((0..100).map(|_| delay(doublings, MAX_DELAY)));
        assert!(delays.len() > 50 && delays.iter().all(|delay| (most / 2..=most).contains(delay)));
    }
}
