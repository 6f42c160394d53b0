//! Pools, as a value, a rate and the tick on which they were set.

use std::collections::BTreeMap;

use bevy_ecs::prelude::Component;
use ledger_lang::catalog::PoolId;
use serde::{Deserialize, Serialize, Serializer};
use smallvec::SmallVec;

use super::Edges;
use crate::units::*;

/// The pools that it holds, in catalog order.
#[derive(Component, Clone, Debug, Default, Deserialize)]
#[serde(from = "BTreeMap<PoolId, Option<PoolState>>")]
pub struct Pools(pub SmallVec<[PoolState; 2]>);

/// They are stored as a map by pool. The `Some` keeps one that is all zeros from being left out.
impl Serialize for Pools {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(self.0.iter().map(|state| (state.pool, Some(state))))
    }
}

impl From<BTreeMap<PoolId, Option<PoolState>>> for Pools {
    fn from(stored: BTreeMap<PoolId, Option<PoolState>>) -> Self {
        Self(stored.into_iter().filter_map(|(pool, state)| Some(PoolState { pool, ..state? })).collect())
    }
}

fn placeholder_pool() -> PoolId {
    PoolId(0)
}

impl Pools {
    pub fn get(&self, pool: PoolId) -> Option<&PoolState> {
        self.0.iter().find(|state| state.pool == pool)
    }

    pub fn get_mut(&mut self, pool: PoolId) -> Option<&mut PoolState> {
        self.0.iter_mut().find(|state| state.pool == pool)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PoolState {
    #[serde(skip, default = "placeholder_pool")]
    pub pool: PoolId,
    /// The value at `since`, in millionths times the catalog's rate, so that regeneration leaves no remainder.
    pub scaled: i64,
    pub since: Tick,
    /// Millionths a second, which is what `scaled` gains a tick. 0 for the dead.
    pub regen: Micros,
    pub max: Micros,
    pub(crate) edges: Edges,
}

impl PoolState {
    pub(crate) fn empty(pool: PoolId, now: Tick) -> Self {
        Self { pool, scaled: 0, since: now, regen: 0, max: 0, edges: Edges::default() }
    }

    pub fn scaled_at(&self, now: Tick, rate: u32) -> i64 {
        let gained = self.regen.saturating_mul(now.saturating_sub(self.since) as i64);
        self.scaled.saturating_add(gained).clamp(0, self.max * i64::from(rate))
    }

    /// In millionths, halves rounded up.
    #[inline]
    pub fn value_at(&self, now: Tick, rate: u32) -> Micros {
        let scaled = self.scaled_at(now, rate) + i64::from(rate / 2);
        // At the usual rate it is a constant's division, which compiles to a multiplication.
        if u64::from(rate) == STEPS_PER_SECOND { scaled / STEPS_PER_SECOND as i64 } else { scaled / i64::from(rate) }
    }

    pub(crate) fn edges_at(&self, now: Tick, rate: u32) -> Edges {
        let value = self.value_at(now, rate);
        Edges { at_min: value == 0, at_max: value == self.max }
    }

    /// Brings the stored value up to now, before its rate, its max or itself changes.
    pub(crate) fn settle(&mut self, now: Tick, rate: u32) {
        self.scaled = self.scaled_at(now, rate);
        self.since = now;
    }

    /// Moves it by so many millionths, keeping regeneration's remainder unless it meets a bound.
    pub(crate) fn shift(&mut self, by: Micros, now: Tick, rate: u32) {
        self.settle(now, rate);
        let scale = i64::from(rate);
        self.scaled = match self.value_at(now, rate).saturating_add(by) {
            ..=0 if by != 0 => 0,
            value if value >= self.max && by != 0 => self.max * scale,
            _ => self.scaled + by * scale,
        };
    }

    /// The first tick after `now` on which regeneration alone reaches or leaves a bound.
    pub(crate) fn next_edge(&self, now: Tick, rate: u32) -> Option<Tick> {
        if self.regen == 0 || self.max == 0 {
            return None;
        }
        let (scale, half) = (i64::from(rate), i64::from(rate / 2));
        // The least scaled values that read as more than empty, and as full.
        let thresholds = [scale - half, self.max * scale - half];
        let scaled = self.scaled_at(now, rate);
        let distance = if self.regen > 0 {
            thresholds.into_iter().find(|&edge| edge > scaled)? - scaled
        } else {
            scaled - thresholds.into_iter().rfind(|&edge| edge <= scaled)? + 1
        };
        Some(now.saturating_add((distance as u64).div_ceil(self.regen.unsigned_abs())))
    }
}
