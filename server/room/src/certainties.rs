//! Works out what an ability always does when it goes off, so that its caster's client can show that at once.

use ledger_lang::catalog::*;
use ledger_lang::walk;
use ledger_sim::Micros;
use ledger_wire::DashInfo;

use crate::areas::constant;

/// Returns the caster's own dash, if nothing before it can skip it and only the aim decides where it goes.
pub(crate) fn dash(ability: &Ability) -> Option<DashInfo> {
    let dash = first_dash(&ability.body).filter(|_| !ability.on_start.iter().any(|block| may_end_cast(block)))?;
    let is_aim = |point: &Point| matches!(point, Point::Target | Point::Of(Ent::Target));
    let distance = match &dash.to {
        to if is_aim(to) => None,
        Point::Toward(from, to, by) if matches!(**from, Point::Of(Ent::Holder)) && is_aim(to) => Some(constant(by)?),
        Point::Ahead(Ent::Holder, by) => Some(constant(by)?),
        _ => return None,
    };
    let &Dash { follows, passes_obstacles, is_unstoppable: unstoppable, .. } = dash;
    let along_facing = matches!(dash.to, Point::Ahead(..));
    Some(DashInfo { speed: constant(&dash.speed)?, distance, along_facing, follows, passes_obstacles, unstoppable })
}

pub(crate) fn missile_speed(ability: &Ability) -> Option<Micros> {
    let has_known_way = ability.sweep.as_ref().is_none_or(|sweep| crate::areas::of_sweep(sweep).is_some());
    let is_certain = !ability.on_start.iter().chain([&ability.body]).any(|block| may_end_cast(block));
    constant(&ability.flies.as_ref()?.value).filter(|&speed| speed > 0 && has_known_way && is_certain)
}

pub(crate) fn may_fail(ability: &Ability) -> bool {
    ability.on_start.iter().chain([&ability.body]).any(|block| has(block, |action| matches!(action, Action::Fail(_))))
}

fn first_dash(block: &[Statement]) -> Option<&Dash> {
    for statement in block {
        let is_plain = statement.when.is_none() && statement.source.is_none();
        match &statement.action {
            Action::To(Who::One(Ent::Holder), TargetedAction::Dash(dash)) => return is_plain.then_some(dash),
            Action::Call(body) if is_plain && first_dash(body).is_some() => return first_dash(body),
            _ if has(std::slice::from_ref(statement), |it| ends_cast(it) || matches!(it, Action::Return)) => break,
            _ => {}
        }
    }
    None
}

fn may_end_cast(block: &[Statement]) -> bool {
    has(block, ends_cast)
}

fn ends_cast(action: &Action) -> bool {
    matches!(action, Action::Finish | Action::Fail(_))
}

fn has(block: &[Statement], is_wanted: impl Fn(&Action) -> bool) -> bool {
    let mut is_found = false;
    walk(block, &mut |statement| is_found |= is_wanted(&statement.action));
    is_found
}
