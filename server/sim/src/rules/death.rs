//! Dying and reviving.

use ledger_lang::catalog::EventKind;
use ledger_lang::reason::{Refusal, StopReason};

use super::bounds::Attribution;
use super::casting::Stop;
use super::dispatch::TriggerEvent;
use super::{Handle, SimContext};
use crate::output::{Event, Part, Removal};
use crate::state::Life;
use crate::units::*;

impl SimContext<'_> {
    pub(super) fn die(&mut self, who: Handle, attribution: &Attribution) {
        if !self.is_alive(who) {
            return;
        }
        let (catalog, by) = (self.catalog(), attribution.source);
        let held = self.effects(who).held.iter();
        let mortal = held.filter(|instance| !instance.innate && !catalog.effects[instance.effect].persists);
        let mortal: Vec<_> = mortal.map(|instance| instance.serial).collect();
        self.set_life(who, Life::Dead);
        self.stand_still(who);
        self.emit(Event::Died { actor: who.id(), by: by.map(|by| by.id()), cause: attribution.cause });
        if let Some(meter) = self.meter(self.seat_of(who)) {
            meter.deaths = meter.deaths.saturating_add(1);
        }
        self.schedule_respawn(who);
        self.stop_cast_if(who, Stop { by, ..StopReason::Died.into() }, |_| true);
        self.drop_plans(who, Refusal::Dead);
        self.stop_casts_aimed_at(who);
        self.raise(TriggerEvent::new(EventKind::Died, None, by, Some(who)).tagged(&attribution.tags));
        self.forget_rows(who);
        for serial in mortal {
            self.remove_instance(who, serial, Removal::Died, by);
        }
    }

    fn set_life(&mut self, who: Handle, life: Life) {
        self.actor_mut(who).life = life;
        self.update_index(who);
        self.mark_changed(who, Part::Life);
        self.derive_pools(who);
    }

    /// Its own rows, and those that others hold about it.
    pub(super) fn forget_rows(&mut self, who: Handle) {
        if self.catalog().tables.is_empty() {
            return;
        }
        self.drop_rows(who, |_| true);
        for at in 0..self.index.present.len() {
            self.drop_rows(self.index.present[at].who, |(_, other)| other == who.id());
        }
    }

    pub(super) fn revive(&mut self, who: Handle, amount: Micros, attribution: &Attribution) {
        let pool = self.catalog().damage.filter(|&pool| self.pools(who).get(pool).is_some_and(|state| state.max > 0));
        let Some(pool) = pool.filter(|_| amount > 0 && self.actor(who).life == Life::Dead) else { return };
        let crossings = self.scratch.crossings.len();
        self.actor_mut(who).respawn_at = None;
        self.set_life(who, Life::Alive);
        self.set_pool_quietly(who, pool, amount);
        self.emit(Event::Revived { actor: who.id(), by: attribution.source.map(|by| by.id()) });
        self.wake_brain(who);
        self.raise_crossings(crossings, attribution);
        self.stop_casts_aimed_at(who);
        self.raise(TriggerEvent::new(EventKind::Revived, None, attribution.source, Some(who)));
    }
}
