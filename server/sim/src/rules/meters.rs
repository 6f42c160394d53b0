//! Counts hits and deaths for seats, and for the players who sat in them.

use ledger_lang::catalog::Relation;
use ledger_lang::reason::Standing;

use super::{Handle, SimContext};
use crate::state::{Actor, Credit, Departed, Meter};
use crate::units::*;

impl SimContext<'_> {
    /// The tenure to credit with something that `source` begins now, given that of the section that begins it.
    pub(super) fn credit_for(&self, source: Option<Handle>, inherited: Credit) -> Credit {
        let actor = self.actor(source?);
        let seat = &self.room.seats[actor.owner?.0 as usize];
        // What an actor is given before its fight starts belongs to whoever then takes its seat.
        let is_anyones = seat.player.is_none() && self.room.standing() != Standing::Running;
        inherited.or(actor.credit).or(seat.credit().filter(|_| !is_anyones))
    }

    pub(super) fn meter_hit(
        &mut self,
        source: Option<Handle>,
        credit: Credit,
        target: Handle,
        heal: bool,
        landed: Micros,
    ) {
        if let Some(source) = source.filter(|&source| heal || !self.related(Relation::Allies, source, target)) {
            let (damage, healing) = if heal { (0, landed) } else { (landed, 0) };
            let Actor { owner, credit: own, .. } = *self.actor(source);
            if self.catalog().hides
                && let Some(seat) =
                    owner.filter(|_| !self.room.standing().is_decided() && !self.can_see(source, target))
            {
                let unseen = &mut self.room.seats[seat.0 as usize].unseen_damage;
                *unseen = unseen.saturating_add(damage);
            }
            self.meter(owner, credit.or(own), Meter { damage, healing, ..Meter::default() });
        }
        if !heal {
            self.meter(self.seat_of(target), None, Meter { taken: landed, ..Meter::default() });
        }
    }

    /// Nothing counts once the fight is over.
    #[inline]
    pub(super) fn meter(&mut self, seat: Option<SeatId>, credit: Credit, more: Meter) {
        let Some(id) = seat.filter(|_| matches!(self.room.standing(), Standing::Waiting | Standing::Running)) else {
            return;
        };
        let seat = &mut self.room.seats[id.0 as usize];
        if credit.is_none() || credit == seat.credit() {
            return seat.meter.add(more);
        }
        // An open arena has no fight, and there a seat's meter is its present player's alone.
        let Some(fight) = &mut self.room.fight else { return };
        seat.meter.add(more);
        seat.earlier.add(more);
        self.scratch.work += fight.departed.len() as u64 / 4;
        if let Some(departed) = fight.departed.iter_mut().rfind(|it| it.seat == id && it.credit == credit) {
            departed.meter.add(more);
        }
    }

    /// Remembers a player who is giving up a seat, if they took part in the fight.
    pub(super) fn record_departure(&mut self, id: SeatId, player: String) {
        let (now, seat) = (self.room.now, &self.room.seats[id.0 as usize]);
        let Some(fight) = &mut self.room.fight else { return };
        let meter = seat.own_meter();
        if fight.is_in_progress() || (fight.standing == Standing::Waiting && meter != Meter::default()) {
            let ticks = fight.ticks_since(seat.since, now);
            fight.departed.push(Departed { seat: id, credit: seat.credit(), player, ticks, meter });
        }
    }
}
