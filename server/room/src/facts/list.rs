//! One group's facts. They are packed, because most use few of their fields.

use ledger_sim::{ActorId, Sim};
use ledger_wire::fact::{FIELDS, Fields};

use crate::visibility::{self, Audience, Topic};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Fact<'a> {
    pub audience: Audience,
    pub item: u64,
    pub slot: u64,
    /// Trailing zeros are left out.
    pub fields: &'a [i64],
}

impl Fact<'_> {
    pub fn order(&self) -> (Audience, u64, u64) {
        (self.audience, self.item, self.slot)
    }
}

#[derive(Clone, Copy, Debug)]
struct Head {
    audience: Audience,
    item: u64,
    /// Slots count within a series, whose number is their high bits.
    series: u32,
    slot: u32,
    start: u32,
    end: u32,
}

#[derive(Debug, Default)]
pub(crate) struct FactList {
    heads: Vec<Head>,
    fields: Vec<i64>,
    /// For a meter, the entity that a client must see to be sent it.
    pub owner: Option<ActorId>,
}

impl FactList {
    pub fn is_empty(&self) -> bool {
        self.heads.is_empty()
    }

    pub fn clear(&mut self) {
        self.heads.clear();
        self.fields.clear();
        self.owner = None;
    }

    pub fn copy_from(&mut self, other: &Self) {
        // Most lists stay as short as they begin, and a Vec's own first guess is four.
        if self.heads.capacity() == 0 {
            self.heads.reserve_exact(other.heads.len());
        }
        self.heads.clone_from(&other.heads);
        self.fields.clone_from(&other.fields);
        self.owner = other.owner;
    }

    /// Returns a way to add facts on a topic, or `None` if nobody may see them. There is no other way to add one, so
    /// no fact can bypass [`visibility::audience`].
    #[inline(always)]
    pub fn on(&mut self, sim: &Sim, topic: Topic) -> Option<Appender<'_>> {
        Some(Appender { audience: visibility::audience(sim, topic)?, list: self })
    }

    /// Adds one fact on a topic, unless nobody may see it.
    #[inline(always)]
    pub fn put(&mut self, sim: &Sim, topic: Topic, item: u64, fields: impl FnOnce() -> Fields) {
        if let Some(mut facts) = self.on(sim, topic) {
            facts.put(item, fields());
        }
    }

    #[inline]
    fn push(&mut self, audience: Audience, item: u64, fields: Fields) {
        let start = self.fields.len();
        let end = start + FIELDS - fields.iter().rev().take_while(|&&field| field == 0).count();
        // Copying a fixed size and truncating avoids a call to memcpy.
        self.fields.extend_from_slice(&fields);
        self.fields.truncate(end);
        let slot = self.heads.len() as u32;
        self.heads.push(Head { audience, item, series: 0, slot, start: start as u32, end: end as u32 });
    }

    /// Numbers the last fact apart from those of other series, which a client may not be sent.
    pub fn set_last_series(&mut self, series: u32) {
        self.heads.last_mut().into_iter().for_each(|head| head.series = series);
    }

    /// Sorts the facts by [`Fact::order`], and numbers their slots. Slots count within one audience and item, because a
    /// gap in the numbers would reveal a secret.
    pub fn assign_slots(&mut self) {
        if self.heads.len() < 2 {
            return;
        }
        self.heads.sort_unstable_by_key(|head| (head.audience, head.item, head.series, head.slot));
        for alike in self.heads.chunk_by_mut(|a, b| (a.item, a.audience, a.series) == (b.item, b.audience, b.series)) {
            (0..).zip(alike).for_each(|(slot, head)| head.slot = slot);
        }
    }

    pub fn get(&self, at: usize) -> Option<Fact<'_>> {
        let Head { audience, item, series, slot, start, end } = *self.heads.get(at)?;
        Some(Fact {
            audience,
            item,
            slot: u64::from(series) << 24 | u64::from(slot),
            fields: &self.fields[start as usize..end as usize],
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = Fact<'_>> {
        (0..).map_while(|at| self.get(at))
    }
}

/// Adds facts to a list for the audience of one topic.
pub(crate) struct Appender<'a> {
    list: &'a mut FactList,
    audience: Audience,
}

impl Appender<'_> {
    #[inline]
    pub fn put(&mut self, item: u64, fields: Fields) {
        self.list.push(self.audience, item, fields);
    }
}
