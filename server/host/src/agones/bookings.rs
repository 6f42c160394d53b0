//! Allocations whose rooms have yet to be opened. An allocation names no room, so a new room takes the oldest.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

pub(super) struct Bookings {
    /// When each was noticed, oldest first.
    waiting: VecDeque<Instant>,
    latest: Option<Instant>,
    timeout: Duration,
    limit: usize,
}

impl Bookings {
    pub fn new(timeout: Duration, limit: usize) -> Self {
        Self { waiting: VecDeque::new(), latest: None, timeout, limit }
    }

    pub fn add(&mut self, count: u64) {
        for _ in 0..count.min((self.limit - self.waiting.len()) as u64) {
            self.waiting.push_back(*self.latest.insert(Instant::now()));
        }
    }

    /// For those that the counter turns out not to hold.
    pub fn cancel_newest(&mut self, count: u64) {
        self.waiting.truncate(self.waiting().saturating_sub(count) as usize);
    }

    pub fn fulfil(&mut self, rooms: u64) {
        self.waiting.drain(..rooms.min(self.waiting()) as usize);
    }

    pub fn expire(&mut self) {
        while self.waiting.pop_front_if(|noticed| noticed.elapsed() >= self.timeout).is_some() {
            tracing::info!("giving back an allocation that nobody joined");
        }
    }

    pub fn waiting(&self) -> u64 {
        self.waiting.len() as u64
    }

    /// Even after its room has opened and closed, the rest of an allocation's party may be on their way.
    pub fn is_anyone_expected(&self) -> bool {
        self.latest.is_some_and(|latest| latest.elapsed() < self.timeout)
    }
}
