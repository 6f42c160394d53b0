//! The effect instances that an entity holds.

use bevy_ecs::prelude::Component;
use ledger_lang::catalog::{EffectId, Rule, RuleId, TagSet};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::units::*;
use crate::value::Value;

/// What effects do, as the bits of `rules/marks.rs`. They follow from the catalog, so they are not saved.
pub type Marks = u64;

#[derive(Component, Clone, Debug, Default, Serialize, Deserialize)]
pub struct Effects {
    /// Oldest first.
    pub held: Vec<Instance>,
    /// Those of all that are held.
    #[serde(skip)]
    pub marks: Marks,
    /// Their rules that listen for events of the holder.
    #[serde(skip)]
    pub own_rules: Vec<OwnRule>,
    /// The tags that they make it immune to.
    #[serde(skip)]
    pub immune: TagSet,
}

#[derive(Clone, Copy, Debug)]
pub struct OwnRule {
    /// The events that it listens for.
    pub mark: Marks,
    pub serial: Serial,
    pub rule: RuleId,
    pub turn: Turn,
}

/// A rule's stage and party as one number. Rules hear an event by this, then in catalog order, then oldest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Turn(u32);

impl Turn {
    pub fn of(rule: &Rule) -> Self {
        Self(rule.stage.map_or(0, |stage| stage.0 + 1) << 1 | rule.pattern.party as u32)
    }
}

impl Effects {
    /// Oldest first.
    pub fn marked(&self, mark: Marks) -> impl Iterator<Item = &Instance> {
        let held = if self.marks & mark == 0 { &[] } else { &self.held[..] };
        held.iter().filter(move |instance| instance.marks & mark != 0)
    }

    pub fn get(&self, serial: Serial) -> Option<&Instance> {
        self.position(serial).map(|at| &self.held[at])
    }

    pub fn get_mut(&mut self, serial: Serial) -> Option<&mut Instance> {
        self.position(serial).map(|at| &mut self.held[at])
    }

    pub fn position(&self, serial: Serial) -> Option<usize> {
        self.held.binary_search_by_key(&serial, |instance| instance.serial).ok()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Instance {
    pub serial: Serial,
    pub effect: EffectId,
    pub source: Option<ActorId>,
    pub stacks: u32,
    pub began: Tick,
    /// When it was last applied, which is where a bar that shows its time left starts.
    pub applied: Tick,
    /// Its exact end, as a [`moment`]. It expires on that time's [`due_tick`].
    pub ends: Option<Micros>,
    /// From a `has` line, so it outlives death.
    pub(crate) innate: bool,
    pub(crate) carried: TagSet,
    pub(crate) keeps: SmallVec<[Value; 1]>,
    pub(crate) strength: Micros,
    pub(crate) timers: SmallVec<[Timer; 1]>,
    /// When each of its `once per` rules last ran.
    pub(crate) ran: SmallVec<[(RuleId, Tick); 1]>,
    /// It may have a question open.
    pub(crate) asked: bool,
    #[serde(skip)]
    pub(crate) marks: Marks,
    /// The earliest of `timers` that falls within its life, or the greatest time.
    #[serde(skip)]
    pub(crate) next_beat: Micros,
}

impl Instance {
    /// To be called when its timers or its end change.
    pub(crate) fn find_next_beat(&mut self) {
        let within = self.timers.iter().filter(|timer| timer.within(self.ends));
        self.next_beat = within.map(|timer| timer.next).min().unwrap_or(Micros::MAX);
    }

    /// 0 if it is untimed.
    pub fn remaining(&self, now: Tick) -> Micros {
        self.ends.map_or(0, |ends| (ends - moment(now)).max(0))
    }
}

/// One `every`. Its times are on the room's clock for an effect, and on the channel's for a cast.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Timer {
    pub last: Micros,
    pub next: Micros,
    pub beats: u64,
}

impl Timer {
    /// Whether its next beat falls at or before this exact end.
    pub fn within(&self, end: Option<Micros>) -> bool {
        end.is_none_or(|end| self.next <= end.saturating_add(SLACK))
    }

    /// Times the next beat from `from`, carrying any remainder.
    pub fn wind(&mut self, from: Micros, interval: Micros, end: Option<Micros>) {
        let next = from.saturating_add(interval.max(MILLION));
        self.last = from;
        self.next = end.filter(|end| end.abs_diff(next) <= SLACK as u64).unwrap_or_else(|| snap(next));
    }
}
