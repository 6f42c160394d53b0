//! A recovered room pauses until its players are back. Its simulation takes inputs, but runs no step.

use ledger_sim::SeatId;

use super::Room;
use crate::limits::RECOVERY_WAIT_STEPS;
use crate::presence::Presence;

#[derive(Debug, Default)]
pub(super) struct RecoveryPause {
    /// The room's age when the pause began, or `None` if it is not paused.
    since: Option<u64>,
    /// The age at which the pause ends at the latest. It is set when the first player is back.
    deadline: Option<u64>,
    /// How many steps have passed during pauses.
    skipped_steps: u64,
}

impl Room {
    /// Pauses time until every held seat has been resumed or given up, or a player has waited [`RECOVERY_WAIT_STEPS`].
    /// Meanwhile clients see a pace of 0, and their commands are run and answered at the current step.
    pub fn pause_for_recovery(&mut self) {
        self.recovery_pause.since = Some(self.age());
        self.unpause_if_ready();
    }

    pub fn is_paused(&self) -> bool {
        self.recovery_pause.since.is_some()
    }

    /// Returns how many steps have passed, including those of pauses. The grace period is measured in these.
    pub(super) fn age(&self) -> u64 {
        self.sim.steps().saturating_add(self.recovery_pause.skipped_steps)
    }

    /// Counts the steps as skipped if the room is paused, and returns whether it is.
    pub(super) fn skip_if_paused(&mut self, steps: u64) -> bool {
        if self.is_paused() {
            self.recovery_pause.skipped_steps = self.recovery_pause.skipped_steps.saturating_add(steps);
        }
        self.is_paused()
    }

    /// Notes that a player has begun to wait.
    pub(super) fn limit_pause(&mut self) {
        if self.is_paused() && self.recovery_pause.deadline.is_none() {
            self.recovery_pause.deadline = Some(self.age().saturating_add(RECOVERY_WAIT_STEPS));
        }
    }

    /// Returns how many steps may pass before the one that ends the pause, if a player is waiting.
    pub(super) fn pause_steps_left(&self) -> Option<u64> {
        self.recovery_pause.deadline.map(|deadline| deadline.saturating_sub(self.age() + 1))
    }

    pub(super) fn unpause_if_ready(&mut self) {
        let Some(began) = self.recovery_pause.since else { return };
        // A player who came back and dropped again is held as at any other time, and the room does not wait.
        let is_awaited = |presence: &Presence| matches!(presence, Presence::Held { since } if *since <= began);
        let is_overdue = self.recovery_pause.deadline.is_some_and(|deadline| deadline <= self.age());
        if !is_overdue && self.presences.iter().any(is_awaited) {
            return;
        }
        (self.recovery_pause.since, self.recovery_pause.deadline) = (None, None);
        for at in 0..self.presences.len() {
            if is_awaited(&self.presences[at]) {
                self.end_steering(SeatId(at as u32));
            }
        }
    }
}
