//! Which result is sent next. Those that have failed least go first, so that none can hold up the others.

use std::collections::BTreeSet;
use std::time::Duration;

use tokio::time::Instant;

use crate::storage::ResultName;

const FIRST_DELAY: Duration = Duration::from_millis(250);
const MAX_DELAY: Duration = Duration::from_secs(60);
/// In a server that is stopping.
const MAX_LAST_DELAY: Duration = Duration::from_secs(1);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Parcel {
    pub failures: u32,
    pub name: ResultName,
}

#[derive(Default)]
pub(super) struct Schedule {
    ready: BTreeSet<Parcel>,
    waiting: BTreeSet<(Instant, Parcel)>,
    pub is_last_call: bool,
}

impl Schedule {
    pub fn add(&mut self, name: ResultName) {
        self.ready.insert(Parcel { failures: 0, name });
    }

    pub fn retry(&mut self, Parcel { failures, name }: Parcel) {
        let cap = if self.is_last_call { MAX_LAST_DELAY } else { MAX_DELAY };
        let delay = FIRST_DELAY.saturating_mul(2u32.saturating_pow(failures)).min(cap);
        self.waiting.insert((Instant::now() + delay, Parcel { failures: failures.saturating_add(1), name }));
    }

    /// Makes every result ready now, and keeps later delays short.
    pub fn last_call(&mut self) {
        self.is_last_call = true;
        self.ready.extend(std::mem::take(&mut self.waiting).into_iter().map(|(_, parcel)| parcel));
    }

    pub fn take_ready(&mut self) -> Option<Parcel> {
        while self.next_time().is_some_and(|time| time <= Instant::now()) {
            self.ready.extend(self.waiting.pop_first().map(|(_, parcel)| parcel));
        }
        self.ready.pop_first()
    }

    /// When the first of those that are waiting will be ready.
    pub fn next_time(&self) -> Option<Instant> {
        self.waiting.first().map(|(time, _)| *time)
    }

    pub fn len(&self) -> usize {
        self.ready.len() + self.waiting.len()
    }

    pub fn retain(&mut self, is_wanted: impl Fn(&ResultName) -> bool) {
        self.ready.retain(|parcel| is_wanted(&parcel.name));
        self.waiting.retain(|(_, parcel)| is_wanted(&parcel.name));
    }
}
