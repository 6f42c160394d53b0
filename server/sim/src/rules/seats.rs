//! Who sits where: joining, leaving, and the actors that stand in an encounter's seats.

use ledger_lang::catalog::ArchetypeId;
use ledger_lang::reason::{Refusal, Standing};

use super::space::around;
use super::spawn::Blueprint;
use super::{EvalContext, Evaluated, Handle, SimContext};
use crate::input::{Character, Denial, Join};
use crate::limits::MAX_MAGNITUDE;
use crate::output::Change;
use crate::state::{Meter, Seat, size};
use crate::units::*;

/// The most bases, effects or grants that a character may bring, of each.
const MAX_CHARACTER_ITEMS: usize = 256;

impl SimContext<'_> {
    /// The seat that it stands in itself, and not as a summon.
    pub(super) fn seat_of(&self, who: Handle) -> Option<SeatId> {
        self.actor(who).owner.filter(|seat| self.room.seats[seat.0 as usize].actor == Some(who.id()))
    }

    pub(super) fn taken_seat(&mut self, id: SeatId) -> Result<&mut Seat, Denial> {
        self.room.seats.get_mut(id.0 as usize).filter(|seat| seat.player.is_some()).ok_or(Denial::NoSuchSeat)
    }

    /// The seats outlast a reset, with their players.
    pub(super) fn set_up_seats(&mut self) {
        let Some(encounter) = self.encounter() else { return };
        if self.room.seats.is_empty() {
            let lines = (0..).zip(&encounter.seats).filter(|(_, seats)| !self.room.setup.without.contains(&seats.role));
            let seats = lines.flat_map(|(line, seats)| {
                (0..seats.count).map(move |nth| Seat::empty(Some(seats.role), seats.spec.value.archetype, (line, nth)))
            });
            self.room.seats = seats.take(self.room.setup.limits.entities as usize).collect();
        }
        for at in 0..self.room.seats.len() {
            let seat = &mut self.room.seats[at];
            (seat.meter, seat.earlier) = (Meter::default(), Meter::default());
            self.refill(SeatId(at as u32));
            self.end_cause();
        }
    }

    fn has_brain(&self, archetype: ArchetypeId) -> bool {
        !self.catalog().archetypes[archetype].thinks.is_empty()
    }

    /// Gives an encounter's seat a new actor, if it has a player or a brain to run one.
    fn refill(&mut self, id: SeatId) {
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
            self.make_in_seat(id, Blueprint { at: to_fixed(at), ..blueprint })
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

    fn check_character(&self, character: &Character) -> Result<(), Denial> {
        let (catalog, Character { archetype, bases, effects, grants }) = (self.catalog(), character);
        let fits = catalog.archetypes.get(*archetype).is_some()
            && bases.len().max(effects.len()).max(grants.len()) <= MAX_CHARACTER_ITEMS
            && bases.iter().all(|&(stat, base)| {
                catalog.stats.get(stat).is_some_and(|stat| stat.formula.is_none())
                    && from_micros(base).abs() <= MAX_MAGNITUDE
            })
            && effects.iter().all(|&effect| catalog.effects.get(effect).is_some())
            && grants.iter().all(|&ability| catalog.abilities.get(ability).is_some());
        if fits { Ok(()) } else { Err(Denial::BadCharacter) }
    }

    pub(super) fn join(&mut self, join: &Join) -> Result<SeatId, Denial> {
        join.character.as_ref().map_or(Ok(()), |character| self.check_character(character))?;
        if self.room.is_arena() {
            return self.join_arena(join);
        }
        let seats = (0..).map(SeatId).zip(&self.room.seats).filter(|&(id, seat)| join.fits(id, seat));
        let (id, seat) = seats.min_by_key(|(_, seat)| seat.player.is_some()).ok_or(Denial::NoSuchSeat)?;
        if seat.player.is_some() {
            return Err(Denial::Full);
        }
        let standing_there = self.present(seat.actor);
        // A player must not be left in a seat with no actor.
        let is_crowded =
            standing_there.is_none() && self.index.present.len() >= self.room.setup.limits.entities as usize;
        if is_crowded || self.reserve(size::PLAYER).is_err() {
            return Err(Denial::Full);
        }
        self.seat_player(id, join);
        match standing_there.filter(|_| join.character.is_none() || self.room.standing() == Standing::Running) {
            Some(who) => self.set_controlled(who, true),
            None => self.refill(id),
        }
        Ok(id)
    }

    pub(super) fn seat_player(&mut self, id: SeatId, join: &Join) {
        let seat = &mut self.room.seats[id.0 as usize];
        seat.begin_tenure(self.room.now);
        (seat.player, seat.character, seat.last_number) = (Some(join.player.clone()), join.character.clone(), 0);
        seat.verdicts.clear();
        self.record_change(Change::Seat(id));
    }

    pub(super) fn leave(&mut self, id: SeatId) -> Result<(), Denial> {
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
        } else if self.room.standing() != Standing::Running && (brought_character || !self.has_brain(archetype)) {
            self.refill(id);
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
