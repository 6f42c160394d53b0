//! An effect's life once it is held: its beats, changes to its stacks and time, and its end.

use ledger_lang::catalog::*;

use super::bounds::Attribution;
use super::budget::cost;
use super::dispatch::TriggerEvent;
use super::numbers::whole_count;
use super::stats::Pass;
use super::{Access, EvalContext, Handle, SimContext, dashes, flags, vision};
use crate::output::{Event, Part, Removal};
use crate::state::{EffectInstance, Timer};
use crate::timer_queue::TimerKind;
use crate::units::*;

pub fn beat_effects(access: Access) {
    access
        .context()
        .for_each_due(TimerKind::Beat, |ctx, who| ctx.each_due(who, TimerKind::Beat, next_beat, SimContext::beat));
}

pub fn expire_effects(access: Access) {
    access
        .context()
        .for_each_due(TimerKind::Expire, |ctx, who| ctx.each_due(who, TimerKind::Expire, expiry, SimContext::expire));
}

fn next_beat(instance: &EffectInstance) -> Micros {
    instance.next_beat
}

fn expiry(instance: &EffectInstance) -> Micros {
    instance.ends.unwrap_or(Micros::MAX)
}

/// None for the greatest time, which never comes.
fn unless_never(time: Micros) -> Option<Tick> {
    (time < Micros::MAX).then(|| due_tick(time))
}

impl<'w> SimContext<'w> {
    /// Visits the instances that are due, oldest first, and wakes the holder for the next.
    fn each_due(
        &mut self,
        who: Handle,
        kind: TimerKind,
        due: impl Fn(&EffectInstance) -> Micros,
        visit: impl Fn(&mut Self, Handle, Serial),
    ) {
        let (by, mut from) = (due_by(self.now()), 0);
        let is_due = |instance: &&EffectInstance| due(instance) <= by;
        while let Some(serial) = self.effects(who).held[from..].iter().find(is_due).map(|instance| instance.serial) {
            visit(self, who, serial);
            self.end_cause();
            if self.scratch.halted {
                break;
            }
            from = self.effects(who).held.partition_point(|held| held.serial <= serial);
        }
        self.wake(kind, who, self.effects(who).held.iter().map(due).min().and_then(unless_never));
    }

    pub(super) fn schedule_instance(&mut self, who: Handle, serial: Serial) {
        let Some(instance) = self.effects_mut(who).get_mut(serial) else { return };
        instance.find_next_beat();
        let (beat, end) = (unless_never(next_beat(instance)), unless_never(expiry(instance)));
        self.wake(TimerKind::Beat, who, beat);
        self.wake(TimerKind::Expire, who, end);
    }

    /// The context of an instance's `every` and `on` sections, which act as its source.
    pub(super) fn effect_context(&self, who: Handle, serial: Serial) -> Option<EvalContext> {
        let instance = self.instance(who, serial)?;
        Some(EvalContext {
            source: self.find(instance.source),
            credit: instance.credit,
            ..EvalContext::of_effect(who, instance.effect, serial)
        })
    }

    pub(super) fn run_effect_sections(
        &mut self,
        who: Handle,
        serial: Serial,
        sections: &[Block],
        event: Option<usize>,
    ) {
        if let Some(eval) = sections.first().and_then(|_| self.effect_context(who, serial)) {
            self.run_sections(sections, &EvalContext { event, ..eval });
        }
    }

    /// A timer of an instance that is still held, with its section and its context.
    #[inline(always)]
    fn timer(&self, who: Handle, serial: Serial, at: usize) -> Option<(Timer, &'w Beat, EvalContext)> {
        let instance = self.effects(who).get(serial)?;
        let (timer, beat) = (*instance.timers.get(at)?, &self.catalog().effects[instance.effect].beats[at]);
        let eval = EvalContext::of_effect(who, instance.effect, serial);
        Some((
            timer,
            beat,
            EvalContext {
                source: self.find(instance.source),
                credit: instance.credit,
                beats: Some(timer.beats),
                ..eval
            },
        ))
    }

    /// Reads the interval, and times the next beat from `from`.
    pub(super) fn schedule_beat(&mut self, who: Handle, serial: Serial, at: usize, from: Micros) {
        let Some((_, beat, eval)) = self.timer(who, serial, at) else { return };
        let interval = to_micros(self.property(&beat.interval, &eval));
        if let Some(instance) = self.effects_mut(who).get_mut(serial) {
            instance.timers[at].schedule(from, interval, instance.ends);
            instance.find_next_beat();
        }
    }

    fn ends(&self, who: Handle, serial: Serial) -> Option<Micros> {
        self.effects(who).get(serial)?.ends
    }

    /// The timers of the dead keep time, so that a revival finds them in step.
    fn beat(&mut self, who: Handle, serial: Serial) {
        for at in 0..self.effects(who).get(serial).map_or(0, |instance| instance.timers.len()) {
            let Some((timer, beat, eval)) = self.timer(who, serial, at) else { return };
            if due_tick(timer.next) > self.now() || !timer.within(self.ends(who, serial)) {
                continue;
            }
            self.scratch.work += cost::BEAT;
            let alive = self.is_alive(who);
            if alive {
                self.run_section(&beat.body, &eval);
            }
            let Some(instance) = self.effects_mut(who).get_mut(serial) else { return };
            instance.timers[at].beats += u64::from(alive);
            // A beat that applies its own effect again may have restarted the timer.
            if instance.timers[at].next == timer.next {
                self.schedule_beat(who, serial, at, timer.next);
            }
        }
    }

    fn expire(&mut self, who: Handle, serial: Serial) {
        let due_end = |ctx: &Self| ctx.ends(who, serial).filter(|&ends| due_tick(ends) <= ctx.now());
        for at in 0.. {
            let Some(((timer, beat, eval), ends)) = self.timer(who, serial, at).zip(due_end(self)) else { break };
            if beat.partial && ends - timer.last > TOLERANCE && self.is_alive(who) {
                let given = ((ends - timer.last) as f64 / (timer.next - timer.last) as f64).min(1.0);
                // If the beat renews its own effect, the next beat must not pay for this time again.
                if let Some(instance) = self.effects_mut(who).get_mut(serial) {
                    instance.timers[at].schedule(ends, timer.next - timer.last, None);
                }
                self.run_section(&beat.body, &EvalContext { given, ..eval });
            }
        }
        if due_end(self).is_some() {
            self.remove_instance(who, serial, Removal::Expired, None);
        }
    }

    /// Brings stats, grants, walking and plans into line with an instance that began, changed or ended. The caller
    /// raises the crossings.
    pub(super) fn after_effect_change(&mut self, who: Handle, id: EffectId) {
        let effect = &self.catalog().effects[id];
        self.mark_modified(id);
        self.derive(who, Pass::Real);
        if effect.roots || effect.stuns_except.is_some() {
            dashes::end_if_held_still(self, who);
            self.replan_walk(who);
        }
        if effect.drives || effect.reveals || effect.hidden.is_some() || !effect.link_modifiers.is_empty() {
            self.after_control_change(who);
        }
        if !effect.grants.is_empty() {
            self.mark_changed(who, Part::Grants);
        }
        if !effect.grants.is_empty() || !effect.ability_modifiers.is_empty() {
            self.derive_talents(who);
        }
        self.retry_waiting_acts(who);
    }

    /// The part of [`Self::after_effect_change`] that is about who drives an entity, who sees it, and its links.
    pub(super) fn after_control_change(&mut self, who: Handle) {
        if !self.actor(who).set_links.is_empty() || self.effects(who).flags & flags::MODIFIES_LINKS != 0 {
            self.apply_link_modifiers(who);
        }
        self.update_driver(who);
        if self.catalog().hides {
            vision::look_again_at(self, who);
        }
    }

    /// Takes an instance out of its holder, for sections to go on reading. Nothing else follows from it.
    pub(super) fn retire(&mut self, who: Handle, serial: Serial) -> Option<(EffectId, Option<ActorId>)> {
        let instance = self.effects_mut(who).take(serial)?;
        self.scratch.work += cost::MECHANIC;
        let (effect, source) = (instance.effect, instance.source);
        if instance.asked {
            self.drop_questions(serial);
        }
        self.scratch.retired.insert(serial, instance);
        self.stop_listening(who, effect);
        self.mark_changed(who, Part::Effect(serial));
        Some((effect, source))
    }

    pub(super) fn remove_instance(&mut self, who: Handle, serial: Serial, why: Removal, by: Option<Handle>) {
        let Some((id, source)) = self.retire(who, serial) else { return };
        let effect = &self.catalog().effects[id];
        self.blame(effect.span);
        self.emit(Event::Removed { effect: id, holder: who.id(), serial, why, by: by.map(|by| by.id()) });
        let crossings = self.scratch.crossings.len();
        self.after_effect_change(who, id);
        self.raise_crossings(crossings, &Attribution::on(by));
        self.break_cast_if_moving(who);
        let flag = Some(match why {
            Removal::Expired => EventFlag::Expired,
            Removal::Removed => EventFlag::Removed,
            Removal::Died => EventFlag::Died,
        });
        let trigger = TriggerEvent::new(EventKind::Removed, Some(EventName::Effect(id)), self.find(source), Some(who));
        self.with_trigger(TriggerEvent { by, flag, ..trigger.tagged(&effect.tags) }, |ctx, event| {
            if why == Removal::Expired {
                ctx.run_effect_sections(who, serial, &effect.on_expire, Some(event));
            }
            ctx.run_effect_sections(who, serial, &effect.on_remove, Some(event));
            ctx.dispatch_after(event);
        });
    }

    /// Sets the stacks, to no more than a `count up to` allows.
    pub(super) fn set_stacks(&mut self, who: Handle, serial: Serial, stacks: usize, attribution: &Attribution) {
        let Some(id) = self.effects(who).get(serial).map(|instance| instance.effect) else { return };
        if stacks == 0 {
            return self.remove_instance(who, serial, Removal::Removed, attribution.source);
        }
        let most = match &self.catalog().effects[id].stacking {
            Stacking::Count(most) => whole_count(self.property(most, &EvalContext::of_effect(who, id, serial))),
            _ => usize::MAX,
        };
        if let Some(instance) = self.effects_mut(who).get_mut(serial) {
            instance.stacks = stacks.min(most).clamp(1, u32::MAX as usize) as u32;
        }
        self.mark_changed(who, Part::Effect(serial));
        self.refresh_modifiers(who, id, attribution);
    }

    pub(super) fn set_remaining(&mut self, who: Handle, serial: Serial, left: Micros) {
        if left <= TOLERANCE {
            return self.remove_instance(who, serial, Removal::Expired, None);
        }
        let ends = snap(moment(self.now()).saturating_add(left));
        if let Some(instance) = self.effects_mut(who).get_mut(serial) {
            instance.ends = Some(ends);
            self.mark_changed(who, Part::Effect(serial));
            self.schedule_instance(who, serial);
        }
    }
}
