//! The facts about the room as a whole.

use ledger_sim::{Micros, Sim};
use ledger_wire as wire;
use ledger_wire::fact::{Layout, RoomKind};

use super::list::FactList;
use crate::convert::{aim, entity, standing};
use crate::visibility::{MISSILE_ORIGIN, Topic};

pub(super) fn read(sim: &Sim, kind: RoomKind, pace: Micros, facts: &mut FactList) {
    match kind {
        RoomKind::Room => {
            let fight = sim.fight().map(|fight| wire::Fight {
                attempt: fight.attempt,
                standing: standing(fight.standing),
                since: fight.since,
                started: fight.started,
                winner: fight.winner,
                looting_until: fight.looting_until,
            });
            facts.put(sim, Topic::Room, 0, || wire::RoomState { pace, fight }.to_fields());
        }
        RoomKind::Named => {
            let Some(fight) = sim.fight() else { return };
            let focus = &sim.catalog().encounters[fight.encounter].focus;
            for (line, actor) in (0..).zip(&fight.named).filter_map(|(line, actor)| Some((line, (*actor)?))) {
                let rank = focus.iter().position(|&named| named == line).map(|rank| rank as u32);
                let fact = wire::Named { entity: entity(actor), focus: rank };
                facts.put(sim, Topic::Named, line.into(), || fact.to_fields());
            }
        }
        RoomKind::Door => {
            let doors = 0..sim.map().map_or(0, |map| map.doors.len());
            for door in doors.filter(|&door| !sim.closed_doors().contains(door)) {
                facts.put(sim, Topic::Room, door as u64, || 1.to_fields());
            }
        }
        RoomKind::Missile => {
            for missile in sim.missiles() {
                let fact = wire::Missile {
                    ability: wire::AbilityId(missile.cast.ability.0),
                    caster: entity(missile.caster),
                    aim: aim(missile.cast.target),
                    from: missile.from,
                    launched: missile.launched,
                    lands: missile.lands,
                };
                let (mut fields, ends) = (fact.to_fields(), [missile.cast.target.actor(), missile.origin]);
                let [target, origin] = ends.map(|end| end.filter(|_| sim.catalog().hides).map_or(0, |end| end.0));
                fields[MISSILE_ORIGIN] = origin as i64;
                facts.put(sim, Topic::Missile, fact.caster.0, || fields);
                facts.set_last_series((target ^ origin << 16) as u32);
            }
        }
    }
}
