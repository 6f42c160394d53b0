//! Who is on whose side, and whom a selector picks.

use std::ops::Range;

use ledger_lang::catalog::*;

use super::broad_phase::{Aabb, Search};
use super::budget::cost;
use super::numbers::whole_count;
use super::space::Shape;
use super::{EvalContext, Evaluated, Handle, SimContext};

use crate::output::FaultKind;
use crate::units::*;

/// An entity with its side.
type EntityAndSide = (ActorId, Option<ActorId>);

/// The fixed place that a selector ranks by distance from, if passing over the far cannot change what it does.
fn nearest_to(selector: &Selector) -> Option<&Point> {
    let (Pick::Lowest { by: Num::Distance(one, other), .. }, None) = (&selector.pick, &selector.filter) else {
        return None;
    };
    match (&**one, &**other) {
        (Point::Of(Ent::It), centre) | (centre, Point::Of(Ent::It)) => {
            matches!(centre, Point::Target | Point::Of(Ent::Holder | Ent::Target | Ent::Source)).then_some(centre)
        }
        _ => None,
    }
}

impl SimContext<'_> {
    pub(super) fn side(&self, who: Handle) -> Option<ActorId> {
        self.links(who).0[self.catalog().allegiance?.index()]
    }

    #[inline]
    pub(super) fn related(&self, relation: Relation, viewer: Handle, other: Handle) -> bool {
        self.stands(relation, (viewer.id(), self.side(viewer)), (other.id(), self.side(other)))
    }

    fn stands(&self, relation: Relation, (viewer, own): EntityAndSide, (other, theirs): EntityAndSide) -> bool {
        match relation {
            Relation::Others => viewer != other,
            Relation::Allies => viewer == other || (own.is_some() && own == theirs),
            Relation::Enemies if self.catalog().allegiance.is_none() => viewer != other,
            Relation::Enemies => own.is_some() && theirs.is_some() && own != theirs,
        }
    }

    /// Fixes a selector's list, and hands `visit` its positions in [`super::Scratch::selected`].
    pub(super) fn with_selection<T, Stop: From<FaultKind>>(
        &mut self,
        selector: &Selector,
        eval: &mut EvalContext,
        visit: impl FnOnce(&mut Self, &mut EvalContext, Range<usize>) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        let (start, outer) = (self.scratch.selected.len(), eval.it);
        let selected = self.select(selector, eval);
        eval.it = outer;
        let result = match selected {
            Ok(()) => visit(self, eval, start..self.scratch.selected.len()),
            Err(fault) => Err(fault.into()),
        };
        eval.it = outer;
        self.scratch.selected.truncate(start);
        result
    }

    /// Counts no further than `enough`, if leaving the rest unread can spare no draw, fault or effort.
    pub(super) fn count_up_to(
        &mut self,
        selector: &Selector,
        enough: usize,
        eval: &mut EvalContext,
    ) -> Evaluated<usize> {
        if !matches!((&selector.pick, &selector.filter), (Pick::All, None | Some(Cond::Is(Ent::It, _)))) {
            return self.with_selection(selector, eval, |_, _, found| Ok(found.len()));
        }
        let (start, outer) = (self.scratch.selected.len(), eval.it);
        let counted = self.gather(selector, enough, eval).map(|()| self.scratch.selected.len() - start);
        eval.it = outer;
        self.scratch.selected.truncate(start);
        counted
    }

    #[inline(never)]
    fn select(&mut self, selector: &Selector, eval: &mut EvalContext) -> Evaluated<()> {
        let start = self.scratch.selected.len();
        let count = match &selector.pick {
            Pick::All => usize::MAX,
            Pick::Random(count) | Pick::Lowest { count, .. } | Pick::Highest { count, .. } => {
                whole_count(self.number(count, eval)?)
            }
        };
        self.gather(selector, count, eval)?;
        let found = &mut self.scratch.selected[start..];
        let count = count.min(found.len());
        match selector.pick {
            Pick::All => {}
            Pick::Random(_) => {
                for at in 0..count {
                    found.swap(at, at + self.room.rng.below(found.len() - at));
                }
            }
            Pick::Lowest { .. } | Pick::Highest { .. } => {
                if count < found.len() {
                    found.select_nth_unstable(count.saturating_sub(1));
                }
                found[..count].sort_unstable();
            }
        }
        self.scratch.selected.truncate(start + count);
        Ok(())
    }

    /// Pushes all who qualify in spawn order, each with a rank: the lower, the sooner it is picked. With no
    /// ranking or drawing to do, it stops at `count`.
    fn gather(&mut self, selector: &Selector, count: usize, eval: &mut EvalContext) -> Evaluated<()> {
        let Some(viewer) = self.entity(&selector.viewer, eval)? else { return Ok(()) };
        let viewer = (viewer.id(), self.side(viewer));
        let shape = selector.area.as_ref().map(|area| self.shape(area, eval)).transpose()?;
        self.scratch.work += cost::SECTION + self.index.present.len() as u64 / 32;
        let nearest_to = match nearest_to(selector).filter(|_| count == 1) {
            Some(centre) => self.place(centre, eval)?,
            None => None,
        };
        let candidate_cost = cost::CANDIDATE + shape.map_or(0, |_| cost::AREA_TEST);
        let start = self.scratch.selected.len();
        let (mut search, mut least) = (Search::of(shape.map_or(Aabb::EVERYWHERE, Shape::aabb)), Micros::MAX);
        while let Some(at) = self.index.broad_phase.next(&mut search) {
            let member = self.index.present[at];
            let who = member.who;
            let eligible = member.holds_damage_pool
                && member.alive != selector.dead
                && self.stands(selector.relation, viewer, (who.id(), member.side))
                && shape.is_none_or(|shape| shape.reaches(self.coordinates(who), self.radius(who)));
            eval.it = Some(who);
            self.scratch.work += candidate_cost;
            // Properties are evaluated even in a halted cause, and selectors nest, so this does not depend on `halted`.
            if self.scratch.work > self.scratch.budget.cause_limit {
                self.scratch.halted = true;
                return Err(FaultKind::TooMuchWork);
            }
            if !eligible || !selector.filter.as_ref().map_or(Ok(true), |filter| self.truth(filter, eval))? {
                continue;
            }
            let rank = match &selector.pick {
                Pick::All | Pick::Random(_) => 0,
                Pick::Lowest { by, .. } => self.micros(by, eval)?,
                Pick::Highest { by, .. } => -self.micros(by, eval)?,
            };
            self.scratch.selected.push((rank, who));
            if matches!(selector.pick, Pick::All) && self.scratch.selected.len() - start == count {
                break;
            }
            if let Some(centre) = nearest_to.filter(|_| rank < least) {
                least = rank;
                search.shrink_to(Aabb::about(centre, from_micros(rank)));
            }
        }
        Ok(())
    }
}
