//! Runs the `think` sections of those whom no player has.

use ledger_lang::reason::Standing;

use super::{Access, EvalContext, Handle, SimContext};
use crate::output::Part;
use crate::state::Fight;
use crate::timer_queue::TimerKind;
use crate::units::*;

pub fn run_brains(access: Access) {
    access.context().for_each_due(TimerKind::Think, SimContext::think);
}

impl SimContext<'_> {
    fn may_think(&self, who: Handle) -> bool {
        // After a win, only the seats' brains go on, so that they loot as players would.
        let loots = || self.room.fight.as_ref().is_some_and(Fight::is_in_progress) && self.seat_of(who).is_some();
        self.is_alive(who) && !self.actor(who).controlled && (self.room.standing() == Standing::Running || loots())
    }

    /// Has every section run on the next tick, if it may.
    pub(super) fn wake_brain(&mut self, who: Handle) {
        if self.may_think(who) && !self.brain(who).0.is_empty() {
            let now = moment(self.now());
            self.brain_mut(who).0.fill(now);
            self.wake(TimerKind::Think, who, 0);
        }
    }

    fn think(&mut self, who: Handle) {
        let Some(archetype) = self.actor(who).archetype else { return };
        let (now, eval) = (self.now(), EvalContext::of(who));
        for (at, think) in self.catalog().archetypes[archetype].thinks.iter().enumerate() {
            let due = self.brain(who).0[at];
            if due_tick(due) <= now && self.may_think(who) && !self.scratch.halted {
                self.run_section(&think.body, &eval);
                let interval = to_micros(self.property(&think.interval, &eval)).max(MILLION);
                let from = if due_tick(due) == now { due } else { moment(now) };
                self.brain_mut(who).0[at] = snap(from.saturating_add(interval));
                self.end_cause();
            }
        }
        if self.may_think(who) {
            self.wake(TimerKind::Think, who, self.brain(who).0.iter().copied().map(due_tick).min());
        }
    }

    pub fn set_controlled(&mut self, who: Handle, controlled: bool) {
        self.actor_mut(who).controlled = controlled;
        self.mark_changed(who, Part::Life);
        self.wake_brain(who);
    }
}
