//! Works out from its statements which ground an ability acts on, for clients to show and bots to leave.

use ledger_lang::catalog::*;
use ledger_lang::{Catalog, walk};
use ledger_sim::to_micros;
use ledger_wire::{AreaInfo, AreaShape};

use crate::hints::is_unseen;

pub(crate) fn of_ability(catalog: &Catalog, ability: &Ability) -> Vec<AreaInfo> {
    let mut areas = Vec::from_iter(ability.sweep.as_ref().and_then(of_sweep));
    let mut add = |block: &Block, place: &dyn Fn(&Point) -> Option<bool>| {
        walk(block, &mut |statement| {
            let is_secret =
                |inner: &Statement| matches!(&inner.action, Action::To(_, action) if is_unseen(catalog, action));
            let selector = match &statement.action {
                Action::For(_, selector, body) if !body.iter().all(is_secret) => selector,
                Action::To(Who::Selected(selector), _) if !is_secret(statement) => selector,
                _ => return,
            };
            areas.extend(of_selector(selector, place).filter(|area| !areas.contains(area)));
        });
    };
    let is_aim = |centre: &Point| matches!(centre, Point::Target | Point::Of(Ent::Target));
    let is_caster = |centre: &Point| matches!(centre, Point::Of(Ent::Holder));
    for block in ability.beats.iter().map(|beat| &beat.body).chain([&ability.body]).chain(&ability.on_finish) {
        add(block, &|centre| (is_aim(centre) || is_caster(centre)).then_some(is_aim(centre)));
    }
    // A missile that cannot miss lands at the aim.
    for block in ability.on_hit.iter().filter(|_| ability.flies.is_some() && ability.sweep.is_none()) {
        add(block, &|centre| is_aim(centre).then_some(true));
    }
    areas
}

pub(crate) fn constant(number: &Num) -> Option<i64> {
    if let Num::Const(value) = *number { Some(to_micros(value)) } else { None }
}

pub(crate) fn of_sweep(Sweep { range, hits }: &Sweep) -> Option<AreaInfo> {
    let (length, breadth) = (constant(&range.value)?, constant(&hits.value.width)?);
    Some(AreaInfo {
        shape: AreaShape::Missile,
        length,
        breadth,
        at_aim: false,
        hostile: hits.value.relation != Relation::Allies,
        needs_sight: true,
    })
}

/// `place` tells whether a point is the aim or the caster, or gives `None` if a client could not know where it is.
fn of_selector(selector: &Selector, place: &dyn Fn(&Point) -> Option<bool>) -> Option<AreaInfo> {
    let (shape, length, breadth, at_aim) =
        match selector.area.as_ref().filter(|_| matches!(selector.pick, Pick::All))? {
            Area::Circle { radius, centre } => (AreaShape::Circle, radius, 0, place(centre)?),
            Area::Cone { length, degrees, of: Ent::Holder } => {
                (AreaShape::Cone, length, constant(degrees)?, place(&Point::Of(Ent::Holder))?)
            }
            Area::Line { length, width, of: Ent::Holder } => {
                (AreaShape::Line, length, constant(width)?, place(&Point::Of(Ent::Holder))?)
            }
            Area::Cone { .. } | Area::Line { .. } => return None,
        };
    let friends = if matches!(selector.viewer, Ent::Holder) { Relation::Allies } else { Relation::Enemies };
    let needs_sight =
        selector.filter.as_ref().is_some_and(|filter| requires_sight(filter, &|from| place(from) == Some(at_aim)));
    Some(AreaInfo {
        shape,
        length: constant(length)?,
        breadth,
        at_aim,
        hostile: selector.relation != friends,
        needs_sight,
    })
}

fn requires_sight(filter: &Cond, is_centre: &dyn Fn(&Point) -> bool) -> bool {
    match filter {
        Cond::And(first, second) => requires_sight(first, is_centre) || requires_sight(second, is_centre),
        Cond::Timed(inner) => requires_sight(inner, is_centre),
        Cond::Sees(ends) => ends.iter().any(is_centre) && ends.iter().any(|end| matches!(end, Point::Of(Ent::It))),
        _ => false,
    }
}
