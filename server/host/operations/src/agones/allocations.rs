//! Allocations whose rooms have yet to be opened. An allocation names no room, so a new room takes the oldest.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

pub(super) struct PendingAllocations {
    /// The time at which each allocation was noticed, oldest first.
    waiting: VecDeque<Instant>,
    latest: Option<Instant>,
    timeout: Duration,
    limit: usize,
}

impl PendingAllocations {
    pub(super) fn new(timeout: Duration, limit: usize) -> Self {
        Self { waiting: VecDeque::new(), latest: None, timeout, limit }
    }

    pub(super) fn add(&mut self, count: u64) {
        for _ in 0..count.min((self.limit - self.waiting.len()) as u64) {
            self.waiting.push_back(*self.latest.insert(Instant::now()));
        }
    }

    /// Cancels allocations that the counter turns out not to include.
    pub(super) fn cancel_newest(&mut self, count: u64) {
        self.waiting.truncate(self.waiting().saturating_sub(count) as usize);
    }

    pub(super) fn fulfil(&mut self, rooms: u64) {
        self.waiting.drain(..rooms.min(self.waiting()) as usize);
    }

    pub(super) fn expire(&mut self) {
        while self.waiting.pop_front_if(|noticed| noticed.elapsed() >= self.timeout).is_some() {
            tracing::info!("giving back an allocation that nobody joined");
        }
    }

    pub(super) fn waiting(&self) -> u64 {
        self.waiting.len() as u64
    }

    /// Even after its room has opened and closed, the rest of an allocation's party may be on their way.
    pub(super) fn is_anyone_expected(&self) -> bool {
        self.latest.is_some_and(|latest| latest.elapsed() < self.timeout)
    }
}
