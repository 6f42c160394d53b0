//! Which entity and which component each fact goes into.
//!
//! Replicon spends time on every component, and sends a whole one for any change. So what changes often has a
//! component of its own, what comes and goes has an entity of its own, and the rest is in a list for each kind.

use std::collections::BTreeMap;

use crate::script::{Audience, Name};

const ROOM: u8 = 1;
const NAMED: u8 = 2;
const MISSILE: u8 = 3;
const SEAT: u8 = 4;
const METER: u8 = 6;
const STAT: u8 = 8;
const POOL: u8 = 9;
const LINK: u8 = 10;
const EFFECT: u8 = 11;
const GRANT: u8 = 12;
const COOLDOWN: u8 = 14;
const PLAN: u8 = 15;
const CARDS: u8 = 16;
const PROMPT: u8 = 17;
const ROW: u8 = 19;
/// The component number of the first pool's level. Lower numbers are those of the fact kinds.
const LEVELS: usize = 20;
/// A pool's value, remainder and time. Its rate and its maximum follow, and seldom change.
const LEVEL_FIELDS: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum EntityKey {
    Room,
    Seat(u64),
    Actor(u64),
    Fact(Name),
}

/// An entity, and the number of one of its components.
pub type Place = ((Audience, EntityKey), usize);

#[derive(Default)]
pub struct Layout(BTreeMap<Place, BTreeMap<Name, Vec<i64>>>);

impl Layout {
    /// Sets or removes a fact, and returns the components that hold it.
    pub fn set(&mut self, name: Name, fields: Option<&[i64]>) -> Vec<Place> {
        let mut places = Vec::new();
        for (entity_key, part, numbers) in spread(name, fields.unwrap_or_default()) {
            let place = ((name.audience, entity_key), part);
            let facts = self.0.entry(place).or_default();
            match fields {
                Some(_) => facts.insert(name, numbers),
                None => facts.remove(&name),
            };
            if facts.is_empty() {
                self.0.remove(&place);
            }
            places.push(place);
        }
        places
    }

    /// Returns a component's numbers, or `None` if there is no such component.
    pub fn numbers(&self, place: Place) -> Option<Vec<i64>> {
        Some(self.0.get(&place)?.values().flatten().copied().collect())
    }

    pub fn has_entity(&self, entity: (Audience, EntityKey)) -> bool {
        self.0.range((entity, 0)..(entity, usize::MAX)).next().is_some()
    }

    pub fn places(&self) -> impl Iterator<Item = Place> {
        self.0.keys().copied()
    }
}

/// The fields come without their trailing zeros.
fn spread(name: Name, fields: &[i64]) -> Vec<(EntityKey, usize, Vec<i64>)> {
    let Name { kind, subject, item, .. } = name;
    let entity_key = match kind {
        ROOM | NAMED => EntityKey::Room,
        SEAT..=METER => EntityKey::Seat(subject),
        MISSILE | EFFECT | ROW => EntityKey::Fact(name),
        _ => EntityKey::Actor(subject),
    };
    let entry = |fields: &[i64], width| {
        assert!(fields.len() <= width, "a fact of kind {kind} has more than {width} fields");
        let padded = fields.iter().copied().chain(std::iter::repeat(0)).take(width);
        [item as i64].into_iter().chain(padded).collect()
    };
    let numbers = match kind {
        MISSILE => [&[item as i64], fields].concat(),
        EFFECT => [&[subject as i64], fields].concat(),
        ROW => [&[subject as i64, item as i64], fields].concat(),
        STAT | LINK | GRANT => entry(fields, 1),
        NAMED | COOLDOWN => entry(fields, 2),
        PLAN | CARDS | PROMPT => [&[fields.len() as i64], fields].concat(),
        POOL => {
            let (level, limits) = fields.split_at(fields.len().min(LEVEL_FIELDS));
            return vec![
                (entity_key, LEVELS + item as usize, level.to_vec()),
                (entity_key, kind.into(), entry(limits, 2)),
            ];
        }
        _ => fields.to_vec(),
    };
    vec![(entity_key, kind.into(), numbers)]
}
