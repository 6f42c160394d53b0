//! What belongs to the room and its seats.

use crate::fact::*;
use crate::limits::MAX_NAME_BYTES;
use crate::*;

states! {
    /// The state of the room as a whole.
    #[doc(hidden)]
    RoomState {
        /// The ratio of game time to real time, in millionths. It is 0 while time is paused.
        pace: Micros,
        /// None in an open arena.
        fight: Option<Fight>,
    }

    /// One attempt at an encounter.
    Fight {
        /// Counts from 1, and rises at each reset.
        attempt: u64,
        /// Whether it is waiting, running, won, lost or drawn.
        standing: Standing,
        /// When its standing last changed.
        since: Tick,
        /// When it began to run.
        started: Option<Tick>,
        /// The side that has won a match, as a position in [`Summary::sides`].
        winner: Option<u32>,
        /// It has been won, and players may still walk and act until this tick.
        looting_until: Option<Tick>,
    }

    /// An entity that the encounter made.
    #[doc(hidden)]
    Named {
        entity: EntityId,
        /// Its rank among the entities to show most prominently.
        focus: Option<u32>,
    }

    /// A place for one player.
    Seat {
        /// Which seat it is.
        id: SeatId,
        /// Its role, or `None` in an open arena.
        role: Option<RoleId>,
        /// The archetype of its entity.
        archetype: ArchetypeId,
        /// Its side in an open arena, or its position in [`Summary::sides`] in a match.
        side: u32,
        /// Its entity, while it has one.
        entity: Option<EntityId>,
    }

    /// A seat's totals in this fight, including its summons'. They are updated with each hash, and when a fight ends.
    Meter {
        /// The damage that it landed.
        damage: Micros,
        /// The healing that it landed.
        healing: Micros,
        /// The damage that it took.
        taken: Micros,
        /// How often it died.
        deaths: u32,
    }
}

/// Who has a seat.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Player {
    /// The player's name.
    pub name: String,
    /// False while the seat is only held for them.
    pub connected: bool,
    /// Whether it is connected, and will give up the seat to a player who wants it.
    pub stand_in: bool,
}

impl Fight {
    /// Whether its result is fixed, so that nobody can act until the next attempt.
    pub fn is_over(&self) -> bool {
        matches!(self.standing, Standing::Won | Standing::Lost | Standing::Drawn) && self.looting_until.is_none()
    }
}

impl Layout for RoomState {
    fn to_fields(&self) -> Fields {
        let Some(fight) = self.fight else { return padded(&[self.pace]) };
        let started = fight.started.map_or(0, |tick| tick.wrapping_add(1) as i64);
        let (winner, looting) = (index_field(fight.winner), fight.looting_until.unwrap_or(0) as i64);
        padded(&[
            self.pace,
            fight.attempt as i64,
            fight.standing.code().into(),
            fight.since as i64,
            started,
            winner,
            looting,
        ])
    }

    fn from_fields(_: &Key, f: &Fields) -> Self {
        let (standing, started) = ((f[2] as u32).into(), (f[4] as Tick).checked_sub(1));
        let (winner, looting_until) = (index(f[5]), (f[6] != 0).then_some(f[6] as Tick));
        let fight = Fight { attempt: f[1] as u64, standing, since: f[3] as Tick, started, winner, looting_until };
        Self { pace: f[0], fight: (f[1] != 0).then_some(fight) }
    }
}

impl Layout for Named {
    fn to_fields(&self) -> Fields {
        padded(&[self.entity.0 as i64, index_field(self.focus)])
    }

    fn from_fields(_: &Key, f: &Fields) -> Self {
        Self { entity: EntityId(f[0] as u64), focus: index(f[1]) }
    }
}

impl Layout for Seat {
    fn to_fields(&self) -> Fields {
        let role = index_field(self.role.map(|role| role.0));
        padded(&[role, self.archetype.0.into(), self.side.into(), entity_field(self.entity)])
    }

    fn from_fields(key: &Key, f: &Fields) -> Self {
        Self {
            id: SeatId(key.subject as u32),
            role: index(f[0]).map(RoleId),
            archetype: ArchetypeId(f[1] as u32),
            side: f[2] as u32,
            entity: entity(f[3]),
        }
    }
}

impl Layout for Meter {
    fn to_fields(&self) -> Fields {
        padded(&[self.damage, self.healing, self.taken, self.deaths.into()])
    }

    fn from_fields(_: &Key, f: &Fields) -> Self {
        Self { damage: f[0], healing: f[1], taken: f[2], deaths: f[3] as u32 }
    }
}

const STAND_IN_FIELD: usize = 1 + MAX_NAME_BYTES / 8;

impl Player {
    /// Packs the name eight bytes to a field, lowest first, so that it is sent and hashed like any other state.
    #[doc(hidden)]
    pub fn fields(name: &str, connected: bool, stand_in: bool) -> Fields {
        let mut fields = padded(&[connected.into()]);
        fields[STAND_IN_FIELD] = stand_in.into();
        for (at, byte) in name.bytes().take(MAX_NAME_BYTES).enumerate() {
            fields[1 + at / 8] |= i64::from(byte) << (at % 8 * 8);
        }
        fields
    }
}

impl Layout for Player {
    fn to_fields(&self) -> Fields {
        Self::fields(&self.name, self.connected, self.stand_in)
    }

    fn from_fields(_: &Key, f: &Fields) -> Self {
        let bytes = f[1..=MAX_NAME_BYTES / 8].iter().flat_map(|field| field.to_le_bytes());
        let bytes: Vec<u8> = bytes.take_while(|&byte| byte != 0).collect();
        Self {
            name: String::from_utf8_lossy(&bytes).into_owned(),
            connected: f[0] != 0,
            stand_in: f[STAND_IN_FIELD] != 0,
        }
    }
}
