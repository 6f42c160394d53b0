//! The unit in which facts are read and compared: all those of one kind about one subject.

use std::hash::{Hash, Hasher};

use ledger_sim::{ActorId, SeatId, Sim};
use ledger_wire::fact::{ActorKind, Key, Kind, RoomKind, SeatKind};

use super::list::Fact;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Group {
    Room(RoomKind),
    Seat(SeatKind, SeatId),
    Actor(ActorKind, ActorId),
}

impl Group {
    pub fn of_seat(seat: SeatId) -> impl Iterator<Item = Self> {
        SeatKind::ALL.iter().map(move |&kind| Self::Seat(kind, seat))
    }

    pub fn of_actor(actor: ActorId) -> impl Iterator<Item = Self> {
        ActorKind::ALL.iter().map(move |&kind| Self::Actor(kind, actor))
    }

    pub fn of_room_and_seats(sim: &Sim) -> impl Iterator<Item = Self> {
        let seats = (0..sim.seats().len() as u32).map(SeatId).flat_map(Self::of_seat);
        RoomKind::ALL.iter().copied().map(Self::Room).chain(seats)
    }

    pub fn all(sim: &Sim) -> impl Iterator<Item = Self> {
        Self::of_room_and_seats(sim).chain(sim.actors().flat_map(|actor| Self::of_actor(actor.id())))
    }

    /// Returns the kind and the subject as the wire numbers them. Groups are written in this order.
    #[inline]
    pub fn order(self) -> (u8, u64) {
        match self {
            Self::Room(kind) => (Kind::Room(kind).code(), 0),
            Self::Seat(kind, seat) => (Kind::Seat(kind).code(), seat.0.into()),
            Self::Actor(kind, actor) => (Kind::Actor(kind).code(), actor.0),
        }
    }

    #[inline]
    pub fn key(self, fact: &Fact) -> Key {
        let (kind, subject) = self.order();
        Key { kind, subject, item: fact.item, slot: fact.slot }
    }
}

/// Hashes one word where the derived form would hash three, because every change looks its group up.
impl Hash for Group {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let (kind, subject) = self.order();
        state.write_u64(subject << 8 | u64::from(kind));
    }
}
