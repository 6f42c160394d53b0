//! A room's hold on its name in the store.

use std::sync::Arc;
use std::time::Instant;

use tokio::runtime::Handle;
use tokio::time::timeout;

use super::bucket::{StoreError, Stored, failed};
use super::claims::{Bundle, RoomClaim};
use super::handover;
use super::recordings::RecordingChange;
use super::segments::Part;
use super::shared::{Shared, Slot, Standing, State};
use crate::outbox::Claim;

/// What one write of a room has changed. It all gets to the store together.
#[derive(Default)]
pub(crate) struct Update {
    /// Whether `journal` replaces the stored one, and does not add to it.
    pub is_journal_new: bool,
    pub journal: Vec<u8>,
    pub fallback: Option<Vec<u8>>,
    pub tokens: Option<Vec<u8>>,
    pub reports: Vec<Claim>,
    pub recording: Vec<RecordingChange>,
}

/// Dropping it lets the name go, and leaves whatever remains of the room to another server.
pub struct Lease {
    shared: Arc<Shared>,
    runtime: Handle,
    room: String,
}

impl Lease {
    /// It must run on the store's runtime.
    pub(super) async fn take(
        shared: &Arc<Shared>,
        room: &str,
        is_wanted: impl Fn(&RoomClaim) -> bool,
    ) -> Stored<(Arc<Self>, Bundle)> {
        let reserved = shared.until(|state| {
            let slot = Slot {
                standing: Standing::Claiming,
                tenure: Default::default(),
                is_closed: false,
                unsure: None,
                confirmed_at: Instant::now(),
            };
            !state.slots.contains_key(room) && state.slots.insert(room.into(), slot).is_none()
        });
        // The last room of this name may still be letting it go.
        if !shared.is_answering() || timeout(shared.timing.lease / 2, reserved).await.is_err() {
            return failed("the store is not answering");
        }
        let lease = Arc::new(Self { shared: shared.clone(), runtime: Handle::current(), room: room.into() });
        let taken = handover::take(shared, room, is_wanted).await;
        if let Err(StoreError::Elsewhere) = taken {
            shared.change(|state| state.let_go(room));
        }
        Ok((lease, taken?))
    }

    pub(crate) fn commit(&self, Update { is_journal_new, journal, fallback, tokens, reports, recording }: Update) {
        let (mut state, key) = (self.shared.state(), |part| (self.room.clone(), part));
        if state.standing(&self.room) == Standing::Gone {
            drop(state);
            return reports.into_iter().for_each(Claim::withdraw);
        }
        if is_journal_new {
            state.log.set(key(Part::Journal), Some(journal));
        } else if !journal.is_empty() {
            state.log.append(key(Part::Journal), &journal);
        }
        for (part, bytes) in [(Part::Fallback, fallback), (Part::Tokens, tokens)] {
            bytes.into_iter().for_each(|bytes| state.log.set(key(part.clone()), Some(bytes)));
        }
        recording.into_iter().for_each(|change| change.apply(&mut state, &self.room));
        for claim in reports {
            state.owe(key(Part::Report(claim.stem().into())), claim.body().into(), Some(claim));
            self.shared.hurry.notify_one();
        }
    }

    /// The tokens that have been admitted under this name.
    pub(crate) fn tokens(&self) -> Vec<u8> {
        self.shared.state().log.get(&(self.room.clone(), Part::Tokens)).into()
    }

    /// Returns the journal that the store has been given, if the store has a recording that comes before it.
    pub(crate) fn journal_after_recording(&self) -> Option<Vec<u8>> {
        let state = self.shared.state();
        let part = |part| state.log.get(&(self.room.clone(), part));
        (!part(Part::Chunks).is_empty() || !part(Part::Rotated).is_empty()).then(|| part(Part::Journal).into())
    }

    /// Returns whether the room is still this server's. After a freeze, it waits until the store has said.
    pub async fn is_kept(&self) -> bool {
        let is_known = |state: &mut State| {
            state.note_awake(&self.shared.timing);
            let Some(slot) = state.slots.get(&self.room) else { return true };
            slot.standing == Standing::Gone || state.thawed_at.is_none_or(|thawed| slot.confirmed_at >= thawed)
        };
        if !is_known(&mut self.shared.state()) {
            self.shared.hurry.notify_one();
            self.shared.until(is_known).await;
        }
        self.shared.state().standing(&self.room) != Standing::Gone
    }

    pub fn can_hand_over(&self) -> bool {
        self.shared.is_answering() && self.shared.state().standing(&self.room) == Standing::Held
    }

    /// Leaves the room in the store for any server to take up. If that fails or is slow, the room may play on here.
    pub(crate) async fn hand_over(self: Arc<Self>) -> bool {
        let releasing = self.runtime.clone().spawn(async move {
            let released = timeout(self.shared.timing.lease / 3, handover::release(&self.shared, &self.room)).await;
            let released = released.unwrap_or_else(|_| failed("the store is not answering"));
            released.inspect_err(|error| self.shared.report("leave a room", error)).is_ok()
        });
        releasing.await.unwrap_or(false)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.shared.change(|state| state.slots.get_mut(&self.room).into_iter().for_each(|slot| slot.is_closed = true));
    }
}
