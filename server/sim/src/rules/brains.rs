//! Runs the `think` sections of those whom no player has, and of the effects that drive their holders.

use ledger_lang::catalog::Beat;
use ledger_lang::reason::{Refusal, Standing};
use smallvec::smallvec;

use super::{Access, EvalContext, Handle, SimContext, flags};
use crate::output::Part;
use crate::state::{Driver, Fight};
use crate::timer_queue::TimerKind;
use crate::units::*;

pub fn run_brains(access: Access) {
    access.context().for_each_due(TimerKind::Think, SimContext::think);
}

impl<'w> SimContext<'w> {
    /// The instance that drives it, if one does.
    fn driver(&self, who: Handle) -> Option<Serial> {
        self.actor(who).driver.as_ref().map(|driver| driver.serial)
    }

    fn may_think(&self, who: Handle) -> bool {
        if self.driver(who).is_some() {
            return self.is_alive(who) && !self.room.is_over();
        }
        // After a win, only the seats' brains go on, so that they loot as players would.
        let loots = || self.room.fight.as_ref().is_some_and(Fight::is_in_progress) && self.seat_of(who).is_some();
        self.is_alive(who) && !self.actor(who).controlled && (self.room.standing() == Standing::Running || loots())
    }

    /// When each section of whatever thinks for it next runs.
    fn next_thoughts(&mut self, who: Handle) -> &mut [Micros] {
        match &mut self.actor[who.row()].driver {
            Some(driver) => &mut driver.thinks,
            None => &mut self.brain[who.row()].0,
        }
    }

    /// Has every section run on the next tick, if it may.
    pub(super) fn wake_brain(&mut self, who: Handle) {
        if self.may_think(who) && (self.driver(who).is_some() || !self.brain(who).0.is_empty()) {
            let now = moment(self.now());
            self.next_thoughts(who).fill(now);
            self.wake(TimerKind::Think, who, 0);
        }
    }

    fn thoughts(&self, who: Handle) -> Option<(&'w [Beat], EvalContext)> {
        Some(match self.driver(who) {
            Some(serial) => (
                &self.catalog().effects[self.effects(who).get(serial)?.effect].thinks,
                self.effect_context(who, serial)?,
            ),
            None => (&self.catalog().archetypes[self.actor(who).archetype?].thinks, EvalContext::of(who)),
        })
    }

    fn think(&mut self, who: Handle) {
        let (Some((thinks, eval)), now, driver) = (self.thoughts(who), self.now(), self.driver(who)) else { return };
        for (at, think) in thinks.iter().enumerate() {
            let due = self.next_thoughts(who)[at];
            if due_tick(due) <= now && self.may_think(who) && !self.scratch.halted {
                self.run_section(&think.body, &eval);
                // Whatever has taken over has been woken.
                if self.driver(who) != driver {
                    return;
                }
                let interval = to_micros(self.property(&think.interval, &eval)).max(MILLION);
                let from = if due_tick(due) == now { due } else { moment(now) };
                self.next_thoughts(who)[at] = snap(from.saturating_add(interval));
                self.end_cause();
            }
        }
        if self.may_think(who) {
            let next = self.next_thoughts(who).iter().copied().map(due_tick).min();
            self.wake(TimerKind::Think, who, next);
        }
    }

    /// Hands an entity to the youngest instance that `drives`, or back to its player or its brain.
    pub(super) fn update_driver(&mut self, who: Handle) {
        let youngest = self.effects(who).flagged(flags::DRIVES).last().map(|held| (held.serial, held.effect));
        if youngest.map(|(serial, _)| serial) == self.driver(who) {
            return;
        }
        let thinks = |effect| smallvec![0; self.catalog().effects[effect].thinks.len()];
        self.actor_mut(who).driver =
            youngest.map(|(serial, effect)| Box::new(Driver { serial, thinks: thinks(effect) }));
        self.drop_plans(who, Refusal::Blocked);
        self.position_mut(who).goal = None;
        self.replan_walk(who);
        self.wake_brain(who);
    }

    pub fn set_controlled(&mut self, who: Handle, controlled: bool) {
        self.actor_mut(who).controlled = controlled;
        self.mark_changed(who, Part::Life);
        self.wake_brain(who);
    }
}
