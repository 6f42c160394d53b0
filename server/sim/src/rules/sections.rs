//! Runs sections and their statements, within the allowance of one cause.

use ledger_lang::catalog::*;
use ledger_lang::reason::StopReason;

use super::budget::cost;
use super::casting::Stop;
use super::numbers::whole_count;
use super::scratch::Owner;
use super::{EvalContext, Handle, SimContext, terrain, tracing};
use crate::limits::{MAX_DEPTH, MAX_STATEMENTS};
use crate::output::{Event, FaultKind, Removal};
use crate::units::*;
use crate::value::Value;

/// Why a block does not run on.
pub enum Exit {
    /// Leaves the section, or the `define` that it stands in.
    Return,
    Section,
    /// A fault that has not been reported yet.
    Fault(FaultKind),
}

impl From<FaultKind> for Exit {
    fn from(kind: FaultKind) -> Self {
        Self::Fault(kind)
    }
}

impl SimContext<'_> {
    pub(super) fn run_sections(&mut self, sections: &[Block], eval: &EvalContext) {
        sections.iter().for_each(|section| self.run_section(section, eval));
    }

    pub(super) fn run_section(&mut self, section: &[Statement], eval: &EvalContext) {
        let Some(first) = section.first().filter(|_| !self.scratch.halted) else { return };
        if self.scratch.depth == MAX_DEPTH {
            self.scratch.halted = true;
            self.report_fault::<()>(Err(FaultKind::TooDeep), first.span);
            return;
        }
        self.scratch.dirty = true;
        self.blame(first.span);
        if self.output.trace {
            tracing::begin_section(self);
        }
        self.scratch.work += cost::SECTION;
        self.scratch.depth += 1;
        let strikes = self.scratch.strikes.len();
        let _ = self.scoped(eval, |ctx, eval| ctx.run_block(section, eval));
        if self.scratch.strikes.len() > strikes {
            self.end_strikes(strikes);
        }
        self.scratch.depth -= 1;
    }

    /// A play's statement, whose `as` names its holder too.
    pub fn run_alone(&mut self, statement: &Statement, eval: &mut EvalContext) {
        eval.holder = statement.source.as_ref().and_then(|source| self.entity(source, eval).ok().flatten());
        self.scratch.dirty = true;
        let _ = self.run_block(std::slice::from_ref(statement), eval);
    }

    fn run_block(&mut self, block: &[Statement], eval: &mut EvalContext) -> Result<(), Exit> {
        for statement in block {
            match self.run_statement(statement, eval) {
                Err(Exit::Fault(kind)) => {
                    self.report_fault::<()>(Err(kind), statement.span);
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
        scratch.work += cost::STATEMENT;
        scratch.halted = scratch.statements > MAX_STATEMENTS;
        if scratch.halted { Err(FaultKind::TooLong.into()) } else { Ok(self.check_work()?) }
    }

    fn run_statement(&mut self, statement: &Statement, eval: &mut EvalContext) -> Result<(), Exit> {
        self.spend_statement()?;
        let wanted = statement.when.as_ref().map_or(Ok(true), |when| self.truth(when, eval))?;
        let result = if wanted { self.run_action(statement, eval)? } else { Value::Unset };
        if let Some(slot) = statement.result {
            self.set_local(eval, slot, result);
        }
        Ok(())
    }

    fn run_action(&mut self, statement: &Statement, eval: &mut EvalContext) -> Result<Value, Exit> {
        match &statement.action {
            Action::To(who, action) => return self.run_on_each(statement, who, action, eval),
            Action::Let(slot, expr) => {
                if self.output.trace {
                    tracing::note_let(self, *slot, expr, eval);
                }
                let value = self.value(expr, eval)?;
                self.set_local(eval, *slot, value);
            }
            Action::If(test, then, otherwise) => {
                let branch = if self.truth(test, eval)? { then } else { otherwise };
                self.run_block(branch, eval)?;
            }
            Action::For(slot, selector, body) => self.with_selection(selector, eval, |ctx, eval, mut found| {
                found.try_for_each(|at| {
                    ctx.set_local(eval, *slot, Value::Entity(Some(ctx.scratch.selected[at].1.id())));
                    ctx.run_block(body, eval)
                })
            })?,
            Action::ForKeys(slot, sheet, body) => {
                for &key in &sheet.rows.keys {
                    let is_name = sheet.rows.kind == CellKind::Name;
                    self.set_local(
                        eval,
                        *slot,
                        if is_name { Value::Name(SymbolId(key as u32)) } else { Value::Number(key) },
                    );
                    self.run_block(body, eval)?;
                }
            }
            Action::Repeat(times, body) => {
                let times = whole_count(self.number(times, eval)?);
                (0..times).take_while(|_| !body.is_empty()).try_for_each(|_| self.run_block(body, eval))?;
            }
            Action::Call(body) => {
                if self.output.trace {
                    self.output.tracer.calls.push((self.scratch.depth, statement.span));
                }
                let result = self.run_block(body, eval);
                self.output.tracer.calls.pop();
                if let Err(exit @ (Exit::Section | Exit::Fault(_))) = result {
                    return Err(exit);
                }
            }
            Action::Return => return Err(Exit::Return),
            Action::RemoveSelf => {
                if let (Some(holder), Owner::Effect(_, serial)) = (eval.holder, eval.owner) {
                    let by = self.source(statement, eval)?;
                    self.remove_instance(holder, serial, Removal::Removed, by);
                }
            }
            Action::Finish => return Err(self.end_own_cast(eval, None)),
            Action::Fail(message) => {
                let stop = Stop { message: Some(message), ..StopReason::Failed.into() };
                return Err(self.end_own_cast(eval, Some(stop)));
            }
            Action::Adjust(adjustment) => self.adjust(adjustment, statement.span, eval)?,
            Action::Act(used) | Action::Plan(used) => {
                let Some(actor) = self.actor_of(statement, eval)? else { return Ok(Value::Unset) };
                let planned = matches!(statement.action, Action::Plan(_));
                return Ok(Value::Truth(self.use_by_statement(actor, used, planned, eval)?));
            }
            Action::Spawn(spec, lifetime) => {
                let summoner = self.actor_of(statement, eval)?;
                return Ok(Value::Entity(self.spawn(summoner, spec, lifetime.as_ref(), eval)?));
            }
            Action::Launch(launch) => {
                if let Some(caster) = self.actor_of(statement, eval)? {
                    self.launch_by_statement(caster, launch, eval)?;
                }
            }
            Action::Door { door, opens } => terrain::move_door(self, *door, *opens),
            Action::Cue(cue, at) => {
                let actor = self.actor_of(statement, eval)?.map(|who| who.id());
                let (at, at_actor) = match at {
                    Some(Point::Of(of)) => self.entity(of, eval)?.map(|who| (self.spot(who), who.id())).unzip(),
                    Some(at) => (self.place(at, eval)?.map(to_fixed), None),
                    None => (None, None),
                };
                self.emit(Event::Cue { cue: *cue, actor, at, at_actor });
            }
        }
        Ok(Value::Unset)
    }

    fn end_own_cast(&mut self, eval: &EvalContext, stop: Option<Stop>) -> Exit {
        if let (Some(caster), Owner::Cast(_, serial)) = (eval.holder, eval.owner) {
            if let Some(cast) = self.casting_mut(caster, serial) {
                cast.ended_itself = true;
            }
            self.end_cast(caster, serial, stop);
        }
        Exit::Section
    }

    /// The source of what a statement does.
    pub(super) fn source(
        &mut self,
        statement: &Statement,
        eval: &mut EvalContext,
    ) -> Result<Option<Handle>, FaultKind> {
        statement.source.as_ref().map_or(Ok(eval.source), |source| self.entity(source, eval))
    }

    /// Who acts, plans, summons or gives a cue.
    fn actor_of(&mut self, statement: &Statement, eval: &mut EvalContext) -> Result<Option<Handle>, FaultKind> {
        let is_encounter =
            matches!(eval.owner, Owner::Effect(effect, _) if self.catalog().effects[effect].is_of_encounter);
        statement.source.as_ref().map_or(Ok(eval.holder.filter(|_| !is_encounter)), |source| self.entity(source, eval))
    }

    fn run_on_each(
        &mut self,
        statement: &Statement,
        who: &Who,
        action: &TargetedAction,
        eval: &mut EvalContext,
    ) -> Result<Value, Exit> {
        match who {
            Who::One(who) => {
                let who = self.entity(who, eval)?;
                Ok(self.run_targeted(statement, who, action, eval)?)
            }
            Who::Selected(selector) => self.with_selection(selector, eval, |ctx, eval, found| {
                let mut total = Value::Unset;
                for at in found {
                    if ctx.scratch.halted {
                        return Err(Exit::Section);
                    }
                    ctx.check_work()?;
                    eval.it = Some(ctx.scratch.selected[at].1);
                    total = match ctx.run_targeted(statement, eval.it, action, eval)? {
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
