//! Chooses the result to send next. Those that have failed least go first, so that none can hold up the others.

use std::collections::BTreeSet;
use std::time::Duration;

use ledger_host_storage::ResultName;
use tokio::time::Instant;

const FIRST_DELAY: Duration = Duration::from_millis(250);
const MAX_DELAY: Duration = Duration::from_secs(60);
/// This replaces `MAX_DELAY` once the server is stopping.
const MAX_STOPPING_DELAY: Duration = Duration::from_secs(1);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct QueuedResult {
    pub failures: u32,
    pub name: ResultName,
}

#[derive(Default)]
pub(super) struct Schedule {
    ready: BTreeSet<QueuedResult>,
    waiting: BTreeSet<(Instant, QueuedResult)>,
    pub is_stopping: bool,
}

impl Schedule {
    pub(super) fn add(&mut self, name: ResultName) {
        self.ready.insert(QueuedResult { failures: 0, name });
    }

    pub(super) fn retry(&mut self, QueuedResult { failures, name }: QueuedResult) {
        let cap = if self.is_stopping { MAX_STOPPING_DELAY } else { MAX_DELAY };
        let delay = FIRST_DELAY.saturating_mul(2u32.saturating_pow(failures)).min(cap);
        self.waiting.insert((Instant::now() + delay, QueuedResult { failures: failures.saturating_add(1), name }));
    }

    /// Makes every result ready now, and keeps later delays short.
    pub(super) fn begin_stopping(&mut self) {
        self.is_stopping = true;
        self.ready.extend(std::mem::take(&mut self.waiting).into_iter().map(|(_, queued)| queued));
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

    pub(super) fn retain(&mut self, is_wanted: impl Fn(&ResultName) -> bool) {
        self.ready.retain(|queued| is_wanted(&queued.name));
        self.waiting.retain(|(_, queued)| is_wanted(&queued.name));
    }
}
