//! Writes a value as MessagePack.

use ledger_lang::Catalog;
use rmpv::ValueRef;
use serde::Serialize;
use smallvec::SmallVec;

use super::walk::{Output, walk};

const IN_MEMORY: &str = "memory takes any number of bytes";

/// Appends a value. `catalog` names its ids.
pub fn write(value: &impl Serialize, catalog: &Catalog, out: &mut Vec<u8>) {
    out.extend_from_slice(&walk::<Encoded>(value, catalog).0);
}

/// Most values are small enough to need no allocation.
#[derive(Default)]
struct Encoded(SmallVec<[u8; 64]>);

/// The contents of a list or a map, whose length is written before them once it is known.
#[derive(Default)]
struct Contents {
    length: u32,
    bytes: Encoded,
}

impl Output for Encoded {
    type List = Contents;
    type Entries = Contents;

    #[inline]
    fn scalar(value: ValueRef) -> Self {
        let mut out = Self::default();
        rmpv::encode::write_value_ref(&mut out.0, &value).expect(IN_MEMORY);
        out
    }

    fn push(list: &mut Contents, item: Self) {
        list.length += 1;
        list.bytes.0.extend_from_slice(&item.0);
    }

    fn list(list: Contents) -> Self {
        let mut out = Self::default();
        rmp::encode::write_array_len(&mut out.0, list.length).expect(IN_MEMORY);
        out.0.extend_from_slice(&list.bytes.0);
        out
    }

    fn insert(map: &mut Contents, key: Self, value: Self) {
        Self::push(map, key);
        map.bytes.0.extend_from_slice(&value.0);
    }

    fn map(map: Contents) -> Self {
        let mut out = Self::default();
        rmp::encode::write_map_len(&mut out.0, map.length).expect(IN_MEMORY);
        out.0.extend_from_slice(&map.bytes.0);
        out
    }
}
