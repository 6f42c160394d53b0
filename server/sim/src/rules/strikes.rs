//! `Struck`: one event for each entity that a use reaches, however much it does to them.

use ledger_lang::catalog::*;

use super::dispatch::TriggerEvent;
use super::scratch::Owner;
use super::{EvalContext, Handle, SimContext};
use crate::output::{Event, Trace};
use crate::state::size;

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
        if self.output.trace {
            self.emit(Event::Trace(Trace::Struck {
                ability,
                caster: caster.id(),
                target: target.id(),
                is_cancelled: !stands,
            }));
        }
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
        let struck = &mut cast.notes.get_or_insert_default().struck;
        match struck.binary_search_by_key(&who.id(), |entry| entry.0) {
            Ok(at) => return !struck[at].1,
            Err(at) => struck.insert(at, (who.id(), false)),
        }
        self.grow(size::CARD);
        if let Some(trigger) = self.begin_strike(who, eval) {
            self.scratch.strikes.push(trigger);
            return !self.is_gone(who);
        }
        // The rules may have had the use strike others meanwhile.
        if let Some(notes) = self.casting_mut(caster, serial).and_then(|cast| cast.notes.as_mut())
            && let Ok(at) = notes.struck.binary_search_by_key(&who.id(), |entry| entry.0)
        {
            notes.struck[at].1 = true;
        }
        false
    }

    /// Raises `Struck` for the bystanders of a section that has ended, which are those from `start` on.
    #[cold]
    pub(super) fn end_strikes(&mut self, start: usize) {
        self.scratch.strikes.split_off(start).into_iter().for_each(|trigger| self.raise(trigger));
    }
}
