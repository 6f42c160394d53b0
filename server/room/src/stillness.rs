//! A recovered room holds still for its players: its simulation takes inputs, and runs no step.

use crate::Room;
use crate::seating::Presence;

#[derive(Debug, Default)]
pub(crate) struct Stillness {
    /// The room's age when it began to hold still, while it does.
    since: Option<u64>,
    /// The steps that it has stood through, in all.
    stood_steps: u64,
}

impl Room {
    /// Holds time until every held seat has been resumed or given up, and for no longer than the grace period.
    /// Meanwhile clients see a pace of 0, and their commands are run and answered at the step where the room stands.
    pub fn hold_still(&mut self) {
        self.stillness.since = Some(self.age());
        self.go_on_if_ready();
    }

    pub fn is_still(&self) -> bool {
        self.stillness.since.is_some()
    }

    /// The steps that have passed, run or not. Seats are held by this clock.
    pub(crate) fn age(&self) -> u64 {
        self.sim.steps().saturating_add(self.stillness.stood_steps)
    }

    /// Lets steps go by unrun, if the room is holding still.
    pub(crate) fn stand_through(&mut self, steps: u64) -> bool {
        if self.is_still() {
            self.stillness.stood_steps = self.stillness.stood_steps.saturating_add(steps);
        }
        self.is_still()
    }

    pub(crate) fn go_on_if_ready(&mut self) {
        let Some(began) = self.stillness.since else { return };
        // A player who came back and dropped again is held as at any other time, and the room does not wait.
        if !self.presences.iter().any(|presence| matches!(presence, Presence::Held { since } if *since <= began)) {
            self.stillness.since = None;
        }
    }
}
