//! What a cascade of rules needs while it runs. None of it outlives one cause, and its buffers are used again.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ledger_lang::catalog::{AbilityId, EffectId, RuleId, Slot};
use rustc_hash::FxHashMap;

use super::bounds::Crossing;
use super::budget::Budget;
use super::detached_casts::DetachedCasts;
use super::dispatch::TriggerEvent;
use super::index::Listener;
use super::{Handle, SimContext};
use crate::input::Target;
use crate::output::{Cause, Fault};
use crate::state::{Casting, Channels, Credit, EffectInstance};
use crate::units::*;
use crate::value::Value;

/// Stands for the instance that is being applied, while its `keep`s and length are read.
pub const DRAFT: Serial = Serial::MAX;

/// The `Vec`s are stacks: each user works above where it found the top, and cuts back to there.
#[derive(Default)]
pub struct Scratch {
    pub locals: Vec<Value>,
    pub(super) triggers: Vec<TriggerEvent>,
    /// The `Struck` events that wait for their sections to end.
    pub(super) strikes: Vec<TriggerEvent>,
    pub(super) listeners: Vec<Listener>,
    pub(super) running_rules: Vec<(Serial, RuleId)>,
    pub(super) selected: Vec<(Micros, Handle)>,
    pub(super) crossings: Vec<Crossing>,
    /// The derivations to recompute, by rank.
    pub(super) stale: BinaryHeap<Reverse<u32>>,
    /// Instances that have ended, which a section that is still running may read.
    pub(super) retired: FxHashMap<Serial, EffectInstance>,
    pub(super) draft: Option<EffectInstance>,
    pub(super) detached: DetachedCasts,
    /// Those whose `Despawned` is being dispatched.
    pub(super) despawning: Vec<Handle>,
    pub(super) auras: super::auras::Buffers,
    pub(super) vision: super::vision::Buffers,
    pub(super) depth: u32,
    pub(super) statements: u32,
    /// The units of work that this tick or input has done.
    pub work: u64,
    pub(super) budget: Budget,
    /// The first fault of this tick or input that a limit caused.
    pub(super) limit_fault: Option<Fault>,
    /// The room's size is to be measured when this tick or input ends.
    pub should_measure: bool,
    /// The holders that have tombstones, and the channels whose watchers may have ended.
    pub(super) unswept: Vec<Handle>,
    pub(super) unswept_channels: Channels,
    /// This cause has run too deep or too long, so no more of its sections run.
    pub(super) halted: bool,
    pub(super) spawned: usize,
    /// A watched condition has come to a part that time alone can change.
    pub(super) depends_on_time: bool,
    /// Something other than the time has changed in this tick or input.
    pub dirty: bool,
}

impl Scratch {
    pub fn begin_run(&mut self) {
        self.spawned = 0;
        (self.dirty, self.halted, self.limit_fault) = (false, false, None);
        (self.work, self.budget) = (0, Budget::fresh());
    }
}

/// Whose section is running.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Owner {
    #[default]
    Nobody,
    Effect(EffectId, Serial),
    Cast(AbilityId, Serial),
}

/// What `holder`, `target`, `self` and the locals mean in a running section.
#[derive(Clone, Copy, Debug, Default)]
pub struct EvalContext {
    pub holder: Option<Handle>,
    pub owner: Owner,
    /// Who does what its statements do, unless they say `as`.
    pub source: Option<Handle>,
    /// The tenure that is credited with what `source` does.
    pub credit: Credit,
    pub target: Target,
    pub it: Option<Handle>,
    /// A position in [`Scratch::triggers`].
    pub event: Option<usize>,
    pub rule: Option<RuleId>,
    /// Where its part of [`Scratch::locals`] starts.
    pub base: usize,
    /// In an `every` section, its own count. Elsewhere `self.beats` is that of the first.
    pub beats: Option<u64>,
    /// `self.share` in a beat, and `answer` in `on answer`.
    pub given: f64,
}

impl EvalContext {
    pub fn of(holder: Handle) -> Self {
        Self { holder: Some(holder), source: Some(holder), given: 1.0, ..Self::default() }
    }

    pub fn of_effect(holder: Handle, effect: EffectId, serial: Serial) -> Self {
        Self { owner: Owner::Effect(effect, serial), ..Self::of(holder) }
    }

    pub fn of_cast(caster: Handle, cast: &Casting) -> Self {
        Self {
            owner: Owner::Cast(cast.ability, cast.serial),
            target: cast.target,
            credit: cast.credit,
            ..Self::of(caster)
        }
    }

    pub fn cause(&self) -> Cause {
        match self.owner {
            Owner::Nobody => Cause::Other,
            Owner::Effect(effect, _) => Cause::Effect(effect),
            Owner::Cast(ability, _) => Cause::Ability(ability),
        }
    }
}

impl SimContext<'_> {
    pub(super) fn local(&self, eval: &EvalContext, slot: Slot) -> Value {
        self.scratch.locals.get(eval.base + slot as usize).cloned().unwrap_or_default()
    }

    #[inline]
    pub fn set_local(&mut self, eval: &EvalContext, slot: Slot, value: Value) {
        let (locals, at) = (&mut self.scratch.locals, eval.base + slot as usize);
        match locals.get_mut(at) {
            Some(local) => *local = value,
            None => {
                (locals.len()..at).for_each(|_| locals.push(Value::Unset));
                locals.push(value);
            }
        }
    }

    /// Runs something with locals of its own.
    pub(super) fn scoped<T>(&mut self, eval: &EvalContext, run: impl FnOnce(&mut Self, &mut EvalContext) -> T) -> T {
        let base = self.scratch.locals.len();
        let result = run(self, &mut EvalContext { base, ..*eval });
        self.scratch.locals.truncate(base);
        result
    }

    /// Finds an instance that is held, is being applied, or has ended during this cause.
    pub(super) fn instance(&self, holder: Handle, serial: Serial) -> Option<&EffectInstance> {
        if serial == DRAFT {
            return self.scratch.draft.as_ref();
        }
        self.effects(holder).get(serial).or_else(|| self.scratch.retired.get(&serial))
    }

    pub(super) fn instance_mut(&mut self, holder: Handle, serial: Serial) -> Option<&mut EffectInstance> {
        if serial == DRAFT {
            self.scratch.draft.as_mut()
        } else if self.effects(holder).get(serial).is_some() {
            self.effects_mut(holder).get_mut(serial)
        } else {
            self.scratch.retired.get_mut(&serial)
        }
    }

    /// The caster's running cast, if it is this one.
    pub(super) fn running(&self, caster: Handle, serial: Serial) -> Option<&Casting> {
        self.cast(caster).running.as_deref().filter(|cast| cast.serial == serial)
    }

    /// Finds a use, whether it is the running cast or a detached one.
    pub(super) fn casting(&self, caster: Handle, serial: Serial) -> Option<&Casting> {
        self.running(caster, serial).or_else(|| self.scratch.detached.get(serial))
    }

    pub(super) fn casting_mut(&mut self, caster: Handle, serial: Serial) -> Option<&mut Casting> {
        if self.running(caster, serial).is_some() {
            self.cast_mut(caster).running.as_deref_mut()
        } else {
            self.scratch.detached.get_mut(serial)
        }
    }

    pub(super) fn own_instance(&self, eval: &EvalContext) -> Option<&EffectInstance> {
        let Owner::Effect(_, serial) = eval.owner else { return None };
        self.instance(eval.holder?, serial)
    }

    pub(super) fn own_cast(&self, eval: &EvalContext) -> Option<&Casting> {
        let Owner::Cast(_, serial) = eval.owner else { return None };
        self.casting(eval.holder?, serial)
    }

    pub(super) fn own_keeps(&self, eval: &EvalContext) -> &[Value] {
        let of_instance = self.own_instance(eval).map(|instance| &*instance.keeps);
        of_instance.or_else(|| self.own_cast(eval).map(|cast| &*cast.keeps)).unwrap_or_default()
    }

    pub(super) fn own_keep_mut(&mut self, eval: &EvalContext, keep: usize) -> Option<&mut Value> {
        match eval.owner {
            Owner::Effect(_, serial) => self.instance_mut(eval.holder?, serial)?.keeps.get_mut(keep),
            Owner::Cast(_, serial) => self.casting_mut(eval.holder?, serial)?.keeps.get_mut(keep),
            Owner::Nobody => None,
        }
    }
}
