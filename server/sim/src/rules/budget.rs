//! Bounds a room's work and its size, in units that a replay reproduces.
//!
//! Only real work is counted. Waking an entity with nothing due must cost nothing, since a restored room wakes everyone.

use ledger_lang::Span;

use super::{Evaluated, SimContext};
use crate::limits::*;
use crate::output::{Fault, FaultKind};

/// What things cost, in units of work. A unit is about what an operator takes.
pub mod cost {
    pub const STATEMENT: u64 = 4;
    pub const SECTION: u64 = 10;
    /// Doing a statement to one entity.
    pub const ACTION: u64 = 6;
    pub const CANDIDATE: u64 = 5;
    /// Testing whether a candidate is in an area.
    pub const AREA_TEST: u64 = 7;
    pub const BEAT: u64 = 40;
    /// Putting an event to one rule.
    pub const RULE: u64 = 10;
    pub const DERIVATION: u64 = 4;
    /// These two include telling the clients.
    pub const EVENT: u64 = 50;
    pub const CHANGE: u64 = 10;
    /// Checking an act, applying an effect or removing one.
    pub const MECHANIC: u64 = 60;
    pub const SPAWN: u64 = 600;
    /// Measuring one entity.
    pub const MEASURE: u64 = 50;
    /// Running a tick in which anything happens.
    pub const TICK: u64 = 100;
}

/// The allowance of the running tick or input.
#[derive(Default)]
pub struct Budget {
    /// Past this much work, causes are put off.
    cutoff: u64,
    /// Each phase of a tick may work until this even so, or a runaway beat would keep its own effect from expiring.
    phase_reserve: u64,
    cause_began: u64,
    /// Past this, the running cause is halted.
    pub(super) cause_limit: u64,
    /// The line that the running cause began with.
    cause_line: Option<Span>,
    /// The line that did most of the work if any did, with its lead: a weighted majority vote, which needs no table.
    costliest: (Span, u64),
}

impl SimContext<'_> {
    /// Names the line to blame for the running cause's work, unless it has one.
    #[inline]
    pub(super) fn blame(&mut self, line: Span) {
        self.scratch.budget.cause_line.get_or_insert(line);
    }

    /// Gives the next command, or the next thing that falls due, a fresh allowance. If the tick has none left, the
    /// context stays halted, and the caller should put that cause off.
    pub fn end_cause(&mut self) {
        let scratch = &mut *self.scratch;
        scratch.statements = 0;
        scratch.retired.clear();
        scratch.detached.clear();
        scratch.halted = !scratch.budget.next_cause(scratch.work);
    }

    pub(super) fn begin_phase(&mut self) {
        self.scratch.budget.phase_reserve = self.scratch.work + PHASE_RESERVE;
        if self.scratch.work >= self.scratch.budget.cutoff {
            self.end_cause();
        }
    }

    /// Runs what must not be put off, under an allowance of its own. Its work counts for the room all the same.
    pub(super) fn with_allowance<T>(&mut self, work: u64, run: impl FnOnce(&mut Self) -> T) -> T {
        let cutoff = std::mem::replace(&mut self.scratch.budget.cutoff, self.scratch.work + work);
        self.scratch.budget.phase_reserve = 0;
        self.end_cause();
        self.scratch.budget.cause_limit = self.scratch.work + work.min(MAX_CAUSE_WORK);
        let result = run(self);
        self.scratch.budget.cutoff = cutoff;
        self.end_cause();
        result
    }

    /// Halts the cause if it has worked too hard. It is asked only where work may be abandoned, so stats stay right.
    #[inline]
    pub(super) fn check_work(&mut self) -> Evaluated<()> {
        if self.scratch.work <= self.scratch.budget.cause_limit || self.scratch.halted {
            return Ok(());
        }
        self.scratch.halted = true;
        Err(FaultKind::TooMuchWork)
    }

    /// Reports a tick that has put causes off, or may have.
    pub(super) fn report_if_overworked(&mut self) {
        if self.scratch.work >= MAX_TICK_WORK {
            self.report_costliest(FaultKind::TickTooLong);
        }
    }

    pub fn report_costliest(&mut self, kind: FaultKind) {
        self.report(Fault { kind, span: self.scratch.budget.costliest.0 });
    }

    /// Ends a tick or an input.
    pub fn end_run(&mut self) {
        self.sweep();
        // Near its limit a room is measured after every change, so that what it has freed can be used at once.
        let size = self.room.load.size + self.room.load.grown;
        self.scratch.should_measure |= self.scratch.dirty && size + MEASURE_AFTER_BYTES > self.room.setup.limits.size();
    }

    pub(super) fn has_space_for(&self, bytes: u64) -> bool {
        self.room.load.size + self.room.load.grown + bytes <= self.room.setup.limits.size()
    }

    /// Counts something that the room is about to hold, unless it would then be too large.
    pub(super) fn reserve(&mut self, bytes: u64) -> Evaluated<()> {
        if !self.has_space_for(bytes) {
            return Err(FaultKind::TooLarge);
        }
        self.grow(bytes);
        Ok(())
    }

    /// Counts something that cannot be refused.
    #[inline]
    pub(super) fn grow(&mut self, bytes: u64) {
        self.room.load.grown += bytes;
        self.scratch.should_measure |= self.room.load.grown > MEASURE_AFTER_BYTES;
    }
}

impl Budget {
    pub(super) fn fresh() -> Self {
        Self { cutoff: MAX_TICK_WORK, cause_limit: MAX_CAUSE_WORK, ..Self::default() }
    }

    /// Returns whether another cause may run.
    #[inline]
    fn next_cause(&mut self, work: u64) -> bool {
        let spent = work - std::mem::replace(&mut self.cause_began, work);
        if let Some(line) = self.cause_line.take() {
            let (leader, lead) = self.costliest;
            self.costliest = match lead.checked_sub(spent) {
                _ if line == leader => (leader, lead + spent),
                Some(lead) if lead > 0 => (leader, lead),
                _ => (line, spent - lead),
            };
        }
        self.cause_limit = work + if work < self.cutoff { MAX_CAUSE_WORK } else { PHASE_RESERVE };
        work < self.cutoff.max(self.phase_reserve)
    }
}
