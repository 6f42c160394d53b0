//! One group's facts, packed: most use few of their fields.

use ledger_wire::fact::{FIELDS, Fields};

use crate::audience::Audience;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Fact<'a> {
    pub audience: Audience,
    pub item: u64,
    pub slot: u64,
    /// Without their trailing zeros.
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
    slot: u32,
    start: u32,
    end: u32,
}

#[derive(Debug, Default)]
pub(crate) struct FactList {
    heads: Vec<Head>,
    fields: Vec<i64>,
}

impl FactList {
    pub fn is_empty(&self) -> bool {
        self.heads.is_empty()
    }

    pub fn clear(&mut self) {
        self.heads.clear();
        self.fields.clear();
    }

    pub fn copy_from(&mut self, other: &Self) {
        // Most lists stay as short as they begin, and a Vec's own first guess is four.
        if self.heads.capacity() == 0 {
            self.heads.reserve_exact(other.heads.len());
        }
        self.heads.clone_from(&other.heads);
        self.fields.clone_from(&other.fields);
    }

    /// Adds a fact, unless nobody sees it.
    #[inline]
    pub fn put(&mut self, audience: Option<Audience>, item: impl Into<u64>, fields: impl FnOnce() -> Fields) {
        let Some(audience) = audience else { return };
        let (fields, start) = (fields(), self.fields.len());
        let end = start + FIELDS - fields.iter().rev().take_while(|&&field| field == 0).count();
        // A copy of a fixed size needs no call.
        self.fields.extend_from_slice(&fields);
        self.fields.truncate(end);
        let slot = self.heads.len() as u32;
        self.heads.push(Head { audience, item: item.into(), slot, start: start as u32, end: end as u32 });
    }

    /// Puts them in [`Fact::order`]. Slots count within one audience and item, so that no gap in them tells of a
    /// secret, as a serial would.
    pub fn number(&mut self) {
        if self.heads.len() < 2 {
            return;
        }
        self.heads.sort_unstable_by_key(|head| (head.audience, head.item, head.slot));
        for alike in self.heads.chunk_by_mut(|a, b| (a.item, a.audience) == (b.item, b.audience)) {
            (0..).zip(alike).for_each(|(slot, head)| head.slot = slot);
        }
    }

    pub fn get(&self, at: usize) -> Option<Fact<'_>> {
        let Head { audience, item, slot, start, end } = *self.heads.get(at)?;
        Some(Fact { audience, item, slot: slot.into(), fields: &self.fields[start as usize..end as usize] })
    }

    pub fn iter(&self) -> impl Iterator<Item = Fact<'_>> {
        (0..).map_while(|at| self.get(at))
    }
}
