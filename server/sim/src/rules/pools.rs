//! Changes to pools, and the bounds that regeneration reaches.

use ledger_lang::catalog::PoolId;

use super::bounds::{Attribution, Bounded};
use super::{Access, EvalContext, Handle, SimContext};
use crate::limits::{MAX_POOL, MAX_TICK_WORK};
use crate::output::{FaultKind, Part};
use crate::state::PoolState;
use crate::timer_queue::TimerKind;
use crate::units::*;

/// Everyone's pools have moved by now, so all their events are fixed before any is raised.
pub fn raise_pool_bounds(access: Access) {
    let mut ctx = access.context();
    let start = ctx.scratch.crossings.len();
    ctx.begin_phase();
    let mut expected_work = 0;
    while let Some(who) = ctx.timer_queue.next(TimerKind::Bounds) {
        if expected_work > MAX_TICK_WORK {
            ctx.wake(TimerKind::Bounds, who, 0);
            continue;
        }
        let crossings = ctx.scratch.crossings.len();
        for at in 0..ctx.pools(who).0.len() {
            ctx.watch_edges(who, ctx.pools(who).0[at].pool);
        }
        // An event cannot be put off once it is fixed, and a death visits every entity.
        if ctx.scratch.crossings.len() > crossings && ctx.catalog().damage.is_some_and(|pool| ctx.pool(who, pool) == 0)
        {
            expected_work += (ctx.index.present.len() * (1 + ctx.catalog().tables.len())) as u64;
        }
    }
    ctx.scratch.dirty |= ctx.scratch.crossings.len() > start;
    ctx.raise_crossings_then(start, &Attribution::on(None), SimContext::end_cause);
}

impl SimContext<'_> {
    /// 0 if it is not held.
    pub(super) fn pool(&self, who: Handle, pool: PoolId) -> Micros {
        self.pools(who).get(pool).map_or(0, |state| state.value_at(self.now(), self.catalog().rate))
    }

    /// Records the bounds that it has reached or left, and wakes its holder for the next.
    fn watch_edges(&mut self, who: Handle, pool: PoolId) {
        let (now, rate) = (self.now(), self.catalog().rate);
        let Some(state) = self.pools_mut(who).get_mut(pool) else { return };
        let (is, next) = (state.edges_at(now, rate), state.next_edge(now, rate));
        let was = std::mem::replace(&mut state.edges, is);
        self.record_crossings(who, Bounded::Pool(pool), was, is);
        self.wake(TimerKind::Bounds, who, next);
    }

    /// Records the crossings for the caller to raise, and tells by how much the value moved.
    pub(super) fn edit_pool(&mut self, who: Handle, pool: PoolId, edit: impl FnOnce(&mut PoolState)) -> Micros {
        let (now, rate) = (self.now(), self.catalog().rate);
        let Some(state) = self.pools_mut(who).get_mut(pool) else { return 0 };
        let mut was = *state;
        was.settle(now, rate);
        let mut is = was;
        edit(&mut is);
        if is != was {
            *state = is;
            self.mark_changed(who, Part::Pool(pool));
        }
        self.watch_edges(who, pool);
        is.value_at(now, rate) - was.value_at(now, rate)
    }

    pub(super) fn shift_pool_quietly(&mut self, who: Handle, pool: PoolId, by: Micros) -> Micros {
        let (now, rate) = (self.now(), self.catalog().rate);
        self.edit_pool(who, pool, |state| state.shift(by, now, rate))
    }

    pub(super) fn set_pool_quietly(&mut self, who: Handle, pool: PoolId, value: Micros) {
        let scale = i64::from(self.catalog().rate);
        self.edit_pool(who, pool, |state| state.scaled = value.clamp(0, state.max) * scale);
    }

    pub(super) fn shift_pool(&mut self, who: Handle, pool: PoolId, by: Micros, attribution: &Attribution) {
        if self.is_alive(who) {
            let start = self.scratch.crossings.len();
            self.shift_pool_quietly(who, pool, by);
            self.raise_crossings(start, attribution);
        }
    }

    pub(super) fn set_pool(&mut self, who: Handle, pool: PoolId, value: Micros, attribution: &Attribution) {
        if self.is_alive(who) {
            let start = self.scratch.crossings.len();
            self.set_pool_quietly(who, pool, value);
            self.raise_crossings(start, attribution);
        }
    }

    /// Reads a pool's `max` and `regen` again.
    pub(super) fn derive_pool(&mut self, who: Handle, pool: PoolId) {
        if self.pools(who).get(pool).is_none() {
            return;
        }
        let (declared, eval) = (&self.catalog().pools[pool], EvalContext::of(who));
        let max = to_micros(self.property(&declared.max, &eval)).max(0);
        let max = if max <= to_micros(MAX_POOL) { Ok(max) } else { Err(FaultKind::PoolTooLarge) };
        let max = self.report_fault(max, declared.max.span).unwrap_or(0);
        let regen = declared.regen.as_ref().filter(|_| self.is_alive(who));
        let regen = regen.map_or(0, |regen| to_micros(self.property(regen, &eval)));
        let scale = i64::from(self.catalog().rate);
        self.edit_pool(who, pool, |state| {
            *state = PoolState { max, regen, scaled: state.scaled.min(max * scale), ..*state }
        });
    }

    /// Starts or stops regeneration, after a death or a revival.
    pub(super) fn derive_pools(&mut self, who: Handle) {
        for at in 0..self.pools(who).0.len() {
            self.derive_pool(who, self.pools(who).0[at].pool);
        }
    }
}
