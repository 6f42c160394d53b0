//! All replicated state is facts: a key, and a few integer fields that are 0 unless set.
//!
//! Facts are stored, changed and hashed without regard to their kind, so a client that does not know a kind, or a
//! field, still agrees with the server's hash.

use crate::numbered::numbered;
use crate::{EntityId, Tick};

/// How many fields the kinds of this version use.
pub const FIELDS: usize = 13;

pub type Fields = [i64; FIELDS];

/// A kind of fact, grouped by what the fact's subject is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Room(RoomKind),
    Seat(SeatKind),
    Actor(ActorKind),
}

// The three lists share one range of numbers. A new kind takes the next one that is free, skipping 24 to 31, which
// mark a repeated header.
numbered! {
    /// The kinds whose subject is always 0.
    RoomKind {
        Room = 1,
        Named = 2,
        Missile = 3,
        Door = 21,
    }

    /// The kinds whose subject is a seat's id.
    SeatKind {
        Seat = 4,
        Player = 5,
        Meter = 6,
    }

    /// The kinds whose subject is an entity's id.
    ActorKind {
        Entity = 7,
        Stat = 8,
        Pool = 9,
        Link = 10,
        Effect = 11,
        Grant = 12,
        Cast = 13,
        Cooldown = 14,
        Plan = 15,
        Cards = 16,
        Prompt = 17,
        Motion = 18,
        Row = 19,
        Figure = 20,
    }
}

impl Kind {
    /// Returns the number that a [`Key`] holds.
    #[inline]
    pub fn code(self) -> u8 {
        match self {
            Self::Room(kind) => kind as u8,
            Self::Seat(kind) => kind as u8,
            Self::Actor(kind) => kind as u8,
        }
    }
}

impl From<RoomKind> for Kind {
    fn from(kind: RoomKind) -> Self {
        Self::Room(kind)
    }
}

impl From<SeatKind> for Kind {
    fn from(kind: SeatKind) -> Self {
        Self::Seat(kind)
    }
}

impl From<ActorKind> for Kind {
    fn from(kind: ActorKind) -> Self {
        Self::Actor(kind)
    }
}

/// Which of a client's three audiences a fact was sent to. Each has its own keys.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    #[default]
    Everyone,
    Side,
    Seat,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    /// A [`Kind::code`]. It is a plain number because a client also keeps facts of kinds that it does not know.
    pub kind: u8,
    pub subject: u64,
    pub item: u64,
    /// Counts from 0 among facts whose keys are otherwise equal.
    pub slot: u64,
}

/// Something that is sent as one fact's fields.
pub trait Layout: Sized {
    fn to_fields(&self) -> Fields;
    fn from_fields(key: &Key, fields: &Fields) -> Self;
}

/// Returns these fields followed by zeros.
#[inline]
pub fn padded(first: &[i64]) -> Fields {
    let mut fields = [0; FIELDS];
    let length = first.len().min(FIELDS);
    fields[..length].copy_from_slice(&first[..length]);
    fields
}

const SEED: u64 = 0x6c65_6467_6572_2121;

fn mix(hash: u64, word: u64) -> u64 {
    let product = (hash ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ product >> 32
}

/// Returns one fact's share of the state hash. Shares add up, wrapping, in any order.
#[inline]
pub fn hash(scope: Scope, key: &Key, fields: &[i64]) -> u64 {
    let keyed = [scope as u64, key.kind.into(), key.subject, key.item, key.slot].into_iter().fold(SEED, mix);
    let set = fields.iter().enumerate().filter(|(_, field)| **field != 0);
    mix(set.fold(keyed, |hash, (at, &field)| mix(mix(hash, at as u64), field as u64)), 0)
}

/// Returns the clock's share of the state hash.
pub fn hash_clock(step: u64, tick: Tick) -> u64 {
    mix(mix(SEED, step), tick)
}

/// Encodes an optional index as 0 for none, or else as the index plus 1.
pub(crate) fn index_field(index: Option<u32>) -> i64 {
    index.map_or(0, |index| i64::from(index) + 1)
}

pub(crate) fn index(field: i64) -> Option<u32> {
    u32::try_from(field.checked_sub(1)?).ok()
}

pub(crate) fn entity_field(entity: Option<EntityId>) -> i64 {
    entity.map_or(0, |entity| entity.0 as i64)
}

pub(crate) fn entity(field: i64) -> Option<EntityId> {
    (field > 0).then_some(EntityId(field as u64))
}
