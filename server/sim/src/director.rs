//! What a play may do to a room beyond its inputs: make entities, run statements and read expressions.

use ledger_lang::Span;
use ledger_lang::catalog::{Expr, Making, Slot, Statement};
use ledger_lang::reason::Refusal;
use ledger_lang::script::Command;

use crate::input::Verdict;
use crate::rules::{Frame, Rules};
use crate::sim::Sim;
use crate::units::ActorId;
use crate::value::Value;

/// Each call is one cause. Faults go to the room's events.
pub struct Director<'a> {
    pub(crate) sim: &'a mut Sim,
    pub(crate) locals: &'a mut Vec<Value>,
}

impl Director<'_> {
    fn in_frame<T>(&mut self, run: impl FnOnce(&mut Rules, &mut Frame) -> T) -> T {
        let locals = &mut *self.locals;
        self.sim.with_rules(|rules| {
            std::mem::swap(&mut rules.scratch.locals, locals);
            let result = run(rules, &mut Frame::default());
            std::mem::swap(&mut rules.scratch.locals, locals);
            result
        })
    }

    /// Gives a name a value.
    pub fn bind(&mut self, slot: Slot, value: Value) {
        self.in_frame(|rules, frame| rules.set_local(frame, slot, value));
    }

    pub fn make(&mut self, making: &Making, span: Span) -> Option<ActorId> {
        self.in_frame(|rules, frame| {
            let made = rules.blueprint(making, frame).and_then(|blueprint| rules.make(blueprint));
            rules.unless_faulted(made, span).map(|who| who.id())
        })
    }

    pub fn run(&mut self, statement: &Statement) {
        self.in_frame(|rules, frame| rules.run_alone(statement, frame));
    }

    /// None if it faults.
    pub fn evaluate(&mut self, expr: &Expr, span: Span) -> Option<Value> {
        self.in_frame(|rules, frame| {
            let value = rules.value(expr, frame);
            rules.unless_faulted(value, span)
        })
    }

    /// As a player's command would be taken.
    pub fn command(&mut self, actor: ActorId, command: &Command, span: Span) -> Verdict {
        self.in_frame(|rules, frame| {
            let intent = rules.intent(command, frame);
            match rules.unless_faulted(intent, span) {
                Some(intent) => rules.command(Some(actor), 0, &intent),
                None => Verdict::Refused(Refusal::Fault.into()),
            }
        })
    }

    /// Hands an entity to a player who has no seat.
    pub fn control(&mut self, actor: ActorId) {
        self.sim.with_rules(|rules| {
            if let Some(who) = rules.present(actor) {
                rules.set_controlled(who, true);
            }
        });
    }

    pub fn seed(&mut self, seed: u64) {
        self.sim.with_rules(|rules| rules.room.chance.reseed(seed));
    }

    /// Adds to the dice that will be rolled next.
    pub fn script_dice(&mut self, dice: &[u32]) {
        self.sim.with_rules(|rules| rules.room.chance.script.extend(dice));
    }

    /// The scripted dice that have not been rolled.
    pub fn dice_left(&self) -> &[u32] {
        let chance = &self.sim.room().chance;
        &chance.script[chance.rolled..]
    }
}
