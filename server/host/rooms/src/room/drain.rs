//! Decides how long a drain waits for a room.

use ledger_room::Room;
use ledger_sim::Fight;
use tokio::sync::watch;

pub(super) struct DrainHold {
    /// The drain waits for as long as this is held.
    hold: Option<watch::Receiver<()>>,
    /// The attempt that the room had come to when the drain began. A later one is not waited for.
    attempt: Option<u64>,
}

impl DrainHold {
    pub(super) fn new(hold: watch::Receiver<()>) -> Self {
        Self { hold: Some(hold), attempt: None }
    }

    /// Call it after each step of a drain. Tells whether the room should close now, because nothing would save it and
    /// its fight is over or its players have gone. Spectators count for nothing.
    pub(super) fn update(&mut self, room: &Room, will_be_saved: bool) -> bool {
        // It is `None` in an open arena, and holds `None` once a later attempt has begun.
        let awaited = room
            .sim()
            .fight()
            .map(|fight| (*self.attempt.get_or_insert(fight.attempt) == fight.attempt).then_some(fight));
        if !will_be_saved {
            return awaited.is_some_and(|fight| fight.is_none_or(Fight::is_over)) || room.players() == 0;
        }
        if !awaited.flatten().is_some_and(Fight::is_in_progress) || room.clients() == room.spectators() {
            self.hold = None;
        }
        false
    }
}
