//! Keeps the GameServer in line with the server. Each pass reads the current state and corrects the difference. No
//! request is repeated blindly, and a later pass repairs whatever failed in an earlier one.

use std::convert::Infallible;
use std::time::{Duration, SystemTime};

use ledger_host_common::Phase;
use ledger_host_rooms::RoomRegistry;
use ledger_host_transport::tls::Certificates;
use tokio::sync::Notify;
use tokio::time::{self, Instant};

use super::allocations::PendingAllocations;
use super::sidecar::{Counter, GameServer, RETRY_AFTER, Sidecar, SidecarError, State};
use crate::health::Health;

/// How often the server's own rooms are counted.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// How often the GameServer is read even if nothing says that it has changed, in case the watch has stalled.
const RESYNC_INTERVAL: Duration = Duration::from_secs(30);
/// A state that was requested and has not come in this time was lost, as when the sidecar restarts.
const STATE_TIMEOUT: Duration = Duration::from_secs(5);

pub(super) struct Reconciler<'a> {
    sidecar: &'a Sidecar,
    rooms: &'a RoomRegistry,
    health: &'a Health,
    certificates: &'a Certificates,
    allocations: PendingAllocations,
    /// The value that the counter holds unless somebody else has changed it.
    expected_count: u64,
    rooms_opened: u64,
    last_allocated: Option<String>,
    /// The capacity to restore, while it is lowered to keep allocations away.
    withheld_capacity: Option<u64>,
    requested: Option<(State, Instant)>,
}

impl<'a> Reconciler<'a> {
    pub(super) fn new(
        sidecar: &'a Sidecar,
        health: &'a Health,
        certificates: &'a Certificates,
        allocation_timeout: Duration,
    ) -> Self {
        Self {
            sidecar,
            rooms: &health.rooms,
            health,
            certificates,
            allocations: PendingAllocations::new(allocation_timeout, health.rooms.max_rooms()),
            expected_count: 0,
            rooms_opened: 0,
            last_allocated: None,
            withheld_capacity: None,
            requested: None,
        }
    }

    pub(super) async fn run(mut self, changed: &Notify) -> Infallible {
        let (rooms, health, mut was_failing) = (self.rooms, self.health, false);
        let local_state = || (rooms.counts(), health.readiness(), rooms.phase());
        loop {
            let before = local_state();
            let outcome = self.reconcile().await;
            match &outcome {
                Err(error) if !was_failing => tracing::warn!(%error, "waiting for the Agones sidecar"),
                Ok(_) if was_failing => tracing::info!("the Agones sidecar answers"),
                _ => {}
            }
            was_failing = outcome.is_err();
            let is_settled = outcome.unwrap_or(false);
            tokio::select! {
                () = changed.notified(), if !was_failing => {}
                () = time::sleep(if is_settled { RESYNC_INTERVAL } else { RETRY_AFTER }) => {}
                () = async { while local_state() == before { time::sleep(POLL_INTERVAL).await } } => {}
            }
        }
    }

    /// Makes one pass. Returns true if no timer is pending, so that the next pass can wait for a change.
    async fn reconcile(&mut self) -> Result<bool, SidecarError> {
        // The rooms are counted first. A room's allocation is older than the room, so the next read includes it.
        let rooms = self.rooms.counts();
        let Some((server, counter)) = self.read_game_server().await? else { return Ok(false) };
        self.track_allocations(&server, counter);
        self.allocations.fulfil(rooms.opened - std::mem::replace(&mut self.rooms_opened, rooms.opened));
        self.allocations.expire();

        // A browser needs these, and they come before Ready so that every allocation has them.
        let hashes = self.certificates.pins(SystemTime::now()).join(",");
        if hashes != server.certificate_hashes() {
            self.sidecar.set_certificate_hashes(&hashes).await?;
        }

        let is_serving = self.rooms.phase() == Phase::Serving;
        let taken = rooms.open() + self.allocations.waiting();
        let is_expecting = self.allocations.is_anyone_expected();
        let is_used_up = server.state() == State::Allocated && taken == 0 && !is_expecting;
        let is_leaving = is_used_up || server.has_drain_label();
        match server.state() {
            State::Starting if is_serving && !is_leaving => self.request_state(State::Ready).await?,
            // Agones may delete a Ready server at any time.
            State::Ready if rooms.open() > 0 => self.request_state(State::Allocated).await?,
            _ => {}
        }
        if let Some(counter) = counter {
            self.update_counter(counter, taken, is_leaving || self.health.readiness().is_err()).await?;
        }

        // A drain refuses new rooms, so it waits until no allocation can be made and every allocated room has opened.
        let is_closed = server.stored_counter().is_none_or(|stored| stored.capacity <= stored.count.min(taken));
        let has_arrived = self.allocations.waiting() == 0 && self.rooms.counts() == rooms;
        if is_serving && is_leaving && is_closed && has_arrived {
            let reason = if server.has_drain_label() { "it is labelled to drain" } else { "it is empty" };
            tracing::info!(reason, "leaving the fleet");
            self.rooms.drain();
        }
        let is_due = (is_leaving && is_serving) || is_expecting || self.allocations.waiting() > 0;
        Ok(!is_due && self.requested.is_none() && server.state() != State::Starting)
    }

    /// Reads the GameServer and its counter. Returns `None` if an allocation came between the reads.
    async fn read_game_server(&self) -> Result<Option<(GameServer, Option<Counter>)>, SidecarError> {
        let before = self.sidecar.game_server().await?;
        if before.stored_counter().is_none() {
            return Ok(Some((before, None)));
        }
        let counter = self.sidecar.counter().await?;
        let after = self.sidecar.game_server().await?;
        Ok((after.last_allocated() == before.last_allocated()).then_some((after, Some(counter))))
    }

    fn track_allocations(&mut self, server: &GameServer, counter: Option<Counter>) {
        let count = counter.map_or(0, |counter| counter.count);
        let has_new_stamp = server.last_allocated() != self.last_allocated.as_deref();
        let has_arrived = |&mut (state, _): &mut (State, Instant)| match state {
            State::Ready => server.state() != State::Starting,
            _ => server.state() != State::Ready,
        };
        let is_own = matches!(self.requested.take_if(has_arrived), Some((State::Allocated, _)));
        self.allocations.cancel_newest(self.expected_count.saturating_sub(count));
        // If the capacity was lowered just after an allocation, its increment is lost and only its timestamp shows it.
        self.allocations.add(count.saturating_sub(self.expected_count).max((has_new_stamp && !is_own).into()));
        self.expected_count = count;
        self.last_allocated = server.last_allocated().map(str::to_owned);
    }

    /// Asks Agones for a state. It does not retry at once even if the answer is lost, since a second Ready could undo
    /// an allocation.
    async fn request_state(&mut self, state: State) -> Result<(), SidecarError> {
        if self.requested.is_some_and(|(_, at)| at.elapsed() < STATE_TIMEOUT) {
            return Ok(());
        }
        tracing::info!(?state, "asking Agones for a new state");
        let answer = self.sidecar.post(if state == State::Ready { "ready" } else { "allocate" }).await;
        if !matches!(answer, Err(SidecarError::Refused(_))) {
            self.requested = Some((state, Instant::now()));
        }
        answer
    }

    /// Brings the counter up to date. A server is closed to allocations by leaving it no spare capacity, which both the
    /// autoscaler and the allocator see.
    async fn update_counter(&mut self, counter: Counter, taken: u64, close: bool) -> Result<(), SidecarError> {
        let capacity = if close {
            self.withheld_capacity.get_or_insert(counter.capacity);
            counter.capacity.min(taken)
        } else {
            self.withheld_capacity.unwrap_or(counter.capacity).min(self.rooms.max_rooms() as u64)
        };
        if capacity != counter.capacity {
            self.expect_count(counter.count.min(capacity), self.sidecar.set_capacity(capacity).await)?;
        }
        if !close {
            self.withheld_capacity = None;
        }
        let count = taken.min(capacity);
        if count != self.expected_count {
            self.expect_count(count, self.sidecar.add_to_count(count as i64 - self.expected_count as i64).await)?;
        }
        Ok(())
    }

    /// A change that got no answer is assumed to have been applied. A lost decrement then looks like an allocation, and
    /// times out.
    fn expect_count(&mut self, count: u64, answer: Result<(), SidecarError>) -> Result<(), SidecarError> {
        if !matches!(answer, Err(SidecarError::Refused(_))) {
            self.expected_count = count;
        }
        answer
    }
}
