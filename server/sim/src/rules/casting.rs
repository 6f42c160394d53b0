//! The use of an ability: its start, windup, going off, channel and end.

use ledger_lang::catalog::*;
use ledger_lang::reason::{Refusal, StopReason};

use super::checks::CheckedCast;
use super::costs::Payments;
use super::dispatch::TriggerEvent;
use super::scratch::Owner;
use super::sections::Exit;
use super::{Access, EvalContext, Handle, SimContext};
use crate::input::{Order, Refused, Target};
use crate::output::{Event, Part};
use crate::state::{Casting, Credit, Ended, Phase, Timer};
use crate::timer_queue::TimerKind;
use crate::units::*;

pub fn advance_casts(access: Access) {
    access.context().for_each_due(TimerKind::Cast, |ctx, who| {
        if let Some(serial) = ctx.cast(who).running.as_deref().map(|cast| cast.serial) {
            while ctx.advance_cast(who, serial).is_some() {}
            ctx.schedule_cast(who);
        }
    });
}

/// Why and by whom a cast is stopped.
#[derive(Clone, Copy)]
pub struct Stop<'a> {
    pub reason: StopReason,
    pub by: Option<Handle>,
    pub message: Option<&'a str>,
}

impl From<StopReason> for Stop<'_> {
    fn from(reason: StopReason) -> Self {
        Self { reason, by: None, message: None }
    }
}

impl<'w> SimContext<'w> {
    pub(super) fn act(&mut self, who: Handle, order: &Order, credit: Credit) -> Result<(), Refused> {
        let checked = self.check_act(who, order, false, credit)?;
        if self.casting(who, checked.serial).is_some_and(|cast| cast.from_hand) {
            self.take_card(who, order.ability);
        }
        self.start(who, checked, None);
        Ok(())
    }

    /// Reads the `keep`s and the phases' lengths of a use that is drafted.
    pub(super) fn read_phases(&mut self, who: Handle, serial: Serial, eval: &EvalContext) -> Option<&mut Casting> {
        let id = self.casting(who, serial)?.ability;
        let ability = &self.catalog().abilities[id];
        self.read_keeps(&ability.keeps, &[], eval);
        let windup = ability.windup.as_ref().map_or(0, |own| self.modified_length(who, id, Figure::Windup, own, eval));
        let channel = ability.timed_channel().map(|own| self.modified_length(who, id, Figure::Channel, own, eval));
        let shortest = ability.cancellable.as_ref().map(|shortest| self.length(shortest, eval));
        let cast = self.casting_mut(who, serial)?;
        (cast.length, cast.full_windup, cast.channel, cast.shortest) = (Some(windup), windup, channel, shortest);
        Some(cast)
    }

    /// `cut` is the length that its timeline entry was shortened to.
    pub(super) fn start(
        &mut self,
        who: Handle,
        CheckedCast { eval, serial, payments }: CheckedCast,
        cut: Option<Micros>,
    ) -> Option<()> {
        self.room.next_serial();
        let clock = self.cast_clock(who);
        let cast = self.read_phases(who, serial, &eval)?;
        cast.length = Some(cut.map_or(cast.full_windup, |cut| cut.min(cast.full_windup)));
        cast.clock = clock;
        let (id, target) = (cast.ability, cast.target);
        let (ability, holds_facing) = (&self.catalog().abilities[id], self.holds_facing(who));
        if !ability.is_instant() {
            self.cast_mut(who).running = self.scratch.detached.take(serial);
            self.start_watching(who, id);
            self.mark_changed(who, Part::Cast);
            self.schedule_cast(who);
        }
        if let Some(there) = self.locate(target).filter(|_| !holds_facing) {
            self.face(who, there);
        }
        self.scratch.dirty = true;
        self.emit(Event::Started { ability: id, caster: who.id(), target });
        self.pay(who, serial, &payments, true);
        self.active_cast(who, serial)?;
        self.begin_shared_cooldowns(who, ability, serial, &eval);
        self.begin_cooldown(who, id, true, &eval);
        self.run_sections(&ability.on_start, &eval);
        self.active_cast(who, serial)?;
        self.raise(self.cast_event(EventKind::Started, who, id, serial, target));
        match self.active_cast(who, serial)?.length {
            Some(0) if ability.windup.is_some() => self.end_windup(who, serial),
            Some(0) => self.go_off(who, serial, &payments),
            _ => None,
        }
    }

    fn cast_event(&self, kind: EventKind, who: Handle, id: AbilityId, serial: Serial, target: Target) -> TriggerEvent {
        let trigger = TriggerEvent::new(kind, Some(EventName::Ability(id)), Some(who), self.find(target.actor()));
        TriggerEvent { cast: Some(serial), ..trigger.tagged(&self.catalog().abilities[id].tags) }
    }

    /// The use, unless it has ended.
    fn active_cast(&self, who: Handle, serial: Serial) -> Option<&Casting> {
        self.casting(who, serial).filter(|cast| !cast.ended)
    }

    /// Does the next thing that is due of a running cast. None if there is no more to do on this tick.
    fn advance_cast(&mut self, who: Handle, serial: Serial) -> Option<()> {
        let (cast, now) = (self.running(who, serial)?, self.now());
        let over = cast.length.is_some_and(|length| cast.has_reached(length, now));
        match (cast.phase, cast.next_beat().filter(|(_, timer)| cast.has_reached(timer.next, now))) {
            (Phase::Channel, Some((at, timer))) if !self.scratch.halted => self.beat_cast(who, serial, at, timer, over),
            (Phase::Channel, _) if over => self.end_cast(who, serial, None).and(None),
            (Phase::Windup, _) if over => self.end_windup(who, serial).and(None),
            _ => None,
        }
    }

    fn end_windup(&mut self, who: Handle, serial: Serial) -> Option<()> {
        let cast = self.active_cast(who, serial)?;
        let (id, eval) = (cast.ability, EvalContext::of_cast(who, cast));
        if self.find(eval.target.actor()).is_some_and(|target| !self.can_aim_at(who, target)) {
            return self.end_cast(who, serial, Some(StopReason::TargetLost.into()));
        }
        match self.check_conditions(who, id, &eval, false) {
            Ok(payments) => self.go_off(who, serial, &payments),
            Err(refused) => {
                let reason = match refused.reason {
                    Refusal::OutOfRange => StopReason::OutOfRange,
                    Refusal::NoSight => StopReason::NoSight,
                    Refusal::Unaffordable => StopReason::Unaffordable,
                    Refusal::Requires => StopReason::Requires,
                    _ => StopReason::Failed,
                };
                self.end_cast(who, serial, Some(Stop { message: refused.message(self.catalog()), ..reason.into() }))
            }
        }
    }

    fn go_off(&mut self, who: Handle, serial: Serial, payments: &Payments) -> Option<()> {
        self.stop_instant_if_invalid(who, serial)?;
        let catalog = self.catalog();
        let cast = self.casting_mut(who, serial)?;
        let (id, eval) = (cast.ability, EvalContext::of_cast(who, cast));
        let ability = &catalog.abilities[id];
        let has_channel = ability.channel.is_some() && cast.channel != Some(0);
        (cast.gone_off, cast.closing) = (true, !has_channel);
        self.pay(who, serial, payments, false);
        self.begin_cooldown(who, id, false, &eval);
        if !self.is_alive(who) {
            return self.end_cast(who, serial, Some(StopReason::Died.into()));
        }
        self.active_cast(who, serial)?;
        match self.aimed_at(&eval).filter(|_| ability.flies.is_none()) {
            Some(target) => self.run_body_on(target, who, serial, has_channel, &eval)?,
            None => self.run_section(&ability.body, &eval),
        }
        // Whatever the body has done to its caster, only the cast's own word holds a missile back.
        if !self.casting(who, serial)?.ended_itself {
            self.launch(who, serial, None, &eval);
        }
        self.active_cast(who, serial)?;
        if has_channel { self.begin_channel(who, serial, &eval) } else { self.end_cast(who, serial, None) }
    }

    /// Runs the body between the `before Struck` and the `after Struck` rules. None if the use ended before its body.
    #[inline(never)]
    fn run_body_on(
        &mut self,
        target: Handle,
        who: Handle,
        serial: Serial,
        has_channel: bool,
        eval: &EvalContext,
    ) -> Option<()> {
        let strike = self.begin_strike(target, eval);
        let stop = match strike {
            _ if !self.is_alive(who) => Some(StopReason::Died.into()),
            None => has_channel.then_some(Stop { by: Some(target), ..StopReason::Interrupted.into() }),
            Some(strike) => {
                self.run_section(&self.catalog().abilities[self.active_cast(who, serial)?.ability].body, eval);
                self.raise(strike);
                return Some(());
            }
        };
        self.end_cast(who, serial, stop).and(None)
    }

    /// An instant is in no slot for a death to find, so it looks for itself. None if the use has ended.
    fn stop_instant_if_invalid(&mut self, who: Handle, serial: Serial) -> Option<()> {
        let cast = self.active_cast(who, serial)?;
        let wants_living = self.catalog().abilities[cast.ability].target != Targeting::DeadAlly;
        let lost = self.find(cast.target.actor()).is_some_and(|target| self.is_alive(target) != wants_living);
        let reason = match self.is_alive(who) {
            false => StopReason::Died,
            true if lost => StopReason::TargetLost,
            true => return Some(()),
        };
        self.end_cast(who, serial, Some(reason.into())).and(None)
    }

    fn begin_channel(&mut self, who: Handle, serial: Serial, eval: &EvalContext) -> Option<()> {
        let (now, catalog) = (self.now(), self.catalog());
        let cast = self.casting_mut(who, serial)?;
        (cast.phase, cast.elapsed, cast.since, cast.length, cast.shortest) =
            (Phase::Channel, 0, now, cast.channel, None);
        for beat in &catalog.abilities[cast.ability].beats {
            let interval = to_micros(self.property(&beat.interval, eval));
            let (cast, mut timer) = (self.casting_mut(who, serial)?, Timer { last: 0, next: 0, beats: 0 });
            timer.schedule(0, interval, cast.length);
            cast.timers.push(timer);
        }
        self.mark_changed(who, Part::Cast);
        self.schedule_cast(who);
        Some(())
    }

    fn beat_cast(&mut self, who: Handle, serial: Serial, at: usize, timer: Timer, over: bool) -> Option<()> {
        let catalog = self.catalog();
        let cast = self.casting_mut(who, serial)?;
        cast.closing = over;
        let (beat, eval) = (&catalog.abilities[cast.ability].beats[at], EvalContext::of_cast(who, cast));
        // A fast enough clock brings any number of beats in one tick.
        if let Err(Exit::Fault(kind)) = self.spend_statement() {
            self.report_fault::<()>(Err(kind), beat.interval.span);
        }
        self.run_section(&beat.body, &EvalContext { beats: Some(timer.beats), ..eval });
        self.active_cast(who, serial)?;
        let interval = to_micros(self.property(&beat.interval, &EvalContext { beats: Some(timer.beats + 1), ..eval }));
        let cast = self.casting_mut(who, serial)?;
        cast.timers[at].beats += 1;
        cast.timers[at].schedule(timer.next, interval, cast.length);
        Some(())
    }

    /// Takes a running cast out of its slot, for sections to go on reading. Nothing else follows from it.
    pub(super) fn free_slot(&mut self, who: Handle) -> Option<&mut Casting> {
        let cast = self.cast_mut(who).running.take()?;
        if cast.asked {
            self.drop_questions(cast.serial);
        }
        self.index.watching_casts.retain(|&caster| caster != who);
        self.mark_changed(who, Part::Cast);
        let serial = cast.serial;
        self.scratch.detached.put(cast);
        self.scratch.detached.get_mut(serial)
    }

    /// Finishes a use, or stops it. None if it had ended already.
    pub(super) fn end_cast(&mut self, who: Handle, serial: Serial, stop: Option<Stop>) -> Option<()> {
        let cast = self.active_cast(who, serial)?;
        let (id, target, from_hand, gone_off) = (cast.ability, cast.target, cast.from_hand, cast.gone_off);
        let credit = cast.credit;
        let (ability, message) = (&self.catalog().abilities[id], stop.and_then(|stop| stop.message).map(String::from));
        if self.running(who, serial).is_some() {
            self.free_slot(who);
            let stopped = stop.map(|stop| stop.reason);
            self.cast_mut(who).last = Some(Ended { ability: id, stopped, message: message.clone() });
            self.retry_waiting_acts(who);
        }
        self.casting_mut(who, serial)?.ended = true;
        let mut trigger = self.cast_event(EventKind::Finished, who, id, serial, target);
        let sections = if let Some(Stop { reason, by, .. }) = stop {
            if !gone_off {
                self.clear_shared_cooldowns(who, ability, serial);
            }
            self.emit(Event::Stopped { ability: id, caster: who.id(), reason, by: by.map(|by| by.id()), message });
            let flag = match reason {
                StopReason::Interrupted => Some(EventFlag::Interrupted),
                StopReason::Died => Some(EventFlag::Died),
                _ => None,
            };
            trigger = TriggerEvent { kind: EventKind::Stopped, by, flag, ..trigger };
            &ability.on_stop
        } else {
            self.emit(Event::Finished { ability: id, caster: who.id(), target });
            &ability.on_finish
        };
        self.with_trigger(trigger, |ctx, event| {
            let eval = EvalContext {
                owner: Owner::Cast(id, serial),
                target,
                credit,
                event: Some(event),
                ..EvalContext::of(who)
            };
            ctx.run_sections(sections, &eval);
            if from_hand {
                ctx.put_card(who, PileId::DISCARDS, id);
            }
            ctx.dispatch_after(event);
        });
        Some(())
    }

    /// Stops the running cast if its ability is of the kind, and returns whether it did.
    pub(super) fn stop_cast_if(&mut self, who: Handle, stop: Stop, kind: impl Fn(&Ability) -> bool) -> bool {
        let cast = self.cast(who).running.as_deref().filter(|cast| !cast.closing || stop.reason == StopReason::Died);
        let cast = cast.filter(|cast| kind(&self.catalog().abilities[cast.ability]));
        cast.map(|cast| cast.serial).and_then(|serial| self.end_cast(who, serial, Some(stop))).is_some()
    }

    /// Stops the casts of those casters who have lost this target.
    pub(super) fn stop_casts_aimed_at(&mut self, target: Handle, has_lost: impl Fn(&Self, Handle) -> bool) {
        let aimed = |ctx: &Self, caster: Handle| {
            let cast = ctx.cast(caster).running.as_deref();
            cast.filter(|cast| cast.target == Target::Actor(target.id()) && !cast.closing && has_lost(ctx, caster))
                .map(|cast| (caster, cast.serial))
        };
        self.scratch.work += self.index.present.len() as u64;
        let casts: Vec<_> = self.index.present.iter().filter_map(|member| aimed(self, member.who)).collect();
        for (caster, serial) in casts {
            self.end_cast(caster, serial, Some(StopReason::TargetLost.into()));
        }
    }

    fn cast_clock(&self, who: Handle) -> Micros {
        self.catalog().clock.map_or(MILLION, |clock| self.stat(who, clock).max(0))
    }

    fn schedule_cast(&mut self, who: Handle) {
        self.wake(TimerKind::Cast, who, self.cast(who).running.as_deref().and_then(|cast| cast.next_due(self.now())));
    }

    /// Changes the running cast from now on.
    pub(super) fn edit_cast(&mut self, who: Handle, edit: impl FnOnce(&mut Casting)) {
        let now = self.now();
        if let Some(cast) = &mut self.cast_mut(who).running {
            cast.settle(now);
            edit(cast);
            self.mark_changed(who, Part::Cast);
            self.schedule_cast(who);
        }
    }

    pub(super) fn retime_cast(&mut self, who: Handle) {
        let clock = self.cast_clock(who);
        self.edit_cast(who, |cast| cast.clock = clock);
    }

    pub(super) fn push_back(&mut self, who: Handle, line: usize, by: Micros) {
        let mut event = None;
        self.edit_cast(who, |cast| {
            let by = by.min(cast.elapsed);
            cast.elapsed -= by;
            cast.pushes[line] += 1;
            event = Some(Event::Pushed { ability: cast.ability, caster: who.id(), by });
        });
        event.into_iter().for_each(|event| self.emit(event));
    }
}
