//! Reading a room at one tick.

use crate::fact::kind;
use crate::*;

/// A replica, extrapolated to a tick.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub(super) replica: &'a Replica,
    pub(super) tick: Tick,
}

impl<'a> View<'a> {
    pub fn tick(self) -> Tick {
        self.tick
    }

    pub fn summary(self) -> &'a Summary {
        &self.replica.summary
    }

    pub fn entity(self, id: EntityId) -> Option<Entity<'a>> {
        Some(Entity { view: self, id, identity: self.replica.store.get(kind::ENTITY, id.0, 0)? })
    }

    /// In the order of making.
    pub fn entities(self) -> impl Iterator<Item = Entity<'a>> {
        let identities = self.replica.store.of_kind(kind::ENTITY);
        identities.map(move |(key, identity)| Entity { view: self, id: EntityId(key.subject), identity })
    }

    /// Who stands in this client's seat.
    pub fn me(self) -> Option<Entity<'a>> {
        self.entity(self.my_seat()?.entity?)
    }

    pub fn my_seat(self) -> Option<Seat> {
        self.seat(self.replica.seat()?)
    }

    pub fn seat(self, id: SeatId) -> Option<Seat> {
        self.replica.store.get(kind::SEAT, id.0.into(), 0)
    }

    pub fn seats(self) -> impl Iterator<Item = Seat> + 'a {
        self.replica.store.of_kind(kind::SEAT).map(|(_, seat)| seat)
    }

    /// None if a brain has the seat, or nobody.
    pub fn player(self, seat: SeatId) -> Option<Player> {
        self.replica.store.get(kind::PLAYER, seat.0.into(), 0)
    }

    /// Only deaths are counted if the damage pool is a secret.
    pub fn meter(self, seat: SeatId) -> Meter {
        self.replica.store.get(kind::METER, seat.0.into(), 0).unwrap_or_default()
    }

    fn room(self) -> RoomState {
        self.replica.store.get(kind::ROOM, 0, 0).unwrap_or_default()
    }

    /// None in an open arena.
    pub fn fight(self) -> Option<Fight> {
        self.room().fight
    }

    /// Game time to real time, in millionths: 0 while time holds.
    pub fn pace(self) -> Micros {
        self.room().pace
    }

    /// Whom to show foremost, in order.
    pub fn focus(self) -> impl Iterator<Item = Entity<'a>> {
        let named = self.replica.store.list::<Named>(kind::NAMED, 0);
        let mut ranked: Vec<_> = named.filter_map(|named| Some((named.focus?, named.entity))).collect();
        ranked.sort_unstable();
        ranked.into_iter().filter_map(move |(_, id)| self.entity(id))
    }

    pub fn missiles(self) -> impl Iterator<Item = Missile> + 'a {
        self.replica.store.list(kind::MISSILE, 0)
    }

    /// Where an aim is now.
    pub fn locate(self, aim: Aim) -> Option<Point> {
        match aim {
            Aim::Nothing => None,
            Aim::Entity(id) => Some(self.entity(id)?.position()),
            Aim::Point(point) => Some(point),
        }
    }

    /// Where to draw a missile.
    pub fn missile_position(self, missile: &Missile) -> Point {
        let (from, to) = (missile.from, self.locate(missile.aim).unwrap_or(missile.from));
        let flight = missile.lands.saturating_sub(missile.launched).max(1);
        let share = self.tick.saturating_sub(missile.launched).min(flight) as f64 / flight as f64;
        [0, 1, 2].map(|axis| (from[axis] as f64 * (1.0 - share) + to[axis] as f64 * share) as Micros)
    }
}
