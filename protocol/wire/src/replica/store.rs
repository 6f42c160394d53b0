//! The facts that a replica holds, and their running hash.

use std::collections::btree_map::{BTreeMap, Entry};
use std::ops::RangeInclusive;

use smallvec::SmallVec;

use crate::fact::{self, Key, Kind, Layout, Scope, padded};
use crate::fact_header::FactHeader;
use crate::limits::{MAX_FACTS, MAX_FIELDS};
use crate::number::Reader;
use crate::{Tick, WireError};

/// A fact's subject, item, slot and scope.
type Place = (u64, u64, u64, Scope);

/// Fields are kept without their trailing zeros, and most then need no allocation.
type Facts = BTreeMap<Place, SmallVec<[i64; 6]>>;

#[derive(Clone, Debug, Default)]
pub(crate) struct Store {
    /// This is indexed by kind. A replica's memory is seldom in the cache, so small trees are much the quickest to search.
    kinds: Vec<Facts>,
    count: usize,
    hash: u64,
}

fn key(kind: u8, &(subject, item, slot, _): &Place) -> Key {
    Key { kind, subject, item, slot }
}

impl Store {
    pub(crate) fn read_record(&mut self, scope: Scope, mut body: Reader, now: Tick) -> Result<(), WireError> {
        let mut last = None;
        while !body.is_empty() {
            let header = FactHeader::read(last, &mut body)?;
            last = Some(header);
            self.read_fact(scope, header, &mut body, now)?;
        }
        Ok(())
    }

    fn read_fact(&mut self, scope: Scope, header: FactHeader, reader: &mut Reader, now: Tick) -> Result<(), WireError> {
        let FactHeader { key, mask } = header;
        let mut fields = [0; MAX_FIELDS];
        self.kinds.resize_with(self.kinds.len().max(usize::from(key.kind) + 1), Facts::new);
        let entry = self.kinds[usize::from(key.kind)].entry((key.subject, key.item, key.slot, scope));
        if let Entry::Occupied(old) = &entry {
            fields[..old.get().len()].copy_from_slice(old.get());
            self.hash = self.hash.wrapping_sub(fact::hash(scope, &key, old.get()));
        } else if self.count >= MAX_FACTS {
            return Err(WireError::Malformed("there are too many facts"));
        }
        let Some(mask) = mask else {
            if let Entry::Occupied(old) = entry {
                old.remove();
                self.count -= 1;
            }
            return Ok(());
        };
        reader.masked(mask, &mut fields, now)?;
        let fields = &fields[..fields.iter().rposition(|&field| field != 0).map_or(0, |last| last + 1)];
        self.hash = self.hash.wrapping_add(fact::hash(scope, &key, fields));
        self.count += usize::from(matches!(entry, Entry::Vacant(_)));
        let stored = entry.or_default();
        stored.clear();
        stored.extend_from_slice(fields);
        Ok(())
    }

    pub(crate) fn forget(&mut self, scope: Scope) {
        for (kind, facts) in (0..=u8::MAX).zip(&mut self.kinds) {
            for (place, fields) in facts.extract_if(.., |place, _| place.3 == scope) {
                self.hash = self.hash.wrapping_sub(fact::hash(scope, &key(kind, &place), &fields));
                self.count -= 1;
            }
        }
    }

    pub(crate) fn hash(&self) -> u64 {
        self.hash
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = (Scope, Key, &[i64])> {
        let kinds = (0..=u8::MAX).zip(&self.kinds);
        kinds
            .flat_map(|(kind, facts)| facts.iter().map(move |(place, fields)| (place.3, key(kind, place), &fields[..])))
    }

    fn facts(&self, kind: Kind) -> &Facts {
        static NONE: Facts = Facts::new();
        self.kinds.get(usize::from(kind.code())).unwrap_or(&NONE)
    }

    /// Returns the facts of one kind about every subject.
    pub(crate) fn of_kind<T: Layout>(&self, kind: Kind) -> impl Iterator<Item = (Key, T)> + use<'_, T> {
        self.facts(kind).iter().map(move |(place, fields)| decode(kind, place, fields))
    }

    pub(crate) fn items<T: Layout>(
        &self,
        kind: Kind,
        subject: u64,
        items: RangeInclusive<u64>,
    ) -> impl Iterator<Item = (Key, T)> + use<'_, T> {
        let (first, last) = items.into_inner();
        let facts = self.facts(kind).range((subject, first, 0, Scope::Everyone)..);
        let facts = facts.take_while(move |(place, _)| place.0 == subject && place.1 <= last);
        facts.map(move |(place, fields)| decode(kind, place, fields))
    }

    pub(crate) fn list<T: Layout>(&self, kind: Kind, subject: u64) -> impl Iterator<Item = T> + use<'_, T> {
        self.items(kind, subject, 0..=u64::MAX).map(|(_, fact)| fact)
    }

    pub(crate) fn get<T: Layout>(&self, kind: Kind, subject: u64, item: u64) -> Option<T> {
        let usual = self.facts(kind).get_key_value(&(subject, item, 0, Scope::Everyone));
        let usual = usual.map(|(place, fields)| decode(kind, place, fields));
        usual.or_else(|| self.items(kind, subject, item..=item).next()).map(|(_, fact)| fact)
    }
}

fn decode<T: Layout>(kind: Kind, place: &Place, fields: &[i64]) -> (Key, T) {
    let key = key(kind.code(), place);
    (key, T::from_fields(&key, &padded(fields)))
}

/// A fact of one field.
impl Layout for i64 {
    #[inline]
    fn to_fields(&self) -> fact::Fields {
        padded(&[*self])
    }

    fn from_fields(_: &Key, fields: &fact::Fields) -> Self {
        fields[0]
    }
}
