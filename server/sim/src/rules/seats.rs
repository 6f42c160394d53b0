//! Who sits where: joining, leaving, and the actors that stand in an encounter's seats.

use ledger_lang::catalog::ArchetypeId;
use ledger_lang::reason::Refusal;

use super::space::around;
use super::spawn::Blueprint;
use super::{EvalContext, Evaluated, Handle, SimContext};
use crate::input::{Denial, Join, Mode};
use crate::output::Change;
use crate::state::{Awards, Fight, Meter, Seat, size};
use crate::units::*;

impl SimContext<'_> {
    /// The seat that it stands in itself, and not as a summon.
    pub(super) fn seat_of(&self, who: Handle) -> Option<SeatId> {
        self.actor(who).owner.filter(|seat| self.room.seats[seat.0 as usize].actor == Some(who.id()))
    }

    pub(super) fn taken_seat(&mut self, id: SeatId) -> Result<&mut Seat, Denial> {
        self.room.seats.get_mut(id.0 as usize).filter(|seat| seat.player.is_some()).ok_or(Denial::NoSuchSeat)
    }

    /// The seats outlast a reset, with their players.
    pub fn list_seats(&mut self) {
        if let (Mode::Encounter(id), []) = (self.room.setup.mode, &self.room.seats[..]) {
            let encounter = &self.catalog().encounters[id];
            let lines = (0..).zip(&encounter.seats).filter(|(_, seats)| !self.room.setup.without.contains(&seats.role));
            let seats = lines.flat_map(|(line, seats)| {
                (0..seats.count).map(move |nth| Seat {
                    side: seats.side,
                    ..Seat::empty(Some(seats.role), seats.archetype, (line, nth))
                })
            });
            self.room.seats = seats.take(self.room.setup.limits.entities as usize).collect();
        }
    }

    pub(super) fn set_up_seats(&mut self) {
        self.list_seats();
        for at in 0..self.room.seats.len() {
            let seat = &mut self.room.seats[at];
            (seat.meter, seat.earlier, seat.unseen_damage) = (Meter::default(), Meter::default(), 0);
            self.refill(SeatId(at as u32), None);
            self.end_cause();
        }
    }

    fn has_brain(&self, archetype: ArchetypeId) -> bool {
        !self.catalog().archetypes[archetype].thinks.is_empty()
    }

    /// Gives an encounter's seat a new actor, if it has a player or a brain to run one. It stands at `spot`, if given.
    fn refill(&mut self, id: SeatId, spot: Option<FixedPoint>) {
        self.clear_seat(id);
        let seat = &self.room.seats[id.0 as usize];
        let Some(encounter) = self.encounter().filter(|_| seat.player.is_some() || self.has_brain(seat.archetype))
        else {
            return;
        };
        let (seats, nth) = (&encounter.seats[seat.origin.0 as usize], seat.origin.1);
        let made = self.scoped(&EvalContext::default(), |ctx, eval| ctx.placed_blueprint(&seats.spec.value, eval));
        let made = made.and_then(|blueprint| {
            let at = around(from_fixed(blueprint.at), seats.spread, 360.0 * f64::from(nth) / f64::from(seats.count));
            self.make_in_seat(id, Blueprint { at: spot.unwrap_or(to_fixed(at)), ..blueprint })
        });
        self.report_fault(made, seats.spec.span);
    }

    pub(super) fn make_in_seat(&mut self, id: SeatId, blueprint: Blueprint) -> Evaluated<Handle> {
        let seat = &self.room.seats[id.0 as usize];
        let archetype = Some(seat.character.as_ref().map_or(seat.archetype, |character| character.archetype));
        let (character, controlled) = (seat.character.clone(), seat.player.is_some());
        self.make_then(Blueprint { archetype, character, controlled, owner: Some(id), ..blueprint }, |ctx, who| {
            ctx.room.seats[id.0 as usize].actor = Some(who.id());
        })
    }

    /// Despawns its actor and that one's summons.
    pub(super) fn clear_seat(&mut self, id: SeatId) {
        self.record_change(Change::Seat(id));
        self.scratch.work += self.index.present.len() as u64 / 8;
        let owned = self.index.present.iter().map(|member| member.who).filter(|&who| self.actor(who).owner == Some(id));
        owned.collect::<Vec<_>>().into_iter().for_each(|who| self.despawn(who));
    }

    pub(super) fn join(&mut self, join: &Join) -> Result<SeatId, Denial> {
        join.character.as_ref().map_or(Ok(()), |character| self.check_character(character))?;
        if self.room.is_arena() {
            return self.join_arena(join);
        }
        let encounter = self.encounter().ok_or(Denial::NoSuchSeat)?;
        let seats = (0..).map(SeatId).zip(&self.room.seats).filter(|&(id, seat)| join.fits(id, seat, encounter));
        let (id, seat) = seats
            .min_by_key(|(_, seat)| (seat.player.is_some(), self.would_revive(seat, join)))
            .ok_or(Denial::NoSuchSeat)?;
        if seat.player.is_some() {
            return Err(Denial::Full);
        }
        if self.would_revive(seat, join) {
            return Err(Denial::SeatIsDead);
        }
        let standing_there = self.present(seat.actor);
        // A player must not be left in a seat with no actor.
        let is_crowded =
            standing_there.is_none() && self.index.present.len() >= self.room.setup.limits.entities as usize;
        if is_crowded || self.reserve(size::PLAYER).is_err() {
            return Err(Denial::Full);
        }
        match standing_there {
            Some(who) if !self.needs_own_actor(who, join) => {
                self.seat_player(id, join);
                self.actor_mut(who).awards = Awards::default();
                self.set_controlled(who, true);
            }
            _ => {
                let taken_over = standing_there
                    .filter(|_| self.is_in_progress())
                    .map(|who| (self.spot(who), self.health_share(who)));
                // The old actor goes first, so that nothing of it becomes the newcomer's.
                self.clear_seat(id);
                self.seat_player(id, join);
                self.refill(id, taken_over.map(|(spot, _)| spot));
                self.limit_health(id, taken_over.map_or(1.0, |(_, share)| share));
            }
        }
        Ok(id)
    }

    fn is_in_progress(&self) -> bool {
        self.room.fight.as_ref().is_some_and(Fight::is_in_progress)
    }

    /// Whether a joiner brings a character, or would gain what is not theirs with this actor.
    fn needs_own_actor(&self, actor: Handle, join: &Join) -> bool {
        join.character.is_some() || self.actor(actor).is_character || !self.catalog().saves.is_empty()
    }

    fn would_revive(&self, seat: &Seat, join: &Join) -> bool {
        self.is_in_progress()
            && self.present(seat.actor).is_some_and(|who| !self.is_alive(who) && self.needs_own_actor(who, join))
    }

    /// How full the damage pool is, from 0 to 1.
    fn health_share(&self, who: Handle) -> f64 {
        let state = self.catalog().damage.and_then(|pool| self.pools(who).get(pool)).filter(|state| state.max > 0);
        state.map_or(1.0, |state| self.pool(who, state.pool) as f64 / state.max as f64)
    }

    /// Joining a fight heals no seat, or leaving and joining again would be a way to heal.
    fn limit_health(&mut self, id: SeatId, share: f64) {
        let Some((who, pool)) = self.present(self.room.seats[id.0 as usize].actor).zip(self.catalog().damage) else {
            return;
        };
        if let Some(state) = self.pools(who).get(pool).filter(|_| self.health_share(who) > share) {
            let crossings = self.scratch.crossings.len();
            self.set_pool_quietly(who, pool, ((state.max as f64 * share).round() as Micros).max(1));
            self.scratch.crossings.truncate(crossings);
        }
    }

    pub(super) fn seat_player(&mut self, id: SeatId, join: &Join) {
        let seat = &mut self.room.seats[id.0 as usize];
        seat.begin_tenure(self.room.now);
        (seat.player, seat.character, seat.last_number) = (Some(join.player.clone()), join.character.clone(), 0);
        seat.verdicts.clear();
        self.record_change(Change::Seat(id));
    }

    pub(super) fn leave(&mut self, id: SeatId) -> Result<(), Denial> {
        self.taken_seat(id)?;
        self.report_departure(id);
        let player = self.taken_seat(id)?.player.take().unwrap_or_default();
        self.record_departure(id, player);
        let seat = &mut self.room.seats[id.0 as usize];
        if self.room.fight.is_some() {
            seat.begin_tenure(self.room.now);
        }
        let (brought_character, archetype, actor) = (seat.character.take().is_some(), seat.archetype, seat.actor);
        self.record_change(Change::Seat(id));
        if self.room.is_arena() {
            self.leave_arena(id);
        } else if !self.is_in_progress() && (brought_character || !self.has_brain(archetype)) {
            self.refill(id, None);
        } else if let Some(who) = self.present(actor) {
            self.drop_queued(who, Refusal::Replaced);
            // The next player's numbers start again, and must not be told the fate of these.
            self.timeline_mut(who).0.iter_mut().for_each(|entry| entry.number = 0);
            self.walk(who, None);
            self.set_controlled(who, false);
        }
        Ok(())
    }
}
