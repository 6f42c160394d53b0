//! Dying and reviving.

use ledger_lang::catalog::EventKind;
use ledger_lang::reason::{Refusal, StopReason};

use super::bounds::Attribution;
use super::casting::Stop;
use super::dispatch::TriggerEvent;
use super::{Handle, SimContext, vision};
use crate::output::{Event, Part, Removal};
use crate::state::{Life, Meter};
use crate::units::*;

impl SimContext<'_> {
    pub(super) fn die(&mut self, who: Handle, attribution: &Attribution) {
        if !self.is_alive(who) {
            return;
        }
        let (catalog, by) = (self.catalog(), attribution.source);
        let mut mortal = Vec::new();
        for instance in self.effects_mut(who).held.iter_mut().filter(|instance| !instance.is_tombstone) {
            instance.is_doomed = !instance.innate && !catalog.effects[instance.effect].persists;
            mortal.extend(instance.is_doomed.then_some(instance.serial));
        }
        self.set_life(who, Life::Dead);
        self.stand_still(who);
        self.emit(Event::Died { actor: who.id(), by: by.map(|by| by.id()), cause: attribution.cause });
        self.meter(self.seat_of(who), None, Meter { deaths: 1, ..Meter::default() });
        self.schedule_respawn(who);
        self.stop_cast_if(who, Stop { by, ..StopReason::Died.into() }, |_| true);
        self.drop_plans(who, Refusal::Dead);
        self.stop_casts_aimed_at(who, |_, _| true);
        self.raise(TriggerEvent::new(EventKind::Died, None, by, Some(who)).tagged(&attribution.tags));
        self.forget_rows(who);
        self.remove_mortal_effects(who, &mortal, by);
    }

    /// Once the cause is halted, the rest go together, so that stats are recomputed only once more.
    fn remove_mortal_effects(&mut self, who: Handle, mut mortal: &[Serial], by: Option<Handle>) {
        while let Some(&serial) = mortal.split_off_first() {
            self.remove_instance(who, serial, Removal::Died, by);
            if let Some(effect) = self.scratch.retired.get(&serial).map(|instance| instance.effect) {
                let checked = self.check_work();
                self.report_fault(checked, self.catalog().effects[effect].span);
            }
            if self.scratch.halted {
                break;
            }
        }
        if mortal.is_empty() {
            return;
        }
        for &serial in mortal {
            if let Some((effect, _)) = self.retire(who, serial) {
                let (holder, by) = (who.id(), by.map(|by| by.id()));
                self.emit(Event::Removed { effect, holder, serial, why: Removal::Died, by });
            }
        }
        let crossings = self.scratch.crossings.len();
        self.derive_all(who);
        self.replan_walk(who);
        self.after_control_change(who);
        self.mark_changed(who, Part::Grants);
        self.raise_crossings(crossings, &Attribution::on(by));
    }

    fn set_life(&mut self, who: Handle, life: Life) {
        self.actor_mut(who).life = life;
        self.update_index(who);
        self.mark_changed(who, Part::Life);
        self.derive_pools(who);
        vision::note_jump(self, who);
    }

    /// Its own rows, and those that others hold about it.
    pub(super) fn forget_rows(&mut self, who: Handle) {
        for (table, _) in self.catalog().tables.iter() {
            self.drop_rows(who, table, None);
            for at in 0..self.index.present.len() {
                let other = self.index.present[at].who;
                self.scratch.work += 1;
                if !self.tables(other).0.is_empty() {
                    self.drop_rows(other, table, Some(who.id()));
                }
            }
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
        self.stop_casts_aimed_at(who, |_, _| true);
        self.raise(TriggerEvent::new(EventKind::Revived, None, attribution.source, Some(who)));
    }
}
