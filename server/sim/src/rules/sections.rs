//! Runs sections and their statements, within the allowance of one cause.

use ledger_lang::catalog::*;
use ledger_lang::reason::StopReason;

use super::casting::Stop;
use super::numbers::whole_count;
use super::scratch::Owner;
use super::{Frame, Handle, Rules};
use crate::limits::{MAX_DEPTH, MAX_EFFORT, MAX_STATEMENTS};
use crate::output::{Event, FaultKind, Removal};
use crate::units::*;
use crate::value::Value;

/// Why a block does not run on.
pub enum Exit {
    /// Leaves the section, or the `define` that it stands in.
    Return,
    Section,
    /// Not yet reported.
    Fault(FaultKind),
}

impl From<FaultKind> for Exit {
    fn from(kind: FaultKind) -> Self {
        Self::Fault(kind)
    }
}

impl Rules<'_> {
    pub(super) fn run_sections(&mut self, sections: &[Block], frame: &Frame) {
        sections.iter().for_each(|section| self.run_section(section, frame));
    }

    pub(super) fn run_section(&mut self, section: &[Statement], frame: &Frame) {
        let Some(first) = section.first().filter(|_| !self.scratch.halted) else { return };
        if self.scratch.depth == MAX_DEPTH {
            self.scratch.halted = true;
            self.unless_faulted::<()>(Err(FaultKind::TooDeep), first.span);
            return;
        }
        self.scratch.stirred = true;
        self.scratch.depth += 1;
        let _ = self.scoped(frame, |rules, frame| rules.run_block(section, frame));
        self.scratch.depth -= 1;
    }

    /// A play's statement, whose `as` names its holder too.
    pub fn run_alone(&mut self, statement: &Statement, frame: &mut Frame) {
        frame.holder = statement.source.as_ref().and_then(|source| self.entity(source, frame).ok().flatten());
        self.scratch.stirred = true;
        let _ = self.run_block(std::slice::from_ref(statement), frame);
    }

    fn run_block(&mut self, block: &[Statement], frame: &mut Frame) -> Result<(), Exit> {
        for statement in block {
            match self.run_statement(statement, frame) {
                Err(Exit::Fault(kind)) => {
                    self.unless_faulted::<()>(Err(kind), statement.span);
                    return Err(Exit::Section);
                }
                result => result?,
            }
        }
        Ok(())
    }

    /// Counts one statement, or one turn of a loop, against the cause.
    pub(super) fn spend_statement(&mut self) -> Result<(), Exit> {
        let scratch = &mut *self.scratch;
        if scratch.halted {
            return Err(Exit::Section);
        }
        scratch.statements += 1;
        scratch.halted = scratch.statements > MAX_STATEMENTS;
        if scratch.halted { Err(FaultKind::TooLong.into()) } else { Ok(self.check_effort()?) }
    }

    /// Halts the cause if it has worked too hard. It is asked only where work may be abandoned, so stats stay right.
    pub(super) fn check_effort(&mut self) -> Result<(), FaultKind> {
        if self.scratch.halted || self.scratch.effort <= MAX_EFFORT {
            return Ok(());
        }
        self.scratch.halted = true;
        Err(FaultKind::TooMuchWork)
    }

    fn run_statement(&mut self, statement: &Statement, frame: &mut Frame) -> Result<(), Exit> {
        self.spend_statement()?;
        let wanted = statement.when.as_ref().map_or(Ok(true), |when| self.truth(when, frame))?;
        let result = if wanted { self.run_action(statement, frame)? } else { Value::Unset };
        if let Some(slot) = statement.result {
            self.set_local(frame, slot, result);
        }
        Ok(())
    }

    fn run_action(&mut self, statement: &Statement, frame: &mut Frame) -> Result<Value, Exit> {
        match &statement.action {
            Action::To(who, deed) => return self.do_to_each(statement, who, deed, frame),
            Action::Let(slot, expr) => {
                let value = self.value(expr, frame)?;
                self.set_local(frame, *slot, value);
            }
            Action::If(test, then, otherwise) => {
                let branch = if self.truth(test, frame)? { then } else { otherwise };
                self.run_block(branch, frame)?;
            }
            Action::For(slot, selector, body) => self.with_selection(selector, frame, |rules, frame, mut found| {
                found.try_for_each(|at| {
                    rules.set_local(frame, *slot, Value::Entity(Some(rules.scratch.selected[at].1.id())));
                    rules.run_block(body, frame)
                })
            })?,
            Action::Repeat(times, body) => {
                let times = whole_count(self.number(times, frame)?);
                (0..times).take_while(|_| !body.is_empty()).try_for_each(|_| self.run_block(body, frame))?;
            }
            Action::Call(body) => match self.run_block(body, frame) {
                Ok(()) | Err(Exit::Return) => {}
                Err(exit) => return Err(exit),
            },
            Action::Return => return Err(Exit::Return),
            Action::RemoveSelf => {
                if let (Some(holder), Owner::Effect(_, serial)) = (frame.holder, frame.owner) {
                    let by = self.doer(statement, frame)?;
                    self.remove_instance(holder, serial, Removal::Removed, by);
                }
            }
            Action::Finish => return Err(self.end_own_cast(frame, None)),
            Action::Fail(message) => {
                let stop = Stop { message: Some(message), ..StopReason::Failed.into() };
                return Err(self.end_own_cast(frame, Some(stop)));
            }
            Action::Adjust(adjustment) => self.adjust(adjustment, statement.span, frame)?,
            Action::Act(used) | Action::Plan(used) => {
                let Some(actor) = self.actor_of(statement, frame)? else { return Ok(Value::Unset) };
                let planned = matches!(statement.action, Action::Plan(_));
                return Ok(Value::Truth(self.use_by_statement(actor, used, planned, frame)?));
            }
            Action::Spawn(making, lifetime) => {
                let summoner = self.actor_of(statement, frame)?;
                return Ok(Value::Entity(self.spawn(summoner, making, lifetime.as_ref(), frame)?));
            }
            Action::Cue(cue, at) => {
                let actor = self.actor_of(statement, frame)?.map(|who| who.id());
                let at = at.as_ref().map(|at| self.place(at, frame)).transpose()?.flatten().map(to_spot);
                self.emit(Event::Cue { cue: *cue, actor, at });
            }
        }
        Ok(Value::Unset)
    }

    fn end_own_cast(&mut self, frame: &Frame, stop: Option<Stop>) -> Exit {
        if let (Some(caster), Owner::Cast(_, serial)) = (frame.holder, frame.owner) {
            self.end_cast(caster, serial, stop);
        }
        Exit::Section
    }

    /// The source of what a statement does.
    pub(super) fn doer(&mut self, statement: &Statement, frame: &mut Frame) -> Result<Option<Handle>, FaultKind> {
        statement.source.as_ref().map_or(Ok(frame.doer), |source| self.entity(source, frame))
    }

    /// Who acts, plans, summons or gives a cue.
    fn actor_of(&mut self, statement: &Statement, frame: &mut Frame) -> Result<Option<Handle>, FaultKind> {
        statement.source.as_ref().map_or(Ok(frame.holder), |source| self.entity(source, frame))
    }

    fn do_to_each(&mut self, statement: &Statement, who: &Who, deed: &Deed, frame: &mut Frame) -> Result<Value, Exit> {
        match who {
            Who::One(who) => {
                let who = self.entity(who, frame)?;
                Ok(self.do_deed(statement, who, deed, frame)?)
            }
            Who::Selected(selector) => self.with_selection(selector, frame, |rules, frame, found| {
                let mut total = Value::Unset;
                for at in found {
                    if rules.scratch.halted {
                        return Err(Exit::Section);
                    }
                    rules.check_effort()?;
                    frame.it = Some(rules.scratch.selected[at].1);
                    total = match rules.do_deed(statement, frame.it, deed, frame)? {
                        Value::Number(landed) => Value::Number(total.number() + landed),
                        Value::Truth(true) => Value::Truth(true),
                        _ => total,
                    };
                }
                Ok(total)
            }),
        }
    }
}
