//! Keeps each aura's effect on exactly those whom its selector picks.

use ledger_lang::catalog::{EffectId, Stacking};

use super::applying::Application;
use super::{Access, Handle, SimContext, flags};
use crate::limits::MAX_CAUSE_WORK;
use crate::output::{FaultKind, Part, Removal};
use crate::timer_queue::TimerKind;
use crate::units::*;

/// Names an instance: its holder, its effect, and its source if each source has an instance of its own.
type Key = (Handle, EffectId, Option<ActorId>);

#[derive(Default)]
pub struct Buffers {
    /// Each has the holder of the aura that wants it.
    wanted: Vec<(Key, Handle)>,
    held: Vec<(Key, Serial)>,
}

pub fn update_auras(access: Access) {
    let ctx = &mut access.context();
    ctx.timer_queue.begin_for_room(TimerKind::Auras);
    if ctx.room.are_auras_settled && !ctx.scratch.dirty {
        return;
    }
    let mut buffers = std::mem::take(&mut ctx.scratch.auras);
    ctx.room.are_auras_settled = ctx.with_allowance(MAX_CAUSE_WORK, |ctx| {
        let Some(is_timed) = find_wanted(ctx, &mut buffers.wanted) else { return false };
        find_held(ctx, &mut buffers.held);
        reconcile(ctx, &buffers);
        !(is_timed || ctx.scratch.halted || (has_any_aura(ctx) && ctx.is_anyone_moving()))
    });
    ctx.scratch.auras = buffers;
    if !ctx.room.are_auras_settled {
        unsettle(ctx);
    }
}

/// Has the auras looked at again at the end of the next tick.
pub fn unsettle(ctx: &mut SimContext) {
    ctx.room.are_auras_settled = false;
    ctx.timer_queue.wake_room(TimerKind::Auras, 0);
}

fn has_any_aura(ctx: &SimContext) -> bool {
    ctx.index.present.iter().any(|member| ctx.effects(member.who).flags & flags::HAS_AURAS != 0)
}

fn key(ctx: &SimContext, holder: Handle, effect: EffectId, source: Option<ActorId>) -> Key {
    let declared = &ctx.catalog().effects[effect];
    (holder, effect, source.filter(|_| declared.per_source || matches!(declared.stacking, Stacking::Separate)))
}

/// Returns whether time alone may change the list, or `None` if it took too much work to finish.
fn find_wanted(ctx: &mut SimContext, wanted: &mut Vec<(Key, Handle)>) -> Option<bool> {
    let mut is_timed = false;
    wanted.clear();
    ctx.scratch.work += ctx.index.present.len() as u64;
    for at in 0..ctx.index.present.len() {
        let source = ctx.index.present[at].who;
        let has_auras = ctx.is_alive(source) && ctx.effects(source).flags & flags::HAS_AURAS != 0;
        for at in 0..if has_auras { ctx.effects(source).held.len() } else { 0 } {
            let instance = &ctx.effects(source).held[at];
            let auras = if instance.flags & flags::HAS_AURAS == 0 {
                continue;
            } else {
                &ctx.catalog().effects[instance.effect].auras
            };
            let eval = ctx.effect_context(source, instance.serial)?;
            for aura in auras {
                ctx.blame(aura.span);
                is_timed |= aura.value.is_timed;
                let picked = ctx.scoped(&eval, |ctx, eval| {
                    ctx.with_selection(&aura.value.selector, eval, |ctx, _, found| {
                        let key_of =
                            |at: usize| key(ctx, ctx.scratch.selected[at].1, aura.value.effect, Some(source.id()));
                        wanted.extend(found.map(|at| (key_of(at), source)));
                        Ok::<_, FaultKind>(())
                    })
                });
                ctx.report_fault(picked, aura.span);
                (!ctx.scratch.halted).then_some(())?;
            }
        }
    }
    wanted.sort_unstable();
    Some(is_timed)
}

fn find_held(ctx: &SimContext, held: &mut Vec<(Key, Serial)>) {
    held.clear();
    for who in ctx.index.present.iter().map(|member| member.who) {
        let instances = ctx.effects(who).flagged(flags::OF_AURA);
        held.extend(instances.map(|instance| (key(ctx, who, instance.effect, instance.source), instance.serial)));
    }
    held.sort_unstable();
}

/// Those who have left go first, so that an effect is never held for two reasons that exclude each other.
fn reconcile(ctx: &mut SimContext, Buffers { wanted, held }: &Buffers) {
    ctx.scratch.work += 4 * (wanted.len() + held.len()) as u64;
    for &(key @ (who, ..), serial) in held {
        let sources = wanted[wanted.partition_point(|it| it.0 < key)..].iter().take_while(|it| it.0 == key);
        let mut sources = sources.map(|it| Some(it.1.id())).peekable();
        let (first, Some(instance)) = (sources.peek().copied(), ctx.effects_mut(who).get_mut(serial)) else { continue };
        match first {
            // An instance that was applied in another way keeps its own source and time.
            _ if !instance.is_of_aura => {}
            Some(_) if sources.any(|source| source == instance.source) => {}
            Some(first) => {
                instance.source = first;
                ctx.mark_changed(who, Part::Effect(serial));
            }
            None => ctx.remove_instance(who, serial, Removal::Removed, None),
        }
    }
    for (key @ (who, effect, _), source) in wanted.chunk_by(|a, b| a.0 == b.0).map(|alike| alike[0]) {
        if !ctx.scratch.halted && held.binary_search_by_key(&key, |it| it.0).is_err() {
            let (credit, source) = (ctx.credit_for(Some(source), None), Some(source));
            let applied = ctx.apply(who, Application { source, credit, is_of_aura: true, ..Application::of(effect) });
            let checked = applied.and_then(|_| ctx.check_work());
            ctx.report_fault(checked, ctx.catalog().effects[effect].span);
        }
    }
}
