//! An effect's life once it is held: its beats, changes to its stacks and time, and its end.

use ledger_lang::catalog::*;

use super::bounds::Blame;
use super::hearing::Happening;
use super::numbers::whole_count;
use super::stats::Pass;
use super::{Access, Frame, Handle, Rules};
use crate::agenda::Duty;
use crate::output::{Event, Part, Removal};
use crate::state::{Instance, Timer};
use crate::units::*;

pub fn beat_effects(access: Access) {
    access.rules().take_turns(Duty::Beat, |rules, who| rules.each_due(who, Duty::Beat, next_beat, Rules::beat));
}

pub fn expire_effects(access: Access) {
    access.rules().take_turns(Duty::Expire, |rules, who| rules.each_due(who, Duty::Expire, expiry, Rules::expire));
}

fn next_beat(instance: &Instance) -> Micros {
    instance.next_beat
}

fn expiry(instance: &Instance) -> Micros {
    instance.ends.unwrap_or(Micros::MAX)
}

/// None for the greatest time, which never comes.
fn unless_never(time: Micros) -> Option<Tick> {
    (time < Micros::MAX).then(|| due_tick(time))
}

impl<'w> Rules<'w> {
    /// Visits the instances that are due, oldest first, and wakes the holder for the next.
    fn each_due(
        &mut self,
        who: Handle,
        duty: Duty,
        due: impl Fn(&Instance) -> Micros,
        visit: impl Fn(&mut Self, Handle, Serial),
    ) {
        let (by, mut from) = (due_by(self.now()), 0);
        let is_due = |instance: &&Instance| due(instance) <= by;
        while let Some(serial) = self.effects(who).held[from..].iter().find(is_due).map(|instance| instance.serial) {
            visit(self, who, serial);
            self.end_cause();
            from = self.effects(who).held.partition_point(|held| held.serial <= serial);
        }
        self.wake(duty, who, self.effects(who).held.iter().map(due).min().and_then(unless_never));
    }

    pub(super) fn watch_instance(&mut self, who: Handle, serial: Serial) {
        let Some(instance) = self.effects_mut(who).get_mut(serial) else { return };
        instance.find_next_beat();
        let (beat, end) = (unless_never(next_beat(instance)), unless_never(expiry(instance)));
        self.wake(Duty::Beat, who, beat);
        self.wake(Duty::Expire, who, end);
    }

    /// The frame of an instance's `every` and `on` sections, whose doer is its source.
    pub(super) fn effect_frame(&self, who: Handle, serial: Serial) -> Option<Frame> {
        let instance = self.instance(who, serial)?;
        Some(Frame { doer: self.find(instance.source), ..Frame::of_effect(who, instance.effect, serial) })
    }

    pub(super) fn run_effect_sections(
        &mut self,
        who: Handle,
        serial: Serial,
        sections: &[Block],
        event: Option<usize>,
    ) {
        if let Some(frame) = sections.first().and_then(|_| self.effect_frame(who, serial)) {
            self.run_sections(sections, &Frame { event, ..frame });
        }
    }

    /// A timer of an instance that is still held, with its section and its frame.
    #[inline(always)]
    fn timer(&self, who: Handle, serial: Serial, at: usize) -> Option<(Timer, &'w Beat, Frame)> {
        let instance = self.effects(who).get(serial)?;
        let (timer, beat) = (*instance.timers.get(at)?, &self.catalog().effects[instance.effect].beats[at]);
        let frame = Frame::of_effect(who, instance.effect, serial);
        Some((timer, beat, Frame { doer: self.find(instance.source), beats: Some(timer.beats), ..frame }))
    }

    /// Reads the interval, and times the next beat from `from`.
    pub(super) fn wind_timer(&mut self, who: Handle, serial: Serial, at: usize, from: Micros) {
        let Some((_, beat, frame)) = self.timer(who, serial, at) else { return };
        let interval = to_micros(self.property(&beat.interval, &frame));
        if let Some(instance) = self.effects_mut(who).get_mut(serial) {
            instance.timers[at].wind(from, interval, instance.ends);
            instance.find_next_beat();
        }
    }

    fn ends(&self, who: Handle, serial: Serial) -> Option<Micros> {
        self.effects(who).get(serial)?.ends
    }

    /// The timers of the dead keep time, so that a revival finds them in step.
    fn beat(&mut self, who: Handle, serial: Serial) {
        for at in 0..self.effects(who).get(serial).map_or(0, |instance| instance.timers.len()) {
            let Some((timer, beat, frame)) = self.timer(who, serial, at) else { return };
            if due_tick(timer.next) > self.now() || !timer.within(self.ends(who, serial)) {
                continue;
            }
            let alive = self.is_alive(who);
            if alive {
                self.run_section(&beat.body, &frame);
            }
            let Some(instance) = self.effects_mut(who).get_mut(serial) else { return };
            instance.timers[at].beats += u64::from(alive);
            // A beat that applies its own effect again may have restarted the timer.
            if instance.timers[at].next == timer.next {
                self.wind_timer(who, serial, at, timer.next);
            }
        }
    }

    fn expire(&mut self, who: Handle, serial: Serial) {
        let due_end = |rules: &Self| rules.ends(who, serial).filter(|&ends| due_tick(ends) <= rules.now());
        for at in 0.. {
            let Some(((timer, beat, frame), ends)) = self.timer(who, serial, at).zip(due_end(self)) else { break };
            if beat.partial && ends - timer.last > SLACK && self.is_alive(who) {
                let given = ((ends - timer.last) as f64 / (timer.next - timer.last) as f64).min(1.0);
                self.run_section(&beat.body, &Frame { given, ..frame });
            }
        }
        if due_end(self).is_some() {
            self.remove_instance(who, serial, Removal::Expired, None);
        }
    }

    /// Brings stats, grants, walking and plans into line with an instance that began, changed or ended. The caller
    /// raises the crossings.
    pub(super) fn follow_effect(&mut self, who: Handle, id: EffectId) {
        let effect = &self.catalog().effects[id];
        self.mark_modified(id);
        self.derive(who, Pass::Real);
        if effect.roots || effect.stuns_except.is_some() {
            self.replan_walk(who);
        }
        if !effect.grants.is_empty() {
            self.touch(who, Part::Grants);
        }
        self.retry_waiting_acts(who);
    }

    /// Takes an instance out of its holder, for sections to go on reading. Nothing else follows from it.
    pub(super) fn retire(&mut self, who: Handle, serial: Serial) -> Option<(EffectId, Option<ActorId>)> {
        let effects = self.effects_mut(who);
        let instance = effects.held.remove(effects.position(serial)?);
        let (effect, source) = (instance.effect, instance.source);
        if instance.asked {
            self.drop_questions(serial);
        }
        self.scratch.retired.insert(serial, instance);
        self.stop_listening(who, effect, serial);
        self.touch(who, Part::Effect(serial));
        Some((effect, source))
    }

    pub(super) fn remove_instance(&mut self, who: Handle, serial: Serial, why: Removal, by: Option<Handle>) {
        let Some((id, source)) = self.retire(who, serial) else { return };
        let effect = &self.catalog().effects[id];
        self.emit(Event::Removed { effect: id, holder: who.id(), serial, why, by: by.map(|by| by.id()) });
        let crossings = self.scratch.crossings.len();
        self.follow_effect(who, id);
        self.raise_crossings(crossings, &Blame::on(by));
        self.break_cast_if_moving(who);
        let flag = Some(match why {
            Removal::Expired => EventFlag::Expired,
            Removal::Removed => EventFlag::Removed,
            Removal::Died => EventFlag::Died,
        });
        let happening = Happening::new(EventKind::Removed, Some(EventName::Effect(id)), self.find(source), Some(who));
        self.during(Happening { by, flag, ..happening.tagged(&effect.tags) }, |rules, event| {
            if why == Removal::Expired {
                rules.run_effect_sections(who, serial, &effect.on_expire, Some(event));
            }
            rules.run_effect_sections(who, serial, &effect.on_remove, Some(event));
            rules.hear_after(event);
        });
    }

    /// No more than a `count up to` allows.
    pub(super) fn set_stacks(&mut self, who: Handle, serial: Serial, stacks: usize, blame: &Blame) {
        let Some(id) = self.effects(who).get(serial).map(|instance| instance.effect) else { return };
        if stacks == 0 {
            return self.remove_instance(who, serial, Removal::Removed, blame.source);
        }
        let most = match &self.catalog().effects[id].stacking {
            Stacking::Count(most) => whole_count(self.property(most, &Frame::of_effect(who, id, serial))),
            _ => usize::MAX,
        };
        if let Some(instance) = self.effects_mut(who).get_mut(serial) {
            instance.stacks = stacks.min(most).clamp(1, u32::MAX as usize) as u32;
        }
        self.touch(who, Part::Effect(serial));
        self.remodify(who, id, blame);
    }

    pub(super) fn set_remaining(&mut self, who: Handle, serial: Serial, left: Micros) {
        if left <= SLACK {
            return self.remove_instance(who, serial, Removal::Expired, None);
        }
        let ends = snap(moment(self.now()).saturating_add(left));
        if let Some(instance) = self.effects_mut(who).get_mut(serial) {
            instance.ends = Some(ends);
            self.touch(who, Part::Effect(serial));
            self.watch_instance(who, serial);
        }
    }
}
