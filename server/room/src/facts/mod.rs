//! Reads the simulation as facts, each with its audience. Nothing here remembers what was sent.

mod actor;
mod figures;
mod group;
mod list;
mod room;
mod seat;

use std::collections::BTreeSet;

pub(crate) use group::Group;
use ledger_lang::catalog::AbilityId;
use ledger_sim::{Micros, SeatId, Sim};
use ledger_wire::fact::ActorKind;
pub(crate) use list::{Fact, FactList};

use crate::presence::Presence;

/// Everything that facts are read from: the simulation, and what only the room knows.
#[derive(Clone, Copy)]
pub(crate) struct WorldView<'a> {
    pub sim: &'a Sim,
    pub pace: Micros,
    pub presences: &'a [Presence],
    pub stand_ins: &'a BTreeSet<SeatId>,
}

/// Holds the group that was read last. It is reused, so that reading does not allocate.
#[derive(Debug, Default)]
pub(crate) struct FactBuffer {
    pub facts: FactList,
    abilities: Vec<AbilityId>,
}

impl WorldView<'_> {
    /// Replaces the buffer's facts with a group's, sorted.
    pub fn read(&self, group: Group, buffer: &mut FactBuffer) {
        let FactBuffer { facts, abilities } = buffer;
        facts.clear();
        match group {
            Group::Room(kind) => room::read(self.sim, kind, self.pace, facts),
            Group::Seat(kind, seat) => seat::read(self.sim, kind, seat, self.presences, self.stand_ins, facts),
            Group::Actor(kind, actor) => {
                if let Some(actor) = self.sim.actor(actor) {
                    actor::read(self.sim, kind, &actor, facts, abilities);
                }
            }
        }
        facts.assign_slots();
    }

    /// Reads every group in turn, and looks each actor up only once.
    pub fn read_all(&self, buffer: &mut FactBuffer, mut visit: impl FnMut(Group, &FactList)) {
        for group in Group::of_room_and_seats(self.sim) {
            self.read(group, buffer);
            visit(group, &buffer.facts);
        }
        let FactBuffer { facts, abilities } = buffer;
        for actor in self.sim.actors() {
            for &kind in ActorKind::ALL {
                facts.clear();
                actor::read(self.sim, kind, &actor, facts, abilities);
                facts.assign_slots();
                visit(Group::Actor(kind, actor.id()), facts);
            }
        }
    }
}
