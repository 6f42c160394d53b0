//! Keeps the GameServer true to the server. Each round reads how things stand and mends the difference, so no request
//! is ever repeated blindly, and whatever goes wrong in one round is put right in a later one.

use std::convert::Infallible;
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::{self, Instant};

use super::RETRY_AFTER;
use super::bookings::Bookings;
use super::sidecar::{Counter, Failure, GameServer, Sidecar, State};
use crate::Service;
use crate::lifecycle::Phase;

/// How often the server's own rooms are counted.
const GLANCE_EVERY: Duration = Duration::from_millis(100);
/// A state that was asked for and has not come in this time was lost, as when the sidecar restarts.
const ASK_AGAIN_AFTER: Duration = Duration::from_secs(5);

pub(super) struct Steward<'a> {
    sidecar: &'a Sidecar,
    service: &'a Service,
    bookings: Bookings,
    /// What the counter holds unless somebody else has changed it.
    expected_count: u64,
    rooms_opened: u64,
    last_allocated: Option<String>,
    /// The capacity to restore, while it is lowered to keep allocations away.
    withheld_capacity: Option<u64>,
    asked: Option<(State, Instant)>,
}

impl<'a> Steward<'a> {
    pub fn new(sidecar: &'a Sidecar, service: &'a Service, allocation_timeout: Duration) -> Self {
        Self {
            sidecar,
            service,
            bookings: Bookings::new(allocation_timeout, service.limits().rooms),
            expected_count: 0,
            rooms_opened: 0,
            last_allocated: None,
            withheld_capacity: None,
            asked: None,
        }
    }

    pub async fn run(mut self, changed: &Notify) -> Infallible {
        let (service, mut was_failing) = (self.service, false);
        let glance = || (service.room_counts(), service.readiness(), service.phase());
        loop {
            let before = glance();
            let outcome = self.round().await;
            match &outcome {
                Err(error) if !was_failing => tracing::warn!(%error, "waiting for the Agones sidecar"),
                Ok(_) if was_failing => tracing::info!("the Agones sidecar answers"),
                _ => {}
            }
            was_failing = outcome.is_err();
            let is_at_rest = outcome.unwrap_or(false);
            tokio::select! {
                () = changed.notified(), if !was_failing => {}
                () = time::sleep(RETRY_AFTER), if !is_at_rest => {}
                () = async { while glance() == before { time::sleep(GLANCE_EVERY).await } } => {}
            }
        }
    }

    /// Tells whether nothing is left that time alone will change.
    async fn round(&mut self) -> Result<bool, Failure> {
        // Rooms first: the allocation that a room came from is older than it, and so is in what is read next.
        let rooms = self.service.room_counts();
        let Some((server, counter)) = self.look().await? else { return Ok(false) };
        self.notice_allocations(&server, counter);
        self.bookings.fulfil(rooms.opened - std::mem::replace(&mut self.rooms_opened, rooms.opened));
        self.bookings.expire();

        let is_serving = self.service.phase() == Phase::Serving;
        let taken = rooms.open() + self.bookings.waiting();
        let is_expecting = self.bookings.is_anyone_expected();
        let is_spent = server.state() == State::Allocated && taken == 0 && !is_expecting;
        let is_leaving = is_spent || server.is_told_to_drain();
        match server.state() {
            State::Starting if is_serving && !is_leaving => self.ask_for(State::Ready).await?,
            // Agones feels free to delete a Ready server.
            State::Ready if rooms.open() > 0 => self.ask_for(State::Allocated).await?,
            _ => {}
        }
        if let Some(counter) = counter {
            self.mend(counter, taken, is_leaving || self.service.readiness().is_err()).await?;
        }

        // A drain refuses new rooms, so it waits until no allocation can be made, and those that were have come.
        let is_shut = server.stored_counter().is_none_or(|stored| stored.capacity <= stored.count.min(taken));
        let has_come = self.bookings.waiting() == 0 && self.service.room_counts() == rooms;
        if is_serving && is_leaving && is_shut && has_come {
            let reason = if server.is_told_to_drain() { "it is labelled to drain" } else { "it is empty" };
            tracing::info!(reason, "leaving the fleet");
            self.service.drain();
        }
        let is_due = (is_leaving && is_serving) || is_expecting || self.bookings.waiting() > 0;
        Ok(!is_due && self.asked.is_none() && server.state() != State::Starting)
    }

    /// None if an allocation came between the two.
    async fn look(&self) -> Result<Option<(GameServer, Option<Counter>)>, Failure> {
        let before = self.sidecar.game_server().await?;
        if before.stored_counter().is_none() {
            return Ok(Some((before, None)));
        }
        let counter = self.sidecar.counter().await?;
        let after = self.sidecar.game_server().await?;
        Ok((after.last_allocated() == before.last_allocated()).then_some((after, Some(counter))))
    }

    fn notice_allocations(&mut self, server: &GameServer, counter: Option<Counter>) {
        let count = counter.map_or(0, |counter| counter.count);
        let is_stamped = server.last_allocated() != self.last_allocated.as_deref();
        let has_come = |&mut (state, _): &mut (State, Instant)| match state {
            State::Ready => server.state() != State::Starting,
            _ => server.state() != State::Ready,
        };
        let is_own = matches!(self.asked.take_if(has_come), Some((State::Allocated, _)));
        self.bookings.cancel_newest(self.expected_count.saturating_sub(count));
        // The stamp alone shows one whose increment was cut off by a capacity that was lowered just after it.
        self.bookings.add(count.saturating_sub(self.expected_count).max((is_stamped && !is_own).into()));
        self.expected_count = count;
        self.last_allocated = server.last_allocated().map(str::to_owned);
    }

    /// Not again at once even if the answer is lost, since a second Ready could undo an allocation.
    async fn ask_for(&mut self, state: State) -> Result<(), Failure> {
        if self.asked.is_some_and(|(_, at)| at.elapsed() < ASK_AGAIN_AFTER) {
            return Ok(());
        }
        tracing::info!(?state, "asking Agones for a new state");
        let answer = self.sidecar.tell(if state == State::Ready { "ready" } else { "allocate" }).await;
        if !matches!(answer, Err(Failure::Refused(_))) {
            self.asked = Some((state, Instant::now()));
        }
        answer
    }

    /// A server is shut by leaving it no spare capacity, which the autoscaler sees as well as the allocator.
    async fn mend(&mut self, counter: Counter, taken: u64, shut: bool) -> Result<(), Failure> {
        let capacity = if shut {
            self.withheld_capacity.get_or_insert(counter.capacity);
            counter.capacity.min(taken)
        } else {
            self.withheld_capacity.unwrap_or(counter.capacity).min(self.service.limits().rooms as u64)
        };
        if capacity != counter.capacity {
            self.expect(counter.count.min(capacity), self.sidecar.set_capacity(capacity).await)?;
        }
        if !shut {
            self.withheld_capacity = None;
        }
        let count = taken.min(capacity);
        if count != self.expected_count {
            self.expect(count, self.sidecar.add_to_count(count as i64 - self.expected_count as i64).await)?;
        }
        Ok(())
    }

    /// A change with no answer is taken as made. If a decrement was not, it looks like an allocation, and times out.
    fn expect(&mut self, count: u64, answer: Result<(), Failure>) -> Result<(), Failure> {
        if !matches!(answer, Err(Failure::Refused(_))) {
            self.expected_count = count;
        }
        answer
    }
}
