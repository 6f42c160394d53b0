//! The state hash. It is of what the state means: no encoding, no order of fields and no numbering of ids enters it.

use ledger_lang::Catalog;
use rmpv::ValueRef;
use serde::Serialize;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::walk::{Output, walk};

pub fn hash(value: &impl Serialize, catalog: &Catalog) -> u64 {
    walk::<Hash>(value, catalog).0
}

struct Hash(u64);

/// Keeps values of different types apart.
#[derive(Clone, Copy)]
enum Type {
    Nil = 0,
    Boolean = 1,
    Integer = 2,
    Float = 3,
    List = 4,
    Map = 5,
}

#[inline]
fn mix(seed: u64, word: u64) -> u64 {
    xxh3_64_with_seed(&word.to_le_bytes(), seed)
}

#[inline]
fn typed(kind: Type, word: u64) -> Hash {
    Hash(mix(kind as u64, word))
}

impl Output for Hash {
    type List = u64;
    /// A sum, so that the order of entries does not matter.
    type Entries = u64;

    #[inline(always)]
    fn scalar(value: ValueRef) -> Self {
        match value {
            ValueRef::Nil => typed(Type::Nil, 0),
            ValueRef::Boolean(truth) => typed(Type::Boolean, truth.into()),
            ValueRef::Integer(n) => {
                typed(Type::Integer, n.as_u64().or(n.as_i64().map(i64::cast_unsigned)).unwrap_or(0))
            }
            ValueRef::F64(number) => typed(Type::Float, number.to_bits()),
            ValueRef::String(text) => Self(xxh3_64(text.as_bytes())),
            ValueRef::Binary(bytes) => Self(xxh3_64(bytes)),
            ValueRef::F32(_) | ValueRef::Array(_) | ValueRef::Map(_) | ValueRef::Ext(..) => {
                unreachable!("a walk gives no such scalar")
            }
        }
    }

    #[inline]
    fn push(list: &mut u64, item: Self) {
        *list = mix(*list, item.0);
    }

    #[inline]
    fn list(list: u64) -> Self {
        typed(Type::List, list)
    }

    #[inline]
    fn insert(map: &mut u64, key: Self, value: Self) {
        *map = map.wrapping_add(mix(key.0, value.0));
    }

    #[inline]
    fn map(map: u64) -> Self {
        typed(Type::Map, map)
    }
}
