//! The facts about one seat.

use std::collections::BTreeSet;

use ledger_sim::{SeatId, Sim};
use ledger_wire as wire;
use ledger_wire::fact::{Layout, SeatKind};

use super::list::FactList;
use crate::convert::entity;
use crate::presence::Presence;
use crate::visibility::{self, Topic};

pub(super) fn read(
    sim: &Sim,
    kind: SeatKind,
    id: SeatId,
    presences: &[Presence],
    stand_ins: &BTreeSet<SeatId>,
    facts: &mut FactList,
) {
    let Some(seat) = sim.seats().get(id.0 as usize) else { return };
    match kind {
        SeatKind::Seat => {
            let fact = wire::Seat {
                id: wire::SeatId(id.0),
                role: seat.role.map(|role| wire::RoleId(role.0)),
                archetype: wire::ArchetypeId(seat.archetype.0),
                side: seat.side,
                entity: seat.actor.map(entity),
            };
            facts.put(sim, Topic::Seat, 0, || fact.to_fields());
        }
        SeatKind::Player => {
            let Some(name) = &seat.player else { return };
            let connected = matches!(presences.get(id.0 as usize), Some(Presence::Connected(_)));
            let stand_in = connected && stand_ins.contains(&id);
            facts.put(sim, Topic::Player, 0, || wire::Player::fields(name, connected, stand_in));
        }
        SeatKind::Meter => {
            let has_amounts = visibility::is_public(sim, Topic::MeterAmounts);
            let shown = |amount| if has_amounts { amount } else { 0 };
            // A meter that rose would tell where an unseen enemy is, or what one is doing.
            let withheld = if sim.fight().is_some_and(|fight| fight.is_over()) { 0 } else { seat.unseen_damage };
            facts.owner = seat.actor;
            let fact = wire::Meter {
                damage: shown(seat.meter.damage - withheld),
                healing: shown(seat.meter.healing),
                taken: shown(seat.meter.taken),
                deaths: seat.meter.deaths,
            };
            facts.put(sim, Topic::Meter, 0, || fact.to_fields());
        }
    }
}
