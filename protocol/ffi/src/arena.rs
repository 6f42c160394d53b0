//! Memory that C reads, and the conversions into C's units.

use std::ffi::c_char;

use bumpalo::Bump;
use ledger_client::wire::*;

use crate::types::*;

/// What it holds stays where it is until the arena is cleared or dropped.
#[derive(Default)]
pub(crate) struct Arena(Bump);

impl Arena {
    pub(crate) fn clear(&mut self) {
        self.0.reset();
    }

    pub(crate) fn one<T: Copy>(&self, item: T) -> *const T {
        self.0.alloc(item)
    }

    pub(crate) fn list<T: Copy>(&self, items: impl IntoIterator<Item = T>) -> (*const T, u32) {
        let items = self.0.alloc_slice_copy(&Vec::from_iter(items));
        (items.as_ptr(), items.len() as u32)
    }

    pub(crate) fn text(&self, text: &str) -> *const c_char {
        self.list(text.bytes().filter(|&byte| byte != 0).chain([0])).0.cast()
    }

    pub(crate) fn optional_text(&self, text: Option<&str>) -> *const c_char {
        text.map_or(std::ptr::null(), |text| self.text(text))
    }

    pub(crate) fn tags(&self, tags: &[TagId]) -> (*const i32, u32) {
        self.list(tags.iter().map(|tag| tag.0 as i32))
    }
}

pub(crate) fn id(id: Option<u32>) -> i32 {
    id.map_or(-1, |id| id as i32)
}

pub(crate) fn entity(entity: Option<EntityId>) -> u64 {
    entity.map_or(0, |entity| entity.0)
}

pub(crate) fn point(point: Point) -> LedgerPoint {
    let [x, y, z] = point.map(from_micros);
    LedgerPoint { x, y, z }
}

pub(crate) fn flat([x, y]: [Micros; 2]) -> LedgerPoint {
    point([x, y, 0])
}

pub(crate) fn aim(aim: Aim) -> LedgerAim {
    match aim {
        Aim::Point(place) => LedgerAim { entity: 0, is_point: true, point: point(place) },
        _ => LedgerAim { entity: entity(aim.entity()), ..LedgerAim::default() },
    }
}
