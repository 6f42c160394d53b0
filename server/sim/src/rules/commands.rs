//! Takes inputs and commands, and turns the `act`s of statements and plays into orders.

use ledger_lang::catalog::*;
use ledger_lang::reason::{Refusal, StopReason};
use ledger_lang::script::Command;

use super::casting::Stop;
use super::{EvalContext, Evaluated, Handle, SimContext};
use crate::input::*;
use crate::limits::{MAX_COMMAND_WORK, REMEMBERED_VERDICTS};
use crate::state::{Goal, Phase};
use crate::units::*;
use crate::value::Value;

/// Stands for `none` where an order needs an ability. Nobody is granted it.
const NO_ABILITY: AbilityId = AbilityId(u32::MAX);
/// Stands for a choice that is no whole number. It is in no range.
const NO_CHOICE: i64 = i64::MIN;

impl SimContext<'_> {
    pub fn take_input(&mut self, input: &Input) -> Reply {
        let done = |()| Reply::Done;
        match input {
            Input::Join(join) => self.join(join).map(Reply::Seated),
            Input::Leave(seat) => self.leave(*seat).map(done),
            Input::Disconnect(seat) => self.let_go_of_direction(*seat).map(done),
            Input::Command { seat, number, intent } => self.take_command(*seat, *number, intent),
            Input::Start => self.start_encounter().map(done),
            Input::Reset => self.reset_encounter().map(done),
        }
        .unwrap_or_else(Reply::Denied)
    }

    fn take_command(&mut self, id: SeatId, number: u64, intent: &Intent) -> Result<Reply, Denial> {
        let seat = self.taken_seat(id)?;
        if number <= seat.last_number {
            return Ok(Reply::Repeated(seat.verdicts.iter().find(|given| given.0 == number).map(|given| given.1)));
        }
        seat.last_number = number;
        let actor = seat.actor;
        let verdict = if self.room.load.command_work < MAX_COMMAND_WORK {
            self.command(actor, number, intent)
        } else {
            Verdict::Refused(Refusal::Fault.into())
        };
        self.room.load.command_work += self.scratch.work;
        let verdicts = &mut self.taken_seat(id)?.verdicts;
        if verdicts.len() == REMEMBERED_VERDICTS {
            verdicts.pop_front();
        }
        verdicts.push_back((number, verdict));
        Ok(Reply::Verdict(verdict))
    }

    pub fn command(&mut self, actor: Option<ActorId>, number: u64, intent: &Intent) -> Verdict {
        if self.room.is_over() {
            return Verdict::Refused(Refusal::Over.into());
        }
        let Some(who) = self.present(actor) else { return Verdict::Refused(Refusal::Dead.into()) };
        if self.actor(who).driver.is_some() && self.is_alive(who) {
            return Verdict::Refused(Refusal::Blocked.into());
        }
        let result = match intent {
            Intent::Act(order) => return self.act_or_queue(who, order, number),
            Intent::Plan(order, spot) => return self.plan(who, order, *spot, number, None).into(),
            Intent::Cancel => self.cancel(who),
            Intent::Release => self.release(who),
            Intent::Unplan(start) => self.unplan(who, *start),
            Intent::Answer { prompt, value } => self.answer(who, *prompt, *value),
            Intent::WalkTo(spot) => self.command_walk(who, Some(Goal::Place(*spot))),
            Intent::WalkToward(direction) => self.command_walk(who, Some(Goal::Direction(*direction))),
            Intent::Halt => self.command_walk(who, None),
        };
        result.map_err(Refused::from).into()
    }

    fn let_go_of_direction(&mut self, id: SeatId) -> Result<(), Denial> {
        let actor = self.taken_seat(id)?.actor;
        if let Some(who) =
            self.present(actor).filter(|&who| matches!(self.position(who).goal, Some(Goal::Direction(_))))
        {
            self.walk(who, None);
        }
        Ok(())
    }

    fn cancel(&mut self, who: Handle) -> Result<(), Refusal> {
        let dropped = self.drop_queued(who, Refusal::Replaced);
        let stopped = self.stop_cast_if(who, Stop { by: Some(who), ..StopReason::Cancelled.into() }, |_| true);
        if dropped || stopped { Ok(()) } else { Err(Refusal::Idle) }
    }

    fn release(&mut self, who: Handle) -> Result<(), Refusal> {
        let cast = self.cast(who).running.as_deref().ok_or(Refusal::Idle)?;
        if cast.phase != Phase::Channel || !self.catalog().abilities[cast.ability].releasable {
            return Err(Refusal::NotReleasable);
        }
        self.end_cast(who, cast.serial, None);
        Ok(())
    }

    fn command_walk(&mut self, who: Handle, goal: Option<Goal>) -> Result<(), Refusal> {
        if !self.is_alive(who) {
            return Err(Refusal::Dead);
        }
        self.catalog().movement.ok_or(Refusal::Immobile)?;
        self.walk(who, goal);
        Ok(())
    }

    /// Returns whether it was accepted.
    pub(super) fn use_by_statement(
        &mut self,
        who: Handle,
        used: &Use,
        planned: bool,
        eval: &mut EvalContext,
    ) -> Evaluated<bool> {
        let ability = self.ability(&used.ability, eval)?.unwrap_or(NO_ABILITY);
        self.scratch.work += self.effects(who).held.len() as u64 / 2;
        // A brain tries many abilities that are not ready, so it looks for a target only when one is.
        if !planned && self.check_ready(who, ability, false).is_err() {
            return Ok(false);
        }
        let order = self.order(ability, used, eval)?;
        let credit = eval.credit.filter(|_| eval.source == Some(who));
        Ok(if planned { self.plan(who, &order, None, 0, credit) } else { self.act(who, &order, credit) }.is_ok())
    }

    fn order(&mut self, ability: AbilityId, used: &Use, eval: &mut EvalContext) -> Evaluated<Order> {
        let aim = match &used.aim {
            None => Some(Target::Nothing),
            Some(Aim::Entity(at)) => self.entity(at, eval)?.map(|at| Target::Actor(at.id())),
            Some(Aim::Point(at)) => self.place(at, eval)?.map(|at| Target::Point(to_fixed(at))),
        };
        let mut order = Order::new(ability, aim.unwrap_or_default());
        for choice in &used.choices {
            let choice = choice.as_ref().map(|choice| self.value(choice, eval)).transpose()?;
            order.choices.push(choice.map(|choice| whole_choice(&choice)));
        }
        Ok(order)
    }

    /// A play's command, as a client would send it. None for a walk to no place.
    pub fn intent(&mut self, command: &Command, eval: &mut EvalContext) -> Evaluated<Option<Intent>> {
        let mut order = |used: &Use| {
            let ability = self.ability(&used.ability, eval)?.unwrap_or(NO_ABILITY);
            self.order(ability, used, eval)
        };
        Ok(Some(match command {
            Command::Act(used) => Intent::Act(order(used)?),
            Command::Plan(used, spot) => {
                Intent::Plan(order(used)?, spot.as_ref().map(|spot| self.micros(spot, eval)).transpose()?)
            }
            Command::Cancel => Intent::Cancel,
            Command::Release => Intent::Release,
            Command::Unplan(start) => Intent::Unplan(self.micros(start, eval)?),
            Command::Answer(value) => Intent::Answer { prompt: None, value: whole_number(self.number(value, eval)?) },
            Command::WalkTo(to) => return Ok(self.place(to, eval)?.map(|to| Intent::WalkTo(to_fixed(to)))),
            Command::WalkToward(direction) => {
                let Some([x, y, _]) = self.place(direction, eval)?.map(to_fixed) else { return Ok(None) };
                Intent::WalkToward([x, y])
            }
            Command::Halt => Intent::Halt,
        }))
    }
}

fn whole_choice(value: &Value) -> Choice {
    match *value {
        Value::Ability(card) => card.map_or(Choice::Number(NO_CHOICE), Choice::Card),
        _ => Choice::Number(whole_number(value.number())),
    }
}

fn whole_number(number: f64) -> i64 {
    Some(to_micros(number)).filter(|micros| micros % MILLION == 0).map_or(NO_CHOICE, |micros| micros / MILLION)
}
