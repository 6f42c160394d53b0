//! The effect instances that an entity holds.

use bevy_ecs::prelude::Component;
use ledger_lang::catalog::{EffectId, EventKind, Party, Rule, RuleId, TagId, TagSet};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use strum::EnumCount;

use super::Credit;
use super::collections::{shrink_if_sparse, tag_set};
use crate::units::*;
use crate::value::Value;

/// What effects do, as the bits of `rules/flags.rs`. They follow from the catalog, so they are not saved.
pub type EffectFlags = u16;

/// A kind of event, either before or after it happens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Channel(u8);

/// A set of channels. Widen it when the assertion below fails.
pub type Channels = u64;
const _: () = assert!(Channel::COUNT <= Channels::BITS as usize);

impl Channel {
    pub const COUNT: usize = 2 * EventKind::COUNT;

    pub fn new(kind: EventKind, before: bool) -> Self {
        Self(2 * kind as u8 + u8::from(before))
    }

    pub fn index(self) -> usize {
        self.0.into()
    }

    pub fn bit(self) -> Channels {
        1 << self.0
    }
}

#[derive(Component, Clone, Debug, Default, Serialize, Deserialize)]
pub struct Effects {
    /// Oldest first. One that ends leaves a tombstone until [`Self::sweep`], so that removing many is linear.
    pub held: Vec<EffectInstance>,
    /// The flags of all that are held, together.
    #[serde(skip)]
    pub flags: EffectFlags,
    /// Their rules that listen for events of the holder.
    #[serde(skip)]
    pub own_rules: Vec<OwnRule>,
    /// For each [`Party`], the channels that `own_rules` listen on.
    #[serde(skip)]
    pub listens: [Channels; 2],
    /// The tags that they make it immune to.
    #[serde(skip)]
    pub immune: TagSet,
    /// How many instances have each flag, and give each immunity.
    #[serde(skip)]
    flag_counts: [u32; EffectFlags::BITS as usize],
    #[serde(skip)]
    immune_counts: Vec<(TagId, u32)>,
    #[serde(skip)]
    pub has_tombstones: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct OwnRule {
    pub channel: Channel,
    pub party: Party,
    pub serial: Serial,
    pub rule: RuleId,
    pub priority: Priority,
}

/// A rule's stage and party as one number. Rules run in this order, then in catalog order, then oldest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Priority(u32);

impl Priority {
    pub fn of(rule: &Rule) -> Self {
        Self(rule.stage.map_or(0, |stage| stage.0 + 1) << 1 | rule.pattern.party as u32)
    }
}

impl Effects {
    pub const HIDES: EffectFlags = 1 << 14;
    pub const REVEALS: EffectFlags = 1 << 15;

    /// Oldest first.
    pub fn flagged(&self, flag: EffectFlags) -> impl Iterator<Item = &EffectInstance> {
        let held = if self.flags & flag == 0 { &[] } else { &self.held[..] };
        held.iter().filter(move |instance| instance.flags & flag != 0)
    }

    pub fn get(&self, serial: Serial) -> Option<&EffectInstance> {
        self.position(serial).map(|at| &self.held[at])
    }

    pub fn get_mut(&mut self, serial: Serial) -> Option<&mut EffectInstance> {
        self.position(serial).map(|at| &mut self.held[at])
    }

    pub fn position(&self, serial: Serial) -> Option<usize> {
        self.held
            .binary_search_by_key(&serial, |instance| instance.serial)
            .ok()
            .filter(|&at| !self.held[at].is_tombstone)
    }

    /// Oldest first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &EffectInstance> {
        self.held.iter().filter(|instance| !instance.is_tombstone)
    }

    /// Counts what an instance does, as it begins (1) or ends (-1).
    pub fn count(&mut self, flags: EffectFlags, immune: &TagSet, change: i32) {
        let mut left = flags;
        while left != 0 {
            let bit = left.trailing_zeros();
            let count = &mut self.flag_counts[bit as usize];
            *count = count.wrapping_add_signed(change);
            self.flags = self.flags & !(1 << bit) | EffectFlags::from(*count > 0) << bit;
            left &= left - 1;
        }
        for tag in immune.iter() {
            match self.immune_counts.iter_mut().find(|counted| counted.0 == tag) {
                Some((_, count)) => *count = count.wrapping_add_signed(change),
                None => self.immune_counts.push((tag, 1)),
            }
        }
        if !immune.is_empty() {
            self.immune = self.immune_counts.iter().filter(|counted| counted.1 > 0).map(|counted| counted.0).collect();
        }
    }

    pub fn take(&mut self, serial: Serial) -> Option<EffectInstance> {
        let instance = self.get_mut(serial)?;
        let tombstone = EffectInstance { is_tombstone: true, ..EffectInstance::blank(serial, instance.effect) };
        Some(std::mem::replace(instance, tombstone))
    }

    /// Drops the tombstones, and their rules.
    pub fn sweep(&mut self) {
        self.has_tombstones = false;
        self.held.retain(|instance| !instance.is_tombstone);
        let mut held = self.held.iter().map(|instance| instance.serial).peekable();
        self.own_rules.retain(|own| {
            while held.next_if(|&serial| serial < own.serial).is_some() {}
            held.peek() == Some(&own.serial)
        });
        self.listens = [0; 2];
        self.own_rules.iter().for_each(|own| self.listens[own.party as usize] |= own.channel.bit());
        shrink_if_sparse(&mut self.held);
        shrink_if_sparse(&mut self.own_rules);
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EffectInstance {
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
    #[serde(with = "tag_set")]
    pub(crate) carried: TagSet,
    pub(crate) keeps: SmallVec<[Value; 1]>,
    pub(crate) strength: Micros,
    pub(crate) timers: SmallVec<[Timer; 1]>,
    /// When each of its `once per` rules last ran.
    pub(crate) ran: SmallVec<[(RuleId, Tick); 1]>,
    /// It may have a question open.
    pub(crate) asked: bool,
    pub(crate) credit: Credit,
    /// It lasts for as long as an aura picks its holder.
    pub(crate) is_of_aura: bool,
    #[serde(skip)]
    pub(crate) is_tombstone: bool,
    /// Its holder has died, and it is about to be removed for that.
    #[serde(skip)]
    pub(crate) is_doomed: bool,
    #[serde(skip)]
    pub(crate) flags: EffectFlags,
    /// The earliest of `timers` that falls within its life, or the greatest time.
    #[serde(skip)]
    pub(crate) next_beat: Micros,
}

impl EffectInstance {
    /// One that does nothing and is never due.
    pub(crate) fn blank(serial: Serial, effect: EffectId) -> Self {
        Self {
            serial,
            effect,
            source: None,
            stacks: 1,
            began: 0,
            applied: 0,
            ends: None,
            innate: false,
            carried: TagSet::default(),
            keeps: SmallVec::new(),
            strength: 0,
            timers: SmallVec::new(),
            ran: SmallVec::new(),
            asked: false,
            credit: None,
            is_of_aura: false,
            is_tombstone: false,
            is_doomed: false,
            flags: 0,
            next_beat: Micros::MAX,
        }
    }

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
        end.is_none_or(|end| self.next <= end.saturating_add(TOLERANCE))
    }

    /// Times the next beat from `from`, carrying any remainder.
    pub fn schedule(&mut self, from: Micros, interval: Micros, end: Option<Micros>) {
        let next = from.saturating_add(interval.max(MILLION));
        self.last = from;
        self.next = end.filter(|end| end.abs_diff(next) <= TOLERANCE as u64).unwrap_or_else(|| snap(next));
    }
}
