//! Reads a room at one tick.

use super::overlay::Overlay;
use crate::fact::{ActorKind, RoomKind, SeatKind};
use crate::*;

/// A replica, extrapolated to a tick. A client's view also has its predictions.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub(crate) replica: &'a Replica,
    pub(crate) tick: Tick,
    pub(crate) overlay: Option<&'a Overlay>,
    /// How much of the tick has passed, which moves only positions.
    pub(crate) fraction: f64,
    /// The time on the overlay's clock.
    pub(crate) seconds: f64,
}

impl<'a> View<'a> {
    /// Returns the tick that it shows.
    pub fn tick(self) -> Tick {
        self.tick
    }

    /// Returns the same view some ticks later, if nothing happens until then.
    pub fn later(self, ticks: Tick) -> Self {
        Self { tick: self.tick.saturating_add(ticks), ..self }
    }

    /// Returns the replica that it shows.
    pub fn replica(self) -> &'a Replica {
        self.replica
    }

    /// Returns the catalog's summary.
    pub fn summary(self) -> &'a Summary {
        &self.replica.summary
    }

    /// Looks an entity up.
    pub fn entity(self, id: EntityId) -> Option<Entity<'a>> {
        Some(Entity { view: self, id, identity: self.replica.store.get(ActorKind::Entity.into(), id.0, 0)? })
    }

    /// Returns every entity, the oldest first.
    pub fn entities(self) -> impl Iterator<Item = Entity<'a>> {
        let identities = self.replica.store.of_kind(ActorKind::Entity.into());
        identities.map(move |(key, identity)| Entity { view: self, id: EntityId(key.subject), identity })
    }

    /// Returns the entity in this client's seat.
    pub fn me(self) -> Option<Entity<'a>> {
        self.entity(self.my_seat()?.entity?)
    }

    /// Returns this client's seat, or `None` for a spectator.
    pub fn my_seat(self) -> Option<Seat> {
        self.seat(self.replica.seat()?)
    }

    /// Looks a seat up.
    pub fn seat(self, id: SeatId) -> Option<Seat> {
        self.replica.store.get(SeatKind::Seat.into(), id.0.into(), 0)
    }

    /// Returns every seat, in the order of their ids.
    pub fn seats(self) -> impl Iterator<Item = Seat> + 'a {
        self.replica.store.of_kind(SeatKind::Seat.into()).map(|(_, seat)| seat)
    }

    /// Returns a seat's player, or `None` if the seat is empty or a brain has it.
    pub fn player(self, seat: SeatId) -> Option<Player> {
        self.replica.store.get(SeatKind::Player.into(), seat.0.into(), 0)
    }

    /// Returns a seat's totals. Only deaths are counted unless everyone sees the damage pool.
    pub fn meter(self, seat: SeatId) -> Meter {
        self.replica.store.get(SeatKind::Meter.into(), seat.0.into(), 0).unwrap_or_default()
    }

    fn room(self) -> RoomState {
        self.replica.store.get(RoomKind::Room.into(), 0, 0).unwrap_or_default()
    }

    /// Returns the present attempt at the encounter, or `None` in an open arena.
    pub fn fight(self) -> Option<Fight> {
        self.room().fight
    }

    /// Returns the ratio of game time to real time, in millionths. It is 0 while time is paused.
    pub fn pace(self) -> Micros {
        self.room().pace
    }

    /// Returns the entities to show most prominently, such as bosses, in order.
    pub fn focus(self) -> impl Iterator<Item = Entity<'a>> {
        let named = self.replica.store.list::<Named>(RoomKind::Named.into(), 0);
        let mut ranked: Vec<_> = named.filter_map(|named| Some((named.focus?, named.entity))).collect();
        ranked.sort_unstable();
        ranked.into_iter().filter_map(move |(_, id)| self.entity(id))
    }

    /// Returns the missiles in flight. The player's own leave early, as its entity is shown ahead, and land on time.
    pub fn missiles(self) -> impl Iterator<Item = Missile> + 'a {
        let predicted = self.overlay.and_then(|it| it.state(self.tick)).into_iter().flat_map(|it| &it.missiles);
        let predicted = predicted.copied().filter(move |missile| self.tick < missile.lands);
        self.replica.store.list(RoomKind::Missile.into(), 0).chain(predicted).map(move |missile: Missile| {
            let lead = self.overlay.filter(|it| it.entity == Some(missile.caster)).map_or(0, |it| it.lead);
            Missile { launched: missile.launched.saturating_sub(lead), ..missile }
        })
    }

    /// Whether a door is open, by its position in [`MapInfo::doors`].
    pub fn is_open(self, door: usize) -> bool {
        self.replica.store.get::<i64>(RoomKind::Door.into(), 0, door as u64).is_some()
    }

    /// Returns where an aim is now.
    pub fn locate(self, aim: Aim) -> Option<Point> {
        match aim {
            Aim::Nothing => None,
            Aim::Entity(id) => Some(self.entity(id)?.position()),
            Aim::Point(point) => Some(point),
        }
    }

    /// Returns where to draw a missile.
    pub fn missile_position(self, missile: &Missile) -> Point {
        let (from, to) = (missile.from, self.locate(missile.aim).unwrap_or(missile.from));
        let flight = missile.lands.saturating_sub(missile.launched).max(1);
        let share = ((self.tick.saturating_sub(missile.launched) as f64 + self.fraction) / flight as f64).min(1.0);
        [0, 1, 2].map(|axis| (from[axis] as f64 * (1.0 - share) + to[axis] as f64 * share) as Micros)
    }
}
