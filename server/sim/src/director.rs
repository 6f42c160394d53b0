//! What a play may do to a room beyond its inputs: make entities, run statements and read expressions.

use ledger_lang::Span;
use ledger_lang::catalog::{Expr, Slot, SpawnSpec, Statement};
use ledger_lang::reason::Refusal;
use ledger_lang::script::Command;

use crate::input::Verdict;
use crate::rules::{EvalContext, SimContext};
use crate::sim::Sim;
use crate::units::ActorId;
use crate::value::Value;

/// Each call is one cause. Faults go to the room's events.
pub struct Director<'a> {
    sim: &'a mut Sim,
    locals: &'a mut Vec<Value>,
}

impl Sim {
    /// Lets a play act on the room. `locals` holds the play's names.
    pub fn direct<'a>(&'a mut self, locals: &'a mut Vec<Value>) -> Director<'a> {
        Director { sim: self, locals }
    }
}

impl Director<'_> {
    fn with_locals<T>(&mut self, run: impl FnOnce(&mut SimContext, &mut EvalContext) -> T) -> T {
        let locals = &mut *self.locals;
        self.sim.with_context(|ctx| {
            std::mem::swap(&mut ctx.scratch.locals, locals);
            let result = run(ctx, &mut EvalContext::default());
            std::mem::swap(&mut ctx.scratch.locals, locals);
            result
        })
    }

    /// Gives a name a value.
    pub fn bind(&mut self, slot: Slot, value: Value) {
        self.with_locals(|ctx, eval| ctx.set_local(eval, slot, value));
    }

    pub fn make(&mut self, spec: &SpawnSpec, span: Span) -> Option<ActorId> {
        self.with_locals(|ctx, eval| {
            let made = ctx.placed_blueprint(spec, eval).and_then(|blueprint| ctx.make(blueprint));
            ctx.report_fault(made, span).map(|who| who.id())
        })
    }

    pub fn run(&mut self, statement: &Statement) {
        self.with_locals(|ctx, eval| ctx.run_alone(statement, eval));
    }

    /// Evaluates an expression, or gives None if it faults.
    pub fn evaluate(&mut self, expr: &Expr, span: Span) -> Option<Value> {
        self.with_locals(|ctx, eval| {
            let value = ctx.value(expr, eval);
            ctx.report_fault(value, span)
        })
    }

    /// Runs a play's command as a player's would be run.
    pub fn command(&mut self, actor: ActorId, command: &Command, span: Span) -> Verdict {
        self.with_locals(|ctx, eval| {
            let intent = ctx.intent(command, eval);
            match ctx.report_fault(intent, span) {
                Some(Some(intent)) => ctx.command(Some(actor), 0, &intent),
                Some(None) => Verdict::Refused(Refusal::BadTarget.into()),
                None => Verdict::Refused(Refusal::Fault.into()),
            }
        })
    }

    /// Hands an entity to a player who has no seat.
    pub fn control(&mut self, actor: ActorId) {
        self.sim.with_context(|ctx| {
            if let Some(who) = ctx.present(actor) {
                ctx.set_controlled(who, true);
            }
        });
    }

    pub fn seed(&mut self, seed: u64) {
        self.sim.with_context(|ctx| {
            ctx.room.setup.seed = seed;
            ctx.room.rng.rekey(ctx.room.setup.secret.key(seed, 0));
        });
    }

    /// Adds to the dice that will be rolled next.
    pub fn script_dice(&mut self, dice: &[u32]) {
        self.sim.with_context(|ctx| ctx.room.rng.script.extend(dice));
    }

    /// The scripted dice that have not been rolled.
    pub fn dice_left(&self) -> &[u32] {
        let chance = &self.sim.room().rng;
        &chance.script[chance.rolled..]
    }
}
