//! What a cascade of rules needs while it runs. None of it outlives one cause, and its buffers are used again.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ledger_lang::catalog::{AbilityId, EffectId, RuleId, Slot};
use rustc_hash::FxHashMap;

use super::bounds::Crossing;
use super::hearing::Happening;
use super::loose::Loose;
use super::roster::Listener;
use super::{Handle, Rules};
use crate::input::Target;
use crate::output::Cause;
use crate::state::{Casting, Instance};
use crate::units::*;
use crate::value::Value;

/// Stands for the instance that is being applied, while its `keep`s and length are read.
pub const DRAFT: Serial = Serial::MAX;

/// The `Vec`s are stacks: each user works above where it found the top, and cuts back to there.
#[derive(Default)]
pub struct Scratch {
    pub locals: Vec<Value>,
    pub(super) happenings: Vec<Happening>,
    pub(super) listeners: Vec<Listener>,
    pub(super) running_rules: Vec<(Serial, RuleId)>,
    pub(super) selected: Vec<(Micros, Handle)>,
    pub(super) crossings: Vec<Crossing>,
    /// The derivations to work out again, by rank.
    pub(super) stale: BinaryHeap<Reverse<u32>>,
    /// Instances that have ended, which a section that is still running may read.
    pub(super) retired: FxHashMap<Serial, Instance>,
    pub(super) draft: Option<Instance>,
    pub(super) loose: Loose,
    pub(super) depth: u32,
    pub(super) statements: u32,
    pub(super) candidates: u32,
    /// See [`crate::limits::MAX_EFFORT`].
    pub(super) effort: usize,
    /// This cause has run too deep or too long, so no more of its sections run.
    pub(super) halted: bool,
    pub(super) spawned: usize,
    /// A watched condition has come to a part that time alone can change.
    pub(super) read_the_time: bool,
    /// Something other than the time has changed in this tick or input.
    pub stirred: bool,
}

impl Scratch {
    pub fn begin_run(&mut self) {
        self.spawned = 0;
        self.stirred = false;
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

/// What the names of a section mean.
#[derive(Clone, Copy, Debug, Default)]
pub struct Frame {
    pub holder: Option<Handle>,
    pub owner: Owner,
    /// Who does what its statements do, unless they say `as`.
    pub doer: Option<Handle>,
    pub target: Target,
    pub it: Option<Handle>,
    /// A position in [`Scratch::happenings`].
    pub event: Option<usize>,
    pub rule: Option<RuleId>,
    /// Where its part of [`Scratch::locals`] starts.
    pub base: usize,
    /// In an `every` section, its own count. Elsewhere `self.beats` is that of the first.
    pub beats: Option<u64>,
    /// `self.share` in a beat, and `answer` in `on answer`.
    pub given: f64,
}

impl Frame {
    pub fn of(holder: Handle) -> Self {
        Self { holder: Some(holder), doer: Some(holder), given: 1.0, ..Self::default() }
    }

    pub fn of_effect(holder: Handle, effect: EffectId, serial: Serial) -> Self {
        Self { owner: Owner::Effect(effect, serial), ..Self::of(holder) }
    }

    pub fn of_cast(caster: Handle, cast: &Casting) -> Self {
        Self { owner: Owner::Cast(cast.ability, cast.serial), target: cast.target, ..Self::of(caster) }
    }

    pub fn cause(&self) -> Cause {
        match self.owner {
            Owner::Nobody => Cause::Other,
            Owner::Effect(effect, _) => Cause::Effect(effect),
            Owner::Cast(ability, _) => Cause::Ability(ability),
        }
    }
}

impl Rules<'_> {
    /// Gives the next command, or the next thing that falls due, a fresh allowance.
    pub fn end_cause(&mut self) {
        let scratch = &mut *self.scratch;
        scratch.statements = 0;
        scratch.candidates = 0;
        scratch.effort = 0;
        scratch.halted = false;
        scratch.retired.clear();
        scratch.loose.clear();
    }

    pub(super) fn local(&self, frame: &Frame, slot: Slot) -> Value {
        self.scratch.locals.get(frame.base + slot as usize).cloned().unwrap_or_default()
    }

    #[inline]
    pub fn set_local(&mut self, frame: &Frame, slot: Slot, value: Value) {
        let (locals, at) = (&mut self.scratch.locals, frame.base + slot as usize);
        match locals.get_mut(at) {
            Some(local) => *local = value,
            None => {
                (locals.len()..at).for_each(|_| locals.push(Value::Unset));
                locals.push(value);
            }
        }
    }

    /// Runs something with locals of its own.
    pub(super) fn scoped<T>(&mut self, frame: &Frame, run: impl FnOnce(&mut Self, &mut Frame) -> T) -> T {
        let base = self.scratch.locals.len();
        let result = run(self, &mut Frame { base, ..*frame });
        self.scratch.locals.truncate(base);
        result
    }

    /// Held or not.
    pub(super) fn instance(&self, holder: Handle, serial: Serial) -> Option<&Instance> {
        if serial == DRAFT {
            return self.scratch.draft.as_ref();
        }
        self.effects(holder).get(serial).or_else(|| self.scratch.retired.get(&serial))
    }

    pub(super) fn instance_mut(&mut self, holder: Handle, serial: Serial) -> Option<&mut Instance> {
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

    /// In the slot or not.
    pub(super) fn casting(&self, caster: Handle, serial: Serial) -> Option<&Casting> {
        self.running(caster, serial).or_else(|| self.scratch.loose.get(serial))
    }

    pub(super) fn casting_mut(&mut self, caster: Handle, serial: Serial) -> Option<&mut Casting> {
        if self.running(caster, serial).is_some() {
            self.cast_mut(caster).running.as_deref_mut()
        } else {
            self.scratch.loose.get_mut(serial)
        }
    }

    pub(super) fn own_instance(&self, frame: &Frame) -> Option<&Instance> {
        let Owner::Effect(_, serial) = frame.owner else { return None };
        self.instance(frame.holder?, serial)
    }

    pub(super) fn own_cast(&self, frame: &Frame) -> Option<&Casting> {
        let Owner::Cast(_, serial) = frame.owner else { return None };
        self.casting(frame.holder?, serial)
    }

    pub(super) fn own_keeps(&self, frame: &Frame) -> &[Value] {
        let of_instance = self.own_instance(frame).map(|instance| &*instance.keeps);
        of_instance.or_else(|| self.own_cast(frame).map(|cast| &*cast.keeps)).unwrap_or_default()
    }

    pub(super) fn own_keep_mut(&mut self, frame: &Frame, keep: usize) -> Option<&mut Value> {
        match frame.owner {
            Owner::Effect(_, serial) => self.instance_mut(frame.holder?, serial)?.keeps.get_mut(keep),
            Owner::Cast(_, serial) => self.casting_mut(frame.holder?, serial)?.keeps.get_mut(keep),
            Owner::Nobody => None,
        }
    }
}
