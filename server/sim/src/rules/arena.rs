//! The open arena: a joiner picks an archetype and a side, and the dead respawn.

use ledger_lang::catalog::ArchetypeId;
use smallvec::SmallVec;

use super::bounds::Attribution;

use super::space::around;
use super::spawn::Blueprint;
use super::{Handle, SimContext};
use crate::input::{Denial, Join};
use crate::state::Seat;
use crate::timer_queue::TimerKind;
use crate::units::*;

/// Players start on a ring this small, so that most ranges reach across it.
const RING_RADIUS: f64 = 2.0;
/// The golden angle, which spreads any number of them round it.
const RING_STEP_DEGREES: f64 = 137.507_764;

impl SimContext<'_> {
    pub(super) fn join_arena(&mut self, join: &Join) -> Result<SeatId, Denial> {
        let (catalog, limits) = (self.catalog(), self.room.setup.limits);
        let archetype = self.arena_archetype(join).ok_or(Denial::NoSuchArchetype)?;
        let seats = &self.room.seats;
        let at = seats.iter().position(|seat| seat.player.is_none()).unwrap_or(seats.len());
        // A join spawns an actor, and perhaps an entity for its side.
        if at >= limits.arena_seats as usize || self.index.present.len() + 2 > limits.entities as usize {
            return Err(Denial::Full);
        }
        let side = join.side.unwrap_or_else(|| u32::from(self.players_on(1) < self.players_on(0)));
        let (id, mut seat) = (SeatId(at as u32), Seat::empty(None, archetype, (0, 0)));
        seat.side = side;
        match self.room.seats.get_mut(at) {
            Some(vacant) => *vacant = Seat { tenure: vacant.tenure, ..seat },
            None => self.room.seats.push(seat),
        }
        self.seat_player(id, join);
        let links: SmallVec<_> = catalog.allegiance.map(|link| (link, self.side_entity(side))).into_iter().collect();
        let centre =
            catalog.arena.map_or([0.0; 2], |arena| [0, 1].map(|axis| arena.min[axis].midpoint(arena.max[axis])));
        let at = to_fixed(around([centre[0], centre[1], 0.0], RING_RADIUS, RING_STEP_DEGREES * f64::from(id.0)));
        let made = self.make_in_seat(id, Blueprint { links, at, ..Blueprint::default() });
        self.report_fault(made, catalog.archetypes[archetype].span);
        Ok(id)
    }

    fn arena_archetype(&self, join: &Join) -> Option<ArchetypeId> {
        let archetypes = &self.catalog().archetypes;
        match join.character.as_ref().map(|character| character.archetype).or(join.archetype) {
            Some(wanted) => archetypes.get(wanted).map(|_| wanted),
            None => {
                let idle = |(_, archetype): &(_, &ledger_lang::catalog::Archetype)| {
                    (archetype.grants.is_empty() && archetype.cards.is_empty(), archetype.pools.is_empty())
                };
                archetypes.iter().min_by_key(idle).map(|(id, _)| id)
            }
        }
    }

    fn players_on(&self, side: u32) -> usize {
        self.room.seats.iter().filter(|seat| seat.player.is_some() && seat.side == side).count()
    }

    fn side_entity(&mut self, side: u32) -> Option<ActorId> {
        self.room.sides.iter().find(|known| known.0 == side).map(|known| known.1).or_else(|| {
            let id = self.make(Blueprint::default()).ok()?.id();
            self.room.sides.push((side, id));
            Some(id)
        })
    }

    pub(super) fn leave_arena(&mut self, id: SeatId) {
        self.clear_seat(id);
        let side = self.room.seats[id.0 as usize].side;
        if let Some(at) =
            self.room.sides.iter().position(|known| known.0 == side).filter(|_| self.players_on(side) == 0)
        {
            let (_, entity) = self.room.sides.remove(at);
            self.present(entity).into_iter().for_each(|who| self.despawn(who));
        }
    }

    pub(super) fn schedule_respawn(&mut self, who: Handle) {
        if self.room.is_arena() && self.seat_of(who).is_some() {
            let tick = self.now().saturating_add(self.catalog().respawn_after.max(1));
            self.actor_mut(who).respawn_at = Some(tick);
            self.wake(TimerKind::Lifetime, who, tick);
        }
    }

    /// Revives an actor, and fills every `full` pool.
    pub(super) fn respawn(&mut self, who: Handle) {
        let (damage, attribution) = (self.catalog().damage, Attribution::on(None));
        self.actor_mut(who).respawn_at = None;
        self.revive(who, Micros::MAX, &attribution);
        if self.is_alive(who) {
            let crossings = self.scratch.crossings.len();
            self.fill_pools(who, |pool| Some(pool) != damage);
            self.raise_crossings(crossings, &attribution);
        }
    }
}
