//! The four bound events of stats and pools. A change fixes its events when it happens, and they are raised after it.

use ledger_lang::catalog::*;

use super::dispatch::TriggerEvent;
use super::{Handle, SimContext};
use crate::output::Cause;
use crate::state::{Credit, Edges};

/// Who and what caused a change.
#[derive(Clone, Debug)]
pub struct Attribution {
    pub source: Option<Handle>,
    pub credit: Credit,
    pub cause: Cause,
    /// The tags of the hit, if one caused it.
    pub tags: TagSet,
}

impl Attribution {
    pub fn on(source: Option<Handle>) -> Self {
        Self { source, credit: None, cause: Cause::Other, tags: TagSet::default() }
    }
}

/// Stats come before pools.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Bounded {
    Stat(StatId),
    Pool(PoolId),
}

/// A bound event that is yet to be raised. They sort into the order of raising.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Crossing {
    who: Handle,
    arrives: bool,
    what: Bounded,
    kind: EventKind,
}

impl SimContext<'_> {
    pub(super) fn record_crossings(&mut self, who: Handle, what: Bounded, was: Edges, is: Edges) {
        if was.at_max != is.at_max {
            let kind = if is.at_max { EventKind::Filled } else { EventKind::LeftFull };
            self.scratch.crossings.push(Crossing { who, arrives: is.at_max, what, kind });
        }
        if was.at_min != is.at_min {
            let kind = if is.at_min { EventKind::Emptied } else { EventKind::LeftEmpty };
            self.scratch.crossings.push(Crossing { who, arrives: is.at_min, what, kind });
        }
    }

    /// Damage to someone who is alive with an empty pool empties it anew, unless that is being dispatched already.
    pub(super) fn record_emptied_again(&mut self, who: Handle, pool: PoolId) {
        let crossing = Crossing { who, arrives: true, what: Bounded::Pool(pool), kind: EventKind::Emptied };
        if !self.scratch.crossings.contains(&crossing) {
            self.scratch.crossings.push(crossing);
        }
    }

    /// Raises those recorded from `start` on.
    pub(super) fn raise_crossings(&mut self, start: usize, attribution: &Attribution) {
        if self.scratch.crossings.len() > start {
            self.raise_crossings_then(start, attribution, |_| {});
        }
    }

    pub(super) fn raise_crossings_then(&mut self, start: usize, attribution: &Attribution, after_each: fn(&mut Self)) {
        self.scratch.crossings[start..].sort_unstable();
        for at in start..self.scratch.crossings.len() {
            let Crossing { who, what, kind, .. } = self.scratch.crossings[at];
            let name = match what {
                Bounded::Stat(stat) => EventName::Stat(stat),
                Bounded::Pool(pool) => EventName::Pool(pool),
            };
            self.raise(TriggerEvent::new(kind, Some(name), attribution.source, Some(who)).tagged(&attribution.tags));
            let vital = self.catalog().damage.filter(|&pool| what == Bounded::Pool(pool));
            if kind == EventKind::Emptied && vital.is_some_and(|pool| self.pool(who, pool) == 0) {
                self.die(who, attribution);
            }
            after_each(self);
        }
        self.scratch.crossings.truncate(start);
    }
}
