//! `Struck`: one event for each entity that a use reaches, however much it does to them.

use ledger_lang::catalog::*;

use super::dispatch::TriggerEvent;
use super::scratch::Owner;
use super::tracing::trace;
use super::{EvalContext, Handle, SimContext};
use crate::output::Trace;
use crate::state::{Casting, size};
use crate::units::Serial;

impl SimContext<'_> {
    /// The other entity that a use is aimed at, in a catalog that listens for `Struck`.
    #[inline]
    pub(super) fn aimed_at(&self, eval: &EvalContext) -> Option<Handle> {
        self.catalog().has_strikes.then(|| self.present(eval.target.actor()))?.filter(|&who| Some(who) != eval.holder)
    }

    /// Runs the `before Struck` rules. Unless one cancels, returns the event for the `after` rules to hear.
    pub(super) fn begin_strike(&mut self, target: Handle, eval: &EvalContext) -> Option<TriggerEvent> {
        let (Some(caster), Owner::Cast(ability, serial)) = (eval.holder, eval.owner) else { return None };
        let trigger =
            TriggerEvent::new(EventKind::Struck, Some(EventName::Ability(ability)), Some(caster), Some(target));
        let trigger = TriggerEvent { cast: Some(serial), ..trigger.tagged(&self.catalog().abilities[ability].tags) };
        let stands = self.with_trigger(trigger.clone(), |ctx, event| ctx.dispatch_before(event, |_| true));
        trace(self, |_| Trace::Struck { ability, caster: caster.id(), target: target.id(), is_cancelled: !stands });
        stands.then_some(trigger)
    }

    /// Returns whether an action may be done to this entity. A use's first to each bystander strikes it.
    #[inline(never)]
    pub(super) fn strike_bystander(&mut self, who: Handle, action: &TargetedAction, eval: &EvalContext) -> bool {
        let (Some(caster), Owner::Cast(_, serial)) = (eval.holder, eval.owner) else { return true };
        let strikes = match action {
            TargetedAction::Hit { .. } => self.is_alive(who),
            _ => matches!(action, TargetedAction::Apply { .. } | TargetedAction::Push { .. }),
        };
        let is_bystander = who != caster && eval.target.actor() != Some(who.id());
        let Some(cast) = self.casting_mut(caster, serial).filter(|_| strikes && is_bystander) else { return true };
        let struck = cast.notes.as_ref().map_or(&[][..], |notes| &notes.struck);
        if let Ok(at) = struck.binary_search_by_key(&who.id(), |entry| entry.0) {
            return !struck[at].1;
        }
        self.grow(size::CARD);
        self.record_strike(caster, serial, who, false);
        if let Some(trigger) = self.begin_strike(who, eval) {
            self.scratch.strikes.push(trigger);
            return !self.is_gone(who);
        }
        self.record_strike(caster, serial, who, true);
        false
    }

    /// Notes a strike in a use. A channel and its missile are one use, so each is told of the other's strikes.
    fn record_strike(&mut self, caster: Handle, serial: Serial, who: Handle, is_cancelled: bool) {
        let record = |cast: &mut Casting| {
            let struck = &mut cast.notes.get_or_insert_default().struck;
            match struck.binary_search_by_key(&who.id(), |entry| entry.0) {
                Ok(at) => struck[at].1 = is_cancelled,
                Err(at) => struck.insert(at, (who.id(), is_cancelled)),
            }
        };
        let origin = |cast: &Casting| cast.notes.as_ref().and_then(|notes| notes.origin);
        let Some(cast) = self.casting_mut(caster, serial) else { return };
        record(cast);
        match (origin(cast), cast.ability) {
            (Some(channel), _) => self.casting_mut(caster, channel).into_iter().for_each(record),
            (None, ability) if self.catalog().abilities[ability].flies.is_some() => {
                self.scratch.work += self.room.missiles.len() as u64;
                let casts = self.room.missiles.iter_mut().map(|missile| &mut missile.cast);
                casts.filter(|cast| origin(cast) == Some(serial)).for_each(record);
            }
            _ => {}
        }
    }

    /// Raises `Struck` for the bystanders of a section that has ended, which are those from `start` on.
    #[cold]
    pub(super) fn end_strikes(&mut self, start: usize) {
        self.scratch.strikes.split_off(start).into_iter().for_each(|trigger| self.raise(trigger));
    }
}
