//! Lays a client's updates out for C.

use ledger_client::wire::*;

use crate::arena::{Arena, aim, entity};
use crate::types::{LedgerEventKind as Kind, *};

/// Returns `None` for an update that the frame's other fields tell of.
pub(crate) fn lay_out(arena: &Arena, view: View, update: &Update) -> Option<LedgerEvent> {
    Some(match *update {
        Update::Event { ref event, .. } => happening(arena, view, event)?,
        Update::Predicted { number, ref event } => {
            LedgerEvent { origin: LedgerOrigin::Predicted, number, ..happening(arena, view, event)? }
        }
        Update::Confirmed { number, ref event, .. } => {
            LedgerEvent { origin: LedgerOrigin::Confirmed, number, ..happening(arena, view, event)? }
        }
        Update::TakenBack { number, ability } => {
            LedgerEvent { number, ability: ability.0 as i32, ..blank(Kind::TakenBack) }
        }
        Update::Verdict { number, verdict } => answer(arena, view, number, verdict),
        Update::Snapshot => blank(Kind::Snapshot),
        _ => return None,
    })
}

fn blank(kind: Kind) -> LedgerEvent {
    // SAFETY: each field is a number, a flag, a pointer or an enum whose first variant is 0.
    LedgerEvent { kind, ability: -1, effect: -1, ..unsafe { std::mem::zeroed() } }
}

fn answer(arena: &Arena, view: View, number: u64, verdict: Verdict) -> LedgerEvent {
    let event = match verdict {
        Verdict::Done => blank(Kind::Done),
        Verdict::Queued => blank(Kind::Queued),
        Verdict::Refused(why) => {
            let text = arena.text(&view.summary().explain(why));
            LedgerEvent { code: why.reason.code(), text, ..blank(Kind::Refused) }
        }
        _ => blank(Kind::Forgotten),
    };
    LedgerEvent { number, ..event }
}

fn happening(arena: &Arena, view: View, event: &Event) -> Option<LedgerEvent> {
    let of = |kind, who: EntityId, other, cause| {
        let (ability, effect) = match cause {
            Cause::Ability(ability) => (ability.0 as i32, -1),
            Cause::Effect(effect) => (-1, effect.0 as i32),
            _ => (-1, -1),
        };
        LedgerEvent { entity: who.0, other: entity(other), ability, effect, ..blank(kind) }
    };
    let cast = |kind, caster, ability| of(kind, caster, None, Cause::Ability(ability));
    Some(match *event {
        Event::Hit(ref hit @ Hit { triggered, hidden, .. }) => {
            let [raw, amount, absorbed, landed] = [hit.raw, hit.amount, hit.absorbed, hit.landed].map(from_micros);
            let (kind, (tags, tag_count)) = (if hit.heal { Kind::Heal } else { Kind::Damage }, arena.tags(&hit.tags));
            let event = of(kind, hit.target, hit.source, hit.cause);
            LedgerEvent { raw, amount, absorbed, landed, tags, tag_count, triggered, hidden, ..event }
        }
        Event::Applied { effect, holder, source, stacks, fresh } => {
            LedgerEvent { stacks, again: !fresh, ..of(Kind::Applied, holder, source, Cause::Effect(effect)) }
        }
        Event::Removed { effect, holder, why, by } => {
            LedgerEvent { code: why.code(), ..of(Kind::Removed, holder, by, Cause::Effect(effect)) }
        }
        Event::Started { ability, caster, aim: at } => {
            LedgerEvent { aim: aim(at), ..cast(Kind::Started, caster, ability) }
        }
        Event::Finished { ability, caster, aim: at } => {
            LedgerEvent { aim: aim(at), ..cast(Kind::Finished, caster, ability) }
        }
        Event::Pushed { ability, caster, by } => {
            LedgerEvent { amount: view.summary().seconds(by), ..cast(Kind::Pushed, caster, ability) }
        }
        Event::Stopped { ability, caster, reason, by, ref message } => {
            let text = arena.text(&message.clone().unwrap_or_else(|| reason.to_string()));
            LedgerEvent { code: reason.code(), text, other: entity(by), ..cast(Kind::Stopped, caster, ability) }
        }
        Event::Died { entity, by, cause } => of(Kind::Died, entity, by, cause),
        Event::Revived { entity, by } => of(Kind::Revived, entity, by, Cause::Unknown),
        Event::Made { entity, .. } => of(Kind::Made, entity, None, Cause::Unknown),
        Event::Despawned { entity } => of(Kind::Despawned, entity, None, Cause::Unknown),
        Event::Cue { cue, entity: who, at } => {
            let aim = aim(at.map_or(Aim::Nothing, Aim::Point));
            LedgerEvent { entity: entity(who), code: cue.0, aim, ..blank(Kind::Cue) }
        }
        Event::Fate { number: number @ 1.., ability, result, .. } => {
            let verdict = result.map_or_else(Verdict::Refused, |()| Verdict::Done);
            LedgerEvent { ability: ability.0 as i32, ..answer(arena, view, number, verdict) }
        }
        Event::Standing(standing) => LedgerEvent { code: standing.code(), ..blank(Kind::Standing) },
        _ => return None,
    })
}
