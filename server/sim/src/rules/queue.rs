//! Holds an act that was pressed just too soon, so that latency costs a player no casts.

use ledger_lang::catalog::AbilityId;
use ledger_lang::reason::Refusal;

use super::{Access, Handle, SimContext};
use crate::input::{Order, Refused, Verdict};
use crate::output::Event;
use crate::state::{Phase, Queued};
use crate::timer_queue::TimerKind;
use crate::units::*;

pub fn try_queued_acts(access: Access) {
    access.context().for_each_due(TimerKind::Queue, SimContext::try_queued);
}

impl SimContext<'_> {
    pub(super) fn act_or_queue(&mut self, who: Handle, order: &Order, number: u64) -> Verdict {
        let Err(refused) = self.act(who, order, None) else { return Verdict::Done };
        let until = self.now().saturating_add(self.catalog().queue);
        if !matches!(refused.reason, Refusal::Busy | Refusal::Cooldown)
            || until == self.now()
            || self.possible_from(who, order.ability) > until
            || !self.is_only_too_soon(who, order)
        {
            return Verdict::Refused(refused);
        }
        self.drop_queued(who, Refusal::Replaced);
        self.cast_mut(who).queued = Some(Queued { order: order.clone(), number, until });
        self.wake(TimerKind::Queue, who, 0);
        Verdict::Queued
    }

    /// The tick from which neither a cast nor a cooldown will be in its way, as things stand.
    fn possible_from(&self, who: Handle, id: AbilityId) -> Tick {
        let (catalog, now) = (self.catalog(), self.now());
        let slot_free = self.blocking_cast(who, &catalog.abilities[id]).map_or(0, |cast| {
            let open = cast.channel.is_none()
                && (cast.phase == Phase::Channel || catalog.abilities[cast.ability].channel.is_some());
            if open || cast.clock == 0 {
                return Tick::MAX;
            }
            now + ((cast.total_remaining_at(now) - TOLERANCE).max(1) as u64).div_ceil(cast.clock as u64)
        });
        slot_free.max(self.ready_tick(who, id))
    }

    fn next_try(&self, who: Handle) -> Option<Tick> {
        let queued = self.cast(who).queued.as_ref()?;
        Some(self.possible_from(who, queued.order.ability).min(queued.until))
    }

    /// The first entity whose queued act is to be tried on this tick.
    pub(super) fn first_with_due_act(&self) -> Option<Handle> {
        self.index
            .present
            .iter()
            .map(|it| it.who)
            .find(|&who| self.next_try(who).is_some_and(|tick| tick <= self.now()))
    }

    /// Commands run while time is held, and so do the acts that were queued for the tick on which it stopped.
    pub fn try_queued_while_held(&mut self) {
        while let Some(who) = self.first_with_due_act().filter(|_| !self.scratch.halted) {
            self.try_queued(who);
            self.end_cause();
        }
    }

    fn try_queued(&mut self, who: Handle) {
        let Some(next_try) = self.next_try(who) else { return };
        if next_try > self.now() {
            return self.wake(TimerKind::Queue, who, next_try);
        }
        let Some(Queued { order, number, .. }) = self.cast_mut(who).queued.take() else { return };
        let result = self.act(who, &order, None);
        self.emit_fate(who, number, order.ability, result);
    }

    /// Returns whether there was one.
    pub(super) fn drop_queued(&mut self, who: Handle, why: Refusal) -> bool {
        let queued = self.cast_mut(who).queued.take();
        queued.map(|queued| self.emit_fate(who, queued.number, queued.order.ability, Err(why.into()))).is_some()
    }

    pub(super) fn emit_fate(&mut self, who: Handle, number: u64, ability: AbilityId, result: Result<(), Refused>) {
        self.emit(Event::Fate { actor: who.id(), number, ability, result });
    }

    /// After a change to a cast, a cooldown or an effect, which may have been in their way.
    pub(super) fn retry_waiting_acts(&mut self, who: Handle) {
        if self.cast(who).queued.is_some() {
            self.wake(TimerKind::Queue, who, 0);
        }
        if !self.timeline(who).0.is_empty() {
            self.wake(TimerKind::Timeline, who, 0);
        }
    }
}
