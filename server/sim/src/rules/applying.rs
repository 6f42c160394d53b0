//! Applies an effect: anew, or again by its stacking policy.

use ledger_lang::catalog::*;
use ledger_lang::reason::StopReason;
use smallvec::{SmallVec, smallvec};

use super::bounds::Attribution;
use super::budget::cost;
use super::casting::Stop;
use super::dispatch::TriggerEvent;
use super::numbers::whole_count;
use super::scratch::DRAFT;
use super::stats::Pass;
use super::{EvalContext, Evaluated, Handle, SimContext};
use crate::output::{Event, FaultKind, Part};
use crate::state::{Credit, EffectInstance, Mark, Size, Timer};
use crate::units::*;
use crate::value::Value;

pub struct Application<'a> {
    pub effect: EffectId,
    pub source: Option<Handle>,
    pub credit: Credit,
    pub carried: TagSet,
    /// The length that `for` gave.
    pub length: Option<Micros>,
    /// The values of some `keep`s, by position.
    pub keeps: &'a [(u32, Value)],
    /// For an instance that a character brings back, its stacks. Nothing refuses such a one, or merges it with another.
    pub saved_stacks: Option<u32>,
    /// An aura gives it, so it is untimed.
    pub is_of_aura: bool,
}

impl Application<'_> {
    #[inline]
    pub fn of(effect: EffectId) -> Self {
        Self {
            effect,
            source: None,
            credit: None,
            carried: TagSet::default(),
            length: None,
            keeps: &[],
            saved_stacks: None,
            is_of_aura: false,
        }
    }
}

/// The instance as it would be, with its serial if it is held already.
struct Draft {
    instance: EffectInstance,
    again: Option<Serial>,
    /// What it was computed from, of the instance that is held.
    basis: Option<Basis>,
    length: Option<Micros>,
    /// The `up to` of `extend`.
    longest: Option<Micros>,
    /// Where the room's draws stood before it was read.
    draws: Mark,
}

#[derive(PartialEq)]
struct Basis {
    serial: Serial,
    stacks: u32,
    strength: Micros,
    keeps: SmallVec<[Value; 1]>,
}

impl Basis {
    fn of(held: &EffectInstance) -> Self {
        Self { serial: held.serial, stacks: held.stacks, strength: held.strength, keeps: held.keeps.clone() }
    }
}

/// An instance that has just been applied.
#[derive(Clone, Copy)]
pub struct Held {
    pub serial: Serial,
    pub fresh: bool,
}

impl SimContext<'_> {
    /// Returns whether it took.
    pub(super) fn apply(&mut self, who: Handle, application: Application) -> Evaluated<bool> {
        let Application { effect: id, source, .. } = application;
        let effect = &self.catalog().effects[id];
        let Some(draft) = self.draft(who, &application) else { return Ok(false) };
        let trigger = TriggerEvent::new(EventKind::Applied, Some(EventName::Effect(id)), source, Some(who));
        let trigger = trigger.tagged(&effect.tags);
        let Some(draft) = self.dispatch_before_applied(who, &application, draft, trigger.clone()) else {
            return Ok(false);
        };
        let crossings = self.scratch.crossings.len();
        let held = self.hold(who, draft)?;
        self.raise_crossings(crossings, &Attribution::on(source));
        if let Some(except) = &effect.stuns_except {
            let stop = Stop { by: source, ..StopReason::Interrupted.into() };
            self.stop_cast_if(who, stop, |ability| !ability.tags.intersects(except));
        }
        if effect.drives && held.fresh {
            self.stop_cast_if(who, Stop { by: source, ..StopReason::Interrupted.into() }, |_| true);
        }
        if effect.untargetable || effect.hidden.is_some() {
            self.stop_casts_aimed_at(who, |ctx, caster| !ctx.can_aim_at(caster, who));
        }
        self.break_cast_if_moving(who);
        if held.fresh {
            self.run_effect_sections(who, held.serial, &effect.on_apply, None);
        }
        self.raise(trigger);
        Ok(true)
    }

    /// Applies a `has` effect, with no events. The caller drops the crossings and runs `on apply`.
    pub(super) fn apply_innate(&mut self, who: Handle, effect: EffectId) -> Option<Held> {
        self.apply_quietly(who, &Application { source: Some(who), ..Application::of(effect) }, true)
    }

    /// Applies an effect that no rule hears of. The caller drops the crossings.
    pub(super) fn apply_quietly(&mut self, who: Handle, application: &Application, innate: bool) -> Option<Held> {
        let mut draft = self.draft(who, application)?;
        draft.instance.innate = innate;
        let held = self.hold(who, draft);
        self.report_fault(held, self.catalog().effects[application.effect].span)
    }

    /// Lets `before Applied` rules change the length or cancel it.
    fn dispatch_before_applied(
        &mut self,
        who: Handle,
        application: &Application,
        mut draft: Draft,
        trigger: TriggerEvent,
    ) -> Option<Draft> {
        let (version, amount) = (self.index.instances_version, draft.length.unwrap_or(0));
        let statements = self.scratch.statements;
        let amount = self.with_trigger(TriggerEvent { raw: amount, amount, ..trigger }, |ctx, event| {
            ctx.dispatch_before(event, |_| true).then(|| ctx.scratch.triggers[event].amount)
        })?;
        let length = draft.length.map(|_| snap(amount));
        let undisturbed = version == self.index.instances_version && statements == self.scratch.statements;
        if !undisturbed && !self.refresh_draft(who, application, &mut draft) {
            // It is read again with the numbers that it drew before, so that one applying draws once.
            let reached = self.room.rng.mark();
            self.room.rng.seek(draft.draws);
            let again = self.draft(who, application);
            self.room.rng.seek(self.room.rng.mark().or_later(reached));
            draft = again?;
        }
        length.is_none_or(|length| length > 0).then_some(Draft { length, ..draft })
    }

    /// Brings up to date a draft that rules have run beside, without reading its `keep`s a second time. It fails if
    /// they changed what those were read from, or the effect can no longer be applied.
    fn refresh_draft(&self, who: Handle, application: &Application, draft: &mut Draft) -> bool {
        let held = self.held_already(who, application);
        if !self.can_hold(who, application.effect) || held.map(Basis::of) != draft.basis {
            return false;
        }
        if let Some(held) = held {
            let EffectInstance { timers, ran, asked, .. } = &mut draft.instance;
            (*timers, *ran, *asked) = (held.timers.clone(), held.ran.clone(), held.asked);
        }
        true
    }

    fn can_hold(&self, who: Handle, effect: EffectId) -> bool {
        let effect = &self.catalog().effects[effect];
        (self.is_alive(who) || (effect.persists && !self.is_gone(who))) && !self.is_immune(who, &effect.tags)
    }

    fn held_already(&self, who: Handle, application: &Application) -> Option<&EffectInstance> {
        let (effect, source) =
            (&self.catalog().effects[application.effect], application.source.map(|source| source.id()));
        if matches!(effect.stacking, Stacking::Separate) || application.saved_stacks.is_some() {
            return None;
        }
        // One that its holder's death is about to remove is not renewed, so what follows a revival is a new instance.
        let mut held = self.effects(who).iter().filter(|held| held.effect == application.effect && !held.is_doomed);
        held.find(|held| !effect.per_source || held.source == source)
    }

    /// Reads the `keep`s and the length, changing nothing. None if applying would do nothing.
    fn draft(&mut self, who: Handle, application: &Application) -> Option<Draft> {
        let (id, now, draws) = (application.effect, self.now(), self.room.rng.mark());
        let is_separate = matches!(self.catalog().effects[id].stacking, Stacking::Separate);
        self.scratch.work += cost::MECHANIC + if is_separate { 0 } else { self.effects(who).held.len() as u64 };
        let (effect, held) = (&self.catalog().effects[id], self.held_already(who, application));
        if (!self.can_hold(who, id) && application.saved_stacks.is_none())
            || (held.is_some() && matches!(effect.stacking, Stacking::Ignore))
        {
            return None;
        }
        let (again, basis) = (held.map(|held| held.serial), held.map(Basis::of));
        let mut instance = held.cloned().unwrap_or_else(|| blank_instance(id, effect, now));
        instance.source = application.source.map(|source| source.id());
        instance.carried = application.carried.clone();
        instance.stacks = application.saved_stacks.unwrap_or(instance.stacks);
        (instance.applied, instance.credit) = (now, application.credit);
        instance.is_of_aura = application.is_of_aura;
        self.scratch.draft = Some(instance);

        let reads_stats = !effect.keeps.is_empty()
            || !matches!(effect.stacking, Stacking::Refresh | Stacking::Count(Property { value: Num::Const(_), .. }))
            || effect.lasts.as_ref().is_some_and(|lasts| !matches!(lasts.value, Num::Const(_)));
        let lift_modifiers = |ctx: &mut Self, left_out| {
            if again.is_some() && reads_stats {
                ctx.mark_modified(id);
                ctx.derive(who, Pass::Trial(left_out));
            }
        };
        lift_modifiers(self, again);
        let eval = EvalContext::of_effect(who, id, DRAFT);
        if let (Stacking::Count(most), Some(_)) = (&effect.stacking, again) {
            let most = whole_count(self.property(most, &eval)).clamp(1, u32::MAX as usize) as u32;
            let stacks = &mut self.scratch.draft.as_mut()?.stacks;
            *stacks = stacks.saturating_add(1).min(most);
        }
        self.read_keeps(&effect.keeps, application.keeps, &eval);
        let length = application
            .length
            .map(snap)
            .or_else(|| Some(self.length(effect.lasts.as_ref().filter(|_| !application.is_of_aura)?, &eval)));
        let (strength, longest) = match &effect.stacking {
            Stacking::Strongest(strength) => (to_micros(self.property(strength, &eval)), None),
            Stacking::Extend(Some(longest)) => (0, Some(self.length(longest, &eval))),
            _ => (0, None),
        };
        lift_modifiers(self, None);

        let instance = EffectInstance { strength, ..self.scratch.draft.take()? };
        let takes =
            length.is_none_or(|length| length > 0) && basis.as_ref().is_none_or(|held| strength >= held.strength);
        takes.then_some(Draft { instance, again, basis, length, longest, draws })
    }

    /// Makes a draft real, and records the crossings for the caller to raise.
    fn hold(&mut self, who: Handle, Draft { mut instance, again, length, longest, .. }: Draft) -> Evaluated<Held> {
        let (id, now) = (instance.effect, self.now());
        let effect = &self.catalog().effects[id];
        let old = again.and_then(|serial| self.effects(who).get(serial));
        // An ordinary applying takes over from an aura, which gives the effect again once that has ended.
        let left = old.filter(|old| !old.is_of_aura).map(|old| old.ends.map(|_| old.remaining(now)));
        let length = match (left, &effect.stacking) {
            (None, _) => length,
            (_, Stacking::Strongest(_)) if old.is_some_and(|old| old.strength < instance.strength) => length,
            (Some(left), Stacking::Extend(_)) => {
                left.zip(length).map(|(left, new)| left.saturating_add(new)).into_iter().chain(longest).min()
            }
            (Some(left), _) => left.zip(length).map(|(left, new)| left.max(new)),
        };
        instance.ends = length.filter(|_| !instance.is_of_aura).map(|length| snap(moment(now).saturating_add(length)));
        let (source, stacks) = (instance.source, instance.stacks);
        let serial = match again.and_then(|serial| self.effects_mut(who).get_mut(serial)) {
            Some(old) => std::mem::replace(old, instance).serial,
            None => self.add_instance(who, instance)?,
        };
        let held = Held { serial, fresh: again.is_none() };
        self.mark_changed(who, Part::Effect(serial));
        self.emit(Event::Applied { effect: id, holder: who.id(), source, serial, stacks, fresh: held.fresh });
        self.after_effect_change(who, id);
        for (timer, _) in effect.beats.iter().enumerate().filter(|(_, beat)| held.fresh || beat.restarts) {
            self.schedule_beat(who, serial, timer, moment(now));
        }
        self.schedule_instance(who, serial);
        Ok(held)
    }

    fn add_instance(&mut self, who: Handle, instance: EffectInstance) -> Evaluated<Serial> {
        if self.index.instances >= self.room.setup.limits.effects as usize {
            return Err(FaultKind::TooManyEffects);
        }
        self.reserve(instance.size())?;
        let (effect, serial) = (instance.effect, self.room.next_serial());
        let held = &mut self.effects_mut(who).held;
        // An instance is large and most lists stay short, so doubling would waste a third of them.
        if held.len() == held.capacity() {
            held.reserve_exact(2 + held.len() / 8);
        }
        held.push(EffectInstance { serial, ..instance });
        self.start_listening(who, effect, serial);
        Ok(serial)
    }
}

fn blank_instance(id: EffectId, effect: &Effect, now: Tick) -> EffectInstance {
    EffectInstance {
        began: now,
        keeps: smallvec![Value::Unset; effect.keeps.len()],
        timers: smallvec![Timer { last: 0, next: 0, beats: 0 }; effect.beats.len()],
        ..EffectInstance::blank(DRAFT, id)
    }
}
