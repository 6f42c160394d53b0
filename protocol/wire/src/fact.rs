//! All replicated state is facts: a key, and a few integer fields that are 0 unless set.
//!
//! Facts are stored, changed and hashed without regard to their kind, so a client that does not know a kind, or a
//! field, still agrees with the server's hash.

use crate::{EntityId, Tick};

/// How many fields the kinds of this version use.
pub const FIELDS: usize = 13;

pub type Fields = [i64; FIELDS];

/// The kinds of fact. The subject of the first three is 0, of the next three a seat, and of the rest an entity.
/// None may be from 24 to 31, whose heads mean a repeat.
pub mod kind {
    pub const ROOM: u8 = 1;
    pub const NAMED: u8 = 2;
    pub const MISSILE: u8 = 3;
    pub const SEAT: u8 = 4;
    pub const PLAYER: u8 = 5;
    pub const METER: u8 = 6;
    pub const ENTITY: u8 = 7;
    pub const STAT: u8 = 8;
    pub const POOL: u8 = 9;
    pub const LINK: u8 = 10;
    pub const EFFECT: u8 = 11;
    pub const GRANT: u8 = 12;
    pub const CAST: u8 = 13;
    pub const COOLDOWN: u8 = 14;
    pub const PLAN: u8 = 15;
    pub const CARDS: u8 = 16;
    pub const PROMPT: u8 = 17;
    pub const MOTION: u8 = 18;
    pub const ROW: u8 = 19;
}

/// Which of a client's three audiences a fact came to. Each has keys of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    #[default]
    Everyone,
    Side,
    Seat,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub kind: u8,
    pub subject: u64,
    pub item: u64,
    /// Tells apart facts that are alike in all else, from 0.
    pub slot: u64,
}

/// Something that is sent as one fact's fields.
pub trait Layout: Sized {
    fn to_fields(&self) -> Fields;
    fn from_fields(key: &Key, fields: &Fields) -> Self;
}

/// The first fields, and zeros after them.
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

/// One fact's share of a hash. Shares add up, wrapping, in any order.
#[inline]
pub fn hash(scope: Scope, key: &Key, fields: &[i64]) -> u64 {
    let keyed = [scope as u64, key.kind.into(), key.subject, key.item, key.slot].into_iter().fold(SEED, mix);
    let set = fields.iter().enumerate().filter(|(_, field)| **field != 0);
    mix(set.fold(keyed, |hash, (at, &field)| mix(mix(hash, at as u64), field as u64)), 0)
}

/// The clock's share of a hash.
pub fn hash_clock(step: u64, tick: Tick) -> u64 {
    mix(mix(SEED, step), tick)
}

/// An optional index as a field: 0, or one more than it.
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
