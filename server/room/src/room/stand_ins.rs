//! Stand-ins: clients that keep a seat only until a player wants it.
//!
//! The simulation knows nothing of them. To it, and so to a journal, one player leaves and another joins.

use ledger_sim::{Input, Join, Mode, Reply, SeatId, Sim};
use ledger_wire::{Close, CloseCode};

use super::{JoinRequest, Room};
use crate::presence::{ClientId, Presence};

impl Room {
    /// Marks a client as a stand-in. Each connection declares this for itself. The mark lasts while the seat is held,
    /// but is not saved.
    pub fn set_stand_in(&mut self, client: ClientId, stand_in: bool) {
        let Some(seat) = self.clients.get(&client).and_then(|client| client.seat) else { return };
        if stand_in {
            self.stand_ins.insert(seat);
        } else {
            self.stand_ins.remove(&seat);
        }
        self.publisher.touch_seat(seat);
    }

    /// Works as [`Room::join`] does, but takes a stand-in's seat if no free one fits. Returns the new client, and any
    /// that it displaces. The host must close the displaced client's connection.
    pub fn join_or_displace(&mut self, request: JoinRequest) -> Result<(ClientId, Option<ClientId>), Close> {
        let (ticket, join) = (request.ticket.clone(), self.request(request)?);
        let full = match self.seat(join.clone(), ticket.clone()) {
            Err(close) if close.code == CloseCode::RoomFull => close,
            other => return other.map(|id| (id, None)),
        };
        let seat = self.stand_in_for(&join).filter(|&seat| self.would_make_room(seat, &join)).ok_or(full)?;
        let displaced = match self.presences[seat.0 as usize] {
            Presence::Connected(client) => self.clients.remove_entry(&client).map(|(id, _)| id),
            Presence::Held { .. } | Presence::Free => None,
        };
        self.apply(Input::Leave(seat));
        Ok((self.seat(join, ticket)?, displaced))
    }

    /// Among the stand-ins' seats that fit, prefers one with a living actor, then a disconnected one, then the last.
    fn stand_in_for(&self, join: &Join) -> Option<SeatId> {
        let seats = self.stand_ins.iter().map(|&id| (id, &self.sim.seats()[id.0 as usize]));
        let encounter = self.sim.fight().map(|fight| &self.sim.catalog().encounters[fight.encounter]);
        let fitting = seats.filter(|&(id, seat)| encounter.is_none_or(|encounter| join.fits(id, seat, encounter)));
        let best = fitting.max_by_key(|&(id, seat)| {
            let lives = seat.actor.and_then(|actor| self.sim.actor(actor)).is_some_and(|actor| !actor.is_dead());
            (lives, matches!(self.presences[id.0 as usize], Presence::Held { .. }), id)
        });
        best.map(|(id, _)| id)
    }

    /// An arena may be full of entities and not of players, and a fight may be unable to take a character. So the
    /// exchange is tried on a copy.
    fn would_make_room(&self, seat: SeatId, join: &Join) -> bool {
        let has_characters = join.character.is_some()
            || self.sim.catalog().has_progress()
            || self.sim.seats()[seat.0 as usize].has_character();
        (self.sim.setup().mode != Mode::Arena && !has_characters)
            || Sim::restore(self.sim.catalog().clone(), &self.sim.save()).is_ok_and(|mut copy| {
                copy.apply(&Input::Leave(seat));
                matches!(copy.apply(&Input::Join(join.clone())), Reply::Seated(_))
            })
    }
}
