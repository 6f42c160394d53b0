//! Works out from its statements what an ability or an effect may do, for clients that do not know the game.

use ledger_lang::catalog::*;
use ledger_lang::{Catalog, walk};
use ledger_wire::{self as wire, Hints};

use crate::secret_modifiers::place_seen_by;

pub(crate) fn of_effect(catalog: &Catalog, effect: &Effect) -> Hints {
    let beats = effect.beats.iter().map(|beat| &beat.body);
    of_blocks(catalog, beats.chain(&effect.on_apply).chain(&effect.on_expire))
}

/// An ability also counts the damage and healing of the public effects that it applies.
pub(crate) fn of_ability(catalog: &Catalog, ability: &Ability) -> Hints {
    let mut hints = of_blocks(catalog, ability.main_blocks());
    for applied in &hints.applies {
        let more = of_effect(catalog, &catalog.effects[EffectId(applied.0)]);
        hints.damages |= more.damages;
        hints.heals |= more.heals;
    }
    hints
}

fn of_blocks<'a>(catalog: &Catalog, blocks: impl Iterator<Item = &'a Block>) -> Hints {
    let mut hints = Hints::default();
    for block in blocks {
        walk(block, &mut |statement| match &statement.action {
            Action::For(_, selector, body) => {
                let is_secret =
                    |inner: &Statement| matches!(&inner.action, Action::To(_, action) if is_unseen(catalog, action));
                hints.area |= matches!(selector.pick, Pick::All) && !body.iter().all(is_secret);
            }
            Action::To(_, action) if is_unseen(catalog, action) => {}
            Action::Spawn(..) => hints.summons = true,
            Action::To(who, action) => {
                hints.area |= matches!(who, Who::Selected(selector) if matches!(selector.pick, Pick::All));
                add_hint(catalog, action, &mut hints);
            }
            Action::If(..)
            | Action::ForKeys(..)
            | Action::Repeat(..)
            | Action::Call(_)
            | Action::Let(..)
            | Action::Return
            | Action::RemoveSelf
            | Action::Finish
            | Action::Fail(_)
            | Action::Adjust(_)
            | Action::Act(_)
            | Action::Plan(_)
            | Action::Launch(_)
            | Action::Door { .. }
            | Action::Cue(..) => {}
        });
    }
    sort_and_dedup(&mut hints.applies);
    sort_and_dedup(&mut hints.removes);
    sort_and_dedup(&mut hints.removes_tagged);
    hints
}

/// Whether an action changes only what is seen by none.
pub(crate) fn is_unseen(catalog: &Catalog, action: &TargetedAction) -> bool {
    let seen_by = match action {
        TargetedAction::Apply { effect: Ref::Fixed(effect), .. }
        | TargetedAction::Remove { what: What::Effect(Ref::Fixed(effect)), .. } => catalog.effects[*effect].seen_by,
        TargetedAction::Gain(place, _) | TargetedAction::Set(place, _) => place_seen_by(catalog, place),
        TargetedAction::Card(_, pile) | TargetedAction::Shuffle(pile) => catalog.piles[*pile].seen_by,
        TargetedAction::Clear(table) => catalog.tables[*table].seen_by,
        _ => SeenBy::All,
    };
    seen_by == SeenBy::None
}

fn add_hint(catalog: &Catalog, action: &TargetedAction, hints: &mut Hints) {
    let public = |effect: &Ref<EffectId>| {
        effect.fixed().filter(|&id| catalog.effects[id].seen_by == SeenBy::All).map(|id| wire::EffectId(id.0))
    };
    match action {
        TargetedAction::Hit { heal: true, .. } => hints.heals = true,
        TargetedAction::Hit { heal: false, .. } => hints.damages = true,
        TargetedAction::Stop => hints.interrupts = true,
        TargetedAction::Revive(_) => hints.revives = true,
        TargetedAction::Apply { effect, .. } => hints.applies.extend(public(effect)),
        TargetedAction::Remove { what: What::Effect(effect), .. } => hints.removes.extend(public(effect)),
        TargetedAction::Remove { what: What::Tagged(tag), .. } => {
            hints.removes_tagged.extend(tag.fixed().map(|tag| wire::TagId(tag.0)))
        }
        TargetedAction::Gain(..)
        | TargetedAction::Set(..)
        | TargetedAction::Award(..)
        | TargetedAction::Reset(_)
        | TargetedAction::Draw(_)
        | TargetedAction::Card(..)
        | TargetedAction::MoveCards { .. }
        | TargetedAction::Shuffle(_)
        | TargetedAction::UnplanAll
        | TargetedAction::Ask { .. }
        | TargetedAction::Walk(_)
        | TargetedAction::Halt
        | TargetedAction::Face(_)
        | TargetedAction::Move(_)
        | TargetedAction::Push { .. }
        | TargetedAction::Dash(_)
        | TargetedAction::Despawn
        | TargetedAction::Clear(_) => {}
    }
}

fn sort_and_dedup<T: Ord>(ids: &mut Vec<T>) {
    ids.sort_unstable();
    ids.dedup();
}
