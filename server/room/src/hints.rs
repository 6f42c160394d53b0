//! Works out from its statements what an ability or an effect may do, for clients that do not know the game.

use ledger_lang::Catalog;
use ledger_lang::catalog::*;
use ledger_wire::{self as wire, Hints};

pub(crate) fn of_effect(catalog: &Catalog, effect: &Effect) -> Hints {
    let beats = effect.beats.iter().map(|beat| &beat.body);
    of_blocks(catalog, beats.chain(&effect.on_apply).chain(&effect.on_expire))
}

/// An ability also counts the damage and healing of the public effects that it applies.
pub(crate) fn of_ability(catalog: &Catalog, ability: &Ability) -> Hints {
    let beats = ability.beats.iter().map(|beat| &beat.body);
    let sections = ability.on_start.iter().chain(&ability.on_finish).chain(&ability.on_hit);
    let mut hints = of_blocks(catalog, beats.chain(sections).chain([&ability.body]));
    for applied in &hints.applies {
        let more = of_effect(catalog, &catalog.effects[EffectId(applied.0)]);
        hints.damages |= more.damages;
        hints.heals |= more.heals;
    }
    hints
}

fn of_blocks<'a>(catalog: &Catalog, blocks: impl Iterator<Item = &'a Block>) -> Hints {
    let mut hints = Hints::default();
    let mut pending: Vec<&Block> = blocks.collect();
    while let Some(block) = pending.pop() {
        for statement in block {
            match &statement.action {
                Action::If(_, then, otherwise) => pending.extend([then, otherwise]),
                Action::Repeat(_, body) | Action::Call(body) => pending.push(body),
                Action::For(_, selector, body) => {
                    hints.area |= matches!(selector.pick, Pick::All);
                    pending.push(body);
                }
                Action::Spawn(..) => hints.summons = true,
                Action::To(who, action) => {
                    hints.area |= matches!(who, Who::Selected(selector) if matches!(selector.pick, Pick::All));
                    add_hint(catalog, action, &mut hints);
                }
                Action::Let(..)
                | Action::Return
                | Action::RemoveSelf
                | Action::Finish
                | Action::Fail(_)
                | Action::Adjust(_)
                | Action::Act(_)
                | Action::Plan(_)
                | Action::Cue(..) => {}
            }
        }
    }
    sort_and_dedup(&mut hints.applies);
    sort_and_dedup(&mut hints.removes);
    sort_and_dedup(&mut hints.removes_tagged);
    hints
}

fn add_hint(catalog: &Catalog, action: &Deed, hints: &mut Hints) {
    let public = |id: EffectId| (catalog.effects[id].seen_by == SeenBy::All).then_some(wire::EffectId(id.0));
    match *action {
        Deed::Hit { heal: true, .. } => hints.heals = true,
        Deed::Hit { heal: false, .. } => hints.damages = true,
        Deed::Stop => hints.interrupts = true,
        Deed::Revive(_) => hints.revives = true,
        Deed::Apply(effect, _) => hints.applies.extend(public(effect)),
        Deed::Remove { what: What::Effect(effect), .. } => hints.removes.extend(public(effect)),
        Deed::Remove { what: What::Tagged(tag), .. } => hints.removes_tagged.push(wire::TagId(tag.0)),
        Deed::Gain(..)
        | Deed::Set(..)
        | Deed::Reset(_)
        | Deed::Draw(_)
        | Deed::Card(..)
        | Deed::MoveCards { .. }
        | Deed::Shuffle(_)
        | Deed::UnplanAll
        | Deed::Ask { .. }
        | Deed::Walk(_)
        | Deed::Halt
        | Deed::Face(_)
        | Deed::Move(_)
        | Deed::Push { .. }
        | Deed::Despawn
        | Deed::Clear(_) => {}
    }
}

fn sort_and_dedup<T: Ord>(ids: &mut Vec<T>) {
    ids.sort_unstable();
    ids.dedup();
}
