//! Decides how long a drain waits for a room.

use ledger_lang::reason::Standing;
use ledger_room::Room;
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
        let standing = room.sim().fight().map(|fight| {
            let is_awaited = *self.attempt.get_or_insert(fight.attempt) == fight.attempt;
            is_awaited.then_some(fight.standing)
        });
        if !will_be_saved {
            let is_over = standing.is_some_and(|it| !matches!(it, Some(Standing::Waiting | Standing::Running)));
            return is_over || room.players() == 0;
        }
        if standing != Some(Some(Standing::Running)) || room.clients() == room.spectators() {
            self.hold = None;
        }
        false
    }
}
