//! Explains hits while tracing is on, and stats and pools on request. None of it changes the room.

use ledger_lang::Span;
use ledger_lang::catalog::*;

use super::formulas::explain;
use super::{EvalContext, SimContext};
use crate::explanation::*;
use crate::output::{Event, Trace};
use crate::units::ActorId;
use crate::value::Value;

/// Forgets the `let`s of sections that have ended.
#[cold]
pub(super) fn begin_section(ctx: &mut SimContext) {
    ctx.output.tracer.locals.split_off(&ctx.scratch.locals.len());
}

#[cold]
pub(super) fn note_let(ctx: &mut SimContext, slot: Slot, expr: &Expr, eval: &EvalContext) {
    if let Expr::Number(number) | Expr::Duration(number) = expr
        && let Formula { pieces, value: Some(value), .. } = explain(ctx, number, Span::default(), eval)
    {
        ctx.output.tracer.locals.insert(eval.base + slot as usize, (Value::Number(value), pieces));
    }
}

/// Keeps the formula of the hit or the adjustment that is about to be made.
#[cold]
pub(super) fn note_amount(ctx: &mut SimContext, amount: Option<&Num>, span: Span, eval: &EvalContext) {
    ctx.output.tracer.amount = amount.map(|amount| explain(ctx, amount, span, eval));
}

pub(super) fn provenance(ctx: &mut SimContext, span: Span) -> Box<Provenance> {
    let own_calls = ctx.output.tracer.calls.iter().rev().take_while(|(depth, _)| *depth == ctx.scratch.depth);
    let callers = own_calls.map(|&(_, call)| call).collect();
    Provenance { span, callers, formula: ctx.output.tracer.amount.take() }.into()
}

/// Unlike other events, it counts as no work.
#[inline]
pub(super) fn trace(ctx: &mut SimContext, trace: impl FnOnce(&mut SimContext) -> Trace) {
    if ctx.output.trace {
        let event = Event::Trace(trace(ctx));
        ctx.output.push_event(ctx.room.now, event);
    }
}

fn formula(ctx: &mut SimContext, property: &Property<Num>, eval: &EvalContext) -> Formula {
    ctx.scoped(eval, |ctx, eval| explain(ctx, &property.value, property.span, eval))
}

pub fn explain_stat(ctx: &mut SimContext, actor: ActorId, id: StatId) -> Option<StatExplanation> {
    let (who, catalog) = (ctx.present(actor)?, ctx.catalog());
    let stat = catalog.stats.get(id)?;
    let mut modifiers = Vec::new();
    for (effect, serial, source) in Vec::from_iter(ctx.effects(who).iter().map(|it| (it.effect, it.serial, it.source)))
    {
        for Modifier { operation, value, .. } in catalog.effects[effect].modifiers.iter().filter(|it| it.stat == id) {
            let formula = formula(ctx, value, &EvalContext::of_effect(who, effect, serial));
            modifiers.push(HeldModifier { effect, source, operation: *operation, formula });
        }
    }
    let [formula, min, max] = [&stat.formula, &stat.min, &stat.max]
        .map(|property| property.as_ref().map(|property| formula(ctx, property, &EvalContext::of(who))));
    let state = &ctx.stats(who).each[id.index()];
    Some(StatExplanation { value: state.value, base: state.base, stored: state.stored, formula, modifiers, min, max })
}

pub fn explain_pool(ctx: &mut SimContext, actor: ActorId, id: PoolId) -> Option<PoolExplanation> {
    let who = ctx.present(actor).filter(|&who| ctx.pools(who).get(id).is_some())?;
    let (pool, eval) = (&ctx.catalog().pools[id], EvalContext::of(who));
    let (max, regen) = (formula(ctx, &pool.max, &eval), pool.regen.as_ref().map(|regen| formula(ctx, regen, &eval)));
    Some(PoolExplanation { value: ctx.pool(who, id), max, regen })
}
